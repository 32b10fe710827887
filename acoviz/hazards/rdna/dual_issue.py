"""GFX11: a `v_dual_*` pair that fails to wait for one of its operands."""

from __future__ import annotations

from collections.abc import Iterable

from acoviz.hazards.engine.hazard import Hazard, Link, strict_only
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import Rule, checks
from acoviz.hazards.rdna.vgpr_forwarding import WAIT_FOR_VALU, waits_for_valu
from acoviz.ir import Instruction
from acoviz.isa.registers import VGPR_MASK, RegisterMask
from acoviz.isa.targets import GFX11, GFX11_5

_SAFE_DISTANCE = 26
"""In wait states. The report saw the fault at 16, and never at this distance."""
_ONLY_AFTER_DPP = "releases after LLVM 22 form no such pair, but it was seen to fail only after DPP"


def _sources_of_one_parity(pair: Instruction) -> RegisterMask:
    """The VGPRs that both halves have as their first source, or as their second, if both are even or both odd."""
    # The second VGPR of `v_fmamk` is its third source.
    x, y = (half.operands[: 1 if "fmamk" in half.name else 2] for half in pair.dual)
    found = 0
    for a, b in zip(x, y, strict=False):
        if a.mask & VGPR_MASK and b.mask & VGPR_MASK and a.reg != b.reg and (a.reg or 0) % 2 == (b.reg or 0) % 2:
            found |= a.mask | b.mask
    return found


class VOPDInterlockHazard(Rule):
    generations = (GFX11, GFX11_5)
    wave_sizes = (32,)
    in_pass = False
    trigger = (
        "The first sources of a `v_dual_*` pair, or its second sources, are two even or two odd VGPRs, "
        "and VALU has just written one of them. The pair can read it too early."
    )
    mitigation = f"Two single instructions, `va_vdst(0)`, or {_SAFE_DISTANCE} wait states."
    caution = (
        "It was seen to fail on gfx1150 after a DPP instruction, which is an error there and a warning on other chips. "
        "After any other write it is left to strict mode. ACO and LLVM 22 form such pairs."
    )
    source = "LLVM's pull request 220348; ROCm/aotriton's issue 183"
    example = """
        v_mov_b32_dpp v10, v5 row_xmask:2 row_mask:0xf bank_mask:0xf
        v_dual_add_f32 v12, v5, v10 :: v_dual_mul_f32 v13, v6, v8
    """

    @checks("VOPD")
    def read(self, instruction: Instruction, past: Past) -> Hazard | None:
        if not (sources := _sources_of_one_parity(instruction)):
            return None
        if hazard := _unfinished_write(sources, past, only_dpp=True):
            if self.program.target.name != "gfx1150":
                hazard.doubt = "AMD says that all of GFX11 can fail so, but it was seen only on gfx1150"
            return hazard
        return strict_only(_unfinished_write(sources, past, only_dpp=False), _ONLY_AFTER_DPP)


def _unfinished_write(sources: RegisterMask, past: Past, *, only_dpp: bool) -> Hazard | None:
    def scan(
        code: Iterable[Instruction], carried: tuple[int, RegisterMask]
    ) -> tuple[int, RegisterMask] | Hazard | None:
        passed, wanted = carried
        for earlier in code:
            if written := earlier.writes & wanted:
                if earlier.opcode.is_valu and (earlier.is_dpp or not only_dpp):
                    link = Link(earlier, "wrote {} through DPP" if earlier.is_dpp else "wrote {}", written)
                    return Hazard(WAIT_FOR_VALU, (link,), "reads {} beside a VGPR of the same parity", written)
                wanted ^= written
            passed += past.wait_states(earlier)
            if passed >= _SAFE_DISTANCE or not wanted or waits_for_valu(earlier):
                return None
        return passed, wanted

    return past.search(scan, (0, sources))
