"""Rewrites of the instructions that set exec before a branch."""

from __future__ import annotations

from acoviz.dataflow import Reason
from acoviz.ir import Instruction, Operand
from acoviz.isa.opcodes import Format, Opcode, opcode
from acoviz.isa.registers import EXEC, EXEC_MASK, describe_registers
from acoviz.isa.valu.operands import comparison_into_exec, opposite_comparison
from acoviz.passes.exec_use import needs_exec
from acoviz.passes.optimize_postra.rewriter import Peephole, Refusal, Rewriter
from acoviz.passes.optimize_postra.state import Write
from acoviz.passes.optimize_postra.values import is_phi
from acoviz.passes.optimize_postra.vectors import misplaced_parts

_COPY = opcode("p_parallelcopy")
_READ_THEIR_RESULT = ("s_addk_i32", "s_mulk_i32", "s_cmovk_i32", "s_fmac_", "s_bitset")


class ExecRewrites(Rewriter):
    def needs_old_exec(self, instruction: Instruction) -> bool:
        """Whether exec may not change earlier than this instruction. A copy that moves nothing does not care."""
        return needs_exec(instruction) and not _moves_nothing(instruction)

    def may_write_exec(self, instruction: Instruction) -> bool:
        """Whether an instruction that is not a comparison can have exec for its first result."""
        if instruction.opcode.is_salu:
            return not instruction.name.startswith(_READ_THEIR_RESULT)
        return instruction.name in ("p_parallelcopy", "p_create_vector") and len(instruction.definitions) == 1

    def write_exec_directly(self, here: Peephole) -> None:
        """The instruction that makes a mask writes it to exec, which saves the copy or `and` that follows."""
        setter = here.instruction
        if not (mask := self._new_mask(setter)) or not (write := here.writer(mask)) or write.place[0] != here.place[0]:
            return
        maker, is_copy = write.instruction, setter.opcode is _COPY
        is_compare = maker.opcode.format is Format.VOPC
        if not is_compare and not (is_copy and self.may_write_exec(maker)):
            return
        here.aim(f"Line {maker.line} does not write exec in place of line {setter.line}", maker)
        if not is_copy and self._values.is_read(setter.definitions[1]):
            raise Refusal("scc-used", f"the scc of line {setter.line} is used")
        here.require_unchanged([self._exec], write)
        direct = self._comparison_for(here, maker, mask) if is_compare else _with_first_result(maker, self._exec)
        keeps_mask = len(direct.definitions) > len(maker.definitions)
        is_spare = keeps_mask or not self._values.lives_after(mask, here.place)
        saved = setter.definitions[0] if "saveexec" in setter.name else None
        if saved and not self._values.is_read(saved):
            saved = None
        if saved and not is_spare:
            raise Refusal("no-gain", "both the old exec and the new mask are used later, which would take two copies")
        between = list(here.code(write.place[0], write.place[1] + 1, here.place[1]))
        self._check_between(here, between)
        if saved:
            self._check_early_save(here, saved, mask, write, between, keeps_mask)

        words = f"Line {maker.line} writes exec in place of line {setter.line}: nothing between needs the old exec."
        reason = Reason("exec-directly", words, setter, (maker,), self._exec.mask)
        here.record_writes(write := here.revise(write, direct, reason), self._exec.mask)
        self._read_exec_for(mask, here, between, write)
        here.drop_use(mask, write)
        if saved:
            self._save_exec_earlier(here, saved, write)
        elif is_spare:
            here.remove(reason)
        else:
            words = f"Line {setter.line} now copies exec to {describe_registers(mask.mask)}, which is used later."
            copy = setter.changed(opcode=_COPY, definitions=maker.definitions[:1], operands=(self._exec,))
            here.replace(copy, Reason("mask-from-exec", words, setter, (maker,), mask.mask))

    def _new_mask(self, setter: Instruction) -> Operand | None:
        """The operand that decides which lanes go on, if this is an instruction that sets exec."""
        operands, results = setter.operands, setter.definitions
        if not setter.writes & EXEC_MASK:
            return None
        if setter.opcode is _COPY:
            return operands[0] if len(operands) == len(results) == 1 and setter.writes == self._exec.mask else None
        if len(operands) != 2 or len(results) < 2 or not setter.name.endswith(str(self.program.wave_size)):
            return None
        mask, old = operands[::-1] if "andn2" in setter.name else operands
        return mask if old.reg == EXEC else None

    def _comparison_for(self, here: Peephole, compare: Instruction, mask: Operand) -> Instruction:
        """The `v_cmpx` that gives what the current instruction makes of a comparison."""
        code: Opcode | None = compare.opcode
        if "andn2" in here.instruction.name:
            if here.uses(mask) != 1:
                raise Refusal("other-uses", "the comparison would have to be inverted, and it has other uses")
            code = opposite_comparison(compare.opcode)
        if not (code := code and comparison_into_exec(code)):
            raise Refusal("no-encoding", "there is no v_cmpx for that")
        if self.program.target.has.cmpx_writes_only_exec:
            return compare.changed(opcode=code, definitions=(self._exec,))
        if compare.is_dpp or compare.is_sdwa:
            raise Refusal("no-encoding", f"on {self.program.generation}, ACO makes no v_cmpx with SDWA or DPP")
        return compare.changed(opcode=code, definitions=(*compare.definitions, self._exec))

    def _check_between(self, here: Peephole, between: list[Write]) -> None:
        may_get_copies = len(self.program.flow.logical_succs[here.place[0]]) == 1
        for each, *_ in between:
            if self.needs_old_exec(each):
                raise Refusal("exec-needed", f"line {each.line} needs the old exec", each, self._exec.mask)
            if may_get_copies and each.name == "p_logical_end":
                words = f"the copies for phis may be put at line {each.line}, and they need the old exec"
                raise Refusal("exec-needed", words, each, self._exec.mask)

    def _check_early_save(
        self, here: Peephole, saved: Operand, mask: Operand, write: Write, between: list[Write], keeps_mask: bool
    ) -> None:
        """The old exec has to be saved before the comparison, so its register must be free from there on."""
        name = describe_registers(saved.mask)
        opening = f"the old exec would have to go to {name} first, but"
        if found := here.overwritten(saved, write):
            raise Refusal("no-room", f"{opening} {found.words}", found.culprit, saved.mask)
        if saved.reg == mask.reg and keeps_mask:
            raise Refusal("no-room", f"{opening} the v_cmpx writes {name} too", None, saved.mask)
        # Those that read the mask will read exec.
        for each, *_ in [write] if saved.reg == mask.reg else [write, *between]:
            if each.operand_reads & saved.mask:
                raise Refusal("no-room", f"{opening} line {each.line} reads {name}", each, saved.mask)

    def _read_exec_for(self, mask: Operand, here: Peephole, between: list[Write], write: Write) -> None:
        for each in between:
            reader = each.instruction
            if count := sum(operand.temp == mask.temp for operand in reader.operands) if mask.temp else 0:
                operands = tuple(self._exec if old.temp == mask.temp else old for old in reader.operands)
                words = f"Line {reader.line} reads exec, to which line {write.instruction.line} now writes the mask."
                reason = Reason("mask-from-exec", words, reader, (write.instruction,), self._exec.mask)
                here.revise(each, reader.changed(operands=operands), reason)
                for _ in range(count):
                    here.drop_use(mask, write)

    def _save_exec_earlier(self, here: Peephole, saved: Operand, write: Write) -> None:
        setter, name = here.instruction, describe_registers(saved.mask)
        if restore := self._restored_on_each_trip(here, saved, write):
            first = next(each for each in here.code(here.place[0]) if not is_phi(each.instruction))
            operands = self._exec, restore.operands[0]
            phi = setter.changed(opcode=opcode("p_linear_phi"), definitions=(saved,), operands=operands)
            words = (
                f"Of line {setter.line}, only the saving of exec is left, and a phi does that once before the loop: "
                f"on later trips, line {restore.line} has just copied {name} to exec."
            )
            here.move_before(first, phi, Reason("saved-before-loop", words, setter, (restore,), saved.mask))
        else:
            copy = setter.changed(opcode=_COPY, definitions=(saved,), operands=(self._exec,))
            words = f"Of line {setter.line}, only the saving of exec is left, and that moves up."
            here.move_before(write, copy, Reason("saved-earlier", words, setter, (write.instruction,), saved.mask))

    def _restored_on_each_trip(self, here: Peephole, saved: Operand, write: Write) -> Instruction | None:
        """In a loop's header: the copy after which exec and `saved` stay equal until the next trip gets here."""
        blocks, header, watched = self.program.blocks, here.place[0], saved.mask | EXEC_MASK
        if "loop-header" not in blocks[header].kinds or len(blocks[header].linear_preds) != 2:
            return None
        if any(each.instruction.writes & watched for each in here.code(header, 0, write.place[1])):
            return None
        preds = blocks[header].linear_preds[1:]
        for _ in blocks:  # bounded, in case a pasted graph has a cycle of single predecessors
            if len(preds) != 1:
                break
            for each, *_ in reversed(list(here.code(preds[0]))):
                if each.opcode is _COPY and each.writes == self._exec.mask and each.operands[0].reg == saved.reg:
                    return each
                if each.writes & watched or "call" in each.opcode.traits:
                    return None
            preds = blocks[preds[0]].linear_preds
        return None

    def mark_never_taken(self, here: Peephole) -> None:
        """A branch for an empty exec is marked if exec is a constant with a lane in it. Lowering then leaves it out."""
        branch = here.instruction
        if not branch.operands or branch.operands[0].reg != EXEC or "never_taken" in branch.modifiers:
            return
        if not (write := here.writer(branch.operands[0])):
            return
        maker = write.instruction
        is_copy = maker.name == "p_create_vector" or (maker.opcode is _COPY and len(maker.operands) == 1)
        if is_copy and any(each.constant and each.value != 0 for each in maker.operands):
            words = f"Line {branch.line} is never taken: line {maker.line} sets exec to a constant that is not 0."
            changed = branch.changed(modifiers={**branch.modifiers, "never_taken": ""})
            here.replace(changed, Reason("never-taken", words, branch, (maker,), self._exec.mask))


def _with_first_result(instruction: Instruction, result: Operand) -> Instruction:
    return instruction.changed(definitions=(result, *instruction.definitions[1:]))


def _moves_nothing(instruction: Instruction) -> bool:
    """Whether it splits or gathers a vector whose parts are in place already."""
    if instruction.name == "p_split_vector":
        return not misplaced_parts(instruction.operands[0], instruction.definitions)
    if instruction.name == "p_create_vector":
        return not misplaced_parts(instruction.definitions[0], instruction.operands)
    return False
