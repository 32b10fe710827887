"""What a pass must supply, and `solve`, which runs it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Generic, cast

from acoviz.dataflow.reasons import Reason
from acoviz.dataflow.record import PassTrace
from acoviz.dataflow.site import Site
from acoviz.dataflow.solver import Solver
from acoviz.dataflow.state import FactRole, S
from acoviz.errors import PassError
from acoviz.gc_pause import gc_paused
from acoviz.ir import Instruction, Program, Stage

_STAGES = list(Stage)


class _NameOfClass:
    def __get__(self, instance: object, owner: type) -> str:
        return owner.__name__


class Analysis(ABC, Generic[S]):
    """One run of a pass over one program. By default it is one sweep that carries its state along."""

    name: ClassVar[str] = cast(str, _NameOfClass())
    """What traces and views call it. By default, the name of its class."""
    stages: ClassVar[tuple[str, ...]] = (Stage.HW, Stage.ASM)
    """Those that it can run on, of `ssa`, `spilled`, `ra`, `hw` and `asm`."""
    joins: ClassVar[bool] = False
    """Whether entering a block is a step."""
    backward: ClassVar[bool] = False
    """Whether it goes through each block from the last instruction to the first."""
    reorders: ClassVar[bool] = False
    """Whether it is a `Scheduler`, whose steps are decisions."""
    tracks: ClassVar[FactRole] = FactRole.VALUE
    """What most of its facts are. Among several passes, the timeline looks for IN_FLIGHT, the bitsets for HAZARD."""
    strippable: ClassVar[bool] = True
    """Whether `strip` undoes it."""
    lists_notes: ClassVar[bool] = False
    """Whether a listing shows what it noted. Otherwise only `why` and the steps do."""
    notes: tuple[str, ...] = ()
    """Sentences on what it was asked to do and did not. `run` warns of them, and views show them."""

    def __init__(self, program: Program):
        self.program = program

    @abstractmethod
    def initial(self) -> S:
        """The state in which the program starts."""

    @abstractmethod
    def transfer(self, state: S, instruction: Instruction, site: Site) -> None:
        """Update `state` for one instruction, and make any edits through `site`."""

    def leave(self, state: S, site: Site) -> None:
        """After a block's last instruction, and part of its step."""

    def enter(self, block: int, solver: Solver[S]) -> S | None:
        """The state to enter with, which the solver copies; or None if the block's last visit already covers it."""
        return self.initial() if solver.last_state is None else solver.last_state

    def schedule(self, solver: Solver[S]) -> None:
        """Visit the blocks. By default each once, in a forward order."""
        for block in self.program.flow.order:
            solver.visit(block)

    def explain(self, trace: PassTrace, instruction: Instruction) -> Sequence[Reason]:
        """The pass's part of `Trace.why`."""
        return trace.reasons(instruction)


def solve(analysis: Analysis[S], *, checkpoints: bool = True) -> PassTrace:
    """Without checkpoints it is a little faster and smaller, and a step's state is slower to get."""
    if analysis.program.stage not in _stages_of(analysis):
        raise _wrong_stage(analysis)
    solver: Solver[S] = Solver(analysis, checkpoints=checkpoints)
    with gc_paused():
        analysis.schedule(solver)
        return PassTrace(analysis, solver.visits, solver.history, solver.result())


def _stages_of(analysis: Analysis[S]) -> list[Stage]:
    names = [analysis.stages] if isinstance(analysis.stages, str) else analysis.stages
    if not names or not set(names) <= set(Stage):
        raise PassError(
            f"{analysis.name} has {analysis.stages!r} as its stages", hint=f"The stages: {', '.join(Stage)}."
        )
    return list(map(Stage, names))


def _wrong_stage(analysis: Analysis[S]) -> PassError:
    given, stages = analysis.program.stage, _stages_of(analysis)
    wanted = " or ".join(f"{stage.description} (stage={stage.value!r})" for stage in stages)
    hint = "If the log holds that stage, load it with stage= (on the command line, --stage)."
    if not any(base.__module__.startswith("acoviz.passes.") for base in type(analysis).__mro__):
        hint = f'If the pass can work on this stage, say so in its class: stages = ("{given}",).'
    elif all(_STAGES.index(stage) > _STAGES.index(given) for stage in stages):
        hint = f"acoviz runs neither register allocation nor lowering, so it cannot get there. {hint}"
    message = f"{analysis.name} cannot run on {given.description}: it needs {wanted}"
    return PassError(message, file=analysis.program.file, hint=hint)
