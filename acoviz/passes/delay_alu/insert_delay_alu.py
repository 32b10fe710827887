"""Tells the SIMD when to run another wave while an ALU result is on its way. After aco_insert_delay_alu.cpp.

From GFX11, a wave that reads a result too early stalls the ALU for every wave. `s_delay_alu` names the producer
by its distance, so that the wave steps aside instead. A wrong or missing delay costs time, never correctness.

The state is the results in flight (see `alu_results`). There is no join: one state runs through the blocks in
the order in which they stand in memory, and is dropped at a jump, which outlasts any ALU instruction. A taken
conditional branch is not followed. Delays that the input already has are explained and left as they are.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from acoviz.dataflow import Analysis, Edit, Reason, Site, Solver
from acoviz.ir import Instruction, Program, build
from acoviz.ir.dependencies import implied_waits
from acoviz.isa.immediates import DELAY_NAMES, Delay, decode_delay, encode_delay
from acoviz.isa.opcodes import Opcode, matches, opcode
from acoviz.isa.registers import (
    EXEC_MASK,
    SCALAR_MASK,
    SCC_MASK,
    SGPR_COUNT,
    VCC_MASK,
    RegisterMask,
    describe_registers,
    span,
)
from acoviz.isa.table.traits import ENDS_FLOW
from acoviz.isa.targets import Target
from acoviz.isa.timing.costs import cost_of
from acoviz.passes.delay_alu.alu_results import PIPE_NAMES, REACH, SALU, TRANS, VALU, AluResult, AluResults, delay_for
from acoviz.passes.layout import memory_order
from acoviz.passes.support import overrides, require_feature
from acoviz.wording import plural

_DELAY, _CLAUSE = opcode("s_delay_alu"), opcode("s_clause")
_SGPR_MASK = span(0, SGPR_COUNT)
_NOT_VECTOR = SCALAR_MASK | SCC_MASK
_DRAINED_BY = {
    "va_vdst": (-1, 0),
    "va_sdst": (_SGPR_MASK, 0),
    "va_vcc": (VCC_MASK, 0),
    "va_exec": (EXEC_MASK, 0),
    "sa_sdst": (0, _SGPR_MASK | VCC_MASK | SCC_MASK),
    "sa_exec": (0, EXEC_MASK),
}
"""The registers whose VALU and whose SALU writes are done when a field of `implied_waits` is zero."""
_new: Any = tuple.__new__  # several times faster than a named tuple's own constructor
_SELECTOR = 2


class _Timing(NamedTuple):
    pipe: int | None
    latency: int
    issue_cycles: int


_BUILT_IN_TIMINGS: dict[Target, dict[Opcode, _Timing]] = {}
"""Small programs would spend their time on working these out, so they share them."""


class InsertDelayAlu(Analysis[AluResults]):
    """Puts in `s_delay_alu` before an instruction that would stall the ALU."""

    name = "insert_delay_alu"

    reach: tuple[int, int, int] = REACH
    """By `Pipe`, how many instructions back a result is remembered. SALU results go by their cycles alone."""

    def __init__(self, program: Program):
        super().__init__(program)
        require_feature(program, "delay_alu", self.name, "s_delay_alu")
        own_timings = overrides(self, InsertDelayAlu, "pipe_of", "latency_of", "issue_cycles_of")
        self._timings = {} if own_timings else _BUILT_IN_TIMINGS.setdefault(program.target, {})
        self._asks_all = overrides(
            self, InsertDelayAlu, "hardware_waits", "forgets_results", "reads_of", "is_forwarded"
        )
        self._order = memory_order(program)
        self._previous = dict(zip(self._order[1:], self._order, strict=False))

    def pipe_of(self, code: Opcode) -> int | None:
        """The `Pipe` that an opcode runs in. With None it is never delayed, and nothing is delayed for it."""
        if code.is_trans and code.cost != "valu_double_transcendental":
            return TRANS
        return SALU if code.is_salu else VALU if code.is_valu else None

    def latency_of(self, code: Opcode) -> int:
        """The cycles until an opcode's result is ready."""
        return cost_of(code, self.program.target).latency

    def issue_cycles_of(self, code: Opcode) -> int:
        """The cycles until the next instruction can issue."""
        return cost_of(code, self.program.target).issue_cycles

    def hardware_waits(self, instruction: Instruction) -> Mapping[str, int]:
        """What ends a delay: the waits that the hardware makes before an instruction, such as `{"va_vdst": 0}`."""
        return implied_waits(instruction)

    def forgets_results(self, instruction: Instruction) -> bool:
        """Whether every result is forgotten at an instruction, with no time passing. By default never."""
        return False

    def reads_of(self, state: AluResults, instruction: Instruction) -> RegisterMask:
        """The registers for whose results an instruction is delayed."""
        slow = reads = 0
        for result in state.pending:
            slow |= result.registers & ~result.forwarded
        for half in instruction.dual or (instruction,):
            for index, operand in enumerate(half.operands):
                if operand.mask & slow or not self.is_forwarded(half, index):
                    reads |= operand.mask
        return reads

    def is_forwarded(self, instruction: Instruction, index: int) -> bool:
        """Whether the operand at this index gets a lane mask from a VALU instruction with no delay."""
        return index == _SELECTOR and _selects(instruction.opcode)

    def lane_mask_of(self, instruction: Instruction) -> RegisterMask:
        """The SGPRs that a VALU instruction writes as a lane mask."""
        scalars = instruction.writes & SCALAR_MASK
        is_mask = scalars.bit_count() * 32 == self.program.wave_size and not _copies_a_lane(instruction.opcode)
        return scalars if is_mask else 0

    def results_to_name(self, needed: list[AluResult]) -> Sequence[AluResult]:
        """The results that a delay names, two at most: the youngest of each pipe, and SALU's last."""
        if len(needed) == 1:
            return needed
        by_pipe = {r.pipe: r for r in sorted(needed, key=lambda r: (r.pipe, r.number, r.ready))}
        return list(by_pipe.values())[:2]

    def outlasts_results(self, last: Instruction) -> bool:
        """Whether a block's last instruction takes so long that every result is ready after it."""
        return not last.opcode.traits.isdisjoint(ENDS_FLOW)

    def continues_from(self, block: int) -> Sequence[int]:
        """The blocks whose results are on their way when a block starts: the one before it in memory."""
        return (self._previous[block],) if block in self._previous else ()

    def initial(self) -> AluResults:
        return AluResults(self.reach)

    def schedule(self, solver: Solver[AluResults]) -> None:
        for block in self._order:
            solver.visit(block)

    def enter(self, block: int, solver: Solver[AluResults]) -> AluResults:
        state = None
        for pred in self.continues_from(block):
            other = solver.exit_state(pred)
            if state and other:
                state = state.copy()
                state.join(other)
            state = state or other
        return state or self.initial()

    def transfer(self, state: AluResults, instruction: Instruction, site: Site) -> None:
        code = instruction.opcode
        if code is _DELAY or code is _CLAUSE:  # neither takes time here, as ACO has yet to put them in
            state.covered += _places_of(instruction, site.position) if code is _DELAY else ()
            return
        pipe, latency, issue_cycles = self._timings.get(code) or self._timing_of(code)
        reads, writes = instruction.operand_reads, instruction.writes

        if self._asks_all:
            self._let_hardware_wait(state, instruction)
            if self.forgets_results(instruction):
                state.pending, state.registers = [], 0
            reads = self.reads_of(state, instruction)
        elif not code.is_valu:
            if state.registers:
                self._let_hardware_wait(state, instruction)
        elif state.registers & _NOT_VECTOR:  # a VALU instruction never makes the hardware wait for a VGPR
            if state.registers & EXEC_MASK or writes & SCALAR_MASK:
                self._let_hardware_wait(state, instruction)
            if reads & state.registers & SCALAR_MASK:
                reads = self.reads_of(state, instruction)
        if pipe is not None and reads & state.registers:
            needed = [result for result in state.pending if result.registers & reads]
            named = self.results_to_name(needed)
            if state.covered:
                _explain_existing(state, named, reads, instruction, site)
            elif named:
                imm, reasons = _delay(state, named, reads, instruction)
                site.insert(_built(imm), *reasons)
            _let_delay_pass(state, needed)
        elif state.covered:
            _explain_existing(state, (), reads, instruction, site)

        if pipe is not None:
            issued = state.issued
            if writes:
                forwarded = self.lane_mask_of(instruction) if pipe != SALU and writes & SCALAR_MASK else 0
                result = _new(AluResult, (writes, pipe, state.cycle + latency, issued[pipe], forwarded, instruction))
                state.pending.append(_overwrite(state, result) if writes & state.registers else result)
            if pipe != SALU:
                issued[VALU] += 1
                if pipe == TRANS:
                    issued[TRANS] += 1
        state.advance(state.cycle + issue_cycles)

    def leave(self, state: AluResults, site: Site) -> None:
        if site.code and self.outlasts_results(site.code[-1]):
            state.pending, state.registers, state.covered = [], 0, ()
        elif state.covered:
            state.covered = tuple((place - len(site.code), delay) for place, delay in state.covered)

    def _timing_of(self, code: Opcode) -> _Timing:
        timing = self._timings[code] = _Timing(self.pipe_of(code), self.latency_of(code), self.issue_cycles_of(code))
        return timing

    def _let_hardware_wait(self, state: AluResults, instruction: Instruction) -> None:
        """No delay is needed for what the hardware waits for anyway, and other results move on meanwhile."""
        drained, latest = _drained_by(*self.hardware_waits(instruction).items()), 0
        for result in state.pending:
            if result.registers & drained[result.pipe] and result.ready > latest:
                latest = result.ready
        if latest:
            state.advance(latest)


