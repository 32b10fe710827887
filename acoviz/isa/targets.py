"""The GPUs that acoviz knows, one row each, and the names people call them by."""

from __future__ import annotations

import re
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cache, partial

from acoviz.errors import TargetError
from acoviz.isa.generations import (
    GFX6,
    GFX7,
    GFX8,
    GFX9,
    GFX10,
    GFX10_3,
    GFX11,
    GFX11_5,
    GFX12,
    GFX12_5,
    Features,
    Generation,
    Simd,
)

__all__ = [
    "GFX6", "GFX7", "GFX8", "GFX9", "GFX10", "GFX10_3", "GFX11", "GFX11_5", "GFX12", "GFX12_5", "TARGETS",
    "TYPICAL_TARGET", "Generation", "Target", "chips_of_generic", "find_target", "target_of_machine",
]  # fmt: skip


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Target:
    """There is one object for each chip. What it shares with its generation is in `has`."""

    name: str
    generation: Generation
    machine: int
    """The low byte of a code object's `e_flags`."""
    aliases: str = ""
    """Code names and products, with spaces between. The first is the best known."""
    _: KW_ONLY
    cdna: int = 0
    """The CDNA version, or 0 for a chip without `v_mfma`."""
    sram_ecc: bool = False
    """16-bit loads then write the whole register."""
    point_sample_accel: bool = False
    """A sample may then take the path of a plain load, and overtake other samples."""
    large_vgpr_file: bool = False
    fast_fma32: bool = True
    xnack_by_default: bool = False
    """An APU, whose memory instructions may be replayed after a page fault."""
    gfx12_arithmetic: bool = False
    """A GFX11 chip with GFX12's 8-bit floats, matrix instructions, and minimum and maximum."""
    most_waves: int = 0
    """On a SIMD, where that is fewer than the generation's."""
    fixed_sgprs: int = 0
    """What every wave is allotted, on chips that cannot initialise another number."""
    stepping_of: str = ""
    """For an early stepping that LLVM has dropped, the chip with the same instructions."""
    has: Features = field(init=False)

    def __post_init__(self) -> None:
        has = self.generation.has
        if self.cdna:
            has = replace(has, hazard_families=("gcn", "cdna"), memory_model="CDNA4" if self.cdna == 4 else "CDNA")
        if self.cdna >= 2:
            has = replace(has, barrier_backs_off=True)
        if self.cdna == 4:
            has = replace(has, lds_per_cu=160 << 10, lds_granule=1280, lds_banks=64)
        object.__setattr__(self, "has", has)

    @property
    def llvm_name(self) -> str:
        """What to give LLVM's tools as `-mcpu`."""
        return self.stepping_of or self.name

    @property
    def chips(self) -> tuple[str, ...]:
        return tuple(self.aliases.split())

    @property
    def mfma(self) -> bool:
        return self.cdna >= 1

    @property
    def agprs(self) -> bool:
        return self.cdna >= 1

    @property
    def unified_vgpr_file(self) -> bool:
        """The AGPRs lie after the VGPRs in one file. CDNA1 has a file for each."""
        return self.cdna >= 2

    @property
    def has_packed_f32(self) -> bool:
        return self.cdna >= 2

    @property
    def packs_ids(self) -> bool:
        return self.has.packed_ids or self.cdna >= 2

    @property
    def row_newbcast(self) -> bool:
        return self.cdna >= 2

    @property
    def mad_f32(self) -> bool:
        return self.has.mad_f32 and self.cdna < 3

    @property
    def aco(self) -> bool:
        """Whether RADV drives it, so that there are examples and ACO's costs are its own."""
        return self.has.aco and not self.cdna

    @cache  # noqa: B019 - targets live as long as the process
    def simd(self, wave_size: int) -> Simd:
        simd = self.has.simd
        if self.large_vgpr_file:
            simd = simd._replace(vgprs=768, vgpr_granule=12)
        if self.unified_vgpr_file:
            simd = simd._replace(waves=8, vgprs=512, vgpr_granule=8)
        scale = 64 // wave_size if self.has.wave32 else 1
        return simd._replace(
            waves=self.most_waves or simd.waves,
            vgprs=simd.vgprs * scale,
            vgpr_granule=simd.vgpr_granule * scale,
            sgpr_granule=self.fixed_sgprs or simd.sgpr_granule,
        )

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        family = f"CDNA{self.cdna}" if self.cdna else str(self.generation)
        return f"{self.name} ({family})"

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return find_target, (self.name,)


