"""Loops that load straight into LDS: each fault beside the loop that is right."""

import pytest

import acoviz
from tests.check.helpers import brief, faults, kernel, kernel_text

READ, WRITE, REFILL = "read-after-load-into-lds", "write-after-load-into-lds", "refill-under-read"
START = "v_lshlrev_b32 v1, 2, v0", "v_xor_b32 v2, 256, v1", "v_readfirstlane_b32 s10, v1"
"""v1 is each thread's own word, and v2 the word of a thread of the other wave."""
LOAD = "buffer_load_dword v9, s[0:3], 0 offen lds"


def fill(offset):
    return f"s_add_u32 m0, s10, {offset}", "s_nop 0", LOAD


def two_waves(*lines, threads=128):
    return kernel(*lines, target="gfx950", workgroup_size=threads)


def line_of(lines, text):
    return len(lines) - lines[::-1].index(text)


def cycling(buffers, hand_over, after_read=("s_waitcnt lgkmcnt(0)", "s_barrier")):
    """Each trip fills one buffer, and reads the oldest."""

    def advance(index):
        return (
            f"s_add_u32 s14, {index}, 0x400",
            f"s_cmp_lt_u32 s14, {buffers * 0x400}",
            f"s_cselect_b32 {index}, s14, 0",
        )

    first = [line for _ in range(buffers - 1) for line in (*fill("s12"), *advance("s12"))]
    read = "v_add_u32 v3, s13, v2", "ds_read_b32 v4, v3", *advance("s13")
    trip = *fill("s12"), *advance("s12"), *hand_over, *read, *after_read
    end = "s_sub_u32 s20, s20, 1", "s_cmp_lg_u32 s20, 0", "s_cbranch_scc1 trip"
    return [*START, "s_mov_b32 s12, 0", "s_mov_b32 s13, 0", *first, "trip:", *trip, *end]


@pytest.mark.parametrize("buffers", [1, 2, 3, 4])
def test_the_largest_safe_count_is_clean_and_one_more_is_repaired_to_it(buffers):
    right, wrong = (cycling(buffers, [f"s_waitcnt vmcnt({count})", "s_barrier"]) for count in (buffers - 1, buffers))
    assert not acoviz.check(two_waves(*right)).findings
    (finding,) = faults(two_waves(*wrong))
    assert (finding.rule, finding.line) == (READ, wrong.index("s_barrier") + 1)
    assert finding.path[-1].name == "ds_read_b32"
    assert str(acoviz.fix(two_waves(*wrong), warnings=True).result) == kernel_text(*right)


def test_a_load_that_is_never_waited_for_is_an_error():
    lines = cycling(3, ["s_barrier"])
    (finding,) = faults(two_waves(*lines))
    assert (finding.severity, finding.rule) == ("error", READ)
    assert finding.advice == f"insert `s_waitcnt vmcnt(2)` before line {lines.index('s_barrier') + 1}"


def test_a_wait_after_the_barrier_is_too_late_for_other_waves():
    lines = cycling(2, ["s_barrier", "s_waitcnt vmcnt(1)"])
    (finding,) = faults(two_waves(*lines))
    assert finding.advice == f"insert `s_waitcnt vmcnt(1)` before line {lines.index('s_barrier') + 1}"


def test_a_refill_under_a_pending_read():
    lines = cycling(2, ["s_waitcnt vmcnt(1)", "s_barrier"], after_read=["s_barrier"])
    (finding,) = faults(two_waves(*lines))
    assert (finding.rule, finding.line) == (REFILL, line_of(lines, "s_barrier"))
    assert "lgkmcnt(0)" in finding.advice


def test_a_missing_barrier_is_an_error_with_its_repair():
    lines = [*START, *fill(0), "s_waitcnt vmcnt(0)", "ds_read_b32 v4, v2"]
    (finding,) = faults(two_waves(*lines))
    assert (finding.severity, finding.rule) == ("error", "missing-barrier")
    assert [(each.text.strip(), each.line) for each in finding.edits] == [("s_barrier", finding.line)]
    assert not faults(two_waves(*lines[:-1], "s_barrier", lines[-1]))
    assert not faults(two_waves(*lines[:-1], "ds_read_b32 v4, v1"))
    assert not acoviz.check(two_waves(*lines), without="missing-barrier").findings


@pytest.mark.parametrize(
    ("access", "found"),
    [
        ("ds_read_b32 v4, v1 offset:1024", ("error", READ)),
        ("ds_read_b32 v4, v1 offset:512", None),
        ("ds_read_b32 v4, v1 offset:768", None),
        ("ds_read_b32 v4, v1 offset:772", ("error", READ)),
        ("ds_read_b64 v[4:5], v1 offset:768", ("error", READ)),
        ("ds_read_u8 v4, v1 offset:771", None),
        ("ds_read_b32 v4, v1 offset:1276", ("error", READ)),
        ("ds_read_b32 v4, v1 offset:1280", None),
        ("ds_read2_b32 v[4:5], v1 offset1:192", None),
        ("ds_read2_b32 v[4:5], v1 offset1:193", ("error", READ)),
        ("ds_read2st64_b32 v[4:5], v1 offset0:4 offset1:9", ("error", READ)),
        ("ds_read2st64_b32 v[4:5], v1 offset0:3 offset1:5", None),
        ("ds_write_b32 v1, v4 offset:1024", ("error", WRITE)),
        ("ds_write_b32 v1, v4", None),
        ("flat_load_dword v4, v[6:7]", ("warning", READ)),
    ],
)
def test_the_words_that_meet(access, found):
    lines = *START, *fill(1024), access
    assert brief(faults(two_waves(*lines, threads=64))) == ([(len(lines), *found)] if found else [])


@pytest.mark.parametrize(("offset", "found"), [(0, 1), (1024, 0)])
def test_addresses_are_compared_from_a_common_unknown_base(offset, found):
    start = "v_lshlrev_b32 v1, 2, v0", "v_add_u32 v1, s10, v1"
    report = acoviz.check(two_waves(*start, *fill(0), f"ds_read_b32 v4, v1 offset:{offset}", threads=64))
    assert [finding.severity for finding in report.findings] == ["error"] * found
    assert not report.notes


def test_addresses_that_cannot_be_compared_are_said():
    lines = *fill(0), *fill(1024), "s_waitcnt vmcnt(1)", "s_barrier", "ds_read_b32 v4, v7"
    report = acoviz.check(two_waves(*lines))
    assert not report.findings
    assert "1 of 3 LDS accesses were not checked for races (line 9)" in report.notes[0]


@pytest.mark.parametrize(
    ("buffers", "words"),
    [
        (1, "leaves no trip in flight. That takes 1 buffer:"),
        (2, "leaves 1 trip in flight. That takes 2 buffers: one that is read and 1 still being filled."),
        (4, "leaves 3 trips in flight. That takes 4 buffers"),
    ],
)
def test_why_counts_trips_and_buffers(buffers, words):
    wait = f"s_waitcnt vmcnt({buffers - 1})"
    lines = cycling(buffers, [wait, "s_barrier"])
    why = " ".join(str(acoviz.check(two_waves(*lines)).why(line_of(lines, wait))).split())
    assert words in why


def test_no_note_removes_a_wait_for_a_read_whose_register_is_loaded_again():
    reads = "ds_read_b32 v4, v1", "ds_read_b32 v4, v1 offset:1024"
    lines = *START, *reads, "s_waitcnt lgkmcnt(1)", *fill(0)
    assert not acoviz.check(two_waves(*lines)).findings
    assert [each.rule for each in faults(two_waves(*lines[:5], *lines[6:]))] == [REFILL]
