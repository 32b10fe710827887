"""Two captures, or two versions of one kernel, wait by wait."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from acoviz.alignment import stretches
from acoviz.batch import Exportable
from acoviz.costs.ranking import Stalls
from acoviz.costs.rows import Stall
from acoviz.costs.speed import describe_change
from acoviz.display import Shown, views
from acoviz.errors import whole_number


class WaitPair(NamedTuple):
    """One side is None for a wait that only the other has."""

    before: Stall | None
    after: Stall | None
    change: float
    """In the cycles of one wave."""


class StallComparison(Exportable):
    kind = "acoviz-stalls-compare"
    columns = (
        "kind",
        "measured",
        *(f"{key}_{side}" for side in ("before", "after") for key in ("line", "instruction", "cycles", "executions")),
        "change",
    )
    errors = ()

    def __init__(self, before: Stalls, after: Stalls, notes: Sequence[str] = ()):
        self.before, self.after, self.measured = before, after, before.measured
        self.notes = list(notes)
        self.warnings: list[str] = []
        """Why a gain must not be taken at its word. `compare` fills it in."""
        if before.program.target != after.program.target:
            self.notes.append(f"The chips differ: {before.program.target} and {after.program.target}.")
        pairs = (
            WaitPair(old, new, (new.share * after.cycles if new else 0) - (old.share * before.cycles if old else 0))
            for old, new in _paired(_in_text_order(before), _in_text_order(after))
        )
        self.pairs = sorted(pairs, key=lambda pair: -abs(pair.change))
        """The largest change first."""

    @property
    def verdict(self) -> str:
        """Which is faster, for the work that it does."""
        return describe_change(self.before, self.after)

    def table(self, top: int = 15) -> Shown:
        return views().stall_comparison(self, whole_number(top, "a count"))

    def __repr__(self) -> str:
        return repr(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()

    def rows(self) -> Iterator[dict[str, Any]]:
        for old, new, change in self.pairs:
            row: dict[str, Any] = {"measured": self.measured, "change": round(change, 1)}
            for side, stall, ranking in (("before", old, self.before), ("after", new, self.after)):
                if stall:
                    row["kind"] = str(stall.kind)
                    row[f"line_{side}"] = stall.line
                    row[f"instruction_{side}"] = ranking.program.dialect.brief(stall.instruction)
                    row[f"cycles_{side}"] = round(stall.cycles, 1) if stall.executions else None
                    row[f"executions_{side}"] = round(stall.executions, 3)
            yield row

    def _beside_rows(self) -> dict[str, Any]:
        sides = {"before": self.before.summary(), "after": self.after.summary()}
        return {"verdict": self.verdict, "warnings": self.warnings, "notes": self.notes, **sides}


def _in_text_order(ranking: Stalls) -> list[Stall]:
    return sorted(ranking, key=lambda row: ranking.program.places[row.instruction.id])


def _purpose(row: Stall) -> Hashable:
    """What a wait is for. Its line and its count change with any edit."""
    return row.kind, row.loop is not None, frozenset(each.name for each in row.operations)


def _paired(old: Sequence[Stall], new: Sequence[Stall]) -> Iterator[tuple[Stall | None, Stall | None]]:
    """Waits with the same purpose are matched first, in order. Between those, waits on the same counter are."""
    for olds, news in _aligned(old, new, [_purpose(row) for row in old], [_purpose(row) for row in new]):
        keys = ([(row.kind, row.counter, row.loop is not None) for row in rows] for rows in (olds, news))
        for left, right in _aligned(olds, news, *keys):
            if len(left) == len(right) == 1 and left[0].kind is right[0].kind:
                yield left[0], right[0]
            else:
                yield from ((row, None) for row in left)
                yield from ((None, row) for row in right)


def _aligned(
    old: Sequence[Stall], new: Sequence[Stall], old_keys: Sequence[Hashable], new_keys: Sequence[Hashable]
) -> Iterator[tuple[Sequence[Stall], Sequence[Stall]]]:
    """Single rows whose keys match, and the runs of rows between them."""
    for (left, right), is_equal in stretches(old_keys, new_keys):
        if is_equal:
            yield from (([old[i]], [new[j]]) for i, j in zip(left, right, strict=True))
        else:
            yield old[left.start : left.stop], new[right.start : right.stop]
