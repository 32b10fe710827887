"""What `fix` must keep: comments, jumps, and a diff that applies. And waits that are forced."""

import random
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

import acoviz
from acoviz.checker.repair.diffs import unified_diff
from acoviz.cli import main
from acoviz.syntax.tools import find_tool
from tests.check.helpers import IDLE, LOAD, LOAD_2, USE, USE_2, fragment, kernel, kernel_text, needs_llvm, text_of

ALL, FULL = "s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)"
CHASE = "global_load_dword v3, v[1:2], off"
BAD, GOOD = (text_of("// target: gfx90a", LOAD, *wait, USE) for wait in ([], [ALL]))
needs_tools = pytest.mark.skipif(not (shutil.which("git") and shutil.which("patch")), reason="needs git and patch")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_fix(*arguments, text=None):
    return CliRunner().invoke(main, ["fix", *arguments], input=text, catch_exceptions=False)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["; a", "  s_clause 0x1 ; b", "; c", LOAD, CHASE], ["; a", "  ; b", "; c", LOAD, ALL, CHASE]),
        (["", ".text", "s_clause /* two */ 0x1", LOAD, CHASE], ["", ".text", "/* two */", LOAD, ALL, CHASE]),
        (["s_clause 0x1 ; bfa10001", LOAD, CHASE], [LOAD, ALL, CHASE]),
        ([LOAD, "s_waitcnt /* a */ vmcnt(1) // b", USE], [LOAD, f"{ALL} /* a */ // b", USE]),
        ([LOAD, "s_waitcnt vmcnt(1) ; 20240131", USE], [LOAD, f"{ALL} ; 20240131", USE]),
        ([LOAD, "s_waitcnt vmcnt(1) ; bf8c3f71", USE], [LOAD, ALL, USE]),
    ],
)
def test_comments_stay_and_old_encodings_go(before, after):
    repaired = str(acoviz.fix(fragment(*before, target="gfx1030")).result)
    assert repaired.replace(f"  {ALL}", ALL) == text_of(*after)


def far_jump(*distance):
    return "s_getpc_b64 s[4:5]", *distance, "s_addc_u32 s5, s5, 0", "s_setpc_b64 s[4:5]"


@pytest.mark.parametrize(
    "lines",
    [
        [*far_jump("s_add_u32 s4, s4, 24"), LOAD, USE, "s_endpgm"],
        [LOAD, USE, *far_jump("s_add_u32 s4, s4, -16")],
        [*far_jump("s_add_i32 s6, 20, 8", "s_add_u32 s4, s4, s6"), LOAD, USE, "s_endpgm"],
    ],
)
def test_a_jump_by_getpc_and_a_number_is_not_broken(lines):
    with pytest.raises(acoviz.AcovizError, match="counts bytes"):
        acoviz.fix(fragment(*lines))


@pytest.mark.parametrize(
    "lines",
    [
        [LOAD, USE, *far_jump("s_add_u32 s4, s4, 16"), IDLE, "s_endpgm"],
        [*far_jump("from:", "s_add_u32 s4, s4, to-from"), "other:", LOAD, USE, "to:", "s_endpgm"],
        ["s_getpc_b64 s[4:5]", "s_add_u32 s4, s4, table@rel32@lo+4", LOAD, USE, "s_add_u32 s6, s6, 400"],
        ["s_getpc_b64 s[4:5]", "s_add_u32 s6, s6, 400", LOAD, USE],
        [LOAD, USE, "s_cbranch_scc1 1", IDLE, "s_endpgm"],
    ],
)
def test_a_jump_that_the_repair_leaves_right_is_no_obstacle(lines):
    result = run_fix("-", "-t", "gfx90a", "-o", "-", text=text_of(*lines))
    assert (result.exit_code, result.stdout) == (0, text_of(*lines).replace(USE, f"{ALL}\n{USE}"))


def test_a_branch_whose_target_is_not_shown_is_not_written_broken():
    Path("k.s").write_text(text := text_of(LOAD, "s_cbranch_scc1 1", USE, "s_endpgm"))
    assert run_fix("k.s", "-t", "gfx90a", "--in-place").exit_code == 2
    assert Path("k.s").read_text() == text


