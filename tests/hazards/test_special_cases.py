"""The rules whose repairs do not fit cases.py, and where the pass and the checker part."""

import pytest

import acoviz
from tests.hazards.helpers import assemble, faults, insert_nops, inserted

RELEASE, EXPORT = "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)", "exp mrt0 v0, v1, v2, v3"
HALVES = "v_mfma_f32_16x16x16_f16"


def names(program):
    return [f"{each.name} {each.imm}" if each.name == "s_setprio" else each.name for each in program.instructions]


@pytest.mark.parametrize(
    ("code", "by_pass", "by_checker"),
    [
        (f"v_nop; {RELEASE}", [2], [2]),
        (f"s_nop 0; {RELEASE}", [], []),
        (f"s_nop 0; v_nop; {RELEASE}", [3], [3]),
        ("v_nop; s_sendmsg sendmsg(MSG_INTERRUPT)", [], []),
        (f"s_nop 0; .L:; {RELEASE}", [3], []),
        (f"s_cbranch_scc0 .L; s_nop 0; .L:; {RELEASE}", [4], [4]),
    ],
)
def test_a_nop_stands_straight_before_the_release_of_vgprs(code, by_pass, by_checker):
    assert inserted(code, "gfx1100") == [(line, "s_nop 0") for line in by_pass]
    assert faults(code, "gfx1100") == [(line, "DeallocVGPRsHazard", True) for line in by_checker]


def test_priority_drops_after_the_last_exports():
    result = insert_nops(f"{EXPORT}; {EXPORT}; s_endpgm", "gfx1150").result
    assert names(result) == ["s_setprio 2", "exp", "exp", "s_setprio 0", "s_nop", "s_nop", "s_endpgm"]


def test_priority_comes_back_after_exports_in_a_loop_once():
    result = insert_nops(f"v_nop; .L:; {EXPORT}; s_cbranch_scc0 .L; s_endpgm", "gfx1150").result
    assert names(result)[2:-2] == ["exp", "s_setprio 0", "s_waitcnt_expcnt", "s_nop", "s_nop", "s_setprio 2"]
    assert not acoviz.run(acoviz.parse(str(result), target="gfx1150"), "insert_NOPs").inserted


def test_a_low_priority_is_raised_only_where_exports_need_it():
    assert inserted(f"s_setprio 1; {EXPORT}; s_endpgm", "gfx1150")[0] == (1, "s_setprio 2")
    assert inserted("s_setprio 1; s_endpgm", "gfx1150") == inserted(f"{EXPORT}; s_endpgm", "gfx1100") == []


def test_a_hazard_goes_from_an_inner_header_straight_to_the_outer_one():
    code = ".Louter:; s_mov_b32 s0, 0; .Linner:; buffer_store_dword v0, v1, s[0:3], 0 offen; s_cbranch_scc0 .Louter"
    code += "; v_nop; s_cbranch_scc1 .Linner; s_endpgm"
    assert inserted(code, "gfx1010") == [(2, "s_waitcnt_depctr 0xffe3")]


@pytest.mark.parametrize(
    ("first", "last", "rule"),
    [
        ("v_mov_b32 v1, v0", "lds_param_load v0, attr0.x wait_vdst:15", "LdsDirectVALUHazard"),
        ("v_rcp_f32 v0, v1", "v_mov_b32 v2, v0", "VALUTransUseHazard"),
    ],
)
def test_a_vgpr_hazard_across_a_write_to_exec_is_a_warning(first, last, rule):
    assert faults(f"{first}; s_mov_b64 exec, s[0:1]; {last}", "gfx1100") == [(3, rule, False)]
    assert faults(f"{first}; s_cbranch_scc0 .L; s_mov_b64 exec, s[0:1]; .L:; {last}", "gfx1100") == [(5, rule, True)]


def test_the_checker_finds_the_loop_hazard_that_aco_misses():
    body = "v_mov_b32 v1, s6; v_readfirstlane_b32 s6, v2"
    code = f"v_mov_b32 v0, s6; .Lloop:; s_cbranch_execz .Lend; {body}; s_branch .Lloop; .Lend:; s_endpgm"
    assert inserted(code, "gfx1201") == []
    assert faults(code, "gfx1201") == [(4, "VALUReadSGPRHazard", True)]


@pytest.mark.parametrize(
    ("code", "rule"),
    [
        ("v_add_co_u32 v0, vcc, v0, v2; v_addc_co_u32 v1, vcc, v1, v3, vcc", "VALUWriteSGPRThenCarryIn"),
        (f"v_dot2_f32_f16 v0, v1, v2, v0; {HALVES} a[0:3], v[0:1], v[2:3], 0", "DOTWriteThenUse"),
        ("v_mov_b32 v2, 0; v_add_f32_dpp v3, v1, v2 row_shr:1", "VALUWriteVGPRThenDPPOperand"),
        (f"v_mfma_f32_4x4x1_16b_f32 a[0:3], v0, v1, 0; {HALVES} a[8:11], v[0:1], v[2:3], a[2:5]", "MFMAWriteThenMFMA"),
    ],
)
def test_a_wait_on_which_the_sources_disagree_is_a_warning(code, rule):
    assert faults(code, "gfx942") == [(2, rule, False)]


def test_a_sure_wait_does_not_hide_a_longer_doubtful_one():
    code = f"v_mfma_f32_32x32x2_f32 a[0:15], v0, v1, 0; {HALVES} v[4:7], v[0:1], v[2:3], 0"
    code += f"; {HALVES} a[20:23], v[4:5], v[2:3], a[0:3]"
    assert inserted(code, "gfx942") == [(3, "s_nop 14")]
    assert not acoviz.check(acoviz.fix(assemble(code, "gfx942"), warnings=True).result).findings


def test_only_the_last_mfma_to_read_c_holds_it():
    code = f"v_mfma_f32_32x32x8_f16 a[16:31], v[0:1], v[2:3], a[0:15]; {HALVES} a[32:35], v[0:1], v[2:3], a[0:3]"
    assert inserted(f"{code}; v_accvgpr_write_b32 a0, 0", "gfx942") == [(3, "s_nop 2")]
    assert inserted(f"{code}; v_accvgpr_write_b32 a4, 0", "gfx942") == [(3, "s_nop 5")]


def test_the_pass_waits_out_an_mfma_before_a_call():
    code = f"{HALVES} a[0:3], v[0:1], v[2:3], 0; s_swappc_b64 s[30:31], s[4:5]; s_endpgm"
    assert inserted(code, "gfx942") == [(2, "s_nop 5")]
    assert faults(code, "gfx942") == []
