import gzip
import os
import pickle
from pathlib import Path

import pytest
from click.testing import CliRunner

import acoviz
from acoviz.batch import cache
from acoviz.checker.checker import Checker
from acoviz.cli import main
from tests.check.helpers import IDLE, LOAD, USE, kernel_text, needs_llvm


@pytest.fixture
def checked(tmp_path, monkeypatch):
    """The files that were really checked."""
    monkeypatch.chdir(tmp_path)
    Path("a.s").write_text(kernel_text(LOAD, USE))
    Path("b.s").write_text(kernel_text(IDLE))
    files, verdict = [], Checker.verdict
    monkeypatch.setattr(Checker, "verdict", lambda self, program: files.append(program.file) or verdict(self, program))
    return files


def report(**options):
    return acoviz.check(".", **{"target": "gfx90a", "cache": True, **options}).to_json()


def test_only_what_has_changed_is_checked_again(checked):
    assert report() == report()
    before = Path("a.s").stat()
    Path("a.s").write_text(kernel_text(LOAD, USE.replace("v1", "v2")))
    os.utime("a.s", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert '"rows": []' in report()
    assert checked == ["a.s", "b.s", "a.s"]


@pytest.mark.parametrize("options", [{"target": "gfx942"}, {"without": "missing-wait"}, {"workgroup_size": 64}])
def test_other_options_give_other_results(checked, options):
    report()
    assert report(**options) == report(**options, cache=False)
    assert len(checked) == 6


def test_another_version_of_the_code_starts_afresh(checked, tmp_path, monkeypatch):
    package = tmp_path / ".package"
    package.mkdir()
    monkeypatch.setattr(cache, "_PACKAGE", package)
    for code in "one", "one", "two":
        (package / "rules.py").write_text(code)
        report()
    assert len(checked) == 4


@pytest.mark.parametrize(
    "damaged",
    [
        lambda own, other: b"",
        lambda own, other: own[:-1],
        lambda own, other: own[:-9] + bytes([own[-9] ^ 1]) + own[-8:],
        lambda own, other: gzip.compress(b'[["Popen", "true"]]'),
        lambda own, other: pickle.dumps([]),
        lambda own, other: other,
    ],
)
def test_a_damaged_entry_is_ignored_and_replaced(checked, own_cache, damaged):
    wanted = report()
    entries = {path: path.read_bytes() for path in own_cache.iterdir()}
    for (path, own), other in zip(entries.items(), reversed(entries.values()), strict=True):
        path.write_bytes(damaged(own, other))
    assert [report(), report()] == [wanted, wanted]
    assert len(checked) == 4


def test_an_entry_gives_back_every_field_of_every_kind_of_finding(checked):
    Path("a.s").write_text((Path(__file__).parents[1] / "reports/stored/before.s").read_text())
    fresh, kept = (acoviz.check("a.s", cache=True) for _ in range(2))
    assert (checked, {each.kind for each in kept.findings}) == (["a.s"], {"missing-wait", "hazard", "needless-wait"})
    assert (kept, repr(kept[0]), kept.to_sarif()) == (fresh, repr(fresh[0]), fresh.to_sarif())


def test_a_cache_that_cannot_be_written_costs_only_time(checked):
    assert report(cache="a.s/cache") == report(cache=False)


def test_errors_and_warnings_are_given_every_time(checked):
    log = Path(acoviz.example_log()).read_text()
    Path("cut.log").write_text(log[: len(log) * 9 // 10])
    Path("prose.s").write_text("Dear reader,")
    for _ in range(2):
        with pytest.warns(acoviz.AcovizWarning, match="cut off"):
            assert "prose.s" in str(acoviz.check(["cut.log", "prose.s"], target="gfx1100", cache=True).errors[-1])


def test_the_command_uses_it_unless_told_not_to(checked):
    for more in ["--no-cache"], [], [], ["--no-cache"], ["--cache-dir", ".other"]:
        assert CliRunner().invoke(main, ["check", "a.s", "-t", "gfx90a", *more]).exit_code == 1
    assert len(checked) == 4


def test_entries_that_go_unused_for_a_month_are_dropped(checked, own_cache):
    report()
    (own_cache / "mine.results").touch()
    for path in own_cache.iterdir():
        os.utime(path, (0, 0))
    Path("a.s").write_text(kernel_text(IDLE, IDLE))
    report()
    assert len(list(own_cache.iterdir())) == 3
    assert (own_cache / "mine.results").exists()


@needs_llvm
def test_a_file_with_macros_is_kept_unless_it_includes_another(checked):
    Path("a.s").write_text(f".rept 2\n{IDLE}\n.endr\n")
    Path("b.s").write_text(f'{LOAD}\n.include "use.inc"\n')
    for use, is_clean in (IDLE, True), (USE, False):
        Path("use.inc").write_text(f"{use}\n")
        assert ('"rows": []' in report()) == is_clean
    assert checked == ["a.s", "b.s", "b.s"]
