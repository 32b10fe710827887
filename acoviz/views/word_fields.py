"""A word's bits under the names of their fields, and what each field says."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from acoviz.encodings import Encoding, Field
from acoviz.views.base import View
from acoviz.views.palette import counter_style
from acoviz.views.table import Row, Table
from acoviz.views.tokens import counter_token


class BitRun(NamedTuple):
    """Neighbouring bits of one field, or of none."""

    place: str
    digits: str
    name: str
    style: str


@dataclass(frozen=True, repr=False)
class BitFields(View):
    template = "bit_fields.html"

    title: str
    runs: Sequence[BitRun]
    meanings: Table

    def text(self) -> str:
        columns = [(run.place, run.digits, run.name) for run in self.runs]
        rows = [" | ".join(cell[row].center(max(map(len, cell))) for cell in columns).rstrip() for row in range(3)]
        return "\n".join([self.title, *rows, self.meanings.text()])


def bit_fields(encoding: Encoding) -> BitFields:
    def field_at(bit: int) -> Field | None:
        return next((field for field in encoding.fields if field.mask >> bit & 1), None)

    runs = []
    for field, group in groupby(reversed(range(encoding.width)), field_at):
        bits = list(group)
        place = f"{bits[0]}:{bits[-1]}" if len(bits) > 1 else str(bits[0])
        digits = "".join(str(encoding.value >> bit & 1) for bit in bits)
        runs.append(BitRun(place, digits, field.name if field else "-", _style(field)))
    rows = [
        Row(
            [counter_token(field.name, field.counter), field.bits, str(field.value), field.meaning],
            "muted" * field.idle,
        )
        for field in encoding.fields
    ]
    return BitFields(
        f"{encoding.text} on {encoding.target!r}: {encoding.value:#0{encoding.width // 4 + 2}x}",
        runs,
        Table(("field", "bits", "value", "meaning"), rows, right=("bits", "value"), code=("field", "bits", "value")),
    )


def _style(field: Field | None) -> str:
    if field is None or field.idle:
        return "muted"
    return "bits-active" if field.counter is None else counter_style(field.counter)
