"""What the panes show and how they are linked, both in JupyterLab and on the saved page."""

import re
from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image, ImageStat
from playwright.sync_api import expect

import acoviz
from tests.dataflow import constants
from tests.widgets.samples import COMPILED, MARKUP

TWO_LOADS = "e = acoviz.explore(TWO_LOADS, target='gfx1030', step=0)"


def test_clicking_a_wait_lights_its_producer_and_consumer_in_every_pane(show):
    screen = show(TWO_LOADS)
    screen.wait("vmcnt(1)").locator(".av-opcode").click()
    expect(screen.find(".av-row.av-producer")).to_have_attribute("data-line", "1")
    expect(screen.find(".av-row.av-consumer")).to_have_attribute("data-line", "4")
    expect(screen.find(".av-arrow")).to_have_count(1)
    expect(screen.state.locator("tr.av-producer th")).to_have_text(["v1"])
    expect(screen.pane("Timeline").locator(".av-lane:has(.av-producer) .av-name")).to_contain_text("v1")
    expect(screen.explanation).to_contain_text("vmcnt counts vector memory loads")
    screen.press("p")
    screen.expect_line(1)


def test_a_producer_out_of_view_is_pinned_and_leads_there(show):
    screen = show("e = acoviz.explore(TWO_LOADS.replace('v_mov_b32 v4, 1.0', 'v_nop\\n' * 200), target='gfx1030')")
    pinned = screen.find(".av-pinned .av-row")
    expect(pinned).to_contain_text("buffer_load_dword v1")
    pinned.locator(".av-opcode").click()
    screen.expect_line(1)


def test_the_lane_that_is_explained_is_in_view_among_many(show):
    loads = "''.join(f'global_load_dword v{n}, v0, s[4:5]\\n' for n in range(1, 21))"
    screen = show(f"e = acoviz.explore({loads} + 'v_mov_b32 v30, v19\\ns_endpgm', target='gfx1030')")
    timeline = screen.pane("Timeline")
    expect(timeline).to_contain_text("more lanes")
    lane, pane = timeline.locator(".av-lane:has(.av-producer)").bounding_box(), timeline.bounding_box()
    assert pane["y"] < lane["y"] < lane["y"] + lane["height"] <= pane["y"] + pane["height"] + 1


def test_a_users_rule_is_drawn_and_explained(show):
    screen = show("exec(OWN_RULE)\ne = acoviz.explore(own_trace)")
    expect(screen.explanation).to_contain_text("A square root is read at once.")
    expect(screen.state).to_contain_text("SqrtThenRead")
    expect(screen.find(".av-row.av-producer")).to_contain_text("v_sqrt_f32")


def test_clicking_a_register_follows_it_and_a_bar_or_block_goes_there(show):
    screen = show("e = acoviz.explore(LOOP, target='gfx900', line=5)")
    screen.line(4).get_by_text("v1", exact=True).click()
    expect(screen.find(".av-row .av-followed")).to_have_count(3)
    expect(screen.state.locator("tr.av-following")).to_have_count(1)
    expect(screen.find(".av-lane.av-following")).to_have_count(1)
    screen.find(".av-lane.av-following .av-span").first.click()
    screen.expect_line(4)
    screen.find(".av-node", has_text=".LBB0_2").last.click()
    expect(screen.position).to_contain_text(".LBB0_2")
    expect(screen.find(".av-edge.av-lit")).to_have_count(1)


def test_bits_show_what_was_set_and_cleared_and_lead_to_their_instruction(show):
    screen = show("e = acoviz.explore(MASK_HAZARD, target='gfx1100', wave_size=64)")
    expect(screen.explanation).to_contain_text("VALUMaskWriteHazard")
    expect(screen.find(".av-bit.av-removed")).to_have_count(1)
    expect(screen.state).to_contain_text("as a lane mask: s[4:5]")
    expect(screen.state).not_to_contain_text("_")
    expect(screen.pane("Timeline").locator(".av-lane .av-name").first).not_to_contain_text("_")
    screen.find(".av-bit[title^='s4: set']").click()
    screen.expect_line(1)
    expect(screen.find(".av-bit.av-added")).to_have_count(2)


def test_a_report_opens_at_its_error(show):
    screen = show("e = acoviz.explore(acoviz.check(acoviz.parse(RACE, target='gfx1030')))")
    screen.expect_line(5)
    expect(screen.line(5)).to_contain_text("missing-wait")
    expect(screen.find(".av-row.av-producer")).to_have_attribute("data-line", "2")
    expect(screen.state.locator("tr", has_text="v2")).to_contain_text("no wait")
    screen.press("Home", "w")
    screen.expect_line(3)
    expect(screen.explanation).to_contain_text("line 4 reads v1, loaded at line 1")
    screen.press("f")
    screen.expect_line(5)


