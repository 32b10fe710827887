"""A repair makes an `s_nop` that is too short longer, instead of adding another."""

from __future__ import annotations

from acoviz.checker.repair.patching import Patch
from acoviz.dataflow import PassTrace
from acoviz.ir import Instruction, Program


def lengthened(program: Program, added: Instruction) -> tuple[Instruction, Instruction] | None:
    """The nop before an added one, and its form that stands for both."""
    # Without wait states, rules count instructions, so two nops are not one longer nop.
    if added.name != "s_nop" or not program.target.has.wait_states:
        return None
    block, position = program.places[added.id]
    old = program.blocks[block].instructions[max(position - 1, 0)]
    both = old.imm + added.imm + 1
    if old.name != "s_nop" or old.inserted_by or not old.text or both >= program.target.has.longest_nop:
        return None
    return old, program.spell(old.changed(imm=both))


def merged_nops(hazards: PassTrace) -> Patch:
    patch = Patch(hazards.result)
    for _, edit in hazards.edits():
        if edit.action == "insert" and (forms := lengthened(hazards.result, edit.instruction)):
            patch.replace(*forms, edit.reasons[0])
            patch.replace(edit.instruction, None, edit.reasons[0])
    return patch
