"""Links the returns of subroutines that stand in the same text to the places after their calls."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from acoviz.ir import Instruction
from acoviz.isa.table.traits import ENDS_FLOW


def returns_of(call: Instruction, code: Sequence[Instruction], positions: Mapping[str, int]) -> Iterator[int]:
    """The positions of the jumps to the address that a local call has saved. `positions` are those of the labels."""
    work, seen = [positions[call.targets[0]]], set()
    for position in work:
        while position < len(code) and position not in seen:
            seen.add(position)
            instruction, traits = code[position], code[position].opcode.traits
            if "indirect_jump" in traits and instruction.operand_reads == call.writes:
                yield position
                break
            if "local_call" not in traits:  # an inner subroutine comes back
                work += [positions[name] for name in instruction.targets if name in positions]
                if not ENDS_FLOW.isdisjoint(traits):
                    break
            position += 1
