"""An instruction as assignments to single registers, so that only those that an address depends on are made."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from typing import NamedTuple, TypeVar

from acoviz.ir import Instruction, Operand
from acoviz.isa.opcodes import Format, Opcode, matches
from acoviz.isa.registers import EXEC, EXECZ, NULL, SCC, VCC, VCCZ
from acoviz.paths import arithmetic
from acoviz.paths.arithmetic import ONES, RELATIONS, SIGN, Formula
from acoviz.paths.lanes import mask_form
from acoviz.paths.workgroup import formulas
from acoviz.paths.workgroup.inputs import Input
from acoviz.paths.workgroup.numbers import Number, Numbers

Row = TypeVar("Row")
Source = int | Input
"""A register, a `constant` or an input."""

_FLOAT = re.compile(r"-?\d+\.\d+")
_COMPARISON = re.compile(rf"(?:s_cmpk?|v_cmpx?)_({'|'.join(RELATIONS)})_([iu])(16|32|64)")
_SELECTION = re.compile(r"([su])(byte|word)(\d)")
_FOLLOWED_MODIFIERS = frozenset({"bitop3", "e64", "dst_sel", "src0_sel", "src1_sel", "op_sel"})
_AND, _OR, _XOR = 0b1000, 0b1110, 0b0110
_PLAIN_MODS = frozenset({"hi", "lo", "sext"})
_SIGN_MODS = frozenset({"abs", "neg"})


class Assignment(NamedTuple):
    targets: tuple[int, ...]
    sources: tuple[Source, ...]
    formula: Formula | None = None
    """None for a copy."""
    compares: bool = False
    """Whether it compares its first two sources."""
    half: int | None = None
    """For a write to half of a register: its first bit."""
    rejoins: bool = False
    """Whether it is an `or`, which brings lanes together if it writes exec."""
    to_scratch: bool = False
    """Whether its target is a slot with a value for each lane, like a VGPR."""


class _NotFollowed(Exception):
    pass


def constant(number: int) -> int:
    """As a source. Registers are not negative."""
    return ~(number & ONES)


def assignments_of(instruction: Instruction, wave_size: int, *, floats: bool = True) -> list[Assignment]:
    """Of the results that are followed. All of them read their sources before any is made."""
    found: list[Assignment] = []
    for part in instruction.dual or (instruction,):
        maker = _maker_of(part.opcode, floats)
        if maker and part.definitions and part.modifiers.keys() <= _FOLLOWED_MODIFIERS:
            try:
                found += list(maker(_OperandWords(part, wave_size)))
            except _NotFollowed:
                continue
    return found


class _OperandWords:
    """The words of an instruction's operands and results."""

    def __init__(self, instruction: Instruction, wave_size: int):
        self.instruction, self.halves = instruction, range(wave_size // 32)
        self.count = len(instruction.operands) + (instruction.opcode.format is Format.SOPK)
        self.target = instruction.definitions[0].reg or 0
        if "op_sel" in instruction.modifiers and not any(each.mods for each in instruction.operands):
            raise _NotFollowed

    def word(self, slot: int, word: int = 0) -> int:
        instruction = self.instruction
        if slot == len(instruction.operands):  # SOPK's immediate
            extends = instruction.name.endswith("i32") and instruction.imm & 0x8000
            return constant(instruction.imm | 0xFFFF0000 if extends else instruction.imm & 0xFFFF)
        operand = instruction.operands[slot]
        mods = _PLAIN_MODS | _SIGN_MODS if instruction.name.endswith("_f32") else _PLAIN_MODS
        if not operand.mods <= mods or operand.reg in (VCCZ, EXECZ):
            raise _NotFollowed
        if operand.reg is not None:
            return constant(0) if operand.reg == NULL else operand.reg + word
        if (number := operand.value) is not None:
            return constant(number >> 32 * word)
        if word or not _FLOAT.fullmatch(operand.constant):
            raise _NotFollowed
        return constant(formulas.float_bits(float(operand.constant)))

    def first_words(self, count: int | None = None) -> tuple[int, ...]:
        return tuple(map(self.word, range(self.count if count is None else count)))

    def mask(self, slot: int) -> tuple[int, int]:
        """A lane mask, as two words. Where the text leaves it out, it is vcc."""
        word = partial(self.word, slot) if slot < self.count else VCC.__add__
        return word(0), word(1) if 1 in self.halves else constant(0)

    def selecting(self, formula: Formula) -> Formula:
        """The formula on the bytes or halves that the operands name."""
        parts = [self._part(each, f"src{slot}_sel") for slot, each in enumerate(self.instruction.operands)]
        if not any(parts):
            return formula

        def on_parts(m: Numbers, *words: Number) -> Number:
            chosen = [part(m, word) if part else word for part, word in zip(parts, words, strict=False)]
            result: Number = formula(m, *chosen, *words[len(chosen) :])
            return result

        return on_parts

    def _part(self, operand: Operand, modifier: str) -> Callable[[Numbers, Number], Number] | None:
        if operand.mods & _SIGN_MODS:
            kept, flipped = ONES - SIGN * ("abs" in operand.mods), SIGN * ("neg" in operand.mods)
            return lambda m, word: m.xor(m.both(word, kept), flipped)
        selection = _SELECTION.fullmatch(self.instruction.modifiers.get(modifier, ""))
        if not (selection or operand.byte):
            return None
        width = (8 if selection[2] == "byte" else 16) if selection else 8 * (operand.bytes or 2)
        offset = 8 * operand.byte + (width * int(selection[3]) if selection else 0)
        is_signed = "sext" in operand.mods or (selection and selection[1] == "s")
        return partial(Numbers.signed_field if is_signed else Numbers.field, offset=offset, width=width)

    def first_result(self, sources: tuple[int, ...], formula: Formula) -> Assignment:
        result, formula = self.instruction.definitions[0], self.selecting(formula)
        if self.instruction.modifiers.get("dst_sel", "dword") != "dword" or result.bytes in (1, 3):
            raise _NotFollowed
        if result.bytes != 2 and not re.search(r"(?<!32)_[biu]16(_e64)?$", self.instruction.name):
            return Assignment((self.target,), sources, formula)
        half = 8 * result.byte if result.bytes == 2 else None
        return Assignment((self.target,), sources, lambda m, *words: m.both(formula(m, *words), 0xFFFF), half=half)

    def masks(
        self, results: Sequence[Operand], sources: tuple[Source, ...], truth: Formula, *, compares: bool = False
    ) -> Iterator[Assignment]:
        """Lane masks, of the active lanes in which `truth` is 1."""

        def ballot(half: int, m: Numbers, *words: Number) -> Number:
            return m.both(m.ballot(truth, *words[:-1])[half], words[-1])

        for half in self.halves:
            targets = tuple(each.reg + half for each in results if each.reg is not None)
            yield Assignment(targets, (*sources, EXEC + half), partial(ballot, half), compares)


def guessed_mask(instruction: Instruction, wave_size: int, outcome: Input) -> Iterator[Assignment]:
    """For a vector comparison that is not followed: it holds in all active lanes, or in none."""
    plain = _OperandWords(instruction._replace(modifiers={}), wave_size)
    return plain.masks(instruction.definitions, (outcome,), lambda m, number: m.both(number, 1))


def _plain(name: str, formula: Formula, operands: _OperandWords) -> Iterator[Assignment]:
    sources = operands.first_words()
    yield operands.first_result(sources, formula)
    if scc := _row_of(name, arithmetic.SCC_FORMULAS):
        yield Assignment((SCC,), sources, lambda m, *words: scc(m, formula(m, *words), *words))
    elif carry := _row_of(name, formulas.CARRIES):
        if operands.instruction.opcode.is_salu:
            yield Assignment((SCC,), sources, carry)
        else:
            yield from operands.masks(operands.instruction.definitions[1:], sources, operands.selecting(carry))
    elif pairs := _row_of(name, formulas.PAIRS):
        yield from islice(_pairs(pairs, operands), 1, None)


def _with_lane_bit(name: str, formula: Formula, operands: _OperandWords) -> Iterator[Assignment]:
    def on_mask(of_bit: Formula) -> Formula:
        return lambda m, a, b, low, high: of_bit(m, a, b, m.own_bit(low, high))

    sources = *operands.first_words(2), *operands.mask(2)
    yield operands.first_result(sources, on_mask(formula))
    if carry := _row_of(name, formulas.CARRIES):
        yield from operands.masks(operands.instruction.definitions[1:], sources, on_mask(carry))


@cache
def _word_of(pairs: formulas.Pairs, result: int) -> Formula:
    def in_one_lane(*words: int) -> int:
        rest = iter(words)
        whole = [next(rest) | (next(rest) << 32 if count == 2 else 0) for count in pairs.words]
        return pairs.function(*whole) >> 32 * result & ONES

    return lambda m, *words: m.each(in_one_lane, *words)


def _pairs(pairs: formulas.Pairs, operands: _OperandWords) -> Iterator[Assignment]:
    sources = tuple(operands.word(slot, word) for slot, count in enumerate(pairs.words) for word in range(count))
    for word in range(operands.instruction.definitions[0].size):
        yield Assignment((operands.target + word,), sources, _word_of(pairs, word))


def _move(words: int, operands: _OperandWords) -> Iterator[Assignment]:
    instruction = operands.instruction
    if instruction.modifiers.keys() - {"e64"} or instruction.operands[0].byte or instruction.definitions[0].bytes % 4:
        yield operands.first_result(operands.first_words(1), lambda m, word: word)
    else:
        yield from (Assignment((operands.target + word,), (operands.word(0, word),)) for word in range(words))


def _select(words: int, operands: _OperandWords) -> Iterator[Assignment]:
    for word in range(words):
        sources = SCC, operands.word(0, word), operands.word(1, word)
        yield Assignment((operands.target + word,), sources, lambda m, *numbers: m.select(*numbers))


@cache
def _bit_formula(table: int) -> Formula:
    usual: dict[int, Formula] = {
        _AND: lambda m, a, b: m.both(a, b),
        _OR: lambda m, a, b: m.either(a, b),
        _XOR: lambda m, a, b: m.xor(a, b),
    }
    return usual.get(table, lambda m, a, b: m.by_truth_table(table, a, b))


def _scalar_bits(table: int, suffix: str, words: int, operands: _OperandWords) -> Iterator[Assignment]:
    formula, other = _bit_formula(table), min(1, operands.count - 1)
    pairs = [(operands.word(0, word), EXEC + word if suffix else operands.word(other, word)) for word in range(words)]
    for word, sources in enumerate(pairs):
        if suffix == "_saveexec":
            yield Assignment((operands.target + word,), (EXEC + word,))
        else:
            yield Assignment((operands.target + word,), sources, formula, rejoins=table == _OR)
        if suffix:
            yield Assignment((EXEC + word,), sources, formula, rejoins=table == _OR)

    def is_nonzero(m: Numbers, *numbers: Number) -> Number:
        return m.is_nonzero(*map(partial(formula, m), numbers[::2], numbers[1::2]))

    yield Assignment((SCC,), tuple(each for pair in pairs for each in pair), is_nonzero)


def _three_bits(operands: _OperandWords) -> Iterator[Assignment]:
    table = Operand(constant=operands.instruction.modifiers.get("bitop3", "0")).value or 0
    sources = (*operands.first_words(), constant(0))[:3]
    yield operands.first_result(sources, lambda m, *words: m.by_truth_table(table, *words))


def _compare(relation: str, is_signed: bool, bits: int, operands: _OperandWords) -> Iterator[Assignment]:
    def truth(m: Numbers, a: Number, b: Number, a_high: Number = 0, b_high: Number = 0) -> Number:
        if bits == 16:
            a, b = m.left(a, 16), m.left(b, 16)
        low = m.compare(relation, a, b, signed=is_signed and bits < 64)
        if bits < 64:
            return low
        return m.select(m.equal(a_high, b_high), low, m.compare(relation, a_high, b_high, signed=is_signed))

    sources = tuple(operands.word(slot, word) for word in range(1 + bits // 64) for slot in (0, 1))
    if operands.instruction.opcode.is_salu:
        yield Assignment((SCC,), sources, truth, compares=True)
    else:
        yield from operands.masks(operands.instruction.definitions, sources, operands.selecting(truth), compares=True)


def _compare_remainder(operands: _OperandWords) -> Iterator[Assignment]:
    if "abs" not in operands.instruction.operands[0].mods:
        raise _NotFollowed
    truth = operands.selecting(formulas.is_at_least)
    return operands.masks(operands.instruction.definitions, operands.first_words(2), truth)


def _first_lane(operands: _OperandWords) -> Iterator[Assignment]:
    high = EXEC + 1 if 1 in operands.halves else constant(0)
    yield Assignment((operands.target,), (operands.word(0), EXEC, high), Numbers.in_first_lane)


_Maker = Callable[[_OperandWords], Iterator[Assignment]]
_MAKERS: dict[str, _Maker] = {
    "[sv]_mov_b32 v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32": partial(_move, 1),
    "[sv]_mov_b64": partial(_move, 2),
    "s_cselect_b32": partial(_select, 1),
    "s_cselect_b64": partial(_select, 2),
    "v_bitop[23]_b32 v_bitop3_b16": _three_bits,
    "v_readfirstlane_b32": _first_lane,
}


def _row_of(name: str, table: Mapping[str, Row]) -> Row | None:
    return next((row for patterns, row in table.items() if matches(name, patterns)), None)


@cache
def _maker_of(code: Opcode, floats: bool) -> _Maker | None:
    if not (code.is_salu or code.is_valu) or not code.known:
        return None
    name = code.name.removesuffix("_e64").replace("v_dual_", "v_").replace("_nc_", "_")
    if maker := _row_of(name, _MAKERS):
        return maker
    if found := _COMPARISON.fullmatch(name):
        return partial(_compare, found[1], found[2] == "i", int(found[3]))
    if floats and name == "v_cmp_ge_f32":
        return _compare_remainder
    for table in arithmetic.FORMULAS, formulas.FIRST_WORDS, formulas.DIVISION if floats else {}:
        if formula := _row_of(name, table):
            return partial(_plain, name, formula)
    if formula := _row_of(name, formulas.WITH_LANE_BIT):
        return partial(_with_lane_bit, name, formula)
    if pairs := _row_of(name, formulas.PAIRS):
        return partial(_pairs, pairs)
    for words in 1, 2:
        if (form := mask_form(code, 32 * words)) and "wqm" not in name:
            truths = sum(form[0](a, b, 0) << 2 * a + b for a in (0, 1) for b in (0, 1))
            return partial(_scalar_bits, truths, form[1], words)
    return None
