"""Earlier versions wrote the JSON files in `stored/`, from the two programs beside them. Never remake them."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import acoviz
from acoviz.cli import main

STORED = Path(__file__).parent / "stored"
SENTENCES = "message", "notes"
"""For people. They may be reworded."""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


def assert_holds(today, stored, where=""):
    """Later releases may add keys."""
    assert type(today) is type(stored), where
    if isinstance(stored, dict):
        for key in stored:
            assert type(today[key]) is type(stored[key]), f"{where}.{key}"
            if key not in SENTENCES:
                assert_holds(today[key], stored[key], f"{where}.{key}")
    elif isinstance(stored, list):
        for index, pair in enumerate(zip(today, stored, strict=True)):
            assert_holds(*pair, f"{where}[{index}]")
    else:
        assert today == stored, where


@pytest.mark.parametrize("command", ["check before.s", "stats before.s after.s", "compare before.s after.s"])
def test_json_is_still_written_as_it_was(command):
    name, *files = command.split()
    stored = json.loads(Path(f"{name}-1.json").read_text())
    assert (stored["format"], stored["version"], bool(stored["rows"])) == (f"acoviz-{name}", 1, True)
    assert_holds(json.loads(CliRunner().invoke(main, [name, *files, "--format", "json"]).stdout), stored)


def test_csv_has_the_columns_of_json():
    verdicts = acoviz.check("before.s")
    assert verdicts.to_csv().splitlines()[0].split(",") == list(json.loads(verdicts.to_json())["rows"][0])


@pytest.mark.parametrize("baseline", ["check-1.json", "baseline-1.json"])
def test_what_was_stored_serves_as_a_baseline(baseline):
    text = Path("before.s").read_text()
    Path("before.s").write_text(
        "\n\n" + text.replace("\ts_endpgm", "\tds_read_b32 v2, v0\n\tv_mov_b32 v3, v2\n\ts_endpgm")
    )
    (verdict,) = acoviz.check("before.s", baseline=baseline)
    assert ([each.instruction.text for each in verdict.findings], len(verdict.known)) == (["v_mov_b32 v3, v2"], 4)


def test_fingerprints_stay_the_same_from_release_to_release():
    fingerprints = [each.fingerprint for each in acoviz.check("before.s").findings]
    assert fingerprints == ["ef6444c692cd6d73", "efa9853f6e8f2dd6", "e71801a16b53c73a", "eb3ea8ab41546783"]
