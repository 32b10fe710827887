"""The rules of gfx1250, and their distances against LLVM's hazard recognizer."""

from itertools import product

import pytest

import acoviz
from tests.hazards.cases import SALU, VALU, times
from tests.hazards.helpers import assemble, faults, repaired
from tests.hazards.llvm_oracle import wait_states_by_llvm, wmma_instructions
from tests.syntax.llvm_samples import needs_llvm

WMMA = "v_wmma_f32_16x16x32_f16 v[0:7], v[32:39], v[64:71], v[0:7]"
CHOOSING = "v_wmma_f32_16x16x128_f8f6f4 v[0:7]"
FORMATS = [
    f"{CHOOSING}, v[32:39], v[64:71], v[0:7] matrix_a_fmt:MATRIX_FMT_FP4 matrix_b_fmt:MATRIX_FMT_FP4",
    f"{CHOOSING}, v[32:43], v[64:71], v[0:7] matrix_a_fmt:MATRIX_FMT_BF6 matrix_b_fmt:MATRIX_FMT_FP4",
    f"{CHOOSING}, v[32:47], v[64:71], v[0:7] matrix_b_fmt:MATRIX_FMT_FP4",
    "v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[32:47], v[64:79], v[0:7], v100, v101",
]
USERS = [
    *(f"v_mov_b32 v200, v{n}" for n in (0, 32)),
    *(f"v_mov_b32 v{n}, 0" for n in (0, 32, 64, 96, 200)),
    "v_wmma_f32_16x16x32_f16 v[200:207], v[0:7], v[64:71], v[200:207]",
    "v_wmma_f32_16x16x32_f16 v[32:39], v[100:107], v[100:107], v[32:39]",
    "v_swmmac_f32_16x16x64_f16 v[200:207], v[32:39], v[64:79], v0",
    "v_swmmac_f32_16x16x64_f16 v[0:7], v[32:39], v[64:79], v96",
    WMMA,
]
PLAIN = ["v_exp_f32 v0, v1", "v_rcp_f32 v1, v0", "v_mov_b32 v1, v2", "v_mov_b32 v2, v0", "v_fmac_f32 v0, v2, v3", WMMA]


def check(code, target="gfx1250"):
    return faults(code, target, 32)


def v_nops(code, target="gfx1250"):
    return repaired(code, target, 32).count("v_nop") - code.count("v_nop")


@needs_llvm
@pytest.mark.parametrize("target", ["gfx1250", "gfx1251"])
def test_spacing_against_llvm(target):
    pairs = [*product([*wmma_instructions(target), *FORMATS], USERS), *product(PLAIN, PLAIN)]
    pairs.remove((WMMA, PLAIN[0]))  # LLVM 22 does not pad a transcendental after a WMMA
    pairs.remove((WMMA, PLAIN[1]))
    theirs = [waits[1] for waits in wait_states_by_llvm(pairs, target)]
    bare = check("; ".join(f"{first}; {second}; s_endpgm" for first, second in pairs), target)
    ours = [sum(line == 3 * number + 2 for line, _, _ in bare) for number in range(len(pairs))]
    assert sum(map(bool, theirs)) > 200
    if target == "gfx1250":
        assert [(pair, a, b) for pair, a, b in zip(pairs, ours, theirs, strict=True) if a != b] == []
    padded = [
        [first, *["v_nop"] * count, second, "s_endpgm"] for (first, second), count in zip(pairs, theirs, strict=True)
    ]
    assert not any(sure for _, _, sure in check("; ".join(line for lines in padded for line in lines), target))


