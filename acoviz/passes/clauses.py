"""Which neighbouring memory instructions ACO wants in one clause."""

from __future__ import annotations

from acoviz.ir import Instruction
from acoviz.isa.opcodes import Format

_BUFFERS = {Format.MUBUF, Format.MTBUF}
_WITHOUT_DESCRIPTOR = {Format.FLAT, Format.GLOBAL, Format.SCRATCH, Format.DS, Format.LDSDIR, Format.VINTRP, Format.EXP}


def may_share_clause(first: Instruction, other: Instruction) -> bool:
    """ACO's `should_form_clause`: both load or both store, in one way, and perhaps at nearby addresses."""
    encoding = first.opcode.format
    if encoding is not other.opcode.format and not (encoding in _BUFFERS and other.opcode.format in _BUFFERS):
        return False
    if bool(first.definitions) != bool(other.definitions) or not (first.operands and other.operands):
        return False
    if encoding in _WITHOUT_DESCRIPTOR:
        return "gds" not in first.modifiers
    ours, theirs = first.operands[0], other.operands[0]
    if first.opcode.is_smem and ours.bytes == theirs.bytes == 8:
        return True
    # ACO compares temporaries. Where the text has none, the descriptor's registers are the nearest evidence.
    same = ours.reg == theirs.reg if ours.temp is None else ours.temp == theirs.temp
    return same and (first.opcode.is_vmem or first.opcode.is_smem)
