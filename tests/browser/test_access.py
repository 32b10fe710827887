"""The explorer without a mouse, and what axe-core says of it."""

import pytest
from playwright.sync_api import expect

from tests.widgets.samples import COMPILED

LONG = "e = acoviz.explore(TWO_LOADS.replace('s_endpgm', 'v_nop\\n' * 200), target='gfx1030')"


def tab_stops(screen, count):
    """The names of what the Tab key reaches."""
    screen.root.focus()
    for _ in range(count):
        screen.page.keyboard.press("Tab")
        yield screen.page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.title")


def expect_scrolled(box):
    box.page.wait_for_function("box => box.scrollTop > 100", arg=box.element_handle())


def test_tab_reaches_every_pane_and_the_explanations_rows(show):
    wanted = ["Listing:", "Explanation:", "Less", "Go to the producer", "Go to the consumer", "State:", "Timeline:"]
    screen = show(LONG)
    screen.press(".")
    for name in tab_stops(screen, 60):
        if name.startswith(wanted[0]) and wanted.pop(0) == "Timeline:":
            break
    assert wanted == []


def test_keys_scroll_the_pane_that_tab_has_reached_and_step_again_after_escape(show):
    screen = show(LONG)
    step = int(screen.root.get_attribute("data-step"))
    assert any(name.startswith("Listing:") for name in tab_stops(screen, 60))
    screen.page.keyboard.press("PageDown")
    expect_scrolled(screen.find(".av-listing .av-scroller"))
    screen.page.keyboard.press("Escape")
    screen.page.keyboard.press("ArrowDown")
    screen.expect_step(step + 1)


def test_keys_scroll_the_help_and_leave_the_cursor_under_it_alone(show):
    screen = show(LONG)
    screen.page.set_viewport_size({"width": 820, "height": 600})
    step = int(screen.root.get_attribute("data-step"))
    screen.press("?")
    expect(screen.root.get_by_role("dialog")).to_be_focused()
    for key in ("i", "ArrowRight", "PageDown"):
        screen.page.keyboard.press(key)
    expect_scrolled(screen.root.get_by_role("dialog"))
    screen.press("Escape", "ArrowRight")
    screen.expect_step(step + 1)


_VIOLATIONS = """async (root) => (await axe.run(document.querySelector(".av-page") ?? root)).violations
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 120)} ${node.any[0]?.message}`))"""


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_axe_finds_nothing(show, axe_source, theme):
    screen = show(
        f"{COMPILED}mixed, loop = (acoviz.parse(text, target='gfx900') for text in (MIXED, LOOP))\n"
        "e = acoviz.explore([mixed, loop, acoviz.history.changes['valu-mask-write'], compiled])",
        theme,
    )
    screen.page.evaluate(axe_source)
    found = set()
    for shader, keys in enumerate((["?", "Escape", "e", "Escape"], ["b", "Shift+R"], ["x"], ["g"])):
        found.update(screen.root.evaluate(_VIOLATIONS))
        screen.find(".av-shader").nth(shader).click()
        expect(screen.root.get_by_role("dialog")).to_be_hidden()
        for key in ["Shift", *keys]:
            screen.press(key)
            screen.settle()
            found.update(screen.root.evaluate(_VIOLATIONS))
        screen.press("s")
    assert sorted(found) == []
