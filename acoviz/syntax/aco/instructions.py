"""Reads one instruction of ACO's print. This is the hot path of reading, hence the caches."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

from acoviz.ir import Instruction, Layout, Operand
from acoviz.ir.instruction import IMPLICIT_REGISTERS, NO_MODIFIERS
from acoviz.isa.opcodes import Format, Opcode, known_names, opcode
from acoviz.isa.targets import Target
from acoviz.syntax.aco.immediates import read_immediate
from acoviz.syntax.aco.operands import read_operand
from acoviz.syntax.mistakes import NoMnemonic, doubts_about
from acoviz.wording import plural

_new: Any = tuple.__new__  # several times faster than a named tuple's own constructor
_HAS_IMMEDIATE = (Format.SOPP, Format.SOPK)
_SCALAR = (
    r"(?:\(\w+\))*(?:%\d[^\s,]*|(?:null|m0|scc|(?:exec|vcc)(?:_lo|_hi)?)\b|s[\d[][^\s,]*(?<!:))| ?s\d+: undef"
    r"|(?:0x\w+|1/\(2\*PI\)|-?[\d.]+)(?=,| imm:| BB| block:)"
)
_SPACE_IN_UNDEFINED = re.compile(r"(?<=[(|-]) (?=\w+: undef)|(?<=:) (?=undef)")
_DS_WITHOUT_OPERANDS = ("offset0:", "offset1:", "gds", "storage:")
_OPERANDS_THEN_REST = re.compile(rf"((?:(?:{_SCALAR})(?:, )?)*+)(.*)")
_MODIFIER = re.compile(r"[a-z][\w.]*(?::\S*|\(\w+\))?|[123]d\w*|\*(?:2|4|0\.5)")
_REGISTER = re.compile(r"[sv]\d+|m0|scc|vcc\w*|exec|exec_(?:lo|hi)|null")


class _Operands(dict[str, Operand]):
    """Operands by their text. A new temporary in a place seen before costs no regular expression."""

    def __missing__(self, text: str) -> Operand:
        before, percent, after = text.partition("%")
        number, _, place = after.partition(":")
        if percent and number.isdecimal() and len(number) < 10 and (rest := _in_place(before, place)):
            operand: Operand = _new(Operand, (int(number),) + rest)  # noqa: RUF005 (faster)
        else:
            operand = read_operand(text)
        if len(self) >= _MOST_OPERANDS:
            self.clear()
        self[text] = operand
        return operand


_MOST_OPERANDS = 1 << 15
_operand_of = _Operands().__getitem__
"""For all programs: in a set of small shaders, half of one's operands have been met in another."""


@lru_cache(maxsize=1 << 13)
def _in_place(before: str, place: str) -> tuple[Any, ...]:
    """All of a temporary but its number, or nothing if it cannot be read. Programs share few such forms."""
    try:
        return read_operand(f"{before}%0:{place}")[1:]
    except ValueError:
        return ()


@lru_cache(maxsize=1 << 13)
def _modifiers_of(text: str) -> Mapping[str, str]:
    modifiers = {}
    for word in text.split():
        if not _MODIFIER.fullmatch(word) or (_REGISTER.fullmatch(word) and word != "null"):
            raise ValueError(f"cannot read {word!r} as a modifier: is a comma missing?")
        name, _, value = ("omod", "", word) if word[0] == "*" else word.partition(":")
        modifiers[name] = value
    return modifiers


@cache
def _how_to_read(code: Opcode, wave_size: int) -> tuple[Opcode, int, bool, int]:
    """The opcode, its implicit reads, whether it has only operands and then modifiers, and its fewest operands."""
    special = code.format in (*_HAS_IMMEDIATE, Format.VOPD, Format.PSEUDO_BRANCH, Format.PSEUDO_BARRIER)
    special |= "cache" in code.traits or code.name.startswith("s_mem")
    special |= code.is_valu and code.known and not _fewest_operands(code)
    return code, code.implicit_reads & IMPLICIT_REGISTERS[wave_size], not special, _fewest_operands(code)


def _fewest_operands(code: Opcode) -> int:
    """Of a VALU instruction, whose rules pick operands by position. An accumulator, exec and m0 may be left out."""
    if not (code.is_valu and code.known):
        return 0
    forms = (form.partition("=")[2].split() for form in code.signature.split("|"))
    return min(sum(len(name) == 1 or name == "vcc" for name in operands) for operands in forms)


