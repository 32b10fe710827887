"""The questions that the queue model puts to the whole program. Each is worked out once, and only if it is asked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from acoviz.checker.model.conflicts import Conflict
from acoviz.checker.races.lds_map import LdsMap, map_of_clash
from acoviz.ir import Instruction, Program
from acoviz.ir.neighbours import Neighbours
from acoviz.isa.opcodes import matches
from acoviz.isa.queues import CACHE_WRITEBACKS, EXPERT_SCHEDULING, MANY_REPLAY_GROUPS
from acoviz.queues.modes import new_setting, sets_mode
from acoviz.queues.traffic import Traffic
from acoviz.wording import name_lines

if TYPE_CHECKING:
    from acoviz.checker.races.analysis import Races
    from acoviz.clock.simulation import Estimate
    from acoviz.queues.reach import Reach

_TRANSFERS = "to_lds", "into_lds", "from_lds"


class Surroundings:
    def __init__(self, program: Program):
        self.program = program
        self.traffic = Traffic(program)
        opcodes = {each.opcode for each in program.instructions}
        self.loads_into_lds = any(not code.traits.isdisjoint(_TRANSFERS) for code in opcodes) or any(
            "lds" in each.modifiers for each in program.instructions
        )
        writes_lds = any(code.is_ds and not code.traits.isdisjoint(("store", "atomic")) for code in opcodes)
        self.shares_lds = (writes_lds or self.loads_into_lds) and program.workgroup_size > program.wave_size
        """Whether waves could race in it."""
        self._calls = any("call" in code.traits for code in opcodes)
        self.writes_back = any(matches(code.name, CACHE_WRITEBACKS) for code in opcodes)
        setters = (
            [each for each in program.instructions if each.name.startswith("s_setreg")]
            if program.generation.has.expert_scheduling
            else []
        )
        self._setters = setters

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.program)

    @cached_property
    def reach(self) -> Reach:
        from acoviz.queues.reach import Reach  # clean code does not need it, and starts sooner without

        return Reach(self.program, self.traffic)

    @cached_property
    def races(self) -> Races:
        from acoviz.checker.races.analysis import Races

        return Races(self.program, self.traffic)

    @cached_property
    def estimate(self) -> Estimate:
        from acoviz.clock.assumptions import assumptions_for
        from acoviz.clock.simulation import Estimate

        workgroup = self.races.workgroup if self.shares_lds else None
        return Estimate(self.program, assumptions_for(self.program, workgroup))

    def lds_conflicts(self, instruction: Instruction) -> Iterable[Conflict]:
        return self.races.conflicts.get(instruction.id, ()) if self.loads_into_lds else ()

    def clash_at(self, instruction: Instruction) -> LdsMap | None:
        """The picture of one of its `lds_conflicts`."""
        found = self.races.meetings.get(instruction.id) if self.loads_into_lds else None
        return found and map_of_clash(found, self.races.stretches.accesses, self.races.workgroup.waves)

    def hands_over(self, barrier: Instruction) -> bool:
        """Whether what follows a barrier may touch an LDS write that is in flight at it."""
        return self.races.stretches.hands_over(barrier)

    def notes(self) -> Iterator[str]:
        """What could not be looked at."""
        if self.shares_lds or self.loads_into_lds:
            yield from self.races.notes()
        if self._calls:
            calls = name_lines(each for each in self.program.instructions if "call" in each.opcode.traits)
            yield f"the code that is called at {calls} was not followed, and is taken to wait for everything"
        modes = {EXPERT_SCHEDULING: "expert scheduling mode"}
        modes |= {MANY_REPLAY_GROUPS: "the replay mode"} if self.program.generation.has.replay_counter else {}
        for mode, name in modes.items():
            if hidden := [each for each in self._setters if sets_mode(each, mode) and new_setting(each, mode) is None]:
                yield f"{name} is set from a register ({name_lines(hidden)}), and is taken to stay as it was"
