"""CDNA's rules against LLVM's hazard recognizer, on pairs of instructions."""

import re
from collections import Counter
from functools import cache
from itertools import product

import pytest

from acoviz.dataflow import solve
from acoviz.hazards.engine.checking import CheckHazards, is_sure
from acoviz.hazards.engine.hazard import wait_states
from acoviz.passes.insert_nops import InsertNops
from tests.hazards.helpers import assemble
from tests.hazards.llvm_oracle import matrix_instructions, wait_states_by_llvm
from tests.syntax.llvm_samples import needs_llvm

pytestmark = [needs_llvm, pytest.mark.parametrize("target", ["gfx908", "gfx90a", "gfx942", "gfx950"])]

# By the first chip that has them.
FORMS = {
    "gfx908": """
        v_mov_b32 v0, s0; v_add_f32 v32, v0, v1; v_rcp_f32 v0, v1; v_fma_f64 v[0:1], v[2:3], v[4:5], v[0:1]
        v_dot2_f32_f16 v0, v1, v2, v0; v_pk_mul_f16 v0, v1, v2; v_fma_mixhi_f16 v0, v1, v2, v3
        v_add_i16 v0, v1, v2 op_sel:[0,0,1]; v_mov_b32_sdwa v0, v1 dst_sel:WORD_1 dst_unused:UNUSED_PAD
        v_add_f32_dpp v32, v1, v0 row_shr:1; v_cmp_eq_u32 vcc, 0, v0; v_cmpx_eq_u32 vcc, 0, v0
        v_addc_co_u32 v1, vcc, v1, v2, vcc; v_div_fmas_f32 v0, v1, v2, v3; v_readfirstlane_b32 s0, v0
        v_writelane_b32 v5, 1, s0; v_accvgpr_write_b32 a0, v0; v_accvgpr_read_b32 v0, a0; s_mov_b32 m0, 0
        s_load_dword s4, s[0:1], 0x0; global_load_dword v6, v7, s[0:1]; global_store_dwordx4 v[6:7], v[0:3], off
        ds_write_b32 v6, v0""",
    "gfx90a": "v_pk_mul_f32 v[0:1], v[2:3], v[0:1]; v_accvgpr_mov_b32 a40, a0; ds_write_b32 v6, a0; ds_read_b32 a0, v6",
    "gfx942": "v_cvt_pk_fp8_f32 v0, v1, v2 op_sel:[0,0,1]; global_load_lds_dword v[6:7], off",
    "gfx950": """v_permlane32_swap_b32 v5, v0; v_cvt_scalef32_pk_fp4_f32 v0, v1, v2, v3
        v_cvt_scalef32_sr_pk_fp4_f16 v0, v1, v2, v3""",
}
ONLY_LLVM_WAITS = r"v_cmpx.*; global_.*"
"""For the exec that a memory instruction runs under."""
ONLY_THE_GUIDE_WAITS = "v_fma_mixhi_f16"


def result_moved(mfma, start):
    return re.sub(r"a\[0:(\d+)\]", lambda size: f"a[{start}:{start + int(size[1])}]", mfma)


@cache
def pairs_and_waits(target):
    forms = [line.strip() for chip in FORMS if chip <= target for line in re.split("[;\n]", FORMS[chip].strip())]
    mfmas = matrix_instructions(target)
    one_of_each_kind = {
        re.match(r"v_mfma_f64|v_smfmac|.*x\d[_f].*?32 |", mfma)[0][:14]: mfma for mfma in mfmas
    }.values()
    users = [form for form in forms if re.search("a0|v_fma_f64", form)]
    users += [result_moved(mfma, start) for mfma in one_of_each_kind for start in (0, 2)]
    c_left_behind = [re.sub(r"a\[0:\d+\]", lambda d: result_moved(d[0], 64), mfma, count=1) for mfma in mfmas]
    pairs = [
        *product(forms, forms),
        *product(forms, one_of_each_kind),
        *product(mfmas, users),
        *product(c_left_behind, ["v_accvgpr_write_b32 a0, v0"]),
    ]
    return list(zip(pairs, [waits[1] for waits in wait_states_by_llvm(pairs, target)], strict=True))


def test_the_pass_waits_as_long_as_llvm(target):
    pairs = pairs_and_waits(target)
    code = "; ".join(f"{first}; {second}; s_endpgm" for (first, second), _ in pairs)
    inserted = Counter()
    for _, edit in solve(InsertNops(assemble(code, target))).edits():
        inserted[edit.instruction.line // 3] += wait_states(edit.instruction)
    short = [pair for number, (pair, waits) in enumerate(pairs) if inserted[number] < waits]
    assert sum(waits > 0 for _, waits in pairs) > 100
    assert [pair for pair in short if not re.fullmatch(ONLY_LLVM_WAITS, "; ".join(pair))] == []


def test_what_llvm_pads_has_no_errors(target):
    padded = [[first, *["s_nop 0"] * waits, second, "s_endpgm"] for (first, second), waits in pairs_and_waits(target)]
    program = assemble("; ".join(line for lines in padded for line in lines), target)
    reasons = [reason for _, edit in solve(CheckHazards(program)).edits() for reason in edit.reasons]
    errors = [f"{reason.causes[0].text}; {reason.consumer.text}" for reason in reasons if is_sure(reason)]
    assert [pair for pair in errors if not re.match(ONLY_THE_GUIDE_WAITS, pair)] == []
