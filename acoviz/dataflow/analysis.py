"""What a pass must supply."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, ClassVar, Generic, Literal, NamedTuple, Self, TypeVar

from acoviz.display import views
from acoviz.ir import Instruction, Program, Stage
from acoviz.isa.counters import Counter
from acoviz.isa.registers import RegisterMask

if TYPE_CHECKING:
    from acoviz.dataflow.reasons import Reason
    from acoviz.dataflow.record import PassTrace
    from acoviz.dataflow.site import Site
    from acoviz.dataflow.solver import Solver


class Fact(NamedTuple):
    """One row of a state. Views draw any pass from these alone."""

    group: str
    """A section of the state: `registers`, `barriers`, or a hazard rule's name."""
    subject: str
    """What the row is about: `v[2:4]`, or a rule's field."""
    value: str
    """`vmcnt(1)`; for a bitset, its registers."""
    causes: tuple[Instruction, ...] = ()
    registers: RegisterMask = 0
    counter: Counter | None = None
    number: int | None = None
    """The number in `value`, if it has one."""
    kind: str = ""
    """A few words on what it is: `load`, `write-after-read`."""

    @property
    def key(self) -> tuple[str, str, Counter | None, tuple[int, ...]]:
        """The same while the row only changes its value."""
        return self.group, self.subject, self.counter, tuple(cause.id for cause in self.causes)


class State(ABC):
    __slots__ = ()

    @abstractmethod
    def copy(self) -> Self:
        """A copy that later changes to either do not reach. Runs at each block and checkpoint."""

    @abstractmethod
    def facts(self) -> Iterable[Fact]:
        """What the state holds, in a fixed order. What is idle is left out."""

    @property
    def groups(self) -> tuple[str, ...]:
        """For a state made of rules: all their names, the idle ones too."""
        return ()

    def __repr__(self) -> str:
        return repr(views().state_table(self))

    def _repr_html_(self) -> str:
        return str(views().state_table(self)._repr_html_())


S = TypeVar("S", bound=State)


class Analysis(ABC, Generic[S]):
    """One run of a pass over one program. By default it is one sweep that carries its state along."""

    name: ClassVar[str]
    stages: ClassVar[tuple[Stage, ...]] = (Stage.HW, Stage.ASM)
    joins: ClassVar[bool] = False
    """Whether entering a block is a step."""
    tracks: ClassVar[Literal["", "counters", "hazards"]] = ""
    """Which picture shows its state over time: the timeline, or the bitsets."""
    strippable: ClassVar[bool] = True
    """Whether `strip` undoes it."""

    def __init__(self, program: Program):
        self.program = program

    @abstractmethod
    def initial(self) -> S: ...

    @abstractmethod
    def transfer(self, state: S, instruction: Instruction, site: Site) -> None:
        """Update `state` for one instruction, and make any edits through `site`."""

    def leave(self, state: S, site: Site) -> None:
        """After a block's last instruction, and part of its step."""

    def enter(self, block: int, solver: Solver[S]) -> S | None:
        """The state to enter with, which the solver copies; or None if the block's last visit already covers it."""
        return self.initial() if solver.last_state is None else solver.last_state

    def schedule(self, solver: Solver[S]) -> None:
        for block in self.program.flow.order:
            solver.visit(block)

    def explain(self, trace: PassTrace, instruction: Instruction) -> Sequence[Reason]:
        """The pass's part of `Trace.why`."""
        return trace.reasons(instruction)
