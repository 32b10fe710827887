import pytest

import acoviz


def test_each_generation_has_the_seven_shaders_with_their_glsl():
    for target in ("GFX6", "polaris10", "gfx1102", "GFX12"):
        programs = acoviz.examples(target)
        assert [p.name for p in programs] == ["edges", "histogram", "lighting", "matmul", "reduce", "saxpy", "skinning"]
        assert all("void main" in p.source and "s_wait" not in str(p) for p in programs)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"name": "gemm"}, "The examples: edges"),
        ({"name": "saxpy", "target": "GFX6", "stage": "asm"}, "no stage 'asm' for GFX6"),
        ({"name": "saxpy", "target": "mi300"}, "no examples for gfx942"),
    ],
)
def test_an_absent_example_says_what_there_is(arguments, cause):
    with pytest.raises(acoviz.AcovizError, match=cause):
        acoviz.example(**arguments)
