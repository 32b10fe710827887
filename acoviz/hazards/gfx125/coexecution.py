"""WMMA and transcendental instructions run beside later VALU instructions, and nothing interlocks their registers."""

from __future__ import annotations

from acoviz.hazards.engine.fields import Ages, Recent
from acoviz.hazards.engine.hazard import Hazard, strict_only, worst
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import checks, starts
from acoviz.hazards.gfx125.base import Gfx125Rule
from acoviz.hazards.gfx125.wmma_spacing import LONGEST, ON_MATRIX_UNIT, spacing_after
from acoviz.hazards.rdna.valu_neighbours import V_NOP, factors_of
from acoviz.hazards.sources import ONLY_LATER_LLVM, in_llvm
from acoviz.ir import Instruction
from acoviz.isa.cdna.matrix import ACCUMULATOR
from acoviz.isa.immediates import decode_depctr
from acoviz.isa.opcode_groups import select
from acoviz.isa.registers import VGPR_MASK

_READ_AT_ONCE = "LLVM pads this as AMD asks, but shipped kernels routinely read the result at once"
_is_plain_valu = select("VALU !TRANS !WMMA !v_perm_pk16_*")
_on_matrix_unit = select(ON_MATRIX_UNIT)


def _too_few_valu(needs: int, first: Recent, does: str, doubt: str = "") -> Hazard:
    fix = (V_NOP,) * (needs - first.age)
    return Hazard(fix, first.chain, does, first.registers, (needs, first.age), doubt=doubt, counts="VALU")


def _drains_valu(instruction: Instruction) -> bool:
    return instruction.name == "s_waitcnt_depctr" and decode_depctr(instruction.imm).get("va_vdst") == 0


class WMMACoexecutionHazard(Gfx125Rule):
    trigger = (
        "A WMMA or SWMMAC of 16 bits or fewer is running. VALU reads or overwrites its result, or overwrites its A, B, "
        "C or index; or another such WMMA takes the result as A, B or index."
    )
    mitigation = (
        "Other VALU instructions in between, such as `v_nop`; `s_nop` does not count. Before VALU, LLVM 22 asks for 4 "
        "after most WMMAs, 8 after one of 8-bit integers or an `f8f6f4` with an 8-bit format, and half as many after "
        "SWMMAC. Another WMMA needs one more."
    )
    caution = (
        "For 8-bit and smaller floats, later LLVM and AMD's figures ask for only 1 or 3 on gfx1250. On gfx1251 later "
        "LLVM asks for 8 or 16. Between the least and the most, the checker warns. It also only warns where another "
        "WMMA or `va_vdst(0)` stands in between, since these wait for the first, and before a transcendental, "
        "which LLVM 22 does not pad. Nor does it pad a write to C, which was shown to give wrong results."
    )
    source = in_llvm("fixWMMACoexecutionHazards") + "; LLVM's issue 222932"
    example = """
        v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[0:7]
        v_mov_b32 v24, v0
    """

    results = Ages("began to write {} as a matrix", LONGEST, counts="VALU", label="results of WMMAs")
    inputs = Ages("began to read {} as a matrix", LONGEST, counts="VALU", label="inputs of WMMAs")

    @starts(ON_MATRIX_UNIT)
    def multiply(self, instruction: Instruction) -> None:
        self.results.add(instruction.writes, instruction)
        accumulator = instruction.operands[ACCUMULATOR].mask & ~instruction.writes
        self.inputs.add(factors_of(instruction) | accumulator, instruction)

    @checks(ON_MATRIX_UNIT)
    def multiply_again(self, instruction: Instruction, past: Past) -> Hazard | None:
        if not (read := self.results.value & factors_of(instruction)):
            return None
        return worst(self._judge(each, "multiplies by {}", past, extra=1) for each in self.results.find(read))

    @checks("VALU !WMMA")
    def use(self, instruction: Instruction, past: Past) -> Hazard | None:
        read, written = instruction.operand_reads, instruction.writes
        if not (self.results.value & (read | written) or self.inputs.value & written):
            return None
        uses = [(each, "reads {}") for each in self.results.find(read)]
        uses += [(each, "overwrites {}") for field in (self.results, self.inputs) for each in field.find(written)]
        hazard = worst(self._judge(first, does, past) for first, does in uses)
        if hazard and instruction.opcode.is_trans:
            hazard.doubt = "later releases of LLVM pad before a transcendental too, but LLVM 22 does not"
        return hazard

    def _judge(self, first: Recent, does: str, past: Past, extra: int = 0) -> Hazard | None:
        wmma = first.instruction
        agreed, most = spacing_after(wmma.name, wmma.modifiers, self.program.target.name)
        if first.age >= most + extra:
            return None
        doubt = ""
        if first.age >= agreed + extra:
            doubt = f"releases of LLVM and AMD's figures differ here, and some ask for only {agreed + extra}"
        elif not past.reaches(wmma, avoiding=lambda each: _on_matrix_unit(each.opcode) or _drains_valu(each)):
            doubt = "LLVM pads this, but another WMMA or a va_vdst(0) in between has to wait for the first"
        return _too_few_valu(most + extra, first, does, doubt)


