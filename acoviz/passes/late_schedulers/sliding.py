"""What both late schedulers do: slide the window over a block."""

from __future__ import annotations

from abc import abstractmethod
from functools import cache

from acoviz.dataflow import Scheduler
from acoviz.errors import PassError
from acoviz.ir import Instruction, Program
from acoviz.isa.opcodes import Format, Opcode, matches
from acoviz.isa.registers import EXEC_MASK
from acoviz.passes.exec_use import needs_exec
from acoviz.passes.late_schedulers.window import Node, Slots, Window

_SCALAR_WITH_EFFECTS = (
    "s_cbranch_* s_rfe_* s_setpc_b64 s_swappc_b64 s_call_b64 s_set_gpr_idx_* s_setvskip s_sendmsg_rtn_* s_*barrier* "
    "s_getreg_* s_setreg_* s_waitcnt_* s_subvector_loop_*"
)
_COUNT_INSTRUCTIONS = ("s_clause", "s_delay_alu")


@cache
def _only_computes(code: Opcode) -> bool:
    if code.is_salu:
        return code.format is not Format.SOPP and not matches(code.name, _SCALAR_WITH_EFFECTS)
    return code.is_valu or code.format is Format.VINTRP


class WindowScheduler(Scheduler[Window]):
    window_size = 16
    """How many instructions it sees at a time."""

    def __init__(self, program: Program):
        super().__init__(program)
        is_finished = program.unfinished or (program.compilation and not program.finished)
        if is_finished or any(each.opcode.name in _COUNT_INSTRUCTIONS for each in program.instructions):
            raise PassError(
                f"{self.name} cannot run on finished code, whose waits, delays and nops rely on its order",
                file=program.file,
                hint="Run it on acoviz.strip(program).",
            )

    def may_reorder(self, instruction: Instruction) -> bool:
        """Whether it may go wherever its registers allow. All other instructions keep their order."""
        return _only_computes(instruction.opcode)

    def may_overtake(self, instruction: Instruction) -> bool:
        """Whether one that keeps its order may still be placed before ALU instructions that it does not depend on."""
        return False

    @abstractmethod
    def _describe(self, window: Window, node: Node) -> tuple[str, str]: ...

    @abstractmethod
    def _prepare(self, window: Window, node: Node) -> None:
        """Fill in what this scheduler keeps for a node that has just entered."""

    def _fill(self, window: Window) -> None:
        for number in range(min(self.window_size, len(window.code))):
            self._refill(window, 1 << number)

    def _refill(self, window: Window, slot: Slots) -> None:
        window.entered += 1
        if window.entered > len(window.code):
            return
        instruction = window.code[window.entered - 1]
        reads = instruction.reads | EXEC_MASK if needs_exec(instruction) else instruction.reads
        node = Node(instruction, slot, reads, instruction.writes)
        if self.may_reorder(instruction):
            window.enter(node)
        else:
            window.enter_fixed(node, may_overtake=self.may_overtake(instruction))
        self._prepare(window, node)
