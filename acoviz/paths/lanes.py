"""Follows one lane of a vector operation through the writes to exec.

A load writes only the lanes that were active when it was issued, and compilers let the else-side of a branch use a
register that the then-side is still loading. So each operation is followed for one lane that it may write, in two
cases: the lane is active now, or it is not. Each case knows that lane's bit of some scalar registers. An unknown bit
splits a case in two, and cases that agree on exec merge again.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

from acoviz.ir import Instruction, Operand, Program
from acoviz.isa.opcodes import Opcode
from acoviz.isa.queues import MASK_FUNCTIONS, BitFunction
from acoviz.isa.registers import EXEC, EXEC_MASK, SCALAR_MASK, RegisterMask

EXEC_BIT = 1 << EXEC
"""A lane mask is known by its first register."""
_ZERO, _ONES, _UNKNOWN = 0, -1, -2
"""Sources that are no register."""


class FollowedLane(NamedTuple):
    ones: RegisterMask
    """The masks that are known to include the lane."""
    zeros: RegisterMask
    within: RegisterMask
    """The masks that include no lane but the operation's."""
    sure: bool
    """Whether on some path the active lanes and the operation's are sure to meet, whatever the conditions were."""
    moved: bool
    """Whether exec has been written since the operation, on every path."""

    @lru_cache(maxsize=4096)  # noqa: B019  so that entries keep sharing their lanes
    def join(self, other: FollowedLane) -> FollowedLane:
        known = self.ones & other.ones, self.zeros & other.zeros, self.within & other.within
        return FollowedLane(*known, self.sure or other.sure, self.moved and other.moved)


class MaskStep(NamedTuple):
    """What an instruction does to lane masks."""

    destroys: RegisterMask
    function: BitFunction | None = None
    first: int = _UNKNOWN
    second: int = _UNKNOWN
    results: RegisterMask = 0
    old_exec: RegisterMask = 0
    """Where `saveexec` leaves it."""

    def stays_within(self, masks: RegisterMask) -> bool:
        """Whether the result has no lane that all of `masks` lack."""
        return self.function is not None and not any(
            self.function(a, b, unknown) for a, b, unknown in self.inputs(0, masks)
        )

    def includes(self, masks: RegisterMask) -> bool:
        """Whether the result has every lane that all of `masks` have."""
        return self.function is not None and all(
            self.function(a, b, unknown) for a, b, unknown in self.inputs(masks, 0)
        )

    def inputs(self, ones: RegisterMask, zeros: RegisterMask) -> list[tuple[int, int, int]]:
        choices = product(_bits(self.first, ones, zeros), _bits(self.second, ones, zeros), (0, 1))
        return [choice for choice in choices if choice[0] == choice[1] or not 0 < self.first == self.second]


def _bits(source: int, ones: RegisterMask, zeros: RegisterMask) -> tuple[int, ...]:
    if source <= 0:
        return {_ZERO: (0,), _ONES: (1,), _UNKNOWN: (0, 1)}[source]
    return (1,) if source & ones else (0,) if source & zeros else (0, 1)


def _source(operand: Operand) -> int:
    if operand.reg is not None:
        return 1 << operand.reg
    return {0: _ZERO, -1: _ONES, 2**64 - 1: _ONES}.get(operand.value if operand.value is not None else 1, _UNKNOWN)


@cache
def mask_form(code: Opcode, wave_size: int) -> tuple[BitFunction, str] | None:
    """For a bit operation as wide as the wave: its function, and `_saveexec`, `_wrexec` or nothing."""
    found = re.fullmatch(rf"s_([a-z0-9]+)(_saveexec|_wrexec|)_b{wave_size}", code.name)
    return (MASK_FUNCTIONS[found[1]], found[2]) if found and found[1] in MASK_FUNCTIONS else None


def mask_step(instruction: Instruction, wave_size: int) -> MaskStep:
    written = instruction.writes & SCALAR_MASK
    destroys = written | written >> 1 if wave_size == 64 else written
    form = mask_form(instruction.opcode, wave_size)
    if form and instruction.definitions and instruction.operands and instruction.definitions[0].reg is not None:
        function, suffix = form
        result, (first, second, *_) = 1 << instruction.definitions[0].reg, [*map(_source, instruction.operands), _ZERO]
        if suffix == "_saveexec":
            return MaskStep(destroys, function, first, EXEC_BIT, EXEC_BIT, result)
        if suffix:
            return MaskStep(destroys, function, first, EXEC_BIT, EXEC_BIT | result)
        return MaskStep(destroys, function, first, second, result)
    if not written & EXEC_MASK or not destroys & EXEC_BIT:
        return MaskStep(destroys)
    # v_cmpx can only switch lanes off.
    return MaskStep(
        destroys, MASK_FUNCTIONS["and"], EXEC_BIT if instruction.opcode.is_valu else _ONES, results=EXEC_BIT
    )


