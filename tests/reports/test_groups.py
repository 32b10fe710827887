"""Groups, exposure, source lines, and reports that fit on a few screens."""

import json
import re

import pytest
from click.testing import CliRunner

import acoviz
from acoviz.checker.checker import Checker
from acoviz.checker.reports.descriptions import TITLES
from acoviz.checker.reports.findings import KINDS
from acoviz.cli import main
from acoviz.hazards.engine.choosing import built_in
from tests.check.helpers import IDLE, LOAD, USE, fragment, kernel, kernel_text, text_of

READ, HAZARD = "ds_read_b32 v1, v8", ("v_rcp_f32 v2, v3", "v_mul_f32 v4, v2, v2")
EXPERT_MODE = "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2"
DOUBTFUL = "s_mov_b64 exec, s[4:5]", LOAD, "s_mov_b64 exec, s[6:7]", USE
LOADS = [f"global_load_{size} v1, v[8:9], off" for size in ("dword", "ubyte", "sbyte", "ushort", "sshort")]
LOADS += [f"ds_read_{size} v1, v8" for size in ("b32", "u8", "i8", "u16", "i16")]
USES = [f"v_{op}_{kind} v5, v1, v1" for op in ("min", "max") for kind in ("f32", "f16", "u32", "i32", "u16", "i16")]
USES += [f"v_{op}_b32 v5, v1, v1" for op in ("and", "or", "xor", "lshlrev")]
MANY_CAUSES = [line for load in LOADS for use in USES for line in (load, use)]


def run_check(*arguments, text=None):
    return CliRunner().invoke(main, ["check", "-t", "gfx942", *arguments], input=text, catch_exceptions=False)


def test_an_unrolled_loop_is_one_group_and_errors_come_first():
    unrolled = [line for n in range(10, 20) for line in (f"ds_read_b32 v{n}, v8", f"v_mov_b32 v5, v{n}")]
    report = acoviz.check(kernel("s_waitcnt vmcnt(0)", *unrolled, LOAD, USE, *HAZARD, *DOUBTFUL, target="gfx942"))
    assert [(group.severity, group.rule, len(group.findings)) for group in report.groups] == [
        ("error", "read-after-load", 1),
        ("error", "read-after-load", 10),
        ("error", "TransWriteThenVALU", 1),
        ("warning", "read-after-load", 1),
        ("note", "waits-for-nothing", 1),
    ]
    assert sorted(id(each) for group in report.groups for each in group.findings) == sorted(map(id, report.findings))
    assert "All 10 are in .findings, at lines 3, 5, " in repr(report.groups[1])


@pytest.mark.parametrize(
    ("load", "distance", "fails"),
    [
        (LOAD, 3, "at once"),
        (LOAD, 75, "at times"),
        (LOAD, 300, "under memory pressure"),
        (READ, 5, "at once"),
        (READ, 50, "under memory pressure"),
    ],
)
def test_exposure_follows_the_distance_and_the_kind_of_load(load, distance, fails):
    (finding,) = acoviz.check(kernel(load, *[IDLE] * (distance - 1), USE)).findings
    assert (finding.exposure.distance, finding.exposure.fails) == (distance, fails)
    assert f"{distance} instructions and ~{4 * distance:,} cycles after the load" in finding._repr_html_()


def test_distance_is_counted_along_the_branches():
    skipping = fragment(LOAD, "s_cbranch_scc1 over", *[IDLE] * 400, "over:", IDLE, USE)
    around = fragment("loop:", IDLE, USE, *[IDLE] * 400, LOAD, IDLE, "s_cbranch_scc1 loop")
    assert [acoviz.check(each).findings[0].exposure.distance for each in (skipping, around)] == [3, 4]


def test_the_most_exposed_fault_stands_for_its_group_and_ranks_it():
    far, near = [*[IDLE] * 400, USE], [IDLE, USE]
    report = acoviz.check(kernel(READ, *far, LOAD, *far, LOAD, *near))
    assert [group.example.line for group in report.groups] == [807, 402]


@pytest.mark.parametrize(
    ("target", "lines", "rule"),
    [
        ("gfx90a", ["ds_write_b32 v1, v2", "s_barrier"], "lds-write-at-barrier"),
        ("gfx1200", [EXPERT_MODE, "v_mov_b32 v2, 0", "ds_store_b32 v1, v2"], "use-after-valu"),
    ],
)
def test_no_exposure_is_claimed_where_no_load_is_raced(target, lines, rule):
    (finding,) = acoviz.check(kernel(*lines, target=target)).findings
    assert (finding.rule, finding.exposure) == (rule, None)


def test_each_rule_is_explained_once_however_many_errors_come_first():
    text = run_check("-", "--group", text=kernel_text(*MANY_CAUSES, *DOUBTFUL, *HAZARD)).stdout
    assert "TransWriteThenVALU needs 1 wait state" in text
    assert "This is not certain" in text
    assert len(text.splitlines()) <= 150


def test_grouped_text_fits_in_150_lines_and_accounts_for_every_finding():
    text = kernel_text(*MANY_CAUSES, *MANY_CAUSES)
    lines = run_check("-", "--group", text=text).stdout.splitlines()
    assert 100 < len(lines) <= 150
    assert "--no-group" in lines[-2]
    shown = sum(": error: " in line for line in lines)
    assert f"... and {160 - shown} more groups: {320 - 2 * shown} errors of read-after-load" in lines
    assert run_check("-", text=text).stdout.count(": error: ") == 320
    assert len(json.loads(run_check("-", "--group", "--format", "json", text=text).stdout)["rows"]) == 320


