"""Gives instructions their real VGPRs on chips that have more than an operand can name.

`s_set_vgpr_msb` picks a bank of 256 registers for each of four fields: three sources and the result. The choice holds
until the next one, so it flows through the graph. A mode is those eight bits, the first source lowest.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import IntEnum

from acoviz.ir import Instruction, Operand, Program
from acoviz.isa.immediates import SETREG, decode_hwreg
from acoviz.isa.llvm.constants import hardware_registers
from acoviz.isa.opcodes import matches
from acoviz.isa.registers import BANK_SIZE, VGPR_MASK
from acoviz.wording import plural

_EVERY_MODE = frozenset(range(256))
_ON_ENTRY = frozenset({0})
"""Kernels start so, and the calling convention asks for it at calls and returns."""
_IN_MODE_REGISTER = 12
"""The lowest of the eight bits in the MODE register, where the result's field comes first."""
_MOST_MODES = 16
"""Told apart in one place. More count as every mode, which bounds the work."""


class _Field(IntEnum):
    SRC0 = 0
    SRC1 = 1
    SRC2 = 2
    DST = 3

    def bank(self, mode: int) -> int:
        return mode >> 2 * self & 3


def with_real_vgprs(program: Program) -> Program:
    mode_register = hardware_registers(program.generation)["HW_REG_MODE"]
    switches = {each.id for each in program.instructions if _may_switch(each, mode_register)}
    if not switches:
        return program
    moved: dict[tuple[str, int, int, int], Instruction] = {}
    doubtful: list[Instruction] = []
    blocks, mode = [], 0
    for block, modes in zip(program.blocks, _modes_on_entry(program, switches), strict=True):
        mode = mode if mode in modes else min(modes)  # in doubt, as a disassembler would go on
        code = []
        for instruction in block.instructions:
            if instruction.id in switches:
                modes = _after(instruction, modes)
                mode = min(_after(instruction, frozenset({mode})), key=lambda each: each != mode)
            elif (instruction.reads | instruction.writes) & VGPR_MASK:
                if len(modes) > 1 and any(len(set(map(field.bank, modes))) > 1 for field in _used(instruction)):
                    doubtful.append(instruction)
                if mode:
                    key = instruction.text, instruction.reads, instruction.writes, mode
                    if (model := moved.get(key)) is None:
                        model = moved[key] = _in_mode(instruction, mode, program.wave_size)
                    instruction = Instruction._make(model[:10] + instruction[10:])
            code.append(instruction)
        blocks.append(block._replace(instructions=tuple(code)))
    return replace(program, blocks=tuple(blocks), notes=(*program.notes, *_disagreement(doubtful)))


def _disagreement(doubtful: Sequence[Instruction]) -> Iterator[str]:
    if doubtful:
        more = f" and {plural(len(doubtful) - 1, 'more instruction')}" if len(doubtful) > 1 else ""
        yield (
            f"line {doubtful[0].line}: the paths to this {doubtful[0].mnemonic}{more} disagree on the VGPR bank, or "
            "set it from a register, so other VGPRs may be meant than the listing names; only those named are checked"
        )


def _may_switch(instruction: Instruction, mode_register: int) -> bool:
    if matches(instruction.name, SETREG):
        return decode_hwreg(instruction.imm).register == mode_register
    return instruction.name == "s_set_vgpr_msb" or "call" in instruction.opcode.traits


def _after(switch: Instruction, modes: frozenset[int]) -> frozenset[int]:
    if switch.name == "s_set_vgpr_msb":
        return frozenset({switch.imm & 255})  # the high byte repeats the mode before, for a trap handler
    if "call" in switch.opcode.traits:
        return _ON_ENTRY
    field = decode_hwreg(switch.imm)
    written, value = _as_mode(field.mask), switch.operands[0].value
    if value is None:
        return _EVERY_MODE if written else modes
    return frozenset(mode & ~written | _as_mode(value << field.first_bit) & written for mode in modes)


def _as_mode(register: int) -> int:
    bits = register >> _IN_MODE_REGISTER & 255
    return bits >> 2 | (bits & 3) << 6


def _modes_on_entry(program: Program, switches: set[int]) -> list[frozenset[int]]:
    own = [[each for each in block.instructions if each.id in switches] for block in program.blocks]
    entering = [
        frozenset() if index and block.linear_preds else _ON_ENTRY for index, block in enumerate(program.blocks)
    ]
    work = [index for index, modes in enumerate(entering) if modes]
    while work:
        modes = entering[index := work.pop()]
        for switch in own[index]:
            modes = _after(switch, modes)
        for successor in program.flow.linear_succs[index]:
            if not modes <= entering[successor]:
                joined = entering[successor] | modes
                entering[successor] = joined if len(joined) <= _MOST_MODES else _EVERY_MODE
                work.append(successor)
    return [modes or _ON_ENTRY for modes in entering]


def _fields(instruction: Instruction) -> list[_Field | None]:
    """For each definition and then each operand, the field that it takes its bank from."""
    code = instruction.opcode
    swaps = len(instruction.definitions) > 1 and "swap" in code.name and code.is_valu
    results: list[_Field | None] = [
        _Field.SRC0 if swaps and each.implicit else _Field.DST for each in instruction.definitions
    ]
    sources: list[_Field | None]
    if code.is_flat:
        sources = [_Field.SRC0, None, _Field.DST if "to_lds" in code.traits else _Field.SRC1]
    elif code.is_vmem:
        sources = [None, _Field.SRC0, None, _Field.DST]
    elif matches(code.name, "v_*mk_f??"):  # the constant is written second, and takes that field
        sources = [_Field.SRC0, _Field.SRC2]
    else:
        sources = [_Field.SRC0, _Field.SRC1, _Field.SRC2]
    following = iter(sources)
    return results + [_Field.DST if each.implicit else next(following, None) for each in instruction.operands]


def _used(instruction: Instruction) -> Iterator[_Field]:
    for half in instruction.dual or (instruction,):
        pairs = zip(half.definitions + half.operands, _fields(half), strict=True)
        yield from (field for operand, field in pairs if field is not None and operand.bank == "v")


def _in_mode(instruction: Instruction, mode: int, wave_size: int) -> Instruction:
    if instruction.dual:
        x, y = (_in_mode(half, mode, wave_size) for half in instruction.dual)
        changed = instruction._replace(
            definitions=x.definitions + y.definitions, operands=x.operands + y.operands, dual=(x, y)
        )
    else:
        count = len(instruction.definitions)
        pairs = zip(instruction.definitions + instruction.operands, _fields(instruction), strict=True)
        real = tuple(operand if field is None else _in_bank(operand, field.bank(mode)) for operand, field in pairs)
        changed = instruction._replace(definitions=real[:count], operands=real[count:])
    return changed.with_masks(wave_size)


def _in_bank(operand: Operand, bank: int) -> Operand:
    if not bank or operand.bank != "v" or operand.reg is None:
        return operand
    return operand._replace(reg=operand.reg + bank * BANK_SIZE, mask=operand.mask << bank * BANK_SIZE)
