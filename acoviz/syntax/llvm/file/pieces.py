"""Cuts assembly into one piece for each function."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from acoviz.syntax.evidence import LaunchEvidence, launches, with_comments
from acoviz.syntax.llvm.expressions import Symbols
from acoviz.syntax.llvm.file.hiding import only_statements
from acoviz.syntax.llvm.file.modules import module_spans
from acoviz.syntax.llvm.file.outline import outline
from acoviz.syntax.llvm.file.statements import check_is_assembly, has_instructions, needs_expansion
from acoviz.syntax.llvm.function.reader import FunctionContext, wave_size_shown
from acoviz.syntax.llvm.function.sources import source_files
from acoviz.syntax.piece import Piece
from acoviz.syntax.settings import Settings


def split_assembly(text: str, shown: str, file: str, settings_of: Callable[[str], Settings]) -> Iterator[Piece]:
    """The settings are asked for only once the text is known to be assembly, and for each module on its own."""
    code = only_statements(shown, file)
    check_is_assembly(code, file)
    if directive := needs_expansion(code):
        from acoviz.syntax.llvm.assembler.macros import expand

        settings = settings_of(shown)
        code, lines, metadata, wave_size = expand(code, shown, directive, settings)
        settings = settings._replace(wave_size=settings.wave_size or wave_size)
        yield from _functions(code, f"{code}{metadata}", code, settings, lines=lines)
        return
    line = 1
    for start, end in module_spans(code):
        own, own_shown = code[start:end], shown[start:end]
        if has_instructions(own):
            yield from _functions(text[start:end], own_shown, own, settings_of(own_shown), start, line)
        line += own.count("\n")


def shader_piece(text: str, shown: str, settings: Settings, hardware_stage: str, start: int, line: int) -> Piece:
    """The disassembly of one shader in a log."""
    around = FunctionContext(Symbols(), is_kernel=True, shader_stage=hardware_stage)
    return Piece(text, only_statements(shown, settings.file, line), settings, around, start, line)


def _functions(
    text: str, shown: str, code: str, settings: Settings, offset: int = 0, line: int = 1, lines: Sequence[int] = ()
) -> Iterator[Piece]:
    """Of one module, which starts at `offset` and `line` of its file."""
    functions, kernels, symbols = outline(code, settings.file, 1 if lines else line, settings.defsyms)
    known = launches(shown) if kernels or ".amdgpu_pal_metadata" in shown else {}
    names = frozenset(function.name for function in functions)
    # A callable function has no descriptor, and runs as the kernels beside it do.
    sizes, modes = {each.wave_size for each in known.values()}, {each.wgp_mode for each in known.values()}
    shared = LaunchEvidence(sizes.pop() if len(sizes) == 1 else None, wgp_mode=modes.pop() if len(modes) == 1 else None)
    unsaid = len(settings.target.has.wave_sizes) > 1 and not (settings.wave_size or shared.wave_size)
    wave_size = wave_size_shown(code) if unsaid and len(functions) > 1 else None
    sources = source_files(code)
    for name, start, end, runs_into in functions:
        around = FunctionContext(
            symbols,
            names,
            declared=bool(name),
            is_kernel=name in kernels or name in known,
            wave_size=wave_size,
            source_files=sources,
        )
        own = settings.completed(name, known.get(name) or with_comments(shared, code[start:end]))
        if runs_into:
            note = f"the code runs on into {runs_into}, which is checked on its own: not with what is in flight here"
            own = own._replace(notes=(*own.notes, note))
        length = code.count("\n", start, end)
        yield Piece(
            text[start:end], code[start:end], own, around, offset + start, line, lines[line - 1 : line + length]
        )
        line += length
