"""Every choice that `schedule_program` makes, each as a method to override."""

from __future__ import annotations

from functools import cache, cached_property

from acoviz.dataflow import Scheduler
from acoviz.ir import Instruction, Program
from acoviz.ir.capacity import Capacity, Registers
from acoviz.isa.opcodes import Format, Opcode, matches
from acoviz.passes.clauses import may_share_clause
from acoviz.passes.insert_waitcnt.barriers import Scope, sync_of
from acoviz.passes.liveness import Footprint
from acoviz.passes.liveness.temporaries import Temporaries
from acoviz.passes.schedule_program.effects import export_target
from acoviz.passes.schedule_program.search import Kind, Obstacle, Search
from acoviz.passes.schedule_program.state import Schedule

_FIXED = (
    "p_logical_start p_logical_end p_startpgm p_phi p_linear_phi p_branch p_cbranch* p_call p_init_scratch "
    "p_jump_to_epilog p_end_with_regs p_reload_preserved p_shader_cycles_hi_lo_hi s_memtime s_memrealtime "
    "s_getreg_b32 s_setprio s_sendmsg_rtn_* s_nop s_sleep s_trap s_sethalt s_endpgm p_gap"
)
NGG = "NEXT_GEN_GEOMETRY_SHADER"
_ADDRESS, _BUFFER_DESCRIPTOR = 2, 4
_BEYOND_THE_CU = frozenset({"buffer", "image", "vmem_output", "task_payload"})


def is_vector_access(code: Opcode) -> bool:
    return code.is_vmem or code.is_flat


def _is_memory_access(code: Opcode) -> bool:
    return code.is_vmem or code.is_flat or code.is_smem


def _is_lds_access(code: Opcode) -> bool:
    return code.is_ds or code.format is Format.LDSDIR


def seems_to_cull(program: Program) -> bool:
    """The IR does not say. Culling counts the lanes that are left, and packs their vertices through LDS."""
    codes = {each.opcode for each in program.instructions}
    return any(code.is_ds for code in codes) and any(code.name.startswith("s_bcnt1") for code in codes)


@cache
def _is_fixed(code: Opcode) -> bool:
    return matches(code.name, _FIXED)


