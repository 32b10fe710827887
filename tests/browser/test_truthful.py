"""What is on the screen is so. The front end is the same in a notebook, so a saved page serves."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

import acoviz
from tests.dataflow import reaching
from tests.widgets import samples
from tests.widgets.samples import MASK_HAZARD

UNEVEN_PATHS = """\
  global_load_dword v1, v0, s[4:5]
  s_cbranch_scc1 short
  global_load_dword v2, v0, s[4:5]
  global_load_dword v3, v0, s[4:5]
  global_load_dword v4, v0, s[4:5]
  global_load_dword v5, v0, s[4:5]
  global_load_dword v6, v0, s[4:5]
  s_branch both
short:
  global_load_dword v7, v0, s[4:5]
  global_load_dword v8, v0, s[4:5]
both:
  s_waitcnt vmcnt(0)
  s_endpgm
"""

NESTED_LOOPS = """\
  s_mov_b32 s0, 0
outer:
  s_mov_b32 s1, 0
inner:
  v_add_f32 v2, v2, v2
  s_cbranch_scc1 inner
  global_load_dword v1, v0, s[4:5]
  s_cbranch_vccz outer
  s_endpgm
"""

GUARDED = MASK_HAZARD.replace("s_mov_b32 s2", "s_waitcnt_depctr 0xfffe\ns_mov_b32 s2")
FAULT_IN_EACH_TAB = """\
ds_read_b32 v4, v0 offset:4
v_mov_b32 v3, v4
v_readfirstlane_b32 s6, v0
global_load_dword v1, v0, s[6:7]
v_mov_b32 v2, v1
s_endpgm
"""


def checked(text, target="gfx900", **options):
    return f"e = acoviz.explore(acoviz.check(acoviz.parse({text!r}, target={target!r})), **{options!r})"


def test_a_join_shows_no_depth_below_a_predecessors(on_page):
    screen = on_page(checked(UNEVEN_PATHS))
    screen.enter("/", "12")
    expect(screen.state.locator("tr", has_text="v1").locator("td")).to_have_text(["vmcnt(5)", "vmcnt(2)★", "vmcnt(2)"])
    expect(screen.state).not_to_contain_text("Operations in flight")


def test_a_block_is_called_done_only_after_its_last_walk(on_page):
    screen = on_page(f"e = acoviz.explore({NESTED_LOOPS!r}, target='gfx900', step=0)")
    screen.enter("/", "4")
    expect(screen.position).to_contain_text("inner")
    for words in ("skipped until a path brings more", "Another round is needed", "the block is done"):
        screen.move("r")
        expect(screen.explanation.locator(".av-reason").first).to_contain_text(words)


def test_an_error_of_all_rounds_is_not_called_provisional(on_page):
    screen = on_page(checked(NESTED_LOOPS.replace("v_add_f32 v2, v2, v2", "ds_read_b32 v3, v0\nv_mov_b32 v2, v3")))
    expect(screen.position).to_contain_text("round 1 of")
    expect(screen.explanation).to_contain_text("error")
    expect(screen.explanation).not_to_contain_text("only so far")


def test_two_facts_about_one_register_stay_two(on_page):
    screen = on_page(
        f"exec({Path(reaching.__file__).read_text()!r})\n"
        "e = acoviz.explore(acoviz.run(acoviz.parse(TWO_DEFINITIONS, target='gfx900'), Reaching))"
    )
    screen.enter("/", "6")  # a label's line
    expect(screen.cursor).to_contain_text("both")
    expect(screen.state.locator("tbody td")).to_have_text(["2★", "-", "2", "-", "5★", "5"])
    expect(screen.explanation).to_contain_text("The path from other brings 5 for v0")
    expect(screen.find(".av-lane .av-name", has_text="v0")).to_have_count(2)


@pytest.mark.parametrize(("text", "line"), [(GUARDED, 3), (MASK_HAZARD.replace("s_mov_b32 s5, 0", "v_nop"), 1)])
def test_a_rule_that_finds_nothing_can_be_stopped_at(on_page, text, line):
    screen = on_page(checked(text, "gfx1100", step=0))
    screen.enter("k", "VALUMaskWriteHazard")
    expect(screen.find(".av-chip")).to_have_count(1)
    screen.press("c")
    expect(screen.message).to_contain_text("Stopped at")
    screen.expect_line(line)
    explorer = acoviz.explore(acoviz.check(acoviz.parse(text, target="gfx1100")), step=0)
    explorer.break_at(rule="VALUMaskWriteHazard")
    assert explorer.resume().instruction.line == line


def test_a_breakpoint_on_scc_stops_at_the_branch_and_one_on_v999_is_refused(on_page):
    screen = on_page("e = acoviz.explore(LOOP, target='gfx900', line=6)")
    screen.enter("k", "scc")
    expect(screen.find(".av-chip")).to_have_count(1)
    screen.press("c")
    screen.expect_line(7)
    screen.enter("k", "v999")
    expect(screen.message).to_have_text("This chip has no v999.")


def test_it_opens_at_the_worst_finding_and_f_reaches_those_of_every_tab(on_page):
    report = acoviz.check(acoviz.parse(FAULT_IN_EACH_TAB, target="gfx900"))
    worst, *others = (group.example.line for group in report.groups)
    assert worst != report.findings[0].line
    assert {"hazard", "missing-wait"} <= {finding.kind for finding in report.findings}
    screen = on_page(checked(FAULT_IN_EACH_TAB))
    screen.expect_line(worst)
    expect(screen.find(".av-finding .av-stake").first).to_be_visible()
    for line in (*others, worst):
        screen.move("f")
        screen.expect_line(line)


def test_a_narrowed_report_still_shows_its_error(on_page):
    screen = on_page("e = acoviz.explore(acoviz.check(acoviz.parse(RACE, target='gfx900')).only('warning'))")
    expect(screen.find(".av-verdict")).to_have_text("1 error")
    expect(screen.find(".av-remarks")).to_contain_text("the 1 that this report leaves out")


def test_nops_have_a_key_of_their_own(on_page):
    screen = on_page(checked("v_nop\ns_nop 0\ns_waitcnt lgkmcnt(0)\ns_endpgm", step=0))
    for key, line in (("w", 3), ("Shift+Z", 2)):
        screen.press(key)
        screen.expect_line(line)


def test_the_help_of_a_page_lists_no_key_that_needs_python(on_page):
    screen = on_page(checked(GUARDED, "gfx1100"))
    screen.press("?")
    expect(screen.root.get_by_role("dialog")).to_contain_text("Full screen")
    expect(screen.root.get_by_role("dialog")).not_to_contain_text("hat if")


def test_a_log_opens_at_the_shader_that_is_named(on_page):
    second = acoviz.load(acoviz.example_log(), target="gfx1100", index=1)
    screen = on_page("e = acoviz.explore(acoviz.example_log(), target='gfx1100', index=1)")
    expect(screen.find(".av-title b")).to_have_text(second.name)
    assert second.instructions[0].line <= int(screen.cursor.get_attribute("data-line")) <= second.instructions[-1].line


def test_escape_leaves_a_pane_inside_a_shadow_dom(on_page):
    screen = on_page(checked(FAULT_IN_EACH_TAB, step=1))
    screen.root.evaluate("""root => {
        const shadow = document.body.appendChild(document.createElement("div")).attachShadow({ mode: "open" });
        shadow.append(document.querySelector("style").cloneNode(true), root);
    }""")
    screen.find(".av-listing .av-scroller").focus()
    for key in ("Escape", "ArrowDown"):
        screen.page.keyboard.press(key)
    screen.expect_step(2)


def test_a_link_in_the_second_view_of_one_source_stays_in_that_view(page):
    exec(samples.COMPILED, names := {"acoviz": acoviz, **vars(samples)})
    page.set_content("".join(f"<section>{names['compiled'].beside_source()._repr_html_()}</section>" for _ in "12"))
    second = page.locator("section").last
    second.get_by_title("To the assembly").first.click()
    expect(second.locator(":target")).to_have_count(1)
