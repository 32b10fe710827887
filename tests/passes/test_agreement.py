"""The late pipeline against ACO's own output: the packaged examples, and shuffled shaders that meet rare cases."""

import json
import lzma
from pathlib import Path

import pytest

import acoviz
from acoviz.isa.targets import TYPICAL_TARGET

SHUFFLED = json.loads(lzma.decompress((Path(__file__).parents[1] / "data" / "shuffled.json.xz").read_bytes()))


@pytest.mark.parametrize("target", TYPICAL_TARGET.values())
def test_examples_come_out_as_aco_finished_them(target):
    for bare, final in zip(acoviz.examples(target), acoviz.examples(target, stage="final"), strict=True):
        assert str(acoviz.run(bare).result) == str(final), bare.name


@pytest.mark.parametrize("case", SHUFFLED, ids=lambda case: case["settings"]["target"])
def test_shuffled_shaders_come_out_as_aco_finished_them(case):
    assert str(acoviz.run(acoviz.parse(case["before"], **case["settings"])).result) == case["after"]


@pytest.mark.parametrize("target", TYPICAL_TARGET.values())
def test_finished_code_is_left_alone(target):
    for final in acoviz.examples(target, stage="final"):
        assert str(acoviz.run(final, "insert_waitcnt").result) == str(final), final.name


def test_unknown_pass_lists_the_passes():
    with pytest.raises(acoviz.AcovizError, match=r"no pass 'waitcnt'\n.*insert_waitcnt"):
        acoviz.run(acoviz.example("saxpy"), "waitcnt")
