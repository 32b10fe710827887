"""The most that acoviz reads. Each limit lies well above what compilers write."""

from __future__ import annotations

import re
from itertools import islice

from acoviz.errors import ReadError

MOST_INSTRUCTIONS = 2_000_000
"""In one program."""
MOST_BYTES = 1 << 30
"""In one file, after decompression."""
LONGEST_LINE = 1 << 20
DEEPEST_EXPRESSION = 100
TOOL_SECONDS = 60
TOOL_MEMORY = 1 << 30
"""For one run of `llvm-mc` or `llvm-objdump`, as is the time."""

_LIKE_AN_INSTRUCTION = re.compile(r"\n[ \t]*(?!BB\d)[a-z(][^\n:]*+(?!:[ \t]*[\n;])", re.IGNORECASE)


def check_lines(text: str, file: str) -> None:
    """Refuses binary data, and a line that is too long. It looks at one line end in each stretch of that length."""
    if "\0" in text:
        hint = "acoviz reads assembly, ACO IR, RADV logs and AMD GPU code objects (ELF)."
        raise ReadError("this is binary data, not text", file=file, hint=hint)
    start = 0
    while len(text) - start > LONGEST_LINE:
        end = text.rfind("\n", start, start + LONGEST_LINE + 1)
        if end < 0:
            line = text.count("\n", 0, start) + 1
            raise ReadError(f"the line has more than {LONGEST_LINE:,} characters", file=file, line=line)
        start = end + 1


def check_instruction_count(code: str, file: str, line: int) -> None:
    """Counts without reading, so that a program beyond the limit takes neither long nor much memory."""
    long = code.count("\n") >= MOST_INSTRUCTIONS
    if long and any(islice(_LIKE_AN_INSTRUCTION.finditer(f"\n{code}"), MOST_INSTRUCTIONS, None)):
        raise too_many_instructions(file, line)


def too_many_instructions(file: str, line: int) -> ReadError:
    return ReadError(f"the program has more than {MOST_INSTRUCTIONS:,} instructions", file=file, line=line)
