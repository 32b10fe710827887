from itertools import accumulate

import pytest

import acoviz
from tests.compilers.tools import HIP, needs_clang
from tests.widgets.kernel import apply_finding, chunk, edit, editor, editor_text, revert, rows, text_of
from tests.widgets.samples import LOOP, MASK_HAZARD, OWN_RULE, RACE, TWO_LOADS


def marked(explorer, mark, index=0):
    return [text_of(row) for row in rows(explorer, index) if row.get(mark)]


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
    assert edit(explorer, text=TWO_LOADS.replace("s3, v1", "s3, v[1"))["error"]["row"] == 3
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
    assert "SqrtThenRead" in editor(explorer)["rules"]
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
        lambda: acoviz.run(acoviz.strip(acoviz.load_all(acoviz.example_log(), target="gfx1100")[-1])),
    ],
)
def test_running_real_code_again_unchanged_changes_no_row_and_no_line_number(subject):
    explorer = acoviz.explore(subject())
    lines = [each.line for each in explorer.trace.program.instructions]
    mode = "check" if chunk(explorer, "scene")["verdict"] else editor(explorer)["fields"]["mode"]
    assert "error" not in edit(explorer, mode=mode)
    assert [each.line for each in explorer.trace.program.instructions] == lines
    assert not differs(explorer)


def differs(explorer):
    return any(chunk(explorer, f"listing/{index}")["differenceRows"] for index in range(len(explorer.trace.passes)))


def waits(explorer):
    return [(each.line, each.text) for each in explorer.trace.result.instructions if each.opcode.is_counter_wait]


FINISHED = """\
s_load_dword s8, s[0:1], 0x0
s_waitcnt lgkmcnt(0)
v_mov_b32 v0, s8
global_load_dword v1, v0, s[4:5]
s_waitcnt vmcnt(0)
v_mov_b32 v2, v1
s_endpgm
"""


def test_waits_are_stripped_before_the_edit_so_one_that_it_made_needless_goes():
    explorer = acoviz.explore(FINISHED, target="gfx900")
    answer = edit(explorer, mode="strip", text=FINISHED.replace("s_load_dword s8, s[0:1], 0x0", "s_mov_b32 s8, 0"))
    assert waits(explorer) == [(6, "s_waitcnt vmcnt(0)")]
    assert marked(explorer, "absent") == ["s_load_dword s8, s[0:1], 0x0", "s_waitcnt lgkmcnt(0)"]
    assert "Edited: 1 inserted instruction. Original: 2 inserted instructions." in answer["summary"]


def test_a_nop_that_only_the_old_target_needs_goes():
    text = "v_readfirstlane_b32 s4, v0\ns_nop 4\nglobal_load_dword v1, v0, s[4:5]\ns_waitcnt vmcnt(0)\nv_mov_b32 v2, v1"
    explorer = acoviz.explore(text, target="gfx900")
    edit(explorer, mode="strip", target="gfx1030")
    assert "s_nop" not in str(explorer.trace.result)
    assert marked(explorer, "absent", 1) == ["s_nop 4"]


@pytest.mark.parametrize("mode", ["check", "run", "strip"])
@pytest.mark.parametrize("stage", ["asm", "final", "result"])
def test_an_unchanged_run_differs_nowhere_in_any_mode(mode, stage):
    program = acoviz.example("reduce", target="gfx1100", stage=stage.replace("result", "hw"))
    explorer = acoviz.explore(acoviz.run(program).result if stage == "result" else program)
    assert edit(explorer, mode=mode)["summary"].endswith("No row differs.")
    assert not differs(explorer)


@pytest.mark.parametrize("make", [lambda p: acoviz.run(acoviz.strip(p)), lambda p: acoviz.run(acoviz.strip(p)).result])
def test_the_editors_line_numbers_are_the_listings(make):
    explorer = acoviz.explore(make(acoviz.load_all(acoviz.example_log(), target="gfx1100")[-1]))
    code = editor(explorer)["fields"]["texts"]["code"]
    shown = dict(zip(accumulate(code["numbers"]), code["text"].split("\n"), strict=True))
    assert all(each.text in shown[each.line] for each in explorer.trace.program.instructions if not each.inserted_by)


def test_a_breakpoint_follows_its_instruction_through_an_edit_the_other_side_and_revert():
    explorer = acoviz.explore(TWO_LOADS, target="gfx900")
    explorer.break_at(4)
    edit(explorer, text="v_nop\nv_nop\n" + TWO_LOADS.replace("s3, v1", "s3, v2"))
    assert explorer.breakpoints == [{"line": 6}]
    explorer.side = 0
    assert explorer.breakpoints == [{"line": 4}]
    explorer.side = 1
    revert(explorer)
    assert explorer.breakpoints == [{"line": 4}]


