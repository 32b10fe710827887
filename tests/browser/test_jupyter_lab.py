"""What only the widget does: traits, editing, and living in a notebook."""

import shutil
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.lab import Notebook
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


def test_an_edit_is_run_in_place_and_a_syntax_error_keeps_it(in_lab, notebook):
    screen = in_lab(TWO_LOADS)
    screen.press("e")
    text, outcome = screen.root.get_by_role("textbox", name="Program"), screen.find(".av-outcome")
    expect(text).to_have_value(samples.TWO_LOADS)
    broken = samples.TWO_LOADS.replace("s3, v1", "s3, v[2")
    text.fill(broken)
    text.press("Shift+Enter")
    expect(outcome).to_contain_text("Line 4")
    expect(screen.find(".av-faulty")).to_contain_text("4")
    expect(text).to_have_value(broken)

    text.fill(samples.TWO_LOADS.replace("s3, v1", "s3, v2"))
    screen.click("Run again")
    expect(screen.find(".av-row.av-absent", has_text="vmcnt(1)")).to_contain_text("only in original")
    expect(screen.find(".av-row.av-absent", has_text="s_waitcnt")).to_have_count(2)
    expect(screen.line(4)).to_contain_text("only in edited")
    assert notebook.python(value="[str(each) for each in e.trace.inserted if 'wait' in each.name]") == [
        "s_waitcnt vmcnt(0)"
    ]

    screen.click("Go back to the original")
    expect(text).to_have_value(samples.TWO_LOADS)
    expect(screen.find(".av-row.av-absent")).to_have_count(0)


def test_rules_wave_size_and_target_can_be_changed(in_lab):
    screen = in_lab("e = acoviz.explore(MASK_HAZARD, target='gfx1100', wave_size=64)")
    screen.click("What if")
    screen.root.get_by_text("Hazard rules").click()
    screen.root.get_by_label("VALUMaskWriteHazard", exact=True).uncheck()
    screen.click("Run again")
    expect(screen.find(".av-row.av-absent")).to_contain_text("s_waitcnt_depctr")
    screen.root.get_by_label("Target", exact=True).select_option("gfx900")
    screen.root.get_by_label("Wave size", exact=True).select_option("32")
    screen.click("Run again")
    expect(screen.find(".av-outcome")).to_contain_text("gfx900 has no wave32")
    screen.root.get_by_label("Wave size", exact=True).select_option("64")
    screen.click("Run again")
    expect(screen.find(".av-title")).to_contain_text("gfx900")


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