def test_a_pair_marks_its_difference_on_both_sides(show):
    screen = show("e = acoviz.explore(acoviz.history.changes['valu-mask-write'].replay())")
    screen.press("d")
    expect(screen.find(".av-row.av-differs.av-selected")).to_contain_text("only in after")
    screen.press("x")
    expect(screen.find(".av-row.av-absent")).to_contain_text("s_waitcnt_depctr")
    screen.expect_line(3)


def test_several_programs_open_with_a_picker_that_sorts(show):
    screen = show("e = acoviz.explore([acoviz.parse(text, target='gfx1030') for text in (MASK_HAZARD, RACE, LOOP)])")
    numbers = screen.find(".av-shader td:first-child")
    expect(screen.find(".av-shader").nth(1)).to_contain_text("1 error")
    screen.click("Sort by instructions")
    expect(numbers).to_have_text(["3", "2", "1"])
    screen.click("Sort by findings")
    expect(screen.root.get_by_role("button", name="Sort by findings")).to_be_focused()
    expect(numbers).to_have_text(["2", "1", "3"])
    numbers.first.click()
    expect(screen.find(".av-verdict")).to_contain_text("1 error")
    screen.expect_line(5)


def test_source_lines_and_inline_assembly_are_shown(show):
    screen = show("e = acoviz.explore(WITH_SOURCE, target='gfx900', line=7)")
    expect(screen.line(3)).to_contain_text("scale.hip:9")
    expect(screen.find(".av-rows .av-row:has(.av-tag:text-is('asm'))")).to_have_attribute("data-line", "7")
    expect(screen.explanation).to_contain_text("scale.hip:12")
    expect(screen.explanation.locator(".av-mention.av-producer")).to_contain_text("scale.hip:9")


def test_the_source_code_stands_beside_the_listing_and_is_linked_both_ways(show):
    screen = show(f"{COMPILED}e = acoviz.explore(compiled, line=5)")
    source = screen.pane("Source code")
    expect(source.locator(".av-current")).to_contain_text("x += x;")
    expect(source.locator(".av-producer")).to_contain_text("x = in[i]; // <b>&amp;")
    expect(screen.find(".av-rows .av-same-source")).to_have_count(3)
    source.locator("[data-source-line='9']").click()
    screen.expect_line(3)
    expect(source.locator(".av-current")).to_contain_text("x = in[i];")
    screen.press("g")
    expect(screen.find(".av-node.av-current")).to_be_visible()
    expect(source).to_be_hidden()


def test_costs_are_marked_as_estimates_and_a_key_goes_through_them(show):
    screen = show("p = acoviz.example('matmul', target='gfx1100', stage='asm')\ne = acoviz.explore(p)")
    first, second = acoviz.stalls(acoviz.example("matmul", target="gfx1100", stage="asm"))[:2]
    for key, row in (("h", first), ("h", second), ("Shift+H", first)):
        screen.press(key)
        screen.expect_line(row.line)
    expect(screen.cursor.locator(".av-heat")).to_have_text(f"~{first.cycles:,.0f}")
    expect(screen.explanation).to_contain_text(first.message)
    assert screen.find(".av-heat-bar").count() > 0


def test_a_pass_of_ones_own_is_stepped_through_its_joins(show):
    screen = show(
        f"exec({Path(constants.__file__).read_text()!r})\n"
        "e = acoviz.explore(acoviz.run(acoviz.parse(COUNTING_LOOP, target='gfx900'), Constants), line=4)"
    )
    expect(screen.find(".av-header")).to_contain_text("Finds the SGPRs that hold a known constant")
    expect(screen.line(4)).to_contain_text("This always gives 20")
    expect(screen.line(5)).not_to_contain_text("always")
    expect(screen.state.locator("tr", has_text="s2")).to_contain_text("20")
    expect(screen.pane("Timeline").locator(".av-lane", has_text="constants: s1")).to_contain_text("16")
    screen.press("Home", "b", "r")
    expect(screen.explanation).to_contain_text("Another round is needed: s0 (constants) is dropped")
    expect(screen.explanation).not_to_contain_text("worst case")


def test_a_long_label_and_a_long_rows_tag_are_whole(show):
    screen = show(
        "text = LOOP.replace('.LBB0_1', 'label_LoopBeginL_evenexit_1').replace('v2, v2', 'v2,' + ' 1+' * 60 + '1')\n"
        "e = acoviz.explore(acoviz.check(acoviz.parse(text, target='gfx1030')))"
    )
    expect(screen.find(".av-node.av-current text").first).to_have_text("label_LoopBeginL_evenexit_1")
    tag, pane = screen.cursor.locator(".av-tag").bounding_box(), screen.pane("Listing").bounding_box()
    assert screen.cursor.bounding_box()["width"] > pane["width"]
    assert tag["x"] + tag["width"] <= pane["x"] + pane["width"]
    # Code that goes on under the tag must not seem to end there.
    fades = re.compile(r"linear-gradient\(to right, rgba\(0, 0, 0, 0\)")
    expect(screen.cursor.locator(".av-tags")).to_have_css("background-image", fades)


