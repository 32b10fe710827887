"""A few words beside a wait on what it is for. The explanation has the rest."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, reduce
from operator import or_

from acoviz.dataflow import PassTrace, Reason, ReasonRole, Trace
from acoviz.hazards.engine.explain import is_padding
from acoviz.ir import Instruction
from acoviz.isa.opcodes import Opcode
from acoviz.isa.registers import describe_registers
from acoviz.views.explorer.encoding import producers_of
from acoviz.wording import name_lines, shorten

_LONGEST_NOTE = 70


@cache
def is_wait(opcode: Opcode) -> bool:
    """For a counter, or to end a hazard."""
    return opcode.is_counter_wait or is_padding(opcode)


@cache
def is_nop(opcode: Opcode) -> bool:
    """Or any other instruction that is there only to end a hazard."""
    return is_padding(opcode) and not opcode.is_counter_wait


def _own_notes(record: PassTrace, row: Instruction) -> list[Reason]:
    """Only what the last round noted holds."""
    edits = (edit for step in record.steps_of(row)[-1:] for edit in step.edits)
    return [reason for edit in edits if edit.action == "note" for reason in edit.reasons]


def _purpose(reasons: Sequence[Reason]) -> str:
    caused = [reason for reason in reasons if producers_of(reason)]
    words = ["not in the input"] * any(reason.role is ReasonRole.DOUBT for reason in reasons)
    if caused:
        lines = name_lines(cause for reason in caused for cause in reason.causes)
        registers = reduce(or_, (reason.registers for reason in caused))
        if all(reason.counter is None for reason in caused):
            words.append(f"{', '.join(dict.fromkeys(reason.rule for reason in caused))}, {lines}")
        else:
            words.append(f"for {describe_registers(registers)} from {lines}" if registers else f"for {lines}")
    return shorten(" · ".join(words), _LONGEST_NOTE)


class RowNotes:
    def __init__(self, trace: Trace, explain: Callable[[PassTrace, Instruction], Sequence[Reason]]):
        self._trace = trace
        self._explain = explain
        self._of_inserted: dict[int, str] = {}
        """Each later pass lists them again."""

    def _reasons(self, record: PassTrace, row: Instruction) -> Sequence[Reason]:
        passes = self._trace.passes
        if row.inserted_by:
            return [reason for each in passes if each.name == row.inserted_by for reason in each.reasons(row)]
        # A later pass may tighten a counter's wait, and its reasons are then not this row's.
        asked = passes[: passes.index(record) + 1] if row.opcode.is_counter_wait else passes
        return [reason for each in asked for reason in self._explain(each, row)]

    def of(self, record: PassTrace, row: Instruction) -> str:
        if record.analysis.lists_notes and (notes := _own_notes(record, row)):
            return shorten(" ".join(map(str, notes)), _LONGEST_NOTE)
        if not row.inserted_by and not is_wait(row.opcode):
            return ""
        if not row.inserted_by:
            kept = "kept from the input" if self._trace.program.finished else ""
            return " · ".join(filter(None, [kept, _purpose(self._reasons(record, row))]))
        if row.id not in self._of_inserted:
            self._of_inserted[row.id] = _purpose(self._reasons(record, row))
        return self._of_inserted[row.id]
