"""Immutable programs, blocks, instructions and operands. Knows no syntax."""

from acoviz.ir.instruction import Instruction, Layout, SourceLine, build
from acoviz.ir.operand import UNDEFINED, Operand
from acoviz.ir.program import Block, Compilation, Declared, Dialect, Entry, Measurement, Program, Stage

__all__ = [
    "UNDEFINED",
    "Block",
    "Compilation",
    "Declared",
    "Dialect",
    "Entry",
    "Instruction",
    "Layout",
    "Measurement",
    "Operand",
    "Program",
    "SourceLine",
    "Stage",
    "build",
]
