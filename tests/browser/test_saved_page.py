import re

from click.testing import CliRunner
from playwright.sync_api import expect

import acoviz
from acoviz.cli import main
from tests.browser.screen import Screen
from tests.widgets.samples import TWO_LOADS


def test_it_takes_keys_at_once_and_keeps_its_position_in_the_address(on_page):
    screen = on_page("e = acoviz.explore(TWO_LOADS, target='gfx1030', step=0)")
    page = screen.page
    for key in ("ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    screen.expect_line(2)
    page.keyboard.press("v")
    expect(page).to_have_url(re.compile(r"#step=2&register=v2$"))
    page.reload()
    screen.expect_line(2)
    expect(screen.line(2).locator(".av-followed")).to_have_text("v2")
    page.evaluate("location.hash = 'step=4&shader=7&side=x'")
    screen.expect_line(4)
    page.keyboard.press("e")
    expect(screen.message).to_contain_text("Editing needs Python")


def test_a_page_of_another_version_says_so(page, tmp_path):
    path = tmp_path / "page.html"
    acoviz.explore(TWO_LOADS, target="gfx1030").save(path)
    path.write_text(path.read_text("utf-8").replace('"version": 1', '"version": 99'), "utf-8")
    page.goto(path.as_uri())
    expect(page.locator("body")).to_contain_text("has format 99")


def test_view_writes_a_page_that_explains_a_wait_of_a_real_log(page, tmp_path):
    output = tmp_path / "log.html"
    result = CliRunner().invoke(main, ["view", str(acoviz.example_log()), "--target", "gfx1100", "-o", str(output)])
    assert result.exit_code == 0, result.output
    page.goto(output.as_uri())
    screen = Screen(page)
    screen.find(".av-shader").first.click()
    screen.enter("/", "s_waitcnt lgkmcnt")
    expect(screen.find(".av-row.av-selected")).to_contain_text("s_waitcnt")
    expect(screen.explanation.locator(".av-mention.av-producer").first).to_contain_text("_load_")
    expect(screen.explanation.locator(".av-mention.av-consumer").first).not_to_contain_text("s_waitcnt")
    expect(screen.explanation).to_contain_text(re.compile(r"line \d+ reads .*, loaded at line \d+"))
