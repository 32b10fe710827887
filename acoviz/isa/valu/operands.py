"""What may be done with a VALU instruction's operands: swapping them, negating them, giving them a swizzle."""

from __future__ import annotations

from functools import cache

from acoviz.isa.opcodes import Format, Opcode, is_known, matches, opcode
from acoviz.isa.targets import Generation

_COMMUTE_ALL = (
    "v_add_[fiu]16* v_add_[fiu]32 v_add_co_u32* v_add3_u32 v_mul_f16 v_mul_f32 v_mul_legacy_f32 v_mul_*24 "
    "v_mul_lo_u16* v_and_b?? v_or_b?? v_xor_b?? v_xnor_b32 v_or3_b32 v_xor3_b32 v_min_[fiu]16* v_min_[fiu]32 "
    "v_max_[fiu]16* v_max_[fiu]32 v_min3_* v_max3_* v_med3_[iu]* v_med3_f16"
)
"""Not v_med3_f32: with clamp and flushed denormals, its order matters on GFX8."""
_COMMUTE_FIRST_TWO = (
    "v_addc_co_u32 v_mad_f* v_mad_legacy_f* v_mad_[iu]16 v_mad_[iu]32_[iu]?? v_fma_* p_v_fma_* v_fmac_* v_mac_* "
    "v_pk_fmac_f16 v_lerp_u8 v_sad_* v_xad_u32 v_add_lshl_u32 v_and_or_b32 v_minmax_* v_maxmin_* v_dot2_*f16 "
    "v_dot2c_f32_f16 v_dot4c_i32_i8"
)
_MIRRORED = {"sub": "subrev", "subb": "subbrev", "lt": "gt", "le": "ge", "nlt": "ngt", "nle": "nge"}
_MIRRORED |= {mirror: word for word, mirror in _MIRRORED.items()}
_SYMMETRIC_COMPARISONS = {"eq", "neq", "lg", "nlg", "o", "u", "f", "tru"}

_OPPOSITE_FOR_INTEGERS = {"lt": "ge", "ge": "lt", "le": "gt", "gt": "le", "eq": "lg", "lg": "eq"}

_FLOAT_SOURCES = "v_*_f16 v_*_f32 v_*_f64 v_*_f??_e64 p_v_*_f??_rt?? v_cndmask_b??"
_FLOAT32_SOURCES = "v_*_f32 v_*_f32_e64 p_v_*_f32_rt?? v_cndmask_b32"
_SECOND_SOURCE_IS_INTEGER = "v_ldexp_* v_cmp*_class_* v_trig_preop_f64 v_cvt_pk*_u8_f32"
_NO_SOURCE_MODIFIERS = "v_interp_* v_pk_* v_*wmma* v_swmmac_* v_madak_* v_madmk_* v_fmaak_* v_fmamk_*"

OUTPUT_SCALES = ("0.5", "2.0", "4.0")
_NO_FLOAT32_RESULT = "v_cmp* v_cvt_[!f]* v_cvt_f[!3]* v_frexp_exp_* v_interp_* v_div_scale_*"

_NO_DPP = (
    "v_madak_* v_madmk_* v_fmaak_* v_fmamk_* v_readfirstlane_b32 v_readlane_* v_writelane_* v_permlane* v_swap* "
    "v_movrel* v_mul_lo_[iu]32 v_mul_hi_[iu]32 v_*qsad_* v_s_* v_accvgpr_*"
)
_PACKED_WITH_DPP = "v_fma_mix* p_v_fma_mix* v_dot2_f32_* v_dot4_f32_*"
_SWIZZLES_SECOND_SOURCE = "v_subrev_u* v_subrev_co_* v_subbrev_* v_lshlrev_* v_lshrrev_* v_ashrrev_*"
"""Mesa found that these apply DPP to the wrong operand."""


@cache
def swapped(code: Opcode, index: int) -> Opcode | None:
    """The opcode that gives the same result once operands 0 and `index` have changed places."""
    if matches(code.name, _COMMUTE_ALL):
        return code
    if index != 1:
        return None
    words = code.name.split("_")
    if matches(code.name, _COMMUTE_FIRST_TWO) or (code.format is Format.VOPC and words[2] in _SYMMETRIC_COMPARISONS):
        return code
    mirror = "_".join(_MIRRORED.get(word, word) for word in words)
    return opcode(mirror) if mirror != code.name and is_known(mirror) else None


def opposite_comparison(code: Opcode) -> Opcode | None:
    """The comparison that holds exactly where this one does not. For floats, that includes NaN."""
    prefix, test, kind = code.name.rsplit("_", 2)
    if not kind.startswith("f"):
        test = _OPPOSITE_FOR_INTEGERS.get(test, "")
    else:
        test = {"o": "u", "u": "o"}.get(test) or (test[1:] if test.startswith("n") else f"n{test}")
    return opcode(name) if is_known(name := f"{prefix}_{test}_{kind}") else None


def comparison_into_exec(code: Opcode) -> Opcode | None:
    name = code.name.replace("v_cmp_", "v_cmpx_")
    return opcode(name) if name != code.name and is_known(name) else None


@cache
def takes_modifiers(code: Opcode, index: int) -> bool:
    """Whether operand `index` can be negated or made absolute for free."""
    if not matches(code.name, _FLOAT_SOURCES) or matches(code.name, _NO_SOURCE_MODIFIERS):
        return False
    return index == 0 or not matches(code.name, _SECOND_SOURCE_IS_INTEGER)


def takes_float32_modifiers(code: Opcode, index: int, generation: Generation) -> bool:
    """Whether those modifiers act on bit 31, as a move's do."""
    if code.name == "v_mov_b32":
        return generation.has.mov_modifiers
    return takes_modifiers(code, index) and matches(code.name, _FLOAT32_SOURCES)


def takes_output_scale(code: Opcode) -> bool:
    """Whether it has a 32-bit float result that one of OUTPUT_SCALES can multiply for free."""
    return matches(code.name, "v_*_f32 v_cvt_f32_*") and not matches(code.name, _NO_FLOAT32_RESULT)


@cache
def has_dpp_form(code: Opcode, generation: Generation) -> bool:
    """For opcodes whose operands are at most 32 bits wide."""
    if code.format is Format.VOP3P:
        return generation.has.vop3_dpp and matches(code.name, _PACKED_WITH_DPP)
    if code.name == "v_pk_fmac_f16":
        return not generation.has.vop3_dpp
    if code.format in (Format.VOPD, Format.VINTERP_INREG) or (
        code.format is Format.VOP3 and not generation.has.vop3_dpp
    ):
        return False
    return not matches(code.name, f"{_NO_DPP} {_SWIZZLES_SECOND_SOURCE}")
