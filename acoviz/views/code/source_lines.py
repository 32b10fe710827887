"""Source code beside the assembly that was made of it, with the reason for each wait."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from secrets import token_hex
from textwrap import wrap
from typing import NamedTuple

from acoviz.checker import check
from acoviz.checker.reports.findings import Finding
from acoviz.checker.reports.report import Report
from acoviz.errors import AcovizError
from acoviz.ir import Instruction, Program, Stage
from acoviz.syntax.files import read_source
from acoviz.views.code.code_rows import CodeRow, block_row, instruction_row, remark_on
from acoviz.views.core import palette
from acoviz.views.core.base import View
from acoviz.views.core.header import compiler_notes, describe_settings, describe_size, program_name, reader_warnings
from acoviz.views.core.tokens import plain
from acoviz.views.core.window import Lines, block_at, block_starts, how_to_move, select
from acoviz.wording import plural, shorten

_PAGE = 250
_MOST_ASKED = 1000
_WHOLE_SOURCE = 80
"""A longer source shows only the lines that made the instructions, with a few around each."""
_MOST_LINKS = 4
_MOST_FAULTS = 3
_SOURCE_COLUMN, _CODE_COLUMN = 48, 84
_BANDS = (palette.HAZARD, palette.MUTED, "#8c6d31", "#1a8a8a")
"""They tell neighbouring source lines apart, and are no counter's colour."""


class SourceRow(NamedTuple):
    line: int
    """0 stands for lines that are left out."""
    text: str
    runs: Sequence[int] = ()
    """Where each run of its instructions starts, as an index into the assembly's rows."""
    waits: int = 0


class AssemblyRow(NamedTuple):
    code: CodeRow
    source_line: int = 0
    elsewhere: str = ""
    """Its place, if that is in another file."""


@dataclass(frozen=True, repr=False)
class SourceView(View):
    template = "source_lines.html"
    most_links = _MOST_LINKS

    title: str
    heading: Sequence[str]
    warnings: Sequence[str]
    source: Sequence[SourceRow]
    """Empty if the compiler gave no lines."""
    assembly: Sequence[AssemblyRow]
    notes: Sequence[str]

    @property
    def gutter_width(self) -> int:
        return max((len(row.code.line) for row in self.assembly), default=0) + 1

    @property
    def key(self) -> str:
        """Keeps the links of two outputs in one notebook apart, also if they show the same code."""
        return f"acoviz-{token_hex(4)}"

    def band(self, line: int) -> str:
        return palette.tint(_BANDS[line % len(_BANDS)], 0.14)

    def text(self) -> str:
        """In the order of the assembly. A source line stands beside the first of each run of its instructions."""
        texts = {row.line: row.text.strip() for row in self.source}
        lines, last = [self.title, *self.heading, *self.warnings], 0
        for code, line, elsewhere in self.assembly:
            left = f"{line:>4}  {texts.get(line, '')}" if line and line != last else elsewhere
            last = line or last
            gutter = "" if code.kind == "block" else code.gutter(self.gutter_width)
            right, indent = [gutter + plain(code.tokens)], " " * (len(gutter) + 2)
            for reason in code.reasons:
                right += wrap(reason, _CODE_COLUMN, initial_indent=f"{indent}; ", subsequent_indent=f"{indent};   ")
            for each in right:
                lines.append(f"{shorten(left, _SOURCE_COLUMN):<{_SOURCE_COLUMN}} | {each}" if self.source else each)
                left = ""
        return "\n".join([*lines, *self.notes])


def source_view(
    program: Program,
    lines: Lines = None,
    *,
    source_line: int | None = None,
    source: str | os.PathLike[str] | None = None,
) -> SourceView:
    """A long program shows a window: `lines` of the assembly, or from the first instruction of `source_line` on.

    `source` is the path of the source file, for assembly with line tables that acoviz did not compile.
    """
    file, text = main_source(program, source)
    if source_line is not None:
        lines = next((each.line for each in program.instructions if each.source == (file, source_line)), None)
        if lines is None:
            raise AcovizError(f"no instruction was made from line {source_line}", file=file)
    start, wanted, asked = select(program, lines, None, None, margin=0)
    stop = wanted if lines == "all" else min(wanted, start + (_MOST_ASKED if asked else _PAGE))
    report = check(program) if program.stage in (Stage.HW, Stage.ASM) else None
    assembly = list(_assembly_rows(program, report, file, start, stop))
    faults = [each for each in report.findings if each.severity != "note"] if report else []
    notes = how_to_move(program, start, stop, "beside_source", chosen=True)
    notes += [f"Go on with .beside_source(lines={program.instructions[stop].line})."] if stop < wanted else []
    if not file:
        counted = " Line numbers are those of its output, .compilation.output." * bool(program.compilation)
        notes.append(f"The compiler gave no source lines for this code.{counted}")
    elif not text:
        notes.append(f"The source is {shorten(file, 200)}. To show it, pass its path as source=.")
    return SourceView(
        title=program_name(program),
        heading=[describe_settings(program), describe_size(program)],
        warnings=[*_fault_lines(faults), *reader_warnings(program)],
        source=list(_source_rows(text, assembly, program.instructions[start:stop], file)),
        assembly=assembly,
        notes=[*notes, *compiler_notes(program)],
    )


