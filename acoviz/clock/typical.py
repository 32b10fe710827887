"""Which way the branches go in a typical launch: the first workgroup of a large problem.

That tells how often the short loops over a tile run, and that the code for the problem's edges does not.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import pairwise
from typing import NamedTuple

from acoviz.ir import Program
from acoviz.paths.loops import trip_counts
from acoviz.paths.workgroup.code import AddressCode
from acoviz.paths.workgroup.inputs import Inputs
from acoviz.paths.workgroup.run import Launch, Run
from acoviz.paths.workgroup.shapes import shapes_to_try

_LARGE = 1 << 13
"""For every argument. Tiles of all usual sizes divide it."""


class Typical(NamedTuple):
    ways: Mapping[int, Counter[int]] = {}
    """By the block of each branch that the launch decides: how often a wave went to each successor."""
    trips: Mapping[int, float] = {}
    """By the header of each loop whose trips the code shows."""
    reached: Collection[int] = ()


def typical_launch(program: Program) -> Typical:
    inputs, flow = Inputs(), program.flow
    if all(len(each) < 2 for each in flow.linear_succs):
        return Typical()
    code = AddressCode(program, inputs, only_branches=True)
    run = Run(code, Launch(shapes_to_try(code)[0], _LARGE, forced=frozenset()))
    ways: dict[int, Counter[int]] = {}
    for track in run.tracks:
        waves = len(list(run.waves_of(track.items)))
        for (block, following), count in Counter(pairwise(track.blocks)).items():
            ways.setdefault(block, Counter())[following] += waves * count
    places = sum(each.bit for each in inputs.choosable(inputs.arguments) if each.starts_at_zero) | inputs.ids

    def tested(block: int) -> int:
        return run.branch_inputs.get(block, -1)

    def is_decided(block: int) -> bool:
        """A test of arguments alone is a flag, which may be set either way. In a loop, it is for the last trip."""
        is_flag = tested(block) & inputs.arguments and not tested(block) & places and not flow.loop_depths[block]
        return not tested(block) & inputs.unknown and not is_flag

    trips: dict[int, float] = {}
    for header, body in flow.loops.items() if not any(track.is_cut for track in run.tracks) else ():
        exits = [block for block in body & ways.keys() if not body.issuperset(ways[block])]
        arrivals = {pred: ways[pred][header] for pred in flow.preds[header] if pred in ways}
        entries = sum(count for pred, count in arrivals.items() if pred not in body)
        if entries and header not in run.left_early and not any(tested(each) & ~inputs.ids for each in exits):
            trips[header] = sum(arrivals.values()) / entries
    decided = {block: ways[block] for block in code.branches.keys() & ways.keys() if is_decided(block)}
    return Typical(decided, trips | trip_counts(program), set(ways))
