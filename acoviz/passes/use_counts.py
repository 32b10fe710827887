"""How often each temporary is used, which is what ACO's optimizers decide by."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from acoviz.ir import Entry, Instruction, Operand, Program
from acoviz.isa.opcodes import matches
from acoviz.wording import plural

_PHIS = "p_phi p_linear_phi p_boolean_phi"
_ALWAYS_LIVE = "p_startpgm p_init_scratch p_dual_src_export_gfx11 p_*branch*"


class Uses(NamedTuple):
    counts: Counter[int]
    """By temporary. Dead instructions do not count."""
    dead: frozenset[int]
    """The ids of instructions whose results nothing uses."""


def count_uses(program: Program, operands_of: Callable[[Instruction], Iterable[Operand]] | None = None) -> Uses:
    """One backward sweep. `operands_of` gives an instruction's operands as an optimizer sees them.

    In a pasted fragment, a result that nothing in the text names is taken to be used after it.
    """
    counts: Counter[int] = Counter()
    dead = set()

    def count(instruction: Instruction) -> None:
        for operand in operands_of(instruction) if operands_of else instruction.operands:
            if operand.temp:
                counts[operand.temp] += 1

    # These use values from further down, so they are counted first.
    loop_phis = {
        instruction.id: instruction
        for _, header in program.flow.back_edges
        for instruction in program.blocks[header].instructions
        if matches(instruction.name, _PHIS)
    }
    for phi in loop_phis.values():
        count(phi)
    is_fragment = program.entry is Entry.FRAGMENT
    named = {operand.temp for each in program.instructions for operand in each.operands} if is_fragment else set()
    for instruction in reversed(program.instructions):
        if instruction.id in loop_phis:
            continue
        results = [definition.temp for definition in instruction.definitions]
        used = any(not temp or counts[temp] or (is_fragment and temp not in named) for temp in results)
        if used or not results or has_effect(instruction):
            count(instruction)
        else:
            dead.add(instruction.id)
    return Uses(counts, frozenset(dead))


def has_effect(instruction: Instruction) -> bool:
    semantics = instruction.modifiers.get("semantics", "").split(",")
    return matches(instruction.name, _ALWAYS_LIVE) or not {"volatile", "acquire", "release"}.isdisjoint(semantics)


def describe_uses(count: int) -> str:
    return plural(count, "use")
