"""What the operands of an image instruction say about it."""

from __future__ import annotations

from itertools import pairwise

from acoviz.ir.instruction import Instruction
from acoviz.isa.opcodes import Format

_SAMPLER, _FIRST_ADDRESS = 1, 3
_ADDRESSES_PER_WORD = 4


def uses_sampler(instruction: Instruction) -> bool:
    """Whether it goes through the sampler, as `image_msaa_load` does though it names none."""
    if instruction.opcode.format is not Format.MIMG or "bvh" in instruction.opcode.traits:
        return False
    samplers = instruction.operands[_SAMPLER : _SAMPLER + 1]
    return instruction.name == "image_msaa_load" or any(not sampler.is_undefined for sampler in samplers)


def nsa_words(instruction: Instruction) -> int:
    """The words that name an image instruction's address registers when these are not consecutive (NSA)."""
    if instruction.opcode.format is not Format.MIMG:
        return 0
    addresses = instruction.operands[_FIRST_ADDRESS:]
    if all(a.reg is not None and b.reg == a.reg + a.size for a, b in pairwise(addresses)):
        return 0
    return -(-(len(addresses) - 1) // _ADDRESSES_PER_WORD)
