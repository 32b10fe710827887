import pytest

import acoviz
from tests.widgets.kernel import chunk, edit, revert, source, text_of
from tests.widgets.samples import MASK_HAZARD, OWN_RULE, RACE, TWO_LOADS


def marked(explorer, mark, index=0):
    return [text_of(row) for row in chunk(explorer, f"rows/{index}/0") if row.get(mark)]


def test_an_edit_is_run_and_the_wait_that_went_is_marked():
    explorer = acoviz.explore(TWO_LOADS, target="gfx900")
    original = explorer.trace
    edit(explorer, text=TWO_LOADS.replace("s3, v1", "s3, v2"))
    assert marked(explorer, "differs") == ["s_waitcnt vmcnt(0)", "v_mul_f32 v3, s3, v2"]
    assert marked(explorer, "absent") == ["s_waitcnt vmcnt(1)", "v_mul_f32 v3, s3, v1", "s_waitcnt vmcnt(0)"]
    assert explorer.current.instruction.line == 4
    revert(explorer)
    assert explorer.trace is original


def test_a_syntax_error_has_its_line_and_leaves_the_trace():
    explorer = acoviz.explore(TWO_LOADS, target="gfx900")
    original = explorer.trace
    assert edit(explorer, text=TWO_LOADS.replace("s3, v1", "s3, v[1"))["error"]["line"] == 4
    assert explorer.trace is original


def test_target_wave_size_and_rules_can_change():
    explorer = acoviz.explore(MASK_HAZARD, target="gfx1100", wave_size=64)
    for change in ({"without": ["VALUMaskWriteHazard"]}, {"wave_size": 32}, {"target": "gfx1030"}):
        text = MASK_HAZARD.replace("s[4:5]", "s5") if "wave_size" in change else MASK_HAZARD
        assert "error" not in edit(explorer, text=text, **change)
        assert any("depctr" in row for row in marked(explorer, "absent", 1))
        revert(explorer)


def test_a_users_rule_lasts_through_edits_and_can_be_switched_off():
    names = {"acoviz": acoviz}
    exec(OWN_RULE, names)
    explorer = acoviz.explore(names["own_trace"])
    assert "error" not in edit(explorer, without=["SqrtThenRead"])
    assert not explorer.trace.inserted
    assert "SqrtThenRead" in source(explorer)["rules"]
    edit(explorer, without=[])
    assert [each.name for each in explorer.trace.inserted] == ["s_nop"]


def test_checked_code_is_checked_again():
    explorer = acoviz.explore(RACE, target="gfx1030")
    summary = edit(explorer, text=RACE.replace("vmcnt(1)", "vmcnt(0)"))["summary"]
    assert "error" not in summary.split("Original")[0]
    assert "Original: 1 error" in summary


@pytest.mark.parametrize(
    "subject",
    [
        lambda: acoviz.load_all(acoviz.example_log(), target="gfx1100")[-1],
        lambda: acoviz.history.changes["valu-mask-write"],
        lambda: acoviz.example("lighting", target="gfx1201"),
        lambda: acoviz.example("saxpy", target="gfx900", stage="ssa"),
        lambda: acoviz.example("reduce", target="gfx900", stage="ra"),
    ],
)
def test_running_real_code_again_unchanged_changes_no_row_and_no_line_number(subject):
    explorer = acoviz.explore(subject())
    lines = [each.line for each in explorer.trace.program.instructions]
    assert "error" not in edit(explorer)
    assert [each.line for each in explorer.trace.program.instructions] == lines
    assert not any(chunk(explorer, f"sheet/{index}")["differenceRows"] for index in range(len(explorer.trace.passes)))
