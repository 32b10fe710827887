"""December 2021: of two products with as many uses, the later one is fused."""

from __future__ import annotations

import acoviz
from acoviz.history.change import Change, Story
from acoviz.passes import Candidate, FormMad


class FirstOperandWins(FormMad):
    def break_tie(self, first: Candidate, second: Candidate) -> tuple[Candidate, str]:
        return first, "the first operand wins"


CHANGE = Change(
    key="mad-tiebreak",
    title="A tie between two products no longer depends on operand order",
    date="December 2021",
    merge_request=9805,
    affects="all generations",
    story=Story(
        problem="In SSA form, an add or subtract of a product becomes v_mad or v_fma. When both operands are "
        "products, the one with fewer uses is fused. Mostly each has one use, so the tiebreak decides.",
        before="The first operand wins, so a + b and b + a give different code.",
        after="The higher temporary id wins, in either order. That is the later product, whose factors then need "
        "not stay in registers for long.",
        today="form_mad still chooses this way, as Mesa 26.2 does.",
    ),
    figures="GFX10.3: 84,981 of 146,267 shaders changed; VGPRs -0.25%, waves +0.33%, instructions +0.05%.",
    pass_name="form_mad",
    before=acoviz.Pipeline(FirstOperandWins),
    after=acoviz.Pipeline("form_mad"),
    today=acoviz.Pipeline("form_mad"),
    example_text="""
        v1: %5 = v_mul_f32 %1, %2
        v1: %6 = v_mul_f32 %3, %4
        v1: %7 = v_add_f32 %5, %6
        p_unit_test 0, %7
    """,
    example_target="gfx1030",
    load_shader=lambda: acoviz.example("skinning", "gfx900", stage="ssa"),
)
