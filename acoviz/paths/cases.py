"""Follows values through the control flow, and leaves out the branches that they rule out.

The paths to a block are merged unless the caller wants them told apart: by how far a load has got, or by which buffer
is being filled. Each class of paths is a case. Where merged paths disagree on a register, it becomes a new unknown.
A block has a bounded number of cases, and all searches of a program share one budget.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from heapq import heappop, heappush
from itertools import count
from operator import and_, or_
from typing import Any

from acoviz.ir import Instruction, Program
from acoviz.isa.registers import EXEC_MASK, VGPR0, RegisterMask, registers_in
from acoviz.paths.answers import Turn
from acoviz.paths.conditions import ANY, Conditions, assuming, can_all_hold, common, ranges_of, union
from acoviz.paths.machine import Machine, Registers, registers_at_entry
from acoviz.paths.slices import Slice
from acoviz.paths.terms import TERMS, PerThread, Term, Value, unknown

_MOST_CASES = 12
_ALL_THE_REST = "all the rest"
"""The key of the case that takes a block's paths once it has too many."""


@dataclass(slots=True)
class Knowledge:
    registers: Registers
    conditions: Conditions = field(default_factory=dict)
    waves: int = -1
    """A bit for each wave of the workgroup that may come this way."""
    turns: frozenset[Turn] = frozenset()
    """The undecided branches that all the paths agree on."""
    proven: bool = True
    """Whether numbers were found that meet the conditions of some path."""


@dataclass(eq=False)
class Case:
    number: int
    block: int
    tag: Any
    """What the caller carries along."""
    at_end: bool = False
    """Whether it starts after the block's instructions, and only takes its branch."""
    arriving: dict[Case | None, Knowledge] = field(default_factory=dict)
    entry: Knowledge | None = None
    successors: list[Case] = field(default_factory=list)
    seen: dict[int, Any] = field(default_factory=dict)
    """What the caller's `watch` gave at each instruction."""


Watch = Callable[[Machine, Instruction], Any]
Carry = Callable[[Case], Any]
"""The tag with which a case leaves its block, or None if the search ends there."""


def branch_registers(program: Program) -> dict[int, RegisterMask]:
    """What the conditional branches read, for a `Slice`."""
    ends = (each for block in program.blocks for each in block.instructions[-2:])
    return {
        each.id: each.reads | (EXEC_MASK if "vcc" in each.name else 0)
        for each in ends
        if "conditional_jump" in each.opcode.traits
    }


