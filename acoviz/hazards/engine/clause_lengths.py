"""Shortening an `s_clause`."""

from __future__ import annotations

from acoviz.ir import Instruction
from acoviz.isa.immediates import encode_clause
from acoviz.isa.opcodes import opcode


def with_length(clause: Instruction, length: int) -> Instruction:
    """A clause needs two members. With fewer it becomes a nop, which leaves every distance as it was."""
    if length < 2:
        return clause.changed(opcode=opcode("s_nop"), imm=0)
    return clause.changed(imm=encode_clause(length, clause.imm))
