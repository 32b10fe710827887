"""The order in which blocks stand in memory."""

from __future__ import annotations

from acoviz.ir import Program


def rotated_latches(program: Program) -> dict[int, int]:
    """By loop header, the latch that ACO's assembler puts in front of it, so that the loop needs no jump back."""
    blocks = program.blocks
    return {
        header: pred
        for header, block in enumerate(blocks)
        if "loop-header" in block.kinds and "loop-latch" not in block.kinds
        for pred in block.linear_preds
        if pred > header and "loop-latch" in blocks[pred].kinds
    }


def memory_order(program: Program) -> list[int]:
    """Assembly is in this order already."""
    latches = rotated_latches(program)
    moved = set(latches.values())
    order = []
    for block in range(len(program.blocks)):
        if block in latches:
            order.append(latches[block])
        if block not in moved:
            order.append(block)
    return order
