"""A join step as a table of its predecessors' states, and in words."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from acoviz.dataflow import Fact, FactRole, Step
from acoviz.ir import Program
from acoviz.isa.registers import describe_registers
from acoviz.views.code.code_rows import edge_kind
from acoviz.views.core.fact_changes import JoinRow
from acoviz.views.core.window import block_name
from acoviz.views.explorer.encoding import Data, field_title, is_bitset
from acoviz.wording import name_lines

_MOST_NAMED = 3
_MOST_COLUMNS = 8
_EDGES = {"linear": "wave only", "logical": "lanes only", "": ""}


def _value(fact: Fact | None) -> str:
    if fact is None:
        return ""
    if is_bitset(fact):
        return fact.value.partition(": ")[2] or "set"
    return str(fact.number) if fact.role is FactRole.DEPTH else fact.value


def _subject(fact: Fact) -> str:
    return describe_registers(fact.registers) if is_bitset(fact) else field_title(fact)


def _name(fact: Fact) -> str:
    """For a sentence, which has no heading to say whose fact it is."""
    if fact.role is FactRole.HAZARD and not is_bitset(fact):
        return f"“{field_title(fact)}” ({fact.group})"
    if fact.counter is None:
        return f"{_subject(fact)} ({fact.group})"
    return f"“{fact.subject}”" if ": " in fact.subject else fact.subject


def _listed(phrases: Sequence[str]) -> str:
    phrases = list(dict.fromkeys(phrases))
    more = len(phrases) - _MOST_NAMED
    return "; ".join([*phrases[:_MOST_NAMED], *[f"and {more} more"] * (more > 0)])


def _news(row: JoinRow) -> str:
    fact = row.fact
    if fact.role is FactRole.DEPTH:
        return f"{fact.subject} may have {fact.value}, where it had {row.previous.number if row.previous else 'none'}"
    origin = f" from {name_lines(fact.causes)}" if fact.causes else ""
    arrives, goes = ("new", "dropped") if fact.role is FactRole.VALUE else ("now pending", "no longer pending")
    if row.previous is None:
        return f"{_name(fact)}{origin} is {arrives}" + f", as {fact.value}" * (not is_bitset(fact))
    if not row.kept:
        return f"{_name(fact)} is {goes}"
    if row.previous.value == fact.value:
        return f"{_name(fact)} may now come{origin}"
    return f"{_name(fact)} went from {_value(row.previous)} to {_value(fact)}"


def _forcing(program: Program, rows: Sequence[JoinRow]) -> str:
    forced = [row for row in rows if row.forced_by]
    by_preds: dict[tuple[int, ...], list[str]] = {}
    for row in [row for row in forced if row.fact.role is not FactRole.DEPTH] or forced:
        by_preds.setdefault(row.forced_by, []).append(
            f"{row.fact.value} for " * (not is_bitset(row.fact)) + _name(row.fact)
        )
    verb = "brings" if all(row.fact.role is FactRole.VALUE for row in forced) else "forces"
    return " ".join(
        f"The path from {' or '.join(block_name(program, pred) for pred in preds[:2])} {verb} {_listed(values)}."
        for preds, values in list(by_preds.items())[:_MOST_NAMED]
    )


def _source_noun(step: Step) -> str:
    return "successor" if step.trace.analysis.backward else "predecessor"


def _sentences(step: Step, rows: Sequence[JoinRow]) -> list[str]:
    """The first is the one in view."""
    program = step.trace.program
    preds, visited = step.trace.sources(step.block), step.incoming
    telling = sorted(rows, key=lambda row: row.fact.role is FactRole.DEPTH)
    sentences = []
    if not preds:
        alone = "Nothing follows" if step.trace.analysis.backward else "Nothing leads here"
        sentences.append(f"{alone}, so the pass starts from its initial state.")
    elif len(preds) == 1 and visited:
        sentences.append(f"Its one {_source_noun(step)}, {block_name(program, preds[0])}, hands on its state.")
    elif len(visited) > 1 and step.trace.analysis.tracks is FactRole.VALUE:
        dropped = [_name(row.fact) for row in rows if not row.kept and any(row.by_pred.values())]
        outcome = f"That drops {_listed(dropped)}." if dropped else _forcing(program, telling)
        sentences.append(f"The pass merges the states of the paths that meet here. {outcome}".rstrip())
    elif len(visited) > 1:
        outcome = _forcing(program, telling) or "No one path forced anything here."
        sentences.append(f"The merge keeps the worst case of all paths. {outcome}")
    if unvisited := [block_name(program, pred) for pred in preds if pred not in visited]:
        sentences.append(
            f"{', '.join(unvisited[:_MOST_NAMED])} has not been visited yet. "
            "The pass goes on without it, and comes back if it brings anything new."
        )
    if step.visit.settled and step.trace.history[step.block][-1].index > step.visit.index:
        sentences.insert(0, "Nothing is new since the last round, so the block is skipped until a path brings more.")
    elif step.visit.settled:
        sentences.insert(0, "Nothing is new since the last round: the state has settled, and the block is done.")
    elif step.round > 1:
        news = [_news(row) for row in telling if row.status != "same"]
        why = _listed(news) or "the state differs from the last round's in a detail that is not listed"
        sentences.insert(0, f"Another round is needed: {why}.")
    return sentences


class JoinRows:
    """The rows of a chunk's joins. Most stand in many of them, so each is held once."""

    def __init__(self) -> None:
        self.data: list[Data] = []
        self._numbers: dict[Hashable, tuple[int, JoinRow]] = {}
        """The row is kept, so that no other facts get the ids of its own."""

    def number(self, row: JoinRow, preds: Sequence[int]) -> int:
        fact, incoming = row.fact, [row.by_pred.get(pred) for pred in preds]
        forced = [pred in row.forced_by for pred in preds]
        key = id(fact), id(row.previous), row.kept, row.status, *map(id, incoming), *forced
        if key not in self._numbers:
            self._numbers[key] = len(self.data), row
            self.data.append(
                {
                    "group": fact.group + f" · {field_title(fact)}" * is_bitset(fact),
                    "role": fact.role.name.lower(),
                    "subject": _subject(fact),
                    "incoming": list(map(_value, incoming)),
                    "forced": forced,
                    "merged": _value(fact) * row.kept,
                    "previous": _value(row.previous),
                    "changed": row.status not in (None, "same"),
                }
            )
        return self._numbers[key][0]


