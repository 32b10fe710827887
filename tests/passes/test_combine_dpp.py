import pytest

import acoviz
from acoviz.testing import expect

MOVE = "v1: %1:v[2] = v_mov_b32 %10:v[0] row_mirror bound_ctrl:1"
ADD = "v1: %2:v[3] = v_add_f32 %1:v[2], %11:v[1]"


def run(*lines, target="gfx900"):
    return acoviz.run(acoviz.parse("\n".join(lines), target=target), "combine_dpp")


def decisions(trace):
    return [reason.rule for step in trace.steps for edit in step.edits for reason in edit.reasons]


@pytest.mark.parametrize(
    ("user", "folded"),
    [
        ("v1: %2:v[3] = v_add_f32 %1:v[2], %11:v[1]", "v_add_f32 %10:v[0], %11:v[1]"),
        ("v1: %2:v[3] = v_mul_f32 -%11:v[1], %1:v[2]", "v_mul_f32 %10:v[0], -%11:v[1]"),
        ("v1: %2:v[3] = v_sub_f32 %11:v[1], %1:v[2]", "v_subrev_f32 %10:v[0], %11:v[1]"),
        ("s2: %2:vcc = v_cmp_lt_f32 %11:v[1], %1:v[2]", "v_cmp_gt_f32 %10:v[0], %11:v[1]"),
        ("s2: %2:vcc = v_cmp_eq_u32 %11:v[1], %1:v[2]", "v_cmp_eq_u32 %10:v[0], %11:v[1]"),
        ("v1: %2:v[3] = v_cndmask_b32 %1:v[2], %11:v[1], %12:vcc", "v_cndmask_b32 %10:v[0], %11:v[1], %12:vcc"),
    ],
)
def test_the_swizzle_moves_to_the_first_operand_and_the_move_goes(user, folded):
    text = f"{MOVE}\n{user}\n//! $_ $_ = {folded} row_mirror bound_ctrl:1"
    assert len(expect(text, "combine_dpp", target="gfx900").result.instructions) == 1


@pytest.mark.parametrize(
    ("source", "use", "merged"),
    [("-{}", "{}", "-{}"), ("-{}", "-{}", "{}"), ("-{}", "|{}|", "|{}|"), ("|{}|", "-{}", "-|{}|")],
)
def test_modifiers_merge(source, use, merged):
    expect(
        f"""
        v1: %1:v[2] = v_mov_b32 {source.format("%10:v[0]")} row_mirror bound_ctrl:1 fi
        v1: %2:v[3] = v_add_f32 {use.format("%1:v[2]")}, %11:v[1]
        //! v1: %2:v[3] = v_add_f32 {merged.format("%10:v[0]")}, %11:v[1] row_mirror bound_ctrl:1 fi
        """,
        "combine_dpp",
        target="gfx1030",
    )


@pytest.mark.parametrize(
    ("user", "first_target"),
    [
        ("v1: %2:v[3] = v_fma_f32 %1:v[2], %11:v[1], %12:v[4]", "gfx1100"),
        ("v1: %2:v[3] = v_add3_u32 %11:v[1], %12:v[4], %1:v[2]", "gfx1100"),
        ("v1: %2:v[3] = v_add_f32 %1:v[2], %11:v[1] clamp", "gfx1100"),
        ("s2: %2:s[0-1] = v_cmp_lt_f32 %1:v[2], %11:v[1]", "gfx1100"),
        ("v1: %2:v[3] = v_add_f32 %11:s[1], %1:v[2]", "gfx1150"),
        ("v1: %2:v[3] = v_add_f32 0x40490fdb, %1:v[2]", None),
        ("v1: %2:v[3] = v_fma_f32 %11:v[1], %12:v[4], %1:v[2]", None),
        ("v1: %2:v[3] = v_cndmask_b32 %11:v[1], %1:v[2], %12:vcc", None),
        ("v1: %2:v[3] = v_sub_u32 %11:v[1], %1:v[2]", None),
        ("v2: %2:v[4-5] = v_cvt_f64_f32 %1:v[2]", None),
        ("s1: %2:s[0] = v_readfirstlane_b32 %1:v[2]", None),
    ],
)
def test_the_user_needs_a_dpp_encoding(user, first_target):
    for target in "gfx1030", "gfx1100", "gfx1150":
        folds = first_target is not None and target >= first_target
        assert decisions(run(MOVE, user, target=target)) == (["folded", "dead-move"] if folds else ["no-encoding"])


