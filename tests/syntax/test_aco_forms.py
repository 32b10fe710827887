"""One line for each form that ACO's printer has."""

from pathlib import Path

import pytest

import acoviz

FORMS = Path(__file__).with_name("aco_forms.txt").read_text().splitlines()


@pytest.mark.parametrize("line", FORMS)
def test_a_form_is_read_and_printed_again_from_its_fields(line):
    program = acoviz.parse(f"BB0\n{line}\np_unit_test %0\n", target="gfx1100", wave_size=64)
    instruction = program.instructions[0]
    assert program.spell(instruction).text == line


@pytest.mark.parametrize(
    "line",
    [
        "v1: %1 = tbuffer_load_format_x %2, %3, 0 dfmt: nfmt:",
        "p_cbranch_nz (kill)%1:scc, BB0",
        "s1: %1:s[0] = s_mov_b32 %0:s[251]",
        "(  3 vgpr,  12 sgpr)   (  4 clk)   v0 = v_dual_mov_b32 v1 ::v3 = v_dual_mov_b32 vcc_lo",
        "v0 = image_sample s[0-7], s[8-11],  v1: undef, (v0, v2[0:16]) 2d",
        "s_cbranch_execz exec_lo block:BB0",
    ],
)
def test_a_form_that_has_another_spelling_too_is_read(line):
    text = f"BB0\n{line}\n"
    assert str(acoviz.parse(text, target="gfx1100")) == text


def test_a_barrier_with_no_storage_class_has_no_operand():
    (barrier,) = acoviz.parse("p_barrier exec_scope:workgroup", target="gfx1100").instructions
    assert (barrier.operands, barrier.modifiers) == ((), {"exec_scope": "workgroup"})


def test_a_pseudo_instruction_alone_shows_the_syntax():
    assert acoviz.parse("p_unit_test 0\ns_setpc_b64 0\n", target="gfx900").dialect.name == "aco"
