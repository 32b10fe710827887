import pytest

import acoviz
from acoviz.isa.targets import TYPICAL_TARGET

LOAD = "buffer_load_dword v1, v0, s[0:3], 0 offen"


def stripped(*lines, target="gfx1030"):
    return [str(each) for each in acoviz.strip(acoviz.parse("\n".join(lines), target=target)).instructions]


def test_a_traces_result_strips_to_its_input():
    program = acoviz.example("matmul")
    assert "p_barrier" in str(program)
    assert str(acoviz.strip(acoviz.run(program).result)) == str(program)


@pytest.mark.parametrize("target", TYPICAL_TARGET.values())
def test_what_goes_from_a_text_comes_back(target):
    for final in acoviz.examples(target, stage="final"):
        bare = acoviz.strip(final)
        assert len(bare.instructions) < len(final.instructions)
        assert str(acoviz.run(bare).result) == str(final), final.name


def test_a_wait_for_a_register_goes():
    assert stripped(LOAD, "s_waitcnt vmcnt(0)", "v_mov_b32 v2, v1") == [LOAD, "v_mov_b32 v2, v1"]


@pytest.mark.parametrize("following", ["s_barrier", "buffer_atomic_add v1, v0, s[0:3], 0 offen", "buffer_gl0_inv"])
def test_waits_that_may_order_memory_stay(following):
    assert "s_waitcnt vmcnt(0)" in stripped(LOAD, "s_waitcnt vmcnt(0)", following)


@pytest.mark.parametrize("kept", ["s_waitcnt vmcnt(0)", "s_nop 3", "s_setprio 1"])
def test_what_no_pass_would_put_back_stays(kept):
    lines = [LOAD, kept, "v_mov_b32 v2, v3"]
    assert stripped(*lines) == lines


def test_comments_above_a_removed_wait_stay():
    program = acoviz.parse(f"{LOAD}\n; for v1\ns_waitcnt vmcnt(0)\nv_mov_b32 v2, v1\n", target="gfx1030")
    assert str(acoviz.strip(program)) == f"{LOAD}\n; for v1\nv_mov_b32 v2, v1\n"


def test_a_function_whose_return_the_passes_guard_with_arithmetic():
    text = "s_waitcnt vmcnt(0)\nv_cndmask_b32 v0, v1, v2, s[0:1]\ns_setpc_b64 s[30:31]\n"
    program = acoviz.parse(text, target="gfx1100", wave_size=64)
    assert any(each.definitions for each in acoviz.run(program).inserted)
    assert str(acoviz.strip(program)) == text
