"""What only a compiler guards against is counted by default, and reported in strict mode."""

import json

import pytest
from click.testing import CliRunner

import acoviz
from acoviz.cli.check import command as check_command
from acoviz.cli.fix import command as fix_command
from tests.hazards.cases import LONG_NSA
from tests.hazards.helpers import assemble, found

SELECT = "v_cmp_eq_u32 vcc, 0, v0; v_cndmask_b32 v1, v2, v3, vcc"
STORE, INTO_LDS = "global_store_dword v0, v1, s[4:5]", "buffer_load_dword v0, s[0:3], 0 offen lds"
READ_MASK, REWRITE = "v_cndmask_b32 v0, 0, 1, s[0:1]", "v_mov_b32 v0, s0; s_mov_b32 s0, 1"
EXPORT = "exp mrt0 v0, v1, v2, v3 done"
ONLY_COMPILERS = [
    ("VALUWriteSGPRThenVALU", "gfx942", SELECT),
    ("VALUWriteSGPRThenCarryIn", "gfx942", "v_add_co_u32 v0, vcc, v0, v2; v_addc_co_u32 v1, vcc, v1, v3, vcc"),
    ("SALUWriteM0ThenLDS", "gfx950", "s_mov_b32 m0, 0; buffer_load_dword v0, s[4:7], 0 offen lds"),
    ("SALUWriteM0ThenMessage", "gfx700", "s_mov_b32 m0, 0; s_sendmsg sendmsg(MSG_INTERRUPT)"),
    ("WideStoreThenWriteData", "gfx600", "buffer_store_dwordx4 v[0:3], v4, s[0:3], 0 offen; v_mov_b32 v1, 0"),
    ("ScalarStoreWithoutWriteback", "gfx900", "s_store_dword s4, s[0:1], 0x0; s_endpgm"),
    ("VALUWriteExecThenVMEM", "gfx942", f"v_cmpx_eq_u32 vcc, 0, v0; s_nop 3; {STORE}"),
    ("VALUWriteVGPRThenDPPOperand", "gfx900", "v_mov_b32 v2, 0; v_add_f32_dpp v3, v1, v2 row_shr:1"),
    ("VALUWriteVGPRThenDPPOperand", "gfx803", "v_mov_b32 v3, 0; v_mov_b32_dpp v3, v1 row_shr:1"),
    (
        "VALUWriteVGPRThenDPPOperand",
        "gfx942",
        "ds_read_b32 v1, v0; s_waitcnt lgkmcnt(0); v_mov_b32_dpp v3, v1 row_shr:1",
    ),
    ("PartialWriteThenVALU", "gfx942", "v_fma_mixlo_f16 v0, v1, v2, v3; v_mov_b32 v4, v0"),
    ("AccVGPRWriteThenRead", "gfx908", "v_accvgpr_write_b32 a0, 0; v_accvgpr_write_b32 a0, 1"),
    ("VcmpxExecWARHazard", "gfx1010", f"{STORE}; v_cmpx_eq_u32 0, v0"),
    ("LdsBranchVmemWARHazard", "gfx1010", f"{INTO_LDS}; s_branch .L; .L:; {STORE}"),
    ("LdsBranchVmemWARHazard", "gfx1010", f"{STORE}; s_branch .L; .L:; {INTO_LDS}"),
    ("FlatSegmentOffsetBug", "gfx1010", "flat_store_dword v[0:1], v2 offset:16"),
    ("NSAMaxSize5", "gfx1010", LONG_NSA),
    ("InstFwdPrefetchBug", "gfx1010", "s_inst_prefetch 0x1"),
    ("VOPDInterlockHazard", "gfx1100", "v_mov_b32 v10, 0; v_dual_add_f32 v12, v5, v10 :: v_dual_mul_f32 v13, v6, v8"),
    ("MaskRewriteWithoutWait", "gfx1100", f"{READ_MASK}; v_mov_b32 v1, s8; s_mov_b32 s1, 0; s_mov_b32 s2, s1"),
    ("MaskRewriteWithoutWait", "gfx1100", f"{READ_MASK}; s_mov_b32 s1, 0; s_setpc_b64 s[30:31]"),
    ("SGPRRewriteWithoutWait", "gfx1201", f"{REWRITE}; global_store_b32 v4, v5, s[8:9]; v_mov_b32 v1, s0"),
    ("SGPRRewriteWithoutWait", "gfx1201", f"{REWRITE}; s_setpc_b64 s[30:31]"),
    ("SGPRRewriteWithoutWait", "gfx1201", "v_mov_b32 v0, m0; s_mov_b32 m0, 1; v_mov_b32 v1, m0"),
    ("RequiredExportPriority", "gfx1150", f"s_setprio 2; {EXPORT}; s_endpgm"),
    ("RequiredExportPriority", "gfx1150", f"{EXPORT}; s_setprio 0; s_nop 0; s_nop 0; s_endpgm"),
    ("PermPk16Hazard", "gfx1250", "v_perm_pk16_b4_u4 v[0:1], v2, v3, v[4:5]; s_endpgm"),
    ("FirstAccessInClause", "gfx1250", "s_clause 1; global_store_b32 v0, v1, s[0:1]; global_store_b32 v0, v1, s[2:3]"),
]


