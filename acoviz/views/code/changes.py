"""What the passes of a trace changed, with their reasons."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from acoviz.dataflow import Reason, Trace
from acoviz.dataflow.moves import moved_ids
from acoviz.errors import AcovizError, whole_number
from acoviz.ir import Instruction, Program
from acoviz.views.code.code_rows import Code, CodeRow, block_row, gap_row, instruction_row
from acoviz.views.code.program_listing import doubts
from acoviz.views.code.side_by_side import side_by_side
from acoviz.views.core.base import View
from acoviz.views.core.header import program_name
from acoviz.views.core.window import Lines, block_at, block_starts, select
from acoviz.wording import plural

_PAGE = 90
_MOST_ASKED = 1000

Pair: TypeAlias = tuple[Instruction | None, Instruction | None]
"""An instruction before and after."""


def diff(
    subject: Trace | Program,
    other: Trace | Program | None = None,
    *,
    titles: tuple[str, str] = ("before", "after"),
    only: str | None = None,
    context: int = 2,
    lines: Lines = None,
) -> View:
    """What a trace changed, or `only` one of its passes.

    Given two programs or traces, they stand side by side; with `only`, as that pass left them.
    """
    context = max(whole_number(context, "a number of lines for context="), 0)
    if isinstance(other, str):
        raise AcovizError("`other` is a program or a trace", hint=f"For one pass, write diff(only={other!r}).")
    if other is not None:
        if not (isinstance(titles, tuple | list) and len(titles) == 2):
            raise AcovizError("cannot read titles=", hint='Give two, as in titles=("before", "after").')
        if only is not None:
            subject, other = _only(subject, only), _only(other, only)
            titles = f"{titles[0]}, up to {only}", f"{titles[1]}, up to {only}"
        return side_by_side(subject, other, titles=titles, context=context, lines=lines)
    if not isinstance(subject, Trace):
        raise AcovizError("a diff needs a trace, or two programs", hint="Get a trace from acoviz.run(program).")
    trace = subject if only is None else _only(subject, only)
    program = trace.result
    start, stop, asked = select(program, lines, None, None, margin=0)
    rows, next_line = _rows(trace, start, stop, context, None if lines == "all" else _MOST_ASKED if asked else _PAGE)
    again = f"only={only!r}, " if only else ""
    return Code(
        rows=rows,
        title=f"{program_name(program)} on {program.target}: {_summary(trace)}",
        heading=[f"Passes: {', '.join(record.name for record in trace.passes) or 'none'}"],
        warnings=doubts(trace),
        notes=[f"There are more changes. Go on with .diff({again}lines={next_line})."] if next_line else [],
    )


def _only(subject: Trace | Program, name: str) -> Trace:
    if not isinstance(subject, Trace):
        raise AcovizError("only= chooses a pass of a trace, and a program has none", hint="Compare two traces.")
    return Trace(subject[name].program, [subject[name]])


def count_changes(trace: Trace) -> dict[str, int]:
    """Between the input and the result, however many edits led there."""
    old = {instruction.id: instruction for instruction in trace.program.instructions}
    kept = [(old[new.id], new) for new in trace.result.instructions if new.id in old]
    return {
        "inserted": len(trace.inserted),
        "removed": len(old) - len(kept),
        "rewritten": sum(_differ(pair) for pair in kept),
        **({"moved": moved} if (moved := sum(len(_moved(trace, b)) for b in range(len(trace.program.blocks)))) else {}),
    }


def _moved(trace: Trace, block: int) -> set[int]:
    if not any(record.analysis.reorders for record in trace.passes):
        return set()
    return moved_ids(trace.program.blocks[block].instructions, trace.result.blocks[block].instructions)


def _summary(trace: Trace) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in count_changes(trace).items() if count) or "nothing changed"


def _differ(pair: Pair) -> bool:
    return pair[0] is not pair[1] and pair[0] != pair[1]


def _pairs(old: Sequence[Instruction], new: Sequence[Instruction]) -> Iterator[Pair]:
    """A block's instructions matched by identity, in their new order. A removed one keeps its place."""
    kept = {instruction.id for instruction in new}
    originals, gone_before, gone = {}, {}, list[Instruction]()
    for instruction in old:
        if instruction.id in kept:
            originals[instruction.id], gone_before[instruction.id], gone = instruction, gone, []
        else:
            gone.append(instruction)
    for instruction in new:
        yield from ((removed, None) for removed in gone_before.get(instruction.id, ()))
        yield originals.get(instruction.id), instruction
    yield from ((removed, None) for removed in gone)


def _rows(trace: Trace, start: int, stop: int, context: int, limit: int | None) -> tuple[list[CodeRow], int | None]:
    """The hunks within a window, and the line of the first change that did not fit."""
    program, rows = trace.result, list[CodeRow]()
    code, starts = program.instructions, block_starts(program)
    first = code[start].line if start else 0
    last = code[stop - 1].line if stop < len(code) else float("inf")
    for block in range(block_at(starts, start) if start else 0, len(program.blocks)):
        pairs = list(_pairs(trace.program.blocks[block].instructions, program.blocks[block].instructions))
        at = [next(filter(None, pair)).line for pair in pairs]
        moved = _moved(trace, block)
        differs = [_differ(pair) or (pair[1] is not None and pair[1].id in moved) for pair in pairs]
        changed = [index for index in range(len(pairs)) if differs[index] and first <= at[index] <= last]
        done = 0
        for index, following in zip(changed, [*changed[1:], len(pairs)], strict=False):
            if limit and len(rows) >= limit and at[index] > first:
                return rows, at[index]
            if not done and len(program.blocks) > 1:
                rows.append(block_row(program, block))
            begin, end = max(done, index - context), min(index + context + 1, following)
            if begin > done:
                rows.append(gap_row(plural(begin - done, "line")))
            for pair in pairs[begin:end]:
                rows += _pair_rows(trace, pair, moved)
            done = end
        if starts[block] > stop:
            break
    return rows, None


def _pair_rows(trace: Trace, pair: Pair, moved: set[int]) -> list[CodeRow]:
    (old, new), program = pair, trace.result
    if new and not _differ(pair):
        return [instruction_row(new, program, "moved" if new.id in moved else "")]
    rows = [instruction_row(old, program, "removed", () if new else _why_removed(trace, old))] if old else []
    return rows + ([instruction_row(new, program, "added", trace.reasons(new))] if new else [])


def _why_removed(trace: Trace, instruction: Instruction) -> list[Reason]:
    """Without the reasons of the waits put in for it, which stand at those."""
    edits = (edit for record in trace.passes for step in record.steps_of(instruction) for edit in step.edits)
    own = [edit for edit in edits if edit.action == "remove" and edit.instruction.id == instruction.id]
    return [reason for edit in own for reason in edit.reasons] if own else trace.reasons(instruction)
