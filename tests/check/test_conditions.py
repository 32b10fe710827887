"""Paths that cannot run, and the arithmetic that shows it."""

import pytest

from tests.check.helpers import IDLE, LOAD, USE, brief, faults, kernel

WAIT = "s_waitcnt vmcnt(0)"
A, B, C = 0x8765_4321, 0x0000_0013, 0x00F0_0F05


def twice(first, between, second):
    """The load is on one side of a first branch, and the use on one side of a second."""
    return faults(kernel(*first, "s_cbranch_scc1 a", LOAD, "a:", *between, *second, "s_cbranch_scc0 b", USE, "b:"))


@pytest.mark.parametrize(
    ("first", "between", "second", "can_run"),
    [
        ("s_cmp_eq_u32 s4, 0", IDLE, IDLE, False),
        ("s_cmp_eq_u32 s4, 0", "s_add_u32 s9, s8, 1", "s_cmp_eq_u32 s4, 0", False),
        ("s_cmp_eq_u32 s4, 0", IDLE, "s_cmp_lg_u32 s4, 0", True),
        ("s_cmp_eq_u32 s4, 0", IDLE, "s_cmp_eq_u32 s5, 0", True),
        ("s_cmp_eq_u32 s4, 0", "s_add_u32 s4, s4, 1", "s_cmp_eq_u32 s4, 0", True),
        ("s_cmp_eq_u32 s4, 0", "s_add_u32 s4, s4, 1", "s_cmp_eq_u32 s4, 1", False),
        ("s_cmp_eq_u32 s4, 0", "s_cselect_b32 s6, 7, 9", "s_cmp_eq_u32 s6, 7", False),
        ("s_cmp_eq_u32 s4, 0", "v_readfirstlane_b32 s4, v9", "s_cmp_eq_u32 s4, 0", True),
        ("s_cmp_lt_u32 s4, 8", IDLE, "s_cmp_le_u32 s4, 7", False),
        ("s_cmp_lt_u32 s4, 8", IDLE, "s_cmp_le_u32 s4, 8", True),
        ("s_cmp_gt_i32 s4, 8", IDLE, "s_cmp_ge_i32 s4, 9", False),
        ("s_cmp_gt_i32 s4, 8", IDLE, "s_cmp_ge_u32 s4, 9", True),
        ("s_cmp_lt_i32 s4, 0", IDLE, "s_cmpk_eq_i32 s4, 0xffff", False),
        ("s_cmp_lt_i32 s4, 0", IDLE, "s_cmpk_eq_u32 s4, 0xffff", True),
        ("s_cmp_lt_u32 s4, s5", IDLE, "s_cmp_gt_u32 s5, s4", False),
        ("s_cmp_eq_u64 s[4:5], 0", IDLE, "s_cmp_eq_u64 s[4:5], 0", False),
        ("s_cmp_eq_u64 s[4:5], 0", IDLE, "s_cmp_lg_u64 s[4:5], 0", True),
        ("s_bitcmp1_b32 s4, 3", IDLE, "s_and_b32 s6, s4, 8", False),
        ("s_bitcmp0_b32 s4, 3", IDLE, "s_and_b32 s6, s4, 8", True),
    ],
)
def test_a_second_branch_follows_from_the_first(first, between, second, can_run):
    assert brief(twice([first], [between], [second])) == [(8, "error", "read-after-load")] * can_run


def test_a_fault_names_the_branches_that_it_needs():
    (finding,) = twice(["s_cmp_eq_u32 s4, 0"], [], ["s_cmp_eq_u32 s5, 0"])
    assert "It happens when the branch at line 6 is not taken." in finding.message


@pytest.mark.parametrize(("square", "found"), [(2, []), (49, ["s4 = 7"])])
def test_related_conditions_are_solved(square, found):
    related = "s_mul_i32 s6, s4, s4", f"s_cmp_eq_u32 s6, {square}"
    lines = LOAD, "s_cmp_lt_u32 s4, 9", "s_cbranch_scc0 b", *related, "s_cbranch_scc0 b", USE, "b:"
    turns = "It happens when the branch at line 3 is not taken and the one at line 6 is not taken"
    assert [(each.severity, each.message.partition("behind it. ")[2]) for each in faults(kernel(*lines))] == [
        ("error", f"{turns}, as with {each}.") for each in found
    ]


@pytest.mark.parametrize(("flag", "found"), [(0, 0), (-1, 1)])
def test_a_flag_in_a_lane_mask_decides(flag, found):
    test = "s_andn2_b64 vcc, exec, s[4:5]", "s_cbranch_vccnz b"
    assert len(faults(kernel(LOAD, f"s_mov_b64 s[4:5], {flag}", *test, USE, "b:"))) == found


@pytest.mark.parametrize(("first_trips", "found"), [("s_mov_b32 s4, 0", 0), ("s_mov_b32 s4, s9", 1)])
def test_a_loop_that_must_run_once_has_waited(first_trips, found):
    loop = "a:", "s_cmp_ge_u32 s4, 4", "s_cbranch_scc1 b", WAIT, "s_add_u32 s4, s4, 1", "s_branch a", "b:"
    assert len(faults(kernel(first_trips, LOAD, *loop, USE))) == found


