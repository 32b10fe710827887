"""What each branch tests, as a term over unknowns.

Each block is run on the values that its predecessors leave. Where they leave different ones, the register becomes a new
unknown, and each edge into the block says what that stands for. Only instructions that a branch depends on are run.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property, reduce
from operator import itemgetter
from typing import NamedTuple

from acoviz.ir import Instruction, Program
from acoviz.ir.flow import Worklist
from acoviz.isa.registers import EXEC, EXEC_MASK, SCC, VCC, VGPR0, RegisterMask, registers_in
from acoviz.paths.arithmetic import ONES
from acoviz.paths.machine import Machine, Registers
from acoviz.paths.slices import Slice
from acoviz.paths.terms import JOINED, TERMS, Origin, Term, Value, is_kind, unknown

_TESTED = {"scc0": SCC, "scc1": SCC, "vccz": VCC, "vccnz": VCC, "execz": EXEC, "execnz": EXEC}
_LANE = unknown(Origin(0, JOINED, VGPR0, is_result=False), uniform=False)

Mask = tuple[Value, ...]
"""A lane mask, in words."""


class Condition(NamedTuple):
    value: Value
    is_nonzero: bool


class Test(NamedTuple):
    """What must hold for a branch to go one way."""

    branch: Instruction
    taken: bool
    condition: Condition


def _tested_register(branch: Instruction) -> int | None:
    return _TESTED.get(branch.name.removeprefix("s_cbranch_"))


def _deciding_branch(program: Program, block: int) -> Instruction | None:
    """The one that chooses between a block's two successors. An unconditional jump may stand behind it."""
    successors = {program.blocks[each].label for each in program.flow.linear_succs[block]}
    branches = [each for each in program.blocks[block].instructions[-2:] if "conditional_jump" in each.opcode.traits]
    if len(successors) != 2 or len(branches) != 1 or len(successors.intersection(branches[0].targets)) != 1:
        return None
    return branches[0] if _tested_register(branches[0]) is not None else None


