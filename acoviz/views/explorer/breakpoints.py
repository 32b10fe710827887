"""Breakpoints for Python's `resume` and `reverse`. The front end searches the same lists of steps."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence

from acoviz.dataflow import Step
from acoviz.errors import AcovizError
from acoviz.ir import Program
from acoviz.isa.registers import RegisterMask, registers_in
from acoviz.isa.targets import Target
from acoviz.views.core.tokens import registers_of
from acoviz.views.explorer.chunks import Chunks
from acoviz.views.explorer.encoding import Data, registers_on
from acoviz.views.explorer.matching import moved_lines
from acoviz.views.explorer.panes.listing import PassListing
from acoviz.views.explorer.scene import rules_of


def registers_named(name: str, target: Target | None = None) -> RegisterMask:
    if not (registers := registers_of(name)):
        raise AcovizError(f"{name!r} is not a register", hint='Write it as "v3", "s[4:7]" or "vcc".')
    if target and registers & ~registers_on(target):
        raise AcovizError(f"{target} has no {name}")
    return registers


def check_breakpoint(point: Data, predicates: int, target: Target | None) -> None:
    match point:
        case {"line": int()} | {"rule": str()}:
            pass
        case {"register": str(name)}:
            registers_named(name, target)
        case {"predicate": str(), "number": int(number)} if 0 <= number < predicates:
            pass
        case _:
            raise AcovizError(f"{point!r} is not a breakpoint", hint="Set one with break_at or break_when.")


def moved(points: Sequence[Data], old: Program, new: Program) -> list[Data]:
    """The breakpoints for another form of a program: each on a line follows its instruction."""
    lines = moved_lines(old, new) if old is not new and any("line" in point for point in points) else {}
    followed = [{"line": lines.get(point["line"], point["line"])} if "line" in point else point for point in points]
    return [point for place, point in enumerate(followed) if point not in followed[:place]]


def _listed_steps(point: Data, listing: PassListing) -> Iterable[int]:
    if "line" in point:
        return listing.line_steps(point["line"])
    if "rule" in point:
        return listing.rule_steps.get(point["rule"], ())
    registers = registers_in(registers_named(point["register"])) if "register" in point else ()
    return (step for register in registers for step in listing.register_steps.get(register, ()))


def _starts_or_ends(rules: Container[str], step: Step) -> bool:
    """Whether a rule starts to track something, or is done with it: all there is to see of one that never acts."""
    before, after = (
        {(fact.key, fact.registers) for fact in state.facts() if fact.group in rules}
        for state in (step.state_before or step.state, step.state)
    )
    return before != after


def next_stop(chunks: Chunks, number: int, side: int, points: Sequence[Data], start: int, direction: int) -> int | None:
    """The nearest step after (direction 1) or before (-1) `start` at which a breakpoint holds."""
    shader = chunks.shaders[number]
    scene = shader.scenes[side]
    predicates = [point["number"] for point in points if "predicate" in point]
    for index, record in list(enumerate(scene.trace.passes))[::direction]:
        local = start - scene.firsts[index]
        ahead = (
            range(max(local + 1, 0), record.step_count) if direction > 0 else range(min(local, record.step_count))[::-1]
        )
        listing = shader.listing(side, index) if ahead else None
        listed = {step for point in points for step in _listed_steps(point, listing)} if listing else ()
        rules = {point.get("rule", "") for point in points}.intersection(rules_of(record))
        rules -= listing.rule_steps.keys() if listing and rules else set()
        for step in ahead:
            if (
                step in listed
                or (rules and _starts_or_ends(rules, record.step(step)))
                or any(chunks.holds(predicate, record.step(step)) for predicate in predicates)
            ):
                return scene.firsts[index] + step
    return None
