"""What the registers hold when a workgroup starts."""

from __future__ import annotations

from math import prod

from acoviz.ir import Entry, Program
from acoviz.isa.registers import EXEC, EXEC_HI, TTMP0, VGPR0, register_name
from acoviz.paths.arithmetic import ONES
from acoviz.paths.workgroup.code import AddressCode
from acoviz.paths.workgroup.inputs import Input, InputOrigin
from acoviz.paths.workgroup.machine import Word
from acoviz.paths.workgroup.numbers import Numbers

Shape = tuple[int, int, int]
"""The work-items of a workgroup in x, y and z."""

_ID_BITS = 10
_WAVE_ID, _WAVE_ID_SHIFT = TTMP0 + 8, 25
_READS_OF_GROUP_INFO = {("s_bfe_u32", 0x60006), ("s_bfe_u32", 0x50014), ("s_and_b32", 0xFC0)}
"""A compute shader can ask for an SGPR with the number of waves, and with its own wave's id at bits 6 and 20."""


def gets_ids(program: Program) -> bool:
    """Whether it starts with the work-item's ids in its first VGPRs. A fragment is taken to."""
    return program.entry is not Entry.FUNCTION and program.shader_stage in ("", "COMPUTE_SHADER")


def dimensions_used(code: AddressCode) -> int:
    """How many of the ids x, y and z an address or a branch depends on."""
    if code.program.target.packs_ids:
        shifts = {
            operand.value
            for instruction, untouched in code.reading_the_start
            for part in instruction.dual or (instruction,)
            if part.name.endswith(("bfe_u32", "lshrrev_b32")) and untouched >> VGPR0 & 1
            if any(each.reg == VGPR0 for each in part.operands)
            for operand in part.operands[:2]
        }
        used = 3 if 2 * _ID_BITS in shifts else 2 if _ID_BITS in shifts else 1
    else:
        read = [untouched for step, untouched in code.reading_the_start if step.opcode.is_valu]
        used = max((axis + 1 for axis in (1, 2) if any(each >> VGPR0 + axis & 1 for each in read)), default=1)
    return min(used, code.program.declared.id_dimensions or (1 if code.program.entry is Entry.FRAGMENT else 3))


def first_values(code: AddressCode, numbers: Numbers, shape: Shape) -> dict[int, Word]:
    program, ids, m = code.program, code.inputs.ids, numbers
    lanes = [(1 << prod(shape)) - 1 >> wave * m.wave_size & (1 << m.wave_size) - 1 for wave in range(m.waves)]
    values = {EXEC: Word(m.of_waves(each & ONES for each in lanes)), EXEC_HI: Word(m.of_waves(e >> 32 for e in lanes))}
    if not gets_ids(program):
        return values
    width, height, _ = shape
    items = range(m.count)
    x, y = m.of_lanes(each % width for each in items), m.of_lanes(each // width % height for each in items)
    z = m.of_lanes(each // (width * height) for each in items)
    if program.target.packs_ids:
        values[VGPR0] = Word(m.add(x, m.left(y, _ID_BITS), m.left(z, 2 * _ID_BITS)), ids)
    else:
        given = program.declared.id_dimensions or (1 if program.entry is Entry.FRAGMENT else 3)
        values |= {VGPR0 + axis: Word(each, ids) for axis, each in enumerate((x, y, z)[:given])}
    if program.generation.has.wave_state_registers:
        values[_WAVE_ID] = Word(m.left(m.wave, _WAVE_ID_SHIFT), ids)
    info = Word(m.add(m.waves, m.left(m.wave, 6), m.left(m.wave, 20)), ids)
    return values | dict.fromkeys(_with_group_info(code), info)


def _with_group_info(code: AddressCode) -> list[int]:
    return [
        each.reg
        for instruction, untouched in (code.reading_the_start if code.program.declared.id_dimensions is None else ())
        if instruction.name in ("s_bfe_u32", "s_and_b32")
        if any((instruction.name, each.value) in _READS_OF_GROUP_INFO for each in instruction.operands)
        for each in instruction.operands
        if each.reg is not None and each.mask & untouched
    ]


def input_at_entry(code: AddressCode, register: int) -> Input:
    """For a register that `first_values` lacks. Only a kernel's SGPRs are sure to be the same in all waves."""
    is_argument = register < VGPR0 and code.program.entry is Entry.KERNEL and gets_ids(code.program)
    origin = InputOrigin.ARGUMENT if is_argument else InputOrigin.UNFOLLOWED
    return code.inputs.named(("entry", register), origin, register_name(register), starts_at_zero=is_argument)