class Decisions(Scheduler[Schedule]):
    capacity: Capacity
    peak: Registers
    """The program's highest demand before scheduling."""
    temporaries: Temporaries

    # How many registers it may use.

    def target_waves(self) -> int:
        """The waves for each SIMD that it aims for. It gives up some for about 12 more VGPRs, down to four of GCN's."""
        capacity, scale = self.capacity, self._wave_scale
        wanted = int(max(24, self.peak.vgprs + capacity.reserved.vgprs) + 12 * capacity.simd.vgprs / (256 * scale))
        waves = max(capacity.simd.vgprs // wanted, 4 * scale, capacity.workgroup_share)
        return capacity.in_workgroups(min(waves, capacity.waves(self.peak)))

    def register_limit(self) -> Registers:
        """The demand that no move may exceed. Two VGPRs are kept back, which eases register allocation."""
        vgprs, sgprs = self.capacity.registers_for(self.waves)
        return Registers(vgprs - 2, sgprs)

    @cached_property
    def waves(self) -> int:
        return self.target_waves()

    @cached_property
    def occupancy(self) -> int:
        """`waves` on GCN's scale of 1 to 10. The more there are to hide a load's latency, the less it tries."""
        return self.waves // self._wave_scale

    @property
    def _wave_scale(self) -> int:
        return 2 if self.program.target.has.wave32 else 1

    # What it takes in hand, and how far it looks.

    def kind_of(self, instruction: Instruction, block: int) -> Kind | None:
        """What an instruction is taken in hand as, or None to pass it by. Arithmetic is never asked about."""
        code = instruction.opcode
        if instruction.definitions:
            if code.is_vmem or code.is_flat:
                return Kind.VECTOR_LOAD
            if code.is_smem:
                return None if self.is_fixed(instruction) else Kind.SCALAR_LOAD
            return Kind.LDS_LOAD if _is_lds_access(code) and "gds" not in instruction.modifiers else None
        if is_vector_access(code):
            return Kind.STORE if self.program.target.has.typed_clauses else None
        if code.is_export and export_target(instruction) == "pos" and "export_end" in self.program.blocks[block].kinds:
            return Kind.POSITION_EXPORT if self.raises_position_exports() else None
        if code.name == "p_barrier_signal":
            return None if self._needs_a_wait(instruction) else Kind.BARRIER_SIGNAL
        return Kind.BARRIER_WAIT if code.name == "p_barrier_wait" else None

    def raises_position_exports(self) -> bool:
        """Whether it does. In an NGG shader: only before GFX11, with culling, and with the primitive exported first."""
        program = self.program
        if program.shader_stage != NGG:
            return True
        exports = [target for each in program.instructions if each.opcode.is_export and (target := export_target(each))]
        return not program.target.has.attribute_ring and exports[:1] == ["prim"] and seems_to_cull(program)

    def _needs_a_wait(self, signal: Instruction) -> bool:
        """Raising such a signal would raise its wait for memory too."""
        sync, program = sync_of(signal), self.program
        if "release" not in sync.semantics or sync.scope < Scope.WORKGROUP:
            return False
        if _BEYOND_THE_CU.intersection(sync.storage) and (program.wgp_mode or sync.scope >= Scope.DEVICE):
            return True
        return "shared" in sync.storage and (program.wgp_mode or not program.target.has.wgp_mode)

    def window(self, kind: Kind, load: Instruction) -> int:
        """How many instructions a search may look at, in each direction."""
        match kind:
            case Kind.VECTOR_LOAD:
                return 1023 - 64 * self.occupancy
            case Kind.SCALAR_LOAD:
                return 255 - 16 * self.occupancy
            case Kind.LDS_LOAD:
                return 64
            case Kind.STORE:
                return 4 * self.occupancy
            case Kind.POSITION_EXPORT:
                return self.most_moves(kind, load) - 1
        return 128

    def most_moves(self, kind: Kind, load: Instruction) -> int:
        """How many instructions it may move. But for an LDS load, those already before the first use count too."""
        match kind:
            case Kind.VECTOR_LOAD:
                return 256 - 16 * self.occupancy
            case Kind.SCALAR_LOAD:
                return 128 - 8 * self.occupancy
            case Kind.LDS_LOAD:
                return 32 if load.opcode.is_ds else 10
            case Kind.POSITION_EXPORT:
                return 128 if self.program.shader_stage == NGG else 512
        return 128

    def scalar_distance(self) -> int:
        """How many instructions a scalar load keeps before its use, when later loads would take them."""
        return 10 - self.occupancy

    # What may cross what.

    def is_fixed(self, instruction: Instruction) -> bool:
        """Whether nothing may cross it: the ends of a block's logical part, a read of a clock, a change of priority."""
        return _is_fixed(instruction.opcode)

    def may_alias(self, first: Instruction, second: Instruction) -> bool:
        """Asked of two accesses to one kind of storage, if neither is marked `reorder`. ACO compares no addresses."""
        return True

    def stops_at(self, search: Search, candidate: Instruction) -> bool:
        """Whether the search ends at another access or barrier, so as not to undo what that one has gained."""
        code, kind = candidate.opcode, search.kind
        if kind is Kind.SCALAR_LOAD and search.above:
            # A load of a descriptor may rise past a few vector loads, which helps those to form clauses.
            reads_buffer = self._base_size(search.load) == _BUFFER_DESCRIPTOR
            if is_vector_access(code):
                return reads_buffer or len(search.stayed) >= 4 * self.occupancy
            return reads_buffer and code.is_smem and self._base_size(candidate) == _ADDRESS
        if kind in (Kind.LDS_LOAD, Kind.POSITION_EXPORT):
            return _is_memory_access(code)
        if kind in (Kind.BARRIER_SIGNAL, Kind.BARRIER_WAIT):
            return code.name == ("p_barrier_wait" if search.above else "p_barrier_signal")
        return kind is Kind.STORE and is_vector_access(code)

    def leaves(self, search: Search, candidate: Instruction) -> bool:
        """Whether an access above the load stays though it could move, as it would only wait in the load's place."""
        code = candidate.opcode
        if search.kind is Kind.VECTOR_LOAD:
            return (code.is_vmem or code.is_flat) and bool(candidate.definitions)
        if search.kind is Kind.LDS_LOAD:
            return _is_lds_access(code)
        return search.kind is Kind.SCALAR_LOAD and code.is_ds

    def gives_up(self, search: Search, candidate: Instruction, obstacle: Obstacle) -> bool:
        """Whether the search ends at a candidate that cannot move. Otherwise it goes on to the next."""
        kind, code = search.kind, candidate.opcode
        if search.above and kind in (Kind.LDS_LOAD, Kind.BARRIER_SIGNAL):
            return not (kind is Kind.LDS_LOAD and _is_lds_access(code))
        if obstacle in (Obstacle.FIXED, Obstacle.EXEC):
            return True
        match kind:
            case Kind.VECTOR_LOAD:
                return obstacle is (Obstacle.ALIASING if search.above else Obstacle.REGISTERS)
            case Kind.SCALAR_LOAD:
                feeds_a_load = obstacle is Obstacle.DEPENDENCE and not search.above and is_vector_access(code)
                return feeds_a_load or obstacle in (Obstacle.ALIASING, Obstacle.REGISTERS)
            case Kind.BARRIER_WAIT:
                return bool(candidate.definitions) and (_is_memory_access(code) or code.is_ds)
        return kind is Kind.POSITION_EXPORT and obstacle is Obstacle.REGISTERS

    def _base_size(self, scalar: Instruction) -> int:
        return self.temporaries[scalar.operands[0].temp or 0].sgprs if scalar.operands else 0

    # Clauses.

    def forms_clause(self, load: Instruction, other: Instruction) -> bool:
        """Whether a vector load or store above the one in hand should be brought down next to it."""
        return may_share_clause(load, other)

    def clause_reach(self, search: Search) -> int:
        """Across how many instructions a load may be brought down. That takes it as much nearer to its own use."""
        return 2 * self.occupancy + search.moves - 2

    def likely_cost(self, between: Footprint) -> int:
        """How much of a store's window an instruction takes: for one that splits or builds a vector, its copies."""
        instruction, sizes = between.needs.instruction, self.temporaries
        if instruction.name in ("p_split_vector", "p_extract_vector"):
            whole, parts = instruction.operands[0].temp or 0, [sizes[temp] for temp in between.needs.defines]
            in_place = [
                part for part in parts if whole in between.ends and bool(part.vgprs) == bool(sizes[whole].vgprs)
            ]
            return sum(part.size for part in parts) - sum(part.size for part in in_place)
        if instruction.name == "p_create_vector":
            vector = instruction.definitions[0]
            in_place = [sizes[temp] for temp in between.ends if bool(sizes[temp].sgprs) == (vector.bank == "s")]
            all_parts = sum(sizes[each.temp].size if each.temp else each.size or 1 for each in instruction.operands)
            return all_parts - sum(part.size for part in in_place)
        return 1
