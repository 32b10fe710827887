"""An MFMA reads C and writes its result over many clocks, and nothing interlocks those registers."""

from __future__ import annotations

from collections.abc import Iterator

from acoviz.hazards.cdna.base import MEMORY, MFMA, ONLY_THE_GUIDE, PLAIN_VALU, CdnaRule
from acoviz.hazards.engine.contents import instructions_of
from acoviz.hazards.engine.fields import Ages, Recent
from acoviz.hazards.engine.hazard import Hazard, Link, nops, too_close, worst
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import checks, leaving, starts
from acoviz.hazards.sources import MATRIX_TABLE, in_llvm
from acoviz.ir import Instruction
from acoviz.isa.cdna import matrix_waits
from acoviz.isa.cdna.matrix import ACCUMULATOR, MatrixOp, matrix_op
from acoviz.isa.cdna.matrix_waits import LONGEST, ResultUse, Wait
from acoviz.isa.registers import RegisterMask

_WRITES = "takes {passes} passes to write {{}}"
_NOT_FORWARDED = "LLVM 22 does not pad this, but C is reported to be forwarded only between equal MFMAs"
_READS = "takes {passes} passes to read {{}} as C"


class _MatrixRule(CdnaRule):
    def op(self, mfma: Instruction) -> MatrixOp:
        return matrix_op(mfma.opcode, mfma.modifiers, self.program.target.cdna)

    def judge(self, wait: Wait, first: Recent, did: str, does: str, doubt: str = ONLY_THE_GUIDE) -> Hazard | None:
        if first.age >= max(wait):
            return None
        link = Link(first.instruction, did.format(passes=self.op(first.instruction).passes), first.chain[-1].registers)
        hazard = too_close(max(wait), first.age, (link,), does, first.registers)
        if hazard and first.age >= wait.llvm:
            hazard.doubt = doubt
        return hazard


class _AfterResult(_MatrixRule):
    results = Ages("began to write {}", LONGEST, label="result of an MFMA")

    @starts(MFMA)
    def multiply(self, instruction: Instruction) -> None:
        if self.results.value & instruction.writes:
            self.results.clear(instruction.writes)
        self.results.add(instruction.writes, instruction)

    def uses(self, registers: RegisterMask, use: ResultUse, does: str) -> Iterator[Hazard | None]:
        for result in self.results.find(registers):
            wait = matrix_waits.after_result(self.op(result.instruction), use, self.program.target.cdna)
            yield self.judge(wait, result, _WRITES, does)


class MFMAWriteThenUse(_AfterResult):
    trigger = "An MFMA writes registers, and VALU or a memory instruction reads or overwrites one of them."
    mitigation = (
        "By the MFMA's passes, N. gfx908: N + 2 wait states before a read, and N - 1 before a write. "
        "gfx90a and gfx942: N + 3. gfx950: N + 4, but 5 after 2 passes. "
        "From gfx942, an MFMA of 32-bit floats needs N + 2. "
        "Doubles: 6 after 4x4, and 9 before a memory instruction reads; "
        "11 after 16x16 (19 on gfx950), and 18 before a memory instruction reads."
    )
    caution = (
        "On gfx950 LLVM waits 11, not 19, before it overwrites a 16x16 product of doubles. "
        "Between those two the checker only warns. On gfx942 it also only warns if the MFMA's passes are over, with "
        "vector work or a jump in between, which kernels in daily use rely on."
    )
    source = f"{MATRIX_TABLE}; {in_llvm('checkMAIVALUHazards and checkMAIHazards908')}"
    example = """
        v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0
        v_accvgpr_read_b32 v4, a0
    """

    @checks(f"{PLAIN_VALU} {MEMORY}")
    def use(self, instruction: Instruction, past: Past) -> Hazard | None:
        if not self.results.value & (instruction.operand_reads | instruction.writes):
            return None
        read = ResultUse.VALU_READ if instruction.opcode.is_valu else ResultUse.MEMORY_READ
        reads = self.uses(instruction.operand_reads, read, "reads {}")
        return worst((*reads, *self.uses(instruction.writes, ResultUse.WRITE, "overwrites {}")))

    def before_leaving(self, past: Past) -> Hazard | None:
        hazard = worst(each for use in ResultUse for each in self.uses(self.results.value, use, ""))
        return hazard and leaving(nops(hazard.lacks), hazard.chain)