@pytest.mark.parametrize(
    ("wmma", "target", "agreed", "most"),
    [
        (WMMA, "gfx1250", 4, 4),
        (WMMA, "gfx1251", 4, 8),
        ("v_wmma_f32_16x16x64_fp8_fp8 v[0:7], v[32:39], v[64:71], v[0:7]", "gfx1250", 1, 4),
        ("v_wmma_f32_16x16x128_fp8_fp8 v[0:7], v[32:47], v[64:79], v[0:7]", "gfx1250", 3, 4),
        ("v_wmma_i32_16x16x64_iu8 v[0:7], v[32:39], v[64:71], v[0:7]", "gfx1251", 8, 16),
        ("v_swmmac_f32_16x16x64_f16 v[0:7], v[32:39], v[64:79], v96", "gfx1250", 2, 2),
        (FORMATS[0], "gfx1250", 1, 4),
        (FORMATS[1], "gfx1250", 3, 4),
        (FORMATS[2], "gfx1250", 3, 8),
    ],
)
@pytest.mark.parametrize(("user", "extra"), [("v_mov_b32 v200, v0", 0), (USERS[-5], 1)])
def test_the_distances_after_a_wmma(wmma, target, agreed, most, user, extra):
    for between in range(most + extra + 1):
        found = check("; ".join([wmma, *[VALU.replace("v40", "v240")] * between, user]), target)
        assert [sure for _, _, sure in found] == [between < agreed + extra] * (most + extra - between)


def test_only_valu_instructions_count():
    code = f"{WMMA}; s_nop 7; {SALU}; v_nop; v_mov_b32 v200, v0"
    assert v_nops(code) == 3
    (finding,) = acoviz.check(assemble(code, "gfx1250", 32)).findings
    assert finding.message.endswith("needs 4 VALU instructions between them, and finds 1.")


def test_the_spacing_holds_round_a_loop():
    assert v_nops(f"{WMMA}; v_nop; v_nop; .L:; v_mov_b32 v200, v0; {WMMA}; s_cbranch_scc0 .L; s_endpgm") == 4


def test_why_counts_a_near_miss_in_valu_instructions():
    report = acoviz.check(assemble(f"{WMMA}; {SALU}; {times(4, 'v_nop')}; v_mov_b32 v200, v0", "gfx1250", 32))
    assert "they are 4 VALU instructions apart, and line 6 completed the 4 needed" in repr(report.why(7))


@pytest.mark.parametrize(
    "code",
    [
        f"{WMMA}; {WMMA.replace('v[0:7]', 'v[8:15]')}; v_mov_b32 v200, v0",
        f"{WMMA}; s_wait_alu depctr_va_vdst(0); v_mov_b32 v200, v0",
        "v_exp_f32 v0, v1; s_nop 0; v_mov_b32 v1, 0",
        f"{WMMA}; v_exp_f32 v200, v0",
        "v_exp_f32 v0, v1; v_mov_b32 v2, v0",
        "v_rcp_f64 v[0:1], v[2:3]; v_mov_b32 v2, 0",
        "v_exp_f32 v0, v2; v_dual_mov_b32 v2, v4 :: v_dual_mov_b32 v3, v5",
    ],
)
def test_what_is_only_a_warning(code):
    assert {sure for _, _, sure in check(code)} == {False}


@pytest.mark.parametrize("user", ["v_mov_b32 v2, v0", "v_mov_b32 v1, 0"])
def test_a_transcendental_needs_a_valu_instruction_before_its_user(user):
    assert check(f"v_exp_f32 v0, v1; {user}") == [(2, "TransCoexecutionHazard", user.endswith(" 0"))]
    assert check(f"v_exp_f32 v0, v1; v_nop; {user}") == []


GETREG = "s_getreg_b32 s0, hwreg({})"


@pytest.mark.parametrize("register", [2, 4, 17, 18])
def test_getreg_of_a_status_waits_for_the_alu(register):
    read = GETREG.format(register)
    assert check(f"{VALU}; {read}") == check(f"{VALU}; {read}; {read}") == [(2, "GetregWaitIdle", False)]
    assert check(f"{VALU}; s_wait_alu depctr_va_vdst(0); {read}") == [(3, "GetregWaitIdle", False)]
    assert check(f"{VALU}; s_wait_alu 0; s_nop 0; {read}") == check(f"{VALU}; s_wait_idle; {read}") == []
    assert check(f"{VALU}; {GETREG.format(1)}") == faults(f"{VALU}; {read}", "gfx1201") == []


def test_setreg_of_the_lowest_bit_of_mode():
    write = "s_setreg_b32 hwreg(HW_REG_WAVE_MODE, 0, 1), s0"
    assert [v_nops(f"{before}; {write}") for before in (VALU, f"{VALU}; v_nop", "v_nop", "v_nop; v_nop")] == [
        2,
        2,
        2,
        0,
    ]
    assert check(write.replace("0, 1", "25, 1")) == []


