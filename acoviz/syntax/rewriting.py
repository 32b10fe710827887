"""A file with its programs changed, and every other byte as it was."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import NamedTuple, Unpack

from acoviz.alignment import stretches
from acoviz.errors import ReadError
from acoviz.ir import Program
from acoviz.syntax.files import Source, read_source
from acoviz.syntax.rewriting_macros import rewrite_beside_macros
from acoviz.syntax.splitting import Reading, split, undecorated
from acoviz.syntax.traces import is_trace


class Rewritten(NamedTuple):
    before: str
    after: str
    data: bytes
    """`after` in the file's encoding and compression."""


def rewrite(
    path: str | os.PathLike[str], change: Callable[[Program], Program], **reading: Unpack[Reading]
) -> Rewritten:
    """Put `change(program)` in the place of each of the file's programs. Nothing is written."""
    source = read_source(path)
    if not source.encoding:
        hint = "Change the assembly or source that it was made from."
        raise ReadError("a code object cannot be rewritten", file=source.file, hint=hint)
    if is_trace(source.text):
        hint = "Change the assembly or source of the kernel that was traced."
        raise ReadError("a thread trace cannot be rewritten", file=source.file, hint=hint)
    text = undecorated(source.text)
    parts: list[str] = []
    position = 0
    expanded: list[tuple[Program, Program]] = []
    for piece in split(source, **reading):
        program, originals = piece.read_with_originals()
        result = change(program)
        expanded += [(program, result)] * bool(piece.lines)
        before, after = str(program), str(result)
        if before == after:
            continue
        if originals is None:
            hint = "`check` gives the lines to change. An added instruction would move code that numbers point at."
            raise ReadError("code that is written as numbers cannot be rewritten", file=source.file, hint=hint)
        if piece.lines:
            continue
        if originals:
            after = "\n".join(originals.get(line, line) for line in after.split("\n"))
        parts += text[position : piece.start], after
        position = piece.start + len(piece.text)
    changed = "".join(parts) + text[position:]
    if any(str(old) != str(new) for old, new in expanded):
        changed = rewrite_beside_macros(Source(text, source.file), expanded, reading)
    if text != source.text:
        changed = _decorated(source.text, text, changed)
    return Rewritten(source.text, changed, source.encode(changed))


def _decorated(original: str, before: str, after: str) -> str:
    """Lines that are as they were get their colours and margins back, and new ones a neighbour's margin."""
    decorated, bare, lines = original.split("\n"), before.split("\n"), after.split("\n")
    result, margin = [], ""
    for (old, new), is_equal in stretches(bare, lines):
        if is_equal:
            result += decorated[old.start : old.stop]
            continue
        neighbour = min(old.stop, len(bare) - 1)
        if decorated[neighbour].endswith(bare[neighbour]):
            margin = decorated[neighbour].removesuffix(bare[neighbour])
        result += (margin + lines[index] for index in new)
    return "\n".join(result)
