"""Runs a workgroup on numbers, to learn which bytes of LDS each wave touches between which barriers.

Only the instructions that an address, the active lanes or a branch depend on are run. Arguments get numbers of our
choosing, so whatever happens in a run can happen on a GPU, and those numbers show it.
"""

from __future__ import annotations

from functools import cached_property
from math import prod

from acoviz.ir import Entry, Instruction, Program
from acoviz.paths.workgroup import shapes
from acoviz.paths.workgroup.code import AddressCode
from acoviz.paths.workgroup.inputs import Inputs
from acoviz.paths.workgroup.run import Access, Launch, Run
from acoviz.paths.workgroup.search import LARGE, LaunchSearch


class Workgroup:
    def __init__(self, program: Program):
        self.program, self.inputs = program, Inputs()
        self.code = AddressCode(program, self.inputs)
        candidates = shapes.shapes_to_try(self.code)
        self.is_shape_guessed = len(candidates) > 1
        tried = []
        for shape in candidates:
            run = Run(self.code, Launch(shape, LARGE))
            tried.append((shapes.misfit(self.code, run) if self.is_shape_guessed else (), run))
            if not any(tried[-1][0]):
                break
        self._first = min(tried, key=lambda each: each[0])[1]
        self.shape = self._first.launch.shape

    @cached_property
    def search(self) -> LaunchSearch:
        return LaunchSearch(self.code, self._first)

    @property
    def runs(self) -> list[Run]:
        return self.search.runs

    @cached_property
    def waves(self) -> int:
        """How many waves are looked at: all, unless the size is only a bound and the layout has no room for more."""
        if shapes.is_exact(self.program):
            return self._first.numbers.waves
        return shapes.waves_with_room(self.code, self._first)

    def lds_in_use(self) -> int:
        """The end of the highest address that does not depend on arguments."""
        waves, others = range(min(self.waves, self.runs[0].numbers.waves)), ~self.inputs.ids
        accesses = (each for run in self.runs for each in run.accesses if not each.address_inputs & others)
        footprints = {each.footprint for each in accesses if each.footprint}
        return max((each.of_wave(wave).bit_length() for each in footprints for wave in waves), default=0)

    def unknown_accesses(self) -> list[Instruction]:
        """Those with an address that is data, or was not worked out."""
        unknown = {each.instruction.id for run in self.runs for each in run.accesses if not each.footprint}
        return [each for each in self.code.accesses if each.id in unknown]

    def unreached_accesses(self) -> list[Instruction]:
        reached = {each.instruction.id for run in self.runs for each in run.accesses}
        return [each for each in self.code.accesses if each.id not in reached]

    def is_fully_known(self) -> bool:
        """Whether the runs show all that any launch can do in LDS, with all waves passing the same barriers."""
        program, others, everyone = self.program, ~self.inputs.ids, (1 << prod(self.shape)) - 1
        if program.entry is not Entry.KERNEL or self.is_shape_guessed or not shapes.is_known_size(program):
            return False
        accesses = [each for run in self.runs for each in run.accesses]
        by_all = {each.instruction.id for each in accesses if each.lanes == everyone}
        lanes_vary = any(each.lane_inputs & others and each.instruction.id not in by_all for each in accesses)
        ways = [(block, side) for block, each in self.code.branches.items() for side in (each.if_set, each.if_zero)]
        open_branches = {block for run in self.runs for block in run.choices}
        return not (
            lanes_vary
            or any(not each.footprint or each.address_inputs & others for each in accesses)
            or self.unreached_accesses()
            or any(edge not in self.search.edges for edge in ways if edge[0] in open_branches)
            or any(
                len({tuple(e.instruction.id for e in track.arrivals) for track in run.tracks}) > 1 for run in self.runs
            )
            or any(each.is_gap or "call" in each.opcode.traits for each in program.instructions)
        )

    @cached_property
    def typical(self) -> dict[int, tuple[Run, Access]]:
        """By instruction: its first execution with a known address and the most lanes."""
        found: dict[int, tuple[Run, Access]] = {}
        for run in self.runs:
            for access in run.accesses:
                best = found.get(access.instruction.id)
                if access.footprint and (not best or access.lanes.bit_count() > best[1].lanes.bit_count()):
                    found[access.instruction.id] = run, access
        return found
