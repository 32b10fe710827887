"""The picture of LDS in a finding: words across, the stretches between barriers down, and a digit for each wave."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from acoviz.checker.races.lds_map import LdsMap, LdsRow, LdsStretch
from acoviz.views.core import palette
from acoviz.views.core.tokens import Token
from acoviz.wording import plural

_WAVE_SIGNS = "0123456789abcdefghijklmnopqrstuv"


def lds_title(picture: LdsMap) -> str:
    return f"LDS words {picture.first_word:,} to {picture.last_word:,}, {picture.words_per_column:,} to a column"


def stretch_name(stretch: LdsStretch) -> str:
    return f"after barrier {stretch.barrier}" if stretch.barrier else "from the start"


def lds_lines(picture: LdsMap) -> Iterator[tuple[Token, ...]]:
    waves = plural(picture.waves, "wave")
    yield (Token(f"{lds_title(picture)}. A digit is one of the {waves}, + is several, and X is the clash.", "muted"),)
    width = max(len(stretch_name(each)) for each in picture.stretches)
    for stretch in picture.stretches:
        used = [row for row in stretch.rows if any(row.cells)]
        if not used:
            yield (Token(f"{stretch_name(stretch):{width}}  no access", "muted"),)
        for row in used:
            name = stretch_name(stretch) if row is used[0] else ""
            label = Token(f"{name:{width}}  {'write' if row.writes else 'read':5} ", "muted")
            yield (label, *(Token("".join(sign for sign, _ in run), style) for style, run in _runs(row)))


def _runs(row: LdsRow) -> Iterator[tuple[str, Iterator[tuple[str, str]]]]:
    cells = (("X", "clash") if column in row.lit else _cell(waves) for column, waves in enumerate(row.cells))
    return groupby(cells, key=lambda cell: cell[1])


def _cell(waves: int) -> tuple[str, str]:
    if waves.bit_count() != 1:
        return ("+", "several-waves") if waves else (".", "muted")
    return _WAVE_SIGNS[waves.bit_length() - 1], palette.wave_style(waves.bit_length() - 1)
