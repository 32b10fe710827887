"""Folds a `v_mov_b32` with a DPP swizzle into the instruction that uses it.

`v2 = mov v0 row_mirror; v3 = add v2, v1` can be `v3 = add v0, v1 row_mirror`, if v0 still holds the same value there,
and the same lanes of it can be read.
"""

from __future__ import annotations

from typing import ClassVar

from acoviz.dataflow import Reason
from acoviz.ir import Instruction, Stage
from acoviz.isa.registers import describe_registers
from acoviz.isa.valu.dpp import Swizzle
from acoviz.passes.optimize_postra.folding import fold
from acoviz.passes.optimize_postra.rewriter import Peephole, Refusal, Rewriter
from acoviz.passes.optimize_postra.state import Write
from acoviz.passes.optimize_postra.values import is_dpp_move
from acoviz.passes.use_counts import describe_uses


class CombineDpp(Rewriter):
    """Folds a lane swizzle into its user. It is the part of `optimize_postRA` that can also run on finished code."""

    name = "combine_dpp"
    stages: ClassVar[tuple[Stage, ...]] = (Stage.RA, Stage.HW, Stage.ASM)
    rewrites: ClassVar[tuple[tuple[str, str], ...]] = (("fold_swizzle", "VALU"),)
    most_dpp_uses = 3
    """A move with more uses is left alone."""

    def fetches_inactive(self, move: Instruction) -> bool:
        """Whether the swizzle reads lanes that are off."""
        return Swizzle.from_modifiers(move.modifiers).fetch_inactive

    def may_cross_exec_write(self, move: Instruction) -> bool:
        """Whether the swizzle means the same under another exec."""
        return self.fetches_inactive(move)

    def fold_swizzle(self, here: Peephole) -> None:
        """An operand that a DPP move made is read from that move's source, with its swizzle."""
        user = here.instruction
        if user.modifiers and user.is_dpp:
            return
        refusals: dict[int, Reason] = {}
        for index, operand in enumerate(user.operands):
            if operand.bank != "v" or not (write := here.writer(operand)) or not is_dpp_move(move := write.instruction):
                continue
            here.aim(f"The move at line {move.line} is not folded into line {user.line}", move)
            try:
                self._check_move(here, write)
                crossed = self._check_exec(here, write)
                folded = fold(move, user, index, self.program.generation)
                if isinstance(folded, str):
                    raise Refusal("no-encoding", folded)
            except Refusal as refusal:
                refusals[move.id] = here.reason_against(refusal)
                continue
            if self.fetches_inactive(move) and "fi" not in folded.modifiers:
                folded = folded.changed(modifiers={**folded.modifiers, "fi": ""})
            here.replace(folded, self._describe_fold(here, move, folded, index, crossed), *refusals.values())
            if not here.drop_use(move.definitions[0], write):
                here.add_use(move.operands[0])
            return
        if refusals:
            here.note(*refusals.values())

    def _check_move(self, here: Peephole, write: Write) -> None:
        move = write.instruction
        source, swizzle, uses = move.operands[0], Swizzle.from_modifiers(move.modifiers), here.uses(move.definitions[0])
        name = describe_registers(source.mask)
        if not 0 <= here.place[0] - write.place[0] <= 1:
            raise Refusal("too-far", f"it is more than one block back, so lanes of {name} may have been reused")
        if swizzle.masks_lanes or not (self._values.by_temporary or swizzle.bound_ctrl or swizzle.is_dpp8):
            raise Refusal("partial-move", "it can leave some lanes of its result unwritten")
        if uses > self.most_dpp_uses:
            raise Refusal("many-uses", f"it has {uses} uses, and with more than {self.most_dpp_uses} that rarely pays")
        if source.mask == move.writes and uses > 1:
            raise Refusal("source-overwritten", f"it overwrites its own source {name}, and has to stay for other uses")
        if refusal := here.overwritten(source, write):
            refusal.words = f"its source {refusal.words}"
            raise refusal
        if sum(bool(operand.mask & move.writes) for operand in here.instruction.operands) > 1:
            raise Refusal("used-twice", "two operands read it, and only one can take the swizzle")

    def _check_exec(self, here: Peephole, write: Write) -> Instruction | None:
        """Returns the write of exec that the fold crosses, if there is one."""
        found = here.overwritten(self._exec, write)
        if found and not self.may_cross_exec_write(write.instruction):
            words = f"{found.words}, and without Fetch Inactive the lanes that are now off cannot be read"
            raise Refusal("exec-written", words, found.culprit, found.registers)
        return found.culprit if found else None

    def _describe_fold(
        self, here: Peephole, move: Instruction, folded: Instruction, index: int, exec_write: Instruction | None
    ) -> Reason:
        user = here.instruction
        uses, source = describe_uses(here.uses(move.definitions[0])), describe_registers(move.operand_reads)
        words = f"The move at line {move.line} ({uses}) is folded into line {user.line}: {source} is unchanged since."
        if index:
            renamed = f", which makes it {folded.name}" if folded.opcode is not user.opcode else ""
            words += f" Operands 1 and {index + 1} change places{renamed}."
        if exec_write and self.fetches_inactive(move):
            words += f" Line {exec_write.line} wrote exec, but Fetch Inactive reads the lanes that are now off."
        elif exec_write:
            words += f" Line {exec_write.line} wrote exec, so lanes that it turned off now read as 0."
        return Reason("folded", words, user, (move, exec_write) if exec_write else (move,), move.operand_reads)
