import pytest

import acoviz
from acoviz.testing import expect

MUL = "v1: %5 = v_mul_f32 %1, %2"
OTHER = "v1: %6 = v_mul_f32 %3, %4"
ADD = "v1: %7 = v_add_f32 %5, %3"
SCALARS = "s1: %20,  s1: %21,  s1: %22 = p_startpgm"


def run(*lines, target="gfx1030"):
    return acoviz.run(acoviz.parse("\n".join(lines), target=target), "form_mad")


def code(trace):
    return [str(instruction).partition(" = ")[2] for instruction in trace.result.instructions]


@pytest.mark.parametrize(
    ("kind", "multiply", "add", "by_target"),
    [
        ("v1", "v_mul_f32", "v_add_f32", {"gfx601": "v_mad_f32", "gfx1010": "v_mad_f32", "gfx1030": "v_fma_f32"}),
        ("v1", "v_mul_legacy_f32", "v_add_f32", {"gfx900": "v_mad_legacy_f32", "gfx1100": "v_fma_legacy_f32"}),
        ("v2b", "v_mul_f16", "v_add_f16", {"gfx803": "v_fma_legacy_f16", "gfx900": "v_fma_f16"}),
        ("v2", "v_mul_f64_e64", "v_add_f64_e64", {"gfx900": "v_fma_f64"}),
        ("v2", "v_mul_f64", "v_add_f64", {"gfx1201": "v_fma_f64"}),
    ],
)
def test_the_opcode_follows_size_and_target(kind, multiply, add, by_target):
    for target, name in by_target.items():
        trace = run(f"{kind}: %5 = {multiply} %1, %2", f"{kind}: %7 = {add} %3, %5", target=target)
        assert code(trace) == [f"{name} %1, %2, %3"]


@pytest.mark.parametrize(
    ("add", "fused"),
    [
        ("v_sub_f32 %5, %3", "-%1, %2, -%3"),
        ("v_sub_f32 %3, %5", "%1, %2, %3"),
        ("v_subrev_f32 %5, %3", "%1, %2, %3"),
        ("v_subrev_f32 -%3, %5", "-%1, %2, %3"),
        ("v_add_f32 |%5|, |%3|", "|%1|, |%2|, |%3|"),
        ("v_sub_f32 %3, |%5|", "-|%1|, |%2|, %3"),
        ("v_add_f32 %5, %3 *2 clamp", "-%1, %2, %3 *2 clamp"),
    ],
)
def test_signs_and_output_modifiers_carry_over(add, fused):
    assert code(run("v1: %5 = v_mul_f32 -%1, %2", f"v1: %7 = {add}")) == [f"v_fma_f32 {fused}"]


def test_a_negation_is_looked_through_and_is_no_product():
    expect(
        """
        v1: %5 = v_mul_f32 %1, %2
        v1: %6 = v_mul_f32 -1.0, %5
        v1: %7 = v_add_f32 %6, %3     //! v1: %7 = v_fma_f32 -%1, %2, %3
        v1: %8 = v_mul_f32 1.0, |%4|  //! v1: %8 = v_mul_f32 1.0, |%4|
        v1: %9 = v_add_f32 %8, %7     //! v1: %9 = v_add_f32 %8, %7
        """,
        "form_mad",
        target="gfx1030",
    )


@pytest.mark.parametrize(
    ("lines", "target", "cause"),
    [
        ([MUL + " clamp", ADD], "gfx1030", "clamped"),
        ([MUL + " *4", ADD], "gfx1030", "scaled"),
        ([MUL + " row_mirror", ADD], "gfx1030", "line 1 uses DPP"),
        ([MUL, ADD + " dst_sel:dword src0_sel:uword1 src1_sel:dword"], "gfx1030", "line 2 uses SDWA"),
        ([MUL.replace("%5", "(precise)%5"), ADD], "gfx1030", "line 1 is precise"),
        ([MUL.replace("%1", "0.5"), ADD.replace("%7", "(precise)%7")], "gfx1030", "line 2 is precise"),
        (["v2b: %5 = v_mul_f16 %1, %2", ADD], "gfx1030", "16-bit"),
        ([MUL.replace("%1", "0x40490fdb"), ADD], "gfx900", "literal before GFX10"),
        ([MUL.replace("%1", "0x40490fdb"), ADD.replace("%3", "0x402df854")], "gfx1030", "only one literal"),
        ([SCALARS, MUL.replace("%1", "%20"), ADD.replace("%3", "%21")], "gfx900", "2 SGPRs"),
        ([SCALARS, "v1: %5 = v_mul_f32 %20, %21", ADD.replace("%3", "%22")], "gfx1030", "3 SGPRs"),
        (["v1: %2 = v_rcp_f32 %4", MUL.replace("%1", "2.0"), ADD], "gfx1030", "output modifier of line 1"),
    ],
)
def test_refusals(lines, target, cause):
    trace = run(*lines, target=target)
    assert str(trace.result) == str(trace.program)
    (reason,) = trace.why(len(lines))
    assert reason.rule == "refused" and cause in str(reason)


