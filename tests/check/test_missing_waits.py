"""Each fault stands beside its near miss."""

import pytest

import acoviz
from tests.check.helpers import IDLE, LOAD, LOAD_2, USE, USE_2, brief, faults, fragment, kernel

READ, WRITE, BARRIER = "read-after-load", "write-after-load", "lds-write-at-barrier"
SCALAR = "s_load_dword s8, s[0:1], 0"
BUFFER = "buffer_load_dword v{}, off, s[0:3], 0".format
FLAT = "flat_load_dword v1, v[8:9]"
SAMPLE = "image_sample v1, v[8:9], s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_2D"
RAY = "image_bvh_intersect_ray v[0:3], v[9:19], s[4:7]"

NEEDS = [
    ("gfx90a", [LOAD, USE], READ, "s_waitcnt vmcnt(0)"),
    ("gfx90a", [LOAD, LOAD_2, USE], READ, "s_waitcnt vmcnt(1)"),
    ("gfx90a", [LOAD, "v_mov_b32 v1, 0"], WRITE, "s_waitcnt vmcnt(0)"),
    ("gfx90a", [LOAD, "global_store_dword v[8:9], v3, off", USE], READ, "s_waitcnt vmcnt(1)"),
    ("gfx1030", [LOAD, "global_store_dword v[8:9], v3, off", USE], READ, "s_waitcnt vmcnt(0)"),
    ("gfx90a", ["ds_read_b32 v1, v0", "ds_read_b32 v2, v0", USE], READ, "s_waitcnt lgkmcnt(1)"),
    ("gfx90a", ["ds_read_b32 v1, v0", SCALAR, USE], READ, "s_waitcnt lgkmcnt(0)"),
    ("gfx90a", [SCALAR, "s_load_dword s9, s[0:1], 4", "s_mov_b32 s2, s8"], READ, "s_waitcnt lgkmcnt(0)"),
    ("gfx90a", ["ds_read_b64 a[0:1], v0", "v_accvgpr_read_b32 v1, a1"], READ, "s_waitcnt lgkmcnt(0)"),
    ("gfx900", [FLAT, USE], READ, "s_waitcnt vmcnt(0) lgkmcnt(0)"),
    ("gfx803", [FLAT, USE], READ, "s_waitcnt vmcnt(0)"),
    ("gfx803", [BUFFER(1), *[BUFFER(2)] * 14, USE], READ, "s_waitcnt vmcnt(14)"),
    ("gfx1030", ["exp mrt0 v0, v1, v2, v3 done", "v_mov_b32 v0, 0"], "write-after-read", "s_waitcnt expcnt(0)"),
    ("gfx1030", ["exp mrt0 v0, v1, v2, v3 done", "s_mov_b64 exec, -1"], "write-after-read", "s_waitcnt expcnt(0)"),
    ("gfx1030", [SAMPLE, LOAD], WRITE, "s_waitcnt vmcnt(0)"),
    ("gfx1030", [RAY, SAMPLE], WRITE, "s_waitcnt vmcnt(0)"),
    ("gfx1030", [RAY, LOAD], WRITE, "s_waitcnt vmcnt(0)"),
    ("gfx90a", ["global_load_short_d16 v1, v[8:9], off", "ds_write_b16_d16_hi v0, v1"], READ, "s_waitcnt vmcnt(0)"),
    ("gfx1030", ["global_load_short_d16_hi v1, v[8:9], off", "ds_write_b16_d16_hi v0, v1"], READ, "s_waitcnt vmcnt(0)"),
    ("gfx1100", [LOAD, "v_dual_mov_b32 v4, v6 :: v_dual_mov_b32 v5, v1"], READ, "s_waitcnt vmcnt(0)"),
    ("gfx1201", [LOAD, LOAD], WRITE, "s_wait_loadcnt 0x0"),
    ("gfx1201", [SCALAR, "s_mov_b32 s2, s8"], READ, "s_wait_kmcnt 0x0"),
    ("gfx90a", ["ds_write_b32 v0, v1", "s_barrier"], BARRIER, "s_waitcnt lgkmcnt(0)"),
    ("gfx1201", ["ds_store_b32 v0, v1", "s_barrier_signal -1"], BARRIER, "s_wait_dscnt 0x0"),
]


@pytest.mark.parametrize(("target", "lines", "rule", "wait"), NEEDS)
def test_the_fault_is_found_and_its_wait_ends_it(target, lines, rule, wait):
    (finding,) = faults(kernel(*lines, target=target))
    assert (finding.kind, finding.severity, finding.rule, finding.line) == ("missing-wait", "error", rule, len(lines))
    assert [cause.line for cause in finding.causes] == [1]
    unread = "remove line 1, whose result nothing reads. To keep it, "
    assert finding.advice.removeprefix(unread) == f"insert `{wait}` before line {len(lines)}"
    assert not faults(kernel(*lines[:-1], wait, lines[-1], target=target))


