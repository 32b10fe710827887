"""Silencing, `without=`, `rules=`, and many programs at once."""

import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import acoviz
from acoviz.hazards import GFX9, Hazard, Rule, checks, nops
from tests.check.helpers import IDLE, LOAD, USE, brief, faults, kernel, kernel_text

HAZARD = "v_rcp_f32 v2, v3", "v_mul_f32 v4, v2, v2"


@pytest.mark.parametrize(
    ("lines", "name"),
    [
        ((LOAD, USE), "read-after-load"),
        ((LOAD, USE), "missing-wait"),
        (HAZARD, "transwritethenvalu"),
        (HAZARD, "hazard"),
        ((IDLE, "s_waitcnt vmcnt(0)"), "waits-for-nothing"),
        ((IDLE, "s_waitcnt vmcnt(0)"), "needless-wait"),
    ],
)
def test_a_rule_or_kind_is_silenced_by_name(lines, name):
    def program(first="", second=""):
        return kernel(lines[0] + first, lines[1] + second, target="gfx942")

    comment = f" ; acoviz: ignore write-after-read, {name}"
    assert len(acoviz.check(program(first=comment)).findings) == 1
    assert len(acoviz.check(program(second=" // acoviz: ignore write-after-read")).findings) == 1
    assert not acoviz.check(program(second=comment)).findings
    assert not acoviz.fix(program(second=comment)).inserted
    assert not acoviz.check(program(), without=[name]).findings


def test_a_comment_silences_its_own_line_only():
    assert brief(faults(kernel(LOAD, f"{USE} ; acoviz: ignore read-after-load", USE))) == [
        (3, "error", "read-after-load")
    ]


def test_a_name_that_is_no_rule_is_told():
    assert acoviz.check(kernel(f"{IDLE} ; acoviz: ignore raw")).notes == ("line 1: there is no rule 'raw' to ignore",)
    with pytest.raises(acoviz.AcovizError, match="read-after-load"):
        acoviz.check(kernel(IDLE), without="read-after-lod")


def test_what_is_not_finished_code_is_refused():
    with pytest.raises(acoviz.AcovizError, match="only finished code"):
        acoviz.check(acoviz.example("saxpy", stage="ssa"))
    for call in acoviz.check, acoviz.fix:
        with pytest.raises(acoviz.AcovizError, match=r"\.result"):
            call(acoviz.run(kernel(IDLE)))


@pytest.fixture
def folder(tmp_path):
    for name, text in {"=a.s": kernel_text(LOAD, USE), "b.s": "Dear reader,", "c.s": kernel_text(IDLE)}.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_many_programs_give_the_same_however_the_work_is_split(folder):
    alone = acoviz.check(folder, target="gfx90a")
    assert [brief(verdict.findings) for verdict in alone] == [[(2, "error", "read-after-load")], []]
    assert [error.file for error in alone.errors] == [str(folder / "b.s")]
    with ThreadPoolExecutor(2) as threads:
        for workers in {"executor": threads}, {"jobs": 2}:
            assert acoviz.check(folder, target="gfx90a", **workers).to_json() == alone.to_json()


def test_a_rule_of_ones_own_reaches_the_workers():
    class NoMoves(Rule):
        generations = (GFX9,)

        @checks("v_mov_b32")
        def move(self, instruction, past):
            return Hazard(nops(1), (), "moves")

    verdicts = acoviz.check([kernel(IDLE), kernel("s_nop 0")], rules=NoMoves, jobs=2)
    assert brief(verdicts.findings) == [(1, "error", "NoMoves")]


def test_findings_export_as_a_table(folder, monkeypatch):
    monkeypatch.chdir(folder)
    verdicts = acoviz.check(["=a.s"], target="gfx90a")
    (row,) = json.loads(verdicts.to_json())["rows"]
    assert (row["path"], row["edits"]) == ([1, 2], [{"action": "insert", "line": 2, "text": "s_waitcnt vmcnt(0)"}])
    (row,) = csv.DictReader(io.StringIO(verdicts.to_csv()))
    assert (row["file"], row["path"], row["edits"]) == ("'=a.s", "1 2", "insert `s_waitcnt vmcnt(0)` before line 2")
    pytest.importorskip("pandas")
    assert verdicts.to_dataframe()[["line", "rule"]].to_numpy().tolist() == [[2, "read-after-load"]]
