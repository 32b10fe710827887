"""Tells a load whose result nothing reads. It is better removed than waited for."""

from __future__ import annotations

from acoviz.ir import Instruction, Program
from acoviz.isa.queues import Queue
from acoviz.isa.registers import EXEC_MASK, VECTOR_MASK, RegisterMask
from acoviz.paths.slices import may_write_anything
from acoviz.queues.traffic import Traffic
from acoviz.wording import name_lines


def is_unread(program: Program, load: Instruction) -> bool:
    """Once exec has changed, a write to a VGPR may leave some lanes of the result."""
    block, position = program.places[load.id]
    work: list[tuple[int, int, RegisterMask, RegisterMask]] = [(block, position + 1, load.writes, 0)]
    seen = set()
    for block, start, left, kept in work:
        code = program.blocks[block].instructions
        for each in code[start:]:
            if each.reads & left or may_write_anything(each.opcode) or "movrel" in each.name:
                return False
            is_partial = each.is_dpp or each.is_sdwa or any(result.bytes % 4 for result in each.definitions)
            if not (left := left & ~(0 if is_partial else each.writes & ~kept)):
                break
            kept = VECTOR_MASK if each.writes & EXEC_MASK else kept
        else:
            successors = program.flow.linear_succs[block]
            if not successors and not (code and "end" in code[-1].opcode.traits):
                return False
            work += [step for each in successors if (step := (each, 0, left, kept)) not in seen]
            seen.update(work)
    return True


def removal(traffic: Traffic, load: Instruction, queue: Queue) -> str:
    """The advice. A wait that lets the load stay in flight has counted it."""
    later = traffic.around(load, until=lambda event: event.counts.get(queue.counter) == 0)
    counting = [event.instruction for event in later if event.counts.get(queue.counter) and queue.in_order]
    recount = f", and check the counts at {name_lines(counting)} again" if counting else ""
    return f"remove {load.where}, whose result nothing reads{recount}"
