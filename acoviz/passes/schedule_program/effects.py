"""What keeps two instructions in their order when no temporary does: exec, barriers, memory and messages."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from acoviz.ir import Instruction, Program
from acoviz.isa.immediates import MESSAGE_GS_DONE, MESSAGE_ID_MASK, MESSAGE_ORDERED_PS_DONE
from acoviz.isa.opcodes import Format, Opcode
from acoviz.isa.registers import EXEC_MASK
from acoviz.passes.exec_use import needs_exec
from acoviz.passes.insert_waitcnt.barriers import Scope, sync_of
from acoviz.passes.liveness import Footprint
from acoviz.passes.liveness.temporaries import Temporaries
from acoviz.passes.schedule_program.search import Obstacle

_NONE: frozenset[str] = frozenset()
_MEMORY = frozenset({"buffer", "image"})
"""The storage classes that may be the same memory."""
_KEPT_BEHIND_CONTROL_BARRIERS = frozenset({"buffer", "image", "shared", "task_payload"})
_BUFFER_DESCRIPTOR = 4
_ROLES = {
    "exp": "export",
    "p_dual_src_export_gfx11": "export",
    "p_spill": "spill",
    "p_reload": "spill",
    "s_sendmsg": "message",
    "p_barrier_signal": "signal",
    "p_barrier_wait": "wait",
    # Lanes should end, and overlapping pixels be let in, as early as they can; they should be waited for late.
    "p_exit_early_if_not": "never down",
    "p_pops_gfx9_ordered_section_done": "never down",
    "p_pops_gfx9_add_exiting_wave_id": "never up",
    "s_wait_event": "never up",
}
_BY_PRECEDENCE = (Obstacle.FIXED, Obstacle.EXEC, Obstacle.BARRIER, Obstacle.LDS_ALIASING, Obstacle.ALIASING)


class Effects(NamedTuple):
    """All that matters of an instruction here. Sets are of storage classes, such as `buffer` and `shared`."""

    needs_exec: bool
    writes_exec: bool
    role: str = ""
    ordered: frozenset[str] = _NONE
    """What it accesses without ACO's mark `reorder`."""
    is_scalar: bool = False
    visible: frozenset[str] = _NONE
    """What it accesses that other lanes may see."""
    acquires: frozenset[str] = _NONE
    releases: frozenset[str] = _NONE
    is_fence: bool = False
    """A barrier for some storage class."""
    is_atomic: bool = False
    is_control: bool = False
    """It meets other waves or lets them start."""


def conflict(mover: Effects, other: Effects, *, sinks: bool) -> Obstacle | None:
    """Why an instruction may not move down past another, or up past it."""
    if mover.role == ("never down" if sinks else "never up"):
        return Obstacle.FIXED
    if (mover.writes_exec and other.needs_exec) or (other.writes_exec and (mover.needs_exec or mover.writes_exec)):
        return Obstacle.EXEC
    if mover.role == "export" or mover.role == other.role in ("spill", "message"):
        return Obstacle.ORDER
    if {mover.role, other.role} == {"signal", "wait"} or _fenced(*((mover, other) if sinks else (other, mover))):
        return Obstacle.BARRIER
    common = mover.ordered & (other.ordered | _MEMORY if other.ordered & _MEMORY else other.ordered)
    if common and mover.is_scalar == other.is_scalar:
        return Obstacle.LDS_ALIASING if "shared" in common else Obstacle.ALIASING
    return None


def _fenced(first: Effects, second: Effects) -> bool:
    """Whether the memory model needs the first to stay before the second."""
    if first.acquires & second.visible or first.visible & second.releases:
        return True
    if second.is_fence and (first.is_fence or first.acquires):
        return True
    if second.is_fence and second.acquires and (first.is_control or first.is_atomic):
        return True
    if first.is_fence and (second.releases or (first.releases and (second.is_control or second.is_atomic))):
        return True
    return first.is_control and bool(second.visible & _KEPT_BEHIND_CONTROL_BARRIERS)


