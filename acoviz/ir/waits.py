"""Reading and building the instructions that wait."""

from __future__ import annotations

from acoviz.ir.instruction import Instruction, build
from acoviz.ir.operand import Operand
from acoviz.isa.counters import Counts, decode_wait, wait_opcodes
from acoviz.isa.immediates import encode_depctr
from acoviz.isa.opcodes import Format, opcode
from acoviz.isa.registers import NULL
from acoviz.isa.targets import Generation


def counts_of(instruction: Instruction, generation: Generation) -> Counts | None:
    """What a counter wait waits for. None for other instructions, and where a register adds to the count."""
    if not instruction.opcode.is_counter_wait or any(op.reg != NULL for op in instruction.operands):
        return None
    return decode_wait(instruction.opcode.name, instruction.imm, generation)


def build_waits(counts: Counts, generation: Generation) -> list[Instruction]:
    return [
        build(name, (), [Operand.register(NULL)] if opcode(name).format is Format.SOPK else [], imm=imm)
        for name, imm in wait_opcodes(counts, generation)
    ]


def build_depctr(**fields: int) -> Instruction:
    return build("s_waitcnt_depctr", imm=encode_depctr(fields))
