"""Takes one instruction, as text or from a program."""

from __future__ import annotations

from acoviz.errors import AcovizError
from acoviz.ir import Instruction
from acoviz.isa.targets import Target
from acoviz.syntax.loading import parse


def one_instruction(instruction: Instruction | str, target: Target) -> Instruction:
    if isinstance(instruction, Instruction):
        return instruction
    if not isinstance(instruction, str):
        hint = "To read a number, use decode(kind, number, target)."
        raise AcovizError(f"expected an instruction or its text, not {type(instruction).__name__}", hint=hint)
    instructions = parse(instruction, target=target).instructions
    if len(instructions) != 1:
        raise AcovizError(f"expected one instruction, not {len(instructions)}", text=instruction)
    return instructions[0]
