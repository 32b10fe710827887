"""From GFX11: `lds_param_load` and `lds_direct_load` write their VGPR without waiting for its other users."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

from acoviz.hazards.engine.fields import Registers
from acoviz.hazards.engine.hazard import Hazard, Link, depctr
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import Rule, checks, ends, leaving, starts
from acoviz.hazards.rdna.vgpr_forwarding import WAIT_FOR_VALU, waits_for_valu
from acoviz.hazards.sources import ACO_NOTES, cite
from acoviz.ir import Instruction
from acoviz.ir.images import uses_sampler
from acoviz.ir.waits import counts_of
from acoviz.isa.counters import BVH, LGKM, SAMPLE, VM, VS, Counter
from acoviz.isa.immediates import decode_depctr
from acoviz.isa.opcodes import Format
from acoviz.isa.registers import VGPR_MASK
from acoviz.isa.targets import GFX11, GFX11_5, GFX12
from acoviz.wording import plural

_NO_WAIT = 15


def _with_wait(instruction: Instruction, field: str, count: int) -> Instruction:
    modifiers = {**instruction.modifiers, field: str(count)}
    if "wait_vsrc" in modifiers:  # printed last
        modifiers["wait_vsrc"] = modifiers.pop("wait_vsrc")
    return instruction.changed(modifiers=modifiers)


class LdsDirectVALUHazard(Rule):
    generations = (GFX11, GFX11_5, GFX12)
    trigger = "VALU reads or writes a VGPR, and `lds_param_load` or `lds_direct_load` overwrites it."
    mitigation = (
        "The load's `wait_vdst` field, set to the number of VALU instructions in between, or to 0 if a "
        "transcendental one is involved; or `va_vdst(0)`."
    )
    caution = (
        "ACO assumes a use where its search passes 256 instructions or 32 blocks, and passes a loop's header only "
        "once. The checker follows every path, and only warns if exec is written in between."
    )
    source = cite(ACO_NOTES, "fixLdsDirectVALUHazard")
    example = """
        v_mul_f32 v1, v0, v2
        v_mov_b32 v3, 0
        lds_param_load v0, attr0.x wait_vdst:15
    """
    example_target = "gfx1100"

    search_before_leaving = 15
    """How many instructions `before_leaving` looks at, before it assumes a VALU instruction."""
    waits_for_valu = staticmethod(waits_for_valu)

    @checks("LDSDIR")
    def overwrite(self, instruction: Instruction, past: Past) -> Hazard | None:
        written, allowed = instruction.writes, int(instruction.modifiers.get("wait_vdst", _NO_WAIT))
        worst: Hazard | None = None

        def tighten(carried: tuple[int, bool], chain: tuple[Link, ...], does: str) -> None:
            nonlocal allowed, worst
            passed, transcendental = carried
            if (count := 0 if transcendental else passed) < allowed:
                why = ", and a transcendental one may finish out of order" if transcendental else ""
                detail = f" after {plural(passed, 'VALU instruction')}{why}"
                fix = _with_wait(instruction, "wait_vdst", count)
                allowed, worst = count, Hazard(fix, chain, does, written, detail=detail)

        def scan(code: Iterable[Instruction], carried: tuple[int, bool]) -> tuple[int, bool] | None:
            passed, transcendental = carried
            for earlier in code:
                if earlier.opcode.is_valu:
                    transcendental |= earlier.opcode.is_trans
                    if (earlier.operand_reads | earlier.writes) & written:
                        use = Link(earlier, "wrote {}" if earlier.writes & written else "read {}", written)
                        tighten((passed, transcendental), (use,), "overwrites {}")
                        return None
                    passed += 1
                if passed >= allowed or self.waits_for_valu(earlier):
                    return None
            return passed, transcendental

        def give_up(carried: tuple[int, bool]) -> None:
            tighten(carried, (), "writes {}, and ACO gives up the search for its last use")

        if allowed:
            past.search(scan, (0, False), None if self.hardware else give_up, self.search_limit)
        if worst and self.hardware:
            worst.doubt = past.lane_doubt(worst.chain[0].instruction)
        return worst

    def before_leaving(self, past: Past) -> Hazard | None:
        """This wait also serves VALUTransUseHazard and VALUPartialForwardingHazard."""

        def scan(code: Iterable[Instruction], left: int) -> int | Hazard | None:
            for earlier in islice(code, left + 1):
                if self.waits_for_valu(earlier):
                    return None
                if used := earlier.opcode.is_valu and (earlier.operand_reads | earlier.writes) & VGPR_MASK:
                    return leaving(WAIT_FOR_VALU, (Link(earlier, "used {}", used),))
                left -= 1
            return left if left >= 0 else leaving(WAIT_FOR_VALU, ())

        return past.search(scan, self.search_before_leaving - 1)


class LdsDirectVMEMHazard(Rule):
    generations = (GFX11, GFX11_5, GFX12)
    trigger = "A VMEM or DS instruction uses a VGPR, and `lds_param_load` or `lds_direct_load` overwrites it."
    mitigation = (
        "`vm_vsrc(0)` (on GFX12, the load's `wait_vsrc` field), a VALU or export instruction, "
        "or a wait until the user's counter is 0."
    )
    caution = "LLVM takes an `s_waitcnt` of all zeros to cover stores too, and so does the checker."
    source = cite(ACO_NOTES, "fixLdsDirectVMEMHazard")
    example = """
        global_store_b32 v0, v1, s[0:1]
        lds_param_load v1, attr0.x wait_vdst:15
    """
    example_target = "gfx1100"

    vgpr_used_by_vmem_load = Registers("used {} for a load", label="used by a load")
    vgpr_used_by_vmem_sample = Registers("used {} for a sample", label="used by a sample")
    vgpr_used_by_vmem_bvh = Registers("used {} for a ray intersection", label="used by a ray intersection")
    vgpr_used_by_vmem_store = Registers("used {} for a store", label="used by a store")
    vgpr_used_by_ds = Registers("used {} for an LDS access", label="used by an LDS access")

    def _by_counter(self) -> Iterable[tuple[Counter, Registers]]:
        yield VM, self.vgpr_used_by_vmem_load
        yield SAMPLE, self.vgpr_used_by_vmem_sample
        yield BVH, self.vgpr_used_by_vmem_bvh
        yield VS, self.vgpr_used_by_vmem_store
        yield LGKM, self.vgpr_used_by_ds

    def _field_of(self, instruction: Instruction) -> Registers:
        if not instruction.definitions:
            return self.vgpr_used_by_vmem_store
        if self.program.generation >= GFX12 and instruction.opcode.format is Format.MIMG:
            if "bvh" in instruction.opcode.traits:
                return self.vgpr_used_by_vmem_bvh
            if uses_sampler(instruction):
                return self.vgpr_used_by_vmem_sample
        return self.vgpr_used_by_vmem_load

    @starts("VMEM DS")
    def use(self, instruction: Instruction) -> None:
        code, used = instruction.opcode, (instruction.operand_reads | instruction.writes) & VGPR_MASK
        if not code.is_ds:
            self._field_of(instruction).add(used, instruction)
        if code.is_ds or code.format is Format.FLAT:
            self.vgpr_used_by_ds.add(used, instruction)

    @ends("VALU EXP")
    def expire(self, instruction: Instruction) -> None:
        self.vgpr_used_by_vmem_load.value = self.vgpr_used_by_vmem_store.value = self.vgpr_used_by_ds.value = 0
        self.vgpr_used_by_vmem_sample.value = self.vgpr_used_by_vmem_bvh.value = 0

    @ends("s_waitcnt_depctr LDSDIR")
    def dependency_wait(self, instruction: Instruction) -> None:
        if self._waits_for_sources(instruction):
            self.expire(instruction)

    @ends("WAITCNT")
    def counter_wait(self, instruction: Instruction) -> None:
        counts = counts_of(instruction, self.program.generation) or {}
        everything = self.hardware and len(counts) == 3 and not any(counts.values())
        for counter, field in self._by_counter():
            if everything or counts.get(counter) == 0:
                field.clear()

    def _waits_for_sources(self, instruction: Instruction) -> bool:
        if instruction.opcode.is_salu:
            return decode_depctr(instruction.imm).get("vm_vsrc") == 0
        return self.program.target.has.lds_direct_waits_for_vmem and instruction.modifiers.get("wait_vsrc") == "0"

    @checks("LDSDIR")
    def overwrite(self, instruction: Instruction, past: Past) -> Hazard | None:
        for _, field in self._by_counter():
            if (written := field & instruction.writes) and not self._waits_for_sources(instruction):
                in_field = self.program.target.has.lds_direct_waits_for_vmem
                fix = _with_wait(instruction, "wait_vsrc", 0) if in_field else depctr(vm_vsrc=0)
                return Hazard(fix, field.chain(written), "overwrites {}", written)
        return None

    def before_leaving(self, past: Past) -> Hazard | None:
        return self.pending(depctr(vm_vsrc=0))
