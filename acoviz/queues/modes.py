"""The modes of a wave that hand waits over to software, and what expert scheduling mode adds to the queues.

In that mode the VALU still waits for the VALU. But a memory instruction no longer waits for the VALU to write its
sources (va_vdst), and nothing waits for a memory instruction to read them (vm_vsrc).

Each pipe of the VALU finishes in order. The plain one is the quickest, so no later VALU instruction overtakes it. The
others have finished once a counter's worth of VALU instructions has followed: more than any hazard asks for.
"""

from __future__ import annotations

from functools import cache

from acoviz.ir import Instruction
from acoviz.isa.immediates import SETREG, decode_hwreg
from acoviz.isa.opcodes import Opcode, matches
from acoviz.isa.queues import ModeBit, Queue
from acoviz.isa.registers import VECTOR_MASK
from acoviz.queues.operations import Operation, Role

UNKNOWN_EXPERT_OPERATIONS = tuple(
    Operation(each, Role.UNKNOWN, ordering=True) for each in (Queue.VALU, Queue.LDS_SOURCES)
)


def sets_mode(instruction: Instruction, mode: ModeBit) -> bool:
    field = decode_hwreg(instruction.imm)
    return matches(instruction.name, SETREG) and field.register == mode.register and bool(field.mask >> mode.bit & 1)


def new_setting(instruction: Instruction, mode: ModeBit) -> bool | None:
    """For an instruction that `sets_mode`. None if the value comes from a register."""
    value = instruction.operands[0].value
    return None if value is None else bool(value >> mode.bit - decode_hwreg(instruction.imm).first_bit & 1)


@cache
def source_queue(code: Opcode) -> Queue | None:
    """In which a memory instruction reads its VGPRs."""
    return (
        Queue.LDS_SOURCES
        if code.is_ds
        else Queue.FLAT_SOURCES
        if code.is_flat
        else Queue.BUFFER_SOURCES
        if code.is_vmem
        else None
    )


@cache
def _pipe(code: Opcode) -> Queue:
    if "wmma" in code.traits:
        return Queue.VALU_MATRIX
    return Queue.VALU_TRANSCENDENTAL if code.is_trans else Queue.VALU_DOUBLE if "double" in code.cost else Queue.VALU


def expert_operation(instruction: Instruction, access: Queue | None) -> Operation | None:
    """`access` is the queue of a memory instruction's own operation."""
    code, sources = instruction.opcode, instruction.operand_reads & VECTOR_MASK
    if code.is_valu:
        pipe, results = _pipe(code), instruction.writes & VECTOR_MASK
        return Operation(
            pipe, Role.VALU_RESULT, results, sources, finished_by=None if pipe is Queue.VALU else Queue.VALU
        )
    queue = source_queue(code)
    return Operation(queue, Role.LATE_READ, 0, sources, finished_by=access) if queue else None
