"""The pictures of a pass that reorders: its window as a graph, or else the block before and after."""

from __future__ import annotations

from collections.abc import Sequence

from acoviz.dataflow import Fact, FactRole, PassTrace
from acoviz.ir import Instruction
from acoviz.views.core import palette
from acoviz.views.core.reordering import Reordering
from acoviz.views.explorer.encoding import Data
from acoviz.views.explorer.panes.sketch import Sketch

ROWS = 64
"""Of one picture of moves. A longer block has several."""
_WIDTH, _LINE, _COLUMN = 270, 12, 102
_NODE, _NODE_PITCH, _LEVEL_PITCH = 28, 33, 26


def _label(instruction: Instruction) -> str:
    return f"{instruction.line} {instruction.mnemonic}"[: _COLUMN // 6]


def moves_sketch(record: PassTrace, block: int, part: int) -> Data:
    """A line that leaves the part ends at its edge."""
    order = Reordering(record.program, record.result, block)
    rows = range(part * ROWS, min((part + 1) * ROWS, order.rows))
    sketch = Sketch("Before, after (+N: distance to use)", _WIDTH, len(rows) * _LINE + 4)

    def middle(place: int) -> float:
        return (min(max(place, rows.start - 1), rows.stop) - rows.start + 0.6) * _LINE

    for instruction, *places in order.crossing(rows):
        counter = order.counter_of(instruction)
        hue = "accent" if instruction.id in order.moved else "faint"
        hue = hue if counter is None else palette.counter_style(counter)
        sketch.line(
            [(_COLUMN + 2, middle(places[0])), (_WIDTH - _COLUMN - 2, middle(places[1]))], style=hue, of=instruction
        )
        for x, place, uses in zip((0, _WIDTH - _COLUMN), places, order.uses, strict=True):
            if place in rows:
                distance = f" +{uses[instruction.id].distance}" if instruction.id in uses else ""
                label = _label(instruction)[: _COLUMN // 6 - len(distance)] + distance
                sketch.text(x, middle(place) + 3, label, about=instruction.text, of=instruction)
    return sketch.data


def window_sketch(facts: Sequence[Fact], chosen: Instruction | None) -> Data | None:
    """Each node stands below those that it waits for. What is free to go next is at the top."""
    nodes = {fact.causes[0].id: fact for fact in facts if fact.role is FactRole.NODE and fact.causes}
    if not nodes:
        return None
    levels: dict[int, int] = {}
    for number, fact in nodes.items():
        levels[number] = 1 + max((levels.get(each.id, -1) for each in fact.causes[1:]), default=-1)
    turns = {number: [n for n in levels if levels[n] == levels[number]].index(number) for number in levels}
    places = {number: (turns[number] * _NODE_PITCH + 1, levels[number] * _LEVEL_PITCH + 1) for number in nodes}
    width, height = (max(each) for each in zip(*places.values(), strict=True))
    sketch = Sketch("The window: its top row is free", max(width + _NODE_PITCH, _WIDTH), height + 16)
    for number, fact in nodes.items():
        x, y = places[number]
        for above_x, above_y in (places[each.id] for each in fact.causes[1:] if each.id in places):
            sketch.line([(above_x + _NODE / 2, above_y + 14), (x + _NODE / 2, y)])
        is_ready = fact.value in ("ready", "pairs")
        hue = "accent" if chosen and chosen.id == number else "good" if is_ready else ""
        sketch.box(x, y, _NODE, 14, style=hue, about=str(fact.value), of=fact.causes[0])
        sketch.text(x + _NODE / 2, y + 10, str(fact.causes[0].line), style="middle")
    return sketch.data
