"""Counts of instructions by kind, divided as RADV divides them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import groupby
from operator import attrgetter

from acoviz.ir import Instruction, Program
from acoviz.isa.opcodes import Format, Opcode
from acoviz.passes.clauses import may_share_clause

_KINDS: dict[str, Callable[[Opcode], bool]] = {
    "Instructions": lambda code: not code.is_pseudo,
    "Branches": lambda code: code.format is Format.SOPP and code.cost == "branch",
    "VALU": lambda code: code.is_valu or code.format is Format.VINTRP,
    "SALU": lambda code: code.is_salu and code.format is not Format.SOPP and code.cost != "waitcnt",
    "VOPD": lambda code: code.format is Format.VOPD,
}


@cache
def _kinds_of(code: Opcode) -> list[str]:
    return [name for name, belongs in _KINDS.items() if belongs(code)]


def count_instructions(program: Program) -> dict[str, int]:
    counts = dict.fromkeys(_KINDS, 0)
    for code, number in Counter(map(attrgetter("opcode"), program.instructions)).items():
        for kind in _kinds_of(code):
            counts[kind] += number
    counts |= dict.fromkeys(("VMEM", "SMEM", "VMEM Clause", "SMEM Clause"), 0)
    for block in program.blocks:
        for memory, run in groupby(block.instructions, _memory_of):
            if memory:
                # Whether an `s_clause` stands there plays no part: these are the groups that could share one.
                leaders: list[Instruction] = []
                for instruction in run:
                    counts[memory] += 1
                    if not any(may_share_clause(leader, instruction) for leader in reversed(leaders)):
                        leaders.append(instruction)
                counts[f"{memory} Clause"] += len(leaders)
    return counts


def _memory_of(instruction: Instruction) -> str:
    """Cache controls and clock reads have no address, and do not count."""
    code = instruction.opcode
    if code.is_valu or not instruction.operands:
        return ""
    return "VMEM" if code.is_vmem or code.is_flat else "SMEM" if code.is_smem else ""
