"""The exact figures and fields of what reports are made from."""

import json
import shutil
import warnings
from contextlib import nullcontext
from pathlib import Path

import pytest

import acoviz
from tests.check.helpers import IDLE, LOAD, USE, fragment, kernel, kernel_text

SCALAR, LDS = ("s_load_dword s4, s[0:1], 0", "v_mov_b32 v5, s4"), ("ds_read_b32 v1, v0", USE)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, *lines):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(kernel_text(*lines) + "// target: gfx90a\n")
    return name


@pytest.mark.parametrize("pair", [LDS, SCALAR, (LOAD, USE)])
def test_exposure_is_the_time_to_the_use_as_a_share_of_the_access(pair):
    def exposure(distance):
        return acoviz.check(kernel(pair[0], *[IDLE] * (distance - 1), pair[1])).findings[0].exposure

    span = round(1 / exposure(1).slack)
    distances = span // 3, span, 3 * span
    found = [exposure(each) for each in distances]
    assert [(each.distance, each.cycles) for each in found] == [(n, 4 * n) for n in distances]
    assert [each.fails for each in found] == ["at once", "at times", "under memory pressure"]


@pytest.mark.parametrize(
    "between",
    [
        ["v_mfma_f32_32x32x8f16 a[0:15], v[10:11], v[12:13], a[0:15]"] * 10,
        ["s_load_dword s8, s[0:1], 0x0", "s_waitcnt lgkmcnt(0)"] * 2,
    ],
)
def test_a_few_slow_instructions_count_for_their_time(between):
    assert acoviz.check(kernel(LOAD, *between, USE)).findings[0].exposure.fails != "at once"


def test_a_hazard_ranks_between_the_loads_that_fail_at_once_and_the_others():
    late = "ds_read_b32 v2, v0", *[IDLE] * 12, "v_mov_b32 v5, v2"
    hazard = "v_readfirstlane_b32 s0, v0", "v_readlane_b32 s1, v9, s0"
    groups = acoviz.check(kernel(*late, *hazard, LOAD, *[IDLE] * 20, USE)).groups
    assert [group.example.line for group in groups] == [38, 16, 14]


def regions(locations):
    return [each["physicalLocation"]["region"] for each in locations]


def test_sarif_marks_the_instruction_itself_and_numbers_findings_that_are_alike():
    (run,) = json.loads(acoviz.check([write("k.s", LOAD, f"  {USE}", LOAD, USE)], target="gfx90a").to_sarif())["runs"]
    first, second = run["results"]
    assert regions(first["locations"]) == [{"startLine": 2, "startColumn": 3, "endLine": 2, "endColumn": 3 + len(USE)}]
    assert [(each["id"], *regions([each])) for each in first["relatedLocations"]] == [(0, {"startLine": 1})]
    steps = first["codeFlows"][0]["threadFlows"][0]["locations"]
    assert regions(step["location"] for step in steps) == [{"startLine": 1}, {"startLine": 2}]
    assert " Fix: insert `s_waitcnt vmcnt(0)` before line 2. It comes 1 instruction and" in first["message"]["text"]
    assert [each["partialFingerprints"]["acoviz/v1"][-2:] for each in (first, second)] == [":1", ":2"]
    assert run["invocations"][0]["executionSuccessful"]


def test_sarif_marks_a_whole_line_of_source():
    text = kernel_text(LOAD, '.file 1 "k.hip"', ".loc 1 30 0", USE)
    Path("k.s").write_text(text)
    (result,) = json.loads(acoviz.check(["k.s"], target="gfx90a").to_sarif())["runs"][0]["results"]
    assert regions(result["locations"]) == [{"startLine": 30, "startColumn": 1, "endLine": 31, "endColumn": 1}]


def test_a_rule_in_sarif_has_the_level_of_its_worst_finding():
    lines = LOAD, USE, "s_mov_b64 exec, s[4:5]", LOAD, "s_mov_b64 exec, s[6:7]", USE
    (run,) = json.loads(acoviz.check([write("k.s", *lines)], target="gfx90a").to_sarif())["runs"]
    assert [each["level"] for each in run["results"]] == ["error", "warning"]
    assert [rule["defaultConfiguration"]["level"] for rule in run["tool"]["driver"]["rules"]] == ["error"]


