import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import acoviz
from acoviz.cli import main
from tests.check.helpers import IDLE, LOAD, LOAD_2, USE, USE_2, kernel_text

HEAD = "// target: gfx90a\n"
FAULT, OTHER_FAULT, SOUND = (LOAD, USE), (LOAD_2, USE_2), (LOAD, "s_waitcnt vmcnt(0)", USE)
DOUBTFUL = "s_mov_b64 exec, s[4:5]", LOAD, "s_mov_b64 exec, s[6:7]", USE


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, *lines):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(HEAD + kernel_text(*lines))


def accept(*files, form="own"):
    verdicts = acoviz.check(files)
    if form == "own":
        return verdicts.write_baseline("known.json")
    report = json.loads(verdicts.to_json())
    if form == "earliest report":
        del report["files"], report["covered"]
        for row in report["rows"]:
            del row["fingerprint"], row["branches"]
    return Path("known.json").write_text(json.dumps(report))


def new_lines(*files):
    return [finding.line for finding in acoviz.check(files, baseline="known.json").findings]


all_forms = pytest.mark.parametrize("form", ["own", "report", "earliest report"])
new_forms = pytest.mark.parametrize("form", ["own", "report"])


@all_forms
@pytest.mark.parametrize(
    ("after", "new"),
    [
        ([IDLE, IDLE, *FAULT, *SOUND, *FAULT, IDLE, *FAULT], []),
        ([LOAD, IDLE, "v_mov_b32   v5,  v1", *SOUND, *FAULT], []),
        ([*FAULT, *OTHER_FAULT, *SOUND, *FAULT, IDLE, *FAULT], [5]),
        ([*[IDLE] * 20, *FAULT, LOAD, IDLE, USE, *FAULT, IDLE, *FAULT], [26]),
        ([*FAULT, IDLE, IDLE, *FAULT, *SOUND, *FAULT, IDLE, *FAULT], [3]),
    ],
)
def test_only_what_is_new_is_reported_wherever_lines_have_gone(after, new, form):
    write("k.s", *FAULT, *SOUND, *FAULT, IDLE, *FAULT)
    accept("k.s", form=form)
    write("k.s", *after)
    assert new_lines("k.s") == new
    assert [each.line for each in acoviz.check(acoviz.load("k.s"), baseline="known.json").findings] == new


@all_forms
def test_a_warning_that_becomes_an_error_is_new_and_not_the_other_way(form):
    for before, after, new in (DOUBTFUL, FAULT, [3]), (FAULT, DOUBTFUL, []):
        write("k.s", *before)
        accept("k.s", form=form)
        write("k.s", *after)
        assert new_lines("k.s") == new


def test_the_same_use_of_another_load_is_new():
    write("k.s", *FAULT)
    accept("k.s")
    write("k.s", "ds_read_b32 v1, v8", USE)
    assert new_lines("k.s") == [3]


@all_forms
def test_the_same_fault_in_another_file_is_new(form):
    for name in "a/k.s", "b/k.s", "a/copy.s":
        write(name, *FAULT)
    accept("a/k.s", form=form)
    assert [len(each.findings) for each in acoviz.check(["a", "b"], baseline="known.json")] == [1, 0, 1]
    assert new_lines("b/k.s") == [3]
    shutil.rmtree("b")
    Path("a").rename("moved")
    assert [len(each.findings) for each in acoviz.check("moved", baseline="known.json")] == [1, 0]


@new_forms
def test_a_fault_that_leaves_its_rare_branch_is_new_and_not_the_other_way(form):
    rare = LOAD, "s_cbranch_scc1 over", "s_waitcnt vmcnt(0)", "over:", USE
    for before, after, new in (rare, FAULT, [3]), (FAULT, rare, []), (rare, (IDLE, *rare), []):
        write("k.s", *before)
        accept("k.s", form=form)
        write("k.s", *after)
        assert new_lines("k.s") == new


