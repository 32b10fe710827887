"""Moves a load up its block, as far as registers, memory and barriers allow.

The load takes along the arithmetic that it depends on, and the loads before it that the same wait finishes. It never
overtakes an operation of its own queue, so each wait that it passes keeps its meaning with a count raised by one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import Flag, auto
from typing import NamedTuple

from acoviz.ir import Instruction, Program
from acoviz.ir.waits import counts_of
from acoviz.isa.counters import X, counter_limits, encode_wait
from acoviz.isa.immediates import decode_clause
from acoviz.isa.opcodes import Format, matches
from acoviz.isa.queues import ORDERS_MEMORY
from acoviz.isa.registers import EXEC_MASK, NULL_MASK, RegisterMask, register_name, registers_in
from acoviz.queues.finishing import Finishing
from acoviz.queues.operations import Role

_MOST_HELPERS = 6
"""Of the instructions that compute a load's address, for each load."""
_FIXED = "s_getpc_* s_set_vgpr_msb s_round_mode s_denorm_mode s_setvskip"
"""Besides those that order memory: they change what other instructions mean, or depend on their own address."""


class Space(Flag):
    MEMORY = auto()
    LDS = auto()


_NOWHERE = Space(0)


class Hoist(NamedTuple):
    loads: tuple[Instruction, ...]
    helpers: tuple[Instruction, ...]
    """The arithmetic that moves with them."""
    distance: int
    """How many instructions the last load passes. 0 if it cannot move."""
    obstacle: str
    """What keeps them from going farther, as a clause."""
    result: Program | None
    passed: Sequence[Instruction] = ()


def _touches(instruction: Instruction, finishing: Finishing) -> tuple[Space, Space]:
    """Where it reads, and where it writes."""
    code = instruction.opcode
    operations = finishing.operations.get(instruction.id, ())
    if not operations or code.is_export or "lane_shuffle" in code.traits:
        return _NOWHERE, _NOWHERE
    if any(each.role is Role.LOAD_INTO_LDS for each in operations):
        return Space.MEMORY, Space.LDS
    if "from_lds" in code.traits:
        return Space.LDS, Space.MEMORY
    in_lds = code.is_ds or code.format is Format.LDSDIR
    space = Space.MEMORY | Space.LDS if code.format is Format.FLAT else Space.LDS if in_lds else Space.MEMORY
    if any(each.role is Role.LOAD and each.writes for each in operations):
        return space, _NOWHERE
    if code.is_ds or "store" in code.traits:
        return space, space
    return Space.MEMORY | Space.LDS, Space.MEMORY | Space.LDS


def _is_fence(instruction: Instruction, finishing: Finishing) -> bool:
    """An atomic or a coherent load may take a lock, and a cache control or message may publish what others wrote."""
    operations = finishing.operations.get(instruction.id, ())
    if "lane_shuffle" in instruction.opcode.traits:
        return False
    return not instruction.opcode.traits.isdisjoint(("atomic", "cache", "barrier")) or any(
        each.role is Role.CONTROL or (each.role is Role.LOAD and each.ordering and each.writes) for each in operations
    )


def can_move(instruction: Instruction, finishing: Finishing) -> bool:
    operations = [each for each in finishing.operations.get(instruction.id, ()) if each.queue.counter is not X]
    is_load = len(operations) == 1 and operations[0].role in (Role.LOAD, Role.LOAD_INTO_LDS)
    return is_load and instruction.opcode.known and not _is_fence(instruction, finishing)


class _Group:
    """The instructions that move, last first."""

    def __init__(self, load: Instruction, wait: Instruction, finishing: Finishing):
        self._finishing = finishing
        self.queue = finishing.operations[load.id][0].queue
        self._finished_with_it = {each.instruction.id for each in finishing.issues(wait)}
        self.members: list[Instruction] = []
        self._loads = 0
        self._reads = self._writes = 0
        self._loads_from = self._stores_to = _NOWHERE
        self.add(load)

    def add(self, instruction: Instruction) -> None:
        self.members.append(instruction)
        self._loads += instruction.id in self._finishing.operations
        self._reads |= instruction.reads & ~NULL_MASK
        self._writes |= instruction.writes & ~NULL_MASK
        loads_from, stores_to = _touches(instruction, self._finishing)
        self._loads_from |= loads_from
        self._stores_to |= stores_to

    def takes_along(self, other: Instruction) -> bool:
        if operations := self._finishing.operations.get(other.id):
            alike = operations[0].queue is self.queue and other.id in self._finished_with_it
            return alike and can_move(other, self._finishing) and not other.writes & self._reads
        code = other.opcode
        is_arithmetic = (
            (code.is_valu or code.is_salu) and code.cost != "wmma" and code.format is not Format.VINTERP_INREG
        )
        has_room = len(self.members) - self._loads < _MOST_HELPERS * self._loads
        feeds = other.writes & self._reads and not other.writes & EXEC_MASK
        return bool(is_arithmetic and has_room and feeds and not _stays(other))

    def obstacle(self, other: Instruction) -> str:
        """Why the group cannot pass an instruction, or nothing."""
        at = f"the {other.mnemonic} at line {other.line}"
        if "barrier" in other.opcode.traits or other.name.startswith("p_barrier"):
            return f"the barrier at line {other.line} comes first"
        if _is_fence(other, self._finishing):
            return f"{at} orders memory"
        if _stays(other):
            return f"no move past {at} is tried"
        if other.id in self._finishing.counts:
            if self._finishing.may_finish_unseen(other):
                return f"the wait at line {other.line} may be for code that is not in the text"
            for earlier, _ in self._finishing.issues(other):
                if self._depends_on(earlier) or _is_fence(earlier, self._finishing):
                    return (
                        f"the wait at line {other.line} must first finish the {earlier.mnemonic} at line {earlier.line}"
                    )
        if (
            any(each.queue is self.queue for each in self._finishing.operations.get(other.id, ()))
            and self.queue.in_order
        ):
            return f"{at} is ahead in the same queue"
        if needed := other.writes & self._reads:
            return f"{at} sets {_first_name(needed)}"
        if in_use := (other.reads | other.writes) & self._writes:
            return f"{at} still uses {_first_name(in_use)}"
        return f"{at} may touch the same memory" if self._shares_memory(other) else ""

    def _depends_on(self, earlier: Instruction) -> bool:
        """Whether the group needs an operation to have finished."""
        operations = self._finishing.operations[earlier.id]
        registers = any(op.writes & (self._reads | self._writes) or op.holds & self._writes for op in operations)
        return registers or self._shares_memory(earlier)

    def _shares_memory(self, other: Instruction) -> bool:
        loads_from, stores_to = _touches(other, self._finishing)
        return bool(stores_to & (self._loads_from | self._stores_to) or loads_from & self._stores_to)


