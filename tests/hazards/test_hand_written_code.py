"""Faults that compilers never make, and habits of shipped kernels that are no errors."""

import pytest

import acoviz
from tests.hazards.helpers import faults, found, inserted, repaired

AB = "v[0:1], v[2:3]"
MFMA = "v_mfma_f32_16x16x16_f16"
COMPARE = "v_cmp_eq_u32 vcc, 0, v0"
SWIZZLE = "v_mov_b32_dpp v3, v1 row_shr:1"
STORE = "buffer_store_dword v0, v2, s[8:11], 0 offen"
SET_M0 = "s_mov_b32 m0, s0"


@pytest.mark.parametrize(
    ("target", "code", "severity"),
    [
        ("gfx942", "v_readlane_b32 s2, v4, 63; v_mov_b32 v1, s2", "warning"),
        ("gfx942", f"v_mov_b32 v1, 0; s_nop 0; {SWIZZLE}", "warning"),
        ("gfx942", f"v_mov_b32 v1, 0; {SWIZZLE}", "error"),
        ("gfx900", f"v_mov_b32 v1, 0; s_nop 0; {SWIZZLE}", "error"),
        ("gfx950", "v_permlane32_swap_b32 v1, v2; v_permlane16_swap_b32 v1, v3", "warning"),
        ("gfx950", "v_mov_b32 v1, v2; v_permlane16_swap_b32 v1, v3", "error"),
        ("gfx942", f"v_readlane_b32 s8, v1, 0; s_or_b32 s9, s9, 1; {STORE}", "warning"),
        ("gfx942", f"v_readlane_b32 s8, v1, 0; s_or_b32 s20, s20, 1; {STORE}", "error"),
        ("gfx942", f"{MFMA} v[4:7], {AB}, 0; s_nop 2; v_mov_b32 v9, 0; v_mov_b32 v20, v4", "warning"),
        ("gfx942", f"{MFMA} v[4:7], {AB}, 0; s_nop 1; v_mov_b32 v9, 0; v_mov_b32 v20, v4", "error"),
        ("gfx942", f"{MFMA} v[4:7], {AB}, 0; s_nop 5; v_mov_b32 v20, v4", "error"),
    ],
)
def test_only_what_kernels_in_daily_use_rely_on_is_a_warning(target, code, severity):
    assert [each[1] for each in found(code, target, strict=False)] == [severity]


@pytest.mark.parametrize(
    ("target", "reader", "expected"),
    [
        ("gfx942", "buffer_load_dword v1, s[4:7], 0 offen lds", [("SALUWriteM0ThenLDS", False)]),
        ("gfx942", "global_load_lds_dword v[2:3], off", [("SALUWriteM0ThenLDS", False)]),
        ("gfx900", "v_mov_b32 v0, src_lds_direct", [("SALUWriteM0ThenLDS", True)]),
        ("gfx803", "v_mov_b32 v0, src_lds_direct", []),
        ("gfx900", "v_mov_b32 v0, src_shared_base", []),
        ("gfx803", "s_sendmsghalt sendmsg(MSG_INTERRUPT)", [("SALUWriteM0ThenMessage", True)]),
        ("gfx700", "s_sendmsghalt sendmsg(MSG_INTERRUPT)", []),
    ],
)
def test_readers_of_m0(target, reader, expected):
    assert faults(f"{SET_M0}; {reader}", target) == [(2, *each) for each in expected]
    assert faults(f"{SET_M0}; s_nop 0; {reader}", target) == []
    assert bool(inserted(f"{SET_M0}; {reader}", target)) == reader.startswith("global")


def test_the_repair_of_a_warning_does_not_hide_an_error():
    code = f"{MFMA} v[4:7], {AB}, 0; s_nop 3; {COMPARE}; v_cndmask_b32 v1, v2, v3, vcc; v_mov_b32 v9, v4"
    assert found(code, "gfx950") == [(4, "warning", "VALUWriteSGPRThenVALU"), (5, "error", "MFMAWriteThenUse")]


@pytest.mark.parametrize(("nop", "severity"), [("s_nop 2", "error"), ("s_nop 3", "warning")])
def test_an_mfma_in_between_takes_its_passes(nop, severity):
    code = f"{MFMA} v[4:7], {AB}, 0; {MFMA} v[8:11], {AB}, 0; {nop}; v_mov_b32 v20, v4"
    assert found(code, "gfx950") == [(4, severity, "MFMAWriteThenUse")]