def test_setting_the_side_stays_at_the_instruction_and_the_round():
    explorer = acoviz.explore(LOOP, target="gfx900")
    edit(explorer, text="v_nop\n" * 3 + LOOP)
    explorer.step = explorer.trace.passes[0].steps_of(explorer.trace.at_line(7))[1].number
    explorer.side = 0
    assert (explorer.current.instruction.line, explorer.current.round) == (4, 2)


def test_the_other_side_of_a_pass_that_it_lacks_is_the_same_line():
    explorer = acoviz.explore(TWO_LOADS, target="gfx900")
    edit(explorer, target="gfx1030")
    explorer.step = -2
    explorer.side = 0
    assert explorer.current.instruction.line == 5


@pytest.mark.parametrize(
    "text",
    [
        RACE,
        RACE.replace("v_add_f32", "L: v_add_f32"),
        FINISHED.replace("v_mov_b32 v2", "v_add_f32 v3, v4, v4\nv_mov_b32 v2"),
        FINISHED.replace("s_endpgm", "s_waitcnt vmcnt(0) ; why?\ns_endpgm"),
        "v_readfirstlane_b32 s4, v0\nglobal_load_dword v1, v0, s[4:5]\ns_waitcnt vmcnt(0)\nv_mov_b32 v2, v1",
    ],
)
def test_a_findings_edits_are_applied_and_remove_it(text):
    explorer = acoviz.explore(text, target="gfx900")
    assert len(chunk(explorer, "scene")["findings"]) == 1
    assert apply_finding(explorer, 0)["summary"].startswith("Applied: ")
    assert chunk(explorer, "scene")["findings"] == []
    assert ("; why?" in text) == ("; why?" in editor_text(explorer))


def test_the_answer_has_the_estimated_cycles_before_and_after():
    explorer = acoviz.explore(FINISHED, target="gfx900")
    before = acoviz.stalls(explorer.trace.program).cycles
    summary = edit(explorer, text=FINISHED.replace("global_load_dword v1, v0, s[4:5]", "v_mov_b32 v1, 0"))["summary"]
    after = acoviz.stalls(explorer.trace.program).cycles
    assert after < before
    assert f"Estimated cycles: ~{before:,.0f} before and ~{after:,.0f} after" in summary


@needs_clang
def test_a_compiled_program_is_edited_as_source_and_shown_beside_the_new_source():
    explorer = acoviz.explore(acoviz.compile(HIP, language="hip", target="gfx942"))
    assert editor_text(explorer) == HIP
    refusal = edit(explorer, text=HIP.replace("a + b", "a + c"))["error"]
    assert refusal["row"] == 5
    assert "undeclared identifier" in refusal["message"]
    edit(explorer, text=HIP.replace("x[threadIdx.x + 64];", "1.0f;"))
    assert [each.source.line for each in explorer.trace.program.instructions if "global_load" in each.text] == [3]
    assert chunk(explorer, "source")["lines"][4].strip() == "float b = 1.0f;"


def test_a_chip_that_aco_lacks_is_checked_and_repaired_but_not_run():
    explorer = acoviz.explore("tensor_load_to_lds s[0:3], s[4:11]\nds_load_b32 v1, v0\ns_endpgm", target="gfx1250")
    assert "ACO has no gfx1250" in edit(explorer, mode="run")["error"]["message"]
    assert "Edited: no findings" in apply_finding(explorer, 0)["summary"]
    assert marked(explorer, "differs") == ["s_wait_tensorcnt 0x0"]


def test_a_long_jump_of_a_disassembly_gets_a_label_too():
    code = ["s_getpc_b64 s[4:5]", "s_add_i32 s6, 16, 4", "s_add_u32 s4, s4, s6", "s_addc_u32 s5, s5, 0"]
    code += ["s_setpc_b64 s[4:5]", "s_nop 0", "v_mov_b32 v0, 0", "v_mov_b32 v1, 1", "s_endpgm"]
    text = "".join(f"\t{each} // {0x1000 + 4 * place:012X}:\n" for place, each in enumerate(code))
    explorer = acoviz.explore(acoviz.check(acoviz.parse(text, target="gfx900")))
    *before, first, second, last = editor_text(explorer).splitlines(keepends=True)
    assert before[-1] == "L_1018:\n"
    edit(explorer, text="".join([*before, second, first, last]))
    *_, target = explorer.trace.program.blocks
    assert (len(target.instructions), target.instructions[0].text) == (3, "v_mov_b32 v1, 1")


def test_a_strict_check_stays_strict():
    explorer = acoviz.explore(acoviz.check(acoviz.parse("v_nop\ns_endpgm", target="gfx950"), strict=True))
    summary = edit(explorer, text="v_cmp_eq_u32 vcc, v0, v1\nv_cndmask_b32 v2, v0, v1, vcc\ns_endpgm")["summary"]
    assert summary.startswith("Edited: 1 ")
