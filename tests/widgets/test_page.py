import gzip
import json
from base64 import b64decode
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from click.testing import CliRunner

import acoviz
from acoviz.cli import main
from tests.widgets.samples import LOOP, MARKUP, RACE, TWO_LOADS


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], {}
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.tags and data.strip():
            tag, attributes = self.tags[-1]
            self.texts[attributes.get("id", tag)] = data

    @property
    def data(self):
        return json.loads(self.texts["acoviz-data"])

    @property
    def chunks(self):
        return {
            key: json.loads(line)
            for pack in self.data["packs"]
            for key, line in zip(pack["keys"], gzip.decompress(b64decode(pack["data"])).split(b"\n"), strict=True)
        }


@pytest.fixture
def saved(tmp_path):
    def save(explorer):
        explorer.save(tmp_path / "page.html")
        return Page((tmp_path / "page.html").read_text("utf-8"))

    return save


@pytest.fixture
def view(tmp_path):
    def run(text, output="page.html", *options):
        (tmp_path / "in.s").write_text(text)
        output = output if output == "-" else f"{tmp_path}/{output}"
        return CliRunner().invoke(main, ["view", f"{tmp_path}/in.s", "--target=gfx900", "-o", output, *options])

    return run


def test_it_has_a_version_opens_where_the_explorer_is_and_loads_nothing(saved):
    explorer = acoviz.explore(LOOP, target="gfx900", line=4)
    explorer.break_at(3)
    page = saved(explorer)
    assert (page.data["format"], page.data["version"]) == ("acoviz-explorer", 3)
    assert (page.data["traits"]["step"], page.data["traits"]["breakpoints"]) == (explorer.step, [{"line": 3}])
    assert {attributes.get("src") or attributes.get("href") for _, attributes in page.tags} == {None, "data:,"}


@pytest.mark.parametrize("stage", ["ssa", "ra", "hw", "final", "asm"])
def test_every_part_of_a_real_shader_can_be_made(saved, stage):
    chunks = saved(acoviz.explore(acoviz.example("histogram", target="gfx1100", stage=stage))).chunks
    assert "0/0/steps/0/0" in chunks
    assert [key for key, chunk in chunks.items() if isinstance(chunk, dict) and "failure" in chunk] == []


def test_markup_stays_text_in_the_page_and_in_the_static_view(saved):
    program = acoviz.parse(TWO_LOADS.replace("1.0", f"1.0 ; {MARKUP}"), target="gfx900")
    explorer = acoviz.explore(replace(program, name=MARKUP, file=MARKUP, notes=(MARKUP,)))
    explorer.break_when(bool, name=MARKUP[-20:])
    page, static = saved(explorer), Page(explorer._repr_mimebundle_()[0]["text/html"])
    assert page.texts["title"].startswith(MARKUP)
    assert page.data["traits"]["breakpoints"][0]["predicate"] == MARKUP[-20:]
    assert [tag for tag, _ in page.tags].count("script") == 2
    assert "img" not in dict(page.tags + static.tags)


@pytest.mark.parametrize(("text", "first_pass"), [(TWO_LOADS, "insert_waitcnt"), (RACE, "Waits")])
def test_view_runs_bare_code_and_checks_finished_code(view, tmp_path, text, first_pass):
    assert view(text).exit_code == 0
    assert Page((tmp_path / "page.html").read_text("utf-8")).chunks["0/0/scene"]["passes"][0]["name"] == first_pass


def test_view_never_replaces_its_input(view, tmp_path):
    assert view(TWO_LOADS, "in.s").exit_code == 2
    assert (tmp_path / "in.s").read_text() == TWO_LOADS


@pytest.mark.parametrize("complete", [False, True])
def test_a_large_programs_page_says_why_no_wait_is_needed_only_if_complete(view, monkeypatch, complete):
    monkeypatch.setattr("acoviz.views.explorer.chunks.MOST_EXPLAINED", 3)
    chunks = Page(view(TWO_LOADS, "-", *["--complete"] * complete).stdout).chunks
    said = " ".join(reason["text"] for key, why in chunks.items() if "/why/" in key for reason in why["reasons"])
    assert "line 4 reads v1" in said
    assert chunks["0/0/scene"]["complete"] == ("Line 3 needs no wait" in said) == complete


def test_workers_write_the_same_page(view, monkeypatch):
    alone = view(LOOP, "-").stdout
    monkeypatch.setattr("acoviz.widgets.page._WORTH_WORKERS", 1)
    monkeypatch.setattr("acoviz.widgets.page.core_count", lambda: 2)
    assert view(LOOP, "-").stdout == alone
    assert {"0/0/steps/0/0", "0/0/costs"} <= Page(alone).chunks.keys()
