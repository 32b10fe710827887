"""Both versions of a program next to each other: whole, or only their waits."""

import pytest

import acoviz
from tests.comparison.files import command, kernels

LOAD, WAIT, USE = "global_load_dword v1, v0, s[0:1]\n", "s_waitcnt vmcnt(0)\n", "v_add_f32 v2, v1, v1\n"
WORK = "v_mov_b32 v5, 0\n"


def waits_diff(old, new, new_target="gfx900"):
    sides = acoviz.parse(old, target="gfx900"), acoviz.parse(new, target=new_target)
    return acoviz.compare(*sides).diff(waits=True)


def marks(view):
    return [(left.kind, right.kind) for left, right in view.rows if left.line or right.line]


def test_a_wait_that_moved_past_other_work_is_marked():
    view = waits_diff(LOAD + WAIT + WORK + USE, LOAD + WORK + WAIT + USE)
    assert marks(view) == [("", ""), ("changed", "changed")]
    assert "v_mov" not in repr(view)
    assert "~ marks a wait" in repr(view)


def test_a_wait_with_another_count_is_removed_and_added():
    view = waits_diff(LOAD + WAIT, LOAD + WAIT.replace("0", "1"))
    assert marks(view) == [("", ""), ("removed", "added")]


def test_the_last_wait_is_not_paired_with_an_earlier_one():
    store = "global_store_dword v0, v2, s[0:1]\n"
    view = waits_diff((LOAD + WAIT + store) * 2, LOAD * 2 + WAIT.replace("0", "1") + store + WAIT + store)
    assert [(left.line, right.line) for left, right in view.rows[-2:]] == [("5", "5"), ("6", "6")]


@pytest.mark.parametrize("target", ["gfx900", "gfx1100"])
def test_other_registers_and_another_encoding_are_no_change_of_the_waits(target):
    view = waits_diff(LOAD + WAIT + USE, (LOAD + WAIT + USE).replace("v1", "v7"), target)
    assert (view.rows, view.notes[-1]) == ([], "The waits are the same, and stand in the same places.")


@pytest.mark.parametrize("option", ["--diff", "--waits"])
def test_the_command_shows_all_since_it_has_no_way_to_ask_for_more(tmp_path, option):
    old = kernels(tmp_path / "old.s", k=(LOAD + WAIT + USE) * 150)
    new = kernels(tmp_path / "new.s", k=(LOAD + WAIT.replace("(0)", "(0) lgkmcnt(0)") + USE) * 150)
    assert "lines=" in repr(acoviz.compare(old, new).diff(waits=option == "--waits"))
    said = command(old, new, option).stdout
    assert (said.count("lgkmcnt(0)"), "lines=" in said) == (150, False)
