"""Cases on either side of a condition that ordinary shaders meet only from one side."""

from dataclasses import replace

import pytest

import acoviz
from acoviz.ir import Entry
from acoviz.passes.clauses import may_share_clause
from acoviz.passes.form_hard_clauses import FormHardClauses
from acoviz.passes.use_counts import count_uses

LOAD = "v{} = buffer_load_dword s[0-3], v0, 0 offen"
STORE = "buffer_store_dword s[0-3], v0, 0, v1 offen"
ATOMIC = "buffer_atomic_add s[0-3], v0, 0, v1 offen"
FLAT = "v1 = flat_load_dword v[2-3],  s1: undef may_use_lds"


def read(*lines, target="gfx1100", **settings):
    return acoviz.parse("\n".join(lines), target=target, **settings)


def inserted(name, *lines, **settings):
    return [(each.line, str(each)) for each in acoviz.run(read(*lines, **settings), name).inserted]


def test_a_register_that_either_of_two_kinds_may_fill_does_not_age():
    text = """
        s_cbranch_scc0 global
        ds_read_b32 v1, v0
        s_branch joined
    global:
        ds_read_b32 v1, v0 gds
    joined:
        ds_read_b32 v2, v0
        v_mov_b32 v3, v1
    """
    assert inserted("insert_waitcnt", text, target="gfx900") == [(9, "s_waitcnt lgkmcnt(0)")]
    assert inserted("insert_waitcnt", text.replace(" gds", ""), target="gfx900") == [(9, "s_waitcnt lgkmcnt(1)")]


@pytest.mark.parametrize(("target", "unordered"), [("gfx900", {"vmcnt", "lgkmcnt"}), ("gfx1030", set())])
def test_the_state_says_which_counters_a_flat_load_has_put_out_of_order(target, unordered):
    state = acoviz.run(read("exp v4, v5, v6, v7 mrt0", FLAT, target=target), "insert_waitcnt").steps[-1].state
    depths = {fact.subject: fact.kind for fact in state.facts() if fact.group == "counters"}
    assert len(depths) == 3
    assert {name for name, kind in depths.items() if "any order" in kind} == unordered


@pytest.mark.parametrize("wgp_mode", [True, False])
def test_a_barrier_waits_for_a_scalar_load_in_either_mode(wgp_mode):
    barrier = "p_barrier storage:buffer semantics:release scope:workgroup exec_scope:workgroup"
    lines = "s4 = s_buffer_load_dword s[0-3], 0 storage:buffer", barrier, "s_barrier"
    added = inserted("insert_waitcnt", *lines, target="gfx1030", wgp_mode=wgp_mode, workgroup_size=256)
    assert [text for _, text in added] == ["s_waitcnt lgkmcnt(0)"]


def test_a_scalar_load_is_waited_for_on_the_other_side_of_a_divergent_branch():
    def block(number, logical, linear, kind=""):
        return f"BB{number}\n/* logical preds: {logical}/ linear preds: {linear}/ kind: {kind}*/"

    lines = [block(0, "", ""), "s_nop", block(1, "BB0, ", "BB0, "), "s4 = s_load_dword s[0-1], 0"]
    lines += [block(2, "", "BB1, ", "invert, "), "s_nop", block(3, "BB0, ", "BB2, "), "s5 = s_mov_b32 s4"]
    assert inserted("insert_waitcnt", *lines, target="gfx1030") == [(12, "s_waitcnt lgkmcnt(0)")]


def test_loads_stores_and_atomics_are_three_kinds_of_clause():
    program = read(LOAD.format(1), STORE, ATOMIC, f"v1 = {ATOMIC}", "buffer_gl0_inv")
    kinds = [FormHardClauses(program).kind_of(each) for each in program.instructions]
    assert kinds == [*(f"vector memory {action}" for action in ("load", "store", "atomic", "atomic")), None]


def test_only_two_loads_or_two_stores_with_addresses_may_share_a_clause():
    load, store, invalidate = read(LOAD.format(1), STORE, "buffer_gl0_inv").instructions
    pairs = (load, load), (store, store), (load, store), (store, invalidate), (invalidate, store)
    assert [may_share_clause(*pair) for pair in pairs] == [True, True, False, False, False]


