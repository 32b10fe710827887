"""Terms, ranges and the machine, each against plain arithmetic on numbers."""

import random
from itertools import product

import pytest

from acoviz.isa.registers import EXEC, SCC, VCC, VGPR0, describe_registers, span
from acoviz.paths.conditions import ANY, assuming, can_all_hold, common, ranges_of, union
from acoviz.paths.machine import Machine, is_followed, registers_at_entry
from acoviz.paths.slices import Slice
from acoviz.paths.terms import FUNCTIONS, ONES, SIGN, PerThread, apply, evaluate, is_uniform, per_thread, unknown
from tests.check.helpers import fragment

X, Y, Z = (unknown(name, uniform=True) for name in "xyz")
NUMBERS = 0, 1, 2, 5, 31, 32, 33, SIGN - 1, SIGN, ONES - 1, ONES


def arity(kind):
    return 3 if kind == "select" else 1 if kind in ("reverse bits", "count bits", "first lane") else 2


@pytest.mark.parametrize(
    ("kind", "arguments", "result"),
    [
        ("add", (ONES, 3), 2),
        ("multiply", (SIGN + 1, 6), 6),
        ("multiply high", (SIGN, 6), 3),
        ("shift left", (3, 63), SIGN),
        ("shift right", (SIGN, 63), 1),
        ("shift right signed", (SIGN, 62), ONES - 1),
        ("reverse bits", (6,), 3 << 29),
        ("less", (3, 3), 0),
        ("less signed", (3, 3), 0),
        ("less signed", (ONES, 0), 1),
    ],
)
def test_numbers_have_32_bits(kind, arguments, result):
    assert apply(kind, *arguments) == result


@pytest.mark.parametrize("seed", range(6))
def test_a_term_stands_for_the_number_that_the_same_steps_give(seed):
    pick = random.Random(seed)
    for _ in range(60):
        numbers = {each: pick.choice(NUMBERS) for each in (X, Y)}
        pairs = [*numbers.items(), *((each, each) for each in pick.sample(NUMBERS, 2))]
        for _ in range(6):
            kind = pick.choice(sorted(FUNCTIONS))
            terms, plain = zip(*pick.choices(pairs, k=arity(kind)), strict=True)
            pairs.append((apply(kind, *terms), FUNCTIONS[kind](*plain)))
        assert [evaluate(term, numbers.get) for term, _ in pairs] == [number for _, number in pairs]


def test_equal_values_have_one_form():
    assert apply("add", apply("add", X, 4), -4 & ONES) == X == apply("multiply", X, 1) == apply("shift left", X, 32)
    assert apply("xor", apply("xor", X, 0x4000), 0x4000) == X == apply("and", X, X) == apply("or", 0, X)
    assert apply("or", apply("and", X, Y), apply("and", X, apply("xor", Y, ONES))) == X
    assert apply("add", X, X) == apply("shift left", X, 1) == apply("multiply", 2, X) != X
    assert (apply("equal", X, X), apply("less", X, X), apply("select", X, 7, 7), apply("select", 0, X, Y)) == (
        1,
        0,
        7,
        Y,
    )
    assert apply("multiply", apply("add", X, 3), 2) == apply("add", apply("add", X, X), 6)
    assert apply("add", X, Y) == apply("add", Y, X) != apply("add", X, Z)


def test_arithmetic_goes_into_a_choice_and_a_select_keeps_its_own_condition():
    by_x, by_y = apply("select", X, 3, 4), apply("select", Y, 1, 0)
    assert apply("add", 1, by_x) == apply("select", X, 4, 5) == apply("add", by_x, 1)
    assert apply("select", by_y, by_x, 9) == apply("select", Y, by_x, 9)


def test_a_term_knows_its_unknowns_its_size_and_whether_lanes_differ():
    lanes = unknown("lanes", uniform=False)
    term = apply("multiply high", X, apply("multiply high", Y, 3))
    assert (term.unknowns, term.size, term.uniform, X.size) == ({"x", "y"}, 4, True, 1)
    assert not any(map(is_uniform, (apply("add", X, lanes), per_thread([1, 2]), apply("add", X, per_thread([1, 2])))))


def test_threads_that_agree_have_a_plain_number():
    ids = per_thread(range(4))
    assert (apply("shift right", ids, 2), apply("add", ids, 1)) == (0, PerThread((1, 2, 3, 4)))
    assert ids.by_wave(2) == [(0, 1), (2, 3)] and ids != PerThread((0, 1, 2, 4)) and ids != 0


def holds(number, ranges):
    return any(low <= number <= high for low, high in ranges)


