"""Shaders that were written to meet one change each: the GLSL, and Mesa 26.2.6's print of it ahead of that pass."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from acoviz.ir import Program
from acoviz.syntax.loading import parse

_FOLDER = Path(__file__).with_name("shaders")


def recorded_shader(file: str, target: str, *, wgp_mode: bool = False) -> Program:
    glsl = _FOLDER / file
    printed = glsl.with_suffix(".aco").read_text("utf-8")
    program = parse(printed, target=target, wave_size=64, workgroup_size=64, wgp_mode=wgp_mode)
    return replace(program, name=glsl.stem, source=glsl.read_text("utf-8"))
