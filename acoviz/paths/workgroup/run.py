"""Runs one launch of a workgroup, and records what each wave does to LDS between which barriers.

The waves go through the code together until a branch parts them. What LDS holds is not followed, so the parts need not
wait for each other: each only counts the barriers that it passes.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple

from acoviz.ir import Instruction
from acoviz.isa.registers import M0
from acoviz.paths.workgroup.accesses import AccessKind, Addressing, LdsFootprint, footprint_of
from acoviz.paths.workgroup.assignments import Source
from acoviz.paths.workgroup.code import AddressCode, Barrier, Branch, CodeStep
from acoviz.paths.workgroup.inputs import Input, InputSet
from acoviz.paths.workgroup.machine import LaneMachine, LaneRegisters, Word
from acoviz.paths.workgroup.numbers import LaneSet, Number, Numbers, numbers_for
from acoviz.paths.workgroup.start import Shape, first_values, input_at_entry

Edge = tuple[int, int]
LaneAddresses = tuple[int | None, ...]
"""None for a lane that is off."""
Moment = tuple[int, int]
"""How many blocks a wave has been through, and its position in the next."""

_TRIPS = 6
"""Of a loop whose count an input decides: enough to go round five buffers."""
_TRIPS_WITHOUT_EVENTS = 40
_TRIPS_OF_A_SHORT_LOOP = 64
_STEPS_IN_A_FIXED_LOOP = 40_000
_STEPS, _STEPS_PER_INSTRUCTION = 60_000, 8


class Launch(NamedTuple):
    shape: Shape
    usual: int
    """The number of each input that has none in `chosen`."""
    chosen: Mapping[Input, int] = {}
    forced: frozenset[Edge] | None = None
    """Edges to take whatever the condition is. Such a launch also goes on behind a loop that is too long."""

    def number_of(self, source: Input) -> int:
        return self.chosen.get(source, 0 if source.starts_at_zero else self.usual)

    def changed(self, numbers: Mapping[Input, int]) -> Launch:
        return self._replace(chosen={**self.chosen, **numbers})


class Access(NamedTuple):
    """One execution of an instruction, by the waves that run together."""

    instruction: Instruction
    addressing: Addressing
    footprint: LdsFootprint | None
    """None if the address is unknown."""
    address: Number
    lanes: LaneSet
    address_inputs: InputSet
    lane_inputs: InputSet
    path_inputs: InputSet
    """Those that the branches so far depended on."""
    is_forced: bool
    """Whether a branch on the way went against its condition."""
    moment: Moment
    arrived: int
    """How many barriers its waves have signalled."""
    departed: int
    """How many they have waited for."""
    progress: tuple[int, int, int]
    """Since the last barrier: the back edges taken, the block's rank and the position."""

    @property
    def kind(self) -> AccessKind:
        return self.addressing.kind

    def __hash__(self) -> int:
        return id(self)

    def __eq__(self, other: object) -> bool:
        return self is other


class Passage(NamedTuple):
    """Of one half of a barrier."""

    instruction: Instruction
    moment: Moment


@dataclass(eq=False)
class Track:
    """The way that some waves take from the start. It shares its first accesses with the tracks that it parted from."""

    items: LaneSet
    blocks: list[int] = field(default_factory=list)
    accesses: list[Access] = field(default_factory=list)
    arrivals: list[Passage] = field(default_factory=list)
    departures: list[Passage] = field(default_factory=list)
    inputs: InputSet = 0
    is_forced: bool = False
    is_cut: bool = False
    laps: int = 0
    trips: dict[int, int] = field(default_factory=dict)
    """By the header of each loop, since it was entered."""
    forced_edges: set[Edge] = field(default_factory=set)

    def only(self, items: LaneSet) -> Track:
        new = Track(**{name: copy(value) for name, value in vars(self).items()})
        new.items = items
        return new


class Choice(NamedTuple):
    """What decided a branch or an access's lanes."""

    inputs: InputSet
    gap: int
    """The difference between the numbers that were last compared."""


