"""What if, which needs a kernel."""

import re

from playwright.sync_api import expect

from tests.browser.lab import Notebook, write_empty_notebook
from tests.browser.screen import Screen
from tests.stalls.captures import write_folder
from tests.widgets.samples import LOOP, TWO_LOADS

OPEN = "e = acoviz.explore(TWO_LOADS, target='gfx1030', step=0)"
BROKEN = TWO_LOADS.replace("s3, v1", "s3, v[2")
EDITED = TWO_LOADS.replace("s3, v1", "s3, v2")


def editing(screen):
    screen.press("e")
    expect(screen.editor).to_be_focused()
    return screen


def test_an_edit_is_run_in_place_and_a_syntax_error_keeps_it(in_lab, notebook):
    screen = editing(in_lab(OPEN))
    expect(screen.editor).to_have_value(TWO_LOADS)
    screen.editor.fill(BROKEN)
    screen.editor.press("Shift+Enter")
    expect(screen.outcome).to_contain_text("Line 4")
    expect(screen.find(".av-faulty")).to_contain_text("4")
    expect(screen.editor).to_have_value(BROKEN)

    screen.editor.fill(EDITED)
    screen.click("Run again")
    expect(screen.find(".av-row.av-absent", has_text="vmcnt(1)")).to_contain_text("only in original")
    expect(screen.find(".av-row.av-absent", has_text="s_waitcnt")).to_have_count(2)
    expect(screen.line(4)).to_contain_text("only in edited")
    expect(screen.outcome).to_contain_text("Estimated cycles")
    inserted = notebook.python(value="[str(each) for each in e.trace.inserted if 'wait' in each.name]")
    assert inserted == ["s_waitcnt vmcnt(0)"]


def test_revert_sets_the_edit_aside_whether_it_was_run_or_not(in_lab):
    screen = editing(in_lab(OPEN))
    for is_run in (False, True):
        screen.editor.fill(EDITED)
        if is_run:
            screen.click("Run again")
            expect(screen.outcome).to_contain_text("Edited")
        screen.click("Revert")
        expect(screen.editor).to_have_value(TWO_LOADS)
        expect(screen.find(".av-row.av-absent")).to_have_count(0)
        screen.click("Restore")
        expect(screen.editor).to_have_value(EDITED)


def test_each_shader_keeps_its_edit_and_its_error(in_lab, notebook):
    screen = editing(
        in_lab("e = acoviz.explore([acoviz.parse(t, target='gfx900') for t in (TWO_LOADS, LOOP)], step=0)")
    )
    screen.editor.fill(BROKEN)
    screen.click("Run again")
    expect(screen.outcome).to_contain_text("Line 4")
    notebook.python("e.shader = 1")
    expect(screen.editor).to_have_value(LOOP)
    expect(screen.outcome).to_be_empty()
    expect(screen.find(".av-faulty")).to_have_count(0)
    notebook.python("e.shader = 0")
    expect(screen.editor).to_have_value(BROKEN)


def test_an_edit_lasts_through_a_reload(lab, browser):
    folder, address_of = lab
    write_empty_notebook(folder / "reload.ipynb")
    with browser.new_page() as page:
        notebook = Notebook(page, address_of("reload.ipynb"))
        notebook.run_cell(f"import acoviz; e = acoviz.explore({TWO_LOADS!r}, target='gfx900'); e")
        editing(Screen(page)).editor.fill(BROKEN)
        notebook.expect_value("bool(e._drafts)", True)
        notebook.command("docmanager:save")
        for _ in range(3):  # ipywidgets may lose every widget if restoring them takes it more than four seconds
            notebook.reload()
            explorer = page.locator(".av-explorer")
            expect(explorer.or_(page.get_by_text("model not found"))).to_be_attached()
            if explorer.count():
                break
        expect(editing(Screen(page)).editor).to_have_value(BROKEN)


def test_the_editors_numbers_stay_the_listings_while_lines_are_added(in_lab):
    screen = editing(in_lab(OPEN))
    screen.editor.fill("v_nop\n" + TWO_LOADS)
    expect(screen.find(".av-numbers")).to_have_text("·1234567")
    screen.click("Run again")
    expect(screen.find(".av-numbers")).to_have_text("12345678")


def test_rules_wave_size_and_target_can_be_changed(in_lab):
    screen = in_lab("e = acoviz.explore(MASK_HAZARD, target='gfx1100', wave_size=64)")
    screen.click("What if")
    screen.root.get_by_text("Hazard rules").click()
    screen.root.get_by_label("VALUMaskWriteHazard", exact=True).uncheck()
    screen.click("Run again")
    expect(screen.find(".av-row.av-absent")).to_contain_text("s_waitcnt_depctr")
    target, wave_size = (screen.root.get_by_label(label, exact=True) for label in ("Target", "Wave size"))
    target.select_option("gfx900")
    wave_size.select_option("32")
    target.press("Shift+Enter")
    expect(screen.outcome).to_contain_text("gfx900 has no wave32")
    wave_size.select_option("64")
    screen.click("Run again")
    expect(screen.find(".av-title")).to_contain_text("gfx900")