class MFMAWriteThenMFMA(_AfterResult):
    trigger = (
        "An MFMA writes registers, and another reads one of them as A, B, an index or a scale, "
        "or reads a C that overlaps them. "
        "Accumulating into exactly the same registers with the same opcode is mostly free."
    )
    mitigation = (
        "By the first MFMA's passes, N. As A or B: what VALU needs under MFMAWriteThenUse, but 4 on gfx908. "
        "As part of C: 2 on gfx908, N on gfx90a, N + 1 on gfx942 and N + 2 on gfx950, "
        "give or take one where floats or doubles are involved; none from doubles to 8- or 16-bit types. "
        "As exactly C: 4 between 4x4 products of doubles, and from gfx942 2 after 2 passes. "
        "From gfx942, a change of opcode makes exactly the same C count as part of C."
    )
    caution = (
        "From gfx942 the checker warns in two cases that LLVM 22 does not pad. AMD's guide asks for a wait where part "
        "of a product of 32-bit floats is the C of a narrower type. The guide and a report on gfx950 ask for one "
        "where exactly the same C passes between different MFMAs."
    )
    source = f"{MATRIX_TABLE}; {in_llvm('checkMAIHazards90A and checkMAIHazards908')}; LLVM's pull request 218363"
    example = """
        v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], 0
        v_mfma_f32_16x16x16_f16 a[16:19], v[0:1], v[2:3], a[4:7]
    """

    @checks(MFMA)
    def read(self, instruction: Instruction, past: Past) -> Hazard | None:
        if not self.results.value & instruction.operand_reads:
            return None
        found = list(self._accumulates(instruction))
        for place, operand in enumerate(instruction.operands):
            if place != ACCUMULATOR and self.results.value & operand.mask:
                role = "AB"[place] if place < ACCUMULATOR else "its index or scale"
                found += self.uses(operand.mask, ResultUse.A_OR_B, f"reads {{}} as {role}")
        return worst(found)

    def _accumulates(self, instruction: Instruction) -> Iterator[Hazard | None]:
        accumulator, cdna = instruction.operands[ACCUMULATOR].mask, self.program.target.cdna
        for result in self.results.find(accumulator):
            first, second = self.op(result.instruction), self.op(instruction)
            if result.instruction.writes != accumulator:
                wait = matrix_waits.before_overlapping_accumulator(first, second, cdna)
                yield self.judge(wait, result, _WRITES, "reads {} as C, but its C only overlaps that result")
            elif first == second and _product(result.instruction) == _product(instruction):
                yield self.judge(matrix_waits.before_same_accumulator(first, cdna), result, _WRITES, "reads {} as C")
            else:
                wait = matrix_waits.before_accumulating_otherwise(first, second, cdna)
                yield self.judge(wait, result, _WRITES, "reads {} as C with another opcode", _NOT_FORWARDED)


def _product(mfma: Instruction) -> str:
    """The opcode's name. The scaled form is a prefix to the plain opcode."""
    return mfma.name.replace("_scale", "")


def _accumulator_left_behind(mfma: Instruction) -> RegisterMask:
    """The rest of C is overwritten by the result, which needs the longer wait."""
    return mfma.operands[ACCUMULATOR].mask & ~mfma.writes


class MFMAReadCThenWrite(_MatrixRule):
    trigger = (
        "An MFMA reads C, and VALU or a load overwrites part of it. "
        "MFMAs of doubles are exempt, and from gfx942 those of 32-bit floats."
    )
    mitigation = "By the MFMA's passes, N: N - 1 wait states; N - 3 on gfx908."
    source = f"{MATRIX_TABLE}; {in_llvm('checkMAIVALUHazards and checkMAIHazards908')}"
    example = """
        v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[8:11]
        v_mov_b32 v8, 0
    """

    accumulators = Ages("began to read {} as C", LONGEST, label="being read as C")

    @starts(MFMA)
    def multiply(self, instruction: Instruction) -> None:
        # MFMAs run in order, so an earlier one that read the same registers is done with them first.
        self.accumulators.clear(instruction.operands[ACCUMULATOR].mask)
        self.accumulators.add(_accumulator_left_behind(instruction), instruction)

    def applies(self) -> bool:
        return super().applies() and any(map(_accumulator_left_behind, instructions_of(self.program, MFMA)))

    @checks(f"{PLAIN_VALU} {MEMORY}")
    def overwrite(self, instruction: Instruction, past: Past) -> Hazard | None:
        if not self.accumulators.value & instruction.writes:
            return None
        return worst(
            self.judge(self._wait(read.instruction), read, _READS, "overwrites {}")
            for read in self.accumulators.find(instruction.writes)
        )

    def _wait(self, mfma: Instruction) -> Wait:
        return matrix_waits.before_overwriting_accumulator(self.op(mfma), self.program.target.cdna)
