"""Reading and building the instructions that wait."""

from __future__ import annotations

from acoviz.ir.instruction import Instruction, build
from acoviz.ir.operand import Operand
from acoviz.ir.program import Program
from acoviz.isa.counters import EXP, Counts, counter_limits, decode_wait, wait_opcodes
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


def count_waits(program: Program) -> int:
    return sum(instruction.opcode.is_counter_wait for instruction in program.instructions)


def is_filler(instruction: Instruction) -> bool:
    """A wait, nop, delay or clause marker: it only bears on the timing of what follows."""
    return instruction.opcode.cost == "waitcnt" or instruction.name in ("s_nop", "v_nop", "s_clause")


def next_real_instruction(program: Program, instruction: Instruction) -> Instruction | None:
    """The one that a wait stands before, in its block or the next in the text."""
    block, position = program.places[instruction.id]
    for code in (program.blocks[block].instructions, *(b.instructions for b in program.blocks[block + 1 : block + 2])):
        for index in range(position + 1, len(code)):
            if not is_filler(code[index]):
                return code[index]
        position = -1
    return None


def waited_for(instruction: Instruction, generation: Generation) -> Counts:
    """The counts of a wait, or of an instruction with a wait built in."""
    limits = counter_limits(generation)
    if instruction.opcode.format is Format.VINTERP_INREG:
        count = int(instruction.modifiers.get("wait_exp", limits[EXP]))
        return {EXP: count} if count < limits[EXP] else {}
    if instruction.name == "s_wait_idle":
        return dict.fromkeys(limits, 0)
    return counts_of(instruction, generation) or {}
