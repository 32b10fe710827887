"""Reads opcodes.txt, whose opening comment describes it."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import NamedTuple

TABLE = Path(__file__).with_name("opcodes.txt")


class Section(NamedTuple):
    encoding: str
    cost: str
    signature: str


class Spelling(NamedTuple):
    """What LLVM calls an opcode on some chips."""

    mnemonic: str
    chips: str
    printed: bool
    """False for an alias that the assembler takes and the disassembler never writes."""


class OpcodeRow(NamedTuple):
    section: Section
    chips: str
    rest: str = ""
    """Split only on demand: most programs meet few opcodes."""

    @property
    def traits(self) -> frozenset[str]:
        return frozenset(word for word in self.rest.split() if "@" not in word)

    @property
    def spellings(self) -> list[Spelling]:
        pairs = (word.split("@") for word in self.rest.split() if "@" in word)
        return [Spelling(name.strip("()"), chips, name[0] != "(") for name, chips in pairs]


@cache
def rows() -> dict[str, OpcodeRow]:
    """By ACO's name."""
    table = {}
    for text in TABLE.read_text("utf-8").split("\n[")[1:]:
        heading, *lines = text.splitlines()
        kind, _, signature = heading.partition("]")
        encoding, cost = kind.split()
        section = Section(encoding, cost, signature.strip())
        for line in filter(None, lines):
            name, *columns = line.split(None, 2)
            table[name] = OpcodeRow(section, *columns)
    return table
