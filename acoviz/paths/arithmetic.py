"""The integer opcodes that are followed, each as a formula over its operands.

A formula does not know what a value is. It gets an `Arithmetic` first, so it serves both numbers and terms.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from typing import Any, Generic, TypeAlias, TypeVar

ONES = 2**32 - 1
SIGN = 2**31

Word = TypeVar("Word")
Formula: TypeAlias = Callable[..., Any]


class Arithmetic(Generic[Word]):
    """Operations on 32-bit words. A shift takes its amount modulo 32, and a test gives 0 or 1."""

    def __init__(self, apply: Callable[..., Word]):
        """`apply(name, *words)` carries out each of the operations that are named here. A word may be an int."""
        self.plus: Callable[..., Word] = partial(apply, "add")
        self.times: Callable[..., Word] = partial(apply, "multiply")
        self.times_high: Callable[..., Word] = partial(apply, "multiply high")
        self.both: Callable[..., Word] = partial(apply, "and")
        self.either: Callable[..., Word] = partial(apply, "or")
        self.xor: Callable[..., Word] = partial(apply, "xor")
        self.left: Callable[..., Word] = partial(apply, "shift left")
        self.right: Callable[..., Word] = partial(apply, "shift right")
        self.right_signed: Callable[..., Word] = partial(apply, "shift right signed")
        self.reverse_bits: Callable[..., Word] = partial(apply, "reverse bits")
        self.count_bits: Callable[..., Word] = partial(apply, "count bits")
        self.equal: Callable[..., Word] = partial(apply, "equal")
        self.less: Callable[..., Word] = partial(apply, "less")
        self.less_signed: Callable[..., Word] = partial(apply, "less signed")
        self.select: Callable[..., Word] = partial(apply, "select")

    def add(self, *words: Word | int) -> Word | int:
        return reduce(self.plus, words)

    def subtract(self, a: Word | int, b: Word | int) -> Word:
        return self.plus(a, self.times(b, ONES))

    def is_zero(self, word: Word | int) -> Word:
        return self.select(word, 0, 1)

    def is_nonzero(self, *words: Word | int) -> Word:
        return self.select(reduce(self.either, words), 1, 0)

    def field(self, word: Word | int, offset: Word | int, width: Word | int) -> Word:
        return self.both(self.right(word, offset), self.plus(self.left(1, width), ONES))

    def signed_field(self, word: Word | int, offset: Word | int, width: Word | int) -> Word:
        sign = self.right(self.left(1, width), 1)
        return self.subtract(self.xor(self.field(word, offset, width), sign), sign)

    def scalar_field(self, word: Word | int, place: Word | int) -> Word:
        width = self.both(self.right(place, 16), 127)
        return self.select(self.less(width, 32), self.field(word, place, width), self.right(word, place))

    def times_24(self, a: Word | int, b: Word | int, *, signed: bool = False) -> Word:
        extend = self.signed_field if signed else self.field
        return self.times(extend(a, 0, 24), extend(b, 0, 24))

    def by_truth_table(self, table: int, *words: Word | int) -> Word | int:
        """A bit operation. Bit n of `table` is its result where the operands' bits, the first one highest, spell n."""
        if not words:
            return ONES * (table & 1)
        half = 1 << len(words) - 1
        low, high = table & (1 << half) - 1, table >> half
        without = self.by_truth_table(low, *words[1:])
        if low == high:
            return without
        return self.xor(without, self.both(words[0], self.by_truth_table(low ^ high, *words[1:])))

    def compare(self, relation: str, a: Word | int, b: Word | int, *, signed: bool) -> Word:
        """`relation` is one of RELATIONS."""
        if relation in ("eq", "lg", "ne"):
            holds = self.equal(a, b)
        else:
            less = self.less_signed if signed else self.less
            holds = less(a, b) if relation in ("lt", "ge") else less(b, a)
        return holds if relation in ("eq", "lt", "gt") else self.is_zero(holds)


RELATIONS = "eq", "lg", "ne", "lt", "gt", "ge", "le"