def test_the_banks_are_not_set_straight_after_mode():
    write = "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1"
    assert check(f"{write}; s_set_vgpr_msb 0") == [(2, "SetregModeThenSetVgprMsb", True)]
    assert check(f"{write}; {SALU}; s_set_vgpr_msb 0") == []
    assert check(f"{write.replace('WAVE_MODE, 25', 'WAVE_SCHED_MODE, 2')}; s_set_vgpr_msb 0") == []


@pytest.mark.parametrize(
    ("register", "between", "read", "found"),
    [
        ("s102", times(9, SALU), "s_mov_b32 s0, src_flat_scratch_base_lo", True),
        ("s102", times(10, SALU), "s_mov_b32 s0, src_flat_scratch_base_lo", False),
        ("s102", times(10, VALU), GETREG.format(20), True),
        ("s103", VALU, "v_mov_b32 v0, src_flat_scratch_base_hi", True),
        ("s103", VALU, GETREG.format(21), True),
        ("s103", VALU, "v_mov_b32 v0, src_flat_scratch_base_lo", False),
        ("s102", "s_wait_alu depctr_sa_sdst(0)", GETREG.format(20), True),
        ("s102", "s_wait_alu depctr_sa_sdst(0) depctr_va_sdst(0)", GETREG.format(20), False),
    ],
)
def test_the_scratch_base_after_a_write_of_its_alias(register, between, read, found):
    rules = [each[1:] for each in check(f"s_mov_b32 {register}, 0; {between}; {read}")]
    assert rules == [("ScratchBaseForwardingHazard", False)] * found


@pytest.mark.parametrize(("before", "after"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_an_asynchronous_arrival_stands_between_two_waits(before, after):
    wait, arrive = "s_wait_alu depctr_vm_vsrc(0)", "ds_atomic_async_barrier_arrive_b64 v0"
    code = "; ".join([SALU, *[wait] * before, arrive, *[wait] * after, "s_endpgm"])
    assert len(check(code)) == 2 - before - after
    result = acoviz.fix(assemble(code, "gfx1250", 32), strict=True).result
    assert [each.name for each in result.instructions][1:4] == [
        "s_waitcnt_depctr",
        arrive.split()[0],
        "s_waitcnt_depctr",
    ]


def test_a_wait_keeps_the_tensor_transfers_in_flight_to_eleven():
    load = "tensor_load_to_lds s[0:3], s[4:11]"
    assert check(f"{load}; s_wait_tensorcnt 10; {load}") == []
    assert check(f"{load}; s_wait_tensorcnt 11; s_wait_loadcnt 0; {load}") == [(4, "TensorQueueDepth", False)]
    assert check(f".L:; {load}; s_wait_tensorcnt 2; s_cbranch_scc0 .L; s_endpgm") == []


def test_the_sgpr_hazard_of_gfx1201_is_gone():
    assert check("v_mov_b32 v0, s0; s_mov_b32 s0, 1; v_mov_b32 v1, s0") == []


@pytest.mark.parametrize(("accumulator", "index", "count"), [("v[0:7]", "v96", 0), ("v[8:15]", "v0", 1)])
def test_a_sparse_product_on_gfx1201_forwards_c_but_not_its_index(accumulator, index, count):
    sparse = "v_swmmac_f32_16x16x32_f16 {}, v[32:35], v[64:71], {}"
    code = f"{sparse.format('v[0:7]', 'v96')}; {sparse.format(accumulator, index)}"
    assert faults(code, "gfx1201", 32) == [(2, "WMMAHazards", True)] * count


@pytest.mark.parametrize(("count", "expected"), [(3, [(5, "WMMACoexecutionHazard", True)]), (4, [])])
def test_a_running_wmma_still_reads_its_c(count, expected):
    wmma = "v_wmma_bf16f32_16x16x32_bf16 v[40:43], v[16:23], v[24:31], v[32:39]"
    assert check(f"{wmma}; {times(count, 'v_nop')}; v_mov_b32 v38, 0") == expected
