"""The most that acoviz reads. Each limit lies well above what compilers write."""

from __future__ import annotations

import io
import re
from itertools import islice
from typing import BinaryIO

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

_CHUNK = 1 << 22
_SCREENED = 1 << 28
"""Holds the most instructions at 128 bytes a line."""
_CONTROLS = bytes(range(1, 9))
_PROGRAM_STARTS = (b".type", b".glob", b"_kernel ", b">:", b"disasm:", b"after ")
_INSTRUCTION_STARTS = rb"\n(?=[ \t]*+(?:[sv]_|ds_|buffer_|global_|flat_|scratch_|image_|[sv]\d+: ))"
_LIKE_AN_INSTRUCTION = r"(?i)\n[ \t]*+(?!BB\d)[a-z(][^\n:]*+(?!:[ \t]*[\n;])"


def check_size(size: int, file: str) -> None:
    if size > MOST_BYTES:
        raise ReadError(f"it holds more than {MOST_BYTES >> 20:,} MiB", file=file, hint="Split it.")


def read_within_limits(stream: BinaryIO, file: str, head: bytes, *, is_text: bool) -> bytes:
    """`head` and the rest of the stream. What is plainly beyond a limit is refused before all of it is in memory."""
    kept, instructions = io.BytesIO(), 0
    kept.write(head)
    while chunk := stream.read(_CHUNK):
        check_size(kept.tell() + len(chunk), file)
        if is_text and len(chunk) == _CHUNK and kept.tell() < _SCREENED:
            instructions = _screen(chunk, instructions, file)
        kept.write(chunk)
    return kept.getvalue()


def _screen(chunk: bytes, instructions: int, file: str) -> int:
    """The least number of instructions that the latest program has so far. The exact checks come after decoding."""
    text = chunk.translate(None, b"\0" + _CONTROLS).lower()
    if len(text) < len(chunk) // 4 or len(chunk) - chunk.count(0) - len(text) > len(chunk) // 50:
        raise binary_data(file)
    if b"\n" not in text and b"\r" not in text:
        raise _line_too_long(file, 0)
    if b"_" not in text:
        return instructions
    if any(start in text for start in _PROGRAM_STARTS):
        return 0
    instructions += len(re.findall(_INSTRUCTION_STARTS, text))
    if instructions > MOST_INSTRUCTIONS:
        raise too_many_instructions(file, 0)
    return instructions


def check_lines(text: str, file: str) -> None:
    """Refuses binary data, and a line that is too long. It looks at one line end in each stretch of that length."""
    if "\0" in text:
        raise binary_data(file)
    start = 0
    while len(text) - start > LONGEST_LINE:
        end = text.rfind("\n", start, start + LONGEST_LINE + 1)
        if end < 0:
            raise _line_too_long(file, text.count("\n", 0, start) + 1)
        start = end + 1


def check_instruction_count(code: str, file: str, line: int) -> None:
    """Counts without reading, so that a program beyond the limit takes neither long nor much memory."""
    long = len(code) > MOST_INSTRUCTIONS and code.count("\n") >= MOST_INSTRUCTIONS
    if long and any(islice(re.finditer(_LIKE_AN_INSTRUCTION, f"\n{code}"), MOST_INSTRUCTIONS, None)):
        raise too_many_instructions(file, line)


def binary_data(file: str) -> ReadError:
    hint = "acoviz reads AMD GPU code objects, and text in UTF-8, Latin-1, or UTF-16 with its byte-order mark."
    return ReadError("this is binary data, not text", file=file, hint=hint)


def too_many_instructions(file: str, line: int) -> ReadError:
    return ReadError(f"the program has more than {MOST_INSTRUCTIONS:,} instructions", file=file, line=line)


def _line_too_long(file: str, line: int) -> ReadError:
    return ReadError(f"{'the' if line else 'a'} line has more than {LONGEST_LINE:,} characters", file=file, line=line)