class BranchValues:
    def __init__(self, program: Program, *, with_exec: bool | None = None, blocks: Iterable[int] | None = None):
        """Following exec is costly. By default it is done only where a branch on vcc may depend on it.

        With `blocks`, only their branches are worked out.
        """
        self._program = program
        blocks = range(len(program.blocks)) if blocks is None else blocks
        self._branches = {n: branch for n in blocks if (branch := _deciding_branch(program, n))}
        tests_vcc = any(_tested_register(each) == VCC for each in self._branches.values())
        self.has_exec = tests_vcc if with_exec is None else with_exec
        if not self.has_exec:
            self._branches = {n: each for n, each in self._branches.items() if _tested_register(each) == SCC}
        self.tests: dict[tuple[int, int], Test] = {}
        """By edge."""
        self._joined: list[set[int]] = [set() for _ in program.blocks]
        """The registers that become new unknowns where each block is entered."""
        self._entries: dict[int, Registers] = {}
        self._exits: dict[int, Registers] = {}
        self._before_loops: dict[int, Registers] = {}
        self._execs: dict[int, list[tuple[int, Mask]]] = {}
        """For each block: the positions from which exec has a new value, and that value."""
        self._slice = Slice(program, self._asked())
        work = program.flow.worklist(range(len(program.blocks)))
        for block in work:
            if (entry := self._entry(block, work)) != self._entries.get(block):
                self._entries[block] = entry
                self._run(block, entry)
                work.add(*program.flow.linear_succs[block])

    def _asked(self) -> dict[int, RegisterMask]:
        asked = {branch.id: branch.reads for branch in self._branches.values()}
        for (source, _), call in self._program.returns.items():
            asked[self._program.blocks[source].instructions[-1].id] = call.writes & -call.writes
        for block in self._program.blocks if self.has_exec else ():
            writers = (each for each in block.instructions if each.writes & EXEC_MASK)
            for each in *writers, *block.instructions[-1:]:
                asked[each.id] = asked.get(each.id, 0) | EXEC_MASK
        return asked

    def _entry(self, block: int, work: Worklist[int]) -> Registers:
        flow, preds = self._program.flow, self._program.blocks[block].linear_preds
        live, joined = list(registers_in(self._slice.live[block])), self._joined[block]
        latches = [pred for pred in preds if (pred, block) in flow.back_edges]
        arriving = [self._exits[pred] for pred in preds if pred not in latches]
        if not (block and arriving):
            joined.update(live if preds else ())
            first: Registers = {register: _at_top(block, register) for register in live}
            return first if preds or self._compares_exec else first | {EXEC: ONES, EXEC + 1: ONES}
        entry = {register: arriving[0][register] for register in live}
        if not latches:
            joined.clear()
        elif entry != self._before_loops.get(block):  # what the latches left came from other values
            self._before_loops[block] = entry
            for latch in latches:
                self._entries.pop(latch, None)
            work.add(*latches)
        else:
            arriving += [self._exits[latch] for latch in latches if latch in self._entries]
        joined.update(register for other in arriving[1:] for register in live if other[register] != entry[register])
        return entry | {register: _at_top(block, register) for register in joined}

    @cached_property
    def _compares_exec(self) -> bool:
        """Only such code tells a wave that starts with some lanes off from one with all of them on."""
        code = (each for block in self._slice.code for each, _ in block)
        return any(each.operand_reads & EXEC_MASK and each.writes == 1 << SCC for each in code)

    def _run(self, block: int, entry: Registers) -> None:
        program = self._program
        machine = Machine(entry.copy(), program.wave_size, _LANE, block)
        execs = self._execs[block] = [(-1, machine.exec)]
        for instruction, wanted in self._slice.code[block]:
            if instruction is self._branches.get(block):
                self._note_tests(block, instruction, machine)
            if wanted:
                machine.run(instruction, wanted, follow=self._slice.follows(instruction))
            if wanted & EXEC_MASK:
                execs.append((program.places[instruction.id][1], machine.exec))
        for successor in program.flow.linear_succs[block]:
            if call := program.returns.get((block, successor)):
                is_its_address = TERMS.equal(machine.operand(call.definitions[0]), call.id)
                self.tests[block, successor] = Test(call, True, Condition(is_its_address, True))
        self._exits[block] = machine.registers

    def _note_tests(self, block: int, branch: Instruction, machine: Machine) -> None:
        first = _tested_register(branch)
        assert first is not None
        words = 1 if first == SCC else self._program.wave_size // 32
        value = any_of(tuple(machine.value(first + word) for word in range(words)))
        jumps_if_nonzero = branch.name.endswith(("1", "nz"))
        for successor in self._program.flow.linear_succs[block]:
            taken = self._program.blocks[successor].label in branch.targets
            self.tests[block, successor] = Test(branch, taken, Condition(value, taken == jumps_if_nonzero))

    def joins(self, block: int) -> list[Origin]:
        """The unknowns that stand for different values on different edges into a block."""
        return [Origin(block, JOINED, register) for register in sorted(self._joined[block])]

    def is_join(self, origin: Origin) -> bool:
        return origin.instruction == JOINED and not origin.later and origin.register in self._joined[origin.block]

    def arriving(self, join: Origin, source: int) -> Value:
        """What one of `joins` stands for on the edge from `source`."""
        value = self._exits[source][join.register]
        if is_kind(value, "masked"):  # only some lanes have it
            return unknown(Origin(source, self._program.next_id, join.register, is_result=False), uniform=False)
        return value

    def step(self, join: Origin) -> int | None:
        """For a join at a loop's header: what each trip adds to it, if that is one number."""
        program, header = self._program, join.block
        latches = (pred for pred in program.blocks[header].linear_preds if (pred, header) in program.flow.back_edges)
        own = _at_top(header, join.register)
        step, *others = {TERMS.subtract(self.arriving(join, latch), own) for latch in latches}
        return step if isinstance(step, int) and not others else None

    def exec_at(self, instruction: Instruction) -> Mask:
        """The lanes that it runs with. Only if this `has_exec`."""
        block, position = self._program.places[instruction.id]
        execs = self._execs[block]
        return execs[bisect_left(execs, position, key=itemgetter(0)) - 1][1]

    def uses(self) -> Iterator[tuple[int, Term]]:
        """Each term that a path may have to give a value, with the block that it stands in."""
        values = [(source, test.condition.value) for (source, _), test in self.tests.items()]
        for index, block in enumerate(self._program.blocks):
            values += [(pred, self.arriving(join, pred)) for join in self.joins(index) for pred in block.linear_preds]
            values += [(index, word) for _, mask in self._execs[index] for word in mask if self.has_exec]
        return ((block, value) for block, value in values if isinstance(value, Term))


def _at_top(block: int, register: int) -> Term:
    return unknown(Origin(block, JOINED, register), uniform=register < VGPR0)


def any_of(mask: Mask) -> Value:
    """A value that is zero only if all words are."""
    return reduce(TERMS.either, mask)
