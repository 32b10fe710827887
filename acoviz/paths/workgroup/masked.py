"""Finds the blocks that only some lanes run, and that do nothing but write registers or global memory.

A masked load is one, and a kernel can have hundreds. Unless an address depends on what such a block writes, its
condition need not be worked out: exec is the same behind it as before it.
"""

from __future__ import annotations

from typing import NamedTuple

from acoviz.ir import Instruction, Program
from acoviz.isa.opcodes import Format, matches
from acoviz.isa.queues import SCALAR_REQUESTS
from acoviz.isa.registers import EXEC_MASK
from acoviz.paths.slices import may_write_anything
from acoviz.paths.workgroup.accesses import kind_of

_IN_MEMORY = Format.GLOBAL, Format.MUBUF, Format.MTBUF, Format.MIMG
_PADDING = "s_nop", "s_delay_alu", "s_clause"


class MaskedBlock(NamedTuple):
    head: int
    """It ends in `s_and_saveexec` and `s_cbranch_execz`."""
    join: int
    """It starts with the `s_or` that brings exec back."""
    instructions: tuple[Instruction, ...]
    """From the first of those to the last."""


def masked_blocks(program: Program) -> list[MaskedBlock]:
    found = []
    blocks, succs = program.blocks, program.flow.linear_succs
    for head in range(len(blocks) - 2):
        body, join = head + 1, head + 2
        opening, inside, closing = blocks[head].instructions[-2:], blocks[body].instructions, blocks[join].instructions
        if len(opening) < 2 or opening[1].name != "s_cbranch_execz" or not closing:
            continue
        save, restore = opening[0], closing[0]
        if (
            save.name.startswith("s_and_saveexec")
            and restore.name == save.name.replace("and_saveexec", "or")
            and restore.definitions[0].mask & EXEC_MASK
            and restore.operand_reads == (masks := save.definitions[0].mask | restore.definitions[0].mask)
            and set(succs[head]) == {body, join}
            and (set(blocks[body].linear_preds), set(succs[body])) == ({head}, {join})
            and set(blocks[join].linear_preds) == {head, body}
            and all(_is_plain(each) and not each.writes & (masks | EXEC_MASK) for each in inside)
        ):
            found.append(MaskedBlock(head, join, (*opening, *inside, restore)))
    return found


def _is_plain(instruction: Instruction) -> bool:
    """Whether it neither touches LDS nor has a say in when an access to it finishes."""
    code = instruction.opcode
    if may_write_anything(code) or code.format is Format.VINTERP_INREG:
        return False
    if code.is_salu:
        computes = bool(instruction.definitions) and not matches(code.name, SCALAR_REQUESTS)
        return computes or code.name in _PADDING
    return code.is_valu or (code.format in _IN_MEMORY and not kind_of(instruction))