def test_an_older_load_is_blamed_where_the_youngest_cannot_have_run():
    lines = LOAD, "s_cmp_eq_u32 s4, 0", "s_cbranch_scc1 a", LOAD, "a:", "s_cbranch_scc0 b", USE, "b:"
    (finding,) = faults(kernel(*lines))
    assert [cause.line for cause in finding.causes] == [1]


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ("s_add_u32 s7, s4, s5", A + B),
        ("s_sub_i32 s7, s5, s4", B - A),
        ("s_mul_i32 s7, s4, s5", A * B),
        ("s_mul_hi_u32 s7, s4, s6", A * C >> 32),
        ("s_min_u32 s7, s4, s5", B),
        ("s_min_i32 s7, s4, s5", A),
        ("s_max_u32 s7, s4, s5", A),
        ("s_max_i32 s7, s4, s5", B),
        ("s_lshl_b32 s7, s6, s5", C << B),
        ("s_lshr_b32 s7, s4, 36", A >> 4),
        ("s_ashr_i32 s7, s4, 4", 0xF876_5432),
        ("s_lshl1_add_u32 s7, s5, s6", 2 * B + C),
        ("s_lshl2_add_u32 s7, s5, s6", 4 * B + C),
        ("s_lshl3_add_u32 s7, s5, s6", 8 * B + C),
        ("s_lshl4_add_u32 s7, s5, s6", 16 * B + C),
        ("s_bfe_u32 s7, s4, 0x80004", 0x32),
        ("s_bfe_u32 s7, s4, 0x200004", A >> 4),
        ("s_brev_b32 s7, s5", 0xC800_0000),
        ("s_abs_i32 s7, s4", -A),
        ("s_abs_i32 s7, s5", B),
        ("s_andn2_b32 s7, s4, s6", A & ~C),
        ("s_xnor_b32 s7, s4, s6", ~(A ^ C)),
        ("s_movk_i32 s7, 0x8001", -0x7FFF),
        ("s_mov_b32 s7, 1.0", 0x3F80_0000),
        ("s_mov_b64 s[6:7], -2", -1),
        ("s_mov_b64 s[6:7], s[4:5]", B),
        ("s_mov_b32 s7, s5; s_bitset0_b32 s7, 1", 0x11),
        ("s_mov_b32 s7, s5; s_bitset1_b32 s7, 2", 0x17),
        ("s_mov_b32 s7, s5; s_mulk_i32 s7, 3", 3 * B),
        ("s_add_u32 s7, s4, s4; s_addc_u32 s7, s5, 0", B + 1),
        ("s_add_u32 s7, s5, s5; s_addc_u32 s7, s5, 0", B),
        ("s_sub_u32 s7, s5, s4; s_cselect_b32 s7, 3, 4", 3),
        ("s_lshr_b32 s7, s5, 8; s_cselect_b32 s7, 3, 4", 4),
        ("s_mov_b32 s7, 0; s_cmp_eq_u32 s4, s4; s_cmov_b32 s7, s5", B),
        ("s_add_u32 s7, s9, 5; s_sub_u32 s7, s7, s9", 5),
        ("s_xor_b32 s7, s9, 64; s_xor_b32 s7, s7, s9", 64),
        ("s_lshl_b32 s7, s9, 1; s_mul_i32 s8, s9, -2; s_add_u32 s7, s7, s8", 0),
        ("v_subrev_u32 v7, v4, v5", B - A),
        ("v_mul_u32_u24 v7, v4, v5", (A & 0xFFFFFF) * B),
        ("v_mul_i32_i24 v7, v6, v5", (C - 2**24) * B),
        ("v_mad_u32_u24 v7, v6, v5, v4", C * B + A),
        ("v_mad_i32_i24 v7, v6, v5, v4", (C - 2**24) * B + A),
        ("v_lshlrev_b32 v7, 2, v5", B << 2),
        ("v_lshrrev_b32 v7, 8, v4", A >> 8),
        ("v_ashrrev_i32 v7, 28, v4", -8),
        ("v_lshl_add_u32 v7, v5, 3, v6", 8 * B + C),
        ("v_add_lshl_u32 v7, v5, v6, 3", 8 * (B + C)),
        ("v_lshl_or_b32 v7, v5, 4, v6", B << 4 | C),
        ("v_not_b32 v7, v4", ~A),
        ("v_or3_b32 v7, v4, v5, v6", A | B | C),
        ("v_and_or_b32 v7, v4, v6, v5", A & C | B),
        ("v_xad_u32 v7, v4, v6, v5", (A ^ C) + B),
        ("v_bfi_b32 v7, v6, v4, v5", C & A | ~C & B),
        ("v_bfe_u32 v7, v4, 24, 8", 0x87),
        ("v_bfe_i32 v7, v4, 24, 8", 0x87 - 256),
        ("v_cmp_lt_i32 vcc, v4, v5; v_cndmask_b32 v7, v4, v5, vcc", B),
        ("v_cmp_lt_u32 vcc, v4, v5; v_cndmask_b32 v7, v4, v5, vcc", A),
    ],
)
def test_constants_decide(code, result):
    start = ["s_mov_b64 exec, -1"]
    start += [f"{unit}_mov_b32 {unit}{n}, {value}" for unit in "sv" for n, value in enumerate((A, B, C), 4)]
    lines = *start, *code.split("; "), *["v_readfirstlane_b32 s7, v7"] * code.startswith("v")

    def reaches_the_use(guess):
        test = f"s_cmp_eq_u32 s7, {guess % 2**32}", "s_cbranch_scc1 b"
        return any(each.kind == "missing-wait" for each in faults(kernel(*lines, LOAD, *test, USE, "b:")))

    assert not reaches_the_use(result)
    assert reaches_the_use(result + 1)


def test_arithmetic_that_is_not_followed_casts_no_doubt_on_a_plain_fault_behind_it():
    tangled = ["s_mul_hi_u32 s5, s5, s5", "s_add_u32 s5, s5, s4"] * 40
    guards = "s_cmp_eq_u32 s5, 0", "s_cbranch_scc1 b", "s_cmp_eq_u32 s4, 0", "s_cbranch_scc1 b"
    assert [each.severity for each in faults(kernel(*tangled, *guards, LOAD, USE, "b:"))] == ["error"]