_slow_fma = partial(Target, fast_fma32=False)
_ecc = partial(Target, sram_ecc=True)
_large = partial(Target, large_vgpr_file=True)

TARGETS = (
    Target("gfx600", GFX6, 0x20, "tahiti"),
    _slow_fma("gfx601", GFX6, 0x21, "pitcairn verde"),
    _slow_fma("gfx602", GFX6, 0x3A, "oland hainan"),
    _slow_fma("gfx700", GFX7, 0x22, "kaveri"),
    Target("gfx701", GFX7, 0x23, "hawaii"),
    Target("gfx702", GFX7, 0x24),
    _slow_fma("gfx703", GFX7, 0x25, "kabini mullins"),
    _slow_fma("gfx704", GFX7, 0x26, "bonaire"),
    _slow_fma("gfx705", GFX7, 0x3B),
    Target("gfx801", GFX8, 0x28, "carrizo", xnack_by_default=True),
    _slow_fma("gfx802", GFX8, 0x29, "tonga iceland", fixed_sgprs=96),
    # Fiji shares Polaris's LLVM name, and has room for ten waves.
    _slow_fma("gfx803", GFX8, 0x2A, "polaris10 polaris11 polaris12 fiji vegam rx470 rx480 rx570 rx580", most_waves=8),
    _slow_fma("gfx805", GFX8, 0x3C, "tongapro", fixed_sgprs=96),
    _slow_fma("gfx810", GFX8, 0x2B, "stoney", xnack_by_default=True),
    Target("gfx900", GFX9, 0x2C, "vega10 mi25 vega56 vega64 rxvega56 rxvega64"),
    Target("gfx902", GFX9, 0x2D, "raven", xnack_by_default=True),
    Target("gfx904", GFX9, 0x2E, "vega12"),
    _ecc("gfx906", GFX9, 0x2F, "vega20 mi50 mi60 radeonvii"),
    _ecc("gfx908", GFX9, 0x30, "mi100 arcturus cdna1", cdna=1),
    Target("gfx909", GFX9, 0x31, "raven2", xnack_by_default=True),
    _ecc("gfx90a", GFX9, 0x3F, "mi200 mi210 mi250 mi250x aldebaran cdna2", cdna=2),
    Target("gfx90c", GFX9, 0x32, "renoir", xnack_by_default=True),
    _ecc("gfx940", GFX9, 0x40, cdna=3, stepping_of="gfx942"),
    _ecc("gfx941", GFX9, 0x4B, cdna=3, stepping_of="gfx942"),
    _ecc("gfx942", GFX9, 0x4C, "mi300 mi300a mi300x mi308x mi325x cdna3", cdna=3),
    _ecc("gfx950", GFX9, 0x4F, "mi350 mi350x mi355x cdna4", cdna=4),
    Target("gfx1010", GFX10, 0x33, "navi10 rdna1 rx5600 rx5600xt rx5700 rx5700xt"),
    Target("gfx1011", GFX10, 0x34, "navi12"),
    Target("gfx1012", GFX10, 0x35, "navi14 rx5500 rx5500xt"),
    Target("gfx1013", GFX10, 0x42, "cyan_skillfish bc250"),
    Target("gfx1030", GFX10_3, 0x36, "navi21 sienna_cichlid rdna2 rx6800 rx6800xt rx6900xt rx6950xt w6800"),
    Target("gfx1031", GFX10_3, 0x37, "navi22 rx6700 rx6700xt rx6750xt"),
    Target("gfx1032", GFX10_3, 0x38, "navi23 rx6600 rx6600xt rx6650xt"),
    Target("gfx1033", GFX10_3, 0x39, "vangogh steamdeck"),
    Target("gfx1034", GFX10_3, 0x3E, "navi24 rx6400 rx6500xt"),
    Target("gfx1035", GFX10_3, 0x3D, "rembrandt 660m 680m"),
    Target("gfx1036", GFX10_3, 0x45, "raphael raphael_mendocino"),
    _large("gfx1100", GFX11, 0x41, "navi31 rdna3 rx7900gre rx7900xt rx7900xtx w7800 w7900"),
    _large("gfx1101", GFX11, 0x46, "navi32 rx7700xt rx7800xt w7700"),
    Target("gfx1102", GFX11, 0x47, "navi33 rx7600 rx7600xt"),
    Target("gfx1103", GFX11, 0x44, "phoenix phoenix2 740m 760m 780m"),
    Target("gfx1150", GFX11_5, 0x43, "strix1 strix_point 880m 890m", point_sample_accel=True),
    _large("gfx1151", GFX11_5, 0x4A, "strix_halo 8050s 8060s", point_sample_accel=True),
    Target("gfx1152", GFX11_5, 0x55, "krackan1 860m", point_sample_accel=True),
    Target("gfx1153", GFX11_5, 0x58),
    Target("gfx1154", GFX11_5, 0x57),
    Target("gfx1170", GFX11_5, 0x5D, gfx12_arithmetic=True),
    Target("gfx1171", GFX11_5, 0x5E, gfx12_arithmetic=True),
    Target("gfx1172", GFX11_5, 0x5C, gfx12_arithmetic=True),
    _large("gfx1200", GFX12, 0x48, "navi44 rx9060 rx9060xt"),
    _large("gfx1201", GFX12, 0x4E, "navi48 rdna4 rx9070 rx9070gre rx9070xt r9700"),
    _ecc("gfx1250", GFX12_5, 0x49, "mi450 mi455x"),
    _ecc("gfx1251", GFX12_5, 0x5A),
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
"""The chip that stands for a generation that ACO compiles for."""

_GENERIC = {
    "gfx9-generic": (0x51, "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c"),
    "gfx9-4-generic": (0x5F, "gfx942 gfx950"),
    "gfx10-1-generic": (0x52, "gfx1010 gfx1011 gfx1012 gfx1013"),
    "gfx10-3-generic": (0x53, "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"),
    "gfx11-generic": (0x54, "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 gfx1154"),
    "gfx12-generic": (0x59, "gfx1201 gfx1200"),
    "gfx12-5-generic": (0x5B, "gfx1250 gfx1251"),
}
"""LLVM's names for code that runs on several chips, with their ELF machines. It is read as for the first chip."""


def _key(name: str) -> str:
    """`Radeon RX 9070 XT` is `rx9070xt`. After a colon come features, as in `gfx90a:xnack-`."""
    plain = re.sub(r"[\s._-]", "", name.lower().partition(":")[0])
    return re.sub("^(?:amd)?(?:radeon|instinct)?(?:ai)?(?:pro)?", "", plain)


@cache
def _by_name() -> dict[str, Target]:
    names = {name: target for target in TARGETS for name in (target.name, *target.chips)}
    names |= {each.generation.name: each for each in reversed(TARGETS)}
    names |= {generation.name: names[name] for generation, name in TYPICAL_TARGET.items()}
    names |= {generic: names[chips.split()[0]] for generic, (_, chips) in _GENERIC.items()}
    return names | {"GFX10_1": names["GFX10"]}


@cache
def _by_key() -> dict[str, Target]:
    return {_key(name): target for name, target in _by_name().items()}


def find_target(name: str | Target) -> Target:
    """Look up an LLVM name, a chip, a product or a generation, in any letter case."""
    if isinstance(name, Target):
        return name
    if found := _by_name().get(str(name)) or _by_key().get(_key(str(name))):
        return found
    raise TargetError(f"unknown target {name!r}", hint=_advice(_key(str(name))))


def _advice(key: str) -> str:
    """Suggests only other spellings. A name with another number is another chip, whose waits and hazards differ."""
    from difflib import get_close_matches

    def number(name: str) -> list[str]:
        return re.findall(r"\d[\da-f]*", name)

    spellings = {_key(name): name for name in _by_name() if number(_key(name)) == number(key)}
    if near := get_close_matches(key, spellings, n=3, cutoff=0.7):
        return f"Did you mean {' or '.join(spellings[each] for each in near)}?"
    return (
        "The rules of another chip would give wrong answers for it. rocminfo or vulkaninfo names the chip that you "
        f"have. acoviz knows {', '.join(target.name for target in TARGETS)}."
    )


def target_of_machine(machine: int) -> str | None:
    """The name for the low byte of a code object's `e_flags`, which may be that of a generic target."""
    generic = (name for name, (number, _) in _GENERIC.items() if number == machine)
    return next((target.name for target in TARGETS if target.machine == machine), next(generic, None))


def chips_of_generic(name: str) -> tuple[Target, ...]:
    """The chips that code for a name such as `gfx11-generic` runs on. Empty for any other name."""
    lists = [chips for generic, (_, chips) in _GENERIC.items() if _key(generic) == _key(name)]
    return tuple(map(find_target, " ".join(lists).split()))
