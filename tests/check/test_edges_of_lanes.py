"""What the checker knows of one lane, against the lane's real bits."""

import random

import pytest

from acoviz.paths.lanes import (
    EXEC_BIT,
    FollowedLane,
    after_step,
    enclosing_after,
    leaves_no_lanes,
    mask_step,
    then_side_ends,
)
from acoviz.queues.in_flight import Pending
from tests.check.helpers import IDLE, fragment

A, B, C = 1 << 4, 1 << 6, 1 << 8
NAMES = {"s[4:5]": A, "s[6:7]": B, "s[8:9]": C, "exec": EXEC_BIT}
FUNCTIONS = {"and": int.__and__, "or": int.__or__, "xor": int.__xor__, "andn2": lambda a, b: a & ~b & 1}
ISSUED = FollowedLane(EXEC_BIT, 0, EXEC_BIT, sure=True, moved=False)


def step_of(line):
    return mask_step(fragment(line).instructions[0], 64)


def cases_after(code, start=ISSUED):
    cases = {start}
    for line in code.split("; "):
        cases = {case for lane in cases for case in after_step(lane, step_of(line))}
    return cases


@pytest.mark.parametrize("seed", range(4))
def test_some_case_fits_the_real_bits_of_the_lane(seed):
    pick = random.Random(seed)
    for _ in range(25):
        bits, lines = {name: pick.getrandbits(1) for name in NAMES} | {"exec": 1}, []
        for _ in range(5):
            name, result, second = pick.choice(sorted(FUNCTIONS)), *pick.choices(list(NAMES), k=2)
            first = pick.choice([*NAMES, "0", "-1", "5"])
            bit = (bits | {"0": 0, "-1": 1, "5": pick.getrandbits(1)})[first]
            if result != "exec" and pick.getrandbits(1):
                lines.append(f"s_{name}_saveexec_b64 {result}, {first}")
                bits |= {result: bits["exec"], "exec": FUNCTIONS[name](bit, bits["exec"])}
            else:
                order = pick.choice((1, -1))
                lines.append(f"s_{name}_b64 {result}, {', '.join((first, second)[::order])}")
                bits[result] = FUNCTIONS[name](*(bit, bits[second])[::order])
        ones = sum(NAMES[name] for name, bit in bits.items() if bit)
        assert any(not case.ones & ~ones and not case.zeros & ones for case in cases_after("; ".join(lines))), lines


@pytest.mark.parametrize(
    ("code", "active", "sure", "moved"),
    [
        ("s_mov_b64 s[4:5], exec", {True}, True, False),
        ("s_mov_b64 exec, 0", {False}, True, True),
        ("s_mov_b64 exec, -1", {True}, False, True),
        ("s_mov_b64 exec, 0xffffffffffffffff", {True}, False, True),
        ("s_mov_b64 exec, 5", {True, False}, False, True),
        ("s_mov_b32 exec_lo, s4", {True, False}, False, True),
        ("v_cmpx_eq_u32 vcc, 0, v0", {True, False}, True, True),
        ("s_and_saveexec_b64 s[4:5], vcc", {True, False}, True, True),
        ("s_and_saveexec_b64 s[4:5], vcc; s_mov_b64 exec, s[4:5]", {True}, True, True),
        ("s_andn1_wrexec_b64 s[4:5], vcc; s_xor_b64 exec, exec, s[4:5]", {False}, True, True),
        ("s_xor_b64 exec, s[4:5], s[4:5]", {False}, True, True),
        ("s_mov_b64 s[4:5], exec; s_mov_b32 s5, 0; s_mov_b64 exec, s[4:5]", {True, False}, False, True),
        ("s_mov_b64 s[4:5], exec; s_mov_b32 s3, 0; s_mov_b32 s6, 0; s_mov_b64 exec, s[4:5]", {True}, True, True),
    ],
)
def test_whether_the_lane_is_active_after(code, active, sure, moved):
    cases = cases_after(code)
    assert {(bool(case.ones & EXEC_BIT), case.sure, case.moved) for case in cases} == {(a, sure, moved) for a in active}
    assert all((case.ones ^ case.zeros) & EXEC_BIT for case in cases)


