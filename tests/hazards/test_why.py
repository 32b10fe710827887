"""Whole chains, near misses, and the nops of other compilers."""

import acoviz
from tests.hazards.helpers import assemble, insert_nops

MASK_READ = "v_cndmask_b32 v0, 0, 1, s[0:1]"
MFMA = "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], 0"


def test_a_chain_of_three_is_told_at_each_of_its_lines():
    trace = insert_nops(f"{MASK_READ}; s_mov_b32 s1, 0; s_mov_b32 s2, s1", "gfx1100")
    story = "Line 1 read s[0:1] as a lane mask, line 2 wrote s1, line 3 reads it. "
    story += "VALUMaskWriteHazard needs sa_sdst(0) first."
    assert [repr(trace.why(line)) for line in (1, 2, 3)] == [story] * 3


def test_a_chain_that_ended_before_its_second_link():
    trace = insert_nops(f"{MASK_READ}; v_mov_b32 v1, s9; s_mov_b32 s1, 0; s_mov_b32 s2, s1", "gfx1100")
    assert repr(trace.why(4)) == (
        "A near miss of VALUMaskWriteHazard: line 1 read s[0:1] as a lane mask, line 3 wrote s1, line 4 reads it, "
        "but line 2 (v_mov_b32) ended the hazard."
    )


def test_a_backward_search_shows_its_chain_in_the_step_and_the_bitsets():
    trace = insert_nops("v_mov_b32 v0, 1; s_mov_b64 exec, -1; v_mov_b32 v1, 2; v_add_f32 v2, v0, v1", "gfx1100")
    for view in trace.why(4), trace.steps[-1], trace.bitsets():
        assert "Line 1 wrote v0, line 2 wrote exec, line 3 wrote v1, line 4 reads both." in repr(view)


def test_a_backward_search_counts_the_shortest_path():
    code = "v_readfirstlane_b32 s0, v0; s_cbranch_scc0 .L; s_nop 7; .L:; v_readlane_b32 s1, v1, s0"
    assert repr(insert_nops(code, "gfx900").why(5)).endswith("needs 4 wait states between them, and finds 1.")


def test_a_near_miss_counts_its_wait_states():
    trace = insert_nops("v_readfirstlane_b32 s0, v0; s_nop 2; v_nop; v_nop; v_readlane_b32 s1, v1, s0", "gfx900")
    assert repr(trace.why(5)).endswith("they are 5 wait states apart, and line 3 completed the 4 needed.")


def test_a_nop_for_a_write_that_was_overwritten_since():
    trace = insert_nops("v_readfirstlane_b32 s0, v2; s_xor_b32 s0, s0, 9; s_nop 2; v_readlane_b32 s0, v2, s0", "gfx908")
    assert repr(trace.why(3)).startswith("No hazard that acoviz knows on gfx908 needs line 3. A near miss of ")
    assert repr(trace.why(3)).endswith("line 4 selects a lane with it, but line 2 (s_xor_b32) wrote it anew.")


def test_the_nops_after_an_mfma_in_a_trace_and_in_a_report():
    program = assemble(f"{MFMA}; s_nop 7; s_nop 3; v_accvgpr_read_b32 v4, a3; s_endpgm", "gfx942")
    for result in acoviz.run(program), acoviz.check(program):
        assert repr(result.why(3)) == (
            "Line 1 takes 8 passes to write a[0:15], line 4 reads a3. MFMAWriteThenUse needs 11 wait states "
            "between them, and without line 3 finds 8; it has 1 to spare."
        )


def test_a_report_explains_a_nop_that_only_the_pass_would_insert():
    program = assemble("global_load_dword v4, v[0:1], off; s_nop 0; global_load_dword v0, v[2:3], off", "gfx942")
    assert [reason.rule for reason in acoviz.check(program).why(2)] == ["XNACKClauseReplay"]