def test_a_group_takes_in_all_files(tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.s").write_text(kernel_text(LOAD, USE, LOAD, USE))
    text = run_check(str(tmp_path), "--group").stdout
    assert text.count(": error: ") == 1
    assert f"  1 more like it, at line 4\n  4 more in 2 other files: {tmp_path}/b.s:2, {tmp_path}/c.s:2\n" in text


def test_the_notebook_report_reaches_every_group():
    report = acoviz.check(kernel(*MANY_CAUSES, *MANY_CAUSES, *DOUBTFUL))
    assert {int(index) for index in re.findall(r"\.groups\[(\d+)\]", report._repr_html_())} >= set(range(160))
    assert len(repr(report).splitlines()) <= 150
    assert re.findall(r"<details[^>]*?( open)?>", report._repr_html_()) == [" open", ""]


def test_only_filters_by_severity_and_rule_and_never_calls_the_rest_clean():
    report = acoviz.check(kernel(LOAD, USE, *HAZARD, *DOUBTFUL, target="gfx942"))
    assert [each.line for each in report.only("error").findings] == [2, 4]
    assert [each.line for each in report.only(rule="Read-After-Load").findings] == [2, 8]
    assert [each.line for each in report.verdict.only(["error", "note"], "hazard").findings] == [4]
    assert repr(report.only("note")).startswith("k: 2 errors, 1 warning; of these, not shown: 2 errors, 1 warning")
    assert "Not checked" not in repr(report.only("note"))
    for wrong in {"severity": "fatal"}, {"rule": "read-after-lod"}:
        with pytest.raises(acoviz.AcovizError):
            report.only(**wrong)


def test_a_clean_report_says_what_was_not_checked_and_what_to_try():
    report, printed = acoviz.check(kernel(IDLE), without="hazard"), run_check("-", text=kernel_text(IDLE)).stdout
    assert re.search(r"\nNot checked: .* Switched off: hazard\.\n.*force_waits=", repr(report))
    assert re.fullmatch(r"Not checked: .*\n.*--force-waits.*\nChecked 1 program: no findings\.\n", printed)
    assert "Not checked" not in repr(acoviz.check(kernel(LOAD, USE)))
    assert "Not checked" in repr(acoviz.check(kernel(*DOUBTFUL)))
    assert "See also the notes" in run_check("-", text=kernel_text("v_frob_b32 v1, v2")).stdout


def test_what_was_refused_is_never_headed_no_findings(tmp_path):
    (tmp_path / "good.s").write_text(kernel_text(IDLE))
    (tmp_path / "prose.s").write_text("Dear reader,")
    shown = [repr(acoviz.check(each, target="gfx942")) for each in (tmp_path, tmp_path / "prose.s")]
    for text in *shown, run_check(str(tmp_path)).stdout:
        assert "1 input could not be checked" in text.splitlines()[0]
        assert "no findings" not in text


WITH_SOURCE = text_of(
    '\t.file\t1 "src" "gemm.hip"', "\t.loc\t1 7 0", ";;#ASMSTART", LOAD, ";;#ASMEND", "\t.loc\t1 9 0", f"  {USE}"
)


def test_a_finding_shows_its_source_line_and_marks_inline_assembly():
    (finding,) = acoviz.check(acoviz.parse(WITH_SOURCE, "gfx942")).findings
    assert (finding.source.file, finding.source.line) == ("src/gemm.hip", 9)
    origin = "source: src/gemm.hip:9", "line 4 is from src/gemm.hip:7", "inline assembly: line 4"
    for text in finding._repr_html_(), run_check("-", text=WITH_SOURCE).stdout:
        assert all(each in text.lower() for each in origin)
    (row,) = json.loads(run_check("-", "--format", "json", text=WITH_SOURCE).stdout)["rows"]
    assert row["source"] == {"file": "src/gemm.hip", "line": 9}


def test_sarif_points_at_the_source_and_has_what_github_asks_for():
    (run,) = json.loads(run_check("-", "--format", "sarif", text=WITH_SOURCE).stdout)["runs"]
    (rule,), (result,) = run["tool"]["driver"]["rules"], run["results"]
    assert all(rule[field]["text"] for field in ("shortDescription", "fullDescription", "help"))
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("src/gemm.hip", 9)
    assert place["region"].keys() == {"startLine", "startColumn", "endLine", "endColumn"}
    assert [each["physicalLocation"]["region"]["startLine"] for each in result["relatedLocations"]] == [7, 7]
    assert result["ruleIndex"] == 0


def test_sarif_fingerprints_are_distinct_and_survive_a_shift():
    def fingerprints(*lines):
        results = json.loads(acoviz.check([kernel(*lines)]).to_sarif())["runs"][0]["results"]
        return [each["partialFingerprints"]["acoviz/v1"] for each in results]

    before = fingerprints(LOAD, USE, LOAD, USE)
    assert len(set(before)) == 2
    assert fingerprints(IDLE, LOAD, IDLE, USE, IDLE, LOAD, USE) == before


def test_sarif_describes_every_rule_in_its_own_words():
    assert set(Checker()._names()) - {*KINDS, *built_in()} <= TITLES.keys()
    programs = [kernel("s_barrier_wait -1", target="gfx1200"), kernel(*HAZARD, target="gfx942")]
    (run,) = json.loads(acoviz.check(programs).to_sarif())["runs"]
    hazard, barrier = run["tool"]["driver"]["rules"]
    assert barrier["shortDescription"]["text"] == "A barrier's signal and wait do not pair"
    assert "transcendental" in hazard["fullDescription"]["text"]
    assert "Fix:" not in run["results"][0]["message"]["text"]
