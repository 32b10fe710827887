"""Where the explorer opens."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from acoviz.errors import AcovizError, whole_number
from acoviz.views.explorer.shader import Shader


class Position(NamedTuple):
    shader: int
    side: int
    step: int
    selection: int | None = None


def _holder(shaders: Sequence[Shader], line: int) -> int:
    """The shader of a log that has the line, or else the nearest."""

    def distance(number: int) -> int:
        return min((abs(each.line - line) for each in shaders[number].program.instructions), default=line)

    return min(range(len(shaders)), key=distance) if len(shaders) > 1 else 0


def first_position(shaders: Sequence[Shader], line: int | None = None, step: int | None = None) -> Position:
    if line is not None and step is not None:
        raise AcovizError("give only one of line= and step=")
    line = None if line is None else whole_number(line, "a line number")
    step = None if step is None else whole_number(step, "a step number")
    number = 0 if line is None else _holder(shaders, line)
    shader = shaders[number]
    side = len(shader.scenes) - 1
    scene = shader.scenes[side]
    if line is not None:
        program = scene.trace.program
        labelled = [block.instructions[0] for block in program.blocks if block.line == line and block.instructions]
        instruction = labelled[0] if labelled else scene.trace.at_line(line)
        return Position(number, side, scene.step_of(instruction) or 0, instruction.id)
    if step is None:
        return Position(number, side, *shader.opening())
    return Position(number, side, scene.checked_step(step))