def main_source(program: Program, path: str | os.PathLike[str] | None = None) -> tuple[str, str]:
    """The file that is shown, as the instructions name it, and its text. No file is opened unless the user names it."""
    files = [file for file, _ in Counter(i.source.file for i in program.instructions if i.source).most_common()]
    if path is not None:
        named = [file for file in files if PurePath(file).name == PurePath(path).name]
        return next(iter(named or files), ""), read_source(path).text
    preferred = program.compilation.file if program.compilation else ""
    known = sorted((file for file in files if file in program.source_texts), key=lambda file: file != preferred)
    return (known[0], program.source_texts[known[0]]) if known else (next(iter(files), ""), "")


def _fault_lines(faults: Sequence[Finding]) -> list[str]:
    first = sorted(faults, key=lambda each: each.severity != "error")[:_MOST_FAULTS]
    lines = [f"{f.severity.title()} at {f.source or f'line {f.line}'}: {shorten(f.message, 400)}" for f in first]
    left_out = len(faults) - len(first)
    return lines + [f"… and {plural(left_out, 'more fault')}: see acoviz.check."] * bool(left_out)


def _is_explained(instruction: Instruction) -> bool:
    return instruction.opcode.is_counter_wait or instruction.name in ("s_nop", "v_nop", "s_waitcnt_depctr")


def _assembly_rows(program: Program, report: Report | None, file: str, start: int, stop: int) -> Iterator[AssemblyRow]:
    starts, block = block_starts(program), -1
    faults = {f.instruction.id: f for f in reversed(report.findings) if f.severity != "note"} if report else {}
    for index, each in enumerate(program.instructions[start:stop], start):
        if len(program.blocks) > 1 and block != (block := block_at(starts, index)):
            yield AssemblyRow(block_row(program, block, continued=starts[block] < index))
        reasons = report.trace.reasons(each) if report and _is_explained(each) else ()
        # The source stands beside it, so the remark need not repeat that.
        row = instruction_row(each, program, "", reasons)._replace(remark=remark_on(each, program, before=each))
        if in_source := next(filter(None, (reason.in_source for reason in reasons)), ""):
            row = row._replace(reasons=(shorten(in_source, 300), *row.reasons))
        if fault := faults.get(each.id):
            row = row._replace(kind="doubted", reasons=(shorten(f"{fault.severity.title()}: {fault.message}", 600),))
        if each.source and each.source.file != file:
            yield AssemblyRow(row, elsewhere=shorten(f"{PurePath(each.source.file).name}:{each.source.line}", 40))
        else:
            yield AssemblyRow(row, each.source.line if each.source else 0)


def _source_rows(
    text: str, assembly: Sequence[AssemblyRow], code: Sequence[Instruction], file: str
) -> Iterator[SourceRow]:
    runs: defaultdict[int, list[int]] = defaultdict(list)
    last = 0
    for index, row in enumerate(assembly):
        if row.source_line not in (0, last):
            runs[last := row.source_line].append(index)
    if not text or not runs:
        return
    waits = Counter(i.source.line for i in code if i.opcode.is_counter_wait and i.source and i.source.file == file)
    lines = text.rstrip().split("\n")
    near = {line + step for line in runs for step in range(-2, 3)}
    shown = [n for n in range(1, len(lines) + 1) if len(lines) <= _WHOLE_SOURCE or n in near]
    shown = shown[shown[:1] == [1] and not lines[0] :]  # a magic's own line
    for before, number in zip([shown[0] - 1, *shown] if shown else [], shown, strict=False):
        if number > before + 1:
            yield SourceRow(0, f"… {plural(number - before - 1, 'line')}")
        yield SourceRow(number, shorten(lines[number - 1].rstrip().expandtabs(4), 300), runs[number], waits[number])
