import gzip
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

import acoviz
from acoviz.cli import main
from acoviz.widgets.page import FORMAT_VERSION
from tests.browser.firefox import ENTER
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
    page.evaluate("location.hash = 'step=4'")
    screen.expect_line(4)
    page.keyboard.press("e")
    expect(screen.message).to_contain_text("Editing needs Python")


TWO_SHADERS = "e = acoviz.explore([acoviz.parse(text, target='gfx1030') for text in (LOOP, RACE)])"


def test_a_link_opens_its_place_and_not_the_picker(on_page):
    screen = on_page(TWO_SHADERS)
    for reload in (False, True):
        screen.page.evaluate("location.hash = 'shader=1'")
        if reload:
            screen.page.reload()
        screen.expect_line(5)
        expect(screen.root.get_by_role("dialog")).to_be_hidden()


def test_a_link_to_no_place_says_so(on_page):
    screen = on_page(TWO_SHADERS)
    for bad in ("step=999", "shader=2", "step=x", "side=1", "selection=999", "register=q", "line=3"):
        screen.page.evaluate("bad => location.hash = bad", bad)
        expect(screen.message).to_contain_text(f"The link's {bad} was not followed")
    screen.page.reload()
    expect(screen.message).to_contain_text("line=3 was not followed")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_page_of_each_format_opens_whole(page, tmp_path, version):
    """Each is `RACE` on gfx1030 with a breakpoint at line 2, as the first release with that format saved it."""
    stored = Path(__file__).parent / "stored" / f"page-format-{version}.html.gz"
    (tmp_path / "page.html").write_bytes(gzip.decompress(stored.read_bytes()))
    page.goto((tmp_path / "page.html").as_uri())
    screen = Screen(page)
    screen.expect_line(5)
    expect(screen.explanation).to_contain_text("v2")
    screen.press("Shift+C")
    screen.expect_line(2)
    expect(screen.state.locator("tr", has_text="v1")).to_contain_text("vmcnt(1)")


def test_a_page_of_another_version_says_so(page, tmp_path):
    path = tmp_path / "page.html"
    acoviz.explore(TWO_LOADS, target="gfx1030").save(path)
    path.write_text(path.read_text("utf-8").replace(f'"version": {FORMAT_VERSION}', '"version": 99'), "utf-8")
    page.goto(path.as_uri())
    expect(page.locator("body")).to_contain_text("has format 99")


@pytest.fixture
def page_of_a_log(tmp_path):
    output = tmp_path / "log.html"
    result = CliRunner().invoke(main, ["view", str(acoviz.example_log()), "--target", "gfx1100", "-o", str(output)])
    assert result.exit_code == 0, result.output
    return output.as_uri()


def test_it_works_in_firefox(firefox, page_of_a_log):
    firefox.open(page_of_a_log)
    firefox.expect_text(".av-shader", "compute|vertex|fragment")
    firefox.evaluate("document.querySelector('.av-shader').click()")
    firefox.expect_text(".av-explorer[data-panel=''][aria-busy=false]", "Timeline")
    firefox.type(f"/s_waitcnt lgkmcnt{ENTER}")
    firefox.expect_text(".av-row.av-selected", "s_waitcnt")
    firefox.expect_text(".av-explanation", r"line \d+ reads .*, loaded at line \d+")
    for selector, text in ((".av-state", "lgkmcnt"), (".av-lane", r"\w"), (".av-node.av-current", r"\w")):
        firefox.expect_text(selector, text)
    assert firefox.evaluate("document.querySelector('.av-listing').clientHeight") > 100


def test_view_writes_a_page_that_explains_a_wait_of_a_real_log(page, page_of_a_log):
    page.goto(page_of_a_log)
    screen = Screen(page)
    screen.find(".av-shader").first.click()
    screen.enter("/", "s_waitcnt lgkmcnt")
    expect(screen.find(".av-row.av-selected")).to_contain_text("s_waitcnt")
    expect(screen.explanation.locator(".av-mention.av-producer").first).to_contain_text("_load_")
    expect(screen.explanation.locator(".av-mention.av-consumer").first).not_to_contain_text("s_waitcnt")
    expect(screen.explanation).to_contain_text(re.compile(r"line \d+ reads .*, loaded at line \d+"))
