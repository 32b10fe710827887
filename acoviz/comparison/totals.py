"""What a change did to many shaders, totalled as Mesa's fossil-db reports do."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple
from warnings import warn

from acoviz.batch import Exportable
from acoviz.checker import Finding
from acoviz.comparison.faults import warning_of
from acoviz.display import views
from acoviz.errors import AcovizError, AcovizWarning
from acoviz.ir import Program
from acoviz.statistics.statistics import estimates_of
from acoviz.wording import first_few, plural

ROWS = {
    "Instrs": "Instructions",
    "CodeSize": "Code size",
    "Latency": "Latency",
    "InvThroughput": "Inverse Throughput",
    "SGPRs": "SGPRs",
    "VGPRs": "VGPRs",
    "MaxWaves": "Subgroups per SIMD",
}
"""The report's name for each statistic."""

_NAMES_SHOWN = 12
_BEFORE_LOWERING = ROWS.keys() - {"CodeSize", "Latency", "InvThroughput"}
_NOT_LOWERED = (
    "IR that is not lowered yet has no CodeSize, Latency or InvThroughput, and is not checked for faults. "
    "Instrs leaves out pseudo-instructions, such as copies."
)

Figures = Mapping[str, tuple[int, int]]
"""Before and after, by the report's name."""


def figures_of(program: Program) -> dict[str, int]:
    """Only the statistics that the report has rows for."""
    instructions = len(program.instructions) - sum([each.opcode.is_pseudo for each in program.instructions])
    return {"Instructions": instructions, **estimates_of(program)}


def paired_figures(before: Mapping[str, int], after: Mapping[str, int]) -> Figures:
    return {row: (before[name], after[name]) for row, name in ROWS.items() if name in before and name in after}


def percent(change: int, base: int) -> float:
    return 100 * change / base if base else math.copysign(math.inf, change) if change else 0.0


def improves(row: str, change: float) -> bool:
    return change > 0 if row == "MaxWaves" else change < 0


@dataclass(frozen=True)
class Shader:
    """One whose code differs."""

    name: str
    file: str
    figures: Figures
    programs: Callable[[], tuple[Program, Program]] | None = field(compare=False, repr=False)
    """Makes both sides again."""
    new_faults: tuple[Finding, ...] | None = field(default=None, compare=False)
    """What `check` finds after the change and not before it, errors first. None if it was not checked."""
    paired_by: str = ""
    """How it was matched with its other version."""

    @property
    def impact(self) -> float:
        """The largest change of any figure, in percent."""
        return max((abs(percent(after - before, before)) for before, after in self.figures.values()), default=0)

    def diff(self, *, waits: bool = False, **options: Any) -> Any:
        """Both sides, next to each other. With `waits`, only the waits and the memory instructions."""
        if self.programs is None:
            hint = "Pass a list of programs, or files, and every shader has a diff."
            raise AcovizError("of a stream of programs, only the most affected are kept", hint=hint)
        view = views().waits_diff if waits else views().diff
        return view(*self.programs(), **{"titles": ("before", "after"), **options})


class Total(NamedTuple):
    """One row of the report."""

    name: str
    before: int
    after: int
    improvements: tuple[int, ...]
    """The change in each shader that got better, as `regressions` has those that got worse."""
    regressions: tuple[int, ...]

    def __str__(self) -> str:
        line = f"{self.name}: {self.before} -> {self.after} ({percent(self.after - self.before, self.before):+.2f}%)"
        if self.improvements and self.regressions:
            better, worse = (percent(sum(part), self.before) for part in (self.improvements, self.regressions))
            line += f"; split: {better:+.2f}%, {worse:+.2f}%"
        return line