@cache
def _copies_a_lane(code: Opcode) -> bool:
    return matches(code.name, "v_readlane_* v_readfirstlane_*")


@cache
def _selects(code: Opcode) -> bool:
    return matches(code.name, "v_cndmask_b?? v_dual_cndmask_b32")


def _overwrite(state: AluResults, result: AluResult) -> AluResult:
    """ACO has one entry for each register, in which a new write only ever adds to what is awaited."""
    for older in state.pending.copy():
        if shared := older.registers & result.registers:
            if result.forwarded & shared & ~older.forwarded:
                result = result._replace(forwarded=result.forwarded & ~shared)
            if older.pipe == result.pipe and older.ready > result.ready:
                state.pending.append(result._replace(registers=shared, ready=older.ready))
    return result


def _places_of(delay: Instruction, position: int) -> tuple[tuple[int, Instruction], ...]:
    first, skip, second = decode_delay(delay.imm)
    places = {position + 1 + offset for offset, field in ((0, first), (skip, second)) if field}
    return tuple((place, delay) for place in sorted(places))


@cache
def _built(imm: int) -> Instruction:
    return build(_DELAY.name, imm=imm)


@cache
def _drained_by(*waits: tuple[str, int]) -> tuple[RegisterMask, ...]:
    """By pipe."""
    vector = scalar = 0
    for field, count in waits:
        if not count and field in _DRAINED_BY:
            vector, scalar = vector | _DRAINED_BY[field][0], scalar | _DRAINED_BY[field][1]
    return vector, vector, scalar


