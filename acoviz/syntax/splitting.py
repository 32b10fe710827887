"""Cuts a text into one piece for each program, without reading any instruction yet."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import TypedDict, Unpack

from acoviz.errors import ReadError, TargetError
from acoviz.ir import Program, Stage
from acoviz.isa.targets import GFX10, Target, find_target
from acoviz.syntax import llvm
from acoviz.syntax.files import Source
from acoviz.syntax.limits import check_instruction_count, check_is_text, check_lines
from acoviz.syntax.settings import Settings
from acoviz.syntax.text import COLOUR, line_end, plain, restored

_ACO_SIGNS = re.compile(
    r"= [a-z]+_\w+ (?![-+*/<>|&])|%\d+[:,\s]|logical preds:|(?:block:|p_branch )BB|\bimm:|\b[sv]\[\d+-\d+\]|\bundef\b"
    r"|^\s*(?:p_[a-z]\w*|BB\d+|s_nop|s_clause)\s*$|depctr (?!depctr)[a-z_]+\(|s_delay_alu (?!inst)[a-z]"
    r"|sendmsg\((?!msg_)[a-z]|\bstorage:|^ACO shader stage|^\s*p_barrier\b|dscnt\(",
    re.MULTILINE,
)
_ASSEMBLY_SIGNS = re.compile(r"\n[ \t]*\.[a-z]|_e32 ")
_SAMPLE = 1 << 14
_SPACE_FOR_SETTINGS = 4096


class Reading(TypedDict, total=False):
    """The keywords of every function that reads."""

    target: str | Target | None
    wave_size: int | None
    workgroup_size: int | None
    wgp_mode: bool | None
    stage: str | None


@dataclass(frozen=True)
class Piece:
    """All that is needed to read one program. It can be sent to another process."""

    text: str
    code: str
    """The text with what is not for the reader hidden."""
    settings: Settings
    surroundings: llvm.Surroundings | None = None
    """None for ACO's IR."""
    start: int = 0
    """The offset in the whole text, as `first_line` is the line."""
    first_line: int = 1
    lines: Sequence[int] = ()
    """The line of the file for each of its own, where macros made it."""

    @property
    def name(self) -> str:
        return self.settings.name

    def read(self) -> Program:
        check_instruction_count(self.code, self.settings.file, self.first_line)
        if self.surroundings:
            program = llvm.read_program(
                self.code, self.settings, self.lines or count(self.first_line), self.surroundings
            )
        else:
            from acoviz.syntax import aco

            program = aco.read_program(self.code, self.settings, self.first_line)
        if self.code == self.text:
            return program
        if (newline := line_end(self.text)) != "\n" and hasattr(program.dialect, "newline"):
            program = replace(program, dialect=replace(program.dialect, newline=newline))  # type: ignore[type-var]
        return restored(program, self.code, self.text)


def without_colours(text: str) -> str:
    return COLOUR.sub("", text) if "\x1b" in text else text


def split(source: Source, **reading: Unpack[Reading]) -> Iterator[Piece]:
    if unknown := reading.keys() - Reading.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    text, file = without_colours(source.text), source.file
    check_is_text(text, file)
    shown = plain(text)
    check_lines(shown, file)
    stage = _stage_named(reading.get("stage"))
    if "After " in shown or "disasm:" in shown:
        from acoviz.syntax.logs import is_log

        if is_log(shown):
            return _split_log(text, shown, _settings(shown, file, reading), stage)
    if _is_aco(shown):
        return iter([Piece(text, shown, _settings(shown, file, reading))])
    code = llvm.without_metadata(shown, file)
    llvm.check_is_assembly(code, file)
    if stage not in (None, Stage.ASM):
        raise ReadError(f"this is assembly, and holds no stage {stage}", file=file, hint="`stage` is for RADV logs.")
    settings = _settings(shown, file, reading)
    if directive := llvm.needs_expansion(code):
        from acoviz.syntax.llvm.macros import expand

        code, lines = expand(code, directive, settings)
        return _split_assembly(code, f"{code}{shown}", code, settings, lines)
    return _split_assembly(text, shown, code, settings)


