"""The integer opcodes that are followed, each as a formula over its operands."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce

from acoviz.paths.terms import ONES, SIGN, Value, apply

Formula = Callable[..., Value]

both = partial(apply, "and")
either = partial(apply, "or")
select = partial(apply, "select")
equal = partial(apply, "equal")
_xor = partial(apply, "xor")
_left = partial(apply, "shift left")
_right = partial(apply, "shift right")
_right_signed = partial(apply, "shift right signed")
_times = partial(apply, "multiply")
_less = partial(apply, "less")
_less_signed = partial(apply, "less signed")


def _add(*values: Value) -> Value:
    return reduce(partial(apply, "add"), values)


def _subtract(a: Value, b: Value) -> Value:
    return _add(a, _times(b, ONES))


def negated(truth: Value) -> Value:
    return select(truth, 0, 1)


def is_nonzero(*words: Value) -> Value:
    return select(reduce(either, words), 1, 0)


def _field(value: Value, offset: Value, width: Value) -> Value:
    return both(_right(value, offset), _add(_left(1, width), ONES))


def _signed_field(value: Value, offset: Value, width: Value) -> Value:
    sign = _right(_left(1, width), 1)
    return _subtract(_xor(_field(value, offset, width), sign), sign)


def _scalar_field(value: Value, place: Value) -> Value:
    width = both(_right(place, 16), 127)
    return select(_less(width, 32), _field(value, place, width), _right(value, place))


def _times_24(a: Value, b: Value, extend: Formula = _field) -> Value:
    return _times(extend(a, 0, 24), extend(b, 0, 24))


def by_truth_table(table: int, *values: Value) -> Value:
    """A bit operation. Bit n of `table` is its result where the operands' bits, the first one highest, spell n."""
    if not values:
        return ONES * (table & 1)
    half = 1 << len(values) - 1
    low, high = table & (1 << half) - 1, table >> half
    without = by_truth_table(low, *values[1:])
    return _xor(without, both(values[0], by_truth_table(low ^ high, *values[1:]))) if low != high else without


COMPARISONS: dict[str, Callable[[Formula, Value, Value], Value]] = {
    "eq": lambda less, a, b: equal(a, b),
    "lg": lambda less, a, b: negated(equal(a, b)),
    "ne": lambda less, a, b: negated(equal(a, b)),
    "lt": lambda less, a, b: less(a, b),
    "gt": lambda less, a, b: less(b, a),
    "ge": lambda less, a, b: negated(less(a, b)),
    "le": lambda less, a, b: negated(less(b, a)),
}
ORDERS: dict[str, Formula] = {"u32": _less, "i32": _less_signed}

FORMULAS: dict[str, Formula] = {
    "s_movk_i32 v_mov_b32 v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32": lambda a: a,
    "s_cmov_b32": lambda a, condition, old: select(condition, a, old),
    "s_cmovk_i32": lambda old, condition, a: select(condition, a, old),
    "s_add_[iu]32 s_addk_i32 s_addc_u32 v_add_[iu]32 v_add_nc_u32 v_add_co_u32 v_add3_u32": _add,
    "s_sub_[iu]32 v_sub_[iu]32 v_sub_nc_u32 v_sub_co_u32": _subtract,
    "v_subrev_u32 v_subrev_co_u32": lambda a, b: _subtract(b, a),
    "s_mul_i32 s_mulk_i32 v_mul_lo_[iu]32": _times,
    "s_mul_hi_u32 v_mul_hi_u32": partial(apply, "multiply high"),
    "v_mul_u32_u24": _times_24,
    "v_mul_i32_i24": partial(_times_24, extend=_signed_field),
    "v_mad_u32_u24": lambda a, b, c: _add(_times_24(a, b), c),
    "v_mad_i32_i24": lambda a, b, c: _add(_times_24(a, b, _signed_field), c),
    "v_mad_u32 v_mad_[iu]64_[iu]32": lambda a, b, c: _add(_times(a, b), c),
    "s_min_u32 v_min_u32": lambda a, b: select(_less(a, b), a, b),
    "s_max_u32 v_max_u32": lambda a, b: select(_less(a, b), b, a),
    "s_min_i32 v_min_i32": lambda a, b: select(_less_signed(a, b), a, b),
    "s_max_i32 v_max_i32": lambda a, b: select(_less_signed(a, b), b, a),
    "s_lshl_b32": _left,
    "s_lshr_b32": _right,
    "s_ashr_i32": _right_signed,
    "v_lshlrev_b32": lambda amount, a: _left(a, amount),
    "v_lshrrev_b32": lambda amount, a: _right(a, amount),
    "v_ashrrev_i32": lambda amount, a: _right_signed(a, amount),
    "s_lshl1_add_u32": lambda a, b: _add(_left(a, 1), b),
    "s_lshl2_add_u32": lambda a, b: _add(_left(a, 2), b),
    "s_lshl3_add_u32": lambda a, b: _add(_left(a, 3), b),
    "s_lshl4_add_u32": lambda a, b: _add(_left(a, 4), b),
    "v_lshl_add_u32": lambda a, amount, b: _add(_left(a, amount), b),
    "v_add_lshl_u32": lambda a, b, amount: _left(_add(a, b), amount),
    "v_lshl_or_b32": lambda a, amount, b: either(_left(a, amount), b),
    "v_and_b32": both,
    "v_or_b32": either,
    "v_xor_b32": _xor,
    "v_not_b32": lambda a: _xor(a, ONES),
    "v_or3_b32": lambda a, b, c: either(either(a, b), c),
    "v_xor3_b32": lambda a, b, c: _xor(_xor(a, b), c),
    "v_and_or_b32": lambda a, b, c: either(both(a, b), c),
    "v_xad_u32": lambda a, b, c: _add(_xor(a, b), c),
    "v_bfi_b32": partial(by_truth_table, 0xCA),
    "s_bfe_u32": _scalar_field,
    "v_bfe_u32": _field,
    "v_bfe_i32": _signed_field,
    "s_brev_b32 v_bfrev_b32": partial(apply, "reverse bits"),
    "s_bitset0_b32": lambda bit, a: both(a, _xor(_left(1, bit), ONES)),
    "s_bitset1_b32": lambda bit, a: either(a, _left(1, bit)),
    "s_bitcmp0_b32": lambda a, bit: negated(both(a, _left(1, bit))),
    "s_bitcmp1_b32": lambda a, bit: is_nonzero(both(a, _left(1, bit))),
    "s_abs_i32": lambda a: select(_less(a, SIGN), a, _times(a, ONES)),
}
"""The first word of the first result. SOPK's immediate comes last."""

SCC_FORMULAS: dict[str, Formula] = {
    "s_lshl_b32 s_lshr_b32 s_ashr_i32 s_bfe_u32 s_abs_i32": lambda result, *operands: is_nonzero(result),
    "s_add_u32": lambda result, *operands: _less(result, operands[0]),
    "s_sub_u32": lambda result, *operands: _less(*operands),
}
