"""Runs one instruction on what is known of the registers."""

from __future__ import annotations

import re
import struct
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import TypeAlias

from acoviz.ir import Instruction, Operand
from acoviz.isa.opcodes import Format, Opcode, matches
from acoviz.isa.registers import EXEC, EXECZ, NULL, SCC, VCC, VCCZ, VGPR0, VGPR_COUNT, RegisterMask, registers_in
from acoviz.paths import arithmetic
from acoviz.paths.arithmetic import ONES
from acoviz.paths.lanes import mask_form
from acoviz.paths.terms import (
    JOINED,
    TERMS,
    UNTRACED,
    Origin,
    Term,
    Value,
    apply,
    choice,
    is_kind,
    is_uniform,
    sum_of,
    summands,
    unknown,
)

Registers: TypeAlias = dict[int, Value]
Results: TypeAlias = dict[int, Value]
Effect: TypeAlias = Callable[["Machine", Instruction], Results]

_LARGEST_TERM = 48
"""A larger one keeps only which unknowns it depends on. An answer that needs more of it is then "unknown"."""
_FLOAT = re.compile(r"-?\d+\.\d+")
_COMPARISON = re.compile(r"(?:s_cmpk?|v_cmpx?)_(?:([a-z]+)_([iu]32)|\w+)")
_HARMLESS_MODIFIERS = frozenset({"bitop3", "e64"})


