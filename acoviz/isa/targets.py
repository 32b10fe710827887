"""The GPUs that acoviz knows, and the names people call them by."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from acoviz.errors import TargetError


class Generation(IntEnum):
    GFX6 = 60
    GFX7 = 70
    GFX8 = 80
    GFX9 = 90
    GFX10 = 100
    GFX10_3 = 103
    GFX11 = 110
    GFX11_5 = 115
    GFX12 = 120

    def __str__(self) -> str:
        return self.name.replace("_", ".")


GFX6, GFX7, GFX8, GFX9, GFX10, GFX10_3, GFX11, GFX11_5, GFX12 = Generation


class Target(NamedTuple):
    name: str
    generation: Generation
    chips: tuple[str, ...] = ()
    cdna: int = 0
    """The CDNA version, or 0 for a graphics chip."""
    sram_ecc: bool = False
    """16-bit loads then write the whole register."""
    point_sample_accel: bool = False
    """A sample may then take the path of a plain load, and overtake other samples."""
    large_vgpr_file: bool = False
    fast_fma32: bool = True

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        family = f"CDNA{self.cdna}" if self.cdna else str(self.generation)
        return f"{self.name} ({family})"


TARGETS = (
    Target("gfx600", GFX6, ("tahiti",)),
    Target("gfx601", GFX6, ("pitcairn", "verde"), fast_fma32=False),
    Target("gfx602", GFX6, ("oland", "hainan"), fast_fma32=False),
    Target("gfx700", GFX7, ("kaveri",), fast_fma32=False),
    Target("gfx701", GFX7, ("hawaii",)),
    Target("gfx702", GFX7),
    Target("gfx703", GFX7, ("kabini", "mullins"), fast_fma32=False),
    Target("gfx704", GFX7, ("bonaire",), fast_fma32=False),
    Target("gfx705", GFX7, fast_fma32=False),
    Target("gfx801", GFX8, ("carrizo",)),
    Target("gfx802", GFX8, ("tonga", "iceland"), fast_fma32=False),
    Target("gfx803", GFX8, ("polaris10", "polaris11", "polaris12", "fiji", "vegam"), fast_fma32=False),
    Target("gfx805", GFX8, ("tongapro",), fast_fma32=False),
    Target("gfx810", GFX8, ("stoney",), fast_fma32=False),
    Target("gfx900", GFX9, ("vega10", "mi25")),
    Target("gfx902", GFX9, ("raven",)),
    Target("gfx904", GFX9, ("vega12",)),
    Target("gfx906", GFX9, ("vega20", "mi50", "mi60"), sram_ecc=True),
    Target("gfx908", GFX9, ("mi100", "arcturus", "cdna1"), cdna=1, sram_ecc=True),
    Target("gfx909", GFX9, ("raven2",)),
    Target("gfx90a", GFX9, ("mi200", "mi210", "mi250", "mi250x", "aldebaran", "cdna2"), 2, sram_ecc=True),
    Target("gfx90c", GFX9, ("renoir",)),
    Target("gfx940", GFX9, cdna=3, sram_ecc=True),
    Target("gfx941", GFX9, cdna=3, sram_ecc=True),
    Target("gfx942", GFX9, ("mi300", "mi300a", "mi300x", "mi325x", "cdna3"), cdna=3, sram_ecc=True),
    Target("gfx950", GFX9, ("mi350", "mi350x", "mi355x", "cdna4"), cdna=4, sram_ecc=True),
    Target("gfx1010", GFX10, ("navi10", "rdna1")),
    Target("gfx1011", GFX10, ("navi12",)),
    Target("gfx1012", GFX10, ("navi14",)),
    Target("gfx1013", GFX10, ("cyan_skillfish",)),
    Target("gfx1030", GFX10_3, ("navi21", "sienna_cichlid", "rdna2")),
    Target("gfx1031", GFX10_3, ("navi22",)),
    Target("gfx1032", GFX10_3, ("navi23",)),
    Target("gfx1033", GFX10_3, ("vangogh",)),
    Target("gfx1034", GFX10_3, ("navi24",)),
    Target("gfx1035", GFX10_3, ("rembrandt",)),
    Target("gfx1036", GFX10_3, ("raphael", "raphael_mendocino")),
    Target("gfx1100", GFX11, ("navi31", "rdna3"), large_vgpr_file=True),
    Target("gfx1101", GFX11, ("navi32",), large_vgpr_file=True),
    Target("gfx1102", GFX11, ("navi33",)),
    Target("gfx1103", GFX11, ("phoenix", "phoenix2")),
    Target("gfx1150", GFX11_5, ("strix1",), point_sample_accel=True),
    Target("gfx1151", GFX11_5, ("strix_halo",), point_sample_accel=True, large_vgpr_file=True),
    Target("gfx1152", GFX11_5, ("krackan1",), point_sample_accel=True),
    Target("gfx1153", GFX11_5),
    Target("gfx1200", GFX12, ("navi44",), large_vgpr_file=True),
    Target("gfx1201", GFX12, ("navi48", "rdna4"), large_vgpr_file=True),
)

TYPICAL_TARGET = {
    GFX6: "gfx601",
    GFX7: "gfx704",
    GFX8: "gfx803",
    GFX9: "gfx900",
    GFX10: "gfx1010",
    GFX10_3: "gfx1030",
    GFX11: "gfx1100",
    GFX11_5: "gfx1150",
    GFX12: "gfx1201",
}
"""The chip that stands for a generation."""

_BY_NAME = {name: target for target in TARGETS for name in (target.name, *target.chips)}
_BY_NAME |= {generation.name.lower(): _BY_NAME[name] for generation, name in TYPICAL_TARGET.items()}


def find_target(name: str | Target) -> Target:
    """Look up an LLVM name, a chip or a generation, in any letter case."""
    if isinstance(name, Target):
        return name
    processor = str(name).strip().lower().partition(":")[0]  # gfx90a:xnack- names features after the colon
    key = processor.removesuffix("-generic").replace(".", "_").replace("-", "_").replace("gfx10_1", "gfx10")
    if key in _BY_NAME:
        return _BY_NAME[key]
    from difflib import get_close_matches

    nearest = get_close_matches(key, _BY_NAME, n=4, cutoff=0.4) or ["gfx1100", "navi31", "GFX10_3"]
    raise TargetError(f"unknown target {name!r}", hint=f"The nearest known targets: {', '.join(nearest)}.")
