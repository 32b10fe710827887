"""Real ACO output to try things on: seven small shaders as Mesa 26.2.6 compiled them for each generation."""

from __future__ import annotations

import json
import lzma
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from acoviz.errors import AcovizError, TargetError
from acoviz.ir import Program
from acoviz.isa.targets import TYPICAL_TARGET, Target, find_target
from acoviz.syntax.loading import Programs, parse

FOLDER = Path(__file__).parent
FORMAT_VERSION = 1


@cache
def recorded(chip: str) -> dict[str, Any]:
    """One generation's shaders by name: their settings, RADV's statistics, and ACO's print at each stage."""
    stored = json.loads(lzma.decompress((FOLDER / "compiled" / f"{chip}.json.xz").read_bytes()))
    assert stored["version"] == FORMAT_VERSION, "the packaged examples are from another release"
    return dict(stored["shaders"])


def _shaders_for(target: Target) -> dict[str, Any]:
    if not target.aco:
        raise TargetError(f"there are no examples for {target}", hint="They are ACO's output, for Radeon chips.")
    return recorded(TYPICAL_TARGET[target.generation])


def example(name: str, target: str | Target = "gfx1100", *, stage: str = "hw") -> Program:
    """A packaged shader, with its GLSL in `.source`. It was compiled for one chip of the target's generation.

    `stage` is "hw" (hardware instructions, waits not yet inserted), "ssa" (before the optimizer), "spilled" (before
    the scheduler), "ra" (after register allocation), "lowered" (before the two late schedulers), "final" (ACO's own
    result) or "asm" (its disassembly).
    """
    chip = find_target(target)
    shaders = _shaders_for(chip)
    shader = shaders.get(stem := str(name).partition(".")[0])
    if shader is None:
        raise AcovizError(f"there is no example {name!r}", hint=f"The examples: {', '.join(shaders)}.")
    if stage not in list(shader["text"]):
        hint = f"Its stages: {', '.join(shader['text'])}."
        raise AcovizError(f"the example {stem} has no stage {stage!r} for {chip.generation}", hint=hint)
    program = parse(shader["text"][stage], target=chip, **shader["settings"])
    source = (FOLDER / "shaders" / shader["file"]).read_text("utf-8")
    prints = {each: partial(example, stem, chip, stage=each) for each in shader["text"]}
    program = replace(program, name=stem, source=source, shader_stage=shader["shader_stage"], prints=prints)
    return program.before_late_schedulers() if stage == "lowered" else program


def examples(target: str | Target = "gfx1100", *, stage: str = "hw") -> list[Program]:
    """All the packaged shaders. See `example`."""
    return Programs(example(name, target, stage=stage) for name in _shaders_for(find_target(target)))


def example_log() -> Path:
    """A real log of three of the shaders on gfx1100, with every stage in it, from Mesa 26.2."""
    return FOLDER / "radv-gfx1100.log"