@pytest.mark.parametrize(
    ("lines", "target", "fused"),
    [
        ([MUL.replace("%5", "(precise)%5"), ADD], "gfx900", "(precise)%7 = v_mad_f32 %1, %2, %3"),
        (["v1: (precise)%5 = v_mul_f32 4.0, %2", ADD], "gfx1030", "v_fma_f32 4.0, %2, %3"),
        (["v1: (precise)%5 = v_mul_f32 0xc1000000, %2", ADD], "gfx1030", "v_fma_f32 0xc1000000, %2, %3"),
        ([SCALARS, MUL.replace("%1", "%20"), ADD.replace("%3", "%20")], "gfx900", "v_mad_f32 %20, %2, %20"),
        ([SCALARS, MUL.replace("%1", "%20"), ADD.replace("%3", "%21")], "gfx1010", "v_mad_f32 %20, %2, %21"),
        ([SCALARS, "s1: %3 = p_parallelcopy 4.0", MUL.replace("%1", "%20"), ADD], "gfx900", "v_mad_f32 %20, %2, 4.0"),
    ],
)
def test_near_misses_of_the_refusals(lines, target, fused):
    assert str(run(*lines, target=target).result.instructions[-1]).endswith(fused)


@pytest.mark.parametrize("operands", ["%5, %6", "%6, %5"])
def test_fewest_uses_win_and_then_the_higher_id(operands):
    tied = run(MUL, OTHER, f"v1: %7 = v_add_f32 {operands}")
    assert code(tied) == ["v_mul_f32 %1, %2", "v_fma_f32 %3, %4, %5"]
    assert next(iter(tied.why(3))).rule == "tie"
    untied = run(MUL, OTHER, f"v1: %7 = v_add_f32 {operands}", "p_unit_test 0, %6")
    assert code(untied)[:2] == ["v_mul_f32 %3, %4", "v_fma_f32 %1, %2, %6"]
    assert next(iter(untied.why(3))).rule == "fewest-uses"


def test_a_refused_product_leaves_the_choice_to_the_other():
    assert code(run(MUL, OTHER + " clamp", "v1: %7 = v_add_f32 %5, %6"))[-1] == "v_fma_f32 %1, %2, %6"


def test_the_state_has_the_use_counts_and_forgets_a_product_at_its_last_use():
    trace = run(MUL, ADD, "v1: %8 = v_add_f32 %5, %4")
    assert [[(fact.subject, fact.number) for fact in step.state.facts()] for step in trace.steps] == [
        [("%5", 2)],
        [("%5", 1)],
        [],
    ]
    assert code(trace) == ["v_fma_f32 %1, %2, %3", "v_fma_f32 %1, %2, %4"]


def test_a_fusion_is_undone_when_the_product_stays():
    trace = run(MUL, ADD, "p_unit_test 0, %5")
    assert trace.result.instructions == trace.program.instructions
    assert [reason.rule for reason in trace.why(2)] == ["fused", "undone"]


def test_a_product_that_a_loop_carries_stays():
    trace = run("BB0", "p_branch BB1", "BB1", "v1: %1 = p_phi %0, %5", MUL, ADD, "p_cbranch_z %9 BB1, BB2", "BB2")
    assert trace.result.instructions == trace.program.instructions


def test_dead_code_is_no_use():
    header = "ACO shader stage: SW (CS), HW (COMPUTE_SHADER)\nBB0"
    trace = run(header, MUL, OTHER, "v1: %7 = v_add_f32 %5, %6", "v1: %8 = v_rcp_f32 %6", "p_unit_test 0, %7")
    assert code(trace)[1:4] == ["v_mul_f32 %3, %4", "v_fma_f32 %3, %4, %5", "v_rcp_f32 %6"]


def test_it_needs_ssa():
    with pytest.raises(acoviz.AcovizError, match="SSA"):
        run("v1: %5:v[0] = v_mul_f32 %1:v[0], %2:v[1]")
