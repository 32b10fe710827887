"""The picture of LDS at an access: words across, the stretches between barriers down, and a band for each wave."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby

from acoviz.checker.races.analysis import Races
from acoviz.checker.races.lds_map import LdsMap, bytes_touched, map_of_stretch
from acoviz.checker.reports.findings import Finding
from acoviz.paths.workgroup.run import Access, Run
from acoviz.views.core import palette
from acoviz.views.explorer.encoding import Data
from acoviz.views.explorer.panes.sketch import Sketch
from acoviz.views.reports.lds_picture import lds_title, stretch_name

_LABEL, _WIDTH, _ROW, _HEADING = 14, 256, 12, 13


class LdsSketches:
    """A clash has a picture of its own. The other accesses of a stretch share one, in which the cursor's is framed."""

    def __init__(self, races: Races, findings: Sequence[Finding]):
        self._races = races
        self._clashes = [each for each in findings if each.lds_map]

    @cached_property
    def _stretches(self) -> list[tuple[tuple[Run, int], list[Access]]]:
        found: dict[tuple[Run, int], list[Access]] = {}
        for run, access in self._races.workgroup.typical.values():
            found.setdefault((run, access.departed), []).append(access)
        return list(found.items())

    @cached_property
    def numbers(self) -> dict[int, int]:
        """The picture of each instruction that has one, by its id."""
        first = len(self._clashes)
        found = {e.instruction.id: n for n, (_, accesses) in enumerate(self._stretches, first) for e in accesses}
        for number, finding in reversed(list(enumerate(self._clashes))):
            found |= {each.id: number for each in (finding.instruction, *finding.causes)}
        return found

    def sketch(self, number: int) -> Data:
        if number < len(self._clashes):
            picture = self._clashes[number].lds_map
            assert picture
            return _draw(picture, 0, ())
        (run, stretch), accesses = self._stretches[number - len(self._clashes)]
        picture = map_of_stretch(run, stretch, self._races.stretches.accesses, self._races.workgroup.waves)
        return _draw(picture, stretch, accesses)


def _spans(columns: Iterable[int]) -> Iterator[tuple[int, int]]:
    """The first and the length of each run of neighbours."""
    for _, run in groupby(enumerate(columns), key=lambda pair: pair[1] - pair[0]):
        members = [column for _, column in run]
        yield members[0], len(members)


def _draw(picture: LdsMap, own_stretch: int, accesses: Sequence[Access]) -> Data:
    pitch = _HEADING + 2 * (_ROW + 2)
    sketch = Sketch(lds_title(picture), _LABEL + _WIDTH, len(picture.stretches) * pitch)
    column, band = _WIDTH / len(picture.stretches[0].rows[0].cells), _ROW / picture.waves

    def boxes(columns: Iterable[int], y: float, height: float, **looks: object) -> None:
        for first, length in _spans(columns):
            sketch.box(round(_LABEL + first * column, 1), y, round(length * column, 1), height, **looks)

    for place, stretch in enumerate(picture.stretches):
        sketch.text(0, place * pitch + 10, stretch_name(stretch), style="muted")
        for index, row in enumerate(stretch.rows):
            y, verb = place * pitch + _HEADING + index * (_ROW + 2), "writes" if row.writes else "reads"
            sketch.text(0, y + 10, verb[0].upper(), about=verb)
            for wave in range(picture.waves):
                touched = (n for n, waves in enumerate(row.cells) if waves >> wave & 1)
                style = f"solid {palette.wave_style(wave)}"
                boxes(touched, y + wave * band, band, style=style, about=f"Wave {wave} {verb}")
            boxes(row.lit, y - 1, _ROW + 2, style="hollow error", about="The clash")
            for access in accesses if stretch.number == own_stretch else ():
                if access.kind.reads != row.writes:
                    own = picture.columns_of(bytes_touched([access], range(picture.waves)))
                    boxes(own, y - 1, _ROW + 2, style="ghost", of=access.instruction)
    return sketch.data
