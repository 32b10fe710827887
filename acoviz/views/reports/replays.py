"""Two traces side by side, at the steps where they part; and what there is to change."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import takewhile, zip_longest

from acoviz.dataflow import Fact, Step
from acoviz.history.partings import edits_made
from acoviz.history.replays import Replay
from acoviz.views.code.changes import diff
from acoviz.views.code.code_rows import CodeRow, gap_row
from acoviz.views.code.side_by_side import BLANK, SideBySide
from acoviz.views.code.step import step_rows
from acoviz.views.core.base import View
from acoviz.views.core.fact_changes import FactChange, compare_facts
from acoviz.views.core.sections import Sections
from acoviz.views.core.table import Row, Table
from acoviz.views.core.tokens import Token, counter_token
from acoviz.wording import name_lines, plural, shorten

_SIDES = "before", "after"
_MOST_EQUAL_FACTS = 6
_A_FEW_LINES = 12
_REDUCE = ".reduced() cuts the program down to the lines that matter, and .as_test() writes those as a test."
_SAME_IN_THE_END = "They take different steps, but make the same code in the end."
_STRIP = "It has waits already, and passes only add to them. To start without them, replay acoviz.strip(program)."


def replay_view(replay: Replay) -> Sections:
    first, edit = replay.first_difference, replay.first_edit
    notes = [replay.note] if replay.note else []
    parts: list[View] = [] if first is None else [step_pair(replay, first, "The traces part")]
    if edit is not None and edit != first:
        parts.append(step_pair(replay, edit, "The code first differs"))
    if replay.differs:
        parts.append(Sections("The results", [diff(replay.before.result, replay.after.result, titles=_SIDES)]))
        if len(replay.after.program.instructions) > _A_FEW_LINES:
            notes.append(_REDUCE)
        return Sections(replay.title, parts, notes)
    if first is None:
        notes.append(f"The two traces are the same on this program, for {_target(replay)}.")
    else:
        notes.append("Only their states differ: they make the same code." if edit is None else _SAME_IN_THE_END)
    if any(each.opcode.is_counter_wait for each in replay.after.program.instructions):
        notes.append(_STRIP)
    return Sections(replay.title, parts, notes)


def decision_table(decisions: Mapping[str, str]) -> Table:
    return Table(("decision", "what it says"), decisions.items(), code=["decision"])


def _target(replay: Replay) -> str:
    return f"{replay.after.program.target!r} in wave{replay.after.program.wave_size}"


def step_pair(replay: Replay, number: int, lead: str = "") -> Sections:
    old, new = replay.steps(number)
    where = new.instruction.where if new.instruction else "the entry of its block"
    turn = f", round {new.round}" if new.round > 1 else ""
    passes = new.pass_name
    if old and old.pass_name != passes:
        passes = f"{old.pass_name} (before) and {passes} (after)"
    title = f"{f'{lead} at step' if lead else 'Step'} {number}: {passes} at {where}{turn}"
    (old_added, old_rest), (new_added, new_rest) = _code(old), _code(new)
    rows = [*zip_longest(old_added, new_added, fillvalue=BLANK), *zip_longest(old_rest, new_rest, fillvalue=BLANK)]
    return Sections(title, [SideBySide(_SIDES, rows, ()), _states(old, new)])


def _code(step: Step | None) -> tuple[list[CodeRow], list[CodeRow]]:
    """What was inserted, apart from the rest, so that the step's own instruction is level on both sides."""
    rows = step_rows(step) if step else [gap_row("no such step")]
    added = list(takewhile(lambda row: row.kind == "added", rows))
    return added, rows[len(added) :]


def _states(old: Step | None, new: Step) -> Table:
    """Where the two sides act differently, what they acted on. Elsewhere, what they leave."""
    if old and old.state_before and new.state_before and edits_made(old.edits) != edits_made(new.edits):
        when, facts = "ahead of", compare_facts(old.state_before.facts(), new.state_before.facts())
    else:
        when, facts = "after", compare_facts(old.state.facts() if old else (), new.state.facts())
    differing = [each for each in facts if each.status != "same"]
    equal = [each for each in facts if each.status == "same"]
    left_out = len(equal) - _MOST_EQUAL_FACTS
    notes = [f"… and {plural(left_out, 'more row')} that both have."] * (left_out > 0)
    return Table(
        ("", f"state {when} the step", *_SIDES),
        map(_state_row, differing + equal[:_MOST_EQUAL_FACTS]),
        notes=notes if facts else [f"Both states are empty {when} the step."],
        limit=20,
    )


def _state_row(change: FactChange) -> Row:
    fact, status, old = change
    cells = _cell(old), _cell(None if status == "removed" else fact)
    name = f"{fact.group}: {fact.label or fact.subject}"
    return Row(["≠" * (status != "same"), name, *cells], "changed" * (status != "same"))


def _cell(fact: Fact | None) -> list[Token]:
    if fact is None:
        return [Token("nothing", "muted")]
    details = [fact.kind, name_lines(fact.causes) if fact.causes else ""]
    detail = "; ".join(filter(None, details))
    return [counter_token(shorten(fact.value, 60), fact.counter), Token(f" ({detail})" if detail else "", "muted")]
