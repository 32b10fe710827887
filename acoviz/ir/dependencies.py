"""The ALU results that the hardware waits for by itself before it issues an instruction, from GFX10.

ACO calls this `parse_depctr_wait`. The waits have the names of the fields of `s_waitcnt_depctr`, with two
more that no immediate can ask for: `va_exec` and `sa_exec`, for a VALU or SALU write of exec.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from itertools import compress, product

from acoviz.ir.instruction import Instruction
from acoviz.isa.immediates import decode_depctr
from acoviz.isa.opcodes import Format, Opcode
from acoviz.isa.registers import EXEC_MASK, SCALAR_MASK, SCC_MASK, SGPR_COUNT, VCC_MASK, span

Waits = Mapping[str, int]
"""The count that each field must fall to. Fields that are not waited for are absent."""


def _drained(*fields: str) -> Waits:
    return dict.fromkeys(fields, 0)


_SGPR_MASK = span(0, SGPR_COUNT)
_EXEC_WRITES = "va_exec", "sa_exec"
_SGPR_WRITES = "va_sdst", "va_vcc", "sa_sdst"
_VALU = _drained("sa_exec")
_VALU_TO_SGPR = _drained("sa_exec", "sa_sdst")
_READFIRSTLANE = _drained("sa_sdst", *_EXEC_WRITES)
_SALU = {used: _drained(*compress(("va_sdst", "va_vcc", "va_exec"), used)) for used in product((False, True), repeat=3)}


@cache
def _by_opcode(code: Opcode) -> Waits | None:
    """None where the operands decide."""
    if code.is_vmem or code.is_flat:
        return _drained("va_vdst", *_EXEC_WRITES, *_SGPR_WRITES)
    if code.is_ds or code.is_export:
        return _drained("va_vdst", *_EXEC_WRITES)
    if code.is_smem:
        return _drained(*_SGPR_WRITES)
    if code.cost in ("branch", "sendmsg"):
        on_vcc, on_scc = code.implicit_reads & VCC_MASK, code.implicit_reads & SCC_MASK
        return _drained(*_EXEC_WRITES, *compress(("va_vcc", "sa_sdst"), (on_vcc, on_vcc or on_scc)))
    return None if code.is_salu or code.format is Format.LDSDIR else {}


def implied_waits(instruction: Instruction) -> Waits:
    """What has finished once the instruction issues. The result is shared: never change it."""
    code = instruction.opcode
    if code.is_valu:
        if not instruction.writes & SCALAR_MASK:
            return _VALU
        return _READFIRSTLANE if code.name == "v_readfirstlane_b32" else _VALU_TO_SGPR
    if (fixed := _by_opcode(code)) is not None:
        return fixed
    if code.name == "s_waitcnt_depctr":
        return decode_depctr(instruction.imm)
    if code.format is Format.LDSDIR:
        count = int(instruction.modifiers.get("wait_vdst", 15))
        return {**_drained(*_EXEC_WRITES), **({"va_vdst": count} if count < 15 else {})}
    used = instruction.operand_reads | instruction.writes
    return _SALU[used & _SGPR_MASK != 0, used & VCC_MASK != 0, used & EXEC_MASK != 0]