def test_in_a_narrow_listing_a_tag_does_not_cover_the_code(show):
    text = "top:\ns_load_dword s0, s[4:5], 0\nv_add_f32_e32 v100, s0, v101\ns_cbranch_scc0 top\ns_endpgm\n"
    screen = show(f"e = acoviz.explore(acoviz.check(acoviz.parse({text!r}, target='gfx900')))")
    screen.root.evaluate("root => root.style.width = '770px'")
    screen.settle()
    expect(screen.cursor.locator(".av-tag")).to_contain_text("missing-wait")
    code, tag = (screen.cursor.locator(each).bounding_box() for each in (".av-code", ".av-tag"))
    assert code["x"] + code["width"] <= tag["x"]


def test_markup_stays_text(show):
    screen = show(
        "import dataclasses\n"
        "p = acoviz.parse(LOOP.replace('s0, 0', f's0, 0 ; {MARKUP}'), target='gfx900')\n"
        "blocks = (p.blocks[0]._replace(label=MARKUP), *p.blocks[1:])\n"
        "e = acoviz.explore(dataclasses.replace(p, name=MARKUP, file=MARKUP, notes=(MARKUP,), blocks=blocks), step=0)\n"
        "e.break_when(bool, name=MARKUP)"
    )
    expect(screen.find(".av-title b")).to_have_text(MARKUP)
    for part in (screen.cursor, screen.position, screen.explanation, screen.pane("Control-flow graph")):
        expect(part).to_contain_text(MARKUP[:20])
    expect(screen.page.locator("img[src=x]")).to_have_count(0)


_BRIGHTNESS = """element => ["backgroundColor", "color"].map((name) => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d");
    canvas.fillStyle = getComputedStyle(element)[name];
    canvas.fillRect(0, 0, 1, 1);
    return canvas.getImageData(0, 0, 1, 1).data[1];
})"""

_CUT_OFF = """root => {
    const outer = root.getBoundingClientRect();
    return [...root.querySelectorAll(".av-bar > *, .av-tab, .av-pane")].filter((part) => {
        const box = part.getBoundingClientRect();
        const cramped = part.matches(".av-pane") && (box.width < 120 || box.height < 70);
        return part.checkVisibility() && box.width && (cramped || box.left < outer.left || box.right > outer.right);
    }).map((part) => part.className);
}"""


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_it_takes_the_theme_and_fits_a_900_pixel_window(show, theme):
    screen = show("e = acoviz.explore(acoviz.example('lighting', target='gfx1100'))", theme)
    screen.page.set_viewport_size({"width": 900, "height": 900})
    screen.move("i")
    for part in (screen.root, screen.cursor, screen.explanation):
        paper, ink = part.evaluate(_BRIGHTNESS)
        assert (ink - paper if theme == "dark" else paper - ink) > 150
    assert screen.root.evaluate(_CUT_OFF) == []
    assert screen.root.bounding_box()["width"] <= 900
    expect(screen.cursor).to_be_in_viewport()


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_a_chart_takes_the_theme_too(notebook, theme):
    notebook.use_theme(theme)
    notebook.run_cell("acoviz.run(acoviz.parse(TWO_LOADS, target='gfx900')).timeline()")
    chart = notebook.page.get_by_alt_text("Wait entries")
    expect(chart).to_have_js_property("complete", True)
    grey = Image.open(BytesIO(chart.screenshot())).convert("L")
    darkest, lightest = grey.getextrema()
    assert lightest - darkest > 150
    assert (ImageStat.Stat(grey).median[0] < 128) == (theme == "dark")


SHARING = """
from acoviz import parse
code = ["v_lshlrev_b32 v1, 2, v0", "v_xor_b32 v2, 256, v1", "ds_write_b32 v1, v0", "s_waitcnt lgkmcnt(0)", "s_barrier",
        "ds_read_b32 v3, v2", "ds_read_b32 v4, v1 offset:512", "ds_write_b32 v1, v0"]
e = acoviz.explore(acoviz.check(parse("\\n".join(code), "gfx90a", workgroup_size=128)))
"""


def test_the_picture_of_lds_lights_the_clash_and_frames_the_cursors_access(show):
    screen = show(SHARING)
    expect(screen.find(".av-sketch rect.av-error")).to_have_count(2)
    screen.line(7).locator(".av-opcode").click()
    expect(screen.find(".av-sketch rect.av-current")).to_have_count(1)
    expect(screen.find(".av-sketch rect.av-error")).to_have_count(0)


def test_a_late_scheduler_shows_its_window_as_a_graph(show):
    screen = show("e = acoviz.explore(acoviz.run(acoviz.example('saxpy', stage='lowered'), 'schedule_ilp'), step=2)")
    expect(screen.find(".av-sketch")).to_contain_text("The window")
    expect(screen.find(".av-sketch rect.av-current")).to_have_count(1)
