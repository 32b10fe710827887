"""What makes the checker unsure of a hazard, whichever rule found it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import pairwise

from acoviz.hazards.engine.hazard import Hazard, wait_states
from acoviz.hazards.engine.past import Past
from acoviz.ir import Instruction, Program
from acoviz.isa.cdna.matrix import MatrixUnit, is_mfma, matrix_op
from acoviz.isa.opcode_groups import select
from acoviz.isa.registers import SCALAR_MASK

_Path = tuple[Instruction, ...]
_TAKEN_BRANCH = 5
"""In wait states of four cycles. In public thread traces, nothing issues sooner than 20 cycles after such a branch."""
_GFX942 = 3
"""Its CDNA version."""
_is_packed_float = select("v_pk_fma_f32 v_pk_mul_f32 v_pk_add_f32")


def gap_doubt(hazard: Hazard, past: Past) -> str:
    """Code that could not be read may hold the very instruction that ends the hazard."""
    if hazard.chain:
        hidden = not past.reaches(hazard.chain[0].instruction, avoiding=lambda each: each.is_gap)
    else:
        hidden = any(earlier.instruction.is_gap for earlier in past.within(1))
    return "code in between could not be read, and may end the hazard" if hidden else ""


def stall_doubt(hazard: Hazard, consumer: Instruction, past: Past, program: Program) -> str:
    """Set if every path that is too short in wait states also has something that holds the wave for longer."""
    if not hazard.distance or hazard.counts or not hazard.chain:
        return ""
    needs, producer, doubts = hazard.distance[0], hazard.chain[0].instruction, []

    def scan(code: Iterable[Instruction], between: _Path) -> _Path | Hazard | None:
        for earlier in code:
            if earlier.id == producer.id:
                doubts.append(_stall_on((producer, *between, consumer), needs, program))
                return None if doubts[-1] else hazard
            between = earlier, *between
            if sum(map(wait_states, between)) >= needs:
                return None
        return between

    nothing_between: _Path = ()
    return "" if past.search(scan, nothing_between) or not doubts else doubts[0]


def _stall_on(path: _Path, needs: int, program: Program) -> str:
    barrier = next((each for each in path[1:-1] if each.name == "s_barrier"), None)
    if barrier and program.workgroup_size > program.wave_size:
        return f"the barrier at {barrier.where} counts as one wait state, but may hold the wave for long enough"
    if not (cdna := program.target.cdna):
        return ""
    if _wait_states_with_stalls(path, cdna, jumps=()) >= needs:
        return "LLVM pads this, but an MFMA on the way must wait for the one before it, which takes long enough"
    jumps = list(_taken_branches(path, program))
    if jumps and _wait_states_with_stalls(path, cdna, jumps) >= needs:
        return (
            f"LLVM counts the branch at {jumps[0].where} as one wait state, "
            f"but a branch that is taken lasts at least {_TAKEN_BRANCH} in traces from an MI350"
        )
    packed = next((each for each in path[1:-1] if _is_packed_float(each.opcode)), None)
    if packed and cdna >= 3 and is_mfma(path[0].opcode):
        return (
            f"LLVM pads this, but the packed instruction at {packed.where} cannot issue until the MFMA is done, "
            "and shipped kernels routinely rely on that"
        )
    return _habit_on(path, jumps) if cdna == _GFX942 else ""


def _habit_on(path: _Path, jumps: list[Instruction]) -> str:
    """What hand-written kernels for gfx942 put in place of wait states, on the path that every launch takes."""
    producer, *between, consumer = path
    if is_mfma(producer.opcode) and consumer.opcode.is_valu and not is_mfma(consumer.opcode):
        passes = matrix_op(producer.opcode, producer.modifiers, _GFX942).passes
        is_busy = jumps or any(each.opcode.is_valu for each in between)
        if is_busy and _wait_states_with_stalls(path, _GFX942, jumps) >= passes:
            return f"AMD asks for this wait, but kernels in daily use go on once the MFMA's {passes} passes are over"
    if producer.writes & SCALAR_MASK and (consumer.opcode.is_vmem or consumer.opcode.is_flat):
        for each in between:
            if each.opcode.is_salu and each.operand_reads & consumer.operand_reads:
                return f"{each.where} may have to wait for the VALU itself, and kernels in daily use rely on that"
    return ""


def _taken_branches(path: Iterable[Instruction], program: Program) -> Iterator[Instruction]:
    places = program.places
    for branch, following in pairwise(each for each in path if each.id in places):
        if branch.targets:
            here, there = places[branch.id][0], places[following.id][0]
            skips_code = there <= here or any(block.instructions for block in program.blocks[here + 1 : there])
            if skips_code and not places[following.id][1]:
                yield branch


def _wait_states_with_stalls(path: _Path, cdna: int, jumps: Iterable[Instruction]) -> int:
    """Between the ends of a path, given that an MFMA keeps its unit for a wait state in each of its passes."""
    issued = now = 0
    free_at: dict[MatrixUnit, int] = {}
    taken = {each.id for each in jumps}
    for instruction in path:
        if is_mfma(instruction.opcode):
            unit, passes = matrix_op(instruction.opcode, instruction.modifiers, cdna)
            now = max(now, free_at.get(unit, 0))
            free_at[unit] = now + passes
        issued, now = now, now + (_TAKEN_BRANCH if instruction.id in taken else wait_states(instruction))
    return issued - 1
