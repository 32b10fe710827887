"""Which two instructions `schedule_vopd` pairs, how it writes them, and what it says of those that it leaves."""

import pytest

import acoviz

ADD = "v1: %0:v[0] = v_add_f32 %0:v[4], %0:v[7]"
DOT = "v1: %0:v[1] = v_dot2_f32_f16 {}, %0:v[10], %0:v[1]"


def scheduled(*lines, target="gfx1100", wave_size=32):
    return acoviz.run(acoviz.parse("\n".join(lines), target=target, wave_size=wave_size), "schedule_vopd")


def halves(trace):
    [pair] = trace.result.instructions
    return {half.name: [each.constant or f"v{each.reg - 256}" for each in half.operands] for half in pair.dual}


@pytest.mark.parametrize(
    ("lower", "name", "operands"),
    [
        ("v1: %0:v[1] = v_mul_f32 %0:v[5], %0:v[8]", "v_dual_mul_f32", ["v5", "v8"]),
        ("v1: %0:v[1] = v_mul_f32 %0:v[6], %0:v[9]", "v_dual_mul_f32", ["v9", "v6"]),
        ("v1: %0:v[1] = v_sub_f32 %0:v[6], %0:v[9]", "v_dual_subrev_f32", ["v9", "v6"]),
        ("v1: %0:v[1] = v_bfrev_b32 1", "v_dual_mov_b32", ["0x80000000"]),
        ("v1: %0:v[1] = v_fma_f32 %0:v[5], %0:v[8], 2.0", "v_dual_fmaak_f32", ["v5", "v8", "0x40000000"]),
        ("v1: %0:v[1] = v_fma_f32 0.5, %0:v[5], %0:v[8]", "v_dual_fmamk_f32", ["v5", "v8", "0x3f000000"]),
    ],
)
def test_a_half_is_rewritten_where_that_makes_a_pair(lower, name, operands):
    assert halves(scheduled(ADD, lower))[name] == operands


@pytest.mark.parametrize(
    ("constant", "packed"),
    [("1.0.xx", "1.0"), ("1.0", "0x3c00"), ("1.0.yx", "0x3c000000"), ("0x12345678.yy", "0x12341234")],
)
def test_a_dot_product_keeps_the_halves_of_its_constant(constant, packed):
    trace = scheduled("v1: %0:v[0] = v_mov_b32 0", DOT.format(constant))
    assert halves(trace)["v_dual_dot2acc_f32_f16"][0] == packed


@pytest.mark.parametrize(
    ("upper", "lower", "rule", "words"),
    [
        (ADD, "v1: %0:v[2] = v_mul_f32 %0:v[5], %0:v[8]", "parity", "both results go to even registers"),
        (ADD, "v1: %0:v[1] = v_mul_f32 %0:v[5], %0:v[0]", "dependence", "one reads v0, the result of the other"),
        (ADD, "v1: %0:v[1] = v_mul_f32 %0:v[12], %0:v[16]", "bank", "first sources, v4 and v12, are in one bank"),
        (ADD, "v1: %0:v[1] = v_mul_f32 %0:v[6], %0:v[10]", "bank", "first sources, v4 and v6, are both even"),
        (ADD, "v1: %0:v[1] = v_rcp_f32 %0:v[5]", "opcode", "VOPD has no such opcode"),
        (ADD, "v1: %0:v[1] = v_mul_f32 -%0:v[5], %0:v[8]", "encoding", "VOPD has no modifiers"),
        (ADD, "v1: %0:v[1] = v_mul_f32 %0:v[5], %0:s[9]", "encoding", "only a VGPR for the second source"),
        (ADD, "v1: %0:v[1] = v_fma_f32 %0:v[5], %0:v[8], %0:v[3]", "opcode", "only for VGPRs with a small constant"),
        ("v1: %0:v[0] = v_mov_b32 0x1234", "v1: %0:v[1] = v_mov_b32 0x4321", "literal", "different literals"),
        ("v1: %0:v[0] = v_and_b32 1, %0:v[8]", "v1: %0:v[1] = v_and_b32 1, %0:v[9]", "opcode", "only be the second"),
    ],
)
def test_why_names_what_keeps_two_apart(upper, lower, rule, words):
    trace = scheduled(upper, lower)
    first = trace.why(2).reasons[0]
    assert (len(trace.result.instructions), first.rule) == (2, rule)
    assert words in str(first)


def test_gfx12_lets_the_halves_share_a_source():
    lines = ADD, "v1: %0:v[1] = v_mul_f32 %0:v[4], %0:v[4]"
    assert [len(scheduled(*lines, target=each).result.instructions) for each in ("gfx1100", "gfx1201")] == [2, 1]


def test_wave64_has_no_pairs():
    trace = scheduled(ADD, "v1: %0:v[1] = v_mul_f32 %0:v[5], %0:v[8]", wave_size=64)
    assert len(trace.result.instructions) == 2
    assert "VOPD needs wave32" in str(trace.why(1))