def describe_join(step: Step, rows: Sequence[JoinRow], rows_shown: JoinRows) -> Data:
    """Without `rows`, the front end shows the merged state alone."""
    program = step.trace.program
    forcing = {pred for row in rows for pred in row.forced_by}
    preds = step.trace.sources(step.block)
    shown = sorted(sorted(preds, key=lambda pred: pred not in forcing)[:_MOST_COLUMNS])
    columns = []
    for pred in shown:
        visit = step.trace.visit_before(pred, step.visit)
        edge = step.trace.edge(pred, step.block)
        back = "loops back" * (edge in program.flow.back_edges)
        about = ", ".join(filter(None, [_EDGES[edge_kind(program, *edge)], back])) if visit else "not yet"
        last_step = visit.first_step + len(visit.code) if visit else None
        columns.append({"block": pred, "label": block_name(program, pred), "about": about, "step": last_step})
    entering = "Entering the end of" if step.trace.analysis.backward else "Entering"
    title = f"{entering} {block_name(program, step.block)}" + f", round {step.round}" * (step.round > 1)
    if len(shown) < len(preds):
        title += f" ({len(shown)} of its {len(preds)} {_source_noun(step)}s are shown)"
    return {
        "title": title,
        "sentences": _sentences(step, rows),
        "looped": step.round > 1,
        "columns": columns,
        "rows": [rows_shown.number(row, shown) for row in rows],
    }
