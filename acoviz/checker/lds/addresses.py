"""Works out the LDS addresses of a program's accesses, for each thread and each state of its buffers.

The arithmetic behind the addresses is run on the threads' ids. Paths that give different addresses stay apart, so a
loop that cycles through three buffers becomes three cases, which lead to one another.
"""

from __future__ import annotations

from enum import Enum
from functools import cache
from typing import NamedTuple

from acoviz.ir import Entry, Instruction, Operand, Program
from acoviz.isa.access_widths import access_bytes
from acoviz.isa.opcodes import Format, Opcode
from acoviz.isa.registers import EXEC, EXEC_MASK, M0, TTMP0, VGPR0, RegisterMask
from acoviz.paths.arithmetic import ONES
from acoviz.paths.cases import Case, Cases, branch_registers
from acoviz.paths.machine import Machine, Registers
from acoviz.paths.slices import Slice
from acoviz.paths.terms import Term, Value, apply, per_thread

LDS_BYTES = 1 << 19
"""More than any chip has. Lanes are switched off by giving them an address beyond it."""
_BUDGET, _BUDGET_PER_INSTRUCTION = 20_000, 3
_WAVE_ID, _WAVE_ID_SHIFT = TTMP0 + 8, 25
_SECOND_ID_SHIFT = 10


class Kind(Enum):
    FILL = "fills"
    """A load from memory into LDS."""
    READ = "reads"
    WRITE = "writes"
    COPY_OUT = "copies from"
    """A store from LDS to memory. Unlike a read, it does not keep its order with writes."""

    __hash__ = object.__hash__  # Enum's own is written in Python

    @property
    def reads(self) -> bool:
        return self in (Kind.READ, Kind.COPY_OUT)


class Address(NamedTuple):
    start: Value | None
    """Of each thread. None where the instruction does not show it."""
    offsets: tuple[int, ...]
    size: int
    lanes: Value
    """Not zero for the threads that take part. If it is a term, it only tells equal sets of lanes."""


@cache
def _kind_of(code: Opcode, has_lds_flag: bool) -> Kind | None:
    traits = code.traits
    if "to_lds" in traits or "into_lds" in traits or (has_lds_flag and "load" in traits):
        return Kind.FILL
    if "from_lds" in traits:
        return Kind.COPY_OUT
    if not (code.is_ds or code.format is Format.FLAT) or "async" in traits:
        return None
    return Kind.WRITE if "store" in traits or "atomic" in traits else Kind.READ if "load" in traits else None


def kind_of(instruction: Instruction) -> Kind | None:
    """None if it does not touch LDS."""
    modifiers = instruction.modifiers
    return None if "gds" in modifiers else _kind_of(instruction.opcode, "lds" in modifiers)


def _address_register(instruction: Instruction) -> int | None:
    code = instruction.opcode
    if "tensor" in code.traits or code.format is Format.FLAT:
        return None
    if "async" in code.traits:
        return instruction.operands[2].reg
    if code.is_ds and "addressed_by_m0" not in code.traits:
        return instruction.operands[0].reg if instruction.operands else None
    return M0


def _offsets(instruction: Instruction) -> tuple[int, ...]:
    first, second, plain = (
        Operand(constant=instruction.modifiers.get(name, "0")).value or 0 for name in ("offset0", "offset1", "offset")
    )
    if "two_offsets" not in instruction.opcode.traits:
        return (plain + first + (second << 8),)
    stride = access_bytes(instruction.opcode) * (64 if "st64" in instruction.name else 1)
    return first * stride, second * stride


def _in_range(address: Value) -> Value:
    """Of a choice between an address and one beyond LDS, the address."""
    if isinstance(address, Term) and address.kind in ("choice", "select"):
        inside = [each for each in address.arguments[1:] if not (isinstance(each, int) and each >= LDS_BYTES)]
        return _in_range(inside[0]) if len(inside) == 1 else address
    return address


def _has_second_dimension(followed: Slice) -> bool:
    """Whether the code takes a second id out of v0, where newer chips pack all three."""
    return any(
        instruction.name in ("v_bfe_u32", "v_lshrrev_b32")
        and any(each.reg == VGPR0 for each in instruction.operands)
        and any(each.value == _SECOND_ID_SHIFT for each in instruction.operands[:2])
        for instruction, _ in followed.code[0]
    )


def _first_values(program: Program, followed: Slice) -> Registers:
    """A fragment is taken to start as a kernel does. What rests on that is never an error."""
    threads, values = range(thread_count(program)), Registers()
    if program.entry is not Entry.FUNCTION:
        values |= {EXEC: ONES, EXEC + 1: ONES}
        if not _has_second_dimension(followed):
            values[VGPR0] = per_thread(threads)
        if program.generation.has.wave_state_registers:
            values[_WAVE_ID] = per_thread(thread // program.wave_size << _WAVE_ID_SHIFT for thread in threads)
    return values


def thread_count(program: Program) -> int:
    return -(-program.workgroup_size // program.wave_size) * program.wave_size


def address_cases(program: Program) -> list[Case] | None:
    """The program's cases, each with the `Address` of its accesses as `seen`. None if that is too much work."""
    accesses = [each for each in program.instructions if kind_of(each)]
    registers = {each.id: _address_register(each) for each in accesses}
    asked: dict[int, RegisterMask] = {key: 0 if each is None else 1 << each for key, each in registers.items()}
    apart = Slice(program, asked, with_exec=False)
    followed = Slice(program, {key: mask | EXEC_MASK for key, mask in asked.items()} | branch_registers(program))
    lane = per_thread(thread % program.wave_size for thread in range(thread_count(program)))

    def watch(machine: Machine, instruction: Instruction) -> Address | None:
        if instruction.id not in registers:
            return None
        register, size = registers[instruction.id], access_bytes(instruction.opcode)
        written = None if register is None else machine.value(register)
        start = None if written is None else _in_range(written)
        lanes = machine.own_bit(machine.exec) if written is None or start is written else written
        if start is not None and register == M0:  # each lane has the next slot
            size = max(4, 1 << (size - 1).bit_length())
            start = apply("add", start, apply("multiply", lane, size))
        return Address(start, _offsets(instruction), size, lanes)

    for told_apart in apart, None:
        cases = Cases(program, followed, lane, _BUDGET + _BUDGET_PER_INSTRUCTION * len(program.instructions))
        if found := cases.search(cases.roots(_first_values(program, apart)), apart=told_apart, watch=watch):
            return found
    return None
