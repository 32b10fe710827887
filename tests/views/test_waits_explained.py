"""What a trace says at barriers, and of waits that its input lacks."""

import pytest

import acoviz
from tests.views.samples import traced

WRITE = "ds_write_b32 v0, v1\n"
LOAD = "global_load_dword v1, v[2:3], off\ns_waitcnt lgkmcnt(0)\n"


def rules(trace, line):
    return [reason.rule for reason in trace.why(line)]


def test_a_barrier_that_the_pass_leaves_unguarded_is_named_wherever_the_trace_shows():
    trace = traced(WRITE + "s_barrier", "gfx1030")
    assert "Line 2 lets other waves read LDS, which line 1 may still be writing" in str(trace.why(2))
    assert "The pass adds no wait" in str(trace.why(2))
    assert "still be writing" in repr(trace) and "Not guarded" in repr(trace) and "Not guarded" in repr(trace.diff())
    assert "Not guarded" not in repr(acoviz.run(acoviz.fix(trace.result).result))


@pytest.mark.parametrize(
    ("between", "guarded"),
    [
        ("s_waitcnt lgkmcnt(0)", True),
        ("s_waitcnt vmcnt(0)", False),
        ("s_waitcnt lgkmcnt(1)", False),
        ("ds_read_b32 v2, v0\ns_waitcnt lgkmcnt(1)", True),
        ("ds_read_b32 v2, v0\ns_waitcnt lgkmcnt(2)", False),
        ("s_waitcnt lgkmcnt(1)\nds_read_b32 v2, v0", False),
        ("s_cbranch_scc0 past\ns_waitcnt lgkmcnt(0)\npast:", False),
        ("s_waitcnt lgkmcnt(0)\ns_cbranch_scc0 past\ns_nop 0\npast:", True),
    ],
)
def test_a_barrier_is_guarded_when_every_path_finishes_the_write(between, guarded):
    trace = traced(f"{WRITE}{between}\ns_barrier")
    assert ("already-waited" if guarded else "lds-write-at-barrier") in rules(trace, trace.result.instructions[-1])
    assert guarded == all(each.rule != "lds-write-at-barrier" for each in acoviz.check(trace.result).findings)


def test_one_wave_needs_no_wait_at_a_barrier():
    trace = acoviz.run(acoviz.parse(WRITE + "s_barrier", target="gfx900", workgroup_size=64))
    assert "a single wave" in str(trace.why(2)) and "Not guarded" not in repr(trace)


def test_a_barrier_and_its_wait_name_each_other():
    trace = traced(WRITE + "s_waitcnt lgkmcnt(0)\nv_mov_b32 v2, 0\ns_barrier")
    assert "the barrier at line 4 lets other waves read what is written to LDS at line 1" in str(trace.why(2))
    assert "The wait at line 2 has finished the LDS write at line 1" in str(trace.why(4))


@pytest.mark.parametrize("target", ["gfx900", "gfx1030", "gfx1100", "gfx1201"])
def test_the_marker_that_a_reason_cites_can_be_seen(target):
    trace = acoviz.run(acoviz.example("reduce", target))
    marker = next(each for each in trace.program.instructions if each.name.startswith("p_barrier"))
    barrier = trace.at_line(marker.line + 1)
    assert f"Line {marker.line} is a {marker.name}, a marker that the pass removes" in str(trace.why(barrier))
    assert f"{marker.line} - {marker.name}" in repr(trace.listing(around=barrier.line))
    assert "Not guarded" not in repr(trace)


@pytest.mark.parametrize("target", ["gfx900", "gfx1030", "gfx1100", "gfx1201"])
def test_no_barrier_of_a_compilers_assembly_is_called_unguarded(target):
    for program in acoviz.examples(target, stage="asm"):
        assert "Not guarded" not in repr(acoviz.run(program, "insert_waitcnt"))


@pytest.mark.parametrize(
    ("text", "doubted"),
    [
        (LOAD + "v_mov_b32 v2, v1", False),
        ("s_mov_b64 exec, -1\n" + LOAD + "v_mov_b32 v2, v1", False),
        (LOAD + "s_cbranch_scc0 on\non:\nv_mov_b32 v2, v1", False),
        ("s_load_dword s4, s[0:1], 0\ns_waitcnt vmcnt(0)\ns_not_b64 exec, exec\ns_mov_b32 s5, s4", False),
        (LOAD + "s_not_b64 exec, exec\nv_mov_b32 v1, 0", True),
        (LOAD + "s_not_b64 exec, exec\ns_cbranch_execz on\non:\nv_mov_b32 v1, 0", True),
    ],
)
def test_lanes_are_offered_as_an_excuse_only_where_they_can_be_one(text, doubted):
    shown = " ".join(repr(traced(text, "gfx1030")).split())
    assert ("other lanes" in shown, "Not in the input (!)" in shown) == (doubted, doubted)
    assert ("The input lacks this wait" in shown) != doubted
    assert " log" not in shown
