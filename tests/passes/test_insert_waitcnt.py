import pytest

import acoviz
from acoviz.testing import expect

LOAD = "v{} = buffer_load_dword s[0-3], v0, 0 offen"
SAMPLE = "v{} = image_sample s[8-15], s[4-7],  v1: undef, v0 2d"
USE = "v20 = v_mov_b32 v{}"
LDS_WRITE = "ds_write_b32 v0, v1 storage:shared"
BARRIER = "p_barrier storage:shared semantics:acquire,release scope:workgroup exec_scope:workgroup\ns_barrier"
STORE = "buffer_store_dword s[0-3], v0, 0, v1 offen storage:buffer"
ATOMIC = "buffer_atomic_add s[0-3], v0, 0, v1 offen storage:buffer semantics:volatile,atomic,rmw"


def traced(*lines, target="gfx1030", **settings):
    return acoviz.run(acoviz.parse("\n".join(lines), target=target, **settings), "insert_waitcnt")


def waits(*lines, **settings):
    """Each inserted instruction, by the line that it stands before."""
    return [(each.line, str(each)) for each in traced(*lines, **settings).inserted]


def block(number, logical, linear, kind=""):
    def names(preds):
        return "".join(f"BB{pred}, " for pred in preds)

    return f"BB{number}\n/* logical preds: {names(logical)}/ linear preds: {names(linear)}/ kind: {kind}*/"


@pytest.mark.parametrize("target", ["GFX6", "GFX9", "GFX10_3", "GFX11", "GFX12"])
def test_younger_loads_stay_in_flight(target):
    expect(
        """
        v1 = buffer_load_dword s[0-3], v0, 0 offen
        v2 = buffer_load_dword s[0-3], v0, 0 offen  //>> v2 = buffer_load_dword s[0-3], v0, 0 offen
        //~gfx(6|9|10_3|11)! s_waitcnt vmcnt(1)
        //~gfx12! s_wait_loadcnt imm:1
        v3 = v_mov_b32 v1                           //! v3 = v_mov_b32 v1
        v4 = v_mov_b32 v1                           //! v4 = v_mov_b32 v1
        """,
        "insert_waitcnt",
        target=target,
    )


def test_scalar_loads_finish_in_any_order():
    lines = "s4 = s_load_dword s[0-1], 0", "s5 = s_load_dword s[0-1], 4", "s6 = s_mov_b32 s4"
    assert waits(*lines) == [(3, "s_waitcnt lgkmcnt(0)")]
    assert waits(*lines, target="GFX12") == [(3, "s_wait_kmcnt imm:0")]


def test_a_scalar_load_does_not_age_an_lds_read():
    lines = "v1 = ds_read_b32 v0", "s4 = s_load_dword s[0-1], 0", "v2 = ds_read_b32 v0", USE.format(1)
    assert waits(*lines) == [(4, "s_waitcnt lgkmcnt(1)")]


def test_stores_share_the_load_counter_before_gfx10():
    lines = LOAD.format(2), STORE, USE.format(2)
    assert waits(*lines, target="GFX9") == [(3, "s_waitcnt vmcnt(1)")]
    assert waits(*lines, target="GFX10") == [(3, "s_waitcnt vmcnt(0)")]


def test_gfx12_counts_samples_and_bvh_queries_apart():
    bvh = "v[4-7] = image_bvh64_intersect_ray s[8-11],  s4: undef,  v1: undef, v[8-19] 1d"
    lines = LOAD.format(1), SAMPLE.format(2), bvh, "v3 = ds_read_b32 v0", "exp v1, v2, v3, v4 mrt0"
    expected = ["s_wait_loadcnt_dscnt dscnt(0) loadcnt(0)", "s_wait_samplecnt imm:0", "s_wait_bvhcnt imm:0"]
    assert [text for _, text in waits(*lines, target="GFX12")] == expected


@pytest.mark.parametrize(("target", "most"), [("GFX8", 14), ("GFX9", 62)])
def test_a_count_stops_below_the_counters_limit(target, most):
    loads = [LOAD.format(n) for n in range(21, 101)]
    assert waits(*loads, USE.format(21), target=target) == [(81, f"s_waitcnt vmcnt({most})")]


def test_flat_is_on_two_counters():
    flat = "v1 = flat_load_dword v[2-3],  s1: undef may_use_lds"
    lines = flat, LOAD.format(4), USE.format(1)
    assert waits(*lines) == [(3, "s_waitcnt lgkmcnt(0) vmcnt(1)")]
    assert waits(*lines, target="GFX9") == [(3, "s_waitcnt lgkmcnt(0) vmcnt(0)")]
    assert waits(flat.removesuffix(" may_use_lds"), *lines[1:], target="GFX8") == [(3, "s_waitcnt vmcnt(1)")]


def test_an_export_holds_its_registers_against_writes_only():
    export = "exp v1, v2,  v1: undef,  v1: undef en:rg** mrt0"
    assert waits(export, USE.format(1)) == []
    assert waits(export, "v2 = v_mov_b32 0") == [(2, "s_waitcnt expcnt(0)")]
    assert waits(export, "exec = s_mov_b64 -1") == [(2, "s_waitcnt expcnt(0)")]