class Cases:
    """The searches of one program."""

    def __init__(self, program: Program, followed: Slice, lane: Value, budget: int):
        self._program = program
        self._slice = followed
        self._lane = lane
        self.budget = budget
        """How many more instructions may be run."""
        self._numbers = count()
        self._rank = {block: rank for rank, block in enumerate(program.flow.order)}
        self._headers = {header for _, header in program.flow.back_edges}

    def roots(self, first_values: Registers) -> list[Case]:
        """The program's entry, and any block that no branch is seen to lead to."""
        program, roots = self._program, []
        for index, block in enumerate(program.blocks):
            if not index or all((pred, index) in program.flow.back_edges for pred in block.linear_preds):
                known = Knowledge(registers_at_entry(self._slice.live[index]) | ({} if index else first_values))
                roots.append(Case(next(self._numbers), index, (), arriving={None: known}))
        return roots

    def root_at_end(self, case: Case) -> Case:
        """A new start, with what is known at the end of a case that has been searched."""
        assert case.entry
        known = Knowledge(self._run(case, case.entry, None).registers, case.entry.conditions)
        return Case(next(self._numbers), case.block, (), True, {None: known})

    def search(
        self,
        roots: Sequence[Case],
        *,
        carry: Carry = lambda case: (),
        apart: Slice | None = None,
        watch: Watch | None = None,
        prove: bool = False,
    ) -> list[Case] | None:
        """All cases that the roots lead to, or None if the budget ends first.

        Paths are told apart by their tags, and by the values of the registers that are live in `apart`.
        """
        found: dict[int, dict[Hashable, Case]] = {}
        work = sorted((self._rank[root.block], root.number, root) for root in roots)
        waiting = set(roots)
        while work:
            if self.budget < 0:
                return None
            waiting.remove(case := heappop(work)[2])
            entry = self._joined(case)
            if entry == case.entry:
                continue
            case.entry = entry
            if (tag := carry(case)) is None:
                continue
            for block, known in self._leaving(case, entry, watch, prove):
                values = [known.registers.get(each) for each in registers_in(apart.live[block])] if apart else []
                others, key = found.setdefault(block, {}), (tag, *values)
                if key not in others and len(others) >= _MOST_CASES:
                    key = tag, _ALL_THE_REST
                if key not in others:
                    others[key] = Case(next(self._numbers), block, tag)
                successor = others[key]
                if case not in successor.arriving:
                    case.successors.append(successor)
                successor.arriving[case] = known
                if successor not in waiting:
                    waiting.add(successor)
                    heappush(work, (self._rank[block], successor.number, successor))
        return [*roots, *(case for others in found.values() for case in others.values())]

    def _run(self, case: Case, entry: Knowledge, watch: Watch | None) -> Machine:
        machine = Machine(entry.registers.copy(), self._program.wave_size, self._lane, case.number)
        code = [] if case.at_end else self._slice.code[case.block]
        self.budget -= len(code) + 4
        for instruction, wanted in code:
            if watch and (seen := watch(machine, instruction)) is not None:
                case.seen[instruction.id] = seen
            if wanted:
                machine.run(instruction, wanted, follow=self._slice.follows(instruction))
        return machine

    def _leaving(
        self, case: Case, entry: Knowledge, watch: Watch | None, prove: bool
    ) -> Iterator[tuple[int, Knowledge]]:
        program, machine = self._program, self._run(case, entry, watch)
        successors = program.flow.linear_succs[case.block]
        branches = [each for each in program.blocks[case.block].instructions[-2:] if each.targets]
        branch = branches[0] if branches and len(set(successors)) == 2 else None
        taken_to = [each for each in successors if branch and program.blocks[each].label in branch.targets]
        only_branch = all("conditional_jump" not in each.opcode.traits for each in branches[1:])
        condition = machine.branch_condition(branch) if branch and len(taken_to) == 1 and only_branch else None
        for successor in successors:
            known: Knowledge | None = entry
            if branch and condition:
                taken = successor in taken_to
                turn = Turn(branch.line, taken)
                known = self._turned(entry, machine, condition[0], condition[1] == taken, turn, "vcc" in branch.name)
                if known and prove and known.proven:
                    changed = [t for t, ranges in known.conditions.items() if entry.conditions.get(t) != ranges]
                    known = replace(known, proven=can_all_hold(known.conditions, changed))
            if known:
                live = self._slice.live[successor]
                registers = {each: value for each, value in machine.registers.items() if live >> each & 1}
                conditions, turns = _still_useful(known.conditions, registers), known.turns if prove else frozenset()
                yield successor, Knowledge(registers, conditions, known.waves, turns, known.proven)

    def _turned(
        self, entry: Knowledge, machine: Machine, value: Value, truth: bool, turn: Turn, tests_lanes: bool
    ) -> Knowledge | None:
        if isinstance(value, PerThread):
            firsts = value.numbers[:: self._program.wave_size]
            waves = entry.waves & sum(1 << wave for wave, number in enumerate(firsts) if bool(number) == truth)
            return replace(entry, waves=waves) if waves else None
        before = entry.conditions
        if tests_lanes:  # code that branches on vcc has some lane active
            before = assuming(before, reduce(TERMS.either, machine.exec), True) or before
        if (conditions := assuming(before, value, truth)) is None:
            return None
        is_decided = assuming(before, value, not truth) is None
        return replace(entry, conditions=conditions, turns=entry.turns if is_decided else entry.turns | {turn})

    def _joined(self, case: Case) -> Knowledge:
        """A loop's header keeps all that it has seen, so that it settles."""
        earlier = case.entry if case.block in self._headers else None
        first, *others = paths = [*case.arriving.values(), *filter(None, [earlier])]
        if not others:
            return first
        registers, conditions = first.registers.copy(), dict(common(each.conditions for each in paths))
        for register, value in first.registers.items():
            if all(other.registers.get(register) == value for other in others):
                continue
            merged = registers[register] = unknown((case.number, register), uniform=register < VGPR0)
            ranges = union(*(ranges_of(path.registers.get(register, merged), path.conditions) for path in paths))
            was_merged = earlier is not None and earlier.registers.get(register) == merged
            if ranges != ANY and not (earlier and was_merged and earlier.conditions.get(merged) != ranges):
                conditions[merged] = ranges
        waves, turns = reduce(or_, (each.waves for each in paths)), reduce(and_, (each.turns for each in paths))
        return Knowledge(registers, conditions, waves, turns, any(each.proven for each in paths))


def _still_useful(conditions: Conditions, registers: Registers) -> Conditions:
    if not conditions:
        return conditions
    unknowns = frozenset().union(*(value.unknowns for value in registers.values() if isinstance(value, Term)))
    return {term: ranges for term, ranges in conditions.items() if not unknowns.isdisjoint(term.unknowns)}