@pytest.mark.parametrize("kind", ["equal", "less", "less signed"])
@pytest.mark.parametrize("truth", [True, False])
def test_an_assumption_leaves_just_the_numbers_that_meet_it(kind, truth):
    for bound, shift, flip in product((0, 1, 5, SIGN - 1, SIGN, ONES), (0, 3), (1, -1)):
        conditions = assuming({}, apply(kind, *(apply("add", X, shift), bound)[::flip]), truth)
        for number in {each + step & ONES for each in (bound, 0, SIGN) for step in range(-5, 3)}:
            expected = FUNCTIONS[kind](*(number + shift & ONES, bound)[::flip]) == truth
            assert (conditions is not None and holds(number, ranges_of(X, conditions))) == expected


def test_what_an_assumption_tells():
    nonzero = assuming({}, X, True)
    assert (nonzero, assuming({}, X, False)) == ({X: ((1, ONES),)}, {X: ((0, 0),)})
    assert (
        assuming(nonzero, X, True)
        is nonzero
        is assuming(nonzero, 5, True)
        is assuming(nonzero, per_thread([0, 1]), False)
    )
    assert assuming(nonzero, X, False) is None is assuming(nonzero, 0, True)
    assert ranges_of(apply("add", X, 2), nonzero) == ((0, 1), (3, ONES))
    assert (ranges_of(7, nonzero), ranges_of(Y, nonzero), ranges_of(per_thread([0, 1]), nonzero)) == (
        ((7, 7),),
        ANY,
        ANY,
    )


def test_ranges_merge_where_they_touch():
    assert union(((0, 3), (9, 20)), ((4, 5), (7, 7), (10, 11))) == ((0, 5), (7, 7), (9, 20))
    assert common([{X: ((0, 1),), Y: ((0, 0),), Z: ((1, 1),)}, {X: ((3, 3),), Y: ((1, ONES),)}]) == {
        X: ((0, 1), (3, 3))
    }


@pytest.mark.parametrize("number", [0, 8, 15, 16, 17, 2048, 4095, 4097, ONES])
def test_an_example_is_found_among_small_numbers_and_round_ones(number):
    # No end of a range hints at the number, since the test is on its reverse.
    reverse = apply("reverse bits", X)
    conditions = {reverse: ((apply("reverse bits", number),) * 2,), apply("count bits", X): ((0, 32),)}
    assert can_all_hold(conditions, [reverse])


def test_conditions_are_tried_together_with_all_that_share_an_unknown():
    chain = {X: ((1, 1),), apply("add", X, Y): ((3, 3),), apply("add", Y, Z): ((3, 3),)}
    assert can_all_hold(chain | {Z: ((1, 1),)}, [X])
    assert not can_all_hold(chain | {Z: ((2, 2),)}, [X])
    assert can_all_hold({X: ((1, 1),), Y: ((1, 1),), apply("add", Y, Y): ((3, 3),)}, [X])


def machine_after(*lines, threads=128, wave_size=64, target="gfx950", known_exec=True):
    """v0 is the thread's id, and all else is unknown."""
    registers = registers_at_entry(span(0, 128) | span(VGPR0, 16) | span(SCC)) | {VGPR0: per_thread(range(threads))}
    registers |= {EXEC: ONES, EXEC + 1: ONES} if known_exec else {}
    machine = Machine(registers, wave_size, per_thread(n % wave_size for n in range(threads)), "here")
    for instruction in fragment(*lines, target=target, wave_size=wave_size).instructions:
        machine.run(instruction, instruction.writes, follow=is_followed(instruction))
    return machine


