"""Rewrites that save a comparison or a copy on the way of a condition to its user."""

from __future__ import annotations

from acoviz.dataflow import Reason
from acoviz.ir import Instruction, Operand
from acoviz.isa.opcodes import Format, matches, opcode
from acoviz.isa.registers import EXEC, SCC, SCC_MASK, VCC, describe_registers
from acoviz.passes.optimize_postra.rewriter import Peephole, Refusal, Rewriter
from acoviz.passes.optimize_postra.state import Write

_SCC = Operand.register(SCC)
_ZERO = Operand.integer(0)
_SCC_IF_NONZERO = (
    "s_bfe_[iu]?? s_and_b?? s_andn2_b?? s_or_b?? s_orn2_b?? s_xor_b?? s_not_b?? s_nor_b?? s_xnor_b?? s_nand_b?? "
    "s_lshl_b?? s_lshr_b?? s_ashr_i?? s_abs_i32 s_absdiff_i32"
)
_OTHER_BRANCH = {"p_cbranch_z": "p_cbranch_nz", "p_cbranch_nz": "p_cbranch_z"}


class SccRewrites(Rewriter):
    def trusts_vccz(self) -> bool:
        """Whether a branch may test vcc. On the oldest chips a scalar load can corrupt the bit that it tests."""
        return not self.program.target.has.vccz_bug

    def sets_scc_if_nonzero(self, instruction: Instruction) -> bool:
        """Whether its scc says that its result is not 0."""
        return matches(instruction.name, _SCC_IF_NONZERO)

    def branch_on_vcc(self, here: Peephole) -> None:
        """A branch on `vcc & exec` tests vcc itself, if a comparison under the same exec wrote that."""
        branch = here.instruction
        if not branch.operands or branch.operands[0].reg != SCC or not (masking := here.writer(branch.operands[0])):
            return
        ands = masking.instruction
        if not matches(ands.name, "s_and_b??") or len(ands.operands) != 2 or ands.operands[1].reg != EXEC:
            return
        mask = ands.operands[0]
        here.aim(f"Line {branch.line} keeps the {ands.mnemonic} at line {ands.line}, and does not test vcc", ands)
        if mask.reg != VCC:
            raise Refusal("not-in-vcc", f"register allocation put the mask in {describe_registers(mask.mask)}")
        if not self.trusts_vccz():
            raise Refusal("vccz-bug", f"on {self.program.generation} a scalar load can corrupt the bit that says so")
        here.require_unchanged([mask], masking)
        compare = here.writer(mask)
        if not compare or not compare.place[0] == masking.place[0] == here.place[0]:
            raise Refusal("too-far", "vcc was written in another block")
        if compare.instruction.opcode.format is not Format.VOPC:
            words = f"line {compare.instruction.line} is not a comparison, so it may set lanes that are off"
            raise Refusal("not-a-comparison", words, compare.instruction)
        here.require_unchanged([self._exec], compare)
        words = (
            f"Line {branch.line} tests vcc itself: the comparison at line {compare.instruction.line} has cleared the "
            f"lanes that are off, so line {ands.line} adds nothing."
        )
        reason = Reason("branch-on-vcc", words, branch, (ands, compare.instruction), mask.mask)
        here.replace(branch.changed(operands=(mask, *branch.operands[1:])), reason)
        here.drop_use(branch.operands[0], masking)

    def compare_scc(self, here: Peephole) -> None:
        """A comparison of a result with 0 looks at the scc that came with the result."""
        compare = here.instruction
        if len(compare.operands) == 2 and compare.operands[0].value == 0 and compare.operands[1].temp:
            words = f"The operands of line {compare.line} change places, so that the 0 comes second."
            here.replace(compare.changed(operands=compare.operands[::-1]), Reason("zero-second", words, compare))
            compare = here.instruction
        if len(compare.operands) != 2 or not compare.operands[0].temp or compare.operands[1].value != 0:
            return
        value = compare.operands[0]
        if not (write := here.writer(value)) or not self.sets_scc_if_nonzero(maker := write.instruction):
            return
        if len(maker.definitions) != 2:
            return
        here.aim(f"Line {compare.line} stays, though the scc of line {maker.line} says the same", maker)
        if lost := here.overwritten(_SCC, write):
            self._repeat_in_place_of_compare(here, write, lost)
            return
        flag = maker.definitions[1]._replace(flags=())
        words = f"Line {compare.line} compares the scc of line {maker.line}, which says whether its result is 0."
        changed = compare.changed(opcode=opcode(f"{compare.name[:8]}_u32"), operands=(flag, _ZERO))
        here.replace(changed, Reason("compare-scc", words, compare, (maker,), SCC_MASK))
        here.add_use(flag)
        here.drop_use(value, write)

    def _repeat_in_place_of_compare(self, here: Peephole, write: Write, lost: Refusal) -> None:
        compare, maker = here.instruction, write.instruction
        result, flag = maker.definitions
        because = f"{lost.words}, and line {maker.line} cannot come down"
        if here.uses(flag) or here.uses(result) > 1:
            raise Refusal("other-uses", f"{because} as it has other uses", lost.culprit, SCC_MASK)
        if "_eq_" in compare.name:
            raise Refusal("inverted", f"{because} as its scc is the opposite of this test", lost.culprit, SCC_MASK)
        for operand in maker.operands:
            if changed := here.overwritten(operand, write):
                raise Refusal(changed.rule, f"{because} as {changed.words}", changed.culprit, changed.registers)
        words = f"Line {maker.line} comes down to replace the comparison at line {compare.line}, since {lost.words}."
        repeated = compare.changed(
            opcode=maker.opcode, definitions=(result, *compare.definitions), operands=maker.operands
        )
        here.replace(repeated, Reason("pulled-down", words, compare, (maker,), SCC_MASK))
        here.drop_use(result, write)

    def skip_scc_compare(self, here: Peephole) -> None:
        """A user of `scc != 0` reads scc itself. A user of `scc == 0` does too, with its two cases exchanged."""
        user = here.instruction
        if not user.operand_reads & SCC_MASK:
            return
        index = next((n for n, each in enumerate(user.operands) if each.temp and each.reg == SCC), None)
        if index is None or not (write := here.writer(user.operands[index])):
            return
        compare, tested = write.instruction, user.operands[index]
        if compare.name not in ("s_cmp_eq_u32", "s_cmp_lg_u32") or len(compare.operands) != 2:
            return
        flag, zero = compare.operands
        if flag.reg != SCC or not flag.temp or zero.value != 0:
            return
        here.aim(f"Line {user.line} keeps the comparison at line {compare.line}", compare)
        changed = user.changed(operands=(*user.operands[:index], flag, *user.operands[index + 1 :]))
        words = f"Line {user.line} reads the scc that line {compare.line} compares with 0"
        if compare.name == "s_cmp_eq_u32":
            if here.uses(tested) > 1:
                raise Refusal("other-uses", "that inverts scc, and has other uses")
            changed, words = _for_opposite_scc(changed, index), f"{words}, with its two cases exchanged"
        here.replace(changed, Reason("scc-directly", f"{words}.", user, (compare,), SCC_MASK))
        if not here.drop_use(tested, write):
            here.add_use(flag)

    def recompute_scc(self, here: Peephole) -> None:
        """A copy back into scc gives way to the instruction that made the saved scc."""
        restore = here.instruction
        if restore.writes != SCC_MASK or not (save := here.writer(restore.operands[0])) or not save.copied:
            return
        source = next(here.code(save.copied.place[0], save.copied.place[1]))
        if not (maker := source.instruction).opcode.is_salu:
            return
        here.aim(f"Line {restore.line} copies scc back, and does not repeat line {maker.line}", maker)
        here.require_unchanged(maker.operands, source, inclusive=True)
        here.require_unchanged([each for each in maker.definitions if each.reg != SCC], source)
        results = [each._replace(temp=0, flags=()) for each in maker.definitions[:-1]]
        repeated = restore.changed(
            opcode=maker.opcode, definitions=(*results, *restore.definitions), operands=maker.operands, imm=maker.imm
        )
        words = (
            f"Line {restore.line} repeats line {maker.line}, whose operands are unchanged, and so does not need "
            f"the copy of scc that line {save.instruction.line} saved."
        )
        here.replace(repeated, Reason("scc-recomputed", words, restore, (maker, save.instruction), SCC_MASK))
        if here.drop_use(restore.operands[0], save) and here.drop_use(save.instruction.operands[0], source):
            return
        for operand in maker.operands:
            here.add_use(operand)


def _for_opposite_scc(user: Instruction, index: int) -> Instruction:
    """The instruction that does under one scc what `user` does under the other."""
    operands, select = user.operands, opcode("s_cselect_b32")
    if user.name in _OTHER_BRANCH:
        return user.changed(opcode=opcode(_OTHER_BRANCH[user.name]))
    if matches(user.name, "s_cselect_b??") and index == 2:
        return user.changed(operands=(operands[1], operands[0], operands[2]))
    if user.name == "s_cmovk_i32":
        constant = Operand.integer((user.imm ^ 0x8000) - 0x8000)
        return user.changed(opcode=select, operands=(operands[0], constant, operands[index]), imm=0)
    if user.name == "s_mul_i32":
        return user.changed(opcode=select, operands=(_ZERO, operands[1 - index], operands[index]))
    raise Refusal("inverted", f"that inverts scc, and {user.mnemonic} has no form for the opposite")
