"""LLVM's assembly syntax: compiler output, disassembly and code written by hand."""

from acoviz.syntax.llvm.evidence import Launch, launches, target_named, wave_size_named
from acoviz.syntax.llvm.expressions import Symbols
from acoviz.syntax.llvm.functions import check_is_assembly, needs_expansion, outline, without_metadata
from acoviz.syntax.llvm.reader import Surroundings, read_program, wave_size_shown

__all__ = [
    "Launch",
    "Surroundings",
    "Symbols",
    "check_is_assembly",
    "launches",
    "needs_expansion",
    "outline",
    "read_program",
    "target_named",
    "wave_size_named",
    "wave_size_shown",
    "without_metadata",
]
