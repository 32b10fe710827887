"""VOPD, which issues two VALU instructions of a wave32 at once: the opcodes that its halves can have."""

from __future__ import annotations

_FOR_FLOATS = "add", "sub", "subrev", "mul", "min", "max", "fmac", "fmaak", "fmamk"
DUAL_NAMES = {
    **{f"v_{name}_f32": f"v_dual_{name}_f32" for name in _FOR_FLOATS},
    **{f"v_{name}_b32": f"v_dual_{name}_b32" for name in ("mov", "cndmask", "and", "lshlrev")},
    "v_mul_legacy_f32": "v_dual_mul_dx9_zero_f32",
    "v_add_u32": "v_dual_add_nc_u32",
}
"""By the name of the instruction on its own."""
SECOND_ONLY = frozenset({"v_dual_add_nc_u32", "v_dual_and_b32", "v_dual_lshlrev_b32"})
"""The field for the first opcode is too short for these."""
_IN_FIXED_ORDER = ("v_dual_mov_b32", "v_dual_cndmask_b32", "v_dual_lshlrev_b32", "v_dual_fmamk_f32")
COMMUTED = {name: name for name in DUAL_NAMES.values() if name not in _IN_FIXED_ORDER} | {
    "v_dual_dot2acc_f32_f16": "v_dual_dot2acc_f32_f16",
    "v_dual_dot2acc_f32_bf16": "v_dual_dot2acc_f32_bf16",
    "v_dual_sub_f32": "v_dual_subrev_f32",
    "v_dual_subrev_f32": "v_dual_sub_f32",
}
"""The opcode that gives the same result once the first two sources have changed places."""

_SINGLE_NAMES = {dual: single for single, dual in DUAL_NAMES.items()} | {
    "v_dual_sub_nc_u32": "v_sub_u32",
    "v_dual_dot2acc_f32_f16": "v_dot2c_f32_f16",
}


def single_name(dual: str) -> str:
    """The opcode that does the same as a half, with the same operands. Not every chip has it."""
    return _SINGLE_NAMES.get(dual, dual.replace("v_dual_", "v_"))