class InstructionReader:
    """Raises ValueError with the cause."""

    def __init__(self, target: Target, wave_size: int):
        self.target = target
        self.generation = target.generation
        self.wave_size = wave_size
        self.notes: list[str] = []
        self._opcodes: dict[str, tuple[Opcode, int, bool, int]] = {}
        self._special: dict[str, tuple[Any, ...]] = {}

    def read(self, text: str, number: int, line: int, layout: Layout) -> Instruction:
        left, equals, right = text.partition(" = ")
        name, _, rest = (right if equals else left).partition(" ")
        fields: tuple[Any, ...] | None
        code, implicit, plain, fewest = self._opcodes.get(name) or self._look_up(name, line)
        if not plain:
            if rest.startswith("block:BB") and rest[8:].isdecimal():
                fields = code, (), (), NO_MODIFIERS, 0, (rest[6:],), (), 0, implicit, 0
            elif (fields := self._special.get(text)) is None:
                fields = self._special[text] = self._read_special(code, text, left if equals else "", rest, line)[:10]
            return _new(Instruction, (*fields, number, line, text, layout, "", ""))  # type: ignore[no-any-return]

        read = written = 0
        definitions = tuple(map(_operand_of, left.split(", "))) if equals else ()
        for definition in definitions:
            written |= definition.mask
        if not equals and rest and (code.is_valu or ("load" in code.traits and "lds" not in rest + name)):
            raise ValueError(f"{name} has no `=` before it; in inline assembly, read what the compiler makes of it")
        modifiers = NO_MODIFIERS
        operands: tuple[Operand, ...] = ()
        if code.is_ds and rest.startswith(_DS_WITHOUT_OPERANDS):
            modifiers = _modifiers_of(rest)
        elif rest:
            parts = (_SPACE_IN_UNDEFINED.sub("", rest) if "undef" in rest else rest).split(", ")
            if " " in parts[-1]:
                parts[-1], _, tail = parts[-1].lstrip().partition(" ")
                modifiers = _modifiers_of(tail)
            operands = tuple(map(_operand_of, parts))
            for each in operands:
                read |= each.mask
        if len(operands) < fewest:
            raise ValueError(f"{name} takes at least {plural(fewest, 'operand')}, not {len(operands)}")
        return _new(  # type: ignore[no-any-return]
            Instruction,
            (code, definitions, operands, modifiers, 0, (), (), read, read | implicit, written,
             number, line, text, layout, "", ""),
        )  # fmt: skip

    def _look_up(self, name: str, line: int) -> tuple[Opcode, int, bool, int]:
        try:
            code = opcode(name)
        except KeyError:
            raise NoMnemonic(name, known_names()) from None
        self.notes += doubts_about(code, name, line, self.target)
        found = self._opcodes[name] = _how_to_read(code, self.wave_size)
        return found

    def _read_special(self, code: Opcode, text: str, left: str, rest: str, line: int) -> Instruction:
        """Instructions that may have no operand before their modifiers, and VOPD."""
        if code.format is Format.VOPD:
            return self._read_dual(text, line)
        definitions = tuple(map(_operand_of, left.split(", "))) if left else ()
        found = _OPERANDS_THEN_REST.fullmatch(rest)
        assert found, "the pattern fits any line"
        operands = tuple(map(_operand_of, found[1].removesuffix(", ").split(", "))) if found[1] else ()
        rest = found[2].strip()
        targets = tuple(re.findall(r"\bBB\d+", rest))
        instruction = Instruction(code, definitions, operands, targets=targets)
        if code.format in _HAS_IMMEDIATE and not targets:
            instruction = instruction._replace(imm=read_immediate(code, rest, self.generation))
        else:
            modifiers = _modifiers_of(re.sub(r"(?:block:)?\bBB\d+,?", "", rest))
            instruction = instruction._replace(modifiers=modifiers)
        return instruction.with_masks(self.wave_size)

    def _read_dual(self, text: str, line: int) -> Instruction:
        halves = []
        for half in text.split("::"):
            left, _, right = half.partition(" = ")
            name, _, rest = right.partition(" ")
            code = (self._opcodes.get(name) or self._look_up(name, line))[0]
            operands = tuple(map(_operand_of, rest.split(", ")))
            halves.append(Instruction(code, (_operand_of(left),), operands).with_masks(self.wave_size))
        if len(halves) != 2:
            raise ValueError("a v_dual instruction has two halves, joined by ::")
        x, y = halves
        whole = Instruction(x.opcode, x.definitions + y.definitions, x.operands + y.operands, dual=(x, y))
        return whole.with_masks(self.wave_size)