class Machine:
    """Vector registers that were written with some lanes off hold a `masked` term: the value and that exec."""

    def __init__(self, registers: Registers, wave_size: int, lane: Value, place: int):
        self.registers = registers
        self._wave_size = wave_size
        self._halves = range(wave_size // 32)
        self._lane = lane
        self._place = place
        self._current = -1

    def run(self, instruction: Instruction, wanted: RegisterMask, *, follow: bool) -> None:
        """Gives the `wanted` registers their new values: unknown ones, unless it is to `follow` the instruction."""
        self._current = instruction.id
        results: Results = {}
        for part in (instruction.dual or (instruction,)) if follow else ():
            if effect := _effect_of(part.opcode):
                results |= effect(self, part)
        written = {}
        for register in registers_in(wanted):
            value = results.get(register)
            if value is None:
                value = self._fresh(register, is_result=True)
            elif isinstance(value, Term) and value.size > _LARGEST_TERM:
                value = self._too_large(value, register)
            elif register >= VGPR0 and not self.all_lanes_on():
                value = Term("masked", (value, self.exec), (value, *self.exec), uniform=False)
            written[register] = value
        self.registers.update(written)

    @property
    def exec(self) -> tuple[Value, ...]:
        return tuple([self.value(EXEC + half) for half in self._halves])

    def all_lanes_on(self) -> bool:
        return all(half in (ONES, first) for half, first in zip(self.exec, _FIRST_EXEC, strict=False))

    def _fresh(self, register: int, *, is_result: bool = False) -> Term:
        return unknown(Origin(self._place, self._current, register, is_result), uniform=register < VGPR0)

    def _too_large(self, value: Term, register: int) -> Term:
        """It keeps what it comes from, so that a related condition is known to be, unless that is too large itself."""
        own = self._fresh(register)
        if len(value.unknowns) > _LARGEST_TERM // 2:
            return Term(UNTRACED, (own,), (own,))
        sources = sum_of(0, ((unknown(each, uniform=True), 1) for each in value.unknowns))
        return Term("too large", (own, sources), (own, sources))

    def value(self, register: int) -> Value:
        value = 0 if register == NULL else self.registers.get(register)
        if isinstance(value, Term) and value.kind == "masked":
            inner, lanes = value.arguments
            value = (
                inner if all(TERMS.both(now, then) == now for now, then in zip(self.exec, lanes, strict=True)) else None
            )
        return self._fresh(register) if value is None else value

    def operand(self, operand: Operand, word: int = 0) -> Value:
        if operand.reg is not None:
            return self.value(operand.reg + word)
        if (number := operand.value) is None:
            return int.from_bytes(struct.pack(">f", float(operand.constant)))
        return number >> 32 * word & ONES

    def _sources(self, instruction: Instruction) -> list[Value]:
        values = [self.operand(each) for each in instruction.operands]
        if instruction.opcode.format is Format.SOPK:
            extends = instruction.name.endswith("i32") and instruction.imm & 0x8000
            values.append(instruction.imm & 0xFFFF | (0xFFFF0000 if extends else 0))
        return values

    def _arithmetic(
        self, instruction: Instruction, formula: arithmetic.Formula, scc: arithmetic.Formula | None
    ) -> Results:
        sources = self._sources(instruction)
        result = formula(TERMS, *sources)
        return {_target(instruction): result} | ({SCC: scc(TERMS, result, *sources)} if scc else {})

    def _three_bits(self, instruction: Instruction) -> Results:
        sources = [*self._sources(instruction), 0][:3]
        return {_target(instruction): TERMS.by_truth_table(int(instruction.modifiers.get("bitop3", "0"), 0), *sources)}

    def _scalar_bits(self, instruction: Instruction, table: int, suffix: str, words: int) -> Results:
        first, second, *_ = *instruction.operands, instruction.operands[0]
        old = [self.value(EXEC + word) if suffix else self.operand(second, word) for word in range(words)]
        new = [TERMS.by_truth_table(table, self.operand(first, word), old[word]) for word in range(words)]
        results = dict(enumerate(old if suffix == "_saveexec" else new, _target(instruction)))
        return results | dict(enumerate(new if suffix else (), EXEC)) | {SCC: TERMS.is_nonzero(*new)}

    def _save_address(self, call: Instruction) -> Results:
        """The call's id stands for the address that it returns to."""
        return {_target(call): call.id}

    def _move(self, instruction: Instruction, words: int) -> Results:
        return {_target(instruction) + word: self.operand(instruction.operands[0], word) for word in range(words)}

    def _select_scalar(self, instruction: Instruction, words: int) -> Results:
        (a, b, *_), condition = instruction.operands, self.value(SCC)
        return {
            _target(instruction) + n: TERMS.select(condition, self.operand(a, n), self.operand(b, n))
            for n in range(words)
        }

    def _compare(self, instruction: Instruction, relation: str | None, order: str | None) -> Results:
        if relation in arithmetic.RELATIONS and order:
            truth = TERMS.compare(relation, *self._sources(instruction)[:2], signed=order == "i32")
        elif instruction.name in ("s_cmp_eq_u64", "s_cmp_lg_u64"):
            a, b = instruction.operands
            differs = TERMS.is_nonzero(*(apply("xor", self.operand(a, word), self.operand(b, word)) for word in (0, 1)))
            truth = TERMS.is_zero(differs) if "eq" in instruction.name else differs
        else:
            words = tuple(self.operand(each, n) for each in instruction.operands[:2] for n in range(each.size or 1))
            truth = choice(Term(instruction.name, words, words), 1, 0)
        if instruction.opcode.is_salu:
            return {SCC: truth}
        mask = [TERMS.both(lanes, self._ballot(truth, half)) for half, lanes in enumerate(self.exec)]
        return {each.reg + n: mask[n] for each in instruction.definitions if each.reg is not None for n in self._halves}

    def _ballot(self, truth: Value, half: int) -> Value:
        return TERMS.select(truth, ONES, 0) if is_uniform(truth) else self._fresh(VCCZ + half)

    def own_bit(self, mask: Sequence[Value]) -> Value:
        """Each lane's bit of a lane mask."""
        return self._bit_of(mask[0], mask[-1])

    def _bit_of(self, low: Value, high: Value) -> Value:
        if isinstance(low, Term) and isinstance(high, Term) and is_kind(low, "choice") and is_kind(high, "choice"):
            (condition, *lows), (other, *highs) = low.arguments, high.arguments
            if condition == other:
                return choice(condition, *map(self._bit_of, lows, highs))
        if low == high and low in (0, ONES):
            return int(low != 0)
        return TERMS.both(apply("shift right", TERMS.select(apply("less", self._lane, 32), low, high), self._lane), 1)

    def _select_by_lane(self, instruction: Instruction) -> Results:
        a, b, *mask = instruction.operands
        halves = [self.operand(mask[0], half) if mask else self.value(VCC + half) for half in self._halves]
        bit = self.own_bit(halves)
        bit = bit if is_uniform(bit) else self._fresh(VGPR0 + VGPR_COUNT)
        return {_target(instruction): TERMS.select(bit, self.operand(b), self.operand(a))}

    def _count_lanes(self, instruction: Instruction, half: int) -> Results:
        mask, base = self._sources(instruction)
        below = apply("add", apply("shift left", 1, self._lane), ONES)
        in_own_half = TERMS.equal(apply("shift right", self._lane, 5), half)
        counted = TERMS.both(mask, TERMS.select(in_own_half, below, 0 if half else ONES))
        return {_target(instruction): apply("add", apply("count bits", counted), base)}

    def _first_lane(self, instruction: Instruction) -> Results:
        value = self.operand(instruction.operands[0])
        known, parts = summands(value)
        if not all(part.uniform for part, _ in parts) and not self.all_lanes_on():
            return {}
        return {_target(instruction): sum_of(known, ((_in_first_lane(part), factor) for part, factor in parts))}


def _in_first_lane(part: Term) -> Term:
    if part.uniform:
        return part
    first = Term("first lane", (part,), (part,))
    first.uniform = True
    return first


def _at_entry(register: int) -> Term:
    return unknown(Origin(0, JOINED, register), uniform=register < VGPR0)


_FIRST_EXEC = _at_entry(EXEC), _at_entry(EXEC + 1)


def registers_at_entry(mask: RegisterMask) -> Registers:
    return {register: _at_entry(register) for register in registers_in(mask)}


def _target(instruction: Instruction) -> int:
    return instruction.definitions[0].reg or 0


def is_followed(instruction: Instruction) -> bool:
    """Whether its results are worked out from its sources. Otherwise they are new unknowns."""
    if instruction.dual:
        return all(is_followed(half) or not _effect_of(half.opcode) for half in instruction.dual)
    if not _effect_of(instruction.opcode) or not instruction.modifiers.keys() <= _HARMLESS_MODIFIERS:
        return False
    plain = all(each.reg is not None and each.bytes % 4 == 0 for each in instruction.definitions[:1])
    return (
        plain and bool(instruction.definitions) and all(_is_plain(each, instruction) for each in instruction.operands)
    )


def _is_plain(operand: Operand, instruction: Instruction) -> bool:
    if operand.reg is not None:
        return not (operand.mods or operand.byte or operand.reg in (VCCZ, EXECZ))
    number, is_wide = operand.value, instruction.name.endswith("64")
    if number is None:
        return not (operand.mods or is_wide) and _FLOAT.fullmatch(operand.constant) is not None
    # How a literal with its top bit set becomes 64 bits depends on the opcode and the chip.
    return not operand.mods and (not is_wide or -16 <= number < 2**31)


_SPECIAL: dict[str, Effect] = {
    "s_mov_b32": partial(Machine._move, words=1),
    "s_mov_b64 v_mov_b64": partial(Machine._move, words=2),
    "s_cselect_b32": partial(Machine._select_scalar, words=1),
    "s_cselect_b64": partial(Machine._select_scalar, words=2),
    "v_cndmask_b32": Machine._select_by_lane,
    "v_bitop[23]_b32": Machine._three_bits,
    "v_mbcnt_lo_u32_b32": partial(Machine._count_lanes, half=0),
    "v_mbcnt_hi_u32_b32": partial(Machine._count_lanes, half=1),
    "v_readfirstlane_b32": Machine._first_lane,
}


@cache
def _effect_of(code: Opcode) -> Effect | None:
    if not (code.is_salu or code.is_valu):
        return None
    if "local_call" in code.traits:
        return Machine._save_address
    name = code.name.removesuffix("_e64").replace("v_dual_", "v_")

    def row_of(patterns: Iterable[str]) -> str:
        return next((each for each in patterns if matches(name, each)), "")

    if row := row_of(_SPECIAL):
        return _SPECIAL[row]
    if row := row_of(arithmetic.FORMULAS):
        scc = arithmetic.SCC_FORMULAS.get(row_of(arithmetic.SCC_FORMULAS))
        return partial(Machine._arithmetic, formula=arithmetic.FORMULAS[row], scc=scc)
    if found := _COMPARISON.fullmatch(name):
        return partial(Machine._compare, relation=found[1], order=found[2])
    for words in 1, 2:
        if (form := mask_form(code, 32 * words)) and "wqm" not in name:
            table = sum(form[0](a, b, 0) << 2 * a + b for a in (0, 1) for b in (0, 1))
            return partial(Machine._scalar_bits, table=table, suffix=form[1], words=words)
    return None
