"""Two traces side by side, at the steps where they part."""

from __future__ import annotations

from itertools import zip_longest

from acoviz.dataflow import Fact, Step
from acoviz.dataflow.reasons import name_lines
from acoviz.history import Replay
from acoviz.views.base import plural, shorten
from acoviz.views.code_rows import CodeRow, RowKind, block_row, gap_row, instruction_row
from acoviz.views.fact_changes import FactChange, compare_facts
from acoviz.views.sections import Sections
from acoviz.views.side_by_side import SideBySide
from acoviz.views.table import Row, Table
from acoviz.views.tokens import Token, counter_token

_SIDES = "before", "after"
_KINDS: dict[str, RowKind] = {"insert": "added", "replace": "changed", "remove": "removed", "note": ""}
_MOST_EDITS = 8
_MOST_EQUAL_FACTS = 6


def replay_view(replay: Replay) -> Sections:
    first, edit = replay.first_difference, replay.first_edit
    if first is None:
        return Sections(replay.title, (), [f"The two traces are the same on this program, for {_target(replay)}."])
    if edit is None:
        parts = [step_pair(replay, first, "The traces part")]
        return Sections(replay.title, parts, ["Only their states differ: they make the same code."])
    parts = [step_pair(replay, first, "The traces part")]
    parts += [step_pair(replay, edit, "The code first differs")] if edit != first else []
    return Sections(replay.title, [*parts, Sections("The results", [replay.diff()])])


def _target(replay: Replay) -> str:
    return f"{replay.after.program.target!r} in wave{replay.after.program.wave_size}"


def step_pair(replay: Replay, number: int, lead: str = "") -> Sections:
    old, new = replay.steps(number)
    where = new.instruction.where if new.instruction else "the entry of its block"
    turn = f", round {new.round}" * (new.round > 1)
    title = f"{f'{lead} at step' if lead else 'Step'} {number}: {new.pass_name} at {where}{turn}"
    rows = list(zip_longest(_code(old), _code(new), fillvalue=CodeRow("", "", ())))
    return Sections(title, [SideBySide(_SIDES, rows, ()), _states(old, new)])


def _code(step: Step | None) -> list[CodeRow]:
    """The step's instruction, and what was done there."""
    if step is None:
        return [gap_row("no such step")]
    program, current = step.trace.program, step.instruction
    if current is None:
        return [block_row(program, step.block)]
    edits = [edit for edit in step.edits if edit.action != "note" or edit.instruction.id == current.id]
    rows = [instruction_row(e.instruction, program, _KINDS[e.action], e.reasons) for e in edits[:_MOST_EDITS]]
    rows += [gap_row(plural(len(edits) - _MOST_EDITS, "more edit"))] * (len(edits) > _MOST_EDITS)
    if all(edit.instruction.id != current.id for edit in edits):
        rows.append(instruction_row(current, program))
    return rows


def _states(old: Step | None, new: Step) -> Table:
    facts = compare_facts(old.state.facts() if old else (), new.state.facts())
    differing = [each for each in facts if each.status != "same"]
    equal = [each for each in facts if each.status == "same"]
    left_out = len(equal) - _MOST_EQUAL_FACTS
    notes = [f"… and {plural(left_out, 'more row')} that both have."] * (left_out > 0)
    return Table(
        ("", "state after the step", *_SIDES),
        map(_state_row, differing + equal[:_MOST_EQUAL_FACTS]),
        notes=notes if facts else ["Both states are empty after the step."],
        limit=20,
    )


def _state_row(change: FactChange) -> Row:
    fact, status, old = change
    cells = _cell(old), _cell(None if status == "removed" else fact)
    return Row(["≠" * (status != "same"), f"{fact.group}: {fact.subject}", *cells], "changed" * (status != "same"))


def _cell(fact: Fact | None) -> list[Token]:
    if fact is None:
        return [Token("nothing", "muted")]
    details = [fact.kind, name_lines(fact.causes) if fact.causes else ""]
    detail = "; ".join(filter(None, details))
    return [counter_token(shorten(fact.value, 60), fact.counter), Token(f" ({detail})" if detail else "", "muted")]
