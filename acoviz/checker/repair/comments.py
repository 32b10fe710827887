"""Keeps the comments of the lines that a repair removes or rewrites."""

from __future__ import annotations

import re
from dataclasses import replace

from acoviz.ir import Block, Instruction, Program
from acoviz.ir.waits import is_filler
from acoviz.syntax.llvm.printer import ENCODING

_INNER_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_HEX_WORD = re.compile(r"; ([0-9a-f]{8})\s*$")
_ONLY_AN_ADDRESS = re.compile(r"\s*(?://\s*[0-9A-F]{12}:)?\s*")


def with_comments_of(before: Program, after: Program) -> Program:
    if after is before:
        return after
    return replace(after, blocks=tuple(map(_block_with_comments, before.blocks, after.blocks)))


def _block_with_comments(old: Block, new: Block) -> Block:
    if old.instructions is new.instructions:
        return new
    kept = {instruction.id: instruction for instruction in new.instructions}
    lines = ""
    for was in old.instructions:
        if (now := kept.get(was.id)) is None:
            lines += _comment_line(was)
        elif lines or now.text != was.text:
            kept[was.id], lines = _completed(was, now, lines), ""
    return new._replace(instructions=tuple(kept.values()), footer=lines + new.footer)


def _inner_comments(instruction: Instruction) -> str:
    return "".join(f" {comment}" for comment in _INNER_COMMENT.findall(instruction.text))


def _trailer_without_encoding(instruction: Instruction) -> str:
    """A comment such as `; 20240131` only looks like one: that of a wait or nop ends in its immediate."""
    trailer = instruction.layout.trailer
    if (word := _HEX_WORD.search(trailer)) and is_filler(instruction) and int(word[1][4:], 16) != instruction.imm:
        return trailer
    return ENCODING.sub(r"\1", trailer)


def _comment_line(removed: Instruction) -> str:
    """Its comment on a line of its own, or nothing. What a disassembler wrote there goes with it."""
    comment = _inner_comments(removed) + _trailer_without_encoding(removed)
    return "" if _ONLY_AN_ADDRESS.fullmatch(comment) else removed.layout.indent + comment.lstrip(" \t")


def _completed(was: Instruction, now: Instruction, lines: str) -> Instruction:
    """`lines` go between what stood above the removed instructions, and what stood above this one."""
    layout, own = now.layout, was.layout.above
    above = layout.above.removesuffix(own) + lines + own if lines else layout.above
    trailer = layout.trailer if now.text == was.text else _inner_comments(was) + _trailer_without_encoding(was)
    return now._replace(layout=layout._replace(above=above, trailer=trailer))
