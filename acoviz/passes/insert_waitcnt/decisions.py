"""The choices that `insert_waitcnt` makes, one to a method. `analysis` walks the code and asks them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from acoviz.dataflow import Analysis
from acoviz.ir import Block, Instruction, Program, Stage
from acoviz.ir.waits import build_waits, counts_of
from acoviz.isa.counters import BVH, EXP, KM, LGKM, SAMPLE, VM, VS, Counter, Counts, counter_limits
from acoviz.isa.immediates import MESSAGE_GS_DONE, MESSAGE_ID_MASK, MESSAGE_ORDERED_PS_DONE
from acoviz.isa.opcodes import Format
from acoviz.isa.registers import EXEC_MASK, VECTOR_MASK, VGPR0, VGPR_MASK, RegisterMask, span
from acoviz.isa.targets import Generation
from acoviz.passes.clauses import may_share_clause
from acoviz.passes.insert_waitcnt import events
from acoviz.passes.insert_waitcnt.barriers import STORAGE_CLASSES, Scope, Sync, sync_of
from acoviz.passes.insert_waitcnt.entries import PendingRegisters
from acoviz.passes.insert_waitcnt.events import GDS, LDS, SMEM, VMEM, VMEM_BVH, VMEM_SAMPLE, VMEM_STORE, Issue
from acoviz.passes.insert_waitcnt.state import WaitState

JUMPS_OUT = ("s_setpc_b64", "s_swappc_b64", "s_call_b64", "p_end_with_regs")
_BEYOND_THE_WORKGROUP = tuple(storage for storage in STORAGE_CLASSES if storage != "shared")
_COUNTERS = {LDS: LGKM, GDS: LGKM, VMEM: VM, VMEM_STORE: VS, VMEM_SAMPLE: SAMPLE, VMEM_BVH: BVH}
_VECTOR_LOADS = LDS | GDS | VMEM | VMEM_SAMPLE | VMEM_BVH
_PLAIN_PATH, _SAMPLER_PATH, _BVH_PATH = 1, 2, 4


class WaitDecisions(Analysis[WaitState]):
    def __init__(self, program: Program):
        super().__init__(program)
        self._has = program.generation.has

    # The counters

    unordered_events: int = SMEM
    """The events that finish in any order, so that only a count of 0 proves one done."""

    def counter_of(self, event: int) -> Counter:
        """The counter that an event raises."""
        if event & (SMEM | events.MESSAGE | events.MESSAGE_REPLY):
            return KM if self._has.split_counters else LGKM
        return _COUNTERS.get(event, EXP)

    def counter_limits(self) -> Counts:
        """The most that each counter holds. A wait asks for one less at most."""
        return counter_limits(self.program.generation)

    def waits_in(self, wait: Instruction) -> Counts | None:
        """What a counter wait of the input waits for, or None if that cannot be told."""
        return counts_of(wait, self.program.generation)

    # What an instruction starts

    loading_at_start: RegisterMask = 0
    """The registers that a prolog has left loading."""
    lds_in_flight_at_start = False
    """Whether an earlier part of the shader has left an LDS access in flight."""

    def starts(self, instruction: Instruction) -> tuple[Issue, ...]:
        """The events that an instruction starts, each with the registers that it holds."""
        code, written = instruction.opcode, instruction.writes
        if code.is_ds:
            if "gds" in instruction.modifiers:
                return Issue(GDS, written), Issue(events.GDS_LOCK, self.reads_late(instruction))
            return (Issue(LDS, written),)
        if code.is_smem:
            return (Issue(SMEM, written),)
        if code.format is Format.FLAT:
            return self._vector_issue(instruction), Issue(LDS, written if self.may_use_lds(instruction) else 0)
        if code.is_vmem or code.is_flat:
            issue, data = self._vector_issue(instruction), self.reads_late(instruction)
            return (issue, Issue(events.VMEM_LOCK, data)) if data else (issue,)
        if code.is_export:
            return (Issue(events.export_event(instruction), self.reads_late(instruction)),)
        if code.format is Format.LDSDIR:
            return (Issue(events.LDS_DIRECT, written),)
        if "message_with_reply" in code.traits:
            return (Issue(events.MESSAGE_REPLY, written),)
        return (Issue(events.MESSAGE),) if "message" in code.traits else ()

    def _vector_issue(self, instruction: Instruction) -> Issue:
        paths = self.paths_of(instruction)
        if not instruction.definitions and "lds" not in instruction.modifiers and self._has.store_counter:
            return Issue(VMEM_STORE, 0, paths)
        if self._has.split_counters and paths & ~_PLAIN_PATH:
            return Issue(VMEM_BVH if paths == _BVH_PATH else VMEM_SAMPLE, instruction.writes, paths)
        return Issue(VMEM, instruction.writes, paths, *self.halves_written(instruction))

    def reads_late(self, instruction: Instruction) -> RegisterMask:
        """The registers that an export, a GDS access or a store reads after it has issued."""
        if instruction.opcode.is_export:
            return events.exported_registers(instruction) | EXEC_MASK
        if instruction.opcode.is_ds:
            return instruction.operand_reads | EXEC_MASK
        if not self._has.late_store_data:
            return 0
        data = 2 if instruction.opcode.format is Format.MIMG else 3
        return instruction.operands[data].mask if data < len(instruction.operands) else 0

    def paths_of(self, instruction: Instruction) -> int:
        """The paths that a vector memory access may take: 1 plain, 2 the sampler, 4 BVH, or 0 if unknown."""
        code = instruction.opcode
        if code.format is not Format.MIMG:
            return 0 if code.format is Format.FLAT else _PLAIN_PATH
        if "bvh" in code.traits:
            return _BVH_PATH
        if code.name == "image_msaa_load" or any(sampler.mask for sampler in instruction.operands[1:2]):
            may_skip_sampler = self.program.target.point_sample_accel and "point_sample" in code.traits
            return _SAMPLER_PATH | _PLAIN_PATH if may_skip_sampler else _SAMPLER_PATH
        return _PLAIN_PATH

    def halves_written(self, load: Instruction) -> tuple[RegisterMask, RegisterMask]:
        """The registers whose low halves a load writes, and those whose high halves it does."""
        written, traits = load.writes, load.opcode.traits
        if written and not self.program.target.sram_ecc:
            if "loads_low_half" in traits:
                return written, 0
            if "loads_high_half" in traits:
                return 0, written
            if "loads_three_halves" in traits:
                return written, written & ~span(written.bit_length() - 1)
        return written, written

    def may_use_lds(self, flat: Instruction) -> bool:
        """Whether a FLAT access may be for LDS."""
        # Assembly does not say. From GFX9 a compiler that knew the address to be global would use global_*.
        return "may_use_lds" in flat.modifiers or (self.program.stage is Stage.ASM and self._has.global_instructions)

    def spoils_counts(self, flat: Instruction) -> bool:
        """Whether only 0 proves anything on vmcnt and lgkmcnt while this FLAT access is in flight."""
        return bool(flat.writes) and self.may_use_lds(flat) and not self._has.flat_in_order

    # What an instruction waits for

    def conflicts(self, state: WaitState, instruction: Instruction, entry: PendingRegisters) -> RegisterMask:
        """The registers of an entry for which an instruction must wait."""
        held = entry.registers
        if not entry.lane_events and not self.disturbs_other_lanes(entry.events):
            held &= _whole_wave_registers(instruction, entry)
        if read := held & instruction.operand_reads & state.unreadable:
            return read
        written = held & instruction.writes
        return written and written & ~self.may_overwrite(instruction, entry)

    def disturbs_other_lanes(self, events: int) -> bool:
        """Whether these events hold a VGPR even in the lanes that took no part in them."""
        return self._has.loads_disturb_other_lanes and bool(events & _VECTOR_LOADS)

    def may_overwrite(self, instruction: Instruction, entry: PendingRegisters) -> RegisterMask:
        """The registers of an entry that an instruction may write with no wait."""
        new = next(iter(self.starts(instruction)), None)
        if new is None or self.counter_of(new.event) is not self.counter_of(entry.events & -entry.events):
            return 0
        if self.writes_in_order(new, entry) or (new.paths and not entry.lane_events):
            return entry.registers
        if new.paths and entry.events == new.event == VMEM:
            return entry.registers & ~(entry.low_halves & new.low_halves | entry.high_halves & new.high_halves)
        return 0

    def writes_in_order(self, new: Issue, old: PendingRegisters) -> bool:
        """Whether a new load is sure to write its registers after an old one on the same counter."""
        if old.events != new.event or new.event & self.unordered_events:
            return False
        if not new.paths:
            return bool(new.event & (LDS | GDS))
        one_path = new.event != VMEM or (old.paths == new.paths and new.paths.bit_count() == 1)
        return one_path and self._has.loads_write_in_order

    def leaves_program(self, instruction: Instruction) -> bool:
        """Whether it goes to code that the pass cannot see, so that no register may stay in flight."""
        return instruction.opcode.name in JUMPS_OUT

    def also_waits_for(self, state: WaitState, instruction: Instruction) -> Counts:
        """Counts to wait for before an instruction, whatever its registers. By default none."""
        return {}

    def waits_at_end(self, state: WaitState, block: Block) -> Counts:
        """Counts to wait for at the end of a block, before its branches. By default none."""
        return {}

    # The order of memory

    def sync_of(self, instruction: Instruction) -> Sync:
        """An instruction's storage classes, semantics and scope."""
        return sync_of(instruction)

    def fence_waits_for(self, sync: Sync, events: int) -> bool:
        """Whether a release or an acquire must wait for the events in flight on one of its storage classes."""
        # A lone wave sees its own LDS accesses in order, and no other workgroup sees them at all.
        lone_wave = self.program.workgroup_size <= self.program.wave_size
        return sync.scope > Scope.SUBGROUP and not (lone_wave and events == LDS)

    def signals(self, instruction: Instruction, sync: Sync) -> Sequence[str]:
        """The storage classes whose release must be complete before an instruction, as other waves may see it."""
        if "atomic" in sync.semantics:
            return sync.storage if "rmw" in sync.semantics or not instruction.definitions else ()
        if instruction.opcode.format is Format.PSEUDO_BARRIER:
            return STORAGE_CLASSES if sync.exec_scope > Scope.SUBGROUP and instruction.name != "p_barrier_wait" else ()
        return _BEYOND_THE_WORKGROUP if self.starts_other_waves(instruction) else ()

    def starts_other_waves(self, instruction: Instruction) -> bool:
        """Whether an export or a message lets later waves begin."""
        if instruction.opcode.is_export:
            event = events.export_event(instruction)
            if event == events.EXPORT_COLOUR:
                # In a shader that orders overlapping pixels, this export lets the next one in.
                return any(each.name == "s_wait_event" for each in self.program.instructions)
            return self._has.early_position_exports and event in (events.EXPORT_POSITION, events.EXPORT_PRIMITIVE)
        if instruction.name == "s_sendmsg":
            message = instruction.imm & MESSAGE_ID_MASK
            return message == MESSAGE_ORDERED_PS_DONE or (message == MESSAGE_GS_DONE and not self._has.dealloc_message)
        return instruction.name in ("s_sethalt", "p_pops_gfx9_ordered_section_done")

    def kept_in_order(self, instruction: Instruction) -> int:
        """The events that a workgroup cannot see overtaken by an instruction, as both pass through one unit."""
        code, one_cu = instruction.opcode, not self.program.wgp_mode
        if code.format is Format.PSEUDO_BARRIER and one_cu:
            return VMEM | VMEM_STORE | (LDS if self._has.depctr else 0)
        if one_cu and (code.is_vmem or (code.is_flat and "may_use_lds" not in instruction.modifiers)):
            return VMEM | VMEM_STORE
        return LDS if code.is_ds and "gds" not in instruction.modifiers else 0

    def waits_for_gds(self, instruction: Instruction) -> str:
        """Whether all GDS accesses must finish "before" a DS instruction, "after" it, or neither ("")."""
        if instruction.opcode.name != "ds_ordered_count":
            return ""
        first, second = (int(instruction.modifiers.get(name, "0"), 0) for name in ("offset0", "offset1"))
        releases = (second | first >> 8) & 1
        return "before" if releases else "after"

    # Where paths meet

    def predecessors(self, block: Block) -> tuple[Sequence[int], Sequence[int]]:
        """The blocks that the wave's state comes from, and those that its lanes' state does."""
        if "discard_early_exit" in block.kinds:
            return (), ()  # entered from the middle of blocks, and it only ends the wave
        return block.linear_preds, block.logical_preds

    def joins_by_lanes(self, block: Block) -> bool:
        """Whether counts come over the lanes' edges, which tell more where the sides of a divergent if meet."""
        return len(block.logical_preds) > 1 and not set(block.linear_preds) <= set(block.logical_preds)

    # Where a wait goes, and what it looks like

    def may_share_clause(self, first: Instruction, other: Instruction) -> bool:
        """Whether the waits for `other` go before `first`, so that they split no clause."""
        return not first.opcode.is_ds and may_share_clause(first, other)

    def takes_export_wait(self, instruction: Instruction) -> bool:
        """Whether a wait for expcnt goes into this instruction's own `wait_exp` field."""
        return instruction.opcode.format is Format.VINTERP_INREG

    def build_waits(self, counts: Counts) -> Sequence[Instruction]:
        """The instructions that wait for these counts."""
        return _waits_for(self.program.generation, *counts.items())

    def frees_vgprs_early(self, state: WaitState) -> bool:
        """Whether to free the VGPRs before `s_endpgm`: if only stores are left, and VGPRs limit the waves."""
        exporting = any(entry.events & events.EXPORTS for entry in state.entries[EXP])
        if not self._has.dealloc_message or not state.depths[VS] or exporting:
            return False
        used = 0
        for instruction in self.program.instructions:
            used |= instruction.writes | instruction.operand_reads
        simd = self.program.target.simd(self.program.wave_size)
        return (used & VGPR_MASK).bit_length() - VGPR0 > simd.vgprs // simd.waves


@lru_cache(maxsize=1024)
def _waits_for(generation: Generation, *counts: tuple[Counter, int]) -> Sequence[Instruction]:
    return tuple(build_waits(dict(counts), generation))


def _whole_wave_registers(instruction: Instruction, entry: PendingRegisters) -> RegisterMask:
    """SGPRs and linear VGPRs: for these it does not matter which lanes an operation was for."""
    registers = ~VECTOR_MASK
    # The print gives a class to definitions only, so a use is linear if the operation's own definition was.
    for holder in (instruction, *entry.causes):
        for definition in holder.definitions:
            if definition.bank == "lv":
                registers |= definition.mask
    return registers
