"""The most that acoviz reads. Each limit lies well above what compilers write."""

from __future__ import annotations

import io
import re
from itertools import islice
from typing import BinaryIO

from acoviz.errors import ReadError
from acoviz.processes import Limits

MOST_INSTRUCTIONS = 2_000_000
"""In one program."""
MOST_BYTES = 1 << 30
"""In one file, after decompression."""
LONGEST_LINE = 1 << 20
DEEPEST_EXPRESSION = 100
DEEPEST_INCLUDE = 20
MOST_INCLUDED_LINES = 1_000_000
TOOL_LIMITS = Limits(seconds=60, output=MOST_BYTES, memory=1 << 30)
"""For one run of `llvm-objdump`."""
ASSEMBLER_LIMITS = TOOL_LIMITS._replace(output=1 << 28)
"""For `llvm-mc`. That output holds the most instructions, with the directives that tell where each came from."""

_CHUNK = 1 << 20
_REPEATS = r"\((?i:then repeated) ([1-9]\d{0,3}) "
_LIKE_AN_INSTRUCTION = r"(?i)\n[ \t]*+(?!BB\d)[a-z(][^\n:]*+(?!:[ \t]*[\n;])"


def check_size(size: int, file: str) -> None:
    if size > MOST_BYTES:
        raise ReadError(f"it holds more than {MOST_BYTES >> 20:,} MiB", file=file, hint="Split it.")


def read_within_limits(stream: BinaryIO, file: str) -> bytes:
    kept = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        check_size(kept.tell() + len(chunk), file)
        kept.write(chunk)
    return kept.getvalue()


def check_lines(text: str, file: str) -> None:
    """Refuses a line that is too long. It looks at one line end in each stretch of that length."""
    start = 0
    while len(text) - start > LONGEST_LINE:
        end = text.rfind("\n", start, start + LONGEST_LINE + 1)
        if end < 0:
            line = text.count("\n", 0, start) + 1
            raise ReadError(f"the line has more than {LONGEST_LINE:,} characters", file=file, line=line)
        start = end + 1


def check_instruction_count(code: str, file: str, line: int) -> None:
    """Counts without reading, so that a program beyond the limit takes neither long nor much memory."""
    room = MOST_INSTRUCTIONS - sum(int(times) - 1 for times in re.findall(_REPEATS, code))
    long = len(code) >= room and code.count("\n") >= room
    if long and any(islice(re.finditer(_LIKE_AN_INSTRUCTION, f"\n{code}"), max(room, 0), None)):
        raise ReadError(f"the program has more than {MOST_INSTRUCTIONS:,} instructions", file=file, line=line)