def new_lines(file):
    return [each.line for each in acoviz.check([file], target="gfx90a", baseline="known.json").findings]


def test_a_baseline_lends_the_file_whose_path_ends_most_alike():
    acoviz.check([write("old/a/k.s", LOAD, USE), write("old/b/k.s", IDLE)], target="gfx90a").save("known.json")
    shutil.rmtree("old")
    assert [new_lines(write(f"new/deeper/{name}/k.s", LOAD, USE)) for name in "ab"] == [[], [2]]


def test_findings_that_pair_by_no_shift_are_still_paired_in_order():
    doubtful = LOAD, "s_mov_b64 exec, s[6:7]", USE, "s_waitcnt vmcnt(0)", USE
    acoviz.check([write("k.s", *doubtful, LOAD, USE, LOAD, USE)], target="gfx90a").save("known.json")
    assert new_lines(write("k.s", *doubtful, *doubtful, *doubtful, *doubtful)) == [18]


def test_a_baseline_says_once_that_it_lends_a_path_and_never_for_plain_text():
    acoviz.check([write("old/k.s", LOAD, USE), write("old/l.s", LOAD, USE)], target="gfx90a").save("known.json")
    shutil.rmtree("old")
    moved = [write(f"new/{name}.s", LOAD, USE) for name in "kl"]
    assert len(acoviz.check(moved, target="gfx90a", baseline="known.json").notes) == 1
    report = acoviz.check(kernel(LOAD, USE), baseline="known.json")
    assert (report.findings, len(report.known), report.notes) == ((), 1, ())


def fixed(*lines, target="gfx90a", **options):
    return [each.text for each in acoviz.fix(fragment(*lines, target=target), **options).result.instructions]


@pytest.mark.parametrize(
    ("target", "present", "expected"),
    [("gfx942", 12, ["s_nop 12", "s_nop 4"]), ("gfx90a", 3, ["s_nop 3", "s_nop 13"])],
)
def test_a_nop_is_not_lengthened_beyond_its_field(target, present, expected):
    doubles = "v_mfma_f64_16x16x4f64 v[0:7], v[8:9], v[10:11], 0"
    assert fixed(doubles, f"s_nop {present}", "ds_write_b32 v20, v0", target=target)[1:-1] == expected


@pytest.mark.parametrize(("others", "expected"), [(1, ["s_nop 0", "s_nop 15"]), (2, ["s_nop 15"])])
def test_the_longest_nop_has_16_wait_states(others, expected):
    lines = "v_mfma_f64_16x16x4f64 v[0:7], v[8:9], v[10:11], 0", *["s_mov_b32 s0, 0"] * others, "s_nop 0"
    assert fixed(*lines, "ds_write_b32 v20, v0")[1 + others : -1] == expected


def test_a_nop_at_the_start_of_a_block_is_lengthened():
    lines = "v_readfirstlane_b32 s0, v0", "s_branch a", "a:", "s_nop 0", "v_readlane_b32 s1, v9, s0"
    assert fixed(*lines, target="gfx900")[2:-1] == ["s_nop 2"]


def test_a_clause_after_the_consumer_is_left_alone():
    scalars = "s_load_dword s4, s[0:1], 0", "s_mov_b32 s5, s4", "s_clause 0x1"
    assert fixed(*scalars, target="gfx1030") == [scalars[0], "s_waitcnt lgkmcnt(0)", *scalars[1:]]


@pytest.mark.parametrize(("ahead", "clause"), [(2, "s_clause 0x1"), (63, "s_clause 0x3e"), (64, "s_clause 0x3f")])
def test_a_clause_ends_before_a_wait_however_long_it_is(ahead, clause):
    members = ["global_store_dword v[8:9], v6, off"] * ahead
    assert fixed(LOAD, "s_clause 0x3f", *members, "global_store_dword v[8:9], v1, off", target="gfx1100")[1] == clause


