"""The result of `rank`: many versions of one kernel, the fastest first."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from acoviz.batch import Exportable
from acoviz.costs.ranking import Stalls
from acoviz.costs.speed import speeds_of
from acoviz.display import Drawn, Shown, views


class Leaderboard(Mapping[str, Stalls], Exportable):
    """What `stalls` gives for each version, by its name. One that cannot be launched comes last."""

    kind = "acoviz-rank"
    columns = (
        *("name", "speed", "unit", "cycles_per_trip", "busy", "bound"),
        *("waves", "vgprs", "lds", "scratch", "spills", "fits"),
    )
    errors = ()

    def __init__(self, versions: Mapping[str, Stalls]):
        speeds = speeds_of(list(versions.values()))
        self.unit = speeds.unit if speeds else None
        """`flops` or `bytes`, for each cycle of a SIMD. None if they cannot be compared, and keep their order."""
        self.speeds = dict(zip(versions, speeds.values, strict=True)) if speeds else {}
        order = sorted(versions, key=lambda name: (not versions[name].resources.fits, -self.speeds.get(name, 0)))
        self._versions = {name: versions[name] for name in order}

    def __getitem__(self, name: str) -> Stalls:
        return self._versions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._versions)

    def __len__(self) -> int:
        return len(self._versions)

    def rows(self) -> Iterator[dict[str, Any]]:
        for name, ranking in self.items():
            row: dict[str, Any] = {"name": name, "unit": self.unit, **ranking.resources.as_json()}
            if name in self.speeds:
                row["speed"] = round(self.speeds[name], 2)
            for loop in ranking.loops[:1]:
                row |= {"cycles_per_trip": round(loop.cycles), "busy": round(loop.busy, 3), "bound": loop.bound}
            yield row

    def table(self) -> Shown:
        return views().leaderboard_table(self)

    def plot(self) -> Drawn:
        return views().leaderboard_plot(self)

    def __repr__(self) -> str:
        return repr(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_() + (self.plot()._repr_html_() if self.speeds else "")