def _stays(instruction: Instruction) -> bool:
    code = instruction.opcode
    if code.name == "s_clause":
        return False  # `_with_whole_clauses` sees to it
    if not code.known or code.cost == "branch" or "end" in code.traits:
        return True
    relocated = any("@" in operand.constant for operand in instruction.operands)
    return relocated or matches(code.name, ORDERS_MEMORY) or matches(code.name, _FIXED)


def _first_name(registers: RegisterMask) -> str:
    return register_name(next(iter(registers_in(registers))))


def hoist(program: Program, finishing: Finishing, load: Instruction, wait: Instruction) -> Hoist:
    """For a load that `can_move`. The result still has to be checked for hazards."""
    block, position = program.places[load.id]
    code = program.blocks[block].instructions
    group = _Group(load, wait, finishing)
    obstacle = f"its block starts at line {code[0].line}, and no move out of a block is tried"
    if not program.flow.preds[block]:
        obstacle = f"the code starts at line {code[0].line}"
    place, distance = position, 0
    moving: list[Instruction] = [load]
    for earlier in range(position - 1, -1, -1):
        other = code[earlier]
        if group.takes_along(other):
            group.add(other)
        elif reason := group.obstacle(other):
            obstacle = reason
            break
        elif other.name not in ("s_clause", "s_delay_alu", "s_nop", "s_waitcnt_depctr"):
            # Who joins after the last instruction that is passed is in place already.
            place, moving, distance = earlier, group.members[::-1], distance + 1
    moving = moving if distance else group.members[::-1]
    loads = tuple(each for each in moving if each.id in finishing.operations)
    helpers = tuple(each for each in moving if each.id not in finishing.operations)
    if not distance:
        return Hoist(loads, helpers, 0, obstacle, None)
    passed = list(_passed(program, finishing, code[place : position + 1], moving))
    new = _with_whole_clauses([*code[:place], *moving, *passed, *code[position + 1 :]], code)
    blocks = [new if index == block else each.instructions for index, each in enumerate(program.blocks)]
    return Hoist(loads, helpers, distance, obstacle, program.with_code(blocks), passed)


def _passed(
    program: Program, finishing: Finishing, span: Sequence[Instruction], moving: Sequence[Instruction]
) -> Iterator[Instruction]:
    """What stays behind. A wait now lets those loads stay in flight that used to come after it."""
    moved = {each.id for each in moving}
    loads = [each for each in moving if each.id in finishing.operations]
    queue, later = finishing.operations[loads[0].id][0].queue, len(loads)
    for instruction in span:
        if instruction.id in moved:
            later -= instruction.id in finishing.operations
            continue
        counts = counts_of(instruction, program.generation) or {}
        queues = {each.operation.queue for each in finishing.issues(instruction)}
        if (
            queue.counter in counts
            and queue.in_order
            and all(q is queue or q.counter is not queue.counter for q in queues)
        ):
            count = min(counts[queue.counter] + later, counter_limits(program.generation)[queue.counter] - 1)
            imm = encode_wait(instruction.name, {**counts, queue.counter: count}, program.generation)
            instruction = program.spell(instruction.changed(imm=imm))
        yield instruction


def _with_whole_clauses(new: Sequence[Instruction], old: Sequence[Instruction]) -> list[Instruction]:
    """An `s_clause` follows its instructions if they are still together, and goes if they are not."""
    code = [each for each in new if each.name != "s_clause"]
    ids = [each.id for each in code]
    position = {number: n for n, number in enumerate(ids)}
    heads = {}
    for n, clause in enumerate(old):
        if clause.name == "s_clause":
            members = [each.id for each in old[n + 1 : n + 1 + decode_clause(clause.imm)]]
            if members and ids[position.get(members[0], 0) :][: len(members)] == members:
                heads[members[0]] = clause
    return [part for each in code for part in ((heads[each.id], each) if each.id in heads else (each,))]
