"""What would become of the operations that a wait finishes, if the wait were deleted.

The checker's own model and judge go on from the wait, with only those operations in flight. So what is found here is
what `check` would then report.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from enum import IntEnum, auto
from typing import NamedTuple

from acoviz.checker.judgments.overlap import may_be_ordered_before
from acoviz.checker.model.conflicts import Conflict, Fault
from acoviz.checker.model.judge import Judge
from acoviz.dataflow import Reason, Site
from acoviz.ir import Instruction, Program
from acoviz.isa.counters import Counter, Counts
from acoviz.isa.opcodes import Opcode
from acoviz.isa.queues import Queue
from acoviz.queues.ages import Flight
from acoviz.queues.following import FollowQueues
from acoviz.queues.in_flight import InFlight, Key
from acoviz.queues.operations import Operation, is_wait

_MOST_STEPS = 20_000
"""For one wait, in instructions."""


class Outcome(IntEnum):
    """The gravest first."""

    FAULT = auto()
    BARRIER = auto()
    """It would be in flight at a barrier, where no rule forbids that."""
    ORDERED = auto()
    """It would be in flight at something that the wait may be meant to come before."""
    UNSEEN = auto()
    """It is of code that the text does not show, or was not followed to its end."""
    COVERED = auto()
    """Another wait would finish it in time."""
    UNUSED = auto()


class Fate(NamedTuple):
    outcome: Outcome
    distance: int
    """In instructions, from the wait."""
    counter: Counter
    """The wait's counter that finishes it."""
    flight: Flight
    """As it stands at the wait."""
    at: Instruction | None = None
    conflict: Conflict | None = None
    barrier: Instruction | None = None
    """The first that it would be in flight at, whatever else it then meets."""

    @property
    def needs_the_wait(self) -> bool:
        return self.outcome < Outcome.COVERED


class StatesAtWaits(FollowQueues):
    """Notes the state before each wait. Like the checker, it goes on past a fault as if that were repaired."""

    def __init__(self, program: Program, by_lane: Collection[Operation], judge: Judge, faults: Mapping[int, Fault]):
        super().__init__(program, by_lane)
        self.judge = judge
        self.faults = faults

    def always_matters(self, code: Opcode) -> bool:
        return super().always_matters(code) or bool(self.judge.questions(code))

    def step(self, state: InFlight, instruction: Instruction, site: Site) -> None:
        if is_wait(instruction.opcode) or instruction.name == "s_waitcnt_depctr":
            site.note(Reason("before", "", evidence=state.copy()))
        self.model.before(state, instruction)
        if fault := self.faults.get(instruction.id):
            fault.assume_repaired(state)
        self.model.after(state, instruction)