@needs_llvm
def test_the_branches_of_a_disassembly_still_go_where_they_went():
    def assembled(text):
        command = [find_tool("llvm-mc"), "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-filetype=obj"]
        return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout

    def code_of(data):
        printed = subprocess.run([find_tool("llvm-objdump"), "-d", "-"], input=data, capture_output=True).stdout
        return text_of(*(line for line in printed.decode().splitlines() if line.startswith("\t")))

    def loop(*wait):
        return text_of(LOAD, ".La:", *wait, USE, "s_cbranch_scc0 .Lb", LOAD, "s_branch .La", ".Lb:", "s_endpgm")

    repaired = run_fix("-", "-t", "gfx90a", "-o", "-", text=code_of(assembled(loop()))).stdout
    assert code_of(assembled(repaired)) == code_of(assembled(loop(ALL)))
    assert "s_cbranch_scc0 3" in repaired


@needs_tools
@pytest.mark.parametrize("tool", [["git", "apply"], ["patch", "-p0"]])
@pytest.mark.parametrize("names", [["a b.s"], ["sub/k.s"], ["top.s", "sub/a b.s"], ['sub/"é\t.s'], ["link.s"]])
def test_the_diff_applies_to_its_own_files_and_no_other(tool, names):
    subprocess.run(["git", "init", "-q"], check=True)
    Path("sub").mkdir()
    Path("link.s").symlink_to("sub/real.s")
    for name in "k.s", *names:
        Path(name).write_text(BAD)
    result = run_fix(*names)
    assert "git apply" in result.stderr
    subprocess.run(tool, input=result.stdout_bytes, check=True, capture_output=True)
    assert [Path(name).read_text() for name in ("k.s", *names)] == [BAD, *[GOOD] * len(names)]


@needs_tools
def test_the_diff_of_a_latin_1_file_applies():
    Path("k.s").write_bytes(f"; café\n{BAD}".encode("latin_1"))
    subprocess.run(["patch", "-p0"], input=run_fix("k.s").stdout_bytes, check=True, capture_output=True)
    assert Path("k.s").read_bytes() == f"; café\n{GOOD}".encode("latin_1")


@needs_tools
@pytest.mark.parametrize("seed", range(30))
def test_a_diff_is_right_whatever_lines_are_said_to_be_kept(seed):
    dice = random.Random(seed)
    old = [dice.choice("abc") for _ in range(40)]
    new, kept = [], []
    for number, line in enumerate(old, 1):
        new += dice.choices([[], ["x"]], [12, 1])[0]
        if dice.random() > 0.05:
            new.append(line)
            kept.append((number, len(new) + dice.choice([0] * 9 + [-2, 50])))
    before, after = ("\n".join(lines) + dice.choice(["", "\n"]) for lines in (old, new))
    Path("f").write_text(before)
    subprocess.run(["git", "apply"], input=unified_diff("f", before, after, kept, "utf_8"), check=True)
    assert Path("f").read_text() == after


def test_a_diff_holds_only_the_edits_and_three_lines_around_them():
    diff = run_fix("-", "-t", "gfx90a", text=text_of(*[LOAD, "; use", USE, *[IDLE] * 20] * 2)).stdout.splitlines()
    assert [line for line in diff[2:] if line[0] != " "] == [
        *("@@ -1,4 +1,5 @@", f"+{ALL}"),
        *("@@ -22,6 +23,7 @@", f"+{ALL}"),
    ]


@pytest.mark.parametrize(
    ("lines", "forced"),
    [
        ((1, 2), [FULL, LOAD, FULL, LOAD_2, FULL, IDLE, LOAD, ALL, USE, USE_2]),
        ((3, 3), [LOAD, LOAD_2, FULL, IDLE, LOAD, ALL, USE, USE_2]),
        (range(4, 8), [LOAD, LOAD_2, IDLE, FULL, LOAD, FULL, USE, USE_2]),
    ],
)
def test_full_waits_are_forced_in_a_range_of_lines(lines, forced):
    program = fragment(LOAD, LOAD_2, IDLE, LOAD, ALL, USE, USE_2)
    assert str(acoviz.fix(program, force_waits=lines).result) == text_of(*forced)


