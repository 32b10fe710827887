"""Searches a whole file for kinds of statement, without reading it: is it assembly, and does it need the assembler?"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from acoviz.errors import NoCodeError, ReadError
from acoviz.syntax.llvm.expressions import SYMBOL
from acoviz.syntax.llvm.function.gaps import ENCODED

LABELS = r'(?:(?:[\w.$]++|"[^"\n]*+")[ \t]*+:[ \t]*+)*+'
"""Those that may stand before a statement on its line."""

# Each pattern starts with a fixed character, which makes a search of a large file many times faster.
INSTRUCTION = re.compile(
    rf"\n[ \t]*+{LABELS}"
    r"(?:(?:[sv]|l?ds|t?buffer|image|flat|global|scratch|tensor|cluster)_\w+|exp|export(?= [mpnd]))"
    r"(?=[ \t]+[^\s=:]|[ \t]*(?:[\n;/(#]|\Z))",
    re.IGNORECASE,
)
_AFTER_A_MARGIN = r"\n[^\n;#/]{1,80}?\b(?:s_waitcnt|s_endpgm|s_nop|(?:[sv]|ds|global|buffer)_\w+ +[sv][\d[]).*"
NUMERIC_BRANCH = re.compile(r"\n[ \t]*(s_c?branch\w*)[ \t]+-?(?:\d++|0x[\da-fA-F]++)(?![\w:])")
ENCODED_FUNCTION = re.compile(rf"\n[ \t]*({SYMBOL}):(?:\s|(?://|;)[^\n]*+)*+\.(?:long|int|4byte)\b")
_EXPANDING = re.compile(r"\.(?i:macro|rept?|irpc?|if\w*|else\w*|include)(?![\w.$]|\s*[:=])")
_PREPROCESSOR = re.compile(r"""\n[ \t]*(?:(#include)[ \t]*["<]|(#define)[ \t]+(\w+)|(#if(?:n?def)?)\b)""")
_HOST_REGISTER = r"%[re](?:[a-d]x|[sd]i|[sbi]p)\b|\b(?:[re]ax|x30)\b"
_BEFORE_A_STATEMENT = re.compile(rf"[ \t]*+{LABELS}")
_SOURCE_SUFFIXES = (".comp", ".vert", ".frag", ".glsl", ".hip", ".cl", ".ll")
_MARGIN_SAMPLE = 1 << 18
_COMMENTS_TRIED = 20


def directives(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """The matches that start a statement. It is quicker to look for these than to try every line."""
    for found in pattern.finditer(text):
        if _BEFORE_A_STATEMENT.fullmatch(text, text.rfind("\n", 0, found.start()) + 1, found.start()):
            yield found


def needs_expansion(code: str) -> tuple[str, int] | None:
    """The first directive that only the assembler can carry out, and its line."""
    if found := next(directives(_EXPANDING, code), None):
        return found[0], code.count("\n", 0, found.start()) + 1
    if "@function" in code and not ENCODED.search(code) and (found := NUMERIC_BRANCH.search(code)):
        # Only the assembler knows how long the instructions are.
        return None if "encoding: [" in code else (found[1], code.count("\n", 0, found.end()) + 1)
    return None


def check_is_assembly(code: str, file: str) -> None:
    """Comes before asking for a target, which would be no help with a file of something else."""
    text = f"\n{code}"
    if not has_instructions(code) and (not needs_expansion(code) or re.search(_HOST_REGISTER, code)):
        if found := re.search(_AFTER_A_MARGIN, text[:_MARGIN_SAMPLE]):
            hint = "Remove line numbers, time stamps or other marks from the start of the lines."
            line = text.count("\n", 0, found.start()) + 1
            raise ReadError("there is text before the instruction", file=file, line=line, text=found[0], hint=hint)
        hint = "acoviz reads AMD GPU assembly, ACO IR, RADV logs and code objects. UTF-16 needs its byte-order mark."
        if file.lower().endswith(_SOURCE_SUFFIXES):
            hint = "This is source code: `acoviz.compile(Path(FILE))` compiles it."
        raise NoCodeError("it has no instructions for an AMD GPU", file=file, hint=hint)
    for found in islice(_PREPROCESSOR.finditer(text), _COMMENTS_TRIED) if "#" in code else ():
        include, define, name, condition = found.groups()
        # To the assembler these are comments, and people write such: `#if the load is done`.
        if include or (define and re.search(rf"\n[^\n;#/]*\b{name}\b", text)) or (condition and "#endif" in text):
            hint = "Read the output of: clang -E -P -x assembler-with-cpp FILE"
            line = text.count("\n", 0, found.start()) + 1
            raise ReadError(
                f"{include or define or condition} needs the C preprocessor", file=file, line=line, hint=hint
            )


def has_instructions(code: str) -> bool:
    """Some generators write a whole function as numbers."""
    text = f"\n{code}"
    return bool(INSTRUCTION.search(text) or ("@function" in text and ENCODED_FUNCTION.search(text)))
