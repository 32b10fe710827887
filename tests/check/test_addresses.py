"""The LDS addresses that acoviz works out: against the C expressions behind clang's code, and through spills."""

from ctypes import c_int16, c_int32, c_int64

import pytest

import acoviz
from acoviz.paths.workgroup import Workgroup
from tests.check.helpers import kernel
from tests.compilers.tools import needs_clang

ITEMS, WORD, PAIR = 256, 2**32 - 1, 2**64 - 1


def i16(number):
    return c_int16(number).value


def i32(number):
    return c_int32(number).value


def i64(number):
    return c_int64(number).value


def folded(pair):
    return (pair ^ pair >> 32) & WORD


def toward_zero(a, b):
    return abs(a) // b * (-1 if a < 0 else 1)


SHORT_DIVISION = "(a & 0xfff) / (b >> 26 | 1)"
EXPRESSIONS = {
    "a + b - 7": lambda a, b, p: a + b - 7,
    "a * b": lambda a, b, p: a * b,
    "(a & 0xffffff) * (b & 0xffffff) + a": lambda a, b, p: (a & 0xFFFFFF) * (b & 0xFFFFFF) + a,
    "(ulong)a * b >> 32": lambda a, b, p: a * b >> 32,
    "(long)(int)a * (int)b >> 32": lambda a, b, p: i32(a) * i32(b) >> 32,
    "a / (b >> 20 | 1)": lambda a, b, p: a // (b >> 20 | 1),
    "a % (b >> 20 | 1)": lambda a, b, p: a % (b >> 20 | 1),
    SHORT_DIVISION: lambda a, b, p: (a & 0xFFF) // (b >> 26 | 1),
    "(int)a / (int)(b >> 20 | 1)": lambda a, b, p: toward_zero(i32(a), b >> 20 | 1),
    "a / 7 + a % 96": lambda a, b, p: a // 7 + a % 96,
    "(a << 3) + b": lambda a, b, p: (a << 3) + b,
    "a << b | b >> a": lambda a, b, p: a << (b & 31) | b >> (a & 31),
    "(int)a >> b": lambda a, b, p: i32(a) >> (b & 31),
    "a << 9 | a >> 23": lambda a, b, p: a << 9 | a >> 23,
    "a >> 5 & 0x3ff": lambda a, b, p: a >> 5 & 0x3FF,
    "(int)(a << 4) >> 20": lambda a, b, p: i32(a << 4) >> 20,
    "(a & b) | (~a & (b >> 3))": lambda a, b, p: a & b | ~a & b >> 3,
    "a ^ b ^ a >> 4": lambda a, b, p: a ^ b ^ a >> 4,
    "a & 0xffff | b << 16": lambda a, b, p: a & 0xFFFF | b << 16,
    "a >> 16 | b & 0xffff0000": lambda a, b, p: a >> 16 | b & 0xFFFF0000,
    "(a >> 8 & 255) + (b >> 16)": lambda a, b, p: (a >> 8 & 255) + (b >> 16),
    "(char)(a >> 8) * (short)b": lambda a, b, p: (i32(a << 16) >> 24) * i16(b),
    "(ushort)((ushort)a * (ushort)b + 3)": lambda a, b, p: a * b + 3 & 0xFFFF,
    "(short)((short)a >> (b & 15))": lambda a, b, p: i16(a) >> (b & 15),
    "__builtin_bswap32(a)": lambda a, b, p: int.from_bytes(a.to_bytes(4, "big"), "little"),
    "__builtin_bitreverse32(a)": lambda a, b, p: int(f"{a:032b}"[::-1], 2),
    "__builtin_popcount(a) + b": lambda a, b, p: a.bit_count() + b,
    "__builtin_clz(a >> (b & 15) | 1)": lambda a, b, p: 32 - (a >> (b & 15) | 1).bit_length(),
    "__builtin_ctz(a << (b & 15) | 1 << 31)": lambda a, b, p: f"{a << (b & 15) | 1 << 31:b}"[::-1].index("1"),
    "a < b ? a : b": lambda a, b, p: min(a, b),
    "(int)a > (int)b ? a : b": lambda a, b, p: max(i32(a), i32(b)),
    "(int)a < -99999 ? -99999 : (int)a > 1 << 30 ? 1 << 30 : a": lambda a, b, p: max(-99999, min(i32(a), 1 << 30)),
    "(int)a < 0 ? -a : a": lambda a, b, p: abs(i32(a)),
    "a <= b ? a + 1 : b ^ 5": lambda a, b, p: a + 1 if a <= b else b ^ 5,
    "(int)a >= (int)b ? 3 * a : b - 1": lambda a, b, p: 3 * a if i32(a) >= i32(b) else b - 1,
    "(short)a < (short)b ? a : 9": lambda a, b, p: a if i16(a) < i16(b) else 9,
    "(long)p < (long)(p * 3) ? a : 9": lambda a, b, p: a if i64(p) < i64(p * 3) else 9,
    "(long)p < (long)(p ^ 1u << 31) ? a : 9": lambda a, b, p: a if i64(p) < i64(p ^ 1 << 31) else 9,
    "FOLD((long)(int)a * (int)b + p)": lambda a, b, p: folded(i32(a) * i32(b) + p),
    "FOLD(p + (p >> 7))": lambda a, b, p: folded(p + (p >> 7)),
    "FOLD((p >> 7) - p)": lambda a, b, p: folded((p >> 7) - p),
    "FOLD(p * p)": lambda a, b, p: folded(p * p),
    "FOLD((ulong)a * b + p)": lambda a, b, p: folded(a * b + p),
    "FOLD(p << b)": lambda a, b, p: folded(p << (b & 63)),
    "FOLD(p >> b)": lambda a, b, p: folded(p >> (b & 63)),
    "FOLD((long)p >> b)": lambda a, b, p: folded(i64(p) >> (b & 63)),
    "__builtin_popcountl(p)": lambda a, b, p: p.bit_count(),
}
SOURCE = """
#define FOLD(pair) ((ulong)(pair) ^ (ulong)(pair) >> 32)
#define STORE(value) { uint r = (value); tile[(r ^ r >> 11 ^ r >> 22) & 2047] = 0; }
__attribute__((reqd_work_group_size(%d, 1, 1))) kernel void k(void) {
  volatile local uint tile[2048];
  uint id = %s + 1;
  uint a = id * 0x9e3779b1u, b = id * 0x85ebca6bu ^ a >> 13;
  ulong p = (ulong)b << 32 | a;
  %s
}
"""
IDS = {
    "vector": "__builtin_amdgcn_workitem_id_x()",
    "scalar": "__builtin_amdgcn_readfirstlane(__builtin_amdgcn_workitem_id_x())",
}


