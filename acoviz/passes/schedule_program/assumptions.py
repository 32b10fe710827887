"""What the scheduler had to assume about a program, where the answer can depend on it."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any

from acoviz.passes.schedule_program.decisions import NGG, Decisions, seems_to_cull
from acoviz.wording import plural

_OTHER_WORKGROUP_SIZES = (64, 128, 256)


def assumptions(scheduler: Decisions) -> Iterator[str]:
    program, codes = scheduler.program, {each.opcode for each in scheduler.program.instructions}
    aim = f"schedule_program aims for {plural(scheduler.waves, 'wave')}"

    def changes_the_target(**settings: Any) -> bool:
        other = copy(scheduler)
        other.capacity = replace(scheduler.capacity, program=replace(program, **settings))
        return other.target_waves() != scheduler.waves

    if program.lds_size is None and any(code.is_ds and "lane_shuffle" not in code.traits for code in codes):
        yield f"{aim}, assuming that the shader's LDS allows as many. The text does not give its size: pass lds_size=."
    if "wave_size" in program.assumed:
        yield f"{aim}, assuming wave{program.wave_size}. The text does not show that: pass wave_size=."
    other_sizes = _OTHER_WORKGROUP_SIZES if "workgroup_size" in program.assumed else ()
    if any(changes_the_target(workgroup_size=size) for size in other_sizes):
        yield f"{aim}, assuming workgroups of {program.workgroup_size}. If they are smaller, pass workgroup_size=."
    signals = any(code.name == "p_barrier_signal" for code in codes)
    if "wgp_mode" in program.assumed and (signals or changes_the_target(wgp_mode=False)):
        yield f"{aim}, assuming WGP mode, which no log shows. For CU mode, pass wgp_mode=False."
    if program.shader_stage == NGG and not program.target.has.attribute_ring and seems_to_cull(program):
        yield "schedule_program takes this NGG shader for one that culls, as its code suggests. The IR does not say."
