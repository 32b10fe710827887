"""How often each block is guessed to run, from its depth in loops and ifs.

ACO knows these depths from the source. Its print leaves them out, along with empty blocks, so they are worked
out again here: a block is in the scopes that all its predecessors share, and in a new one if it heads a loop
or is one arm of a branch.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import reduce

from acoviz.ir import Program
from acoviz.isa.registers import EXEC_MASK
from acoviz.statistics.loops import WeightedLoop

# ACO's guesses.
_ROUNDS = (8, 4, 2)
"""Of a loop, by its depth. Deeper ones have the last."""
_UNIFORM_ARM = 0.5
_DIVERGENT_ARM = 0.75
_ARM_WITH_NO_LANES = 0.25
_LEAST, _MOST = 1e-30, 1e30
"""Keep the arithmetic finite at any depth."""


@dataclass(frozen=True, eq=False)
class _Scope:
    outer: _Scope | None = None
    depth: int = 0
    frequency: float = 1
    loop: WeightedLoop | None = None
    """The innermost loop around it, and (in `outside_loop`) the scope around that."""
    outside_loop: _Scope | None = None
    loop_depth: int = 0

    def arm(self, share: float) -> _Scope:
        frequency = max(self.frequency * share, _LEAST)
        return _Scope(self, self.depth + 1, frequency, self.loop, self.outside_loop, self.loop_depth)

    def body_of(self, loop: WeightedLoop) -> _Scope:
        frequency = min(self.frequency * _ROUNDS[min(self.loop_depth, len(_ROUNDS) - 1)], _MOST)
        return _Scope(self, self.depth + 1, frequency, loop, self, self.loop_depth + 1)

    def on_the_way_to(self, block: int) -> _Scope:
        scope = self
        while scope.loop and scope.outside_loop and block not in scope.loop.blocks:
            scope = scope.outside_loop
        return scope

    def shared_with(self, other: _Scope) -> _Scope:
        ours = self
        while ours is not other:
            ours, other = (ours.outer or ours, other) if ours.depth > other.depth else (ours, other.outer or other)
        return ours


def frequencies_of(program: Program, loops: Mapping[int, WeightedLoop]) -> list[float]:
    top = _Scope()
    scopes: dict[int, _Scope] = {}

    def shared(preds: Iterable[int], index: int) -> _Scope:
        return reduce(_Scope.shared_with, [scopes[p].on_the_way_to(index) for p in preds] or [top])

    for index in program.flow.order:
        block = program.blocks[index]
        preds = [pred for pred in block.logical_preds or block.linear_preds if pred in scopes]
        # Nothing leads to the padding in front of a loop, so it says nothing about what follows.
        preds = [pred for pred in preds if pred == 0 or program.flow.preds[pred]] or preds
        if "invert" in block.kinds:
            preds += _branch_of_invert(index, program)
        scope = top if _is_discard(index, program) or "top-level" in block.kinds else shared(preds, index)
        if len(preds) == 1 and scope is scopes[preds[0]] and _is_arm(index, preds[0], scope.loop, program):
            scope = scope.arm(_share_of_arm(index, preds[0], program))
        scopes[index] = scope.body_of(loops[index]) if index in loops else scope
    return [scopes[index].frequency for index in range(len(program.blocks))]


def _is_discard(index: int, program: Program) -> bool:
    """The way out for a wave whose pixels are all discarded. Disassembly shows only an empty export, at the end."""
    block = program.blocks[index]
    if block.kinds or index != len(program.blocks) - 1 or index - 1 in block.linear_preds:
        return "discard_early_exit" in block.kinds
    others = [each for each in block.instructions if not each.opcode.is_salu]
    return bool(others) and all(each.opcode.is_export and not each.operand_reads for each in others)


def _branch_of_invert(invert: int, program: Program) -> list[int]:
    """The block that switches exec between the arms has no logical edges, but the one after it has."""
    following = program.blocks[invert + 1].logical_preds if invert + 1 < len(program.blocks) else ()
    return [pred for pred in following if "branch" in program.blocks[pred].kinds and pred < invert][-1:]


def _is_arm(index: int, branch: int, loop: WeightedLoop | None, program: Program) -> bool:
    block = program.blocks[index]
    if not block.kinds.isdisjoint(("merge", "invert", "top-level")) or _is_discard(index, program):
        return False
    successors = (program.flow.logical_succs if block.logical_preds else program.flow.linear_succs)[branch]
    others = [s for s in successors if s != index and not _is_discard(s, program)]
    # What follows `if (...) break;` is the rest of the loop, not an else.
    if loop and index in loop.continuing and loop.continuing.isdisjoint(others):
        return False
    return bool(others)


def _share_of_arm(index: int, branch: int, program: Program) -> float:
    kinds = program.blocks[branch].kinds
    if kinds:
        divergent = not kinds.isdisjoint(("branch", "invert"))
    else:
        divergent = any(each.targets and each.reads & EXEC_MASK for each in program.blocks[branch].instructions[-2:])
    if not divergent:
        return _UNIFORM_ARM
    return _DIVERGENT_ARM if program.blocks[index].logical_preds else _ARM_WITH_NO_LANES