def test_a_jump_into_the_range_is_waited_for():
    program = fragment(LOAD_2, "s_cbranch_scc1 inside", IDLE, "inside:", IDLE)
    assert str(acoviz.fix(program, force_waits=(3, 5)).result).endswith(text_of(FULL, IDLE, "inside:", FULL, IDLE))


@pytest.mark.parametrize("lines", [(5, 2), (90, 99), "1-2", 3, (1, "x")])
def test_a_range_that_holds_no_code_is_refused(lines):
    with pytest.raises(acoviz.AcovizError):
        acoviz.fix(fragment(LOAD, IDLE), force_waits=lines)


@pytest.mark.parametrize(
    ("arguments", "status"), [("2-2 -o copy.s", 0), ("2-2 -o k.s", 2), ("2-2 -i", 2), ("90-99", 2), ("x", 2)]
)
def test_forcing_makes_only_copies(arguments, status):
    Path("k.s").write_text(GOOD)
    assert run_fix("k.s", "--force-waits", *arguments.split()).exit_code == status
    assert Path("k.s").read_text() == GOOD
    assert status or Path("copy.s").read_text().count(FULL) == 2


UNPAIRED = "s_barrier_wait -1"


def test_a_fault_that_no_wait_repairs_is_told_and_the_rest_are_repaired():
    lines = "global_load_b32 v1, v[8:9], off", USE, UNPAIRED
    with pytest.warns(acoviz.AcovizWarning, match="no wait or nop can repair 1 error at line 3"):
        repair = acoviz.fix(kernel(*lines, target="gfx1200"))
    assert ([each.rule for each in repair.unrepaired], len(repair.inserted)) == (["unpaired-barrier"], 1)
    assert "Not repaired: Line 3 waits for the barrier" in repr(repair)
    result = run_fix("-", "-t", "gfx1200", "-o", "-", text=kernel_text(*lines))
    assert (result.exit_code, result.stdout) == (1, str(repair.result))
    assert "1 edit; no wait or nop can repair 1 error (unpaired-barrier) at line 4 of the result" in result.stderr


def test_a_fault_that_no_wait_repairs_can_be_silenced():
    for line, options in (f"{UNPAIRED} ; acoviz: ignore unpaired-barrier", []), (UNPAIRED, ["--without=missing-wait"]):
        result = run_fix("-", "-t", "gfx1200", *options, text=kernel_text(line))
        assert (result.exit_code, result.stderr) == (0, "-: no errors to repair.\n")


def test_a_repair_says_what_it_could_not_look_at_and_no_more():
    shown = repr(acoviz.fix(kernel("ds_write_b32 v1, v2", "s_barrier", "v_frob_b32 v3, v4")))
    assert "v_frob_b32 is not a known opcode" in shown
    assert "Not guarded" not in shown


MACROS = [".macro load", LOAD, ".endm", ".macro use", USE, IDLE, ".endm", ".set N, 1"]


@needs_llvm
@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["load", f"  {USE} ; a"], ["load", f"  {ALL}", f"  {USE} ; a"]),
        (["load", "use"], ["load", ALL, "use"]),
        (["load", "\ts_waitcnt vmcnt(N)  // a", "use"], ["load", f"\t{ALL}  // a", "use"]),
        (["load", ".if N", USE, ".endif"], ["load", ".if N", ALL, USE, ".endif"]),
    ],
)
def test_the_lines_beside_macros_are_repaired(before, after, end):
    given, wanted = (text_of(*MACROS, *lines).replace("\n", end).encode() for lines in (before, after))
    assert run_fix("-", "-t", "gfx90a", "-o", "-", text=given).stdout_bytes == wanted


@needs_llvm
@pytest.mark.parametrize(
    "lines",
    [
        ["load", ".rept 2", USE, LOAD, ".endr"],
        [".macro wait", "s_waitcnt vmcnt(1)", ".endm", "load", "wait", USE],
        [f"again: {USE}", "load", "s_cbranch_scc1 again"],
    ],
)
def test_a_repair_that_the_lines_cannot_hold_is_refused(lines):
    result = run_fix("-", "-t", "gfx90a", "-o", "-", text=text_of(*MACROS, *lines))
    assert (result.exit_code, result.stdout) == (2, "")
    assert "cannot be rewritten" in result.stderr
