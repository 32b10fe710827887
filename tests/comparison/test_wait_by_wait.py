"""Two versions of one kernel, by what each wait costs."""

import json

import acoviz
from tests.comparison.files import command, kernels

LOAD, WAIT, USE = "global_load_dword v1, v0, s[0:1]\n", "s_waitcnt vmcnt(0)\n", "v_add_f32 v2, v1, v1\n"
WORK = "v_mov_b32 v5, 0\n" * 20


def test_a_load_that_is_issued_earlier_shortens_its_wait(tmp_path):
    old = kernels(tmp_path / "old.s", k=WORK + LOAD + WAIT + USE)
    result = acoviz.compare(old, kernels(tmp_path / "new.s", k=LOAD + WORK + WAIT + USE), stalls=True)
    (pair,) = result.pairs
    assert (pair.before.line, pair.after.line) == (25, 25)
    assert pair.change <= result.after.cycles - result.before.cycles < 0  # other waves filled some of the gap before
    assert pair.change <= -20 * 4  # on GCN, a move takes at least four cycles
    assert repr(result).startswith("With no arithmetic in a loop, it moves ~")


def test_a_deleted_wait_is_no_gain(tmp_path):
    old, new = kernels(tmp_path / "old.s", k=LOAD + WAIT + USE), kernels(tmp_path / "new.s", k=LOAD + USE)
    assert command(old, new, "--stalls").stdout.startswith("Warning: The new code has faults that the old has not")
    html = acoviz.compare(old, new, stalls=True)._repr_html_()
    assert html.index("has faults") < html.index("A wave takes")
    stored = command(old, new, "--stalls", "--format", "json")
    assert "1 error. The first is at line 5" in json.loads(stored.stdout)["warnings"][0]
    assert "has faults" in stored.stderr
    assert "Not checked for new faults." in command(old, new, "--stalls", "--no-check").stdout


def test_of_several_kernels_one_must_be_named(tmp_path):
    both = kernels(tmp_path / "both.s", one=LOAD + WAIT + USE, two=WORK)
    assert "Pick one with name= (--name on the command line): one, two" in command(both, both, "--stalls").stderr
    assert "Before: two" in command(both, both, "--stalls", "--name", "two").stdout
