"""A program with its blocks and line numbers. For a trace, with the reason for each line that waits."""

from __future__ import annotations

from collections import Counter as Tally
from collections.abc import Iterator

from acoviz.dataflow import Reason, ReasonRole, Trace
from acoviz.ir import Instruction, Program
from acoviz.ir.waits import is_filler
from acoviz.isa.opcodes import Format
from acoviz.passes.following import agreement_with_log
from acoviz.views.code.code_rows import Code, CodeRow, RowKind, block_row, instruction_row, remark_on
from acoviz.views.code.heat import DemandColumn, Heat, HeatChoice, heat_of
from acoviz.views.core.header import compiler_notes, describe_settings, describe_size, program_name, reader_warnings
from acoviz.views.core.window import Lines, block_at, block_starts, how_to_move, program_of, select
from acoviz.wording import name_lines, noun_for, plural, shorten

_WHOLE = 100
"""A program up to this long is shown whole."""
_PAGE = 60
_MOST_ASKED = 1000
_HINTS = ("s_clause", "s_delay_alu")
_END = -1
"""No instruction's id."""


def listing(
    subject: Program | Trace,
    lines: Lines = None,
    *,
    around: int | Instruction | None = None,
    block: int | str | None = None,
    heat: HeatChoice = None,
    demand: bool = False,
) -> Code:
    """A long program shows a window: from a line, `lines=(first, last)`, `around` a line, or one `block`.

    `lines="all"` has no bound. `heat=True` adds what each wait costs; for a thread trace that is the default.
    `demand=True` adds the live registers in its place.
    """
    program = program_of(subject)
    trace = subject if isinstance(subject, Trace) else None
    start, stop, asked = select(program, lines, around, block, margin=10)
    wanted = stop
    if lines != "all" and stop - start > (_MOST_ASKED if asked else _WHOLE):
        stop = start + (_MOST_ASKED if asked else _PAGE)
    heading = [describe_settings(program), describe_size(program)]
    heading += [describe_insertions(trace), *agreement_with_log(trace)] if trace else []
    costs = DemandColumn(program) if demand else heat_of(program, heat)
    return Code(
        rows=list(_rows(program, trace, start, stop, costs)),
        title=program_name(program),
        heading=[*heading, costs.legend] if costs else heading,
        warnings=reader_warnings(program) + (doubts(trace) if trace else []),
        notes=[
            *compiler_notes(program),
            *how_to_move(program, start, stop, "listing", chosen=stop == wanted and asked),
        ],
    )


def describe_insertions(trace: Trace) -> str:
    if all(record.analysis.reorders for record in trace.passes) and trace.passes:
        return f"Reordered by {', '.join(record.name for record in trace.passes)}: see .moves()"
    counts = Tally(instruction.inserted_by for instruction in trace.inserted)
    if not counts:
        return f"Nothing inserted by {', '.join(record.name for record in trace.passes) or 'any pass'}"
    names = dict.fromkeys([*(record.name for record in trace.passes), *counts])
    return "Inserted (+): " + ", ".join(f"{counts[name]:,} by {name}" for name in names if counts[name])


def doubts(trace: Trace) -> list[str]:
    """What the passes left undone, their doubtful waits and unguarded barriers. These may lie outside the window."""
    edits = (edit for record in trace.passes for _, edit in record.edits())
    marked = {edit.instruction.id for edit in edits if any(reason.role is ReasonRole.DOUBT for reason in edit.reasons)}
    warnings = [shorten(note, 400) for note in trace.notes]
    if waits := [each for each in trace.inserted if each.id in marked]:
        warnings.append(f"Not in the input (!): {plural(len(waits), 'wait')}, before {name_lines(waits)}.")
    if barriers := [each for each in trace.result.instructions if _is_barrier(each) and _faults(trace, each)]:
        warnings.append(
            f"Not guarded: a wait may be missing before the {noun_for(len(barriers), 'barrier')} at "
            f"{name_lines(barriers)}. `check` judges barriers, and `fix` repairs them."
        )
    return warnings


def _is_barrier(instruction: Instruction) -> bool:
    return "barrier" in instruction.opcode.traits


def _faults(trace: Trace, instruction: Instruction) -> list[Reason]:
    """Without those that the trace went on to repair."""
    faults = [reason for reason in trace.reasons(instruction) if reason.role is ReasonRole.FAULT]
    edits = (edit for record in trace.passes for _, edit in record.edits() if edit.action != "note")
    repaired = {id(reason) for edit in edits for reason in edit.reasons} if faults else set()
    return [reason for reason in faults if id(reason) not in repaired]


def _row(instruction: Instruction, program: Program, trace: Trace | None) -> CodeRow:
    kind: RowKind = "added" if instruction.inserted_by else ""
    if trace is None:
        return instruction_row(instruction, program, kind)
    place = trace.program.places.get(instruction.id)
    if place and trace.program.blocks[place[0]].instructions[place[1]] != instruction:
        kind = "changed"
    if kind or (is_filler(instruction) and instruction.name not in _HINTS):
        return instruction_row(instruction, program, kind, trace.reasons(instruction))
    faults = _faults(trace, instruction) if _is_barrier(instruction) else []
    return instruction_row(instruction, program, "doubted" if faults else "", [*faults, *_notes(trace, instruction)])


def _notes(trace: Trace, instruction: Instruction) -> Iterator[Reason]:
    """Those of the last round, which is the settled one."""
    for record in trace.passes:
        for step in record.steps_of(instruction)[-1:] if record.analysis.lists_notes else ():
            yield from (reason for edit in step.edits if edit.action == "note" for reason in edit.reasons)


def _removed_markers(trace: Trace, block: int) -> dict[int, list[Instruction]]:
    """Reasons speak of these, so they are shown where they stood: by the id of the instruction that followed."""
    found: dict[int, list[Instruction]] = {}
    gone: list[Instruction] = []
    for instruction in trace.program.blocks[block].instructions:
        if instruction.id in trace.result.places:
            found[instruction.id], gone = gone, []
        elif instruction.opcode.format is Format.PSEUDO_BARRIER:
            gone.append(instruction)
    return found | {_END: gone}


def _rows(
    program: Program, trace: Trace | None, start: int, stop: int, heat: Heat | DemandColumn | None
) -> Iterator[CodeRow]:
    starts = block_starts(program)
    labelled = len(program.blocks) > 1
    for block in range(block_at(starts, start) if start else 0, len(program.blocks)):
        if starts[block] >= stop and stop < starts[-1]:
            break
        if labelled:
            yield block_row(program, block, continued=starts[block] < start)
        markers = _removed_markers(trace, block) if trace else {}
        before = None
        for instruction in program.instructions[max(starts[block], start) : min(starts[block + 1], stop)]:
            yield from (instruction_row(each, program, "removed") for each in markers.get(instruction.id, ()))
            remark = " · ".join(
                filter(None, [heat.conflict_at(instruction) if heat else "", remark_on(instruction, program, before)])
            )
            yield _row(instruction, program, trace)._replace(
                remark=remark, warmth=heat.at(instruction) if heat else None
            )
            before = before if instruction.inserted_by else instruction
        if starts[block + 1] <= stop:
            yield from (instruction_row(each, program, "removed") for each in markers.get(_END, ()))
