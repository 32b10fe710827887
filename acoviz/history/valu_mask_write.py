"""October 2022: the first workaround for VALUMaskWriteHazard."""

from __future__ import annotations

import acoviz
from acoviz.dataflow import Instruction
from acoviz.hazards import (
    EXEC_MASK,
    GFX11,
    GFX11_5,
    SCALAR_MASK,
    Hazard,
    Past,
    Registers,
    Rule,
    checks,
    depctr,
    ends,
    starts,
)
from acoviz.history.change import Change, Story
from acoviz.history.recorded import recorded_shader

_PASSES = "insert_waitcnt", "insert_NOPs"  # with its waits, the result can be checked


class FirstWorkaround(Rule):
    name = "VALUMaskWriteHazard"
    generations = (GFX11, GFX11_5)
    wave_sizes = (64,)

    sgpr_read_by_valu_as_lanemask = Registers("read {} as a lane mask", label="read as a lane mask")
    sgpr_read_by_valu_as_lanemask_then_wr_by_salu = Registers("wrote part or all of {}", label="then written by SALU")

    @starts("READS_LANE_MASK")
    def mask_read(self, instruction: Instruction) -> None:
        self.sgpr_read_by_valu_as_lanemask.add(instruction.operands[-1].mask & ~EXEC_MASK, instruction)

    @ends("VALU")
    def valu(self, instruction: Instruction) -> None:
        if instruction.operand_reads & SCALAR_MASK or any(operand.literal for operand in instruction.operands):
            self.sgpr_read_by_valu_as_lanemask.clear()

    @ends("SALU")
    def salu(self, instruction: Instruction) -> None:
        masks, rewritten = self.sgpr_read_by_valu_as_lanemask, self.sgpr_read_by_valu_as_lanemask_then_wr_by_salu
        if written := masks & instruction.writes:
            # The whole first set replaces the second, whichever register was written.
            rewritten.clear()
            rewritten.add(masks.value, instruction, masks.chain(written))
            masks.clear()
        elif instruction.name == "s_waitcnt_depctr" and self.drains(instruction, "sa_sdst"):
            rewritten.clear()

    @checks("SALU")
    def salu_read(self, instruction: Instruction, past: Past) -> Hazard | None:
        rewritten = self.sgpr_read_by_valu_as_lanemask_then_wr_by_salu
        # An instruction that counted as the write was not also looked at as a read.
        if (
            read := rewritten & instruction.operand_reads
        ) and not self.sgpr_read_by_valu_as_lanemask & instruction.writes:
            return Hazard(depctr(sa_sdst=0), rewritten.chain(read), "reads {}", read)
        return None


CHANGE = Change(
    key="valu-mask-write",
    title="A workaround for VALUMaskWriteHazard",
    date="October 2022",
    merge_request=18273,
    affects="GFX11, wave64",
    story=Story(
        problem="A VALU instruction (v_cndmask, an add or subtract with carry-in, v_div_fmas) reads an SGPR pair "
        "other than exec as its lane mask. SALU writes one of the pair, and SALU then reads it: that may give the "
        "old value.",
        before="There is no workaround.",
        after='Two bitsets track "read as a lane mask" and "then written by SALU", and s_waitcnt_depctr sa_sdst(0) '
        "(0xfffe) goes in ahead of the read. A VALU instruction that reads an SGPR or a literal before the write "
        "ends the hazard.",
        today="insert_NOPs also guards VALU reads and VALU writes, and only a read of an SGPR other than exec ends "
        "the hazard.",
        correction="In August 2024 (merge request 30818) Mesa found that VALU reads need the wait too, and that "
        "reading exec or a literal does not end the hazard.",
    ),
    figures="gfx1100: 62,812 of 135,032 shaders changed; instructions +0.22%.",
    pass_name="insert_NOPs",
    before=acoviz.Pipeline(*_PASSES, without=[FirstWorkaround.name]),
    after=acoviz.Pipeline(*_PASSES, rules=[FirstWorkaround]),
    today=acoviz.Pipeline(*_PASSES),
    example_text="""
        v_cndmask_b32 v0, 0, 0, s[0:1]
        s_mov_b32 s1, 0
        s_mov_b32 s2, s1
    """,
    example_target="gfx1100",
    load_shader=lambda: recorded_shader("select.comp", "gfx1100", wgp_mode=True),
)