def test_a_join_keeps_what_both_know_and_is_sure_if_either_is():
    one, other = (
        FollowedLane(A | B, A | C, B | C, sure=True, moved=True),
        FollowedLane(B | C, A | B, A | C, sure=False, moved=False),
    )
    assert one.join(other) == other.join(one) == FollowedLane(B, A, C, sure=True, moved=False)


@pytest.mark.parametrize(
    ("before", "line", "after"),
    [
        ((), "s_and_saveexec_b64 s[4:5], vcc", (A,)),
        ((), "s_or_saveexec_b64 s[4:5], vcc", ()),
        ((A,), "s_mov_b64 s[6:7], exec", (A, B)),
        ((A, B), "s_mov_b64 s[8:9], s[6:7]", (A, B, C)),
        ((A, B), "s_mov_b64 s[8:9], s[4:5]", (A, B)),
        ((A, B), "s_not_b64 s[8:9], exec", (A, B)),
        ((A, B), "s_and_b64 exec, exec, vcc", (A, B)),
        ((A, B), "s_mov_b64 exec, s[4:5]", (A,)),
        ((A, B, C), "s_mov_b64 exec, s[6:7]", (A, B)),
        ((A, B), "s_and_b64 s[8:9], s[4:5], vcc", (A, B)),
        ((A, B), "s_or_b64 exec, exec, vcc", (A, B)),
        ((A, B), "s_not_b64 exec, exec", ()),
        ((A, B), "s_mov_b32 s5, 0", (B,)),
    ],
)
def test_the_saved_masks_that_enclose_the_active_lanes(before, line, after):
    assert enclosing_after(before, step_of(line)) == after


@pytest.mark.parametrize(
    ("branch", "empty"), [("execz", [False, True]), ("execnz", [True, False]), ("scc0", [False, False])]
)
def test_the_edge_on_which_no_lane_is_left(branch, empty):
    program = fragment(f"s_cbranch_{branch} a", IDLE, "a:", "s_endpgm")
    assert [leaves_no_lanes(program, 0, target) for target in (1, 2)] == empty
    assert not leaves_no_lanes(fragment(f"s_cbranch_{branch} a", "a:", "s_endpgm"), 0, 1)


def test_a_join_of_paths_blames_the_youngest_loads_and_at_most_four():
    loads = fragment(*[IDLE] * 6).instructions
    old, young = Pending(1, loads[:1], marks=1, access_stamp=7), Pending(2, loads[1:2])
    assert old.join(young) == young.join(old) == Pending(2, loads[1:2], access_stamp=7)
    assert Pending(2, loads[3:]).join(Pending(2, loads[:3])).producers == loads[:4]
    assert young.join(young).access_stamp == 0


@pytest.mark.parametrize(
    ("between", "ends"),
    [
        ("s_andn2_saveexec_b64 s[4:5], s[4:5]", [1]),
        ("s_or_saveexec_b64 s[4:5], s[6:7]; s_xor_b64 exec, exec, s[4:5]; s_mov_b32 s9, 0", [1]),
        ("s_or_b64 exec, exec, s[4:5]", []),
        ("s_mov_b64 exec, 0", []),
        ("s_mov_b32 s9, 0", []),
    ],
)
def test_a_block_lies_between_two_sides_only_if_it_inverts_exec(between, ends):
    program = fragment("s_cbranch_execz a", IDLE, "a:", *between.split("; "), "s_endpgm")
    assert list(then_side_ends(program, 2)) == ends


def test_a_copy_of_an_exec_with_other_lanes_is_not_sure_to_meet_the_operations():
    code = "s_mov_b64 exec, s[8:9]; s_and_saveexec_b64 s[4:5], vcc; s_mov_b64 exec, s[4:5]"
    assert {case.sure for case in cases_after(code)} == {False}