def test_one_key_applies_a_repair_or_an_advice(in_lab):
    screen = in_lab("e = acoviz.explore(MIXED, target='gfx900')")
    expect(screen.find(".av-verdict")).to_have_text("3 errors, 1 note")
    screen.line(2).locator(".av-opcode").click()
    screen.press("a")
    expect(screen.find(".av-verdict")).to_have_text("3 errors")
    expect(screen.outcome).to_contain_text("Applied: remove line 2")
    for key in ("Home", "f", "a"):
        screen.page.keyboard.press(key)
    expect(screen.find(".av-verdict")).to_have_text("2 errors")


def run_with(screen, old, new):
    expect(screen.editor).to_have_value(re.compile(re.escape(old)))
    screen.editor.fill(screen.editor.input_value().replace(old, new, 1))
    screen.click("Run again")


def test_lines_of_a_traces_loop_can_be_swapped_and_keep_their_source(in_lab, notebook, tmp_path):
    screen = editing(in_lab(f"e = acoviz.explore({str(write_folder(tmp_path))!r}, target='gfx942')"))
    expect(screen.editor).to_have_value(re.compile("s_cbranch_scc1 L_160c"))
    label, first, second = screen.editor.input_value().splitlines(keepends=True)[2:5]
    run_with(screen, label + first + second, label + second + first)
    expect(screen.outcome).to_contain_text("Rows that differ")
    loop = notebook.python(value="[(each.name, each.source.line) for each in e.trace.program.blocks[1].instructions]")
    assert loop[:2] == [("global_load_dword", 5), ("v_mul_f32", 4)]
    expect(screen.find(".av-row.av-differs")).to_have_count(1)


def test_what_cannot_run_is_an_error_at_its_line(in_lab):
    screen = editing(in_lab("e = acoviz.explore(TWO_LOADS.replace('s_endpgm', DEALLOC), target='gfx1100')"))
    for old, new, error in (
        ("v_mov_b32 v4, 1.0", "s_bufer_load_dword s3, s[4:7], 0", "Line 3: .* Did you mean s_buffer_load_dword"),
        ("s_bufer_load_dword s3, s[4:7], 0", "v_fma_f32 v4, v1, v2", "Line 3: v_fma_f32 takes 4 operands"),
    ):
        run_with(screen, old, new)
        expect(screen.outcome).to_contain_text(re.compile(error))
    screen.root.get_by_label("Target", exact=True).select_option("gfx1030")
    run_with(screen, "v_fma_f32 v4, v1, v2", "v_nop")
    expect(screen.outcome).to_contain_text("Line 6: gfx1030 cannot take this line, which gfx1100 can")


def test_a_text_of_one_wait_gets_an_answer(in_lab):
    screen = editing(in_lab("e = acoviz.explore(acoviz.example('saxpy', stage='asm'))"))
    expect(screen.editor).to_have_value(re.compile("vmcnt"))
    screen.editor.fill("s_waitcnt vmcnt(0)")
    screen.click("Run again")
    expect(screen.outcome).to_contain_text("nothing is left")


def test_acos_output_is_stripped_and_a_kept_wait_goes_once_it_is_needless(in_lab):
    screen = editing(in_lab("e = acoviz.explore(OLDER_ACO, target='gfx1030')"))
    expect(screen.root.get_by_label("Then", exact=True)).to_have_value("strip")
    screen.click("Run again")
    expect(screen.outcome).to_contain_text("No row differs")
    expect(screen.wait("s_waitcnt")).to_contain_text("kept from the input")
    run_with(screen, "s_load_dword s8, s[0:1], 0x0", "s_mov_b32 s8, 0")
    expect(screen.find(".av-row.av-absent", has_text="s_waitcnt")).to_contain_text("only in original")


def test_results_that_differ_are_not_said_to_be_the_same(in_lab):
    screen = editing(in_lab("e = acoviz.explore(TWO_LOADS, target='gfx900')"))
    for target, words in (("gfx906", "only the target changed"), ("gfx1100", "differ in insert_delay_alu")):
        screen.root.get_by_label("Target", exact=True).select_option(target)
        screen.click("Run again")
        expect(screen.outcome).to_contain_text(words)


def test_apply_keeps_the_rules_that_were_switched_off(in_lab):
    screen = in_lab("e = acoviz.explore(acoviz.check(acoviz.parse(MIXED, target='gfx900'), without='needless-wait'))")
    expect(screen.find(".av-verdict")).to_have_text("3 errors")
    screen.press("a")
    expect(screen.find(".av-verdict")).to_have_text("2 errors")


def test_two_explorers_on_one_shader_each_keep_their_edit(in_lab, notebook):
    code = "e = acoviz.explore(MASK_HAZARD, target='gfx900')"
    second = in_lab(f"{code}\ndisplay(e)\n{code}")
    for screen, text in ((second, "s_nop 1"), (Screen(notebook.page, 1), "s_nop 2")):
        editing(screen).editor.fill(text)
    screen = editing(in_lab(code))
    for text in ("s_nop 2", "s_nop 1"):
        screen.click("Restore")
        expect(screen.editor).to_have_value(text)
