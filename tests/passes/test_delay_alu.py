import pytest

import acoviz
from acoviz.testing import expect

LAST_THREE = "insert_delay_alu", "form_hard_clauses", "combine_delay_alu"


def run(*lines, passes=("insert_delay_alu",), target="gfx1100"):
    return acoviz.run(acoviz.parse("\n".join(lines), target=target, wave_size=32), *passes)


def delays(*lines, **options):
    return [each.text.split(None, 1)[1] for each in run(*lines, **options).result.instructions if "delay" in each.name]


def fillers(count):
    return [f"v_mov_b32 v{10 + n}, 0" for n in range(count)]


@pytest.mark.parametrize("target", ["gfx1100", "gfx1150", "gfx1201"])
def test_examples_end_as_aco_ends_them_and_a_second_run_adds_nothing(target):
    for bare, final in zip(acoviz.examples(target), acoviz.examples(target, stage="final"), strict=True):
        assert list(map(str, acoviz.run(bare).result.instructions)) == list(map(str, final.instructions))
        assert str(acoviz.run(final, *LAST_THREE).result) == str(final)


@pytest.mark.parametrize(("between", "expected"), [(0, ["instid0(VALU_DEP_1)"]), (3, ["instid0(VALU_DEP_4)"]), (4, [])])
def test_valu_distance(between, expected):
    assert delays("v_add_f32 v0, v1, v2", *fillers(between), "v_mul_f32 v3, v0, v0") == expected


def test_scalar_instructions_take_time_but_add_no_distance():
    scalars = [f"s_mov_b32 s{n}, 0" for n in range(4)]
    assert delays("v_add_f32 v0, v1, v2", *scalars[:3], "v_mul_f32 v3, v0, v0") == ["instid0(VALU_DEP_1)"]
    assert delays("v_add_f32 v0, v1, v2", *scalars, "v_mul_f32 v3, v0, v0") == []


def test_of_three_pipes_salu_is_dropped():
    code = "v_rcp_f32 v0, v1", "v_mov_b32 v2, 0", "s_mov_b32 s0, 1", "v_fma_f32 v3, v0, v2, s0"
    assert delays(*code) == ["instid0(TRANS32_DEP_1) | instid1(VALU_DEP_1)"]
    assert delays(*code[2:]) == ["instid0(SALU_CYCLE_1)"]


def test_a_delay_covers_older_results():
    code = "v_mov_b32 v0, 0", "v_mov_b32 v1, 0", "v_add_f32 v2, v1, v1", "v_add_f32 v3, v0, v0"
    assert delays(*code) == ["instid0(VALU_DEP_1)"]


def test_a_quick_write_does_not_shorten_a_slow_one():
    wait = [f"s_mov_b32 s{n}, 0" for n in range(4)]
    assert delays("v_add_f64 v[0:1], v[2:3], v[4:5]", "v_mov_b32 v0, 0", *wait, "v_mov_b32 v6, v0") == [
        "instid0(VALU_DEP_1)"
    ]


def test_a_lane_mask_is_forwarded_to_a_selector_only():
    compare = "v_cmp_lt_f32_e64 s0, v0, v1"
    assert delays(compare, "v_cndmask_b32_e64 v2, v3, v4, s0") == []
    assert delays(compare, "v_cndmask_b32_e64 v2, s0, v4, s1") == ["instid0(VALU_DEP_1)"]
    assert delays("v_readfirstlane_b32 s0, v0", "v_cndmask_b32_e64 v2, v3, v4, s0") == ["instid0(VALU_DEP_1)"]


@pytest.mark.parametrize("waits", ["ds_store_b32 v5, v6", "s_waitcnt_depctr 0x0fff"])
def test_what_the_hardware_waits_for_needs_no_delay(waits):
    assert delays("v_add_f32 v0, v1, v2", waits, "v_mul_f32 v3, v0, v0") == []