class Conflicts:
    """Gives each different `Effects` of a program one bit, so that a set of instructions is one number."""

    def __init__(self, program: Program, temporaries: Temporaries):
        self._program, self._temporaries = program, temporaries
        self._bits: dict[Effects, int] = {}
        self._bit_by_id: dict[int, int] = {}
        self._found: dict[tuple[int, int, bool], list[tuple[Obstacle, int]]] = {}
        self.exec_writers = 0
        """The bits, so far, of those that write exec."""

    def bit(self, instruction: Instruction) -> int:
        if (bit := self._bit_by_id.get(instruction.id)) is None:
            bit = self._bit_by_id[instruction.id] = self._bit_for(self._effects(instruction))
        return bit

    def of_arithmetic(
        self, blocks: Sequence[Sequence[Footprint]], is_fixed: Callable[[Instruction], bool]
    ) -> dict[Footprint, int]:
        """The bit of each instruction that only computes. That is most of them, and at most exec can hold them."""
        plain, found = [self._bit_for(Effects(needs, False)) for needs in (False, True)], {}
        for block in blocks:
            for each in block:
                instruction = each.needs.instruction
                computes = instruction.definitions and _only_computes(instruction.opcode)
                if computes and not (instruction.writes & EXEC_MASK or is_fixed(instruction)):
                    found[each] = plain[needs_exec(instruction)]
        return found

    def _bit_for(self, effects: Effects) -> int:
        bit = self._bits.setdefault(effects, 1 << len(self._bits))
        if effects.writes_exec:
            self.exec_writers |= bit
        return bit

    def between(self, mover: int, others: int, sinks: bool) -> list[tuple[Obstacle, int]]:
        """Each obstacle to a move, the gravest first, with the bits of the others that cause it."""
        if (found := self._found.get((mover, others, sinks))) is None:
            moving, causes = [*self._bits][mover.bit_length() - 1], dict.fromkeys((*_BY_PRECEDENCE, Obstacle.ORDER), 0)
            for effects, bit in self._bits.items():
                if bit & others and (obstacle := conflict(moving, effects, sinks=sinks)):
                    causes[obstacle] |= bit
            found = self._found[mover, others, sinks] = [(each, bits) for each, bits in causes.items() if bits]
        return found

    def _effects(self, instruction: Instruction) -> Effects:
        code, sync = instruction.opcode, sync_of(instruction)
        plain = Effects(needs_exec(instruction), bool(instruction.writes & EXEC_MASK), _ROLES.get(code.name, ""))
        storage, semantics = frozenset(sync.storage), sync.semantics
        if code.is_smem and self._reads_buffer(instruction) and (not storage or "private" in semantics):
            # ACO finds that its schedules are better when these keep their order.
            storage, semantics = storage | {"buffer"}, semantics - {"reorder"} | {"private"}
        is_barrier = code.format is Format.PSEUDO_BARRIER
        if not (storage or is_barrier):
            return plain._replace(is_control=True) if self._lets_waves_start(instruction) else plain
        fenced = plain._replace(
            acquires=storage if "acquire" in semantics else _NONE, releases=storage if "release" in semantics else _NONE
        )
        if is_barrier:
            return fenced._replace(is_fence=bool(storage), is_control=sync.exec_scope > Scope.INVOCATION)
        return fenced._replace(
            ordered=_NONE if "reorder" in semantics else storage,
            is_scalar=code.is_smem,
            visible=_NONE if "private" in semantics else storage,
            is_atomic="atomic" in semantics and "private" not in semantics,
        )

    def _reads_buffer(self, scalar: Instruction) -> bool:
        return bool(scalar.operands) and self._temporaries[scalar.operands[0].temp or 0].sgprs == _BUFFER_DESCRIPTOR

    def _lets_waves_start(self, instruction: Instruction) -> bool:
        has = self._program.target.has
        if instruction.opcode.is_export:
            return has.early_position_exports and export_target(instruction) in ("pos", "prim")
        if instruction.name == "s_sendmsg":
            message = instruction.imm & MESSAGE_ID_MASK
            return message == MESSAGE_ORDERED_PS_DONE or (message == MESSAGE_GS_DONE and not has.dealloc_message)
        return instruction.name == "p_pops_gfx9_add_exiting_wave_id"


@cache
def _only_computes(code: Opcode) -> bool:
    return (code.is_valu or code.is_salu or code.format in (Format.PSEUDO, Format.VINTRP)) and code.name not in _ROLES


def export_target(export: Instruction) -> str:
    """`pos` or `prim`, or nothing for any other."""
    return next((name.rstrip("0123456789") for name in export.modifiers if name.startswith(("pos", "prim"))), "")
