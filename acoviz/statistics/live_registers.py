"""Register demand in finished code, which has no temporaries: the registers that hold a value which is read later."""

from __future__ import annotations

from collections.abc import Iterator

from acoviz.ir import Block, Program
from acoviz.ir.capacity import Registers
from acoviz.isa.registers import SGPR_COUNT, VCC_MASK, VECTOR_MASK, RegisterMask, span

_SGPRS = span(0, SGPR_COUNT) | VCC_MASK


def live_registers(program: Program) -> Iterator[Registers]:
    """For each instruction: those live before it, or those live after it with its results, whichever are more."""
    flow, blocks = program.flow, program.blocks
    summaries = [_read_and_written(block) for block in blocks]
    at_end: list[RegisterMask] = [0] * len(blocks)
    work = flow.worklist(range(len(blocks)), backward=True)
    for index in work:
        read_first, written = summaries[index]
        at_start = read_first | at_end[index] & ~written
        for pred in blocks[index].linear_preds:
            if at_start & ~at_end[pred]:
                at_end[pred] |= at_start
                work.add(pred)
    for block, live in zip(blocks, at_end, strict=True):
        found = []
        for instruction in reversed(block.instructions):
            after, live = live | instruction.writes, live & ~instruction.writes | instruction.reads
            counts = (max((after & bank).bit_count(), (live & bank).bit_count()) for bank in (VECTOR_MASK, _SGPRS))
            found.append(Registers(*counts))
        yield from reversed(found)


def _read_and_written(block: Block) -> tuple[RegisterMask, RegisterMask]:
    read_first = written = 0
    for instruction in block.instructions:
        read_first |= instruction.reads & ~written
        written |= instruction.writes
    return read_first, written
