"""One step: its instruction, what the pass did there, and the state that it left."""

from __future__ import annotations

from acoviz.dataflow import Step
from acoviz.views.code.code_rows import Code, CodeRow, RowKind, block_row, describe_edge, gap_row, instruction_row
from acoviz.views.code.state import state_table, value_token
from acoviz.views.core.fact_changes import JoinRow, join_rows
from acoviz.views.core.sections import Sections
from acoviz.views.core.table import Row, Table
from acoviz.views.core.tokens import Text, Token
from acoviz.views.core.window import block_name
from acoviz.wording import plural, shorten

_KINDS: dict[str, RowKind] = {"insert": "added", "replace": "changed", "remove": "removed", "move": "moved", "note": ""}
_MOST_EDITS = 8
_MOST_PREDECESSORS = 6
_SINCE_LAST_ROUND = {"added": "new", "changed": "changed", "removed": "gone", "same": ""}


def step_table(step: Step) -> Sections:
    block = block_name(step.trace.program, step.block)
    side = "end" if step.trace.analysis.backward else "entry"
    where = f"{step.instruction.where} in {block}" if step.instruction else f"the {side} of {block}"
    rounds = sum(visit.block == step.block for visit in step.trace.visits)
    turn = f", round {step.round} of {rounds}" * (rounds > 1)
    state = _join_table(step) if step.is_join and step.incoming else state_table(step.state, step.state_before)
    notes = ["This round brings nothing new, so the block is not walked again."] * step.visit.settled
    return Sections(f"{step.pass_name} at {where}{turn}", [Code(step_rows(step)), state], notes)


def step_rows(step: Step) -> list[CodeRow]:
    """The step's instruction, and what was done there."""
    program, current = step.trace.program, step.instruction
    if current is None:
        return [block_row(program, step.block)]
    edits = [edit for edit in step.edits if edit.action != "note" or edit.instruction.id == current.id]
    rows = [instruction_row(e.instruction, program, _KINDS[e.action], e.reasons) for e in edits[:_MOST_EDITS]]
    rows += [gap_row(plural(len(edits) - _MOST_EDITS, "more edit"))] * (len(edits) > _MOST_EDITS)
    if all(edit.instruction.id != current.id for edit in edits):
        rows.append(instruction_row(current, program))
    return rows


def _join_table(step: Step) -> Table:
    program, preds, rows = step.trace.program, list(step.incoming), join_rows(step)
    shown = preds[:_MOST_PREDECESSORS]
    edges = {pred: describe_edge(program, *step.trace.edge(pred, step.block)) for pred in shown}
    sources = [f"from {block_name(program, pred)}{edge}" for pred, edge in edges.items()]
    looped = any(row.status for row in rows)

    def line(row: JoinRow) -> Row:
        nothing = Token("none", "muted")
        cells: list[Text] = [row.fact.group, shorten(row.fact.label or row.fact.subject, 60)]
        cells += [value_token(fact) if (fact := row.by_pred[pred]) else nothing for pred in shown]
        cells.append(value_token(row.fact) if row.kept else nothing)
        cells.append(", ".join(block_name(program, pred) for pred in row.forced_by[:_MOST_PREDECESSORS]))
        news = _SINCE_LAST_ROUND[row.status or "same"]
        return Row(cells + [news] * looped, "changed" * bool(news))

    notes = ["Nothing is pending on any edge."] * (not rows)
    notes += [f"… and {plural(len(preds) - len(shown), 'more block')} in .incoming."] * (preds != shown)
    columns = ["state", "of", *sources, "merged", "decided by", *["since the last round"] * looped]
    return Table(columns, map(line, rows), code=("of", *sources, "merged"), notes=notes, limit=60)
