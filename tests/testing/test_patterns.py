import pytest

import acoviz
from acoviz.dataflow import Trace
from acoviz.testing import Mismatch, expect, expect_output

OUTPUT = """
 v1: %5 = v_mul_f32 %1, %2   // a comment

 v1: %51 = v_add_f32 %5,  %5
p_unit_test 0, %51
"""


def unchanged(program):
    return Trace(program, [])


@pytest.mark.parametrize(
    "patterns",
    [
        "//! v1: %5 = v_mul_f32 %1, %2\n//! v1: %51 = v_add_f32 %5, %5",
        "//>> p_unit_test #, %_",
        "//! v1: %_ = $_ %_, %_\n//! v1: %_ = $_ %a, %a",
        "//>> v1: %sum = v_add_f32 %_, %_\n//! p_unit_test 0, %sum",
        "//>> $class %_ = $op %a, %a",
    ],
)
def test_fits(patterns):
    expect_output(OUTPUT, patterns)


@pytest.mark.parametrize(
    "patterns",
    [
        "//! p_unit_test 0, %51",
        "//! v1: %5 = v_mul_f32 %1",
        "//! v1: %5 = v_mul_f32 %a, %a",
        "//! v1: %x = v_mul_f32 %1, %2\n//>> p_unit_test 0, %x",
        "//>> p_unit_test 0, %51\n//>> v1: %5 = v_mul_f32 %1, %2",
        "//>> p_unit_test 0, %51\n//! s_endpgm",
        "//>> p_unit_test ., %51",
    ],
)
def test_does_not_fit(patterns):
    with pytest.raises(Mismatch):
        expect_output(OUTPUT, patterns)


def test_a_line_passed_over_binds_nothing():
    assert expect_output(OUTPUT, "//>> v1: %sum = v_add_f32 %a, %a") == {"sum": "51", "a": "5"}


def test_backslash_makes_a_character_plain():
    expect_output("%bb #1", r"//! \%bb \#1")


def test_a_variant_must_match_as_a_whole():
    patterns = "//~gfx10! old\n//~gfx(10_3|11)>> new"
    expect_output("old", patterns, variant="gfx10")
    expect_output("other\nnew", patterns, variant="gfx10_3")
    with pytest.raises(Mismatch):
        expect_output("old", patterns, variant="gfx10_3")


def test_a_failure_shows_both_sides():
    with pytest.raises(Mismatch) as failure:
        expect_output(OUTPUT, "//! v1: %x = v_mul_f32 %1, %2\n//! s_nop", variant="gfx9")
    message = str(failure.value)
    assert "line 2" in message and "gfx9" in message and "x=5" in message
    assert "> //! s_nop" in message and "> v1: %51 = v_add_f32" in message


@pytest.mark.parametrize(
    ("patterns", "cause"),
    [
        ("// nothing", "no pattern"),
        ("//~gfx12! s_nop", "no pattern for the variant 'gfx9'"),
        ("//; success = True", "not supported"),
        ("//! @s64(a)", "not supported"),
        ("//~gfx(9! s_nop", "not a regular expression"),
        ("//~gfx9 s_nop", "needs ! or >>"),
    ],
)
def test_patterns_that_would_check_nothing_are_errors(patterns, cause):
    with pytest.raises(acoviz.AcovizError, match=cause):
        expect_output(OUTPUT, patterns, variant="gfx9")


def test_expect_reads_the_input_between_the_patterns_and_keeps_its_lines():
    text = """
    //~gfx10_3! v1: %a = v_mul_f32 %1, %2
    v1: %5 = v_mul_f32 %1, %2
    p_unit_test 0, %5   //! p_unit_test 0, %a
    """
    trace = expect(text, target="navi21", pipeline=unchanged)
    assert [instruction.line for instruction in trace.result.instructions] == [3, 4]
    with pytest.raises(Mismatch):
        expect(text, target="navi10", pipeline=unchanged)
