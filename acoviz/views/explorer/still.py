"""What stands in for the widget where it cannot run: the code around the cursor, with its reasons."""

from __future__ import annotations

from dataclasses import replace

from acoviz.views.code_rows import Code
from acoviz.views.explorer.scene import Scene
from acoviz.views.header import program_name
from acoviz.views.program_listing import listing

_LINES_BEFORE, _LINES_AFTER = 5, 2


def still_view(scene: Scene, number: int) -> Code:
    step = scene.trace.steps[number]
    code = scene.trace.result.instructions
    line = step.instruction.line if step.instruction else step.trace.program.blocks[step.block].line
    near = min((each.line for each in code), key=lambda other: abs(other - line))
    return replace(
        listing(scene.trace, lines=(near - _LINES_BEFORE, near + _LINES_AFTER)),
        title=f"Explorer of {program_name(scene.trace.program)}, at step {number} ({step.pass_name})",
        notes=["Run this cell in JupyterLab to step through it."],
    )
