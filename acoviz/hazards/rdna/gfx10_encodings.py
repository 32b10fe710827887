"""GFX10.1: forms of single instructions that compilers avoid. No wait helps, so these rules repair nothing."""

from __future__ import annotations

from acoviz.hazards.engine.hazard import Hazard
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import Rule, checks
from acoviz.hazards.sources import ACO_README, ONLY_COMPILERS
from acoviz.ir import Instruction
from acoviz.ir.images import nsa_words
from acoviz.isa.targets import GFX10


class _EncodingRule(Rule):
    generations = (GFX10,)
    in_pass = False
    strict = ONLY_COMPILERS
    source = f"{ACO_README}; LLVM's AMDGPU.td"


class FlatSegmentOffsetBug(_EncodingRule):
    trigger = "A `flat_*` instruction has an offset. `global_*` and `scratch_*` may have one."
    mitigation = "Add the offset to the address."
    example = """
        flat_store_dword v[0:1], v2 offset:16
    """

    @checks("FLAT")
    def access(self, instruction: Instruction, past: Past) -> Hazard | None:
        has_offset = instruction.modifiers.get("offset", "0") != "0"
        return Hazard((), (), "has an offset, which FLAT instructions get wrong on this chip") if has_offset else None


class NSAMaxSize5(_EncodingRule):
    trigger = "An image instruction has more than five scattered address registers (NSA). The GPU can become unstable."
    mitigation = "Put the addresses in consecutive registers."
    example = """
        image_sample_d v[12:15], [v0, v2, v4, v6, v8, v10], s[0:7], s[8:11] dmask:0xf dim:SQ_RSRC_IMG_2D
    """

    @checks("MIMG")
    def image(self, instruction: Instruction, past: Past) -> Hazard | None:
        return Hazard((), (), "has more than five scattered addresses") if nsa_words(instruction) > 1 else None


class InstFwdPrefetchBug(_EncodingRule):
    trigger = "`s_inst_prefetch` runs. The GPU can hang."
    mitigation = "Leave it out."
    example = """
        s_inst_prefetch 0x1
    """

    @checks("s_inst_prefetch")
    def prefetch(self, instruction: Instruction, past: Past) -> Hazard | None:
        return Hazard((), (), "changes how instructions are prefetched")
