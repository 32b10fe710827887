"""The passes against ACO's own output: the packaged examples, and random shaders that meet rare cases."""

import re

import pytest

import acoviz
from acoviz.isa.targets import TYPICAL_TARGET
from tests.passes.recorded import EARLY, LATE, WITH_DPP, program_of, target_of


@pytest.mark.parametrize("target", TYPICAL_TARGET.values())
def test_examples_come_out_as_aco_finished_them(target):
    for bare, final in zip(acoviz.examples(target), acoviz.examples(target, stage="final"), strict=True):
        assert str(acoviz.run(bare).result) == str(final), bare.name


@pytest.mark.parametrize("case", LATE, ids=target_of)
def test_random_shaders_come_out_as_aco_finished_them(case):
    assert str(acoviz.run(program_of(case)).result) == case["after"]


@pytest.mark.filterwarnings("ignore::acoviz.AcovizWarning")
@pytest.mark.parametrize("case", EARLY, ids=lambda case: f"{case['pass']}-{target_of(case)}")
def test_each_earlier_pass_gives_what_aco_gave(case):
    assert str(acoviz.run(program_of(case), case["pass"]).result).strip() == case["after"].strip()


@pytest.mark.parametrize("case", WITH_DPP, ids=target_of)
def test_the_same_instructions_take_a_swizzle_as_in_aco(case):
    text = str(acoviz.run(program_of(case), "combine_dpp").result)
    swizzled = re.findall(r"^[^%\n]*%(\d+).* = (?!v_mov_b32)v_.*(?:quad_perm|row_|dpp8)", text, re.MULTILINE)
    assert sorted(swizzled) == case["swizzled"]


@pytest.mark.parametrize("target", TYPICAL_TARGET.values())
def test_finished_code_is_left_alone(target):
    for final in acoviz.examples(target, stage="final"):
        assert str(acoviz.run(final, "insert_waitcnt").result) == str(final), final.name


def test_unknown_pass_lists_the_passes():
    with pytest.raises(acoviz.AcovizError, match=r"no pass 'waitcnt'\n.*insert_waitcnt"):
        acoviz.run(acoviz.example("saxpy"), "waitcnt")
