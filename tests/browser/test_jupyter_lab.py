"""What only the widget does: traits, editing, and living in a notebook."""

import shutil
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.lab import Notebook, write_empty_notebook
from tests.browser.screen import Screen
from tests.widgets import samples

TWO_LOADS = "e = acoviz.explore(TWO_LOADS, target='gfx1030', step=0)"
FIRST_NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "01-first-look.ipynb"


def test_traits_go_both_ways(in_lab, notebook):
    screen = in_lab(f"{TWO_LOADS}\nseen = []\ne.observe(lambda change: seen.append(change.new), 'step')")
    screen.line(4).locator(".av-opcode").click()
    screen.expect_line(4)
    notebook.expect_value("e.step, e.selected and e.selected.line, seen", (4, 4, [4]))
    notebook.python("e.step = 2")
    screen.expect_line(2)
    notebook.python("e.selection = e.trace.at_line(5); e.register = 'v3'")
    expect(screen.find(".av-row.av-selected .av-followed")).to_have_text("v3")
    screen.expect_line(5)


def test_fast_keys_are_all_taken_and_the_kernel_follows_to_another_shader(in_lab, notebook):
    screen = in_lab("e = acoviz.explore([acoviz.example(name) for name in ('saxpy', 'skinning')])")
    screen.click("Open skinning")
    expect(screen.find(".av-title")).to_contain_text("skinning")
    screen.press("Home", *["ArrowRight"] * 70)
    screen.expect_step(70)
    notebook.expect_value("e.shader, e.step", (1, 70))


def test_two_explorers_keep_apart_until_they_are_linked(in_lab, notebook):
    second = in_lab(f"{TWO_LOADS}\nother = acoviz.explore(LOOP, target='gfx900', step=0)\ndisplay(other)")
    first = Screen(notebook.page, 1)
    first.press("ArrowRight", "ArrowRight")
    first.expect_step(2)
    second.expect_step(0)
    notebook.expect_value("e.step, other.step", (2, 0))
    notebook.python("import ipywidgets; link = ipywidgets.link((e, 'step'), (other, 'step'))")
    first.press("ArrowRight")
    second.expect_step(3)


def test_keys_do_not_reach_the_notebook(in_lab, notebook):
    screen = in_lab("e = acoviz.explore(LOOP, target='gfx900', step=0)")
    screen.line(1).locator(".av-opcode").click()
    for key in ("b", "a", "x", "d", "d", "Shift+Enter", "Escape", "j", "ArrowDown"):
        notebook.page.keyboard.press(key)
    screen.expect_line(3)
    assert notebook.cell_count() == 1


def test_the_key_that_saves_the_notebook_still_does(in_lab, notebook):
    screen = in_lab(TWO_LOADS)
    notebook.page.evaluate("void jupyterapp.commands.commandExecuted.connect((_, { id }) => (window[id] = true))")
    screen.press("Control+s")
    notebook.page.wait_for_function("window['docmanager:save']")
    screen.press("b")
    assert notebook.cell_count() == 1


def test_a_place_set_from_python_is_not_covered_by_the_picker_or_an_old_message(in_lab, notebook):
    screen = in_lab("e = acoviz.explore([acoviz.parse(text, target='gfx1030') for text in (LOOP, RACE)])")
    expect(screen.root.get_by_role("dialog")).to_be_visible()
    notebook.python("e.shader = 0")
    expect(screen.root.get_by_role("dialog")).to_be_hidden()
    screen.press("f")
    expect(screen.message).to_have_text("This code was not checked.")
    notebook.python("e.step = 1")
    expect(screen.message).to_be_empty()


def test_setting_the_side_lands_where_the_key_does(in_lab, notebook):
    screen = in_lab(
        "e = acoviz.explore(*(acoviz.run(acoviz.parse(t, target='gfx900')) for t in (LOOP, 'v_nop\\n' + LOOP)), step=6)"
    )
    screen.move("x")
    by_key = int(screen.root.get_attribute("data-step"))
    notebook.expect_value("e.side, e.step", (0, by_key))
    notebook.python("e.side = 1; e.step = 6; e.side = 0")
    assert notebook.python(value="e.step") == by_key == 5


