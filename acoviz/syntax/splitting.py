"""Cuts a text into one piece for each program, without reading any instruction yet."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple, TypedDict, Unpack

from acoviz.errors import NoCodeError, ReadError, TargetError, whole_number
from acoviz.ir import Program, Stage
from acoviz.ir.program import HOW_TO_PRINT
from acoviz.isa.targets import Target, chips_of_generic, find_target
from acoviz.syntax.evidence import target_named, wave_size_named, xnack_named
from acoviz.syntax.files import Source
from acoviz.syntax.limits import check_lines
from acoviz.syntax.margins import without_margins
from acoviz.syntax.piece import Piece
from acoviz.syntax.settings import Settings
from acoviz.syntax.shader_parts import hardware_stage_named, part_named
from acoviz.syntax.text import COLOUR, plain
from acoviz.syntax.traces import is_trace

_ACO_SIGNS = re.compile(
    r"= [a-z]+_\w+ (?![-+*/<>|&])|%\d+[:,\s]|logical preds:|(?:block:|p_branch )BB|\bimm:|\b[sv]\[\d+-\d+\]|\bundef\b"
    r"|^\s*(?:p_[a-z]\w*|BB\d+|s_nop|s_clause)\s*$|depctr (?!depctr)[a-z_]+\(|s_delay_alu (?!inst)[a-z]"
    r"|sendmsg\((?!msg_)[a-z]|\bstorage:|^ACO shader stage|^\s*p_(?:barrier|unit_test)\b|dscnt\(",
    re.MULTILINE,
)
_ASSEMBLY_SIGNS = re.compile(r"\n[ \t]*\.[a-z]|_e32 ")
_COMMENT = re.compile(r'(?:;|//|#|<-).*|/\*(?! logical)(?s:.*?)(?:\*/|\Z)|"[^"\n]*"')
_SAMPLE = 1 << 14
_SPACE_FOR_SETTINGS = 4096


class Reading(TypedDict, total=False):
    """The keywords of every function that reads."""

    target: str | Target | None
    wave_size: int | None
    workgroup_size: int | None
    wgp_mode: bool | None
    lds_size: int | None
    stage: str | None
    shader_stage: str | None
    part: str | Iterable[str] | None
    include_dirs: Iterable[str | os.PathLike[str]] | None
    defsyms: Mapping[str, int | str] | None


def undecorated(text: str) -> str:
    """Without colours and margins. The lines stay as many."""
    return without_margins(COLOUR.sub("", text) if "\x1b" in text else text)


def split(source: Source, **reading: Unpack[Reading]) -> Iterator[Piece]:
    if unknown := reading.keys() - Reading.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if source.bundle:
        return _split_bundle(source, reading)
    if is_trace(source.text):
        from acoviz.syntax.traces.pieces import split_trace

        return split_trace(source.text, source.file, lambda: _settings("", source.file, reading))
    text, file = undecorated(source.text), source.file
    if not text or text.isspace():
        raise NoCodeError("it is empty", file=file)
    shown = plain(text, file)
    check_lines(shown, file)
    stage = _stage_named(reading.get("stage"))
    if "After " in shown or "disasm:" in shown or "shader: MESA_SHADER_" in shown:
        from acoviz.syntax.logs import is_log

        if is_log(shown):
            return _split_log(text, shown, _settings(shown, file, reading), stage)
    if _is_aco(shown):
        return iter([Piece(text, shown, _settings(shown, file, reading))])
    if stage not in (None, Stage.ASM):
        hint = "`stage` is for RADV logs."
        raise ReadError(f"this is no RADV log, and holds no stage {stage}", file=file, hint=hint)
    from acoviz.syntax.llvm.file.pieces import split_assembly

    return split_assembly(text, shown, file, lambda module: _settings(module, file, reading))


def _is_aco(text: str) -> bool:
    """A few instructions, such as `s_waitcnt vmcnt(0)`, are the same in both syntaxes. They count as assembly."""
    if ".amdgcn_target" in text:
        return False
    sample = _COMMENT.sub("", text if len(text) < _SAMPLE else text[:_SAMPLE] + "...")
    return not _ASSEMBLY_SIGNS.search(sample) and _ACO_SIGNS.search(sample) is not None


def _stage_named(name: str | None) -> Stage | None:
    try:
        return None if name is None else Stage(str(name).lower())
    except ValueError:
        hint = f"The stages: {', '.join(Stage)}. {HOW_TO_PRINT.get(str(name), '')}".strip()
        raise ReadError(f"there is no stage {name!r}", hint=hint) from None


def _settings(text: str, file: str, reading: Reading) -> Settings:
    """The caller's word counts before the text's."""
    target = reading.get("target") or target_named(text)
    if target is None:
        hint = 'Pass target=, such as "gfx1100" or "navi31" (--target on the command line).'
        raise TargetError("the text does not say which GPU it is for", file=file, hint=hint)
    try:
        found = find_target(target)
    except TargetError as error:
        raise TargetError(error.message, file="" if reading.get("target") else file, hint=error.hint) from None
    if (wgp_mode := reading.get("wgp_mode")) not in (None, True, False):
        raise ReadError(f"wgp_mode is {wgp_mode!r}", hint="It must be True or False.")
    wave_size = reading.get("wave_size")
    if isinstance(wave_size, str):
        wave_size = whole_number(wave_size, "a wave size")
    if wave_size is None and found.has.wave32:
        wave_size = wave_size_named(text[:_SPACE_FOR_SETTINGS])
    told = xnack_named(str(target))
    xnack = xnack_named(text) if told is None else told
    others = ", ".join(each.name for each in chips_of_generic(str(target))[1:])
    size = reading.get("workgroup_size")
    return Settings(
        found,
        wave_size,
        None if size is None else whole_number(size, "a workgroup size"),
        wgp_mode,
        file,
        xnack=xnack,
        shader_stage=hardware_stage_named(reading.get("shader_stage")),
        part=part_named(reading.get("part")),
        lds_size=_lds_size(reading.get("lds_size"), found),
        notes=(f"{target} is read as {found}; pass the target to check it for {others}",) if others else (),
        include_dirs=_folders(reading.get("include_dirs") or ()),
        defsyms=_defined_symbols(reading.get("defsyms") or {}),
    )


def _lds_size(given: int | None, target: Target) -> int | None:
    size = None if given is None else whole_number(given, "an LDS size")
    if size and not 0 < size <= target.has.lds_per_cu:
        raise ReadError(f"lds_size is {size}", hint=f"It is in bytes, and {target} has {target.has.lds_per_cu:,}.")
    return size


def _folders(given: Iterable[str | os.PathLike[str]]) -> tuple[str, ...]:
    try:
        return tuple(map(os.fsdecode, [given] if isinstance(given, str | os.PathLike) else given))
    except TypeError:
        raise ReadError(f"cannot read include_dirs={given!r}", hint="It is a list of folders.") from None


def _defined_symbols(given: Mapping[str, int | str]) -> dict[str, int]:
    try:
        values = {name: value if isinstance(value, int) else int(value, 0) for name, value in given.items()}
        if all(re.fullmatch(r"[A-Za-z_.$][\w.$]*", name) for name in values):
            return {name: int(value) for name, value in values.items()}
    except (AttributeError, TypeError, ValueError):
        pass
    raise ReadError(f"cannot read defsyms={given!r}", hint='It gives symbols whole numbers, as in {"UNROLL": 4}.')


def _split_bundle(source: Source, reading: Reading) -> Iterator[Piece]:
    """`target` picks among the code objects. Where there are several, each has a name of its own for its lines."""
    from acoviz.syntax.code_objects.bundles import members
    from acoviz.syntax.code_objects.disassembly import disassemble

    held = members(source.bundle, source.file)
    wanted = find_target(target) if (target := reading.get("target")) else None
    chosen = [
        (number, member)
        for number, member in enumerate(held, 1)
        if wanted is None or wanted.name == member.target.partition(":")[0] or wanted in chips_of_generic(member.target)
    ]
    if not chosen:
        hint = f"It has code for {', '.join(dict.fromkeys(member.target for member in held))}."
        raise TargetError(f"this offload bundle has no code for {wanted}", file=source.file, hint=hint)
    empty = 0
    for number, member in chosen:
        file = source.file if len(held) == 1 else f"{source.file}({number}, {member.target})"
        if text := disassemble(member.data, file, may_be_empty=empty + 1 < len(chosen)):
            yield from split(Source(text, file, encoding=""), **reading)
        else:
            empty += 1


class _Print(NamedTuple):
    """One stage of one shader in a log."""

    stage: Stage
    text: str
    shown: str
    settings: Settings
    hardware_stage: str
    start: int
    line: int

    def piece(self) -> Piece:
        from acoviz.syntax.logs import without_other_output

        code, notes = without_other_output(self.shown, self.line)
        code = self.text if code == self.text else code  # one copy for both
        settings = self.settings._replace(notes=(*self.settings.notes, *notes))
        if self.stage is not Stage.ASM:
            return Piece(self.text, code, settings, None, self.start, self.line)
        from acoviz.syntax.llvm.file.pieces import shader_piece

        return shader_piece(self.text, code, settings, self.hardware_stage, self.start, self.line)

    def read(self) -> Program:
        return self.piece().read()


def _split_log(text: str, shown: str, settings: Settings, stage: Stage | None) -> Iterator[Piece]:
    from acoviz.syntax.logs import shaders

    held: set[Stage] = set()
    for shader in shaders(shown, settings.file):
        known = settings.completed(shader.name, shader.launch)._replace(source_hash=shader.source_hash)
        prints = {}
        for printed, start, end, line in shader.prints:
            original = text[start:end]
            code = original if shown[start:end] == original else shown[start:end]
            prints[printed.value] = _Print(printed, original, code, known, shader.hardware_stage, start, line)
            held.add(printed)
        if chosen := prints.get(stage or shader.prints[-1].stage):
            yield replace(chosen.piece(), prints={name: each.read for name, each in prints.items()})
    if stage and stage not in held:
        hint = f"It holds: {', '.join(each for each in Stage if each in held)}. {HOW_TO_PRINT.get(stage, '')}".strip()
        raise ReadError(f"the log holds no {stage.description}", file=settings.file, hint=hint)