class TransCoexecutionHazard(Gfx125Rule):
    trigger = (
        "After a transcendental instruction, the next VALU instruction is not transcendental, "
        "and reads its result or overwrites its operand."
    )
    mitigation = "Any VALU instruction in between, such as `v_nop`. LLVM does not count `s_nop`."
    caution = (
        "AMD asks only for one independent instruction of any kind, so the rest is left to strict mode, as are "
        "doubles. The checker only warns about a read of the result, which shipped kernels routinely make at once, "
        "and about a `v_dual_*` pair, whose writes LLVM 22 overlooks."
    )
    source = in_llvm("fixVALUTransCoexecutionHazards")
    example = """
        v_exp_f32 v1, v0
        v_add_f32 v2, v1, v1
    """

    result = Ages("wrote {} in the transcendental unit", 1, counts="VALU", label="its result")
    operand = Ages("read {} in the transcendental unit", 1, counts="VALU", label="its operand")

    @starts("TRANS")
    def begin_transcendental(self, instruction: Instruction) -> None:
        self.result.add(instruction.writes, instruction)
        self.operand.add(instruction.operand_reads & VGPR_MASK, instruction)

    @checks("VALU !TRANS")
    def use(self, instruction: Instruction, past: Past) -> Hazard | None:
        if read := self.result.value & instruction.operand_reads:
            return self._judge(next(self.result.find(read)), "reads {}", past, _READ_AT_ONCE)
        if written := self.operand.value & instruction.writes:
            doubt = "LLVM 22 does not pad this for a dual instruction" if instruction.dual else ""
            return self._judge(next(self.operand.find(written)), "overwrites {}", past, doubt)
        return None

    def _judge(self, first: Recent, does: str, past: Past, doubt: str) -> Hazard | None:
        hazard = _too_few_valu(1, first, does, doubt)
        if first.instruction.name.endswith("_f64"):
            return strict_only(hazard, "LLVM 22 pads this, but doubles may not run in the transcendental unit")
        if not past.reaches(first.instruction, avoiding=lambda each: each.name != "s_set_vgpr_msb"):
            return strict_only(hazard, "LLVM counts only VALU instructions, but AMD asks for any instruction")
        return hazard


class PermPk16Hazard(Gfx125Rule):
    trigger = "`v_perm_pk16_*` runs."
    mitigation = "A plain VALU instruction straight after it, such as `v_nop`."
    strict = ONLY_LATER_LLVM
    caution = "The checker accepts any VALU instruction but a transcendental, a WMMA and another such permute."
    source = in_llvm("fixVPermPk16Hazard")
    example = """
        v_perm_pk16_b4_u4 v[0:1], v2, v3, v[4:5]
        s_endpgm
    """

    @checks("v_perm_pk16_*")
    def permute(self, instruction: Instruction, past: Past) -> Hazard | None:
        following = next(past.following(), None)
        if following and _is_plain_valu(following.opcode):
            return None
        return Hazard(V_NOP, (), "permutes by a table", behind=True)
