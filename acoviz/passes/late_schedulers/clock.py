"""When the operands of the window's nodes will be there, by ACO's reckoning."""

from __future__ import annotations

from functools import lru_cache

from acoviz.isa.registers import EXEC_MASK, RegisterMask, registers_in
from acoviz.passes.late_schedulers.window import Node, Window


@lru_cache(maxsize=1 << 12)
def _registers(mask: RegisterMask) -> tuple[int, ...]:
    return tuple(registers_in(mask))


def enter(window: Window, node: Node) -> None:
    """Of the registers that are not among its operands, only exec delays it."""
    instruction, writers, unwritten = node.instruction, window.writers, window.unwritten
    node.ready = window.cycle
    for register in _registers(instruction.operand_reads & ~unwritten):
        if (result := window.results.get(register)) and result[0] > node.ready:
            node.ready, node.waits_for = result
    if node.reads & unwritten:
        feeding = 0
        for operand in instruction.operands:
            if operand.mask & unwritten:
                # ACO asks only who wrote the operand's first register, and takes whatever has that slot now.
                feeding |= writers.get(operand.reg or 0, 1)
        for register in _registers(node.reads & unwritten & EXEC_MASK):
            feeding |= writers[register]
        for other in window.among(feeding):
            other.feeds |= node.slot
    for register in _registers(node.writes):
        writers[register] = node.slot
    window.unwritten |= node.writes


def issue(window: Window, node: Node, cycles: int, latency: int) -> None:
    """For a node that has just been placed."""
    window.cycle = max(window.cycle, node.ready) + cycles
    result = arrival, _ = window.cycle + latency, node.instruction
    slot, results = node.slot, window.results
    for register in _registers(node.writes):
        if window.writers[register] == slot:
            window.unwritten ^= 1 << register
            if register not in results or results[register][0] <= arrival:
                results[register] = result
    for other in window.among(node.feeds) if node.feeds else ():
        if other.ready < arrival:
            other.ready, other.waits_for = result