def _delay(
    state: AluResults, named: Sequence[AluResult], reads: RegisterMask, consumer: Instruction
) -> tuple[int, list[Reason]]:
    fields, reasons = [], []
    for result in named:
        distance, registers = state.distance(result), result.registers & reads
        fields.append(delay_for(result.pipe, distance))
        words = partial(_sentence, consumer, registers, result, distance, result.ready - state.cycle)
        reasons.append(Reason("read-after-ALU", words, consumer, (result.producer,), registers))
    return fields[0] if len(fields) == 1 else encode_delay(Delay(fields[0], 0, fields[1])), reasons


def _sentence(consumer: Instruction, registers: RegisterMask, result: AluResult, distance: int, cycles: int) -> str:
    back = "" if result.pipe == SALU else f", {plural(distance, f'{PIPE_NAMES[result.pipe]} instruction')} back,"
    verb = "reads" if registers & consumer.reads else "overwrites"
    return (
        f"{DELAY_NAMES[delay_for(result.pipe, distance)]}: {consumer.where} {verb} {describe_registers(registers)}, "
        f"which {result.producer.where}{back} needs {plural(cycles, 'more cycle')} to write."
    )


def _let_delay_pass(state: AluResults, needed: list[AluResult]) -> None:
    """A pipe finishes in order, so what it issued before the awaited result is done too."""
    cycle, done = 0, [-1, -1, -1]
    for result in needed:
        if result.ready > cycle:
            cycle = result.ready
        if result.pipe != SALU:
            done[result.pipe] = result.number
    state.pending = [r for r in state.pending if r.number > done[r.pipe]]
    state.advance(cycle)


def _explain_existing(
    state: AluResults, named: Sequence[AluResult], reads: RegisterMask, consumer: Instruction, site: Site
) -> None:
    """Nothing goes in between a delay of the input and the instructions that it counts."""
    due = [delay for place, delay in state.covered if place <= site.position]
    wanted, reasons = _delay(state, named, reads, consumer) if named else (0, [])
    if wanted and not due:
        words = f"No delay goes in here: it would throw off the count of the delay at {state.covered[0][1].where}."
        site.note(*reasons, Reason("delay-in-the-way", words, consumer, (state.covered[0][1],)))
    for delay in due:
        idle = f"ACO would not delay {consumer.where}: by its estimate, what that reads is ready or waited for."
        site.record(Edit("note", delay, tuple(reasons or [Reason("no-delay-needed", idle, consumer)])))
    state.covered = tuple(entry for entry in state.covered if entry[0] > site.position)