def test_an_mfma_of_another_unit_does_not():
    code = f"{MFMA} v[4:7], {AB}, 0; v_mfma_f64_4x4x4_4b_f64 v[8:9], {AB}, 0; s_nop 2; v_mov_b32 v20, v4"
    assert found(code, "gfx950") == [(4, "error", "MFMAWriteThenUse")]


@pytest.mark.parametrize(
    ("between", "workgroup_size", "severity"),
    [("s_barrier", 256, "warning"), ("s_barrier", 64, "error"), ("s_cbranch_scc0 .L; s_barrier; .L:", 256, "error")],
)
def test_a_barrier_in_between_takes_an_unknown_time(between, workgroup_size, severity):
    text = f"{MFMA} v[4:7], {AB}, 0; {between}; v_mov_b32 v20, v4".replace(";", "\n")
    report = acoviz.check(acoviz.parse(text, target="gfx950", workgroup_size=workgroup_size))
    assert [finding.severity for finding in report.findings] == [severity]


@pytest.mark.parametrize(
    ("between", "severity"),
    [
        ("s_nop 2; s_branch .L; s_endpgm; .L:", "warning"),
        ("s_nop 2; s_cbranch_scc0 .L; s_endpgm; .L:", "warning"),
        ("s_nop 1; s_cbranch_scc0 .L; s_endpgm; .L:", "error"),
        ("s_nop 2; s_cbranch_scc0 .L; .L:", "error"),
        ("s_nop 2; s_cbranch_scc0 .L; s_nop 0; .L:", "error"),
    ],
)
def test_a_branch_that_is_taken_lasts_five_wait_states(between, severity):
    assert [each[1] for each in found(f"{MFMA} v[4:7], {AB}, 0; {between}; v_mov_b32 v20, v4", "gfx950")] == [severity]


@pytest.mark.parametrize(("between", "sure"), [("v_pk_mul_f32 v[8:9], v[8:9], v[8:9]", False), ("v_nop", True)])
def test_a_packed_instruction_in_between_waits_for_the_mfma(between, sure):
    code = f"{MFMA} v[4:7], {AB}, 0; {between}; v_pk_mul_f32 v[10:11], v[4:5], v[4:5]"
    assert faults(code, "gfx942") == [(3, "MFMAWriteThenUse", sure)]


@pytest.mark.parametrize(("part", "sure"), [("WORD_0", False), ("BYTE_0", False), ("WORD_1", True), ("BYTE_1", True)])
def test_a_partial_write_that_moves_no_bits_is_no_error(part, sure):
    code = f"v_cvt_f16_f32_sdwa v0, v1 dst_sel:{part} dst_unused:UNUSED_PRESERVE; v_mov_b32 v2, v0"
    assert faults(code, "gfx942") == [(2, "PartialWriteThenVALU", sure)]


def test_a_change_of_opcode_on_one_accumulator_is_a_warning():
    code = f"v_mfma_f32_16x16x32_f16 a[0:3], v[0:3], v[4:7], 0; {MFMA} a[0:3], {AB}, a[0:3]"
    assert faults(code, "gfx950") == [(2, "MFMAWriteThenMFMA", False)]
    assert (
        faults(f"v_mfma_f32_16x16x8bf16 a[0:3], v0, v1, 0; v_mfma_f32_16x16x16f16 a[0:3], {AB}, a[0:3]", "gfx90a") == []
    )


@pytest.mark.parametrize(("target", "count"), [("gfx90a", 0), ("gfx942", 1), ("gfx950", 1)])
def test_a_wide_store_with_an_sgpr_offset(target, count):
    code = "buffer_store_dwordx4 v[8:11], v2, s[12:15], s6 offen; v_mov_b32 v9, 0"
    assert faults(code, target) == [(2, "WideStoreThenWriteData", True)] * count


def test_an_older_wide_store_can_need_the_longer_wait():
    stores = "buffer_store_dwordx4 v[8:11], v2, s[12:15], 0 offen; buffer_store_dwordx4 v[4:7], v2, s[12:15], s6 offen"
    assert inserted(f"{stores}; v_mov_b32 v9, 0", "gfx942") == [(3, "s_nop 0")]