@pytest.mark.parametrize(
    ("target", "lines"),
    [
        ("gfx90a", [LOAD, USE_2]),
        ("gfx90a", [LOAD, LOAD]),
        ("gfx1030", [SAMPLE, SAMPLE]),
        ("gfx803", [BUFFER(1), *[BUFFER(2)] * 15, USE]),
        ("gfx90a", ["ds_read_b32 v1, v0", "s_barrier"]),
        ("gfx1030", ["global_load_short_d16 v1, v[8:9], off", "ds_write_b16_d16_hi v0, v1"]),
        ("gfx1030", ["global_load_short_d16_hi v1, v[8:9], off", "global_store_short v[8:9], v1, off"]),
        ("gfx1201", ["global_load_d16_hi_b16 v1, v[8:9], off", "v_add_f16 v2.l, v1.l, v1.l"]),
        ("gfx1030", [LOAD, "s_swappc_b64 s[30:31], s[4:5]", USE]),
    ],
)
def test_what_needs_no_wait(target, lines):
    assert not faults(kernel(*lines, target=target))


def test_one_fault_is_one_finding():
    report = acoviz.check(kernel(LOAD, USE, USE, "s_waitcnt vmcnt(0)", USE))
    assert brief(report.findings) == [(2, "error", READ)]
    assert "missing before it" in str(report.why(4))


def test_a_fault_across_a_back_edge_has_its_path():
    (finding,) = faults(fragment("loop:", USE, LOAD, IDLE, "s_cbranch_scc1 loop"))
    assert [step.line for step in finding.path] == [3, 5, 2]


def test_the_path_with_fewest_younger_loads_decides():
    lines = LOAD, "s_cbranch_scc0 join", LOAD_2, "join:", "s_waitcnt vmcnt(1)", USE
    (finding,) = faults(fragment(*lines))
    assert finding.advice == "change line 5 to `s_waitcnt vmcnt(0)`"
    assert [step.line for step in finding.path] == [1, 2, 6]


@pytest.mark.parametrize(("wgp_mode", "found"), [(None, []), (False, []), (True, [(3, "error", BARRIER)])])
def test_vm_vsrc_is_enough_before_a_barrier_unless_in_wgp_mode(wgp_mode, found):
    lines = "ds_write_b32 v0, v1", "s_waitcnt_depctr 0xffe3", "s_barrier"
    report = acoviz.check(fragment(*lines, target="gfx1030", wgp_mode=wgp_mode))
    assert brief(report.findings) == found
    for line in 2, 3:
        assert ("keeps the LDS write at line 1 ahead of the barrier at line 3" in str(report.why(line))) == (not found)


def test_a_barrier_of_one_wave_hands_nothing_over():
    assert not faults(fragment("ds_write_b32 v0, v1", "s_barrier", workgroup_size=64))


THEN, ELSE, END = "s_and_saveexec_b64 s[2:3], vcc", "s_andn2_b64 exec, s[2:3], exec", "s_mov_b64 exec, s[2:3]"


@pytest.mark.parametrize(
    ("lines", "severity"),
    [
        ([THEN, LOAD, ELSE, USE], None),
        ([THEN, LOAD, ELSE, END, USE], "error"),
        ([LOAD, THEN, USE], "error"),
        ([LOAD, "s_mov_b64 exec, s[6:7]", USE], "error"),
        ([THEN, LOAD, "s_mov_b64 exec, s[6:7]", USE], "warning"),
        ([THEN, LOAD, END, THEN, USE], "error"),
        ([THEN, LOAD, END, "s_andn2_b64 exec, exec, vcc", USE], None),
        ([THEN, LOAD, ELSE, "v_readlane_b32 s8, v1, 0"], "error"),
        ([FLAT, "s_waitcnt vmcnt(0)", "ds_read_b32 v1, v0"], "warning"),
    ],
)
def test_lanes_and_addresses_decide_the_severity(lines, severity):
    found = [(finding.line, finding.severity) for finding in faults(kernel(*lines))]
    assert found == ([(len(lines), severity)] if severity else [])


def test_a_warning_does_not_hide_a_later_error():
    lines = THEN, LOAD, "s_mov_b64 exec, s[6:7]", USE, END, USE
    assert brief(faults(kernel(*lines))) == [(4, "warning", READ), (6, "error", READ)]


