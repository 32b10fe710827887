"""The floating-point adds and multiplies, and the multiply-adds that each target has for them."""

from __future__ import annotations

from typing import NamedTuple

from acoviz.isa.targets import GFX9, GFX10, GFX10_3, Generation, Target


class Sum(NamedTuple):
    bits: int
    subtracted: int | None = None
    """The index of the operand that is subtracted."""


SUMS = {
    **{f"v_add_f{bits}": Sum(bits) for bits in (16, 32, 64)},
    **{f"v_sub_f{bits}": Sum(bits, 1) for bits in (16, 32)},
    **{f"v_subrev_f{bits}": Sum(bits, 0) for bits in (16, 32)},
    "v_add_f64_e64": Sum(64),
}
LEGACY_PRODUCT = "v_mul_legacy_f32"
"""Zero times anything is +0, also times infinity or NaN."""
PRODUCT_BITS = {
    **{f"v_mul_f{bits}": bits for bits in (16, 32, 64)},
    **{f"s_mul_f{bits}": bits for bits in (16, 32)},
    "v_mul_f64_e64": 64,
    LEGACY_PRODUCT: 32,
}


class MultiplyAdd(NamedTuple):
    name: str
    fused: bool
    """It does not round the product, so its result can differ from that of the two instructions."""


def multiply_add(product: str, target: Target) -> MultiplyAdd | None:
    """In RADV's default float mode. That keeps 16-bit denormals, which rules out v_mad_f16."""
    generation, bits = target.generation, PRODUCT_BITS[product]
    if bits != 32:
        return MultiplyAdd("v_fma_legacy_f16" if bits == 16 and generation < GFX9 else f"v_fma_f{bits}", True)
    has_mad = generation < GFX10_3 and target.cdna < 3
    if product == LEGACY_PRODUCT:
        if has_mad:
            return MultiplyAdd("v_mad_legacy_f32", False)
        return MultiplyAdd("v_fma_legacy_f32", True) if generation >= GFX10_3 else None
    return MultiplyAdd("v_mad_f32", False) if has_mad else MultiplyAdd("v_fma_f32", True)


def constant_bus_limit(generation: Generation) -> int:
    """How many different SGPRs and literals one VOP3 instruction may read."""
    return 2 if generation >= GFX10 else 1
