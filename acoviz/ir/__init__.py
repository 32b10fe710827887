"""Immutable programs, blocks, instructions and operands. Knows no syntax."""

from acoviz.ir.instruction import Instruction, Layout, build
from acoviz.ir.operand import UNDEFINED, Operand
from acoviz.ir.program import Block, Dialect, Entry, Program, Stage

__all__ = [
    "UNDEFINED",
    "Block",
    "Dialect",
    "Entry",
    "Instruction",
    "Layout",
    "Operand",
    "Program",
    "Stage",
    "build",
]