@pytest.mark.parametrize(("target", "sure"), [("gfx1010", True), ("gfx1100", False), ("gfx1201", False)])
def test_v_nop_does_not_separate_a_compare_from_a_permute(target, sure):
    code = "v_cmpx_eq_u32 0, v0; v_nop; v_permlane16_b32 v1, v2, s0, s1"
    assert faults(code, target) == [(3, "VcmpxPermlaneHazard", sure)]
    assert "v_mov_b32 v2, v2" in repaired(code, target)
    assert bool(inserted(code, target)) == sure


@pytest.mark.parametrize("flat_first", [True, False])
def test_flat_across_a_branch_from_lds_is_no_error(flat_first):
    first, last = ["ds_write_b32 v0, v1", "flat_store_dword v[2:3], v4"][:: -1 if flat_first else 1]
    code = f"{first}; s_cbranch_scc0 .L; .L:; {last}"
    assert faults(code, "gfx1010") == [(4, "LdsBranchVmemWARHazard", False)]
    assert inserted(code, "gfx1010") == faults(f"{first}; {last}", "gfx1010") == []


@pytest.mark.parametrize(
    ("shift", "repair"),
    [
        ("v_lshlrev_b64 v[0:1], v7, v[2:3]", ["v_mov_b32 v0, v7", "v_lshlrev_b64 v[0:1], v0, v[2:3]"]),
        ("v_ashrrev_i64 v[2:3], v15, 1", ["v_mov_b32 v2, v15", "v_ashrrev_i64 v[2:3], v2, 1"]),
        ("v_lshrrev_b64 v[0:1], v7, v[0:1]", ["v_lshrrev_b64 v[0:1], v7, v[0:1]"]),
    ],
)
def test_a_long_shift_by_the_last_vgpr_of_a_block(shift, repair):
    assert found(shift, "gfx90a") == [(1, "warning", "Shift64HighRegBug")]
    assert repaired(shift, "gfx90a") == repair
    assert found(shift, "gfx942") == found(f"{shift}; v_mov_b32 v8, v16", "gfx90a") == []


@pytest.mark.parametrize("amount", ["v6", "v8", "s7", "7"])
def test_a_long_shift_by_anything_else(amount):
    assert found(f"v_lshlrev_b64 v[0:1], {amount}, v[2:3]", "gfx90a") == []


@pytest.mark.parametrize("target", ["gfx700", "gfx90a", "gfx1100"])
def test_gws_needs_a_full_wait_straight_after_it(target):
    sync, full = "ds_gws_barrier v0 gds", "s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)"
    assert found(f"{sync}; s_mov_b32 s0, 0; {full}", target)[0] == (2, "error", "GWSWithoutWait")
    assert faults(f"{sync}; s_waitcnt lgkmcnt(0)", target) == [(2, "GWSWithoutWait", False)]
    assert repaired(f"{sync}; s_endpgm", target) == [sync, full, "s_endpgm"]
    assert found(f"{sync}; {full}; s_endpgm", target) == []


VECTOR_RUN = "global_load_dword v4, v[0:1], off; global_load_dword v0, v[2:3], off"
SCALAR_RUN = "s_load_dword s4, s[0:1], 0x0; s_load_dword s0, s[2:3], 0x0"


@pytest.mark.parametrize(
    ("target", "code", "expected"),
    [
        ("gfx900:xnack+", VECTOR_RUN, [("XNACKClauseReplay", True)]),
        ("gfx942:xnack-", VECTOR_RUN, []),
        ("gfx942", VECTOR_RUN, []),
        ("gfx1010:xnack+", VECTOR_RUN, []),
        ("gfx1010:xnack+", SCALAR_RUN, [("XNACKClauseReplay", True)]),
        ("gfx902:xnack+", SCALAR_RUN, [("XNACKClauseReplay", True)]),
        ("gfx902:xnack-", SCALAR_RUN, []),
        ("gfx902", SCALAR_RUN, [("SMEMClauseHazard", False)]),
        (
            "gfx942:xnack+",
            "global_load_dword v4, v[0:1], off; global_store_dword v[2:3], v5, off",
            [("XNACKClauseReplay", False)],
        ),
    ],
)
def test_clause_replay_follows_the_xnack_setting(target, code, expected):
    assert faults(code, target) == [(2, *each) for each in expected]


@pytest.mark.parametrize(("target", "count"), [("gfx942", 1), ("gfx942:xnack-", 0), ("gfx900:xnack+", 0)])
def test_the_pass_breaks_clauses_only_on_cdna_that_may_replay(target, count):
    assert len(inserted(VECTOR_RUN, target)) == count


