"""From a wait in finished code to the scheduler's decision about its load."""

from __future__ import annotations

from itertools import pairwise

from acoviz.costs import stalls
from acoviz.dataflow.moves import is_load
from acoviz.errors import AcovizError
from acoviz.ir import Instruction
from acoviz.passes.following import counterparts
from acoviz.views.explorer.scene import Scene
from acoviz.views.explorer.shader import Shader

_SUFFIX = " (scheduling)"


def _load_behind(scene: Scene, instruction: Instruction) -> Instruction:
    if is_load(instruction):
        return instruction
    rows = stalls(scene.finished_code) if scene.has_costs else ()
    load = next((row.decider for row in rows if row.instruction.id == instruction.id), None)
    if load is None or not is_load(load):
        raise AcovizError("Choose a load, or a wait for one. h goes to the costliest.")
    return load


def scheduling_of(
    shaders: list[Shader], number: int, scene: Scene, instruction: Instruction
) -> tuple[int, Instruction]:
    """The number of the shader that shows the scheduler, which is added if it is new, and the load there."""
    shader, load = shaders[number], _load_behind(scene, instruction)
    program = shader.program
    if "spilled" not in program.stages:
        raise AcovizError("The scheduler's input is not there. RADV prints it with ACO_DEBUG=liveinfo.")
    if scene.label == "edited" or load.id not in program.places:
        raise AcovizError("The scheduler has not seen this code. x shows the original.")
    stages = {name: program.at_stage(name) for name in program.stages}
    if (found := counterparts(program, load, stages)["spilled"]) is None:
        raise AcovizError(f"Line {load.line} comes from a later pass, which acoviz does not run.")
    if program.stage == "spilled":
        return number, found
    if shader.scheduling is None:
        shader.scheduling = len(shaders)
        shaders.append(Shader(stages["spilled"], name=shader.name + _SUFFIX))
    return shader.scheduling, found


def deciding_step(scene: Scene, load: Instruction) -> int:
    """Where the search above the load ended. That is its first step after the one that takes it in hand."""
    steps = scene.trace.passes[-1].steps_of(load)
    for taken, ended in pairwise(steps):
        if any(reason.rule == "in-hand" for edit in taken.edits for reason in edit.reasons):
            return scene.number_of(ended)
    return scene.step_of(load, near=-1) or 0