def machine_for(code: AddressCode, launch: Launch) -> LaneMachine:
    size, wave_size = prod(launch.shape), code.program.wave_size
    numbers = numbers_for(-(-size // wave_size), wave_size)

    def first_value(source: Source) -> Word:
        named = source if isinstance(source, Input) else input_at_entry(code, source)
        return Word(launch.number_of(named), named.bit)

    registers = LaneRegisters(first_value)
    registers.update(first_values(code, numbers, launch.shape).items())
    x, y, z = launch.shape
    registers.update(
        zip(code.inputs.group_size, (Word(x | y << 16, code.inputs.ids), Word(z, code.inputs.ids)), strict=True)
    )
    return LaneMachine(numbers, code.inputs, registers, (1 << size) - 1)


class Run:
    def __init__(self, code: AddressCode, launch: Launch):
        self.launch = launch
        self.tracks: list[Track] = []
        self.accesses: list[Access] = []
        """Stretch by stretch, and within one in the order of the code."""
        self.edges: set[Edge] = set()
        """Of branches, as far as no force was used."""
        self.choices: dict[int, Choice] = {}
        """By the block of a branch, the first time that it is met."""
        self.idle: dict[int, Choice] = {}
        """By the id of an access that was met with no lane active."""
        self.branch_inputs: dict[int, InputSet] = {}
        self.long_loops: InputSet = 0
        """The inputs that made a loop too long to follow."""
        self.left_early: set[int] = set()
        """The headers of those loops."""
        self.steps = 0
        self._code, self._flow = code, code.program.flow
        self._most_steps = _STEPS + _STEPS_PER_INSTRUCTION * len(code.program.instructions)
        machine = machine_for(code, launch)
        self.numbers: Numbers = machine.numbers
        self._waiting = [(machine, Track(machine.items), 0)]
        while self._waiting:
            self._follow(*self._waiting.pop())
        self.accesses.sort(key=lambda access: (access.departed, access.arrived, access.progress))

    def waves_of(self, items: LaneSet) -> Iterator[int]:
        size = self.numbers.wave_size
        return (wave for wave in range(self.numbers.waves) if items >> wave * size & (1 << size) - 1)

    def addresses_in_a_wave(self, access: Access) -> LaneAddresses:
        """In the first that makes the access, before its offsets."""
        first = next(self.waves_of(access.lanes)) * self.numbers.wave_size
        addresses = enumerate(self.numbers.by_lane(access.address)[first : first + self.numbers.wave_size], first)
        return tuple(address if access.lanes >> item & 1 else None for item, address in addresses)

    def _follow(self, machine: LaneMachine, track: Track, start: int) -> None:
        code, block = self._code, start
        self.tracks.append(track)
        while code.matters[block]:
            self._enter(track, block)
            for step in code.steps[block]:
                if step.event:
                    self._record(machine, track, step, block)
                if step.assignments:
                    machine.run(step.assignments)
            track.blocks.append(block)
            self.steps += len(code.steps[block]) + 1
            if branch := code.branches.get(block):
                machine, following = self._turn(machine, track, branch, block)
            elif block in code.skips:
                following = code.skips[block]
            elif self._flow.linear_succs[block]:
                following = self._onward(track, block)
            else:
                return
            if following is None or self.steps > self._most_steps:
                track.is_cut = True
                return
            block = following

    def _onward(self, track: Track, block: int) -> int:
        """From a block without a branch. A subroutine returns behind the call that was passed last."""
        successors = self._flow.linear_succs[block]
        if len(successors) == 1:
            return successors[0]
        return next((each + 1 for each in reversed(track.blocks) if each + 1 in successors), successors[0])

    def _enter(self, track: Track, block: int) -> None:
        if block in self._flow.loops:
            goes_round = bool(track.blocks) and (track.blocks[-1], block) in self._flow.back_edges
            track.trips[block] = track.trips.get(block, 0) + 1 if goes_round else 1
            track.laps += goes_round

    def _record(self, machine: LaneMachine, track: Track, step: CodeStep, block: int) -> None:
        instruction, event, moment = step.instruction, step.event, (len(track.blocks), step.position)
        if isinstance(event, Barrier):
            if event.arrives:
                track.arrivals.append(Passage(instruction, moment))
            if event.departs and len(track.departures) < len(track.arrivals):
                track.departures.append(Passage(instruction, moment))
                track.laps = 0
            return
        assert event
        lanes = machine.items if "ignores_exec" in instruction.opcode.traits else machine.lanes
        footprint, address, inputs = None, 0, self._code.inputs.unfollowed
        if event.register is not None:
            word, m = machine.registers[event.register], self.numbers
            address, inputs = word.number, machine.inputs_of(word)
            if event.register == M0:
                address = m.add(address, m.times(m.lane, event.size))
        is_known = event.register is not None and not inputs & self._code.inputs.unknown
        if not lanes or (is_known and not (footprint := footprint_of(self.numbers, address, lanes, event))):
            self.idle.setdefault(instruction.id, Choice(inputs if lanes else machine.lane_inputs, machine.gap))
            return
        access = Access(
            *(instruction, event, footprint, address, lanes),
            *(inputs, machine.lane_inputs, track.inputs, track.is_forced),
            *(moment, len(track.arrivals), len(track.departures), (track.laps, self._flow.rank[block], step.position)),
        )
        track.accesses.append(access)
        self.accesses.append(access)

    def _turn(self, machine: LaneMachine, track: Track, branch: Branch, block: int) -> tuple[LaneMachine, int | None]:
        """Where the waves go on, or None if they are not followed further. Those that part are put aside."""
        m, words = self.numbers, [machine.registers[each] for each in branch.condition]
        condition, inputs = m.either(words[0].number, words[-1].number), words[0].inputs | words[-1].inputs
        whole_wave = (1 << m.wave_size) - 1
        taking = machine.items & sum(
            whole_wave << wave * m.wave_size for wave, n in enumerate(m.by_wave(condition)) if n
        )
        following, other = (branch.if_set, branch.if_zero) if taking else (branch.if_zero, branch.if_set)
        self.branch_inputs[block] = self.branch_inputs.get(block, 0) | inputs
        track.inputs |= inputs
        if inputs := inputs & ~self._code.inputs.ids:
            self.choices.setdefault(block, Choice(inputs, machine.gap))
        if taking and taking != machine.items:
            rest = track.only(machine.items ^ taking)
            self._waiting.append((machine.only(rest.items), rest, other))
            machine, track.items = machine.only(taking), taking
            self.edges.update([] if track.is_forced else [(block, other)])
        elif self._is_too_long(track, block, following, inputs):
            self.long_loops |= inputs
            self.left_early.add(self._code.loops_kept[block, following].header)
            track.is_forced = True
            return machine, None if self.launch.forced is None else other
        elif inputs and (edge := (block, other)) in (self.launch.forced or ()) and edge not in track.forced_edges:
            track.forced_edges.add(edge)
            track.is_forced = True
            return machine, other
        self.edges.update([] if track.is_forced else [(block, following)])
        return machine, following

    def _is_too_long(self, track: Track, block: int, following: int, inputs: InputSet) -> bool:
        """Whether the branch stays in a loop that it could leave, and that has gone round often enough."""
        if not (loop := self._code.loops_kept.get((block, following))):
            return False
        if not inputs:
            most = _TRIPS_OF_A_SHORT_LOOP if self._code.only_branches else _STEPS_IN_A_FIXED_LOOP // loop.steps
        elif loop.has_events or track.is_forced or self._code.only_branches:
            most = _TRIPS
        else:  # if it ends by itself, what follows can still be a witness
            most = _TRIPS_WITHOUT_EVENTS
        return track.trips.get(loop.header, 0) >= max(most, _TRIPS)
