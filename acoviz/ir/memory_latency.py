"""ACO's guesses of how long memory takes, in cycles. Its statistics and `schedule_ilp` go by them."""

from __future__ import annotations

from acoviz.ir.instruction import Instruction
from acoviz.isa.opcodes import Format

VECTOR_MEMORY, LDS_ACCESS, LDS_DIRECT, EXPORT_READ = 320, 20, 13, 16
SCALAR_HIT, SCALAR_MISS, _CLOCK = 30, 200, 1


def guessed_latency(instruction: Instruction) -> int | None:
    """None for an instruction that goes neither to memory nor to LDS."""
    code = instruction.opcode
    if code.is_smem:
        return scalar_latency(instruction)
    if code.is_vmem or code.is_flat:
        return VECTOR_MEMORY
    return LDS_ACCESS if code.is_ds else LDS_DIRECT if code.format is Format.LDSDIR else None


def scalar_latency(instruction: Instruction) -> int:
    if not instruction.definitions:
        return SCALAR_MISS
    if not instruction.operands:
        return _CLOCK
    base, *offsets = instruction.operands
    # A load through a pointer is taken for a descriptor's, and a fixed offset for a uniform's.
    return SCALAR_HIT if base.size == 2 or not any(offset.mask for offset in offsets) else SCALAR_MISS
