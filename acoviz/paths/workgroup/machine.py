"""The registers of the waves that have taken the same branches so far."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from typing import Self

from acoviz.isa.registers import EXEC, EXEC_HI
from acoviz.paths.arithmetic import ONES
from acoviz.paths.workgroup.assignments import Assignment, Source
from acoviz.paths.workgroup.code import is_vector
from acoviz.paths.workgroup.inputs import InputOrigin, Inputs, InputSet
from acoviz.paths.workgroup.numbers import LaneSet, Number, Numbers


class Word:
    __slots__ = ("inputs", "is_half", "number", "stale", "was_exec")

    def __init__(self, number: Number, inputs: InputSet = 0, stale: LaneSet = 0):
        self.number, self.inputs = number, inputs
        self.stale = stale
        """The lanes that still hold some unknown value from before. Reading them gives one too."""
        self.is_half = False
        self.was_exec = False


class LaneRegisters(dict[Source, Word]):
    """Constants, inputs and what the kernel starts with are made when they are first read."""

    def __init__(self, first_value: Callable[[Source], Word]):
        self._first_value = first_value

    def __missing__(self, source: Source) -> Word:
        word = self[source] = Word(~source) if isinstance(source, int) and source < 0 else self._first_value(source)
        return word


class LaneMachine:
    def __init__(self, numbers: Numbers, inputs: Inputs, registers: LaneRegisters, items: LaneSet):
        self.numbers, self.registers = numbers, registers
        self._inputs = inputs
        self._stale = inputs.named("stale", InputOrigin.DATA).bit
        self._masks: dict[tuple[int, Number], Word] = {}
        self.items = items
        """All work-items of these waves."""
        self.lanes = items
        """Those that are active."""
        self.gap = 0
        """The difference of the last two numbers that were compared, of which an input decided one."""
        self._note_exec()

    def only(self, items: LaneSet) -> Self:
        """A copy, for the waves that take one side of a branch."""
        new = copy(self)
        new.registers, new._masks = copy(self.registers), self._masks.copy()
        new.items, new.lanes = items, self.lanes & items
        return new

    def inputs_of(self, word: Word) -> InputSet:
        return word.inputs | self._stale if word.stale & self.lanes else word.inputs

    def run(self, assignments: Sequence[Assignment]) -> None:
        registers, writes_exec = self.registers, False
        for assignment, word in [(each, self._result(each)) for each in assignments]:
            for target in assignment.targets:
                if target in (EXEC, EXEC_HI):
                    registers[target], writes_exec = self._as_exec(target, word, assignment), True
                elif assignment.half is not None:
                    registers[target] = self._in_active_lanes(target, self._in_half(target, word, assignment.half))
                elif self.lanes != self.items and (is_vector(target) or assignment.to_scratch):
                    registers[target] = self._in_active_lanes(target, word)
                else:
                    registers[target] = word
        if writes_exec:
            self._note_exec()

    def _result(self, assignment: Assignment) -> Word:
        registers = self.registers
        if assignment.formula is None:
            return registers[assignment.sources[0]]
        inputs, stale, numbers = 0, 0, []
        for source in assignment.sources:
            word = registers[source]
            inputs, stale = inputs | word.inputs, stale | word.stale
            numbers.append(word.number)
        if assignment.compares and inputs & ~self._inputs.ids:
            self.gap = (numbers[0] & ONES) - (numbers[1] & ONES)
        return Word(assignment.formula(self.numbers, *numbers), inputs | self._stale if stale & self.lanes else inputs)

    def _in_active_lanes(self, target: int, new: Word) -> Word:
        if self.lanes == self.items:
            return new
        old, m = self.registers[target], self.numbers
        if old.inputs & self._inputs.unknown:
            merged = Word(new.number, new.inputs, new.stale | ~self.lanes)
        else:
            number = m.select(m.members(self.lanes), new.number, old.number)
            stale = new.stale & self.lanes | old.stale & ~self.lanes
            merged = Word(number, new.inputs | old.inputs | self._inputs.ids, stale)
        merged.is_half = new.is_half
        return merged

    def _in_half(self, target: int, new: Word, first_bit: int) -> Word:
        """Unknown bits that a write of the whole register left in the other half are taken not to be used."""
        old, m = self.registers[target], self.numbers
        if self.inputs_of(old) & self._inputs.unknown and not old.is_half:
            old = Word(0)
        kept = m.both(old.number, 0xFFFF0000 >> first_bit)
        word = Word(m.either(kept, m.left(new.number, first_bit)), new.inputs | self.inputs_of(old))
        word.is_half = True
        return word

    def _as_exec(self, target: int, new: Word, assignment: Assignment) -> Word:
        """Where lanes come together again, exec no longer depends on what parted them."""
        if assignment.rejoins:
            saved = (self.registers[each] for each in assignment.sources if each != target)
            same = (each for each in saved if each.was_exec and each.number == new.number)
            return next(same, self._masks.get((target, new.number), new))
        return new

    def _note_exec(self) -> None:
        low, high = self.registers[EXEC], self.registers[EXEC_HI]
        for register, word in (EXEC, low), (EXEC_HI, high):
            word.was_exec = True
            self._masks.setdefault((register, word.number), word)
        self.lanes = self.numbers.lanes_in(low.number, high.number) & self.items
        self.lane_inputs = low.inputs | high.inputs