@pytest.mark.parametrize(
    ("modifiers", "dead"), [("", 1), (" semantics:volatile", 0), (" semantics:acquire", 0), (" semantics:reorder", 1)]
)
def test_a_load_whose_result_is_unused_is_dead_unless_it_has_an_effect(modifiers, dead):
    program = read(
        "s4: %1,  v1: %2,  v1: %9 = p_startpgm",
        f"v1: %3 = buffer_load_dword %1, %2, 0 offen storage:buffer{modifiers}",
        "s_endpgm",
    )
    assert len(count_uses(replace(program, entry=Entry.KERNEL)).dead) == dead


@pytest.mark.parametrize(("producer", "field"), [("v_rcp_f32", "TRANS32_DEP_1"), ("v_mov_b32", "VALU_DEP_1")])
def test_a_delay_for_one_pipe_leaves_the_results_of_another_pending(producer, field):
    lines = f"{producer} v1, v9", "s_add_u32 s0, s1, s2", "s_mov_b32 s3, s0", "v_mov_b32 v8, v1"
    added = inserted("insert_delay_alu", *lines, wave_size=32)
    assert added == [(3, "s_delay_alu instid0(SALU_CYCLE_1)"), (4, f"s_delay_alu instid0({field})")]


def test_after_a_flat_load_only_a_count_of_zero_proves_anything():
    lines = LOAD.format(4), FLAT, LOAD.format(5), "v9 = v_mov_b32 v4"
    assert inserted("insert_waitcnt", *lines, target="gfx900") == [(4, "s_waitcnt vmcnt(0)")]
    assert inserted("insert_waitcnt", *lines, target="gfx1030") == [(4, "s_waitcnt vmcnt(2)")]


@pytest.mark.parametrize(("factor", "fused"), [("0x40100000", True), ("0x40080000", False), ("0x3fe00000", False)])
def test_a_precise_double_is_fused_only_if_its_factor_is_a_power_of_two_of_at_least_one(factor, fused):
    lines = f"v2: (precise)%5 = v_mul_f64_e64 {factor}, %2", "v2: %7 = v_add_f64_e64 %5, %3"
    assert ("v_fma_f64" in str(acoviz.run(read(*lines), "form_mad").result)) == fused


def test_strip_takes_out_the_move_that_parts_v_cmpx_from_a_permlane():
    lines = "v_cmpx_eq_u32 0, v0", "v_permlane16_b32 v1, v2, s0, s1"
    finished = acoviz.parse(str(acoviz.run(read(*lines, target="gfx1010"), "insert_NOPs").result), target="gfx1010")
    assert [each.name for each in finished.instructions][1] == "v_mov_b32"
    assert list(map(str, acoviz.strip(finished).instructions)) == list(lines)


def test_a_move_that_is_overwritten_leaves_the_state():
    move = "v1: %1:v[2] = v_mov_b32 %10:v[0] row_mirror bound_ctrl:1"
    lines = move, "p_unit_test %1:v[2]", "v1: %2:v[2] = v_mov_b32 0"
    steps = acoviz.run(read(*lines, target="gfx900"), "combine_dpp").steps
    groups = [[fact.group for fact in step.state.facts()] for step in steps if step.instruction]
    assert [each.count("DPP moves") for each in groups] == [1, 1, 0]


def test_a_product_that_is_added_to_itself_is_one_cause():
    trace = acoviz.run(read("v1: %5 = v_mul_f32 %1, %2", "v1: %7 = v_add_f32 %5, %5"), "form_mad")
    (fused,) = [reason for _, edit in trace.passes[0].edits() for reason in edit.reasons if reason.rule == "fused"]
    assert [cause.line for cause in fused.causes] == [1]


@pytest.mark.parametrize(
    ("given", "hint"), [([], "Choose one of them"), (5, "Get one from"), ("v_nop", "Get one from")]
)
def test_what_is_no_program_is_told_how_to_become_one(given, hint):
    with pytest.raises(acoviz.AcovizError, match=hint):
        acoviz.strip(given)
