"""The loops of a program, with the blocks that ACO counts as theirs."""

from __future__ import annotations

from typing import NamedTuple

from acoviz.ir import Program, Stage


class WeightedLoop(NamedTuple):
    header: int
    blocks: frozenset[int]
    """In ACO's IR, also those that end in a break."""
    continuing: frozenset[int]
    """The blocks from which lanes go round again."""


def loops_of(program: Program) -> dict[int, WeightedLoop]:
    """By header."""
    if program.stage is Stage.ASM:
        return {header: WeightedLoop(header, body, body) for header, body in program.flow.loops.items()}
    marked = {index for index, block in enumerate(program.blocks) if "loop-header" in block.kinds}
    return {header: _printed_loop(header, program) for header in sorted(marked | program.flow.loops.keys())}


def _printed_loop(header: int, program: Program) -> WeightedLoop:
    """ACO prints a loop in one stretch, but leaves out its exit block if that is empty."""
    blocks, preds = program.blocks, program.flow.preds
    end = max([header, *preds[header]]) + 1
    while (
        end < len(blocks)
        and blocks[end].kinds.isdisjoint(("loop-exit", "top-level", "discard_early_exit"))
        and blocks[end].kinds
        and all(header <= pred < end for pred in preds[end])
    ):
        end += 1
    continuing = {pred for pred in blocks[header].logical_preds if pred >= header}
    for block in range(end - 1, header, -1):
        if block in continuing:
            continuing.update(blocks[block].logical_preds)
    return WeightedLoop(header, frozenset(range(header, end)), frozenset(continuing))
