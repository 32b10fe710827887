"""Boils a block down to what matters for time: memory operations, waits and barriers, and the work between them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from enum import StrEnum
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from acoviz.clock.arithmetic import bytes_of_a_lane
from acoviz.clock.frequencies import Loop
from acoviz.ir import Instruction, Program
from acoviz.ir.halves import issues_twice
from acoviz.isa.cdna.matrix import is_mfma, matrix_op
from acoviz.isa.counters import EXP, LGKM, Counter, X
from acoviz.isa.opcodes import Format, Opcode
from acoviz.isa.queues import Queue
from acoviz.isa.registers import RegisterMask
from acoviz.isa.targets import Target
from acoviz.isa.timing.costs import cost_of, cycles_on_cdna, issues_in_order
from acoviz.isa.timing.latencies import Latencies
from acoviz.queues.finishing import Finishing
from acoviz.queues.operations import Operation

_CACHE_LINE = 64
_CYCLES_PER_PASS = 4
_SLEEP_UNIT = 64
_STREAMING = 2
"""On a full chip, data that is touched once comes so much slower than the tiles that workgroups share in a loop."""


class StallKind(StrEnum):
    WAIT = "wait"
    BARRIER = "barrier"
    NOP = "nop"
    """Also `s_waitcnt_depctr`, which like a nop is there for a hazard and not for memory."""


class Unit(StrEnum):
    """A unit that the waves of a SIMD take turns at."""

    VECTOR = "vector"
    MATRIX = "matrix"
    SCALAR = "scalar"
    LDS = "LDS"
    MEMORY = "memory"


class Transfer(NamedTuple):
    """One operation's way through memory."""

    counter: Counter
    queue: Queue
    latency: float
    pipe: Unit | None = None
    service: float = 0
    """How long it occupies the pipe."""
    cache_line: tuple[int, ...] | None = None
    """For a scalar load from a fixed address. Once the line has been loaded, it is a hit."""


class Stop(NamedTuple):
    """An instruction that is more than work, or None for the end of the block."""

    instruction: Instruction | None
    position: int
    work: float
    """The cycles of the plain instructions since the stop before, for a wave that is alone."""
    issuing: tuple[float, float, float]
    """How many of those go to the vector unit, to the scalar unit, and to anything else but waiting for results."""
    cycles: float = 0
    """Its own, when nothing holds it up."""
    kind: StallKind | None = None
    accesses: tuple[Transfer, ...] = ()
    matrix_cycles: float = 0


@cache
def kind_of(code: Opcode) -> StallKind | None:
    if code.is_counter_wait or code.name == "s_wait_idle":
        return StallKind.WAIT
    if code.name in ("s_barrier", "s_barrier_wait"):
        return StallKind.BARRIER
    return StallKind.NOP if code.name in ("s_nop", "v_nop", "s_waitcnt_depctr") else None


@cache
def _plain_cost(code: Opcode, target: Target) -> tuple[int, int]:
    """The cycles until the wave's next instruction can issue, and until the result can be read."""
    if code.is_pseudo or code.name == "s_delay_alu":
        return 0, 0
    cost = cost_of(code, target)
    if not issues_in_order(target):
        return cost.uses[0][1] if cost.uses else 1, cost.latency
    return cycles_on_cdna(code, target) or cost.latency, 0


