"""What a program's text may leave unsaid: wave size, workgroup size and WGP mode."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from acoviz.errors import ReadError
from acoviz.ir import Declared, Program
from acoviz.isa.immediates import decode_depctr
from acoviz.isa.targets import Target
from acoviz.syntax.evidence import LaunchEvidence

LARGEST_WORKGROUP = 1024


class Settings(NamedTuple):
    """What the caller, or the text around a program, says. None is unknown."""

    target: Target
    wave_size: int | None = None
    workgroup_size: int | None = None
    wgp_mode: bool | None = None
    file: str = ""
    name: str = ""
    xnack: bool | None = None
    memory_ordered: bool | None = None
    tgsplit: bool | None = None
    lds_size: int | None = None
    declared: Declared | None = None
    source_hash: str = ""
    shader_stage: str = ""
    part: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()
    include_dirs: tuple[str, ...] = ()
    defsyms: Mapping[str, int] = {}

    def completed(self, name: str, launch: LaunchEvidence) -> Settings:
        """For one program of the text. What is known already counts before `launch`."""
        if len(self.target.has.wave_sizes) == 1:
            launch = launch._replace(wave_size=None)
        told = {key: value for key, value in launch._asdict().items() if getattr(self, key) is None}
        return self._replace(name=name, **told)

    def find_wave_size(self, from_lane_masks: Callable[[], int | None]) -> int | None:
        if self.wave_size not in (None, 32, 64):
            raise ReadError(f"wave_size is {self.wave_size!r}", file=self.file, hint="It must be 32 or 64.")
        sizes = self.target.has.wave_sizes
        if self.wave_size not in (None, *sizes):
            hint = f"Its waves have {sizes[0]} lanes."
            raise ReadError(f"{self.target} has no wave{self.wave_size}", file=self.file, hint=hint)
        return sizes[0] if len(sizes) == 1 else self.wave_size or from_lane_masks()


def with_settings(program: Program, settings: Settings) -> Program:
    """Take what is unknown from the code's evidence, else make the choice that needs the most waits."""
    assumed, shader_stage = set(program.assumed), settings.shader_stage or program.shader_stage
    workgroup_size, wgp_mode = settings.workgroup_size, settings.wgp_mode
    if workgroup_size is not None and not 0 < workgroup_size <= LARGEST_WORKGROUP:
        hint = f"It must be 1 to {LARGEST_WORKGROUP}."
        raise ReadError(f"workgroup_size is {workgroup_size!r}", file=settings.file, hint=hint)
    if workgroup_size is None and shader_stage in ("PIXEL_SHADER", "VERTEX_SHADER"):
        workgroup_size = program.wave_size
    if workgroup_size is None:
        workgroup_size = LARGEST_WORKGROUP
        assumed.add("workgroup_size")
    if not program.target.has.wgp_mode or (wgp_mode is None and _shows_cu_mode(program)):
        wgp_mode = False
    if wgp_mode is None:
        wgp_mode = True
        assumed.add("wgp_mode")
    return replace(
        program,
        workgroup_size=workgroup_size,
        wgp_mode=wgp_mode,
        assumed=frozenset(assumed),
        notes=(*settings.notes, *program.notes),
        xnack=settings.xnack,
        memory_ordered=settings.memory_ordered is not False,
        tgsplit=bool(settings.tgsplit),
        lds_size=settings.lds_size,
        declared=settings.declared or Declared(),
        source_hash=settings.source_hash,
        shader_stage=shader_stage,
        part=settings.part,
    )


def _shows_cu_mode(program: Program) -> bool:
    """Only in CU mode is `vm_vsrc(0)` enough before a barrier."""
    return any(
        "barrier" in second.opcode.traits
        and first.name == "s_waitcnt_depctr"
        and decode_depctr(first.imm).get("vm_vsrc") == 0
        for first, second in pairwise(program.instructions)
    )