def _is_aco(text: str) -> bool:
    """A few instructions, such as `s_waitcnt vmcnt(0)`, are the same in both syntaxes. They count as assembly."""
    sample = re.sub(r"(?:;|//|#).*|/\*(?! logical).*", "", text if len(text) < _SAMPLE else text[:_SAMPLE] + "...")
    return not _ASSEMBLY_SIGNS.search(sample) and _ACO_SIGNS.search(sample) is not None


def _stage_named(name: str | None) -> Stage | None:
    try:
        return None if name is None else Stage(str(name).lower())
    except ValueError:
        raise ReadError(f"there is no stage {name!r}", hint=f"The stages: {', '.join(Stage)}.") from None


def _settings(text: str, file: str, reading: Reading) -> Settings:
    """The caller's word counts before the text's."""
    target = reading.get("target") or llvm.target_named(text)
    if target is None:
        hint = 'Pass target=, such as "gfx1100" or "navi31" (--target on the command line).'
        raise TargetError("the text does not say which GPU it is for", file=file, hint=hint)
    try:
        found = find_target(target)
    except TargetError as error:
        raise TargetError(error.message, file="" if reading.get("target") else file, hint=error.hint) from None
    wave_size = reading.get("wave_size")
    if wave_size is None and found.generation >= GFX10:
        wave_size = llvm.wave_size_named(text[:_SPACE_FOR_SETTINGS])
    return Settings(found, wave_size, reading.get("workgroup_size"), reading.get("wgp_mode"), file)


def _completed(settings: Settings, name: str, launch: llvm.Launch) -> Settings:
    if settings.target.generation < GFX10:
        launch = launch._replace(wave_size=None)
    told = {key: value for key, value in launch._asdict().items() if getattr(settings, key) is None}
    return settings._replace(name=name, **told)


def _split_log(text: str, shown: str, settings: Settings, stage: Stage | None) -> Iterator[Piece]:
    from acoviz.syntax.logs import shaders

    held: set[Stage] = set()
    for shader in shaders(shown, settings.file):
        held.update(each.stage for each in shader.prints)
        for printed, start, end, line in [each for each in shader.prints if stage in (None, each.stage)][-1:]:
            original, code = text[start:end], shown[start:end]
            around = None
            if printed is Stage.ASM:
                code = llvm.without_metadata(code, settings.file, line)
                around = llvm.Surroundings(llvm.Symbols(), is_kernel=True, shader_stage=shader.hardware_stage)
            known = _completed(settings, shader.name, llvm.Launch(shader.wave_size, shader.workgroup_size))
            yield Piece(original, original if code == original else code, known, around, start, line)
    if stage and stage not in held:
        hint = f"It holds: {', '.join(each for each in Stage if each in held)}."
        raise ReadError(f"the log holds no {stage.description}", file=settings.file, hint=hint)


def _split_assembly(text: str, shown: str, code: str, settings: Settings, lines: Sequence[int] = ()) -> Iterator[Piece]:
    functions, kernels, symbols = llvm.outline(code, settings.file)
    launches = llvm.launches(shown) if kernels else {}
    names = frozenset(function.name for function in functions)
    # A callable function has no descriptor, and runs as the kernels beside it do.
    sizes, modes = {each.wave_size for each in launches.values()}, {each.wgp_mode for each in launches.values()}
    shared = llvm.Launch(sizes.pop() if len(sizes) == 1 else None, None, modes.pop() if len(modes) == 1 else None)
    unsaid = settings.target.generation >= GFX10 and not (settings.wave_size or shared.wave_size)
    wave_size = llvm.wave_size_shown(code) if unsaid and len(functions) > 1 else None
    line = 1
    for name, start, end in functions:
        around = llvm.Surroundings(symbols, names, declared=bool(name), is_kernel=name in kernels, wave_size=wave_size)
        known = _completed(settings, name, launches.get(name, shared))
        length = code.count("\n", start, end)
        yield Piece(text[start:end], code[start:end], known, around, start, line, lines[line - 1 : line + length])
        line += length
