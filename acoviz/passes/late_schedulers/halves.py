"""An instruction as one half of a VOPD instruction, which issues two at once."""

from __future__ import annotations

import math
import struct
from typing import NamedTuple

from acoviz.ir import Instruction, Operand
from acoviz.ir.vop3 import needs_vop3
from acoviz.isa.generations import Features
from acoviz.isa.opcodes import opcode
from acoviz.isa.valu.dual import COMMUTED, DUAL_NAMES, SECOND_ONLY

_MOVE = "v_dual_mov_b32"


class Mismatch(NamedTuple):
    """Why an instruction has no half, or why two halves make no pair."""

    rule: str
    """`opcode`, `encoding`, `parity`, `literal`, `bank` or `dependence`."""
    words: str


class Half:
    """`name` is its `v_dual_` opcode, and `instruction` is as the input has it."""

    __slots__ = ("instruction", "is_odd", "literal", "may_be_first", "name", "operands", "ports")

    def __init__(self, instruction: Instruction, name: str, operands: tuple[Operand, ...]):
        self.instruction, self.name, self.operands = instruction, name, operands
        self.is_odd = (instruction.definitions[0].reg or 0) % 2 == 1
        """Whether its result goes to an odd register."""
        self.may_be_first = name not in SECOND_ONLY
        self.literal: int | None = None
        self.ports: dict[int, int] = {}
        """The VGPR that it reads through each of the three source ports, if any."""
        for index, operand in enumerate(operands):
            if operand.literal:
                self.literal = operand.value
            elif operand.bank == "v":
                self.ports[2 if index and name == "v_dual_fmamk_f32" else index] = operand.reg or 0

    def swapped(self) -> Half | None:
        """The same with its first source on the second port. A move then becomes an addition of 0."""
        first, *rest = self.operands
        if first.bank != "v":
            return None
        if self.name == _MOVE:
            return Half(self.instruction, "v_dual_add_nc_u32", (Operand.integer(0), first))
        name = COMMUTED.get(self.name)
        return Half(self.instruction, name, (rest[0], first, *rest[1:])) if name else None


def half_of(instruction: Instruction, has: Features) -> Half | Mismatch:
    name, operands = instruction.name, instruction.operands
    if name not in DUAL_NAMES and name not in _REWRITTEN:
        return _NO_DUAL_OPCODE
    # The constant of a dot product can be changed to suit.
    modified = [each for each in operands if each.mods and not (each.constant and "dot2" in name)]
    if modified or instruction.modifiers:
        return Mismatch("encoding", "VOPD has no modifiers, DPP or SDWA")
    if name in _REWRITTEN:
        return _REWRITTEN[name](instruction)
    if needs_vop3(instruction, has):
        return Mismatch("encoding", "VOPD takes only a VGPR for the second source, and only vcc for a lane mask")
    if name == "v_cndmask_b32" and (operands[0].bank == "s" or operands[0].literal):
        return Mismatch("encoding", "with vcc, it can read no other SGPR and no literal")
    half = Half(instruction, DUAL_NAMES[name], operands)
    if half.literal is not None and any(each.bank == "s" for each in operands):
        return Mismatch("encoding", "it reads both an SGPR and a literal")
    return half


def paired(first: Half, second: Half, keeping: Instruction) -> Instruction:
    """The VOPD instruction, with the identity of `keeping`."""
    x, y = (Instruction(opcode(each.name), each.instruction.definitions, each.operands) for each in (first, second))
    x, y = x.with_masks(32), y.with_masks(32)
    return keeping.changed(
        opcode=x.opcode, definitions=x.definitions + y.definitions, operands=x.operands + y.operands, dual=(x, y)
    )


def _bits(constant: Operand, form: str = ">f") -> int:
    """`form` is how `struct` packs a small constant: as a float of 32 bits, or with ">e" of 16."""
    if (whole := constant.value) is not None:
        return whole & (0xFFFF if form == ">e" and not constant.literal else 0xFFFFFFFF)
    number = 1 / math.tau if "PI" in constant.constant else float(constant.constant)
    return int.from_bytes(struct.pack(form, number))


def _literal(bits: int) -> Operand:
    return Operand(constant=hex(bits), literal=True)


def _reversed_constant(instruction: Instruction) -> Half | Mismatch:
    """ACO reverses the bits of a small constant to save a literal. A pair takes the literal."""
    if not (source := instruction.operands[0]).constant:
        return _NO_DUAL_OPCODE
    return Half(instruction, _MOVE, (_literal(int(f"{_bits(source):032b}"[::-1], 2)),))


def _fma_with_constant(instruction: Instruction) -> Half | Mismatch:
    """Its small constant becomes the literal of `v_dual_fmaak_f32` or `v_dual_fmamk_f32`."""
    a, b, addend = operands = instruction.operands
    is_plain = all(each.bank == "v" or (each.constant and not each.literal) for each in operands)
    if not is_plain or len({each.bank for each in operands}) == 1:
        return Mismatch("opcode", "VOPD has a v_fma_f32 only for VGPRs with a small constant")
    if addend.constant:
        factors = (a, b) if b.bank == "v" else (b, a)
        return Half(instruction, "v_dual_fmaak_f32", (*factors, _literal(_bits(addend))))
    factor, constant = (a, b) if b.constant else (b, a)
    return Half(instruction, "v_dual_fmamk_f32", (factor, addend, _literal(_bits(constant))))


def _accumulating_dot(instruction: Instruction) -> Half | Mismatch:
    a, b, addend = instruction.operands
    if addend.mask != instruction.writes or "v" not in (a.bank, b.bank):
        return Mismatch(
            "encoding", "VOPD's dot product adds to its result's register, and has a VGPR among its factors"
        )
    first, second = (a, b) if b.bank == "v" else (b, a)
    kind = instruction.name.rpartition("_")[2]
    if first.constant:
        first = _packed_constant(first, is_bfloat=kind == "bf16")
    return Half(instruction, f"v_dual_dot2acc_f32_{kind}", (first, second, addend))


def _packed_constant(constant: Operand, *, is_bfloat: bool) -> Operand:
    """VOPD gives a small constant to both halves of a packed source. Any other choice of halves takes a literal."""
    mods = constant.mods
    if not constant.literal and mods == {"yy" if is_bfloat else "xx"}:
        return constant._replace(mods=frozenset())
    high, low = divmod(_bits(constant, ">f" if is_bfloat else ">e"), 1 << 16)
    low, high = (high if mods & {"yx", "yy"} else low), (low if mods & {"xx", "yx"} else high)
    signs = 0x8000 * bool(mods & {"neg", "neg_lo"}) | 0x80000000 * bool(mods & {"neg", "neg_hi"})
    return _literal((high << 16 | low) ^ signs)


_NO_DUAL_OPCODE = Mismatch("opcode", "VOPD has no such opcode")
_REWRITTEN = {
    "v_bfrev_b32": _reversed_constant,
    "v_fma_f32": _fma_with_constant,
    **dict.fromkeys(("v_dot2c_f32_f16", "v_dot2_f32_f16", "v_dot2_f32_bf16"), _accumulating_dot),
}
"""Opcodes that VOPD lacks, some of whose uses it can do under another name."""