def test_state_falls_through_a_label_but_not_past_a_jump():
    write, read = "v_add_f32 v0, v1, v2", ("next:", "v_mul_f32 v3, v0, v0", "s_endpgm")
    assert delays("s_cbranch_scc0 next", write, *read) == ["instid0(VALU_DEP_1)"]
    assert delays(write, "s_branch next", *read) == []


def test_a_latch_comes_before_its_header():
    text = """
    BB0
    /* logical preds: / linear preds: / kind: uniform, top-level, loop-preheader, */
        s_branch block:BB1
    BB1
    /* logical preds: BB0, BB2, / linear preds: BB0, BB2, / kind: uniform, loop-header, */
        //>> s_delay_alu valu_dep_1
        //! v1: %3:v[1] = v_mov_b32 %2:v[0]
        v1: %3:v[1] = v_mov_b32 %2:v[0]
        s_cbranch_scc0 block:BB2
    BB2
    /* logical preds: BB1, / linear preds: BB1, / kind: uniform, loop-latch, */
        v1: %2:v[0] = v_mov_b32 0
    BB3
    /* logical preds: BB1, / linear preds: BB1, / kind: uniform, top-level, loop-exit, */
        s_endpgm
    """
    trace = expect(text, "insert_delay_alu", target="gfx1100")
    assert [step.block for step in trace.steps] == [0, 2, 1, 1, 3]


def test_state_and_reason_name_the_producer():
    trace = run("v_add_f32 v0, v1, v2", "v_mov_b32 v5, 0", "v_mul_f32 v3, v0, v0")
    facts = [(fact.subject, fact.value, fact.causes[0].line) for fact in trace.steps[1].state.facts()]
    assert facts == [("v0", "valu_dep_2", 1), ("v5", "valu_dep_1", 2)]
    (reason,) = trace.why(trace.inserted[0])
    assert (
        str(reason)
        == "valu_dep_2: line 3 reads v0, which line 1, 2 VALU instructions back, needs 3 more cycles to write."
    )
    assert [cause.line for cause in reason.causes] == [1]


def test_a_delay_in_the_input_is_explained_and_kept():
    delay = "s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_2)"
    trace = run("v_add_f32 v0, v1, v2", delay, "v_mul_f32 v3, v0, v0", "v_mov_b32 v4, 0")
    assert not trace.inserted
    assert [(reason.rule, reason.consumer.line) for reason in trace.why(2)] == [
        ("read-after-ALU", 3),
        ("no-delay-needed", 4),
    ]


def test_nothing_goes_in_where_a_delay_counts():
    delay = "s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_1)"
    trace = run("v_mov_b32 v0, 0", delay, *(f"v_mov_b32 v{n + 1}, v{n}" for n in range(4)))
    assert [each.line for each in trace.inserted] == [6]
    assert "throw off the count" in repr(trace.why(4))


@pytest.mark.parametrize(("between", "count"), [(0, 1), (4, 1), (5, 2)])
def test_delays_combine_up_to_five_apart(between, count):
    scalars = [f"s_mov_b32 s{n}, 0" for n in range(between - 1)] + ["v_mov_b32 v1, 0"] * bool(between)
    code = "v_mov_b32 v0, 0", "v_mov_b32 v1, v0", *scalars, "v_mov_b32 v2, v1"
    assert len(delays(*code, passes=LAST_THREE)) == count


def test_a_combined_delay_names_both_producers():
    trace = run("v_mov_b32 v0, 0", "v_mov_b32 v1, v0", "v_mov_b32 v2, v1", passes=LAST_THREE)
    (delay,) = trace.inserted
    assert delay.text == "s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)"
    assert [(reason.consumer.line, reason.causes[0].line) for reason in trace.why(delay)] == [(2, 1), (3, 2)]


@pytest.mark.parametrize("name", LAST_THREE)
def test_a_gpu_without_the_instruction_is_refused(name):
    with pytest.raises(acoviz.AcovizError, match="came with GFX1"):
        acoviz.run(acoviz.example("saxpy", "gfx900"), name)