@pytest.mark.parametrize(
    ("code", "register", "of_thread"),
    [
        ("v_mbcnt_lo_u32_b32 v1, -1, 0", VGPR0 + 1, lambda n: min(n % 64, 32)),
        ("v_mbcnt_hi_u32_b32 v1, -1, 5", VGPR0 + 1, lambda n: max(n % 64 - 32, 0) + 5),
        ("v_mbcnt_lo_u32_b32 v1, 6, 0", VGPR0 + 1, lambda n: (n % 64 > 1) + (n % 64 > 2)),
        ("v_readfirstlane_b32 s1, v0", 1, lambda n: n // 64 * 64),
        ("v_cmp_gt_u32 vcc, 35, v0", VCC, lambda n: ONES * (n < 64)),
        ("v_cmp_gt_u32 vcc, 35, v0", VCC + 1, lambda n: 7 * (n < 64)),
        ("v_cmp_gt_u32 vcc, 35, v0; v_cndmask_b32 v1, 3, 4, vcc", VGPR0 + 1, lambda n: 3 + (n < 35)),
        (
            "s_mov_b32 s2, 2; s_mov_b32 s3, 1; v_cndmask_b32 v1, 3, 4, s[2:3]",
            VGPR0 + 1,
            lambda n: 3 + (n % 64 in (1, 32)),
        ),
        ("s_mov_b64 s[2:3], 0; v_cndmask_b32 v1, 3, 4, s[2:3]", VGPR0 + 1, lambda n: 3),
        ("s_mov_b64 exec, 6; v_cmp_eq_u32 s[2:3], v0, v0", 2, lambda n: 6),
        ("v_bitop3_b32 v1, v0, 12, 3 bitop3:0x6a", VGPR0 + 1, lambda n: n & 12 ^ 3),
        ("v_bitop3_b32 v1, v0, 12, 3", VGPR0 + 1, lambda n: 0),
        ("v_mov_b64 v[2:3], 5", VGPR0 + 3, lambda n: 0),
        ("v_mad_u64_u32 v[2:3], vcc, v0, 3, 2", VGPR0 + 2, lambda n: 3 * n + 2),
        ("v_sub_u32 v1, 64, v0; v_min_i32 v1, 3, v1", VGPR0 + 1, lambda n: min(64 - n, 3) & ONES),
        ("s_mov_b64 s[2:3], 6; s_and_saveexec_b64 s[4:5], s[2:3]", EXEC, lambda n: 6),
        ("s_mov_b64 s[2:3], 6; s_and_saveexec_b64 s[4:5], s[2:3]", 5, lambda n: ONES),
        ("s_mov_b64 s[2:3], 6; s_andn1_wrexec_b64 s[4:5], s[2:3]", 4, lambda n: ONES - 6),
        ("s_not_b64 s[2:3], -1", SCC, lambda n: 0),
        ("s_cmp_eq_u32 0, 0; s_cselect_b64 s[2:3], -1, 0", 3, lambda n: ONES),
        ("s_mov_b32 s2, 0; s_mov_b32 s3, 1; s_cmp_lg_u64 s[2:3], 0", SCC, lambda n: 1),
        ("s_mov_b32 s2, 0; s_mov_b32 s3, 1; s_cmp_eq_u64 s[2:3], 0", SCC, lambda n: 0),
        ("s_movk_i32 s2, 0x7fff", 2, lambda n: 0x7FFF),
        ("s_mov_b32 s2, 1; s_cmp_eq_u32 0, 1; s_cmovk_i32 s2, 5", 2, lambda n: 1),
        ("s_bfe_u32 s2, -1, 0x1f0000", 2, lambda n: SIGN - 1),
        ("s_bfe_u32 s2, -1, 0x810000", 2, lambda n: 1),
        ("s_bitcmp0_b32 5, 2", SCC, lambda n: 0),
        ("s_bitcmp1_b32 4, 2", SCC, lambda n: 1),
        ("s_add_u32 s2, 5, 0", SCC, lambda n: 0),
        ("s_add_u32 s2, 5, -1", SCC, lambda n: 1),
    ],
)
def test_what_each_thread_gets(code, register, of_thread):
    assert machine_after(*code.split("; ")).value(register) == per_thread(map(of_thread, range(128)))


def test_both_halves_of_a_dual_instruction_read_before_either_writes():
    lines = "v_mov_b32 v1, 7", "v_dual_mov_b32 v0, v1 :: v_dual_add_nc_u32 v1, 1, v0"
    machine = machine_after(*lines, target="gfx1100", wave_size=32)
    assert (machine.value(VGPR0), machine.value(VGPR0 + 1)) == (7, per_thread(range(1, 129)))


@pytest.mark.parametrize(("later", "is_known"), [("2", True), ("6", True), ("7", False)])
def test_a_write_in_some_lanes_is_known_while_no_other_lane_is_on(later, is_known):
    machine = machine_after("s_mov_b64 exec, 6", "v_mov_b32 v1, 9", f"s_mov_b64 exec, {later}")
    assert (machine.value(VGPR0 + 1) == 9) == is_known
    assert is_uniform(machine.value(VGPR0 + 1)) == is_known


def test_the_first_lane_is_known_only_if_all_are_on_or_all_agree():
    some = "s_mov_b64 exec, 6"
    assert machine_after("v_lshrrev_b32 v1, 6, v0", some, "v_readfirstlane_b32 s1, v1").value(1).numbers[64] == 1
    for source in "v0", "v5":
        assert machine_after(some, f"v_readfirstlane_b32 s1, {source}").value(1).kind == "unknown"
    twice = machine_after("v_readfirstlane_b32 s1, v5", "v_add_u32 v6, 4, v5", "v_readfirstlane_b32 s2, v6")
    assert apply("add", twice.value(1), 4) == twice.value(2) and twice.value(1).uniform


def test_a_uniform_comparison_selects_as_its_scalar_twin_does():
    by_lanes = machine_after("v_cmp_eq_u32 vcc, s4, 0", "v_cndmask_b32 v1, 3, 4, vcc").value(VGPR0 + 1)
    assert by_lanes == machine_after("s_cmp_eq_u32 s4, 0", "s_cselect_b32 s1, 4, 3").value(1)


@pytest.mark.parametrize("mask", ["s_nop 0", "s_cselect_b32 s2, -1, 0", "s_cselect_b32 s3, -1, 0", "s_mov_b32 s3, -1"])
def test_a_mask_of_which_a_half_is_unknown_selects_by_lane(mask):
    assert not is_uniform(machine_after(mask, "v_cndmask_b32 v1, 3, 4, s[2:3]").value(VGPR0 + 1))


def test_a_term_that_grows_too_large_keeps_only_its_unknowns():
    sizes = [machine_after(*["s_mul_hi_u32 s1, s1, 3"] * count).value(1).size for count in (47, 48)]
    assert sizes == [48, 3]


@pytest.mark.parametrize(
    ("before", "branch", "expected"),
    [
        ("s_cmp_eq_u32 0, 0", "scc0", (1, False)),
        ("s_cmp_eq_u32 0, 1", "scc1", (0, True)),
        ("s_mov_b64 vcc, 2", "vccz", (2, False)),
        ("s_mov_b32 vcc_lo, 0; s_mov_b32 vcc_hi, 4", "vccnz", (4, True)),
        ("s_mov_b64 exec, 0", "execz", (0, False)),
        ("s_nop 0", "execnz", None),
        ("s_nop 0", "cdbgsys", None),
    ],
)
def test_what_a_branch_tests(before, branch, expected):
    jump = fragment(f"s_cbranch_{branch} a", "a:", "s_endpgm").instructions[0]
    assert machine_after(*before.split("; "), known_exec=False).branch_condition(jump) == expected


@pytest.mark.parametrize(
    ("line", "followed"),
    [
        ("v_add_u32_e64 v1, v2, v3", True),
        ("v_add_u32_e64 v1, v2, v3 clamp", False),
        ("v_cndmask_b32_e64 v1, -v2, v3, vcc", False),
        ("v_add_f32 v1, v2, v3", False),
        ("s_mov_b32 s1, vccz", False),
        ("s_mov_b32 s1, here@rel32@lo", False),
        ("s_mov_b64 s[2:3], 1.0", False),
        ("s_mov_b64 s[2:3], -16", True),
        ("s_mov_b64 s[2:3], 0x7fffffff", True),
        ("s_mov_b64 s[2:3], 0x80000000", False),
        ("s_wqm_b64 s[2:3], s[2:3]", False),
    ],
)
def test_what_is_followed(line, followed):
    assert is_followed(fragment(line).instructions[0]) == followed


@pytest.mark.parametrize(
    ("code", "with_exec", "live", "kept"),
    [
        ("v_mov_b32 v2, 0; v_add_u32 v1, s4, v3; v_mov_b32 v5, v6", True, "s4, exec, v3", [2]),
        ("v_mov_b32 v3, v4; v_add_u32 v1, s4, v3", False, "s4, v4", [1, 2]),
        ("v_mov_b32 v3, v4; v_add_f32 v1, s4, v3", False, "", [2]),
        ("v_mov_b32 v1, v4; s_swappc_b64 s[30:31], s[4:5]", False, "", [2]),
        ("s_set_gpr_idx_on s0, gpr_idx(DST); v_mov_b32 v1, v4", False, "", []),
    ],
)
def test_a_slice_has_only_what_a_value_comes_from(code, with_exec, live, kept):
    program = fragment(*code.split("; "), "s_branch a", "a:", "ds_read_b32 v9, v1")
    found = Slice(program, {program.instructions[-1].id: span(VGPR0 + 1)}, with_exec=with_exec)
    assert (describe_registers(found.live[0]), [each.line for each, _ in found.code[0]]) == (live, kept)


def test_a_condition_on_its_own_is_taken_to_be_possible():
    rare = apply("multiply high", X, 7)
    assert can_all_hold({rare: ((6, 6),)}, [rare])


def test_a_write_of_half_a_register_is_not_followed():
    program = fragment("v2b: %1:v[1][0:16] = v_mov_b32 0", "v1: %2:v[1] = v_mov_b32 0")
    assert list(map(is_followed, program.instructions)) == [False, True]
