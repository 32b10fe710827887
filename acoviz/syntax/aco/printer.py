"""Prints an instruction as ACO does, from its fields alone."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from acoviz.ir import Instruction, Layout, Program
from acoviz.isa.opcodes import Format
from acoviz.isa.targets import Generation
from acoviz.syntax.aco.immediates import print_immediate
from acoviz.syntax.aco.operands import print_class, print_operand

_CLASS = re.compile(r"\b(?:s|l?v)\d+b?: ")
_TEMP_OF_REGISTER = re.compile(r"%\d+:")
_ANNOTATION = re.compile(r"\((?:is\d\dbit|\w*[kK]ill|\w+Preserve|nuw|noCSE)\)")
_ONE_REGISTER = re.compile(r"\b([sv])\[(\d+)\]")


@dataclass(frozen=True)
class AcoDialect:
    ssa: bool = True
    """Whether registers come with temporaries and classes. `ACO_DEBUG=perfinfo` prints without."""
    indent: str = "\t"
    newline: str = "\n"
    name = "aco"

    def spell(self, instruction: Instruction, program: Program) -> Instruction:
        text = print_instruction(instruction, program.generation, ssa=self.ssa)
        if instruction.text:
            return instruction._replace(text=text)
        indent = self.indent + " " * bool(_CLASS.match(text))
        return instruction._replace(text=text, layout=Layout("", indent, self.newline))

    def with_newline(self, newline: str) -> AcoDialect:
        return replace(self, newline=newline)

    def brief(self, instruction: Instruction) -> str:
        """Temporaries that have registers, classes and liveness notes are left out."""
        text = _ANNOTATION.sub("", _CLASS.sub("", _TEMP_OF_REGISTER.sub("", instruction.text)))
        return " ".join(_ONE_REGISTER.sub(r"\1\2", text).split())


def print_instruction(instruction: Instruction, generation: Generation, *, ssa: bool) -> str:
    if instruction.dual:
        return " :: ".join(print_instruction(half, generation, ssa=ssa) for half in instruction.dual)
    code = instruction.opcode
    parts: list[str] = []
    if instruction.definitions:
        printed = (print_class(each) * ssa + print_operand(each, ssa=ssa) for each in instruction.definitions)
        parts += (",  " if ssa else ", ").join(printed), "="
    parts += code.name, ", ".join(print_operand(operand, ssa=ssa) for operand in instruction.operands)
    if instruction.targets:
        parts.append("block:" * (code.format is not Format.PSEUDO_BRANCH) + ", ".join(instruction.targets))
    elif code.format in (Format.SOPP, Format.SOPK):
        parts.append(print_immediate(code, instruction.imm, generation))
    for name, value in instruction.modifiers.items():
        parts.append(value if name == "omod" else f"{name}:{value}" if value else name)
    return " ".join(filter(None, parts))