@pytest.mark.parametrize(("target", "expected"), [("GFX6", [(2, "s_waitcnt expcnt(0)")]), ("GFX7", [])])
def test_gfx6_stores_read_their_data_late(target, expected):
    assert waits(STORE, "v1 = v_mov_b32 0", target=target) == expected


def test_gds_holds_its_operands():
    assert waits("ds_add_u32 v0, v1, m0 gds", "v1 = v_mov_b32 0") == [(2, "s_waitcnt expcnt(0)")]


@pytest.mark.parametrize(
    ("first", "second", "target", "needed"),
    [
        (LOAD, LOAD, "GFX11", False),
        (LOAD, LOAD, "GFX12", True),
        (LOAD, SAMPLE, "GFX11", True),
        (SAMPLE, SAMPLE, "GFX11", False),
        (SAMPLE, SAMPLE, "GFX11_5", True),
        ("v{} = ds_read_b32 v0", "v{} = ds_read_b32 v0", "GFX12", False),
        ("v{} = ds_read_b32 v0", LOAD, "GFX9", True),
        (LOAD.replace("dword", "short_d16"), LOAD.replace("dword", "short_d16_hi"), "GFX12", False),
        (LOAD.replace("dword", "short_d16"), LOAD.replace("dword", "short_d16"), "GFX12", True),
    ],
)
def test_write_after_write(first, second, target, needed):
    assert bool(waits(first.format(1), "s_nop", second.format(1), target=target)) == needed


def test_a_clause_has_its_waits_at_its_start():
    trace = traced("v5 = ds_read_b32 v0", LOAD.format(1), "v2 = buffer_load_dword s[0-3], v5, 0 offen")
    (wait,) = trace.inserted
    assert wait.line == 2
    assert "before line 2, not line 3, so that it does not split their clause" in str(trace.why(wait))


def test_interpolation_waits_through_its_own_field():
    loads = "v1 = lds_param_load m0 attr0.x", "v2 = lds_param_load m0 attr0.y"
    trace = traced(*loads, "v3 = v_interp_p10_f32_inreg v1, v0, v1", target="GFX11")
    assert not trace.inserted
    assert str(trace.result.instructions[2]).endswith(" wait_exp:1")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"wgp_mode": True}, ["s_waitcnt lgkmcnt(0)"]),
        ({"wgp_mode": False}, ["s_waitcnt_depctr vm_vsrc(0)"]),
        ({"target": "GFX9"}, ["s_waitcnt lgkmcnt(0)"]),
        ({"wgp_mode": True, "workgroup_size": 64}, []),
    ],
)
def test_a_barrier_releases_lds(settings, expected):
    trace = traced(LDS_WRITE, BARRIER, **settings)
    assert [str(each) for each in trace.result.instructions[1:]] == [*expected, "s_barrier"]


def test_a_barrier_leaves_other_storage_classes_alone():
    assert waits(STORE, BARRIER, wgp_mode=True) == []


@pytest.mark.parametrize(("scope", "expected"), [("device", ["s_waitcnt_vscnt null imm:0"]), ("subgroup", [])])
def test_a_release_waits_at_the_next_atomic(scope, expected):
    release = f"p_barrier storage:buffer semantics:release scope:{scope} exec_scope:invocation"
    assert waits(STORE, release, "v5 = v_mov_b32 0", ATOMIC) == [(4, text) for text in expected]


def test_an_acquire_waits_at_the_next_access():
    acquire = "p_barrier storage:buffer semantics:acquire scope:device exec_scope:invocation"
    trace = traced(f"v1 = {ATOMIC}", acquire, "v5 = v_mov_b32 0", f"{LOAD.format(2)} storage:buffer")
    assert [(each.line, str(each)) for each in trace.inserted] == [(4, "s_waitcnt vmcnt(0)")]
    assert "after the acquire at line 2, so the atomic at line 1 must be done" in str(trace.why(4))


def test_a_wait_in_the_input_counts_and_is_tightened_in_place():
    loads = LOAD.format(1), LOAD.format(2)
    assert waits(*loads, "s_waitcnt vmcnt(1)", USE.format(1)) == []
    trace = traced(*loads, "s_waitcnt vmcnt(1)", USE.format(2))
    assert not trace.inserted
    assert str(trace.at_line(3)) == "s_waitcnt vmcnt(0)"


def test_a_jump_out_waits_for_everything():
    assert waits(LOAD.format(1), "s_setpc_b64 s[4-5]") == [(2, "s_waitcnt vmcnt(0)")]


@pytest.mark.parametrize(("register", "freed"), [(95, False), (96, True)])
def test_vgprs_are_freed_early_when_they_limit_waves(register, freed):
    added = waits(f"v{register} = v_mov_b32 0", STORE, "s_endpgm", target="gfx1100", wave_size=32)
    assert added == [(3, "s_sendmsg sendmsg(dealloc_vgprs)")] * freed


