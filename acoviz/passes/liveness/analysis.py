"""The transfer function, the join and the decisions of `live_var_analysis`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import cast

from acoviz.dataflow import BackwardAnalysis, PassTrace, Reason, Site, Solver
from acoviz.ir import Instruction, Operand, Program, Stage
from acoviz.isa.opcodes import Format, Opcode, matches
from acoviz.passes.liveness import wording
from acoviz.passes.liveness.footprints import PHIS, Footprint, Needs, footprint
from acoviz.passes.liveness.state import Live
from acoviz.passes.liveness.temporaries import Temporaries

_new: Callable[..., Needs] = tuple.__new__  # several times faster than a named tuple's own constructor
_ALL = slice(None)
_READ_LATE = {
    "p_bpermute_* p_dual_src_export_gfx11 v_mqsad_u32_u8": _ALL,
    "v_wmma_* v_swmmac_*": slice(2),
    "p_init_scratch p_reload_preserved": slice(-1, None),
}
_CARRY_IN = ("v_addc_co_u32", "v_subb_co_u32", "v_subbrev_co_u32")
_INTERPOLATION_OPERANDS = 7


class LiveVarAnalysis(BackwardAnalysis[Live]):
    """Finds the temporaries that are live at each instruction, and the registers that they need."""

    name = "live_var_analysis"
    stages = (Stage.SSA, Stage.SPILLED, Stage.RA)
    lists_notes = False

    def __init__(self, program: Program):
        super().__init__(program)
        self.temporaries = Temporaries(program)
        self._needs: dict[int, Needs] = {}
        self._runs_in_halves = program.target.has.wave32
        self._linear_vgprs = {temp for temp, each in self.temporaries.items() if each.vgprs and each.is_linear}
        self._explainer: wording.Explainer | None = None

    # The decisions.

    def late_operands(self, instruction: Instruction) -> Sequence[Operand]:
        """The operands that it may still read after it has begun to write, so that no result can take their registers.

        ACO prints them with `(lateKill)`.
        """
        code, operands, definitions = instruction.opcode, instruction.operands, instruction.definitions
        if self._runs_in_halves and code.is_valu and definitions and _is_pair_of_sgprs(definitions[-1]):
            # A wave64 runs as two halves, and the first must not overwrite an SGPR that the second reads.
            sources = operands[:2] if code.name in _CARRY_IN else operands
            return [each for each in sources if each.temp and self.temporaries[each.temp].sgprs]
        if code.name == "p_interp_gfx11" and len(operands) == _INTERPOLATION_OPERANDS:
            return operands[5:6]
        late = _read_late(code)
        return operands[late] if late else ()

    def tied_operands(self, instruction: Instruction) -> Sequence[Operand]:
        """The operands that share their registers with a result, as the accumulator of `v_fmac_f32` does."""
        code, operands = instruction.opcode, instruction.operands
        if code.is_vmem and len(instruction.definitions) == 1:
            if code.name in ("image_bvh8_intersect_ray", "image_bvh_dual_intersect_ray"):
                return operands[7:11:3]  # the ray's origin and direction
            if code.format is Format.MIMG:
                return operands[2:3]
            return operands[3:4] if "atomic" in code.traits or "tfe" in instruction.modifiers else ()
        accumulator = _accumulator(code)
        return () if accumulator is None else operands[accumulator : accumulator + 1]

    # The walk.

    def initial(self) -> Live:
        return Live(self.temporaries, {})

    def arriving(self, block: int, solver: Solver[Live]) -> list[Live]:
        left = ((successor, solver.exit_state(successor)) for successor in self.program.flow.succs[block])
        return [self._over_edge(block, successor, top) for successor, top in left if top] or [self.initial()]

    def _over_edge(self, block: int, successor: int, top: Live) -> Live:
        """What a successor needs from this block."""
        below, temporaries = self.program.blocks[successor], self.temporaries
        linear, logical = block in below.linear_preds, block in below.logical_preds
        if linear and logical:
            readers = top.readers.copy()
        else:
            readers = {temp: reader for temp, reader in top.readers.items() if temporaries[temp].is_linear is linear}
        for phi in top.phis:
            preds = below.logical_preds if phi.name == "p_phi" else below.linear_preds
            for pred, operand in zip(preds, phi.operands, strict=False):
                if pred == block and operand.temp:
                    readers[operand.temp] = phi
        return Live(temporaries, readers)

    def join(self, one: Live, other: Live) -> Live:
        return Live(self.temporaries, other.readers | one.readers)

    def same(self, one: Live, other: Live) -> bool:
        return one.readers.keys() == other.readers.keys()

    def enter(self, block: int, solver: Solver[Live]) -> Live | None:
        state = super().enter(block, solver)
        return state and state.recounted()

    def transfer(self, state: Live, instruction: Instruction, site: Site) -> None:
        readers = state.readers
        if not (instruction.operands or instruction.definitions):
            state.walked.append(
                Footprint(_new(Needs, (instruction, (), (), (), (), ())), [], [], 0, 0, 0, 0, state.vgprs, state.sgprs)
            )
            return
        needs = self._needs.get(instruction.id) or self._needs.setdefault(instruction.id, self.needs_of(instruction))
        if instruction.opcode.name in PHIS:
            # All phis of a block take effect at once, and read their operands in its predecessors.
            found = Footprint(needs, [], [temp for temp in needs.defines if temp not in readers], 0, 0, 0, 0)
            state.phis += () if found.unread else (instruction,)
        else:
            found = footprint(needs, readers, self.temporaries)
        found.live_vgprs, found.live_sgprs = state.vgprs, state.sgprs
        state.vgprs -= found.added_vgprs
        state.sgprs -= found.added_sgprs
        for temp in needs.defines:
            readers.pop(temp, None)
        for temp in needs.reads:
            readers[temp] = instruction
        state.walked.append(found)

    def needs_of(self, instruction: Instruction) -> Needs:
        operands = instruction.operands
        defines = [each.temp for each in instruction.definitions if each.temp]
        if not operands or instruction.opcode.name in PHIS:
            return _new(Needs, (instruction, defines, (), (), (), ()))
        reads = {each.temp: None for each in operands if each.temp}
        late, tied = self.late_operands(instruction), self.tied_operands(instruction)
        # After register allocation every operand has a register, so that says nothing of what it must have.
        pinned = instruction.operand_reads and self.program.stage is not Stage.RA
        linear = self._linear_vgprs and self._linear_vgprs.intersection(reads)
        if not (late or tied or pinned or linear or instruction.opcode.is_vmem):
            return _new(Needs, (instruction, defines, reads, (), (), ()))
        fixed = [each for each in operands if each.reg is not None] if pinned else []
        vectors = _in_vectors(operands)
        read_late = {*_temps(late), *_temps(vectors)} - {*_temps(tied)}
        if linear and any(each.bank == "v" for each in instruction.definitions):
            read_late |= linear
        overwritten = {*_temps(tied), *_temps([each for each in fixed if each.mask & instruction.writes])}
        copied = [temp for group in (tied, fixed, vectors) if len(group) > 1 for temp in _repeats(_temps(group))]
        return Needs(instruction, defines, reads, read_late, overwritten, copied)

    def explain(self, trace: PassTrace, instruction: Instruction) -> Sequence[Reason]:
        if self._explainer is None:
            self._explainer = wording.Explainer(trace, footprints_of(trace), self.temporaries)
        return self._explainer.reasons(instruction)


def footprints_of(trace: PassTrace) -> list[list[Footprint]]:
    """What a run of the pass found, for each block in the program's order."""
    return [cast(Live, visits[-1].exit).walked[::-1] for visits in trace.history]


@cache
def _read_late(code: Opcode) -> slice | None:
    return next((which for patterns, which in _READ_LATE.items() if matches(code.name, patterns)), None)


@cache
def _accumulator(code: Opcode) -> int | None:
    if code.name.startswith("ds_bvh_stack"):
        return 0
    operands = code.signature.partition("|")[0].partition("=")[2].split()
    return operands.index("d'") if "d'" in operands and not (code.is_vmem or code.is_flat or code.is_ds) else None


def _is_pair_of_sgprs(definition: Operand) -> bool:
    return definition.bank == "s" and definition.size == 2


def _in_vectors(operands: Sequence[Operand]) -> list[Operand]:
    """Those that must stand in neighbouring registers. ACO prints each such run in brackets."""
    found, inside = [], False
    for each in operands:
        inside = inside or "vector_start" in each.mods
        if inside:
            found.append(each)
        inside = inside and "vector_end" not in each.mods
    return found


def _temps(operands: Sequence[Operand]) -> list[int]:
    return [each.temp for each in operands if each.temp]


def _repeats(temps: Collection[int]) -> list[int]:
    return [*(Counter(temps) - Counter(set(temps))).elements()]