def test_dpp8_takes_a_sign_only_from_gfx11():
    expect_on = """
        v1: %1:v[2] = v_mov_b32 %10:v[0] dpp8:[1,0,3,2,5,4,7,6] fi
        v1: %2:v[3] = v_add_f32 -%1:v[2], %11:v[1]
        //~gfx10_3>> v1: %2:v[3] = v_add_f32 -%1:v[2], %11:v[1]
        //~gfx11! v1: %2:v[3] = v_add_f32 -%10:v[0], %11:v[1] dpp8:[1,0,3,2,5,4,7,6] fi
    """
    for target in "gfx1030", "gfx1100":
        expect(expect_on, "combine_dpp", target=target)


@pytest.mark.parametrize(
    ("lines", "rule"),
    [
        ([MOVE, "v1: %3:v[0] = v_mov_b32 0", ADD], "source-overwritten"),
        ([MOVE, "s2: %0:exec = s_mov_b64 %3:s[0-1]", ADD], "exec-written"),
        ([MOVE, "s1: %0:exec_hi = s_mov_b32 0", ADD], "exec-written"),
        ([MOVE, "v1: %2:v[3] = v_add_f32 %1:v[2], %1:v[2]"], "used-twice"),
        ([MOVE, ADD, *["p_unit_test 0, %1:v[2]"] * 3], "many-uses"),
        ([MOVE + " row_mask:0x3", ADD], "partial-move"),
        ([MOVE.replace("v[0]", "v[2]"), ADD, "p_unit_test 0, %1:v[2]"], "source-overwritten"),
        ([MOVE.replace("%10", "-%10"), ADD.replace("f32", "u32")], "no-encoding"),
    ],
)
def test_refusals(lines, rule):
    trace = run(*lines, target="gfx1030")
    assert decisions(trace) == [rule]
    assert str(trace.result) == str(trace.program)
    assert [reason.rule for reason in trace.why(1)] == [rule]


def test_a_refusal_names_the_instruction_in_the_way():
    (reason,) = run(MOVE, "s2: %0:exec = s_mov_b64 -1", ADD).why(3)
    assert [cause.line for cause in reason.causes] == [1, 2]
    assert "exec was written at line 2" in str(reason)


def test_fetch_inactive_crosses_a_write_of_exec():
    assert "folded" in decisions(run(MOVE + " fi", "s2: %0:exec = s_mov_b64 -1", ADD, target="gfx1030"))


def test_the_state_counts_the_uses_down():
    trace = run(MOVE, ADD, ADD.replace("%2:v[3]", "%3:v[4]"))
    uses = [[fact.number for fact in step.state.facts() if fact.group == "DPP moves"] for step in trace.steps]
    assert uses == [[], [2], [1], []]
    assert decisions(trace) == ["folded", "folded", "dead-move"]


def test_a_move_with_another_use_stays():
    trace = run(MOVE, ADD, "p_unit_test 0, %1:v[2]")
    assert [each.is_dpp for each in trace.result.instructions] == [True, True, False]


@pytest.mark.parametrize(
    ("blocks", "expected"),
    [
        (["BB0", MOVE, "p_branch BB1", "BB1", ADD], ["folded", "dead-move"]),
        (["BB0", MOVE, "p_branch BB1", "BB1", "p_branch BB2", "BB2", ADD], ["too-far"]),
        (["BB0", MOVE, "p_branch BB1", "BB1", ADD, "p_cbranch_z %0:scc BB1, BB2", "BB2", "s_endpgm"], []),
        (["BB0", "p_cbranch_z %0:scc BB2, BB1", "BB1", MOVE, "p_branch BB2", "BB2", ADD], []),
    ],
    ids=["next block", "two blocks on", "loop header", "one of two paths"],
)
def test_across_blocks(blocks, expected):
    assert decisions(run(*blocks)) == expected


PLAIN_MOVE = "v2 = v_mov_b32 v0 row_mirror bound_ctrl:1"


@pytest.mark.parametrize(
    ("rest", "removed"),
    [
        (["v2 = v_mov_b32 0", "v5 = v_mul_f32 v2, v2"], True),
        (["v5 = v_mul_f32 v2, v2"], False),
        (["exec = s_mov_b64 1", "v2 = v_mov_b32 0", "exec = s_mov_b64 -1", "v5 = v_mul_f32 v2, v2"], False),
        (["BB1", "v5 = v_mul_f32 v2, v2"], False),
    ],
)
def test_without_temporaries_a_move_goes_only_if_nothing_can_read_it(rest, removed):
    found = decisions(run(PLAIN_MOVE, "v3 = v_add_f32 v2, v1", *rest))
    assert found[0] == "folded"
    assert ("dead-move" in found) == removed


def test_without_temporaries_the_lanes_that_a_move_skips_matter():
    assert decisions(run("v2 = v_mov_b32 v0 row_shr:1", "v3 = v_add_f32 v2, v1")) == ["partial-move"]
