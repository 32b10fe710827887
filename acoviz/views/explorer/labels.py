"""Gives a disassembly labels, so that a branch keeps its meaning when lines move.

In a thread trace or a code object, a branch has only a distance. Its target is the line with the right address in its
comment, wherever an edit puts that line.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from acoviz.ir import Instruction, Program, Stage


def _relabelled(code: Sequence[Instruction], position: int) -> Iterator[Instruction]:
    """The instruction that holds the jump's distance, with the label in its place."""
    jump = code[position]
    label = jump.targets[0]
    if "branch" in jump.name:
        if label not in jump.text and "@" not in label:  # `1b` and `1f` have labels already
            yield jump._replace(text=f"{jump.mnemonic} {label}")
        return
    # A long jump adds its distance to what `s_getpc_b64` gave.
    origin = next((each for each in range(position, -1, -1) if code[each].name == "s_getpc_b64"), position)
    holder = code[origin + 1] if origin < position else jump
    text, found = re.subn(r"(?<=\s)(?:0x[0-9a-f]+|-?\d+)(?=,|$)", lambda _: label, holder.text, count=1)
    if found and label not in holder.text:
        yield holder._replace(text=text)


def with_labels(program: Program) -> Program:
    """The instructions keep their ids and their meaning. Only the text changes."""
    if program.stage is not Stage.ASM:
        return program
    code = program.instructions
    jumps = [place for place, each in enumerate(code) if each.targets and "call" not in each.opcode.traits]
    labels = {block.label for block in program.blocks}
    changed = {
        new.id: (new, code[place].targets[0])
        for place in jumps
        if code[place].targets[0] in labels
        for new in _relabelled(code, place)
    }
    if not changed:
        return program
    wanted = {label for _, label in changed.values()}
    blocks = (
        block._replace(
            instructions=tuple(changed[each.id][0] if each.id in changed else each for each in block.instructions),
            header=f"{block.header}{block.label}:\n"
            if block.label in wanted and block.label not in block.header
            else block.header,
        )
        for block in program.blocks
    )
    return replace(program, blocks=tuple(blocks))