@pytest.mark.parametrize(("rule", "target", "code"), ONLY_COMPILERS)
def test_it_is_counted_by_default_and_a_warning_in_strict_mode(rule, target, code):
    program = assemble(code, target, 32 if "v_dual" in code or target == "gfx1250" else 64)
    report, strict = (acoviz.check(program, strict=each, without=["missing-wait"]) for each in (False, True))
    assert (report.findings, report.left_out, strict.left_out) == ((), 1, 0)
    assert "Left out: 1 place where only a compiler" in repr(report)
    assert [(each.rule, each.severity, each.strict) for each in strict.findings] == [(rule, "warning", True)]
    assert str(acoviz.fix(program, warnings=True, without=["missing-wait"]).result) == str(program)
    repair = acoviz.fix(program, strict=True, without=["missing-wait"])
    left = acoviz.check(repair.result, strict=True, without=["missing-wait", "needless-wait"]).findings
    assert len(left) == len(repair.unrepaired) == (not strict.findings[0].edits)


def test_why_says_it_once_where_a_strict_rule_repeats_another():
    report = acoviz.check(assemble(f"{REWRITE}; s_wait_alu depctr_sa_sdst(0); v_mov_b32 v1, s0", "gfx1201"))
    assert "SGPRRewriteWithoutWait" not in str(report.why(3))
    assert "VALUReadSGPRHazard" in str(report.why(3))


def test_it_does_not_hide_an_error_at_the_same_instruction():
    code = "v_rcp_f32 v2, v0; v_cmp_eq_u32 vcc, 0, v0; v_rcp_f32 v3, v0; v_cndmask_b32 v1, v2, v3, vcc"
    assert found(code, "gfx942") == found(code, "gfx942", strict=False) == [(4, "error", "TransWriteThenVALU")]


@pytest.mark.parametrize(("nop", "is_needless"), [("s_nop 0", False), ("s_nop 1", True)])
def test_advice_keeps_a_wait_that_is_also_a_compilers_wait_state(nop, is_needless):
    code = f"s_waitcnt 0; {SELECT.replace(';', f'; {nop}; s_waitcnt vmcnt(0);')}; s_endpgm"
    assert (4 in [line for line, *_ in found(code, "gfx942", strict=False)]) == is_needless


def test_advice_is_tried_on_code_whose_repair_has_ended_a_clause():
    lines = "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2", *["v_mov_b32 v3, 0"] * 5, "s_clause 0x1"
    lines += "s_wait_alu depctr_va_vdst(4)", "ds_store_b128 v31, v[8:11]", "ds_store_b32 v3, v18", ".L:"
    lines += "v_wmma_f32_16x16x32_f16 v[40:47], v[50:57], v[60:67], v[40:47]", "s_cbranch_scc1 .L"
    assert (7, "error", "ClauseOverrun") in found("; ".join(lines), "gfx1250", 32)


def test_the_command_line_and_its_cache(tmp_path):
    path = tmp_path / "select.s"
    path.write_text(SELECT.replace(";", "\n") + "\n")
    options = [str(path), "--target", "gfx942"]

    def check(*more):
        return CliRunner().invoke(check_command, [*options, "--cache-dir", str(tmp_path / "cache"), *more]).stdout

    assert "Left out: 1 place where only a compiler would add a wait or a nop. See --strict." in check()
    assert json.loads(check("--format", "json"))["left_out"] == 1
    assert "[VALUWriteSGPRThenVALU]" in check("--strict")
    assert "s_nop 1" in CliRunner().invoke(fix_command, [*options, "--strict"]).stdout
