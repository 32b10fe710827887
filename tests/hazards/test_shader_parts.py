"""What `insert_NOPs` does at the seams of a shader that is compiled in parts."""

import pytest

import acoviz

EXPORT = "exp %0:v[0], %0:v[0], %0:v[0], %0:v[0] done pos0\ns_endpgm\n"
NO_EXPORT = "v1: %0:v[0] = v_mov_b32 0\ns_endpgm\n"
WRITELANE = "v1: %0:v[3] = v_writelane_b32_e64 %0:s[1], 2, %0:v[3]"


def inserted(text, target, **settings):
    return [each.text for each in acoviz.run(acoviz.parse(text, target, **settings), "insert_NOPs").inserted]


@pytest.mark.parametrize(
    ("target", "code", "before_end", "before_jump"),
    [
        ("gfx600", "s1: %0:s[4] = s_load_dword %0:s[2-3], 0", ["s_nop"], []),
        ("gfx701", "s1: %0:s[4] = s_load_dword %0:s[2-3], 0", ["s_nop"], []),
        ("gfx900", "s1: %0:s[4] = s_load_dword %0:s[2-3], 0", ["s_nop"], []),
        ("gfx900", "global_store_dwordx4 %0:v[8-9], s1: undef, %0:v[0-3]", ["s_nop"], []),
        ("gfx900", "s1: %0:m0 = s_mov_b32 4", ["s_nop"], []),
        ("gfx900", "v1: %0:v[3] = v_mov_b32 1", ["s_nop imm:1"], ["s_nop"]),
        ("gfx900", "s1: %0:s[4] = v_readfirstlane_b32 %0:v[3]", ["s_nop imm:4"], ["s_nop imm:3"]),
        ("gfx600", "s1: %0:s[4] = s_mov_b32 1", ["s_nop imm:3"], ["s_nop imm:2"]),
        ("gfx600", "v1: %0:v[3] = v_interp_p1_f32 %0:v[0], %0:m0 attr1.y", ["s_nop"], []),
        ("gfx1010", WRITELANE, ["s_nop"], []),
        ("gfx1010", f"s1: %0:s[4] = s_load_dword %0:s[2-3], 0\n{WRITELANE}", ["s1: %0:null = s_mov_b32 0"], None),
    ],
)
def test_a_jump_is_a_wait_state_and_the_end_of_a_part_is_none(target, code, before_end, before_jump):
    assert inserted(f"{code}\np_end_with_regs %0:v[3]\n", target) == before_end
    assert before_jump is None or inserted(f"{code}\ns_setpc_b64 %0:s[8-9]\n", target) == before_jump


@pytest.mark.parametrize(
    ("stage", "part", "raises"),
    [
        ("pixel", None, True),
        ("PIXEL_SHADER", "has_epilog", True),
        ("fs", "prolog", True),
        ("fs", "has_prolog", True),
        ("fs", "epilog", False),
        ("ngg", "first_half", True),
        ("ngg", "has_prolog", False),
        ("ngg", "first_half, has_prolog", False),
        ("ngg", ["second_half"], False),
        ("compute", None, False),
    ],
)
def test_only_the_first_part_raises_the_export_priority(stage, part, raises):
    assert inserted(NO_EXPORT, "gfx1150", shader_stage=stage, part=part) == (["s_setprio imm:2"] if raises else [])


def test_a_later_part_still_lowers_the_priority_after_its_exports():
    assert inserted(EXPORT, "gfx1150", shader_stage="ngg", part="second_half") == ["s_setprio imm:0", "s_nop", "s_nop"]


def test_an_earlier_part_may_have_read_any_sgpr():
    code = "s1: %0:s[4] = s_mov_b32 1\ns1: %0:s[5] = s_mov_b32 %0:s[4]\n"
    assert inserted(code, "gfx1200") == []
    assert inserted(code, "gfx1200", part="epilog") == ["s_waitcnt_depctr sa_sdst(0)"]


def test_assembly_takes_the_keywords_too():
    program = acoviz.parse("v_mov_b32 v0, 0\n", "gfx1150", shader_stage="pixel", part="prolog")
    assert (program.shader_stage, program.part) == ("PIXEL_SHADER", {"prolog"})


@pytest.mark.parametrize("settings", [{"shader_stage": "frag"}, {"part": "middle"}, {"part": 3}])
def test_an_unknown_word_is_refused(settings):
    with pytest.raises(acoviz.AcovizError, match="there is no"):
        acoviz.parse(NO_EXPORT, "gfx1150", **settings)
