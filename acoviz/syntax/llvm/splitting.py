"""Cuts assembly into one piece for each function."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from acoviz.isa.targets import GFX10
from acoviz.syntax.evidence import Launch, launches
from acoviz.syntax.llvm.expressions import Symbols
from acoviz.syntax.llvm.functions import check_is_assembly, needs_expansion, outline, without_metadata
from acoviz.syntax.llvm.reader import Surroundings, wave_size_shown
from acoviz.syntax.piece import Piece
from acoviz.syntax.settings import Settings


def split_assembly(text: str, shown: str, file: str, find_settings: Callable[[], Settings]) -> Iterator[Piece]:
    """The settings are asked for only once the text is known to be assembly."""
    code = without_metadata(shown, file)
    check_is_assembly(code, file)
    settings = find_settings()
    if directive := needs_expansion(code):
        from acoviz.syntax.llvm.macros import expand

        code, lines = expand(code, directive, settings)
        return _functions(code, f"{code}{shown}", code, settings, lines)
    return _functions(text, shown, code, settings)


def shader_piece(text: str, shown: str, settings: Settings, hardware_stage: str, start: int, line: int) -> Piece:
    """The disassembly of one shader in a log."""
    around = Surroundings(Symbols(), is_kernel=True, shader_stage=hardware_stage)
    return Piece(text, without_metadata(shown, settings.file, line), settings, around, start, line)


def _functions(text: str, shown: str, code: str, settings: Settings, lines: Sequence[int] = ()) -> Iterator[Piece]:
    functions, kernels, symbols = outline(code, settings.file)
    known = launches(shown) if kernels else {}
    names = frozenset(function.name for function in functions)
    # A callable function has no descriptor, and runs as the kernels beside it do.
    sizes, modes = {each.wave_size for each in known.values()}, {each.wgp_mode for each in known.values()}
    shared = Launch(sizes.pop() if len(sizes) == 1 else None, None, modes.pop() if len(modes) == 1 else None)
    unsaid = settings.target.generation >= GFX10 and not (settings.wave_size or shared.wave_size)
    wave_size = wave_size_shown(code) if unsaid and len(functions) > 1 else None
    line = 1
    for name, start, end in functions:
        around = Surroundings(symbols, names, declared=bool(name), is_kernel=name in kernels, wave_size=wave_size)
        own = settings.completed(name, known.get(name, shared))
        length = code.count("\n", start, end)
        yield Piece(text[start:end], code[start:end], own, around, start, line, lines[line - 1 : line + length])
        line += length
