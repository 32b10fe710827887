import gzip
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from acoviz.cli import main
from tests.check.helpers import LOAD, USE, needs_llvm

HEAD = "// target: gfx90a, café\n"
BAD = f"{HEAD}  {LOAD}\n  {USE} ; use\n"
GOOD = f"{HEAD}  {LOAD}\n  s_waitcnt vmcnt(0)\n  {USE} ; use\n"
DOUBTFUL = f"{HEAD}  {LOAD}\n  s_mov_b64 exec, s[6:7]\n  {USE}\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"bad.s": BAD, "good.s": GOOD, "doubtful.s": DOUBTFUL, "prose.txt": "Dear reader,\n"}.items():
        Path(name).write_bytes(text.encode())


def invoke(command, text=None):
    return CliRunner().invoke(main, shlex.split(command), input=text, catch_exceptions=False)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("good.s", 0),
        ("doubtful.s", 0),
        ("good.s bad.s", 1),
        ("bad.s --without missing-wait", 0),
        ("bad.s --format json", 1),
        ("bad.s --format sarif", 1),
        ("absent.s", 2),
        ("good.s --without nothing", 2),
        ("bad.s -o ./bad.s", 2),
    ],
)
def test_exit_status(arguments, status):
    assert invoke(f"check {arguments}").exit_code == status
    assert Path("bad.s").read_bytes() == BAD.encode()


def test_text_is_in_the_style_of_a_compiler():
    heading, *excerpt, summary = invoke("check -", BAD).stdout.splitlines()
    assert re.fullmatch(r"<stdin>:3: error: Line 3 reads v1, .* \[read-after-load\]", heading)
    assert excerpt == [
        f"  2   ,-- {LOAD}",
        "    + |   s_waitcnt vmcnt(0)",
        f"  3   `-> {USE}",
        "  exposure: 1 instruction and ~4 cycles after the load, so it is likely to fail at once (an estimate)",
        "  fix: insert `s_waitcnt vmcnt(0)` before line 3",
    ]
    assert summary == "Checked 1 program: 1 error."


def test_one_bad_file_is_reported_and_the_rest_go_on():
    result = invoke("check . --format json")
    assert result.exit_code == 2
    assert "prose.txt" in result.stderr
    found = json.loads(result.stdout)
    assert (found["format"], found["version"], found["programs"], len(found["errors"])) == ("acoviz-check", 1, 3, 1)
    assert [(row["file"], row["severity"]) for row in found["rows"]] == [("bad.s", "error"), ("doubtful.s", "warning")]


def test_sarif():
    Path("bad.s").rename("a b#.s")
    assert invoke("check 'a b#.s' prose.txt -o out.sarif").stdout == ""
    log = json.loads(Path("out.sarif").read_text())
    (run,) = log["runs"]
    (result,) = run["results"]
    assert (log["version"], result["level"], result["ruleId"]) == ("2.1.0", "error", "read-after-load")
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == ["read-after-load"]
    region = {"startLine": 3, "startColumn": 3, "endLine": 3, "endColumn": 3 + len(USE)}
    place = {"artifactLocation": {"uri": "a%20b%23.s"}, "region": region}
    assert result["locations"][0]["physicalLocation"] == place
    assert result["relatedLocations"][0]["physicalLocation"]["region"] == {"startLine": 2}
    assert run["invocations"][0]["executionSuccessful"] is False


def test_what_limits_the_check_is_told():
    result = invoke("check - -t gfx90a", "v_frob_b32 v1, v2\n")
    assert result.exit_code == 0
    assert "v_frob_b32 is not a known opcode" in result.stderr


def test_one_file_loads_nothing_heavy():
    work = (
        "import sys; from acoviz.cli import main; main(['check', 'bad.s'], standalone_mode=False); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", work], capture_output=True, text=True, check=True).stdout.split()
    assert "acoviz.checker" in loaded
    assert not {"loky", "cloudpickle", "multiprocessing", "tqdm", "jinja2", "matplotlib", "pandas"} & set(loaded)
    assert not {"difflib", "acoviz.checker.races.analysis", "z3", "acoviz.hazards.rdna"} & set(loaded)


def test_the_pre_commit_hook_fails_on_errors_only():
    manifest = (Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text()
    entry = re.search(r"entry: acoviz (.*)", manifest)[1]
    Path("x86.s").write_text("main:\n\tpushq %rbp\n\tmovq %rsp, %rbp\n\tretq\n")
    files = "good.s", "bad.s", "x86.s good.s", "x86.s bad.s", "absent.s"
    assert [invoke(f"{entry} {each}").exit_code for each in files] == [0, 1, 0, 1, 2]
    alone = invoke(f"{entry} x86.s")
    assert (alone.exit_code, alone.stdout, "x86.s: skipped" in alone.stderr) == (0, "No program was checked.\n", True)
    assert invoke("check x86.s").exit_code == 2


def test_fix_prints_a_diff_and_writes_nothing():
    result = invoke("fix bad.s good.s")
    lines = ["--- bad.s", "+++ bad.s", "@@ -1,3 +1,4 @@", *(f" {line}" for line in BAD.splitlines())]
    lines.insert(5, "+  s_waitcnt vmcnt(0)")
    assert (result.exit_code, result.stdout.splitlines()) == (0, lines)
    assert Path("bad.s").read_bytes() == BAD.encode()


@pytest.mark.parametrize(
    "stored",
    [
        lambda text: text.encode(),
        lambda text: text.rstrip("\n").encode(),
        lambda text: text.replace("\n", "\r\n").encode("latin_1"),
        lambda text: text.encode("utf_8_sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf_16"),
    ],
)
def test_fix_leaves_every_other_byte_alone(stored):
    path = Path("k.s")
    path.write_bytes(stored(BAD))
    path.chmod(0o640)
    assert invoke("fix - -o -", stored(BAD)).stdout_bytes == stored(GOOD)
    assert invoke("fix k.s --in-place").exit_code == 0
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (stored(GOOD), 0o640)


def test_fix_keeps_compression():
    Path("k.s.gz").write_bytes(gzip.compress(BAD.encode()))
    invoke("fix k.s.gz -o out.gz")
    assert gzip.decompress(Path("out.gz").read_bytes()) == GOOD.encode()


def test_correct_code_is_not_written_again():
    before = Path("good.s").stat()
    assert invoke("fix good.s --in-place").exit_code == 0
    assert Path("good.s").stat().st_ino == before.st_ino


def test_fix_tells_of_warnings_and_repairs_them_when_asked():
    result = invoke("fix doubtful.s")
    assert (result.stdout, "1 warning left" in result.stderr) == ("", True)
    assert "+  s_waitcnt vmcnt(0)" in invoke("fix doubtful.s --warnings").stdout


def test_fix_goes_on_after_a_bad_file():
    assert invoke("fix prose.txt bad.s --in-place").exit_code == 2
    assert Path("bad.s").read_bytes() == GOOD.encode()


@pytest.mark.parametrize("arguments", ["bad.s good.s -o out.s", "bad.s -o out.s --in-place", "- --in-place"])
def test_fix_refuses_outputs_that_make_no_sense(arguments):
    assert invoke(f"fix {arguments}").exit_code == 2
    assert not Path("out.s").exists()


@needs_llvm
def test_code_inside_a_macro_is_checked_but_not_rewritten():
    text = f"{HEAD}.macro use\n{LOAD}\n{USE}\n.endm\nuse\n".encode()
    Path("k.s").write_bytes(text)
    assert "k.s:6: error" in invoke("check k.s").stdout
    assert invoke("fix k.s --in-place").exit_code == 2
    assert Path("k.s").read_bytes() == text
