"""`follow`: one load through all stages of a log, with the pass that put it where it stands in each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from acoviz.dataflow import Trace
from acoviz.dataflow.moves import first_uses, is_load
from acoviz.display import views
from acoviz.errors import AcovizError
from acoviz.ir import Instruction, Program
from acoviz.passes.pipeline import run, runnable
from acoviz.wording import plural

_MADE_BY = {
    "ssa": "instruction selection",
    "spilled": "optimizer and spilling",
    "ra": "register allocation",
    "lowered": "lowering",
    "hw": "lowering and late schedulers",
    "final": "late passes",
    "asm": "assembler",
}
_NOT_RUN = "acoviz does not run this, so the question ends here."
_EXPLAINED = {
    "final": "They move nothing. Waits, nops and hints come between.",
    "asm": "It moves nothing. The distance counts waits, nops and hints too.",
}


class Leg(NamedTuple):
    """Where the load stands after one pass."""

    stage: str
    made_by: str
    load: Instruction | None
    """None if it could not be matched."""
    distance: int | None
    """The instructions between it and its first use. None if that is in another block."""
    reason: str


@dataclass(frozen=True, repr=False)
class Journey:
    load: Instruction
    legs: Sequence[Leg]
    notes: Sequence[str]

    def __repr__(self) -> str:
        return repr(views().journey_table(self))

    def _repr_html_(self) -> str:
        return views().journey_table(self)._repr_html_()


def follow(program: Program, load: Instruction | int) -> Journey:
    """`load` is a load of the program, or its line. The other stages come from the same log, compile or example."""
    program = runnable(program, "follow takes")
    load = load if isinstance(load, Instruction) else Trace(program, ()).at_line(load)
    if not is_load(load):
        hint = "For a wait, acoviz.stalls(program) names the load that it waits for, as .decider."
        raise AcovizError("follow takes a load", file=program.file, line=load.line, text=load.text, hint=hint)
    stages = {name: program.at_stage(name) for name in program.stages}
    loads = counterparts(program, load, stages)
    legs: list[Leg] = []
    notes = []
    for name, stage in stages.items():
        if name != "hw" or "lowered" not in stages:
            leg = _leg(name, _MADE_BY[name], stage, loads[name], _EXPLAINED.get(name, _NOT_RUN))
            has_moved = not leg.load or (legs and leg.distance != legs[-1].distance)
            legs.append(leg if has_moved else leg._replace(reason=""))
        passes = ("schedule_program",) if name == "spilled" else stage.skipped_passes
        if passes and (here := loads[name]):
            trace = run(stage, passes)
            legs += _legs_of(trace, name, here)
            notes += agreement_with_log(trace)
    if "spilled" not in stages:
        notes.append("The scheduler's input is not there. RADV prints it with ACO_DEBUG=liveinfo.")
    return Journey(load, legs, notes)


def _legs_of(trace: Trace, stage: str, load: Instruction) -> Iterator[Leg]:
    for record in trace.passes:
        reasons = record.analysis.explain(record, load)
        yield _leg(stage, record.name, record.result, load, str(reasons[0]) if reasons else "")


def _leg(stage: str, made_by: str, program: Program, load: Instruction | None, reason: str) -> Leg:
    if load is None:
        return Leg(stage, made_by, None, None, "It could not be matched here.")
    use = first_uses(program.blocks[program.places[load.id][0]].instructions).get(load.id)
    return Leg(stage, made_by, load, use.distance if use else None, reason)


def counterparts(program: Program, load: Instruction, stages: dict[str, Program]) -> dict[str, Instruction | None]:
    """A disassembly has no temporaries, so its loads are matched by the registers of the latest print that has them."""
    if not _temporary(load):
        with_both = (_by_registers(program, load, each) for each in reversed(stages.values()))
        named = next((each for each in with_both if each and _temporary(each)), None)
    else:
        named = load
    found: dict[str, Instruction | None] = {}
    known = program, load
    for name, stage in stages.items():
        same = (each for each in stage.instructions if named and _temporary(each) == _temporary(named))
        found[name] = match = next(filter(is_load, same), None) or _by_registers(*known, stage)
        known = (stage, match) if match and match.writes and not load.writes else known
    return found


def _temporary(instruction: Instruction) -> int | None:
    return instruction.definitions[0].temp if instruction.definitions else None


def _by_registers(program: Program, load: Instruction, other: Program) -> Instruction | None:
    """Loads into the same registers keep their order, so it is the same in turn if there are as many."""
    here, there = (_loads_into(load.writes, each) for each in (program, other))
    if not load.writes or len(here) != len(there):
        return None
    return there[[each.id for each in here].index(load.id)]


def _loads_into(registers: int, program: Program) -> list[Instruction]:
    return [each for each in program.instructions if each.writes == registers and is_load(each)]


def agreement_with_log(trace: Trace) -> list[str]:
    """For a run of `schedule_program` whose log has the result too: whether the two orders are the same."""
    if [record.name for record in trace.passes][-1:] != ["schedule_program"] or "ra" not in trace.program.stages:
        return []
    logged = trace.program.at_stage("ra").instructions
    # Register allocation adds copies and renames some values, but reorders only the phis.
    places = {_temporary(e): place for place, e in enumerate(logged) if _temporary(e) and "phi" not in e.name}
    shared = [each for each in trace.result.instructions if _temporary(each) in places]
    for first, second in pairwise(shared):
        if places[_temporary(second)] < places[_temporary(first)]:
            return [f"The driver's order (After RA) differs: it has line {second.line} before line {first.line}."]
    return [f"The driver's order (After RA) agrees, in all {plural(len(shared), 'instruction')} that can be matched."]
