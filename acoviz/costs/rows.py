"""One row of the ranking: a wait, a barrier or a nop, with its cost and its cause."""

from __future__ import annotations

from dataclasses import dataclass

from acoviz.clock.frequencies import Loop
from acoviz.clock.steps import StallKind
from acoviz.ir import Instruction, SourceLine
from acoviz.isa.counters import Counter
from acoviz.wording import plural


def cycles_text(cycles: float, measured: bool) -> str:
    """`1,204`, or `~1,204` for an estimate."""
    return f"{'' if measured else '~'}{cycles:,.0f}"


def rate_text(rate: float) -> str:
    """It rests on the number of waves, and so is an estimate even for a thread trace."""
    return f"~{rate:,.{0 if rate >= 100 else 1 if rate >= 1 else 2}f}"


def share_text(share: float, measured: bool) -> str:
    return f"{'' if measured else '~'}{share:.1%}"


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Stall:
    instruction: Instruction
    kind: StallKind
    cycles: float
    """For one execution, with the cycles that it takes to issue."""
    executions: float
    """Measured: over all traced waves, and 0 if the trace has no record of it. Estimated: in one wave."""
    share: float
    """Of the whole time of a wave, from 0 to 1."""
    measured: bool
    operations: tuple[Instruction, ...] = ()
    """Every instruction that it may finish, on any path."""
    decider: Instruction | None = None
    """The one of them that returns last. A trace does not record returns, so the estimate always picks it."""
    counter: Counter | None = None
    """The decider's. For an `s_wait_alu`, which has no decider, va_vdst or vm_vsrc if it waits on one."""
    between: int | None = None
    """How many instructions run between the decider and the wait."""
    cycles_between: float | None = None
    """How long they take. Always an estimate."""
    loop: Loop | None = None

    @property
    def line(self) -> int:
        return self.instruction.line

    @property
    def source(self) -> SourceLine | None:
        """The decider's line in the source code, else its own. A wait itself has the line of its neighbour."""
        return (self.decider and self.decider.source) or self.instruction.source

    @property
    def message(self) -> str:
        subject = f"The {self.instruction.mnemonic if self.kind is StallKind.NOP else self.kind} at line {self.line}"
        if self.measured and not self.executions:
            return f"{subject} has no record in the trace."
        cost = f"{cycles_text(self.cycles, self.measured)} {'cycle' if round(self.cycles) == 1 else 'cycles'} each time"
        how = "measured" if self.measured else "estimated"
        text = f"{subject} takes {cost}, {share_text(self.share, self.measured)} of the wave's time ({how})."
        if self.decider is None or self.between is None:
            return text
        source = f" ({self.decider.source})" if self.decider.source else ""
        earlier = f"{plural(self.between, 'instruction')} earlier" if self.between else "just before it"
        return (
            f"{text} It waits longest for the {self.decider.mnemonic} at line {self.decider.line}{source}, {earlier}."
        )

    def __repr__(self) -> str:
        return self.message
