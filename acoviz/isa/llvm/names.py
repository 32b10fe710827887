"""LLVM's mnemonics, where they are not ACO's names for the same opcodes. They come from opcodes.txt."""

from __future__ import annotations

from functools import cache

from acoviz.isa.table.chip_sets import has_mnemonic
from acoviz.isa.table.rows import Spelling, rows
from acoviz.isa.targets import Target


@cache
def _spellings() -> list[tuple[str, Spelling]]:
    return [(name, spelling) for name, row in rows().items() if "@" in row.rest for spelling in row.spellings]


@cache
def aco_names(target: Target) -> dict[str, str]:
    """By LLVM's mnemonic without its encoding suffix. Any other mnemonic is its own name."""
    return {each.mnemonic: name for name, each in _spellings() if has_mnemonic(each.mnemonic, each.chips, target)}


@cache
def llvm_names(target: Target) -> dict[str, str]:
    """The way back."""
    printed = ((name, each) for name, each in _spellings() if each.printed)
    return {name: each.mnemonic for name, each in printed if has_mnemonic(each.mnemonic, each.chips, target)}


@cache
def names_elsewhere() -> dict[str, str]:
    """The mnemonics of all chips, for text that was read with the wrong target."""
    return {each.mnemonic: name for name, each in _spellings()}
