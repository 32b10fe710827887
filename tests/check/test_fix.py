from pathlib import Path

import pytest
from click.testing import CliRunner

import acoviz
from acoviz.cli import main
from tests.check.helpers import IDLE, LOAD, LOAD_2, USE, faults, fragment, text_of

ALL = "s_waitcnt vmcnt(0)"
CHASE = "global_load_dword v3, v[1:2], off"
GETPC = "s_getpc_b64 s[4:5]", "s_add_u32 s4, s4, table@rel32@lo+4", "s_addc_u32 s5, s8, table@rel32@hi+12"
SCALAR = "s_load_dword s8, s[0:1], 0"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([LOAD, USE], [LOAD, ALL, USE]),
        ([LOAD, "S_WAITCNT VMCNT(1) & LGKMCNT(2) ; mine", USE], [LOAD, f"{ALL} lgkmcnt(2) ; mine", USE]),
        ([LOAD, LOAD_2, ALL, IDLE, USE, ALL], [LOAD, LOAD_2, ALL, IDLE, USE, ALL]),
        (["s_clause 0x2", LOAD, LOAD_2, CHASE], ["s_clause 0x1", LOAD, LOAD_2, ALL, CHASE]),
        ([SCALAR, *GETPC], [SCALAR, "s_waitcnt lgkmcnt(0)", *GETPC]),
    ],
)
def test_the_least_is_changed(before, after):
    assert str(acoviz.fix(fragment(*before, target="gfx1030")).result) == text_of(*after)


@pytest.mark.parametrize(
    "text", [f"loop: {USE}\n{LOAD}\ns_cbranch_scc1 loop", f"{LOAD} /* two\nlines */ {USE}", f"{LOAD}\r\n{USE}"]
)
def test_the_repair_holds_in_the_text_too(text):
    program = acoviz.parse(text, "gfx90a")
    assert faults(program)
    assert not faults(acoviz.parse(str(acoviz.fix(program).result), "gfx90a"))


def test_warnings_are_repaired_only_when_asked():
    program = fragment(LOAD, "s_mov_b64 exec, s[6:7]", USE)
    assert str(acoviz.fix(program).result) == str(program)
    assert [each.text for each in acoviz.fix(program, warnings=True).inserted] == [ALL]


def test_a_branch_by_offset_is_warned_of():
    with pytest.warns(acoviz.AcovizWarning, match="line 2"):
        acoviz.fix(fragment(LOAD, "s_cbranch_scc1 1", USE, "s_endpgm"))


def test_the_race_in_compiled_code_takes_one_line():
    path = Path(__file__).parents[2] / "notebooks" / "gemm.s"
    wanted = path.read_text().replace("\ts_barrier\n", "\ts_waitcnt lgkmcnt(0)\n\ts_barrier\n")
    assert str(acoviz.fix(acoviz.load(path)).result) == wanted


@pytest.mark.parametrize(
    ("between", "repaired", "advice"),
    [
        (["s_nop 1 ; mine"], ["s_nop 4 ; mine"], "change line 2 to `s_nop 4`"),
        (["s_nop 1", "s_mov_b32 s9, 0"], ["s_nop 1", "s_mov_b32 s9, 0", "s_nop 1"], "insert `s_nop 1` before line 4"),
    ],
)
def test_a_nop_that_is_too_short_is_made_longer(between, repaired, advice):
    write, read = "v_readfirstlane_b32 s4, v0", "buffer_load_dword v1, v0, s[0:3], s4 offen"
    program = fragment(write, *between, read, target="gfx900")
    assert [finding.advice for finding in acoviz.check(program).findings] == [advice]
    assert str(acoviz.fix(program).result) == text_of(write, *repaired, read)


def test_a_nop_that_is_made_longer_counts_as_one_edit():
    text = text_of("v_readfirstlane_b32 s4, v0", "s_nop 1", "buffer_load_dword v1, v0, s[0:3], s4 offen")
    assert CliRunner().invoke(main, ["fix", "--target", "gfx900", "-"], input=text).stderr == "-: 1 edit.\n"
