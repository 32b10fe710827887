"""`live_var_analysis` and `demand`, against ACO's own figures."""

import re

import pytest

import acoviz
from tests.passes.recorded import SCHEDULED, program_of, target_of

LOOP = """BB0
v1: %1 = v_mov_b32 1
v1: %2 = v_mov_b32 2
BB1
v1: %3 = p_phi %2, %4
v1: %4 = v_add_f32 %3, %1
p_cbranch_z %0:exec BB2, BB1
BB2
p_unit_test %4
"""


def counts(text, **settings):
    program = acoviz.parse(text, **{"target": "gfx1030", "wave_size": 64} | settings)
    return [(each.vgprs, each.sgprs) for each in acoviz.demand(program)]


@pytest.mark.parametrize("case", SCHEDULED, ids=target_of)
def test_the_demand_is_what_aco_printed(case):
    printed = re.findall(r"^\t\( *(\d+) vgpr, *(\d+) sgpr\)", case["before"], re.MULTILINE)
    assert [(str(each.vgprs), str(each.sgprs)) for each in acoviz.demand(program_of(case))] == printed


def test_what_an_instruction_needs_only_while_it_runs_counts():
    start = "v1: %1 = v_mov_b32 1\n"
    assert counts(f"{start}v1: %2 = v_mov_b32 2\np_unit_test %1")[1] == (2, 0)
    assert counts(f"{start}v1: %2 = v_mov_b32 2\nv1: %3 = v_fmac_f32 %2, %2, %1\np_unit_test %3, %1")[2] == (3, 0)
    compare = f"{start}s1: %2 = s_mov_b32 0\ns2: %3 = v_cmp_lt_f32 %2, %1\np_unit_test %3"
    assert (counts(compare)[2], counts(compare, target="gfx900")[2]) == ((1, 3), (1, 2))


def test_why_says_what_is_live_and_until_when():
    trace = acoviz.run(acoviz.parse(LOOP, target="gfx1030"), "live_var_analysis")
    assert "%1 is live to the end of the loop, since the next trip reads it again at line 6" in str(trace.why(2))
    assert "%2 is live until the edge to the phi at line 5" in str(trace.why(3))
    assert "Line 6 needs 2 VGPRs. It is the last to read %3. No instruction needs more VGPRs." in str(trace.why(6))
    assert "Live across it: %1 (1 VGPR) from line 2" in str(trace.why(6))
    assert max(step.round for step in trace.steps) > 1
    assert str(trace.result) == LOOP


def test_finished_code_counts_live_registers_and_not_the_highest():
    text = ".L0:\nv_add_f32 v40, v40, v7\nv_mov_b32 v90, s4\ns_cbranch_scc1 .L0\nglobal_store_dword v0, v40, s[0:1]"
    assert counts(text) == [(3, 3), (4, 3), (3, 3), (2, 2)]


def test_the_limits_are_those_of_the_chip():
    demand = acoviz.demand(acoviz.example("skinning", "gfx900", stage="spilled"))
    assert (demand.peak.vgprs, demand.waves) == (32, 8)
    assert [limit.vgprs for limit in demand.limits.values()] == [24, 28, 32, 36, 40, 48, 64, 84, 128, 256]
    assert "8 waves on a SIMD, up to 32 VGPRs. 9 would fit with 28 VGPRs." in repr(demand)