@pytest.mark.parametrize(("on_else_side", "found"), [("s_waitcnt lgkmcnt(0)", []), (IDLE, [(11, "error", READ)])])
def test_no_path_skips_both_sides_of_a_branch(on_else_side, found):
    then_side = THEN, "s_cbranch_execz other", "s_waitcnt lgkmcnt(0)", "other:"
    else_side = ELSE, "s_cbranch_execz end", on_else_side, "end:"
    assert brief(faults(kernel(SCALAR, *then_side, *else_side, END, "s_mov_b32 s9, s8"))) == found


@pytest.mark.parametrize(("waits_first", "found"), [(True, 0), (False, 1)])
def test_a_then_side_may_be_left_early_and_the_else_side_skipped(waits_first, found):
    leave, wait = ("v_cmpx_lt_f32 vcc, 0, v9", "s_cbranch_execz other"), "s_waitcnt lgkmcnt(0)"
    then_side = THEN, "s_cbranch_execz other", *((wait, *leave, IDLE) if waits_first else (*leave, wait)), "other:"
    else_side = ELSE, "s_cbranch_execz end", wait, "end:"
    assert len(faults(kernel(SCALAR, *then_side, *else_side, END, "s_mov_b32 s9, s8"))) == found


def test_two_branches_in_a_row_can_both_be_skipped():
    first = THEN, "s_cbranch_execz a", "s_waitcnt lgkmcnt(0)", "a:", END
    second = THEN, "s_cbranch_execz b", "s_waitcnt lgkmcnt(0)", "b:", END
    assert brief(faults(kernel(SCALAR, *first, *second, "s_mov_b32 s9, s8"))) == [(12, "error", READ)]


def fill(address):
    return f"s_mov_b32 m0, {address}", "s_nop 0", "global_load_lds_dword v[8:9], off"


@pytest.mark.parametrize(
    ("lines", "severity"),
    [
        ([*fill(0), "v_mov_b32 v1, 0", "ds_read_b32 v2, v1"], "error"),
        ([*fill(0), "v_mov_b32 v1, 0", "ds_read_b32 v2, v1 offset:4096"], None),
        ([*fill("s4"), "ds_read_b32 v2, v1"], "warning"),
        ([*fill("s4"), *fill("s5"), "s_waitcnt vmcnt(1)", "ds_read_b32 v2, v1"], None),
        ([*fill(0), *fill(4096), "s_waitcnt vmcnt(1)", "v_mov_b32 v1, 0", "ds_read_b32 v2, v1 offset:4096"], "error"),
    ],
)
def test_an_lds_read_beside_a_load_into_lds(lines, severity):
    found = brief(faults(kernel(*lines, target="gfx950")))
    assert found == ([(len(lines), severity, "read-after-load-into-lds")] if severity else [])


def test_a_function_that_returns_with_a_load_in_flight_is_warned_of():
    lines = ".type f,@function", "f:", LOAD, "s_setpc_b64 s[30:31]"
    assert brief(faults(fragment(*lines))) == [(4, "warning", "load-at-return")]


def test_a_wait_that_is_put_in_is_also_a_wait_state():
    trans, use = "v_rcp_f32 v3, v4", "v_add_f32 v5, v3, v1"
    assert [finding.kind for finding in faults(kernel(trans, use, target="gfx942"))] == ["hazard"]
    assert brief(faults(kernel(LOAD, trans, use, target="gfx942"))) == [(3, "error", READ)]


def test_why_explains_waits_and_nops_on_cdna():
    mfma = "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]"
    report = acoviz.check(
        kernel(LOAD, "s_waitcnt vmcnt(0)", mfma, "s_nop 6", "v_accvgpr_read_b32 v4, a0", target="gfx942")
    )
    assert not report.findings
    for wait, cause, consumer in (2, 1, 3), (4, 3, 5):
        reason = next(iter(report.why(wait)))
        assert ([each.line for each in reason.causes], reason.consumer.line) == ([cause], consumer)


@pytest.mark.parametrize(
    ("after", "is_unread"),
    [
        (["v_mov_b32 v1, 0", USE], True),
        (["s_mov_b64 exec, s[4:5]", "v_mov_b32 v1, 0", "s_mov_b64 exec, -1", USE], False),
        (["v_mov_b32_dpp v1, v2 row_shr:1", USE], False),
        (["s_cbranch_scc1 on", "v_mov_b32 v1, 0", "on:", "s_waitcnt vmcnt(0)", USE], False),
    ],
    ids=["overwritten", "in other lanes", "in part", "on one path"],
)
def test_a_load_is_advised_to_go_only_if_no_lane_reads_it(after, is_unread):
    first, *_ = faults(kernel(LOAD, *after))
    assert first.advice.startswith("remove line 1") == is_unread