LOAD, BRANCH = "s_load_dword s4, s[0:1], 0x0", "s_cbranch_vccz .L; .L:; s_endpgm"
WAIT, REFRESH = "s_waitcnt lgkmcnt(0)", "s_mov_b64 vcc, vcc"


@pytest.mark.parametrize(
    ("before", "repair"),
    [
        (f"{LOAD}; {COMPARE}", [WAIT, REFRESH]),
        (f"{COMPARE}; {LOAD}; {WAIT}", [REFRESH]),
        (f"{LOAD}; {COMPARE}; {WAIT}", [REFRESH]),
        (f"{LOAD}; s_waitcnt vmcnt(0); {COMPARE}", [WAIT, REFRESH]),
        (f"{LOAD}; {WAIT}; {COMPARE}", []),
    ],
)
def test_a_scalar_load_corrupts_vccz_on_gfx7(before, repair):
    code = f"{before}; {BRANCH}"
    assert {each[1:] for each in faults(code, "gfx700")} == ({("SMEMCorruptsVCCZ", False)} if repair else set())
    assert repaired(code, "gfx700")[before.count(";") + 1 : -2] == repair
    assert faults(code, "gfx803") == []


def test_the_wait_that_protects_vccz_is_not_called_needless():
    code = f"{LOAD}; {WAIT}; {COMPARE}; s_load_dword s5, s[0:1], 0x4; {WAIT}; {REFRESH};"
    code += " s_cbranch_vccz .L; v_mov_b32 v1, 0; .L:; s_endpgm"
    assert found(code, "gfx700") == []
    assert found(code, "gfx803") == [(5, "note", "stricter-than-needed")]


@pytest.mark.parametrize(
    "write", ["s_mov_b32 vcc_lo, s0", "v_readlane_b32 vcc_hi, v0, 1", f"s_load_dwordx2 vcc, s[0:1], 0x0; {WAIT}"]
)
def test_vccz_misses_some_writes_of_vcc(write):
    assert [each[1:] for each in faults(f"{write}; {BRANCH}", "gfx900")] == [("StaleVCCZ", False)]
    assert faults(f"{write}; {REFRESH}; {BRANCH}", "gfx900") == faults(f"{write}; {BRANCH}", "gfx1030") == []
    assert faults(f"s_and_b64 vcc, exec, s[0:1]; {BRANCH}", "gfx900") == []


@pytest.mark.parametrize(("descriptor", "count"), [("r128", 1), ("", 0)])
def test_a_wide_image_store(descriptor, count):
    code = f"image_store v[0:3], v4, s[0:7] dmask:0xf unorm {descriptor}; v_mov_b32 v1, 0"
    assert faults(code, "gfx803") == [(2, "WideStoreThenWriteData", True)] * count


@pytest.mark.parametrize(
    ("target", "between", "other", "expected"),
    [
        ("gfx1150", "s_nop 0", "v8", ["error"]),
        ("gfx1100", "s_nop 0", "v8", ["warning"]),
        ("gfx1150", "s_nop 15; s_nop 8", "v8", ["error"]),
        ("gfx1150", "s_nop 15; s_nop 9", "v8", []),
        ("gfx1150", "s_nop 0", "v9", []),
        ("gfx1150", "s_waitcnt_depctr depctr_va_vdst(0)", "v8", []),
        ("gfx1150", "v_mov_b32 v10, 0", "v8", []),
        ("gfx1201", "s_nop 0", "v8", []),
    ],
)
def test_a_dual_instruction_after_dpp(target, between, other, expected):
    pair = f"v_dual_add_f32 v12, v5, v10 :: v_dual_mul_f32 v13, v6, {other}"
    code = f"v_mov_b32_dpp v10, v5 row_xmask:2; {between}; {pair}"
    assert [each[1] for each in found(code, target, 32, strict=False)] == expected


@pytest.mark.parametrize(("wave_size", "needed"), [(32, 4), (64, 8)])
def test_only_a_whole_run_of_ds_nop_makes_the_valu_forget_an_sgpr(wave_size, needed):
    def after(count):
        code = f"v_mov_b32 v0, s0; {'ds_nop; ' * count} s_mov_b32 s0, 1; v_mov_b32 v1, s0"
        return [each[1] for each in found(code, "gfx1201", wave_size)]

    assert (after(needed - 1), after(needed)) == (["error"], [])