class Costing:
    """Makes the steps of a program's blocks. `conflicts` has the factors by which LDS accesses are slower, by id."""

    def __init__(self, program: Program, finishing: Finishing, latencies: Latencies, conflicts: Mapping[int, float]):
        self._program, self._finishing, self._latencies, self._conflicts = program, finishing, latencies, conflicts
        self._slot = 4 if issues_in_order(program.target) else 1
        self._two_halves = program.target.has.wave32 and program.wave_size == 64
        self._last_writer: dict[RegisterMask, int] = {}
        """For the registers that scalar loads take an address from: which instruction set them, as far as is known."""
        self._address_registers = 0
        self._loop: Loop | None = None
        self._written_in: dict[Loop, RegisterMask] = {}

    def steps(self, block: int, loop: Loop | None) -> Iterator[Stop]:
        """Ask for the blocks in a forward order, each with its innermost loop."""
        self._loop = loop
        program, finishing = self._program, self._finishing
        code = program.blocks[block].instructions
        clock = counted = vector = scalar = other = 0
        results: list[tuple[RegisterMask, int]] = []
        for position, instruction in enumerate(code):
            opcode, number = instruction.opcode, instruction.id
            kind = StallKind.WAIT if finishing.counts.get(number) else kind_of(opcode)
            if kind or number in finishing.operations or is_mfma(opcode):
                step = Stop(instruction, position, clock - counted, (vector, scalar, other), self._slot, kind)
                if instruction.name == "s_waitcnt_depctr":
                    step = step._replace(cycles=max([self._slot, *(ready - clock for _, ready in results)]))
                yield self._completed(step, instruction)
                clock = counted = clock + self._slot
                vector = scalar = other = 0
                results.clear()
            else:
                issue, latency = _plain_cost(opcode, program.target)
                if self._slot == 1:
                    if self._two_halves and issues_twice(instruction, program.generation):
                        issue *= 2
                    results = [each for each in results if each[1] > clock]
                    clock = max([clock, *(ready for written, ready in results if written & instruction.reads)])
                    results.append((instruction.writes, clock + latency))
                if opcode.is_valu:
                    vector += issue
                elif opcode.cost == "salu":
                    scalar += issue
                else:
                    issue = _SLEEP_UNIT * instruction.imm if opcode.name == "s_sleep" else issue
                    other += issue
                clock += issue
            if instruction.writes & self._address_registers:
                self._last_writer |= {mask: number for mask in self._last_writer if mask & instruction.writes}
        yield Stop(None, len(code), clock - counted, (vector, scalar, other))

    def _completed(self, step: Stop, instruction: Instruction) -> Stop:
        if is_mfma(instruction.opcode):
            passes = matrix_op(instruction.opcode, instruction.modifiers, self._program.target.cdna).passes
            return step._replace(matrix_cycles=passes * _CYCLES_PER_PASS)
        if instruction.name == "s_nop":
            return step._replace(cycles=self._slot * (instruction.imm % self._program.target.has.longest_nop + 1))
        if operations := self._finishing.operations.get(instruction.id):
            return step._replace(accesses=tuple(self._access(instruction, each) for each in operations))
        return step

    def _access(self, instruction: Instruction, operation: Operation) -> Transfer:
        code, queue, figures = instruction.opcode, operation.queue, self._latencies

        def taking(latency: float, pipe: Unit | None = None, per_kib: float = 0) -> Transfer:
            service = per_kib * self._program.wave_size * bytes_of_a_lane(instruction) / 1024 if pipe else 0
            return Transfer(queue.counter, queue, latency, pipe, service)

        if queue.counter is X:  # only the translation of the address
            return taking(figures.scalar_hit)
        if code.is_smem and "load" in code.traits:
            return taking(figures.scalar_miss)._replace(cache_line=self._cache_line(instruction))
        if code.is_smem or code.is_salu:
            return taking(figures.scalar_hit)
        if queue.counter is EXP:
            return taking(figures.lds if code.format is Format.LDSDIR else figures.export)
        if code.is_ds:
            return taking(figures.lds, Unit.LDS, figures.lds_per_kib * self._conflicts.get(instruction.id, 1))
        if queue.counter is LGKM:  # the half of a FLAT access that asks whether the address is in LDS
            return taking(figures.lds)
        is_streamed = self._loop is None and figures.slowdown is None
        return taking(figures.vector, Unit.MEMORY, figures.vector_per_kib * (_STREAMING if is_streamed else 1))

    def _cache_line(self, load: Instruction) -> tuple[int, ...] | None:
        """None if the address changes from trip to trip."""
        registers = load.operand_reads
        if loop := self._loop:
            if loop not in self._written_in:
                code = (each for block in loop.blocks for each in self._program.blocks[block].instructions)
                self._written_in[loop] = reduce(or_, (each.writes for each in code))
            if registers & self._written_in[loop]:
                return None
        self._address_registers |= registers
        offset = sum(operand.value or 0 for operand in load.operands) + _number(load.modifiers.get("offset", "0"))
        return registers, self._last_writer.setdefault(registers, -1), offset // _CACHE_LINE


def _number(text: str) -> int:
    return int(text, 0) if re.fullmatch(r"0x[0-9a-fA-F]+|[1-9]\d*", text) else 0
