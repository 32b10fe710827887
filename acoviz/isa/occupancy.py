"""What a SIMD has to share between its waves."""

from __future__ import annotations

from typing import NamedTuple

from acoviz.isa.targets import GFX8, GFX10, GFX10_3, Target

_EIGHT_WAVES = ("gfx803",)
"""Polaris. Fiji has the same LLVM name, and room for ten."""
_FIXED_SGPR_COUNT = ("gfx802", "gfx805")


class Simd(NamedTuple):
    waves: int
    vgprs: int
    vgpr_granule: int
    sgprs: int
    """0 where every wave has a full set of its own."""
    sgpr_granule: int
    per_cu: int


def simd_of(target: Target, wave_size: int) -> Simd:
    if target.generation >= GFX10:
        vgprs, granule = (768, 12) if target.large_vgpr_file else (512, 8 if target.generation >= GFX10_3 else 4)
        scale = 64 // wave_size
        return Simd(16 if target.generation >= GFX10_3 else 20, vgprs * scale, granule * scale, 0, 108, 2)
    if target.cdna >= 2:
        return Simd(8, 512, 8, 800, 16, 4)
    if target.generation >= GFX8:
        waves = 8 if target.name in _EIGHT_WAVES else 10
        return Simd(waves, 256, 4, 800, 96 if target.name in _FIXED_SGPR_COUNT else 16, 4)
    return Simd(10, 256, 4, 512, 8, 4)