@pytest.mark.parametrize(
    ("offset", "broken"),
    [("0x10", True), ("0xf", False), ("16", True), ("15", False), ("0xfffe", False), ("-2", False)],
)
def test_a_branch_by_number_is_broken_only_by_a_change_that_it_may_span(offset, broken):
    lines = IDLE, IDLE, f"s_call_b64 s[30:31], {offset}", LOAD, *[IDLE] * 15, USE
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        fixed(*lines)
    assert len(seen) == broken


@pytest.mark.parametrize(("offset", "broken"), [("-2", False), ("-3", True), ("0xfffd", True)])
def test_a_branch_backwards_likewise(offset, broken):
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        fixed(LOAD, USE, IDLE, f"s_call_b64 s[30:31], {offset}")
    assert len(seen) == broken


@pytest.mark.parametrize(
    ("step", "between", "broken"),
    [
        ("s_add_u32 s4, s4, 80", 0, True),
        ("s_add_u32 s4, s4, 12", 0, True),
        ("s_add_u32 s4, s4, 8", 0, False),
        ("s_sub_u32 s4, s4, 80", 0, False),
        ("s_add_u32 s4, s4, s9", 0, True),
        ("s_add_u32 s4, s4, 400", 15, True),
        ("s_add_u32 s4, s4, 400", 16, False),
        ("s_add_u32 s4, s4, data@rel32@lo+4", 0, False),
    ],
)
def test_an_address_from_the_pc_is_refused_where_the_repair_moves_its_target(step, between, broken):
    lines = "s_getpc_b64 s[4:5]", *[IDLE] * between, step, LOAD, IDLE, USE
    with pytest.raises(acoviz.AcovizError, match="counts bytes") if broken else nullcontext():
        assert "s_waitcnt vmcnt(0)" in fixed(*lines)


@pytest.mark.parametrize("lines", [(0, 2), (3, 2), (1, 2, 3), range(1, 5, 2), range(2, 2), 5])
def test_what_is_no_range_of_lines(lines):
    with pytest.raises(acoviz.AcovizError, match="no range of lines"):
        fixed(LOAD, IDLE, force_waits=lines)


@pytest.mark.parametrize("lines", [(2, 2), range(2, 3)])
def test_a_range_of_one_line(lines):
    names = [text.split()[0] for text in fixed(IDLE, LOAD, IDLE, IDLE, force_waits=lines)]
    assert names == ["v_mov_b32", "s_waitcnt", "global_load_dword", "s_waitcnt", "v_mov_b32", "v_mov_b32"]


def test_the_warning_about_a_branch_points_at_the_call_of_fix():
    with pytest.warns(Warning, match="use labels") as seen:
        acoviz.fix(fragment("s_call_b64 s[30:31], 9", LOAD, USE))
    assert seen[0].filename == __file__


@pytest.mark.parametrize(("first_release", "new"), [(True, []), (False, [2])])
def test_only_a_baseline_of_the_first_release_may_have_the_programs_name_wrong(first_release, new):
    report = json.loads(acoviz.check([write("k.s", LOAD, USE)], target="gfx90a").to_json())
    report["rows"][0]["name"] = "a_label"
    if first_release:
        del report["rows"][0]["fingerprint"]
    Path("known.json").write_text(json.dumps(report))
    assert new_lines("k.s") == new


def test_a_branch_that_does_not_use_the_pc_says_nothing_of_where_the_address_points():
    lines = "s_getpc_b64 s[4:5]", "s_add_u32 s4, s4, 80", "s_cbranch_scc0 a", "a:", LOAD, USE
    with pytest.raises(acoviz.AcovizError, match="counts bytes"):
        fixed(*lines)


def test_the_last_symbol_that_is_added_to_the_pc_decides():
    low, high = "s_add_u32 s4, s4, f@rel32@lo+4", "s_addc_u32 s5, s5, f@rel32@hi+28"
    with pytest.raises(acoviz.AcovizError, match="counts bytes"):
        fixed("s_getpc_b64 s[4:5]", low, LOAD, USE, IDLE, high)
