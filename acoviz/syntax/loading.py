"""`parse`, `load` and `load_all`."""

from __future__ import annotations

from acoviz.errors import TargetError
from acoviz.ir import Program
from acoviz.isa.targets import Target, find_target
from acoviz.syntax import aco
from acoviz.syntax.settings import Settings


def parse(
    text: str,
    target: str | Target | None = None,
    *,
    wave_size: int | None = None,
    workgroup_size: int | None = None,
    wgp_mode: bool | None = None,
) -> Program:
    if target is None:
        raise TargetError("the text does not say which GPU it is for", hint='Pass target=, such as "gfx1100".')
    return aco.read_program(text, Settings(find_target(target), wave_size, workgroup_size, wgp_mode))
