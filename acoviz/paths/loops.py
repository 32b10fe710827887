"""How often a loop runs, where the code shows it."""

from __future__ import annotations

from collections.abc import Iterator

from acoviz.ir import Program
from acoviz.isa.registers import EXEC_MASK, SCC
from acoviz.paths.terms import Origin, Term, Value, substitute
from acoviz.paths.values import BranchValues, Condition

_MOST_TRIPS = 4096
"""A longer loop is left out, like one whose count is unknown."""


def trip_counts(program: Program) -> dict[int, int]:
    """By header, how often it runs each time that its loop is entered. Only for scalar counters from a constant."""
    if not program.flow.loops:
        return {}
    flow = program.flow
    exits = {block for body in flow.loops.values() for block in body if not body.issuperset(flow.linear_succs[block])}
    values = BranchValues(program, with_exec=False, blocks=[each for each in exits if not _tests_lanes(program, each)])
    counts = {header: min(_ends(program, values, header), default=0) for header in program.flow.loops}
    return {header: count for header, count in counts.items() if count}


def _tests_lanes(program: Program, block: int) -> bool:
    """Whether its scc says if lanes are left. That is no counter, and working it out is costly."""
    writers = (each for each in reversed(program.blocks[block].instructions) if each.writes >> SCC & 1)
    return (last := next(writers, None)) is not None and bool(last.operand_reads & EXEC_MASK)


def _ends(program: Program, values: BranchValues, header: int) -> Iterator[int]:
    """The trip in which each exit is taken, of those that constants decide."""
    body, preds = program.flow.loops[header], program.blocks[header].linear_preds
    counters: dict[Origin, tuple[int, Value]] = {}
    for join in values.joins(header):
        firsts = [*{values.arriving(join, pred) for pred in preds if pred not in body}]
        nexts = [*{values.arriving(join, pred) for pred in preds if pred in body}]
        if len(firsts) == len(nexts) == 1 and isinstance(firsts[0], int):
            counters[join] = firsts[0], nexts[0]
    for block in body:
        for successor in program.flow.linear_succs[block]:
            test = None if successor in body else values.tests.get((block, successor))
            if test and (trips := _first_trip_with(test.condition, counters)):
                yield trips


def _first_trip_with(condition: Condition, counters: dict[Origin, tuple[int, Value]]) -> int | None:
    numbers = {join: first for join, (first, _) in counters.items()}
    needed = {join for join in counters if _depends_on(condition.value, join, counters)}
    for trip in range(1, _MOST_TRIPS + 1):
        if not isinstance(value := substitute(condition.value, numbers), int):
            return None
        if bool(value) == condition.is_nonzero:
            return trip
        following = {join: substitute(counters[join][1], numbers) for join in needed if join in numbers}
        numbers = {join: number for join, number in following.items() if isinstance(number, int)}
    return None


def _depends_on(value: Value, join: Origin, counters: dict[Origin, tuple[int, Value]]) -> bool:
    """At once, or through the next value of another counter."""
    unknowns = value.unknowns if isinstance(value, Term) else frozenset()
    nexts = (counters[each][1] for each in unknowns if each in counters)
    return join in unknowns or any(isinstance(each, Term) and join in each.unknowns for each in nexts)
