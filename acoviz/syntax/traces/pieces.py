"""Turns the profiler's table into disassembly, one piece for each kernel, which keeps what was measured."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from acoviz.ir import Program
from acoviz.isa.table.traits import ENDS_FLOW
from acoviz.syntax.llvm.expressions import Symbols
from acoviz.syntax.llvm.function.reader import FunctionContext
from acoviz.syntax.piece import Piece, with_layouts
from acoviz.syntax.settings import Settings
from acoviz.syntax.traces.table import Row, read_table

_LONGEST_SCALAR, _LONGEST_VECTOR = 12, 20
"""In bytes. Where the next row is farther away than that, the profiler left out code that did not run."""
_PADDING = "s_nop", "s_code_end"


@dataclass(frozen=True)
class MeasuredPiece(Piece):
    rows: Sequence[Row] = ()

    def read(self) -> Program:
        program = super().read()
        row_at = {row.line: row for row in self.rows}
        program = with_layouts(program, lambda each: each.layout._replace(source=row_at[each.line].source))
        measurements = {each.id: row_at[each.line].measurement for each in program.instructions if not each.is_gap}
        return replace(program, measurements=measurements, notes=(*self._doubts(program), *program.notes))

    def _doubts(self, program: Program) -> Iterator[str]:
        last = next((each for each in reversed(program.instructions) if each.name not in _PADDING), None)
        if last and ENDS_FLOW.isdisjoint(last.opcode.traits) and self.rows[-1].measurement.executions:
            yield f"line {last.line}: the table stops in code that ran, so it may have been cut short"


def split_trace(text: str, file: str, settings_of: Callable[[], Settings]) -> Iterator[Piece]:
    """The settings are asked for only once the table has been read, so that damage is reported first."""
    rows = read_table(text, file)
    settings = settings_of()
    for kernel in _kernels(rows):
        if code := [row for row in kernel if not row.is_name]:
            name = kernel[0].text.lstrip("; ") if kernel[0].is_name else ""
            lines, texts = zip(*_disassembly(code), strict=True)
            listing = "".join(texts)
            # Without its name the table may start anywhere, and without s_endpgm it is a called function.
            is_kernel = bool(name) and any(row.text.startswith("s_endpgm") for row in code)
            around = FunctionContext(Symbols(), is_kernel=is_kernel)
            own = settings._replace(name=name)
            yield MeasuredPiece(listing, listing, own, around, first_line=lines[0], lines=lines, rows=code)


def _kernels(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    starts = [n for n, row in enumerate(rows) if not n or row.is_name or row.code_object != rows[n - 1].code_object]
    return (rows[start:end] for start, end in pairwise([*starts, len(rows)]))


def _disassembly(rows: Sequence[Row]) -> Iterator[tuple[int, str]]:
    """As objdump prints it, with the addresses by which branches find their targets. Each with its row's line."""
    last = max((n for n, row in enumerate(rows) if not row.text.startswith(_PADDING)), default=0)
    for n, row in enumerate(rows):
        before = rows[max(n - 1, 0)]
        if row.address - before.address > (_LONGEST_SCALAR if before.text.startswith("s_") else _LONGEST_VECTOR):
            yield row.line, "\t...\n"
        # Padding with an address would be folded away, and every row is to be an instruction.
        yield row.line, f"\t{row.text:<59} // {row.address:012X}:\n" if n <= last else f"\t{row.text}\n"
