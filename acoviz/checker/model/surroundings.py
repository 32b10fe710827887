"""The questions that the queue model puts to the whole program. Each is worked out once, and only if it is asked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from acoviz.checker.model.conflicts import Conflict
from acoviz.ir import Instruction, Program
from acoviz.isa.opcodes import matches
from acoviz.isa.queues import CACHE_WRITEBACKS, EXPERT_SCHEDULING, MANY_REPLAY_GROUPS
from acoviz.queues.modes import new_setting, sets_mode
from acoviz.queues.traffic import Traffic
from acoviz.wording import name_lines, plural

if TYPE_CHECKING:
    from acoviz.checker.lds.races import Races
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
        self.writes_back = any(matches(code.name, CACHE_WRITEBACKS) for code in opcodes)
        setters = (
            [each for each in program.instructions if each.name.startswith("s_setreg")]
            if program.generation.has.expert_scheduling
            else []
        )
        self._setters = setters

    @cached_property
    def reach(self) -> Reach:
        from acoviz.queues.reach import Reach  # clean code does not need it, and starts sooner without

        return Reach(self.program, self.traffic)

    @cached_property
    def races(self) -> Races:
        from acoviz.checker.lds.races import Races

        return Races(self.program, self.traffic, has_fills=self.loads_into_lds)

    def lds_conflicts(self, instruction: Instruction) -> Iterable[Conflict]:
        return self.races.conflicts.get(instruction.id, {}).values() if self.loads_into_lds else ()

    def hands_over(self, barrier: Instruction) -> bool:
        """Whether what follows a barrier may touch an LDS write that is in flight at it."""
        return not self.races.is_complete or barrier.id in self.races.handovers

    def notes(self) -> Iterator[str]:
        """What could not be looked at."""
        if self.loads_into_lds and not self.races.is_complete:
            yield "loads into LDS were not checked: the program has too many paths"
        if self.loads_into_lds and (unknown := list(self.races.uncompared.values())):
            yield (
                f"the text does not show the addresses of {plural(len(unknown), 'LDS access')} beside loads into LDS "
                f"({name_lines(unknown)}), so a count that is too large there would not be found"
            )
        modes = {EXPERT_SCHEDULING: "expert scheduling mode"}
        modes |= {MANY_REPLAY_GROUPS: "the replay mode"} if self.program.generation.has.replay_counter else {}
        for mode, name in modes.items():
            if hidden := [each for each in self._setters if sets_mode(each, mode) and new_setting(each, mode) is None]:
                yield f"{name} is set from a register ({name_lines(hidden)}), and is taken to stay as it was"