class Probe:
    """One walk from one wait. With `past_waits`, no later wait counts either, which finds the first use."""

    def __init__(self, run: StatesAtWaits, wait: Instruction, before: InFlight, *, past_waits: bool = False):
        self._run, self._wait, self._past_waits = run, wait, past_waits
        self._program = run.program
        self._steps = _MOST_STEPS
        self._fates: dict[tuple[Queue, int], Fate] = {}
        """By queue and producer."""
        self._unseen: list[Fate] = []
        self._unfinished: set[tuple[Queue, int]] = set()
        self._delivered = 0
        self._start = self._watched(before)

    def _watched(self, before: InFlight) -> InFlight:
        after = before.copy()
        finished = self._run.model.before(after, self._wait)
        counts: Counts = finished.counts if finished else {}
        watched: list[Key] = []
        for key, entry, age in sorted(before.unfinished(), key=lambda each: each[2]):
            operation, counter = key[0], key[0].queue.counter
            if key in after.pending:
                # The path with its least age may be one that cannot run. On the others, the wait may finish it.
                if counter not in counts or not operation.writes or not self._may_be_older(entry.producers):
                    continue
                age = counts[counter]
                self._unfinished.update((operation.queue, each.id) for each in entry.producers)
            elif operation.finished_by and age < counts.get(counter, age + 1):
                counter = operation.finished_by.counter
                age = before.clocks[operation.finished_by.index] - entry.access_stamp
            if counter not in counts:
                continue
            fate = Fate(Outcome.UNUSED, 0, counter, Flight(operation, entry.producers, age))
            if entry.producers:
                watched.append(key)
                self._delivered |= operation.writes
                for producer in entry.producers:
                    self._fates.setdefault((operation.queue, producer.id), fate)
            else:
                self._unseen.append(fate._replace(outcome=Outcome.UNSEEN))
        return before.watching(watched)

    def _may_be_older(self, producers: Collection[Instruction]) -> bool:
        block, position = self._program.places[self._wait.id]
        return not any((block, 0) <= self._program.places[each.id] < (block, position) for each in producers)

    def fates(self) -> list[Fate]:
        """The gravest of each operation, on any path."""
        program, model = self._program, self._run.model
        first, position = program.places[self._wait.id]
        self._see_faults(self._start, self._wait, 0)  # interpolation is a wait and a use in one
        self._walk(self._start, first, position + 1, 0)
        nothing = self._start.watching(())
        entering: dict[int, InFlight] = {}
        distances: dict[int, int] = {}
        leaving: dict[int, InFlight] = {}
        work = program.flow.worklist(())

        def pass_on(block: int, state: InFlight, distance: int, others: InFlight | None) -> None:
            def exit_of(each: int) -> InFlight | None:
                return state if each == block else leaving.get(each, others)

            for successor in program.flow.linear_succs[block] if state.pending else ():
                arriving = model.along(block, successor, exit_of, self._walk_again)
                if arriving and arriving.pending:
                    distances[successor] = min(distance, distances.get(successor, distance))
                    if successor not in entering:
                        entering[successor] = arriving.copy()
                    elif not entering[successor].join(arriving):
                        continue
                    work.add(successor)

        pass_on(first, self._start, len(program.blocks[first].instructions) - position - 1, None)
        for block in work:
            state = leaving[block] = entering[block].copy()
            self._walk(state, block, 0, distances[block])
            pass_on(block, state, distances[block] + len(program.blocks[block].instructions), nothing)
        fates = (fate for key, fate in self._fates.items() if key not in self._unfinished or fate.conflict)
        return sorted([*fates, *self._unseen], key=lambda fate: fate[:2])

    def _walk_again(self, state: InFlight, block: int) -> None:
        self._walk(state, block, 0, _MOST_STEPS)

    def _walk(self, state: InFlight, block: int, start: int, distance: int) -> None:
        run, code = self._run, self._program.blocks[block].instructions
        for position in range(start, len(code)):
            instruction, distance = code[position], distance + 1
            self._steps -= 1
            if self._steps < 0:
                for flight in state.flights():
                    self._record(flight, Outcome.UNSEEN, distance)
            # What comes round to the wait again has met all that it can meet.
            if self._steps < 0 or instruction is self._wait:
                state.pending.clear()
            if not state.pending:
                return
            if not instruction.opcode.is_valu:
                self._see_order(state, instruction, distance)
            if run.matters(state, instruction) and not (self._past_waits and instruction.opcode.is_counter_wait):
                finished = run.model.before(state, instruction)
                for flight in finished.flights if finished else ():
                    self._record(flight, Outcome.COVERED, distance, instruction)
                self._see_faults(state, instruction, distance)
                run.model.after(state, instruction)

    def _see_order(self, state: InFlight, instruction: Instruction, distance: int) -> None:
        delivered = self._delivered | self._loaded_data(instruction)
        if is_ordered := may_be_ordered_before(instruction, delivered, self._program):
            outcome = Outcome.BARRIER if "barrier" in instruction.opcode.traits else Outcome.ORDERED
            for (operation, _), entry, age in state.unfinished():
                if is_ordered(operation):
                    self._record(Flight(operation, entry.producers, age), outcome, distance, instruction)

    def _loaded_data(self, instruction: Instruction) -> int:
        """A store that only hands on what was loaded is no signal, whichever wait finished that load."""
        if "store" not in instruction.opcode.traits or not instruction.operands:
            return 0
        data = instruction.operands[1 if instruction.opcode.is_ds and instruction.operands[1:] else -1].mask
        writers = self._run.judge.around.neighbours.writers(instruction, data)
        return data if writers and all("load" in writer.opcode.traits for writer, _ in writers) else 0

    def _see_faults(self, state: InFlight, instruction: Instruction, distance: int) -> None:
        judge, known = self._run.judge, self._run.faults.get(instruction.id)
        faults = []
        for conflict in judge.conflicts(state, instruction):
            flight = conflict.flight
            key = flight.operation.queue, flight.producers[0].id
            if conflict.strict or conflict.key not in state.pending or key not in self._fates:
                continue
            if key in self._unfinished and judge.weighed(state, conflict, instruction):
                continue  # it is at fault with the wait too
            if weighed := self._weighed(state, conflict, instruction):
                # A line that is at fault already tells least about the wait.
                self._record(flight, Outcome.FAULT, distance + _MOST_STEPS * bool(known), instruction, weighed)
                faults += [] if weighed.doubt else [self._fates[key]]
        for fate in faults:
            self._drop_up_to(state, fate)
        if known:
            known.assume_repaired(state)

    def _weighed(self, state: InFlight, conflict: Conflict, consumer: Instruction) -> Conflict | None:
        if self._past_waits:
            return conflict
        return self._run.judge.weighed(state, conflict, consumer, without=self._wait.id)

    def _drop_up_to(self, state: InFlight, needed: Fate) -> None:
        """Any count that finishes an operation finishes the older ones too, so they have nothing more to tell."""
        for key, entry in list(state.pending.items()):
            fate = self._fates[key[0].queue, entry.producers[0].id]
            if fate.counter is needed.counter and fate.flight.count >= needed.flight.count:
                del state.pending[key]

    def _record(
        self,
        flight: Flight,
        outcome: Outcome,
        distance: int,
        at: Instruction | None = None,
        conflict: Conflict | None = None,
    ) -> None:
        for producer in flight.producers:
            key = flight.operation.queue, producer.id
            fate = self._fates[key]
            if (outcome, distance) < fate[:2]:
                fate = fate._replace(outcome=outcome, distance=distance, at=at, conflict=conflict)
            self._fates[key] = fate._replace(barrier=fate.barrier or at) if outcome is Outcome.BARRIER else fate