@lru_cache(maxsize=4096)
def after_step(lane: FollowedLane, step: MaskStep) -> tuple[FollowedLane, ...]:
    """The cases that one case becomes: at most one with the lane active, and one with it inactive."""
    kept = ~step.destroys
    if step.function is None:
        return (FollowedLane(lane.ones & kept, lane.zeros & kept, lane.within & kept, lane.sure, lane.moved),)
    within = lane.within & kept
    within |= step.results * step.stays_within(lane.within) | step.old_exec * bool(lane.within & EXEC_BIT)
    sure, moved = (bool(within & EXEC_BIT), True) if step.results & EXEC_BIT else (lane.sure, lane.moved)
    cases: dict[bool, FollowedLane] = {}
    for a, b, unknown in step.inputs(lane.ones, lane.zeros):
        known = [lane.zeros, lane.ones]
        known[a] |= max(step.first, 0)
        known[b] |= max(step.second, 0)
        known = [masks & kept for masks in known]
        known[step.function(a, b, unknown)] |= step.results
        known[b] |= step.old_exec
        case, active = FollowedLane(known[1], known[0], within, sure, moved), bool(known[1] & EXEC_BIT)
        cases[active] = case.join(cases.get(active, case))
    return tuple(cases.values())


@lru_cache(maxsize=4096)
def enclosing_after(enclosing: tuple[RegisterMask, ...], step: MaskStep) -> tuple[RegisterMask, ...]:
    """Updates the saved copies of exec that include the active lanes, which are listed from the outermost.

    Control flow is taken to be nested: a copy holds until exec goes back to an older one, or turns to other lanes.
    """
    narrows = step.stays_within(EXEC_BIT)
    if step.results & EXEC_BIT and not narrows:
        outer = [depth for depth, mask in enumerate(enclosing, 1) if step.stays_within(mask)]
        if outer or (EXEC_BIT in (step.first, step.second) and not step.includes(EXEC_BIT)):
            enclosing = enclosing[: max(outer, default=0)]
    kept = tuple(mask for mask in enclosing if not mask & step.destroys)
    if step.old_exec:
        return (*kept, step.old_exec) if narrows else kept
    is_copy = step.function is MASK_FUNCTIONS["mov"] and step.first in (EXEC_BIT, *enclosing[-1:])
    return (*kept, step.results) if is_copy and step.results != EXEC_BIT else kept


def leaves_no_lanes(program: Program, source: int, target: int) -> bool:
    """Whether an edge is taken only when exec is zero."""
    code = program.blocks[source].instructions
    name = code[-1].name if code else ""
    if name == "s_cbranch_execz":
        return target != source + 1
    return name == "s_cbranch_execnz" and target == source + 1 and len(program.flow.linear_succs[source]) > 1


def then_side_ends(program: Program, block: int) -> Sequence[int]:
    """For a block between the two sides of a divergent branch: the predecessors that have run the then-side."""
    first, *others = sorted(program.blocks[block].linear_preds) or [block]
    skips = bool(others) and first < block and leaves_no_lanes(program, first, block)
    return others if skips and _turns_to_other_lanes(program.blocks[block].instructions, program.wave_size) else ()


@cache
def _can_invert(code: Opcode, wave_size: int) -> bool:
    """Whether switching a lane on in its sources can switch it off in its result."""
    if not (form := mask_form(code, wave_size)):
        return False
    return any(form[0](0, b, 0) > form[0](1, b, 0) or form[0](b, 0, 0) > form[0](b, 1, 0) for b in (0, 1))


def _turns_to_other_lanes(code: Sequence[Instruction], wave_size: int) -> bool:
    """Whether code switches exec from the then-side of a branch to its else-side.

    That is, whether it inverts the exec bit of a lane that all the masks from before it include.
    """
    if not any(_can_invert(each.opcode, wave_size) for each in code):
        return False
    scalar = [each for each in code if each.writes & SCALAR_MASK]
    while scalar and not scalar[-1].writes & EXEC_MASK:
        scalar.pop()
    return _inverts_exec(tuple(mask_step(each, wave_size) for each in scalar))


@lru_cache(maxsize=4096)
def _inverts_exec(steps: tuple[MaskStep, ...]) -> bool:
    for was_active in (False, True):
        start = FollowedLane(~EXEC_BIT | EXEC_BIT * was_active, EXEC_BIT * (not was_active), 0, sure=False, moved=False)
        cases = {start}
        for step in steps:
            cases = {case for lane in cases for case in after_step(lane, step)}
        if not all((case.zeros if was_active else case.ones) & EXEC_BIT for case in cases):
            return False
    return True