def test_a_far_jump_shows_its_line_while_the_kernel_is_busy(in_lab, notebook, tmp_path):
    screen = in_lab("e = acoviz.explore('v_nop\\n' * 3000 + TWO_LOADS, target='gfx900', step=0)")
    with notebook.busy(tmp_path):
        screen.root.get_by_role("slider").fill("2000")
        screen.expect_line(2000)
        expect(screen.position).to_contain_text("step 2,000")
        expect(screen.state).to_have_css("opacity", "0.3")
    expect(screen.cursor).to_contain_text("v_nop")
    expect(screen.state).to_have_css("opacity", "1")


def test_the_kernels_answer_to_a_jump_does_not_undo_scrolling(in_lab, notebook, tmp_path):
    screen = in_lab("e = acoviz.explore('v_nop\\n' * 3000 + TWO_LOADS, target='gfx900', step=0)")
    with notebook.busy(tmp_path):
        screen.root.get_by_role("slider").fill("2000")
        screen.expect_line(2000)
        screen.find(".av-listing .av-scroller").evaluate("box => box.scrollTop = box.scrollHeight")
        expect(screen.line(3000)).to_be_visible()
    screen.settle()
    assert screen.line(3000).is_visible()


def test_without_its_kernel_it_says_what_to_do_then_shows_the_static_view_and_keeps_the_edit(lab, browser):
    folder, address_of = lab
    write_empty_notebook(folder / "restart.ipynb")
    with browser.new_page() as page:
        notebook = Notebook(page, address_of("restart.ipynb"))
        notebook.run_cell(code := f"import acoviz; acoviz.explore({samples.TWO_LOADS!r}, target='gfx900')")
        screen, static = Screen(page), page.locator(".av-static")
        expect(static).to_be_hidden()
        screen.press("e")
        expect(screen.editor).to_have_value(samples.TWO_LOADS)
        screen.editor.fill("s_endpgm")
        notebook.restart_kernel()
        screen.click("Run again")
        expect(screen.find(".av-outcome")).to_contain_text("run the cell again")
        notebook.command("docmanager:save")
        notebook.reload()
        expect(page.get_by_text("model not found")).to_be_attached()
        expect(page.get_by_text("model not found")).to_be_hidden()
        expect(static).to_be_visible()
        expect(static).to_contain_text("line 4 reads v1")
        notebook.run_cell(code)
        screen = Screen(page)
        screen.press("e")
        screen.click("Restore")
        expect(screen.editor).to_have_value("s_endpgm")


def test_a_predicate_that_raises_is_reported(in_lab):
    screen = in_lab(f"{TWO_LOADS}\ne.break_when(lambda step: step.instruction.line == 3)")
    screen.press("c")
    expect(screen.message).to_contain_text("predicate raised AttributeError")


def test_the_first_notebook_runs_and_its_widget_steps(lab, page):
    folder, address_of = lab
    shutil.copy(FIRST_NOTEBOOK, folder)
    notebook = Notebook(page, address_of(FIRST_NOTEBOOK.name))
    notebook.command("notebook:clear-all-cell-outputs")
    notebook.command("notebook:run-all-cells")
    # JupyterLab draws only the cells near the view.
    page.evaluate("""() => {
        const { content } = jupyterapp.shell.currentWidget;
        const type = "application/vnd.jupyter.widget-view+json";
        const shows = (cell) => cell.outputs?.toJSON().some((each) => each.data?.[type]);
        return content.scrollToItem([...content.model.cells].findIndex(shows), "start");
    }""")
    screen = Screen(page)
    expect(page.locator(".jp-RenderedText[data-mime-type='application/vnd.jupyter.error']")).to_have_count(0)
    step, state = int(screen.root.get_attribute("data-step")), screen.state.text_content()
    screen.click("Next step")
    screen.expect_step(step + 1)
    expect(screen.state).not_to_have_text(state)


def test_one_key_leads_from_a_costly_wait_to_the_schedulers_decision(in_lab, notebook):
    screen = in_lab("e = acoviz.explore(acoviz.example('matmul', 'gfx1100', stage='asm'))")
    screen.move("h")
    screen.press("o")
    expect(screen.find(".av-title")).to_contain_text("matmul (scheduling)")
    expect(screen.explanation).to_contain_text("The search above ended")
    expect(screen.find(".av-sketch polyline.av-current")).to_have_count(1)
    notebook.expect_value("e.current.pass_name, e.selected.opcode.is_valu", ("schedule_program", False))


def test_without_the_schedulers_input_the_key_says_how_to_get_it(in_lab):
    screen = in_lab(f"{TWO_LOADS}\ne.selection = e.trace.at_line(1)")
    screen.press("o")
    expect(screen.message).to_contain_text("ACO_DEBUG=liveinfo")