@dataclass(frozen=True, repr=False)
class Comparison(Exportable):
    """`str` gives Mesa's report, and nothing else. The exported rows are the affected shaders."""

    kind = "acoviz-compare"
    columns = ("file", "name", *(f"{row} {side}" for row in ROWS for side in ("before", "after")))

    count: int
    """The shaders that were compared."""
    affected: tuple[Shader, ...]
    """In the order of the input."""
    errors: tuple[AcovizError, ...] = ()
    only_before: tuple[str, ...] = ()
    """The shaders without a partner, as is `only_after`."""
    only_after: tuple[str, ...] = ()
    paired_by: Mapping[str, int] = field(default_factory=dict)
    """For two versions: how many pairs were found in each way."""
    notes: tuple[str, ...] = field(default=(), compare=False)
    """Such as that the two sides are for different chips."""
    unmeasured: tuple[str, ...] = ()
    """What the totals cannot show: a rule that did not apply to some programs, or code that could not be read."""

    @cached_property
    def faulty(self) -> list[Shader]:
        """The shaders with new faults, those with errors first."""
        shaders = [shader for shader in self.affected if shader.new_faults]
        return sorted(shaders, key=lambda shader: all(f.severity != "error" for f in shader.new_faults or ()))

    @property
    def warnings(self) -> list[str]:
        """Why the totals must not be taken at their word."""
        if not self.count:
            reason = ": no shader has a partner" if self.only_before or self.only_after else ""
            return [f"Nothing was compared{reason}."]
        unmeasured = list(self.unmeasured)
        if self._not_lowered:
            unmeasured.append(_NOT_LOWERED)
        if not self.faulty:
            return unmeasured
        faults = [fault for shader in self.faulty for fault in shader.new_faults or ()]
        return [*unmeasured, f"{warning_of(faults)} in {plural(len(self.faulty), 'shader')}."]

    @cached_property
    def totals(self) -> dict[str, Total]:
        """Over the affected shaders, for each figure that changed in any. Before lowering, for all there are."""
        totals = {}
        for row in ROWS:
            pairs = [shader.figures[row] for shader in self.affected if row in shader.figures]
            changes = [after - before for before, after in pairs if after != before]
            if changes or (pairs and self._not_lowered):
                before, after = map(sum, zip(*pairs, strict=True))
                better = tuple(change for change in changes if improves(row, change))
                worse = tuple(change for change in changes if not improves(row, change))
                totals[row] = Total(row, before, after, better, worse)
        return totals

    @cached_property
    def _not_lowered(self) -> bool:
        return any(shader.figures.keys() == _BEFORE_LOWERING for shader in self.affected)

    @cached_property
    def most_affected(self) -> list[Shader]:
        return sorted(self.affected, key=lambda shader: -shader.impact)

    @property
    def heading(self) -> str:
        affected = len(self.affected)
        return f"Totals from {affected} ({percent(affected, self.count):.2f}% of {self.count}) affected shaders:"

    def diff(self, which: int | str = 0, **options: Any) -> Any:
        """Of an affected shader, by its name or its place in `most_affected`."""
        for place, shader in enumerate(self.most_affected):
            if which in (place, shader.name):
                return shader.diff(**options)
        if self.count and not self.affected:
            raise AcovizError("there is no diff: the code is the same on both sides")
        raise AcovizError(f"there is no affected shader {which!r}", hint=f"{len(self.affected)} were affected.")

    def plot(self) -> Any:
        """Each affected shader's change in each figure."""
        return views().comparison_plot(self)

    def rows(self) -> Iterator[dict[str, Any]]:
        for shader in self.affected:
            cells: dict[str, Any] = {"file": shader.file, "name": shader.name}
            for row, (before, after) in shader.figures.items():
                cells |= {f"{row} before": before, f"{row} after": after}
            yield cells

    def _beside_rows(self) -> dict[str, Any]:
        unpaired = {"only_before": self.only_before, "only_after": self.only_after}
        trust = {"warnings": self.warnings, "paired_by": dict(self.paired_by)}
        return {"count": self.count, **unpaired, **trust, **super()._beside_rows()}

    def __str__(self) -> str:
        for warning in self.warnings:  # the form has no place for them, and `print(report)` must not pass over them
            warn(warning, AcovizWarning, stacklevel=2)
        return self.mesa_report

    @property
    def mesa_report(self) -> str:
        return "\n".join([self.heading, *map(str, self.totals.values())])

    def __repr__(self) -> str:
        return repr(views().comparison_report(self))

    def _repr_html_(self) -> str:
        return str(views().comparison_report(self)._repr_html_())


def no_such_name(name: str, names: Iterable[str]) -> AcovizError:
    hint = f"The names: {first_few(dict.fromkeys(names), _NAMES_SHOWN)}"
    return AcovizError(f"there is no program named {name!r}", hint=hint)
