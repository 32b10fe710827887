"""A report, a verdict and a list of verdicts answer to the same methods."""

import csv
import json

import pytest
from click.testing import CliRunner

import acoviz
from acoviz.cli import main
from tests.check.helpers import LOAD, USE, kernel_text

TEXT = '// target: gfx90a\n.file 1 "=k.hip"\n' + kernel_text(LOAD, ".loc 1 7", USE, "s_waitcnt lgkmcnt(0)")


@pytest.fixture(params=[acoviz.Report, acoviz.Verdict, acoviz.Verdicts])
def result(request):
    program = acoviz.parse(TEXT)
    results = acoviz.check(program), acoviz.check([program])[0], acoviz.check([program])
    return next(each for each in results if isinstance(each, request.param))


def test_only_still_counts_what_it_hides(result):
    notes = result.only("note")
    assert [each.severity for each in (*notes.findings, *notes.hidden)] == ["note", "error"]
    assert "1 error, 1 note; of these, not shown: 1 error" in repr(notes)
    assert "Not checked" not in repr(result.only("warning"))
    with pytest.raises(acoviz.AcovizError, match="no finding is of the rule 'read-after-lod'"):
        result.only(rule="read-after-lod")


def test_each_is_saved_in_each_format(result, tmp_path):
    for suffix in "json", "csv", "sarif":
        result.only("error").save(tmp_path / f"out.{suffix}")
    stored = json.loads((tmp_path / "out.json").read_text())
    assert ([row["rule"] for row in stored["rows"]], stored["hidden"]) == (["read-after-load"], 1)
    assert [row["source"] for row in csv.DictReader((tmp_path / "out.csv").read_text().splitlines())] == ["'=k.hip:7"]
    (alert,) = json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["results"]
    assert list(alert["partialFingerprints"]) == ["acoviz/v1"]


def test_each_writes_a_baseline_of_all_that_was_found(result, tmp_path):
    result.only("note").write_baseline(tmp_path / "known.json")
    again = acoviz.check(acoviz.parse(TEXT), baseline=tmp_path / "known.json")
    assert (again.findings, len(again.known)) == ((), 2)


def test_min_severity_only_counts_the_rest():
    run = CliRunner().invoke(main, ["check", "-", "--min-severity", "warning"], input=TEXT)
    assert (run.exit_code, "note:" in run.stdout) == (1, False)
    assert run.stdout.endswith("1 error, 1 note; of these, not shown: 1 note.\n")


@pytest.mark.parametrize(
    "ask",
    [acoviz.run, acoviz.strip, acoviz.stalls, acoviz.fix, lambda each: each.cfg(), lambda e: acoviz.check(e).why(3)],
)
def test_a_list_of_one_program_says_what_to_do(ask):
    with pytest.raises(acoviz.AcovizError, match=r"\[0\]"):
        ask(acoviz.Programs([acoviz.parse(TEXT)]))
