"""September 2023: DPP is not folded across a write of exec on GFX8 and GFX9."""

from __future__ import annotations

import acoviz
from acoviz.dataflow import Instruction
from acoviz.hazards import GFX10
from acoviz.history.change import Change, Story
from acoviz.history.recorded import recorded_shader
from acoviz.passes import CombineDpp


class ByGeneration(CombineDpp):
    """A move had no `fi` of its own: the assembler set the bit wherever it exists."""

    def fetches_inactive(self, move: Instruction) -> bool:
        return self.program.generation >= GFX10


class IgnoringExec(ByGeneration):
    def may_cross_exec_write(self, move: Instruction) -> bool:
        return True


CHANGE = Change(
    key="dpp-across-exec",
    title="DPP is not folded across a write of exec",
    date="September 2023",
    merge_request=25471,
    affects="GFX8 and GFX9",
    story=Story(
        problem="After register allocation, a v_mov_b32 with a DPP swizzle is folded into its user if its source is "
        "unchanged. The swizzle then runs under the user's exec. From GFX10, Fetch Inactive (bit 18 of the DPP word) "
        "lets it read lanes that are now off. GFX8 and GFX9 have no such bit, and take those lanes as invalid.",
        before="The move is folded on every generation.",
        after="Before GFX10, it is not folded if exec was written in between.",
        today="combine_dpp goes by the move's own fi bit, not by the generation: a move without it is not folded "
        "across a write of exec.",
    ),
    figures="vega10: 1 of 63,053 shaders changed, from Cyberpunk 2077; instructions 542 to 570.",
    pass_name="combine_dpp",
    before=acoviz.Pipeline(IgnoringExec),
    after=acoviz.Pipeline(ByGeneration),
    today=acoviz.Pipeline("combine_dpp"),
    example_text="""
        v1: %1:v[2] = v_mov_b32 %10:v[0] row_mirror bound_ctrl:1
        s2: %0:exec,  s1: %0:scc = s_not_b64 %0:exec
        v1: %2:v[2] = v_add_f32 %1:v[2], %11:v[1]
        p_unit_test 0, %2:v[2]
    """,
    example_target="gfx900",
    load_shader=lambda: recorded_shader("pairs.comp", "gfx900"),
)
