"""Refuses a pass on a GPU that lacks the instruction which the pass is about."""

from __future__ import annotations

from acoviz.errors import PassError
from acoviz.ir import Program
from acoviz.isa.targets import Generation


def require_generation(program: Program, first: Generation, pass_name: str, instruction: str) -> None:
    if program.generation < first:
        raise PassError(
            f"{pass_name} cannot run on {program.target!r}: {instruction} came with {first}",
            file=program.file,
            hint="With no pass named, the passes that suit the target are run.",
        )
