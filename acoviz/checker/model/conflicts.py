"""The rules of the wait checker, and how a broken one is put into words."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from acoviz.dataflow import Evidence
from acoviz.ir import Instruction
from acoviz.isa.counters import Counter, Counts, describe_counts
from acoviz.isa.registers import RegisterMask, describe_registers
from acoviz.isa.targets import Generation
from acoviz.paths.answers import Route
from acoviz.queues.ages import Flight
from acoviz.queues.in_flight import InFlight, Key
from acoviz.wording import capitalized, name_lines

READ_AFTER_LOAD = "read-after-load"
WRITE_AFTER_LOAD = "write-after-load"
WRITE_AFTER_READ = "write-after-read"
WRITE_BEFORE_REPLAY = "write-before-replay"
USE_AFTER_VALU = "use-after-valu"
READ_AFTER_LOAD_INTO_LDS = "read-after-load-into-lds"
WRITE_AFTER_LOAD_INTO_LDS = "write-after-load-into-lds"
REFILL_UNDER_READ = "refill-under-read"
LDS_WRITE_AT_BARRIER = "lds-write-at-barrier"
STORE_AT_BARRIER = "store-at-barrier"
WRITEBACK_IN_FLIGHT = "writeback-in-flight"
FLAG_IN_FLIGHT = "flag-in-flight"
STORE_UNDER_SCALAR_LOAD = "store-under-scalar-load"
STORE_AT_WRITEBACK = "store-at-writeback"
STORE_AT_MESSAGE = "store-at-message"
ACCESS_AT_BARRIER = "access-at-barrier"
GDS_IN_FLIGHT = "gds-in-flight"
LOAD_AT_RETURN = "load-at-return"
MISSING_BARRIER = "missing-barrier"
UNPAIRED_BARRIER = "unpaired-barrier"

_STORIES = {
    READ_AFTER_LOAD: "{consumer} reads {registers}, which {producers} may still be loading",
    WRITE_AFTER_LOAD: "{consumer} overwrites {registers}, which {producers} may still be loading",
    WRITE_AFTER_READ: "{consumer} overwrites {registers}, which {producers} may not have read yet",
    WRITE_BEFORE_REPLAY: "{consumer} overwrites {registers}, which {producers} reads again if it is replayed",
    USE_AFTER_VALU: "in expert scheduling mode {consumer} can use {registers} before {producers} has written it",
    READ_AFTER_LOAD_INTO_LDS: "{consumer} reads LDS, which {producers} may still be loading into",
    WRITE_AFTER_LOAD_INTO_LDS: "{consumer} writes LDS, which {producers} may still be loading into",
    REFILL_UNDER_READ: "{consumer} refills LDS, which {producers} may not have read yet",
    LDS_WRITE_AT_BARRIER: "{consumer} lets other waves read LDS, which {producers} may still be writing",
    STORE_AT_BARRIER: "{consumer} lets other waves load from memory, which {producers} may still be storing to",
    WRITEBACK_IN_FLIGHT: "{consumer} can be seen in memory before {producers} has written the cache back",
    FLAG_IN_FLIGHT: "{consumer} invalidates the cache before the load at {producers} is back",
    STORE_UNDER_SCALAR_LOAD: "{consumer} stores to memory that the scalar load at {producers} may not have read yet",
    STORE_AT_WRITEBACK: "{consumer} writes the scalar cache back before the store at {producers} has reached it",
    STORE_AT_MESSAGE: "{consumer} says that the wave is done, while {producers} may still be storing",
    ACCESS_AT_BARRIER: "{producers} is in flight at {consumer}, where this chip cannot take an exception",
    GDS_IN_FLIGHT: "{consumer} can overtake the GDS access at {producers}",
    LOAD_AT_RETURN: "{consumer} leaves with {registers}, which {producers} may still be loading",
}
RULES = *_STORIES, MISSING_BARRIER, UNPAIRED_BARRIER


class Conflict(NamedTuple):
    """An instruction comes too early for one operation in flight."""

    rule: str
    key: Key
    flight: Flight
    registers: RegisterMask = 0
    doubt: str = ""
    """Why it may be no fault. Empty for an error."""
    beyond: Instruction | None = None
    """Where the consumer is a barrier: what other waves do after it."""
    remark: str = ""
    """A further sentence, such as the branches that it needs."""
    by_lane: bool = False
    """Whether it needs a lane that is active at both."""
    route: Route | None = None
    """A path to it, once one has been looked for."""
    strict: bool = False
    """Whether only a compiler guards against it."""

    def story(self, consumer: Instruction) -> str:
        registers, producers = describe_registers(self.registers), name_lines(self.flight.producers, "or")
        subject = consumer.where
        if self.beyond:
            subject = f"after the barrier at {consumer.where}, another wave at {self.beyond.where}"
        return _STORIES[self.rule].format(consumer=subject, registers=registers, producers=producers)


def why_that_count(flight: Flight, *, is_straight: bool) -> str:
    if not flight.operation.queue.in_order:
        return f"{flight.operation.queue.title} finish in any order"
    if not flight.count:
        return (
            "nothing younger is in flight behind it" if is_straight else "on one way to it, nothing younger follows it"
        )
    if flight.count == 1:
        return "one younger operation may stay in flight"
    return f"{flight.count} younger operations may stay in flight"


@dataclass(frozen=True)
class Fault(Evidence):
    """The conflicts of one instruction, which one wait ends. Calling it gives its sentences."""

    consumer: Instruction
    conflicts: tuple[Conflict, ...]
    generation: Generation

    @property
    def deciding(self) -> list[Conflict]:
        """For each counter, the conflict that needs the strictest wait."""
        strictest: dict[Counter, Conflict] = {}
        for conflict in sorted(self.conflicts, key=lambda c: (c.flight.count, c.rule, c.flight.producers[0].id)):
            strictest.setdefault(conflict.flight.operation.queue.counter, conflict)
        return [strictest[counter] for counter in sorted(strictest, reverse=True)]

    @property
    def counts(self) -> Counts:
        return {conflict.flight.operation.queue.counter: conflict.flight.count for conflict in self.deciding}

    @property
    def doubt(self) -> str:
        return self.deciding[0].doubt if all(conflict.doubt for conflict in self.conflicts) else ""

    def assume_repaired(self, state: InFlight) -> None:
        """So that one missing wait is reported once."""
        state.wait(self.counts)
        state.already_repaired = state.already_repaired.union(self.counts)

    def assume_gone(self, state: InFlight) -> None:
        """Only its own operations, so that a later fault shows which the repair would end too."""
        for conflict in self.conflicts:
            state.pending.pop(conflict.key, None)

    def __call__(self) -> str:
        first = self.deciding[0]
        stories = "; ".join(dict.fromkeys(conflict.story(self.consumer) for conflict in self.deciding))
        place = " before the barrier" if first.beyond else ""
        why = why_that_count(first.flight, is_straight=not (first.route and len(first.route.path) > 2))
        need = f"It needs {describe_counts(self.counts, self.generation)}{place}: {why}."
        doubt = f"This is not certain: {self.doubt}." if self.doubt else ""
        return " ".join(filter(None, [f"{capitalized(stories)}.", need, first.remark, doubt]))