def address(function, number):
    a = (number + 1) * 0x9E3779B1 & WORD
    b = (number + 1) * 0x85EBCA6B & WORD ^ a >> 13
    result = function(a, b, b << 32 | a) & WORD
    return 4 * ((result ^ result >> 11 ^ result >> 22) & 2047)


@needs_clang
@pytest.mark.parametrize("unit", IDS)
@pytest.mark.parametrize("target", ["gfx803", "gfx90a", "gfx950", "gfx1030", "gfx1100", "gfx1201"])
def test_each_lane_gets_the_address_that_its_expression_gives(target, unit):
    source = SOURCE % (ITEMS, IDS[unit], "\n".join(f"STORE({each})" for each in EXPRESSIONS))
    [program] = acoviz.compile(source, language="opencl", target=target)
    run = Workgroup(program).runs[0]
    wrong, unknown = set(), set()
    for item in range(0, ITEMS, 7):
        [track] = [each for each in run.tracks if each.items >> item & 1]
        number = item if unit == "vector" else item - item % program.wave_size
        for (text, function), access in zip(EXPRESSIONS.items(), track.accesses, strict=True):
            if not access.footprint:
                unknown.add(text)
            elif run.numbers.by_lane(access.address)[item] != address(function, number):
                wrong.add(text)
    assert not wrong
    # With scalar floats, clang ends this division in a plain comparison of floats, which is not followed.
    assert unknown <= ({SHORT_DIVISION} if (target, unit) == ("gfx1201", "scalar") else set())


def addresses(*lines):
    """Of work-items 1 and 70, where the lines leave the address in v1. None if it is not followed."""
    program = kernel(*lines, "ds_write_b32 v1, v0", target="gfx942", workgroup_size=128)
    run = Workgroup(program).runs[0]
    [access] = run.accesses
    return access.footprint and [run.numbers.by_lane(access.address)[item] for item in (1, 70)]


def in_all_lanes(line):
    return "s_or_saveexec_b64 s[20:21], -1", line, "s_mov_b64 exec, s[20:21]"


SPILL_8, SPILL_16 = ((f"s_movk_i32 s4, {number}", "v_writelane_b32 v9, s4, 3") for number in (8, 16))
RELOAD = "v_readlane_b32 s5, v9, 3", "v_mov_b32 v1, s5"


@pytest.mark.parametrize(
    ("save", "restore"),
    [
        ("v_accvgpr_write_b32 a0, v9", "v_accvgpr_read_b32 v9, a0"),
        ("v_mov_b32 v8, v9", "v_mov_b32 v9, v8"),
        ("scratch_store_dword off, v9, off offset:4", "scratch_load_dword v9, off, off offset:4"),
    ],
)
def test_spilled_sgprs_go_where_their_vgpr_goes(save, restore):
    assert addresses(*SPILL_8, *in_all_lanes(save), *SPILL_16, *RELOAD) == [16, 16]
    assert addresses(*SPILL_8, *in_all_lanes(save), *SPILL_16, *in_all_lanes(restore), *RELOAD) == [8, 8]
    elsewhere = [line.replace("v9", "v7") for line in (*in_all_lanes(restore), *RELOAD)]
    assert addresses(*SPILL_8, *in_all_lanes(save), *elsewhere) == [8, 8]


@pytest.mark.parametrize("overwrite", ["scratch_load_dword v9, off, s33", "v_writelane_b32 v9, s4, m0"])
def test_a_spilled_sgpr_is_lost_with_its_lane(overwrite):
    assert addresses(*SPILL_8, "v_writelane_b32 v9, s6, 4", *RELOAD) == [8, 8]
    assert addresses(*SPILL_8, overwrite, *RELOAD) is None


def test_a_vgpr_is_spilled_only_in_the_active_lanes():
    first = "v_mov_b32 v2, 4", "v_mov_b32 v3, 12", "scratch_store_dword off, v2, off"
    in_low_lanes = "v_cmp_gt_u32 vcc, 8, v0", "s_and_saveexec_b64 s[8:9], vcc", "scratch_store_dword off, v3, off"
    assert addresses(*first, *in_low_lanes, "s_mov_b64 exec, s[8:9]", "scratch_load_dword v1, off, off") == [12, 4]
