"""The opcodes that are followed only on numbers, besides those of `arithmetic`: pairs, halves, carries and floats."""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from typing import NamedTuple

from acoviz.paths.arithmetic import ONES, SIGN, Formula
from acoviz.paths.terms import signed
from acoviz.paths.workgroup.numbers import Number, Numbers


def float_bits(number: float) -> int:
    return int.from_bytes(struct.pack(">f", number if abs(number) < 3.4e38 else number * math.inf))


def _float(bits: int) -> float:
    number: float = struct.unpack(">f", bits.to_bytes(4))[0]
    return number


def _whole(bits: int, lowest: int, highest: int) -> int:
    number = _float(bits)
    return 0 if math.isnan(number) else int(max(lowest, min(highest, number))) & ONES


def _by_lane(function: Callable[..., int]) -> Formula:
    return lambda m, *numbers: m.each(function, *numbers)


def _on_floats(function: Callable[..., float]) -> Formula:
    return _by_lane(lambda *words: float_bits(function(*map(_float, words))))


def _lowest_bit(word: int) -> int:
    return (word & -word).bit_length() - 1 & ONES


def _permuted(high: int, low: int, selectors: int) -> int:
    choices = (high << 32 | low).to_bytes(8, "little") + bytes(5) + b"\xff" * 243
    return int.from_bytes(selectors.to_bytes(4).translate(choices))


def _lanes_below(m: Numbers, half: int) -> Number:
    return m.each(_bits_below, m.lane, 32 * half)


def _bits_below(lane: int, first: int) -> int:
    return (1 << lane) - 1 >> first & ONES


FIRST_WORDS: dict[str, Formula] = {
    "v_mov_b16 v_cvt_u32_u16": lambda m, a: m.both(a, 0xFFFF),
    "v_add_[iu]16 [sv]_add_u64": lambda m, a, b: m.add(a, b),
    "v_sub_[iu]16 [sv]_sub_u64": lambda m, a, b: m.subtract(a, b),
    "v_subrev_u16": lambda m, a, b: m.subtract(b, a),
    "v_mul_lo_u16 [sv]_mul_u64": lambda m, a, b: m.times(a, b),
    "v_mad_[iu]16 v_mad_legacy_[iu]16": lambda m, a, b, c: m.add(m.times(a, b), c),
    "v_mad_u32_u16": lambda m, a, b, c: m.add(m.times(m.both(a, 0xFFFF), m.both(b, 0xFFFF)), c),
    "v_and_b16": lambda m, a, b: m.both(a, b),
    "v_or_b16": lambda m, a, b: m.either(a, b),
    "v_xor_b16": lambda m, a, b: m.xor(a, b),
    "v_lshlrev_b16": lambda m, amount, a: m.left(a, m.both(amount, 15)),
    "v_lshrrev_b16": lambda m, amount, a: m.right(m.both(a, 0xFFFF), m.both(amount, 15)),
    "v_ashrrev_i16": lambda m, amount, a: m.right_signed(m.signed_field(a, 0, 16), m.both(amount, 15)),
    "s_pack_ll_b32_b16": lambda m, a, b: m.either(m.both(a, 0xFFFF), m.left(b, 16)),
    "v_lshlrev_b64": lambda m, amount, a: m.select(m.both(amount, 32), 0, m.left(a, amount)),
    "[sv]_lshl_b64": lambda m, a, amount: m.select(m.both(amount, 32), 0, m.left(a, amount)),
    "v_lshl_add_u64": lambda m, a, amount, b: m.add(m.left(a, amount), b),
    "s_subb_u32": lambda m, a, b, borrow: m.subtract(a, m.add(b, borrow)),
    "s_bfe_i32": lambda m, a, place: m.signed_field(a, place, m.right(place, 16)),
    "[sv]_bfm_b32": lambda m, width, offset: m.left(m.field(ONES, 0, width), offset),
    "s_bcnt1_i32_b32": lambda m, a: m.count_bits(a),
    "v_bcnt_u32_b32": lambda m, a, b: m.add(m.count_bits(a), b),
    "v_mbcnt_lo_u32_b32": lambda m, mask, a: m.add(m.count_bits(m.both(mask, _lanes_below(m, 0))), a),
    "v_mbcnt_hi_u32_b32": lambda m, mask, a: m.add(m.count_bits(m.both(mask, _lanes_below(m, 1))), a),
    "v_readlane_b32": Numbers.in_lane,
    "v_perm_b32": _by_lane(_permuted),
    "v_alignbit_b32": _by_lane(lambda high, low, amount: (high << 32 | low) >> (amount & 31) & ONES),
    "[sv]_mul_hi_i32": _by_lane(lambda a, b: signed(a) * signed(b) >> 32 & ONES),
    "v_mul_hi_u32_u24": lambda m, a, b: m.times_high(m.field(a, 0, 24), m.field(b, 0, 24)),
    "v_med3_i32": _by_lane(lambda *words: sorted(words, key=signed)[1]),
    "v_min3_i32": _by_lane(lambda *words: min(words, key=signed)),
    "v_max3_i32": _by_lane(lambda *words: max(words, key=signed)),
    "s_ff1_i32_b32 v_ffbl_b32": _by_lane(_lowest_bit),
    "s_flbit_i32_b32 v_ffbh_u32": _by_lane(lambda a: 32 - a.bit_length() if a else ONES),
}
"""The first word of the first result, from the first words of the operands. A 16-bit result is cut down afterwards."""

