"""The chunks, by their keys.

catalogue                             chunk sizes and register names
shaders, counts/N                     the picker's rows
editor/SHADER                         the text and settings to edit (never in a saved page)
SHADER/SIDE/scene, costs              a trace's passes, blocks and findings; what its waits cost
SHADER/SIDE/why/ID, graph/N           an instruction's reasons; a part of the control-flow graph
SHADER/SIDE/lds/N, moves/PASS/BLOCK/N pictures that many steps share
SHADER/SIDE/source                    the source code, if the program was compiled from one
SHADER/SIDE/code/N                    the input's instructions as tokens, by id
SHADER/SIDE/listing/PASS              which instruction each row has, and which row each step
SHADER/SIDE/rows/PASS/N, steps/PASS/N
SHADER/SIDE/across/PASS               of a pair: each step's place in the other trace
SHADER/SIDE/text/PASS, registers/PASS, rules/PASS, hits/PASS/PREDICATE/N       for searches and breakpoints
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from math import ceil
from typing import Any

from acoviz.dataflow import Step
from acoviz.errors import AcovizError
from acoviz.gc_pause import gc_paused
from acoviz.isa.registers import NAMED_REGISTERS, REGISTER_FILES
from acoviz.views.explorer.encoding import as_differences
from acoviz.views.explorer.panes.costs import cost_chunk
from acoviz.views.explorer.panes.graph import graph_chunk
from acoviz.views.explorer.panes.order_sketch import ROWS, moves_sketch
from acoviz.views.explorer.panes.source_code import source_chunk, source_name
from acoviz.views.explorer.panes.steps import step_chunk
from acoviz.views.explorer.scene import Scene
from acoviz.views.explorer.shader import Shader
from acoviz.views.explorer.what_if.editor import editor_contents

SIZES = {"rows": 32, "steps": 32, "blocks": 24, "hits": 1024, "shaders": 8}
"""Small enough that the kernel makes a jump's chunks within a frame or two."""
PAGE_SIZES = SIZES | {"rows": 256, "steps": 256, "blocks": 48}
"""A saved page has them all made at once, and larger ones repeat less."""
MOST_EXPLAINED = 3000
"""Finding why an instruction needs no wait tries the rules on many paths, and takes far longer than all the rest."""

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Chunks:
    def __init__(self, shaders: Sequence[Shader]):
        self.shaders = list(shaders)
        self.predicates: list[Callable[[Step], object]] = []
        self._sizes = SIZES
        self._is_abridged = False

    def for_page(self, *, complete: bool) -> Chunks:
        """Unless it is `complete`, a large program's instructions do not say why they need no wait."""
        other = copy(self)
        other._sizes, other._is_abridged = PAGE_SIZES, not complete
        return other

    def _part(self, kind: str, number: int) -> range:
        return range(number * self._sizes[kind], (number + 1) * self._sizes[kind])

    def _numbers(self, kind: str, total: int) -> range:
        return range(ceil(total / self._sizes[kind]))

    def _is_complete(self, scene: Scene) -> bool:
        return not self._is_abridged or len(scene.trace.program.instructions) <= MOST_EXPLAINED

    def json(self, key: str) -> str:
        """A failure takes the chunk's place, to be shown where the chunk would have been."""
        with gc_paused():
            try:
                chunk = self._make(*(int(part) if part.isdecimal() else part for part in key.split("/")))
            except AcovizError as error:
                chunk = {"failure": str(error)}
            return _encode(chunk)

    def _make(self, *path: Any) -> Any:
        match path:
            case ["catalogue"]:
                registers = {"files": REGISTER_FILES, "named": NAMED_REGISTERS}
                return {"shaders": len(self.shaders), "chunks": self._sizes, "registers": registers}
            case ["shaders"]:
                return [shader.entry() for shader in self.shaders]
            case ["counts", int(number)]:
                part = self._part("shaders", number)
                return [shader.counts() for shader in self.shaders[part.start : part.stop]]
            case ["editor", int(shader)]:
                return editor_contents(self.shaders[shader])
            case [int(shader), int(side), *rest] if side < len(self.shaders[shader].scenes):
                return self._of_scene(self.shaders[shader], side, *rest)
        raise AcovizError("the explorer asked for something that is gone")

    def _of_scene(self, shader: Shader, side: int, *path: Any) -> Any:
        scene = shader.scenes[side]
        match path:
            case ["scene"]:
                return shader.summary(side) | {"complete": self._is_complete(scene)}
            case ["costs"]:
                return cost_chunk(scene.finished_code, scene.code)
            case ["source"]:
                return source_chunk(scene.trace.program, scene.instructions.values())
            case ["why", number]:
                return scene.why(number, complete=self._is_complete(scene))
            case ["lds", number] if scene.lds:
                return scene.lds.sketch(number)
            case ["moves", index, block, number]:
                return moves_sketch(scene.trace.passes[index], block, number)
            case ["across", index]:
                return as_differences(shader.steps_across(side, index))
            case ["graph", number]:
                return graph_chunk(scene.trace.program, self._part("blocks", number))
            case ["code", number]:
                return scene.given_tokens(self._part("rows", number))
            case ["listing", index]:
                return shader.listing(side, index).index()
            case ["rows", index, number]:
                return shader.listing(side, index).chunk(self._part("rows", number))
            case ["steps", index, number]:
                return step_chunk(scene.trace.passes[index], self._part("steps", number), scene.code, index)
            case ["text", index]:
                return shader.listing(side, index).texts()
            case ["registers", index]:
                users = shader.listing(side, index).register_steps
                return {register: as_differences(steps) for register, steps in users.items()}
            case ["rules", index]:
                return {rule: as_differences(steps) for rule, steps in shader.listing(side, index).rule_steps.items()}
            case ["hits", index, predicate, number]:
                record = scene.trace.passes[index]
                steps = (record.step(step) for step in self._part("hits", number) if step < record.step_count)
                return [step.number for step in steps if self.holds(predicate, step)]

    def holds(self, predicate: int, step: Step) -> bool:
        try:
            return bool(self.predicates[predicate](step))
        except Exception as error:
            where = "a join, whose .instruction is None" if step.instruction is None else step.instruction.where
            raise AcovizError(f"the breakpoint's predicate raised {error!r} at {where}") from error

    def _sides(self) -> Iterator[tuple[str, Shader, int]]:
        for number, shader in enumerate(self.shaders):
            yield from ((f"{number}/{side}", shader, side) for side in range(len(shader.scenes)))

    def step_keys(self) -> Iterator[str]:
        for start, shader, side in self._sides():
            for index, record in enumerate(shader.scenes[side].trace.passes):
                yield from (f"{start}/steps/{index}/{number}" for number in self._numbers("steps", record.step_count))

    def cost_keys(self) -> Iterator[str]:
        return (f"{start}/costs" for start, shader, side in self._sides() if shader.scenes[side].has_costs)

    def other_keys(self, predicates: Sequence[int] = ()) -> Iterator[str]:
        """With the two above, all that a saved page holds. Those that are used together stand together."""
        yield from ("catalogue", "shaders")
        for start, shader, side in self._sides():
            yield from (f"{start}/{path}" for path in self._paths(shader, side, predicates))
        yield from (f"counts/{number}" for number in self._numbers("shaders", len(self.shaders)))

    def _paths(self, shader: Shader, side: int, predicates: Sequence[int]) -> Iterator[str]:
        scene = shader.scenes[side]
        yield "scene"
        yield from ["source"] * bool(source_name(scene.trace.program))
        yield from (f"graph/{number}" for number in self._numbers("blocks", len(scene.trace.program.blocks)))
        yield from (f"code/{number}" for number in self._numbers("rows", max(scene.given, default=0) + 1))
        yield from (f"why/{number}" for number in scene.instructions)
        yield from (f"lds/{number}" for number in sorted({*scene.lds.numbers.values()} if scene.lds else ()))
        for index, record in enumerate(scene.trace.passes):
            yield f"listing/{index}"
            for block, each in enumerate(record.program.blocks) if record.analysis.reorders else ():
                yield from (f"moves/{index}/{block}/{number}" for number in range(ceil(len(each.instructions) / ROWS)))
            yield from (
                f"rows/{index}/{number}" for number in self._numbers("rows", len(shader.listing(side, index).rows))
            )
            yield from (f"{kind}/{index}" for kind in ("text", "registers", "rules"))
            if len(shader.scenes) > 1:
                yield f"across/{index}"
            for predicate in predicates:
                yield from (f"hits/{index}/{predicate}/{number}" for number in self._numbers("hits", record.step_count))

    def first_screen(self, number: int, side: int, at: int) -> dict[str, str]:
        """What the widget is sent unasked, so that it shows at once, and also where no kernel answers."""
        shader = self.shaders[number]
        scene = shader.scenes[side]
        step = scene.trace.steps[at]
        index = scene.trace.passes.index(step.trace)
        listing = shader.listing(side, index)
        row = listing.step_rows[step.number]

        def around(kind: str, middle: int, reach: int, total: int) -> range:
            size = self._sizes[kind]
            return range(max(middle - reach, 0) // size, min(middle + reach, total - 1) // size + 1)

        near = range(max(row - 2, 0), min(row + 6, len(listing.ids)))
        rows = around("rows", row, 32, len(listing.rows))
        ids = listing.ids[rows.start * self._sizes["rows"] : rows.stop * self._sizes["rows"]]
        paths = [
            *("scene", f"listing/{index}", f"graph/{step.block // self._sizes['blocks']}"),
            *(f"why/{listing.ids[each]}" for each in near if listing.ids[each] >= 0),
            *(f"rows/{index}/{each}" for each in rows),
            *(f"code/{each // self._sizes['rows']}" for each in ids if each in scene.given),
            *(f"steps/{index}/{each}" for each in around("steps", step.number, 72, step.trace.step_count)),
        ]
        keys = ["catalogue", *(f"{number}/{side}/{path}" for path in dict.fromkeys(paths))]
        return {key: self.json(key) for key in keys}