FORMULAS: dict[str, Formula] = {
    "s_movk_i32 v_mov_b32 v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32": lambda m, a: a,
    "s_cmov_b32": lambda m, a, condition, old: m.select(condition, a, old),
    "s_cmovk_i32": lambda m, old, condition, a: m.select(condition, a, old),
    "s_add_[iu]32 s_addk_i32 s_addc_u32 v_add_[iu]32 v_add_nc_u32 v_add_co_u32 v_add3_u32": Arithmetic.add,
    "s_sub_[iu]32 v_sub_[iu]32 v_sub_nc_u32 v_sub_co_u32": Arithmetic.subtract,
    "v_subrev_u32 v_subrev_co_u32": lambda m, a, b: m.subtract(b, a),
    "s_mul_i32 s_mulk_i32 v_mul_lo_[iu]32": lambda m, a, b: m.times(a, b),
    "s_mul_hi_u32 v_mul_hi_u32": lambda m, a, b: m.times_high(a, b),
    "v_mul_u32_u24": Arithmetic.times_24,
    "v_mul_i32_i24": lambda m, a, b: m.times_24(a, b, signed=True),
    "v_mad_u32_u24": lambda m, a, b, c: m.add(m.times_24(a, b), c),
    "v_mad_i32_i24": lambda m, a, b, c: m.add(m.times_24(a, b, signed=True), c),
    "v_mad_u32 v_mad_[iu]64_[iu]32": lambda m, a, b, c: m.add(m.times(a, b), c),
    "s_min_u32 v_min_u32": lambda m, a, b: m.select(m.less(a, b), a, b),
    "s_max_u32 v_max_u32": lambda m, a, b: m.select(m.less(a, b), b, a),
    "s_min_i32 v_min_i32": lambda m, a, b: m.select(m.less_signed(a, b), a, b),
    "s_max_i32 v_max_i32": lambda m, a, b: m.select(m.less_signed(a, b), b, a),
    "s_lshl_b32": lambda m, a, amount: m.left(a, amount),
    "s_lshr_b32": lambda m, a, amount: m.right(a, amount),
    "s_ashr_i32": lambda m, a, amount: m.right_signed(a, amount),
    "v_lshlrev_b32": lambda m, amount, a: m.left(a, amount),
    "v_lshrrev_b32": lambda m, amount, a: m.right(a, amount),
    "v_ashrrev_i32": lambda m, amount, a: m.right_signed(a, amount),
    "s_lshl1_add_u32": lambda m, a, b: m.add(m.left(a, 1), b),
    "s_lshl2_add_u32": lambda m, a, b: m.add(m.left(a, 2), b),
    "s_lshl3_add_u32": lambda m, a, b: m.add(m.left(a, 3), b),
    "s_lshl4_add_u32": lambda m, a, b: m.add(m.left(a, 4), b),
    "v_lshl_add_u32": lambda m, a, amount, b: m.add(m.left(a, amount), b),
    "v_add_lshl_u32": lambda m, a, b, amount: m.left(m.add(a, b), amount),
    "v_lshl_or_b32": lambda m, a, amount, b: m.either(m.left(a, amount), b),
    "v_and_b32": lambda m, a, b: m.both(a, b),
    "v_or_b32": lambda m, a, b: m.either(a, b),
    "v_xor_b32": lambda m, a, b: m.xor(a, b),
    "v_not_b32": lambda m, a: m.xor(a, ONES),
    "v_or3_b32": lambda m, a, b, c: m.either(m.either(a, b), c),
    "v_xor3_b32": lambda m, a, b, c: m.xor(m.xor(a, b), c),
    "v_and_or_b32": lambda m, a, b, c: m.either(m.both(a, b), c),
    "v_xad_u32": lambda m, a, b, c: m.add(m.xor(a, b), c),
    "v_bfi_b32": lambda m, a, b, c: m.by_truth_table(0xCA, a, b, c),
    "s_bfe_u32": Arithmetic.scalar_field,
    "v_bfe_u32": Arithmetic.field,
    "v_bfe_i32": Arithmetic.signed_field,
    "s_sext_i32_i8": lambda m, a: m.signed_field(a, 0, 8),
    "s_sext_i32_i16": lambda m, a: m.signed_field(a, 0, 16),
    "s_brev_b32 v_bfrev_b32": lambda m, a: m.reverse_bits(a),
    "s_bitset0_b32": lambda m, bit, a: m.both(a, m.xor(m.left(1, bit), ONES)),
    "s_bitset1_b32": lambda m, bit, a: m.either(a, m.left(1, bit)),
    "s_bitcmp0_b32": lambda m, a, bit: m.is_zero(m.both(a, m.left(1, bit))),
    "s_bitcmp1_b32": lambda m, a, bit: m.is_nonzero(m.both(a, m.left(1, bit))),
    "s_abs_i32": lambda m, a: m.select(m.less(a, SIGN), a, m.times(a, ONES)),
}
"""The first word of the first result. SOPK's immediate comes last."""


def _result_is_nonzero(m: Arithmetic[Word], result: Word, *operands: Word) -> Word:
    return m.is_nonzero(result)


SCC_FORMULAS: dict[str, Formula] = {
    "s_lshl_b32 s_lshr_b32 s_ashr_i32 s_bfe_u32 s_abs_i32": _result_is_nonzero,
    "s_add_u32": lambda m, result, a, b: m.less(result, a),
    "s_sub_u32": lambda m, result, a, b: m.less(a, b),
    "s_min_u32": lambda m, result, a, b: m.less(a, b),
    "s_min_i32": lambda m, result, a, b: m.less_signed(a, b),
}
