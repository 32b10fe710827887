"""What `why` says of checked code."""

import pytest

import acoviz
from tests.check.helpers import IDLE, LOAD, LOAD_2, USE, USE_2, kernel

ALL, LDS = "s_waitcnt vmcnt(0)", "s_waitcnt lgkmcnt(0)"
LOAD_3, STORE = "global_load_dword v3, v[8:9], off", "global_store_dword v[8:9], v7, off"
READ, SCALAR = "ds_read_b32 v1, v0", "s_load_dword s8, s[0:1], 0"
HAND_OVER = "ds_write_b32 v0, v1", LDS, "s_barrier", READ
SKIPPED = LOAD, "s_cbranch_scc1 a", LOAD_2, LOAD_3, "a:", ALL, USE
TWINS = LOAD, ALL, IDLE, ALL, USE


def why(lines, line):
    return [str(reason) for reason in acoviz.check(kernel(*lines)).why(line)]


@pytest.mark.parametrize(
    ("lines", "line", "sentences"),
    [
        (
            [LOAD, STORE, "s_waitcnt vmcnt(1) lgkmcnt(0) expcnt(0)", USE],
            3,
            [
                "vmcnt(1): line 4 reads v1, loaded at line 1; one younger store may stay in flight.",
                "expcnt(0) and lgkmcnt(0) finish nothing.",
            ],
        ),
        (
            [LOAD, LOAD_2, ALL, USE, USE_2],
            3,
            [
                "vmcnt(0): line 4 reads v1, loaded at line 1. That alone would allow vmcnt(1), "
                "but line 5 reads v2, loaded at line 2, and has no wait of its own."
            ],
        ),
        (
            [LOAD, LOAD_2, ALL, USE, LOAD_3, ALL, USE_2],
            3,
            [
                "vmcnt(0): line 4 reads v1, loaded at line 1. vmcnt(1) would do, since one younger load may stay in "
                "flight. The wait also finishes the load at line 2, which the wait at line 6 would finish in time."
            ],
        ),
        (
            SKIPPED,
            6,
            [
                "vmcnt(0): line 7 reads v1, loaded at line 1. It is vmcnt(0) because the branch at line 2 can skip "
                "two younger loads; otherwise vmcnt(2) would do."
            ],
        ),
        (
            [LOAD, "a:", ALL, USE, LOAD, LOAD_2, "s_cbranch_scc1 a"],
            3,
            [
                "vmcnt(0): line 4 reads v1, loaded at line 1. It is vmcnt(0) because the first trip of the loop that "
                "ends at line 7 lacks one younger load; on later trips vmcnt(1) would do."
            ],
        ),
        (
            ["a:", USE, LOAD, ALL, LOAD_2, "s_cbranch_scc1 a"],
            4,
            ["vmcnt(0): line 2 reads v1, loaded at line 3 on the previous trip; nothing younger is in flight."],
        ),
        (
            [READ, SCALAR, LDS, USE],
            3,
            [
                "lgkmcnt(0): line 4 reads v1, loaded at line 1; "
                "LDS reads and scalar loads return in any order, so only 0 is safe."
            ],
        ),
        (
            [READ, LDS, "s_barrier", USE],
            2,
            [
                "lgkmcnt(0): line 4 reads v1, loaded at line 1; nothing younger is in flight. "
                "Also, the barrier at line 3 lets other waves overwrite what is read from LDS at line 1."
            ],
        ),
        ([LOAD, ALL], 2, ["vmcnt(0) finishes the load at line 1, which nothing after it relies on."]),
        ([ALL], 1, ["vmcnt(0) finishes nothing."]),
        (["s_waitcnt vmcnt(63)"], 1, ["Line 1 has only the largest counts, so it waits for nothing."]),
    ],
)
def test_the_account_of_a_wait(lines, line, sentences):
    assert why(lines, line) == sentences


@pytest.mark.parametrize(("line", "other"), [(2, 4), (4, 2)])
def test_of_two_waits_that_cover_for_each_other_each_says_so(line, other):
    assert f"and the wait at line {other} cover for each other: line 5 reads v1" in why(TWINS, line)[0]


@pytest.mark.parametrize(
    ("lines", "line", "words"),
    [
        ([LOAD, LOAD_2, ALL, USE, ALL, USE_2], 5, "because the wait at line 3 has finished the load at line 2 already"),
        ([STORE, STORE, "s_waitcnt vmcnt(1)", LOAD], 3, "the store at line 1 may have to finish here"),
        ([LOAD, USE, ALL, USE], 3, "comes too late"),
        ([LOAD, ALL, IDLE, USE], 4, "The wait at line 2 has finished that load."),
        ([LOAD, ALL, USE], 1, "Line 1 is in flight until the wait at line 2."),
        ([LOAD, USE, ALL, USE], 1, "Line 1 may still be in flight at line 2, where a wait is missing."),
        (HAND_OVER, 2, "lgkmcnt(0): the barrier at line 3 lets other waves read what is written to LDS at line 1"),
        (HAND_OVER, 3, "The wait at line 2 has finished the LDS write at line 1"),
    ],
)
def test_why(lines, line, words):
    assert words in " ".join(why(lines, line))


def test_a_trace_of_passes_gives_the_same_account():
    program = kernel(*SKIPPED)
    assert str(acoviz.run(program, "insert_waitcnt").why(6)) == str(acoviz.check(program).why(6))


def test_the_pass_names_the_branch_that_decided_a_count_of_its_own():
    trace = acoviz.run(kernel(*SKIPPED[:5], USE), "insert_waitcnt")
    assert "the branch at line 2 can skip two younger memory operations; otherwise vmcnt(2)" in str(trace.why(6))
