"""Expands `.macro`, `.rept`, `.if` and `.include` through `llvm-mc`, keeping track of the lines that were written."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path

from acoviz.errors import ReadError
from acoviz.syntax.evidence import launches
from acoviz.syntax.limits import check_instruction_count
from acoviz.syntax.llvm.assembler.bodies import marked_line, with_bodies_marked
from acoviz.syntax.llvm.assembler.origins import Origins
from acoviz.syntax.llvm.assembler.preparing import (
    DIRECTIVE_MARK,
    FIELD_MARK,
    METADATA_MARK,
    depends_on_address,
    nesting,
    prepared,
    statement,
    without_debug_sections,
)
from acoviz.syntax.llvm.assembler.running import Expansion, Line, assemble
from acoviz.syntax.llvm.file.statements import NUMERIC_BRANCH
from acoviz.syntax.llvm.function.reader import wave_size_shown
from acoviz.syntax.settings import Settings

_POSITION = re.compile(r"^[ \t]*\.loc\s+\d+ (\d+)", re.MULTILINE)
_ADDED = re.compile(r"\s*(?:\.file\b|\.no_dead_strip\b|\.amdgcn_target\b|\.Ltmp\d+:|$)")
_NUMBERED_TARGET = re.compile(r"branch\w* (\.Ltmp\d+)")
"""What becomes of a branch to `1b`."""
_DISGUISED = re.compile(
    rf'\s*(?:\.ident\s+"({DIRECTIVE_MARK}|{METADATA_MARK})(.*)"|(?:\.set )?{FIELD_MARK}(\S+)(?:,| =)(.*))'
)
_COMMENT = re.compile(r"(?:;|//).*")


def expand(code: str, shown: str, directive: tuple[str, int], settings: Settings) -> Expansion:
    """Sources seldom say their wave size, and the assembler takes lane masks of only one. So each is tried."""
    lines, reason = list(with_bodies_marked(prepared(code, shown, settings))), Line(*directive)
    declared = next((each.wave_size for each in launches(shown).values() if each.wave_size), None)
    likely = declared or wave_size_shown(code)
    sizes = sorted(settings.target.has.wave_sizes, key=lambda size: size != likely)
    folders = [f"-I={folder}" for folder in (Path(settings.file).parent, *settings.include_dirs)]
    sizes_matter = NUMERIC_BRANCH.search("".join(f"\n{line.text}" for line in lines if "branch" in line.text))
    options = ["-g", "-show-encoding", *folders] if sizes_matter else ["-g", *folders]
    refusals: list[ReadError] = []
    for size in [settings.wave_size] if settings.wave_size in sizes else sizes:
        try:
            output = assemble(_with_addresses_known(lines, settings, size, reason), settings, size, reason, *options)
            text = output.decode(errors="replace")
            check_instruction_count(text, settings.file, reason.number)
            expansion = _traced(text, lines, code.split("\n"), settings.file)
            return expansion._replace(wave_size=size) if refusals else expansion
        except ReadError as refusal:
            if "says:" not in refusal.message:
                raise
            refusals.append(refusal)
    raise max(refusals, key=lambda refusal: refusal.line)


def _with_addresses_known(lines: list[Line], settings: Settings, wave_size: int, reason: Line) -> list[Line]:
    """The assembler knows the value of `.` only when it makes an object file, so it is asked there first."""
    asked, depth = {}, 0
    for index, line in enumerate(lines):
        labels, directive, rest = statement(line.text)
        if not depth and directive in (".rept", ".rep", ".if") and depends_on_address(rest):
            asked[index] = labels + directive, rest
        depth += nesting(directive)
    if not asked:
        return lines
    from acoviz.syntax.code_objects.elf import symbol_values

    asking = []
    for index, line in enumerate(lines):
        asking += [line._replace(text=f".set acoviz.{index}, {asked[index][1]}"), line] if index in asked else [line]
    values = symbol_values(assemble(asking, settings, wave_size, reason, "-filetype=obj"), settings.file)
    known = {index: f"{directive} {values.get(f'acoviz.{index}', 0)}" for index, (directive, _) in asked.items()}
    return [line._replace(text=known[index]) if index in known else line for index, line in enumerate(lines)]


def _traced(output: str, given: list[Line], source: list[str], file: str) -> Expansion:
    """Each instruction gets the comment of its line again, as that may silence a finding."""
    kept: list[str] = []
    metadata: list[str] = []
    lines: list[int] = []
    origins, uses = Origins(source, file), Counter(_POSITION.findall(output))
    line = written = None
    targets = {f"{name}:" for name in _NUMBERED_TARGET.findall(output)}
    for text in without_debug_sections(output).split("\n"):
        if position := _POSITION.match(text):
            line = given[min(int(position[1]), len(given)) - 1]
            written = written if uses[position[1]] > 1 else None  # what makes one instruction stands for it
        elif marked := marked_line(text, given):
            written = marked
        elif disguised := "acoviz" in text and _DISGUISED.match(text):
            (metadata if disguised[1] == METADATA_MARK else kept).append(
                disguised[2] or f"\t{disguised[3]}{disguised[4]}"
            )
        elif text in targets:
            kept.append(text)
        elif not _ADDED.match(text):
            comment = line and (_COMMENT.search(source[line.number - 1]) or _COMMENT.search(line.text))
            kept += origins.marks_before(line, written) if line else ()
            kept.append(f"{text}  {comment[0].rstrip()}" if comment else text)
            if line:
                lines += [line.number] * (len(kept) - len(lines))  # labels and directives go with the next instruction
            line = None
    kept += origins.files
    lines += [lines[-1] if lines else 1] * (len(kept) + 1 - len(lines))
    return Expansion("\n".join(kept) + "\n", tuple(lines), "\n".join([*metadata, ""]))
