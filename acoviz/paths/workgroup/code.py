"""The part of a program that decides its LDS addresses, its active lanes and its branches, ready to be run."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from itertools import pairwise
from typing import NamedTuple

from acoviz.ir import Instruction, Program
from acoviz.isa.opcodes import Opcode, matches
from acoviz.isa.queues import BARRIER_ARRIVALS, BARRIER_DEPARTURES, WORKGROUP_BARRIER
from acoviz.isa.registers import (
    EXEC,
    EXEC_MASK,
    NULL_MASK,
    SCC,
    VCC,
    VECTOR_MASK,
    VGPR0,
    RegisterMask,
    register_name,
    registers_in,
)
from acoviz.paths.slices import may_write_anything
from acoviz.paths.workgroup.accesses import AccessKind, Addressing, addressing_of, kind_of
from acoviz.paths.workgroup.assignments import Assignment, Source, assignments_of, guessed_mask
from acoviz.paths.workgroup.inputs import Input, InputOrigin, Inputs, InputSet
from acoviz.paths.workgroup.masked import MaskedBlock, masked_blocks
from acoviz.paths.workgroup.numbers import Number, Numbers
from acoviz.paths.workgroup.spills import FIRST_SLOT, Spills

_FLOATS = re.compile(r"f(8|16|32|64)")
_ACROSS_LANES = "v_mfma* v_smfmac* v_wmma* v_swmmac* v_permlane* v_read*lane* ds_*permute* ds_swizzle* *_tr*"


class Barrier(NamedTuple):
    """What an instruction does to the barrier of the whole workgroup. Code that is not shown may do both."""

    arrives: bool
    departs: bool


class CodeStep(NamedTuple):
    instruction: Instruction
    position: int
    assignments: Sequence[Assignment]
    event: Addressing | Barrier | None


class Branch(NamedTuple):
    instruction: Instruction
    condition: tuple[Source, ...]
    """The wave goes to `if_set` if any of these is not zero."""
    if_set: int
    if_zero: int


class LoopSize(NamedTuple):
    header: int
    steps: int
    has_events: bool


def barrier_of(instruction: Instruction) -> Barrier | None:
    code = instruction.opcode
    if instruction.is_gap or "call" in code.traits:
        return Barrier(arrives=True, departs=True)
    if "barrier" not in code.traits or is_named_barrier(instruction):
        return None
    barrier = Barrier(matches(code.name, BARRIER_ARRIVALS), matches(code.name, BARRIER_DEPARTURES))
    return barrier if any(barrier) else None


def is_named_barrier(instruction: Instruction) -> bool:
    """Whether it is for other waves than just the workgroup's."""
    if not instruction.name.startswith(("s_barrier_signal", "s_barrier_wait")):
        return False
    number = instruction.operands[0].value if instruction.operands else instruction.imm
    return number is None or number & 0xFFFF != WORKGROUP_BARRIER


def _may_be_event(code: Opcode) -> bool:
    return code.is_ds or code.is_vmem or code.is_flat or code.name == "p_gap" or bool({"barrier", "call"} & code.traits)


def _mixed(salt: int, across_lanes: bool, m: Numbers, *words: Number) -> Number:
    mixed = salt
    for word in words:
        mixed = m.times(m.xor(m.xor(mixed, m.right(mixed, 15)), word), 0x9E3779B1)
    mixed = m.xor(mixed, m.right(mixed, 15))
    return m.wave_sum(mixed) if across_lanes else mixed