def test_the_file_is_sorted_and_stays_the_same_when_code_moves():
    write("b.s", *FAULT, *OTHER_FAULT, *FAULT, "s_waitcnt lgkmcnt(0)")
    write("a.s", *SOUND)
    accept("b.s", "a.s")
    before = Path("known.json").read_text()
    assert list(json.loads(before)["files"]) == ["a.s", "b.s"]
    write("b.s", IDLE, *FAULT, IDLE, *OTHER_FAULT, *FAULT, IDLE, "s_waitcnt lgkmcnt(0)")
    accept("a.s", Path("b.s").absolute())
    assert Path("known.json").read_text() == before
    assert new_lines("a.s", "b.s") == []


def test_the_command_accepts_all_that_it_finds_unless_an_input_is_bad():
    def status(*arguments):
        return CliRunner().invoke(main, ["check", *arguments], catch_exceptions=False).exit_code

    write("error.s", *FAULT)
    write("warning.s", *DOUBTFUL)
    accept("error.s")
    before = Path("known.json").read_text()
    assert (status(".", "absent.s", "--write-baseline", "known.json"), Path("known.json").read_text()) == (2, before)
    assert status(".", "--baseline", "known.json", "--write-baseline", "known.json", "--min-severity", "error") == 0
    assert status(".", "--baseline", "known.json", "--fail-on", "warning") == 0
    assert status(".", "--write-baseline", "error.s") == 2


def test_a_file_that_was_clean_does_not_borrow_from_its_namesake():
    write("a/k.s", *FAULT)
    write("b/k.s", *SOUND)
    accept("a", "b")
    write("b/k.s", *FAULT)
    assert new_lines("b") == [3]


@all_forms
def test_a_baseline_holds_in_another_checkout_and_after_a_rename(tmp_path, form):
    write("one/a/k.s", *FAULT)
    write("one/b/k.s", *OTHER_FAULT)
    accept(tmp_path / "one", form=form)
    assert (new_lines("./one"), acoviz.check("one", baseline="known.json").notes) == ([], [])
    Path("one").rename("two")
    assert new_lines("two") == []
    assert "is compared with" in acoviz.check("two", baseline="known.json").notes[0]
    Path("two/a/k.s").rename("two/a/renamed.s")
    assert new_lines("two") == []


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("error.s --fail-on never", 0),
        ("warning.s", 0),
        ("warning.s --fail-on warning", 1),
        ("error.s --fail-on warning", 1),
        ("warning.s --fail-on warning --min-severity error", 1),
        ("note.s --fail-on warning", 0),
        ("absent.s --fail-on never", 2),
        ("error.s warning.s --baseline known.json", 0),
        ("error.s warning.s --baseline known.json --fail-on warning", 1),
        ("error.s --baseline known.json -o known.json", 2),
    ],
)
def test_exit_status(arguments, status):
    for name, lines in {"error.s": FAULT, "warning.s": DOUBTFUL, "note.s": ["s_waitcnt vmcnt(0)"]}.items():
        write(name, *lines)
    accept("error.s")
    assert CliRunner().invoke(main, ["check", *arguments.split()], catch_exceptions=False).exit_code == status


def test_what_the_baseline_hides_is_counted():
    write("k.s", *FAULT)
    accept("k.s")
    printed = CliRunner().invoke(main, ["check", "k.s", "--baseline", "known.json"]).stdout
    assert printed.endswith("\nChecked 1 program: no new findings; the baseline has 1 more.\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot open"),
        ("k.s:3: error", "neither a baseline"),
        ("[]", "neither a baseline"),
        ('{"format": "acoviz-stats", "version": 1, "rows": []}', "neither a baseline"),
        ('{"format": "acoviz-check", "version": 1, "rows": [{"line": 3}]}', "neither a baseline"),
        ('{"format": "acoviz-baseline", "version": 1, "files": {"k.s": {"k": {"error x": ["?"]}}}}', "neither"),
        ('{"format": "acoviz-baseline", "version": 2}', "newer acoviz"),
        ('{"format": "acoviz-check", "version": 2, "rows": []}', "newer acoviz"),
    ],
)
def test_a_baseline_that_will_not_do_is_refused(content, message):
    if content:
        Path("known.json").write_text(content)
    with pytest.raises(acoviz.AcovizError, match=rf"known\.json: .*{message}"):
        acoviz.check([], baseline="known.json")
