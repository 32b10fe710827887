"""Instructions, registers and reasons as the plain data that chunks are made of."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import chain
from operator import attrgetter, sub
from pathlib import PurePath
from typing import Any, TypeAlias

from acoviz.dataflow import Fact, FactRole, Reason, ReasonRole
from acoviz.ir import Instruction, Program
from acoviz.isa.counters import Counter
from acoviz.isa.registers import (
    NAMED_REGISTERS,
    REGISTER_FILES,
    RegisterMask,
    describe_registers,
    register_ranges,
    span,
)
from acoviz.isa.targets import Target
from acoviz.views.core.tokens import brief, highlight_text
from acoviz.wording import shorten

Data: TypeAlias = dict[str, Any]

_LONGEST_SENTENCE = 800
_ID = attrgetter("id")
_WORD = re.compile(r" ([a-z]\w*)(:?)")


def as_differences(numbers: Sequence[int]) -> list[int]:
    """Most are then one digit long. The front end sums them up again."""
    return list(map(sub, numbers, chain([0], numbers)))


def counter_key(counter: Counter | None) -> str | None:
    return None if counter is None else counter.name.lower()


def fact_identity(fact: Fact) -> tuple[str, Hashable]:
    """Its value, and all else that it says. Instructions are equal by meaning, so its causes count by id."""
    return fact.value, (fact.group, fact.subject, fact.counter, fact.registers, fact.kind, *map(_ID, fact.causes))


def is_bitset(fact: Fact) -> bool:
    """Whether its value is a set of registers, perhaps with a remark: `v[0:3]: age 1 of 5`."""
    return bool(fact.registers) and fact.value.startswith(describe_registers(fact.registers))


def field_title(fact: Fact) -> str:
    """A hazard rule's name for a field is a name from its code, so it is shown in words."""
    if fact.label or fact.role is not FactRole.HAZARD:
        return fact.label or fact.subject
    return fact.kind or fact.subject.replace("_", " ")


def producers_of(reason: Reason) -> tuple[Instruction, ...]:
    """What a wait happens to finish is not what it is for."""
    return () if reason.role is ReasonRole.FINISHES else reason.causes


@lru_cache(maxsize=4096)
def ranges_of(registers: RegisterMask) -> tuple[tuple[int, int], ...]:
    return tuple(register_ranges(registers))


def registers_on(target: Target) -> RegisterMask:
    """All but the numbered ones that the chip lacks."""
    counts = {"s": target.has.named_sgprs, "v": target.has.vgprs, "a": REGISTER_FILES["a"][1] if target.agprs else 0}
    registers = sum({span(first + offset) for first, count in NAMED_REGISTERS.values() for offset in range(count)})
    for prefix, (first, count) in REGISTER_FILES.items():
        registers |= span(first, counts.get(prefix, count))
    return registers


@lru_cache(maxsize=64)
def file_name(path: str) -> str:
    return shorten(PurePath(path).name, 40)


def source_place(instruction: Instruction) -> str:
    """`kernel.hip:12`, or nothing if the text does not say where the instruction came from."""
    source = instruction.source
    return f"{file_name(source.file)}:{source.line}" if source else ""


def _start_of_modifiers(text: str, instruction: Instruction) -> int:
    """They are a token of their own, which the listing cuts short where there is no room."""
    words = _WORD.finditer(text) if instruction.modifiers and not instruction.dual else ()
    return next((word.start() for word in words if word[2] or word[1] in instruction.modifiers), len(text))


class CodeText:
    """A trace's instructions and reasons as they are shown. Each is worked out once, since many chunks have it."""

    def __init__(self, program: Program):
        self._program = program
        self._texts: dict[tuple[int, str], str] = {}
        self._tokens: dict[str, list[Any]] = {}
        self._sentences: dict[int, tuple[Reason, str]] = {}

    def sentence(self, reason: Reason) -> str:
        """The reason is kept, so that no other gets its id."""
        if id(reason) not in self._sentences:
            self._sentences[id(reason)] = reason, shorten(f"{reason.in_source} {reason}".lstrip(), _LONGEST_SENTENCE)
        return self._sentences[id(reason)][1]

    def text(self, instruction: Instruction) -> str:
        key = instruction.id, instruction.text
        if (text := self._texts.get(key)) is None:
            text = self._texts[key] = brief(instruction, self._program)
        return text

    def tokens(self, instruction: Instruction) -> list[Any]:
        """Each is a text, or (text, style), or (text, style, (first register, count))."""
        whole = self.text(instruction)
        if (tokens := self._tokens.get(whole)) is None:
            tokens = self._tokens[whole] = []
            cut = _start_of_modifiers(whole, instruction)
            for token in highlight_text(whole[:cut]):
                if mask := token.registers:
                    tokens.append((token.text, token.style, ((mask & -mask).bit_length() - 1, mask.bit_count())))
                else:
                    tokens.append((token.text, token.style) if token.style else token.text)
            if cut < len(whole):
                tokens.append((whole[cut:], "modifiers"))
        return tokens


class Mentions:
    """The instructions that a chunk refers to. It holds each once, and their ids everywhere else."""

    def __init__(self, code: CodeText):
        self.code = code
        self.by_id: dict[int, Data] = {}

    def id_of(self, instruction: Instruction) -> int:
        if instruction.id not in self.by_id:
            mention = self.by_id[instruction.id] = {"line": instruction.line, "text": self.code.text(instruction)}
            if instruction.inserted_by:
                mention["inserted"] = True
            if instruction.source:
                mention["source"] = source_place(instruction)
        return instruction.id

    def ids_of(self, instructions: Iterable[Instruction]) -> list[int]:
        return [self.id_of(instruction) for instruction in instructions]

    def reason(self, reason: Reason) -> Data:
        consumer = reason.consumer
        return {
            "text": self.code.sentence(reason),
            "rule": reason.rule,
            "role": reason.role.name.lower(),
            "consumer": self.id_of(consumer) if consumer and not consumer.opcode.is_counter_wait else None,
            "causes": self.ids_of(producers_of(reason)),
            "registers": ranges_of(reason.registers),
            "counter": counter_key(reason.counter),
        }
