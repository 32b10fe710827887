"""Small pieces of the sentences that acoviz writes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Protocol

_NUMBERS = "no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"


class _AtLine(Protocol):
    @property
    def line(self) -> int: ...


def noun_for(count: int, noun: str, nouns: str = "") -> str:
    """`load` or `loads`, `fix` or `fixes`, `query` or `queries`. Give `nouns` where the plural is irregular."""
    if count == 1:
        return noun
    if nouns:
        return nouns
    if " into " in noun:
        return noun.replace(" into ", "s into ")
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith(("s", "x", "ch", "sh")) else f"{noun}s"


def plural(count: int, noun: str, nouns: str = "") -> str:
    """`1 load`, `1,200 loads`."""
    return f"{count:,} {noun_for(count, noun, nouns)}"


def counted(count: int, noun: str) -> str:
    """`one load`, `two loads`, `12 loads`."""
    return f"{_NUMBERS[count] if count < len(_NUMBERS) else count} {noun_for(count, noun)}"


def listed(words: Iterable[str]) -> str:
    """`a`, `a and b`, `a, b and c`."""
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def name_lines(instructions: Iterable[_AtLine], conjunction: str = "and") -> str:
    """`line 4`, `lines 4 and 9`, `line 4 or 9`, `lines 1, 2, 3 and 5 more`."""
    lines = sorted({instruction.line for instruction in instructions})
    if len(lines) < 2:
        return f"line {lines[0]}" if lines else "the program's start"
    *first, last = lines if len(lines) <= 4 else [*lines[:3], f"{len(lines) - 3} more"]
    return f"{'lines' if conjunction == 'and' else 'line'} {', '.join(map(str, first))} {conjunction} {last}"


def first_few(names: Iterable[str], most: int) -> str:
    """`a, b, c, ...`."""
    every = list(names)
    return ", ".join([*every[:most], "..."] if len(every) > most else every)


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def printable(text: str) -> str:
    """Without the control characters that a terminal would obey and XML forbids. Line ends stay."""
    if text.replace("\n", "").isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def shorten(text: str, width: int) -> str:
    """One line of at most `width` characters."""
    line = printable(text).replace("\n", " ")
    return line if len(line) <= width else line[: width - 1] + "…"


def readable_name(symbol: str) -> str:
    """`gemm<128, 64>` for a C++ symbol: without its parameters. Any other name stays as it is."""
    if not symbol.startswith("_Z"):
        return symbol
    from pycxxfilt import demangle

    try:
        name = (demangle(symbol) or symbol).removeprefix("void ")
    except ValueError:
        return symbol
    depth = 0
    for place in reversed(range(len(name))) if name.endswith(")") else ():
        depth += (name[place] == ")") - (name[place] == "(")
        if not depth:
            return name[:place]
    return name


def is_named(symbol: str, wanted: str | None) -> bool:
    """Whether a user who asks for a name, or for none, means this program."""
    return wanted is None or wanted == symbol or wanted == readable_name(symbol)