def test_a_join_takes_the_smaller_count():
    lines = [block(0, [], []), LOAD.format(1), LOAD.format(2), "s_cbranch_scc0 block:BB2"]
    lines += [block(1, [0], [0]), LOAD.format(3), block(2, [0, 1], [0, 1]), USE.format(1)]
    assert [text for _, text in waits(*lines)] == ["s_waitcnt vmcnt(1)"]


@pytest.mark.parametrize(("target", "needed"), [("GFX10_3", False), ("GFX11", True)])
def test_the_else_side_may_write_what_the_then_side_loads_before_gfx11(target, needed):
    lines = [block(0, [], []), "s_nop", block(1, [0], [0]), LOAD.format(1), block(2, [], [1], "invert, "), "s_nop"]
    trace = traced(*lines, block(3, [0], [2]), "v1 = v_mov_b32 0", target=target)
    assert bool(trace.inserted) == needed
    assert "other lanes" in str(trace.why(12))


LOOP = "\n".join(
    [
        *(block(0, [], []), LOAD.format(1), LOAD.format(2)),
        *(block(1, [0, 1], [0, 1], "loop-header, "), USE.format(1), LOAD.format(1), "s_cbranch_scc1 block:BB1"),
        *(block(2, [1], [1]), "s_endpgm"),
    ]
)


def test_a_loop_runs_until_it_settles():
    trace = traced(LOOP)
    (wait,) = trace.inserted
    assert str(wait) == "s_waitcnt vmcnt(0)"
    joins = [(step.block, step.round, step.visit.settled) for step in trace.steps if step.is_join]
    assert joins == [(0, 1, False), (1, 1, False), (1, 2, False), (1, 3, True), (2, 1, False)]
    assert "round 2 of the loop" in str(trace.why(wait))
    assert "vmcnt(1):" not in str(trace.why(wait))


def test_why_names_producer_consumer_and_what_may_stay():
    trace = traced(LOAD.format(1), LOAD.format(2), USE.format(1), USE.format(1), "v9 = v_mov_b32 0")
    sentence = "vmcnt(1): line 3 reads v1, loaded at line 1; one younger load may stay in flight."
    assert str(trace.why(trace.inserted[0])) == str(trace.why(3)) == sentence
    (reason,) = trace.why(3)
    assert (reason.consumer.line, [cause.line for cause in reason.causes]) == (3, [1])
    assert "v1, loaded at line 1 and read at line 4, was settled by the wait inserted at line 3" in str(trace.why(4))
    assert "needs no wait" in str(trace.why(5))


def test_why_answers_for_waits_in_the_input():
    lines = LOAD.format(1), LOAD.format(2), "s_waitcnt vmcnt(0)", USE.format(1), STORE
    trace = traced(*lines, "s_waitcnt_vscnt null imm:0", "s_barrier", "s_waitcnt lgkmcnt(0)")
    assert str(trace.why(3)).startswith("vmcnt(0): line 4 reads v1, loaded at line 1. That alone would allow vmcnt(1)")
    assert "the barrier at line 7 lets other waves load what is stored at line 5" in str(trace.why(6))
    assert str(trace.why(8)) == "lgkmcnt(0): code that is not shown may have left something in flight."


def test_on_assembly_logged_waits_stay_and_added_ones_are_marked():
    load = "buffer_load_dword v{}, v0, s[0:3], 0 offen"
    trace = traced(load.format(1), load.format(2), "s_waitcnt vmcnt(1)", "v_add_f32 v3, v1, v2")
    assert [str(each) for each in trace.result.instructions[2:4]] == ["s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(0)"]
    assert [reason.rule for reason in trace.why(trace.inserted[0])] == ["read-after-load", "not-in-log"]


def test_a_wait_that_strip_took_out_is_not_marked():
    bare = acoviz.strip(acoviz.example("saxpy", stage="asm"))
    trace = acoviz.run(bare, "insert_waitcnt")
    assert trace.inserted
    assert not [reason for wait in trace.inserted for reason in trace.why(wait) if reason.rule == "not-in-log"]


def test_the_state_shows_entries_with_their_causes():
    state = traced("v[2-4] = buffer_load_dwordx3 s[0-3], v0, 0 offen", LOAD.format(1)).steps[-1].state
    rows = [(fact.subject, fact.value, [cause.line for cause in fact.causes]) for fact in state.facts()]
    assert rows == [("v1", "vmcnt(0)", [2]), ("v[2:4]", "vmcnt(1)", [1]), ("vmcnt", "2 in flight", [])]


def test_the_wrong_stage_is_refused_by_name():
    with pytest.raises(acoviz.AcovizError, match=r"cannot run on ACO IR in SSA form.*stage='hw'"):
        acoviz.run(acoviz.example("saxpy", stage="ssa"))


def test_a_wait_that_a_later_round_made_idle_says_so():
    text = """
        global_load_dword v1, v[8:9], off
    loop:
        v_mov_b32 v3, v2
        v_mov_b32 v4, v1
        global_load_dword v2, v[8:9], off
        s_cbranch_scc1 loop
    """
    trace = acoviz.run(acoviz.parse(text, target="gfx900"), "insert_waitcnt")
    upper, lower = (repr(trace.why(wait)) for wait in trace.inserted)
    assert "never takes a wait back" in lower and "never takes" not in upper
