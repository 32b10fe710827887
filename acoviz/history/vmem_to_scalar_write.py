"""July 2020: `s_waitcnt vmcnt(0)` is seen to end VMEMtoScalarWriteHazard."""

from __future__ import annotations

import acoviz
from acoviz.dataflow import Instruction
from acoviz.hazards import GFX10, NULL_MASK, SCALAR_MASK, Hazard, Past, Registers, Rule, build, checks, ends, starts
from acoviz.history.change import Change, Story
from acoviz.history.recorded import recorded_shader

_PASSES = "insert_waitcnt", "insert_NOPs"  # the waits that it is about come from the first


class BlindToWaits(Rule):
    """One set for loads, stores and DS alike."""

    name = "VMEMtoScalarWriteHazard"
    generations = (GFX10,)

    sgprs_read_by_VMEM = Registers("read {} for a memory access", label="read by a memory access")

    @starts("VMEM DS")
    def read(self, instruction: Instruction) -> None:
        self.sgprs_read_by_VMEM.add(instruction.reads & SCALAR_MASK & ~NULL_MASK, instruction)

    @ends("VALU")
    def valu(self, instruction: Instruction) -> None:
        self.clear()

    @checks("SALU SMEM")
    def overwrite(self, instruction: Instruction, past: Past) -> Hazard | None:
        if written := self.sgprs_read_by_VMEM & instruction.writes:
            return Hazard(build("v_nop"), self.sgprs_read_by_VMEM.chain(written), "overwrites {}", written)
        return None


class EndedByVmcnt(BlindToWaits):
    name = BlindToWaits.name

    @ends("s_waitcnt")
    def wait(self, instruction: Instruction) -> None:
        if self.drains(instruction, "vmcnt"):
            self.clear()


CHANGE = Change(
    key="waitcnt-mitigates-vmem-to-scalar-write",
    title="s_waitcnt vmcnt(0) ends VMEMtoScalarWriteHazard",
    date="July 2020",
    merge_request=5923,
    affects="GFX10",
    story=Story(
        problem="A VMEM, FLAT or DS instruction reads an SGPR, exec or m0, and then SALU or SMEM writes it. Any VALU "
        "instruction in between ends the hazard, so the mitigation was v_nop. A load that has been waited for has "
        "read its registers, and needs none.",
        before="The test for s_waitcnt sat in a branch that was never reached, since s_waitcnt counts as SALU. "
        "A v_nop goes in all the same.",
        after="A wait whose vmcnt field (bits 3:0 and 15:14) is zero clears the set, and nothing goes in.",
        today="insert_NOPs keeps a set each for loads, stores and DS, which only their own counter clears. "
        "The mitigation is s_waitcnt_depctr vm_vsrc(0).",
        correction="vmcnt(0) says nothing about a store or a DS instruction. Mesa corrected that in September 2022 "
        "(merge request 18270).",
    ),
    figures="Navi: 555 of 135,946 shaders changed; instructions -0.30%.",
    pass_name="insert_NOPs",
    before=acoviz.Pipeline(*_PASSES, rules=[BlindToWaits]),
    after=acoviz.Pipeline(*_PASSES, rules=[EndedByVmcnt]),
    today=acoviz.Pipeline(*_PASSES),
    example_text="""
        buffer_load_dword v0, v1, s[0:3], 0 offen
        s_waitcnt vmcnt(0)
        s_mov_b32 s0, 0
    """,
    example_target="gfx1010",
    load_shader=lambda: recorded_shader("tiles.comp", "gfx1010"),
)