DIVISION: dict[str, Formula] = {
    "[sv]_cvt_f32_u32": _by_lane(float_bits),
    "[sv]_cvt_f32_i32": _by_lane(lambda a: float_bits(signed(a))),
    "v_cvt_f32_ubyte0": _by_lane(lambda a: float_bits(a & 255)),
    "[sv]_cvt_u32_f32": _by_lane(lambda a: _whole(a, 0, ONES)),
    "[sv]_cvt_i32_f32": _by_lane(lambda a: _whole(a, -SIGN, SIGN - 1)),
    "v_rcp_f32 v_rcp_iflag_f32 v_s_rcp_f32": _on_floats(lambda a: 1 / a if a else math.inf),
    "[sv]_mul_f32": _on_floats(operator.mul),
    "[sv]_trunc_f32": _on_floats(lambda a: math.modf(a)[1]),
    "v_fma_f32 v_mad_f32": _on_floats(lambda a, b, c: a * b + c),
}
"""The chips divide integers by way of floats."""


def is_at_least(m: Numbers, a: Number, b: Number) -> Number:
    """Of floats, as in the last step of such a division."""
    return m.each(_is_at_least, a, b)


def _is_at_least(a: int, b: int) -> int:
    return int(_float(a) >= _float(b))


class Pairs(NamedTuple):
    """An opcode with operands of 64 bits."""

    words: tuple[int, ...]
    """Of each operand."""
    function: Callable[..., int]
    """Of whole operands, in one work-item."""


def signed_pair(number: int) -> int:
    return (number ^ 2**63) - 2**63


PAIRS: dict[str, Pairs] = {
    "[sv]_add_u64": Pairs((2, 2), operator.add),
    "[sv]_sub_u64": Pairs((2, 2), operator.sub),
    "[sv]_mul_u64": Pairs((2, 2), operator.mul),
    "v_mad_u64_u32": Pairs((1, 1, 2), lambda a, b, c: a * b + c),
    "v_mad_i64_i32": Pairs((1, 1, 2), lambda a, b, c: signed(a) * signed(b) + c),
    "v_lshl_add_u64": Pairs((2, 1, 2), lambda a, amount, b: (a << (amount & 7)) + b),
    "[sv]_lshl_b64": Pairs((2, 1), lambda a, amount: a << (amount & 63)),
    "[sv]_lshr_b64": Pairs((2, 1), lambda a, amount: a >> (amount & 63)),
    "[sv]_ashr_i64": Pairs((2, 1), lambda a, amount: signed_pair(a) >> (amount & 63)),
    "v_lshlrev_b64": Pairs((1, 2), lambda amount, a: a << (amount & 63)),
    "v_lshrrev_b64": Pairs((1, 2), lambda amount, a: a >> (amount & 63)),
    "v_ashrrev_i64": Pairs((1, 2), lambda amount, a: signed_pair(a) >> (amount & 63)),
    "s_bfm_b64": Pairs((1, 1), lambda width, offset: (1 << (width & 63)) - 1 << (offset & 63)),
    "s_bfe_u64": Pairs((2, 1), lambda a, place: a >> (place & 63) & (1 << (place >> 16 & 127)) - 1),
    "s_bcnt1_i32_b64": Pairs((2,), int.bit_count),
    "s_ff1_i32_b64": Pairs((2,), _lowest_bit),
}


def _carry(m: Numbers, a: Number, b: Number, carry: Number = 0) -> Number:
    total = m.add(a, b)
    return m.either(m.less(total, a), m.less(m.add(total, carry), total))


def _borrow(m: Numbers, a: Number, b: Number, borrow: Number = 0) -> Number:
    return m.either(m.less(a, b), m.both(m.equal(a, b), borrow))


CARRIES: dict[str, Formula] = {
    "s_addc_u32 v_add_co_u32 v_addc_co_u32": _carry,
    "s_subb_u32 v_sub_co_u32 v_subb_co_u32": _borrow,
    "v_subrev_co_u32 v_subbrev_co_u32": lambda m, a, b, *borrow: _borrow(m, b, a, *borrow),
}
"""The second result: scc, or each lane's bit of a mask."""

WITH_LANE_BIT: dict[str, Formula] = {
    "v_cndmask_b32 v_cndmask_b16": lambda m, a, b, bit: m.select(bit, b, a),
    "v_addc_co_u32": Numbers.add,
    "v_subb_co_u32": lambda m, a, b, bit: m.subtract(a, m.add(b, bit)),
    "v_subbrev_co_u32": lambda m, a, b, bit: m.subtract(b, m.add(a, bit)),
}
"""The last operand is a lane mask, of which the formula gets the lane's own bit."""