class AddressCode:
    """`with_data`, it also works out what the stores write: as a checksum, where that is data.

    With `only_branches`, it leaves LDS out, and goes on to the program's end.
    """

    def __init__(self, program: Program, inputs: Inputs, *, with_data: bool = False, only_branches: bool = False):
        self.program, self.inputs = program, inputs
        self._with_data = with_data
        self._opcodes = {each.opcode for each in program.instructions}
        self._hiding = set(filter(may_write_anything, self._opcodes))
        self._assignments: dict[str | int, tuple[RegisterMask, list[Assignment]]] = {}
        self.events: dict[int, Addressing | Barrier] = {}
        self._spills = Spills(program, self._opcodes)
        self.read_from_lds: dict[int, InputSet] = {}
        """The inputs that each access gives, where its result matters."""
        self.accesses: list[Instruction] = []
        self.accesses_ahead = [0] * len(program.blocks)
        """For each block: the blocks with accesses that a wave can still reach from its start, as a bit mask."""
        self.matters = [False] * len(program.blocks)
        """Whether an access or a barrier can still follow."""
        self._find_events()
        if only_branches:
            self.events, self.matters = {}, [True] * len(program.blocks)
        self.only_branches = only_branches
        self.branches = {block: branch for block in range(len(program.blocks)) if (branch := self._branch(block))}
        # With direct loads, every other load counts towards their waits.
        masked = () if only_branches or self.has_kind(AccessKind.FILL, AccessKind.COPY_OUT) else masked_blocks(program)
        self._masked = {each.join: each for each in masked}
        self.skips = {each.head: each.join for each in masked}
        """Where to go on from a branch around a masked block that nothing here depends on."""
        self.steps: list[list[CodeStep]] = [[] for _ in program.blocks]
        self._live = [(0, 0)] * len(program.blocks)
        work = program.flow.worklist((block for block, matters in enumerate(self.matters) if matters), backward=True)
        for block in work:
            if self._slice(block):
                work.add(*program.blocks[block].linear_preds)
        self.branches = {block: branch for block, branch in self.branches.items() if block not in self.skips}

    @cached_property
    def loops_kept(self) -> dict[tuple[int, int], LoopSize]:
        """For each edge that stays in a loop while the other edge of its branch leaves: the innermost such loop."""
        found = {}
        for header, body in sorted(self.program.flow.loops.items(), key=lambda item: -len(item[1])):
            steps = [step for block in body for step in self.steps[block]]
            loop = LoopSize(header, len(steps) + len(body), any(step.event for step in steps))
            for block in body & self.branches.keys():
                inside = {self.branches[block].if_set, self.branches[block].if_zero} & body
                if len(inside) == 1:
                    found[block, inside.pop()] = loop
        return found

    @cached_property
    def reading_the_start(self) -> list[tuple[Instruction, RegisterMask]]:
        """The steps that read registers which nothing before them in the text has written, each with those."""
        found, written = [], 0
        for instruction, *_ in (step for block in self.program.flow.order for step in self.steps[block]):
            if untouched := instruction.operand_reads & ~written & ~EXEC_MASK:
                found.append((instruction, untouched))
            written |= instruction.writes
        return found

    def _find_events(self) -> None:
        program = self.program
        events = set(filter(_may_be_event, self._opcodes))
        for block, (_, instructions, *_) in enumerate(program.blocks):
            for instruction in instructions:
                if instruction.opcode in events:
                    if kind := kind_of(instruction):
                        self.events[instruction.id] = addressing_of(instruction, kind)
                        self.accesses.append(instruction)
                        self.accesses_ahead[block] = 1 << block
                    elif barrier := barrier_of(instruction):
                        self.events[instruction.id] = barrier
                    self.matters[block] |= instruction.id in self.events
        for read, swap in pairwise(self.accesses):
            # Compilers build the atomics that a chip lacks from a read and a loop of compare-and-swap.
            if (
                swap.name.startswith("ds_cmpst")
                and kind_of(read) is AccessKind.READ
                and read.operands[0] == swap.operands[0]
            ):
                self.events[read.id] = addressing_of(read, AccessKind.ATOMIC)
        work = program.flow.worklist((block for block, matters in enumerate(self.matters) if matters), backward=True)
        for block in work:
            for pred in program.blocks[block].linear_preds:
                if not self.matters[pred] or self.accesses_ahead[block] & ~self.accesses_ahead[pred]:
                    self.matters[pred] = True
                    self.accesses_ahead[pred] |= self.accesses_ahead[block]
                    work.add(pred)

    def _branch(self, block: int) -> Branch | None:
        program = self.program
        successors = program.flow.linear_succs[block]
        if (
            len(successors) < 2
            or (block, successors[0]) in program.returns
            or not any(self.matters[each] for each in successors)
        ):
            return None
        code = program.blocks[block].instructions
        jump = next((each for each in reversed(code) if "conditional_jump" in each.opcode.traits), None)
        test = jump.name.removeprefix("s_cbranch_") if jump else ""
        taken = [each for each in successors if jump and program.blocks[each].label in jump.targets]
        if not (jump and taken and re.fullmatch(r"scc[01]|(vcc|exec)n?z", test)):
            unknown = self.inputs.named(("branch", block), InputOrigin.UNFOLLOWED)
            return Branch(code[-1], (unknown,), successors[0], successors[-1]) if code else None
        other = min((each for each in successors if each != taken[0]), key=lambda each: each != block + 1)
        first, words = (SCC, 1) if "scc" in test else (VCC if "vcc" in test else EXEC, program.wave_size // 32)
        sides = (taken[0], other) if test.endswith(("1", "nz")) else (other, taken[0])
        return Branch(jump, tuple(range(first, first + words)), *sides)

    def _slice(self, block: int) -> bool:
        """A vector write reaches only the active lanes. So what is read beyond a write to exec stays wanted: `kept`."""
        wanted = kept = 0
        for successor in self.program.flow.linear_succs[block]:
            wanted, kept = wanted | self._live[successor][0], kept | self._live[successor][1]
        code, masked = self.program.blocks[block].instructions, self._masked.get(block)
        if block in self.skips:
            code = code[:-2]
        elif block in self.branches:
            wanted |= _registers(self.branches[block].condition)
        steps, live, events, spill_writes = [], wanted | kept, self.events, self._spills.writes
        for position in range(len(code) - 1, -1, -1):
            if masked and not position and self._may_skip(masked, live):
                break
            instruction = code[position]
            number, is_hidden = instruction.id, instruction.opcode in self._hiding
            is_wanted = spill_writes.get(number, instruction.writes) & live or is_hidden
            if not (is_wanted or number in events):
                continue
            made = self._made_by(instruction, live & ~EXEC_MASK if is_hidden else 0, live) if is_wanted else ()
            if made:
                written = _registers([target for each in made for target in each.targets])
                wanted &= ~written
                if written & EXEC_MASK:
                    kept |= wanted & (VECTOR_MASK | self._spills.in_scratch)
                wanted |= _registers([source for each in made for source in each.sources])
            if isinstance(event := events.get(number), Addressing):
                wanted |= 0 if event.register is None else 1 << event.register
                wanted |= (
                    instruction.operand_reads & VECTOR_MASK if self._with_data and event.kind is AccessKind.WRITE else 0
                )
            wanted |= EXEC_MASK
            live = wanted | kept
            if made or event:
                steps.append(CodeStep(instruction, position, made, event))
        self.steps[block] = steps[::-1]
        changed, self._live[block] = (wanted, kept) != self._live[block], (wanted, kept)
        return changed or (masked is not None and block not in self._masked)

    def _may_skip(self, masked: MaskedBlock, live: RegisterMask) -> bool:
        """Once something that it writes is wanted, it is run like any other code."""
        wanted = live & ~EXEC_MASK
        if not any(self._spills.writes.get(each.id, each.writes) & wanted for each in masked.instructions):
            return True
        del self._masked[masked.join], self.skips[masked.head]
        return False

    def _made_by(self, instruction: Instruction, hidden: RegisterMask, live: RegisterMask) -> list[Assignment]:
        """The assignments of the results that are live. What is not followed becomes an input."""
        copies, writes = self._spills.copies.get(instruction.id), self._spills.writes.get(instruction.id)
        if (key := instruction.id if writes else instruction.text) not in self._assignments:
            followed = copies or assignments_of(instruction, self.program.wave_size, floats=not self._with_data)
            covered = _registers([target for each in followed for target in each.targets])
            self._assignments[key] = (writes or instruction.writes) & ~covered & ~NULL_MASK, followed
        rest, followed = self._assignments[key]
        made = [each for each in followed if _registers(each.targets) & live]
        return [*made, *self._unfollowed(instruction, rest)] if (rest := rest & live | hidden) else made

    def _unfollowed(self, instruction: Instruction, results: RegisterMask) -> Iterator[Assignment]:
        code, inputs = instruction.opcode, self.inputs
        if self._with_data and not results & EXEC_MASK and instruction.operand_reads:
            across = instruction.is_dpp or matches(code.name, _ACROSS_LANES)
            salt = int.from_bytes(f"{code.name}{instruction.modifiers.get('offset')}".encode()) % 0xFFFFFFFB
            sources = tuple(registers_in(instruction.operand_reads))
            yield Assignment(tuple(registers_in(results)), sources, lambda m, *words: _mixed(salt, across, m, *words))
            return
        is_data = not code.traits.isdisjoint(("load", "atomic")) or _FLOATS.search(code.name)
        origin = InputOrigin.DATA if is_data else InputOrigin.UNFOLLOWED
        if code.name.startswith("v_cmp"):
            yield from guessed_mask(instruction, self.program.wave_size, inputs.named(instruction.id, origin))
            return
        for register in registers_in(results):
            if (place := self._argument_place(instruction, register)) is not None:
                yield Assignment((register,), (self._argument(instruction, register, place),))
            else:
                source = inputs.named((instruction.id, register), origin)
                if instruction.id in self.events and not code.name.startswith("ds_cmpst"):
                    self.read_from_lds[instruction.id] = self.read_from_lds.get(instruction.id, 0) | source.bit
                yield Assignment((register,), (source,), (lambda m, number: number & 1) if register == SCC else None)

    def _argument(self, load: Instruction, register: int, place: tuple[int | None, int]) -> Input:
        first = self.program.declared.group_size_offset
        if first is not None and place[1] in (first, first + 4):
            return self.inputs.group_size[place[1] != first]
        return self.inputs.named(
            ("argument", place), InputOrigin.ARGUMENT, f"{register_name(register)} at line {load.line}"
        )

    def _argument_place(self, load: Instruction, register: int) -> tuple[int | None, int] | None:
        """For a scalar load through a pointer that the kernel started with: that pointer and the offset."""
        if not (load.opcode.is_smem and load.id in self._loads_of_arguments):
            return None
        offset = sum(each.value or 0 for each in load.operands[1:])
        return load.operands[0].reg, offset + 4 * (register - (load.definitions[0].reg or 0))

    @cached_property
    def _loads_of_arguments(self) -> set[int]:
        found, written = set(), [0] * len(self.program.blocks)
        for block in self.program.flow.order:
            _, instructions, preds, *_ = self.program.blocks[block]
            so_far = reduce(int.__or__, (written[pred] for pred in preds), 0)
            for each in instructions:
                if each.opcode.is_smem and each.name.startswith("s_load") and not each.operand_reads & so_far:
                    found.add(each.id)
                so_far |= each.writes
            written[block] = so_far
        return found

    def has_kind(self, *kinds: AccessKind) -> bool:
        return any(isinstance(each, Addressing) and each.kind in kinds for each in self.events.values())


def _registers(sources: Sequence[Source]) -> RegisterMask:
    mask = 0
    for source in sources:
        if isinstance(source, int) and source >= 0:
            mask |= 1 << source
    return mask


def is_vector(register: int) -> bool:
    return VGPR0 <= register < FIRST_SLOT
