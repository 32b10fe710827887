"""What the branches of a path have shown about unknown values, and whether that can all be true."""

from __future__ import annotations

import random
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TypeAlias

from acoviz.paths.arithmetic import ONES, SIGN
from acoviz.paths.terms import PREDICATES, Term, Value, evaluate, sum_of, summands

Ranges: TypeAlias = tuple[tuple[int, int], ...]
"""A set of 32-bit numbers, as sorted runs with both ends included."""
Conditions: TypeAlias = Mapping[Term, Ranges]
"""The numbers that each of some terms can be."""

ANY: Ranges = ((0, ONES),)
_TRIALS = 300
_LIKELY_NUMBERS = (*range(9), ONES, *(2**power + step for power in range(4, 13) for step in (-1, 0, 1)))


def union(*sets: Ranges) -> Ranges:
    merged: list[tuple[int, int]] = []
    for low, high in sorted(run for ranges in sets for run in ranges):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(high, merged[-1][1])
        else:
            merged.append((low, high))
    return tuple(merged)


def _complement(ranges: Ranges) -> Ranges:
    ends = [-1, *(end for run in ranges for end in run), ONES + 1]
    return tuple((low + 1, high - 1) for low, high in zip(ends[::2], ends[1::2], strict=True) if high - low > 1)


def _shifted(ranges: Ranges, amount: int) -> Ranges:
    moved = [(low + amount & ONES, high + amount & ONES) for low, high in ranges]
    return union(*(((low, high),) if low <= high else ((low, ONES), (0, high)) for low, high in moved))


def _without_constant(term: Term) -> tuple[Term, int]:
    """So that what is known of `n` and of `n - 1` is kept in one place."""
    known, parts = summands(term)
    rest = sum_of(0, parts)
    return (rest, known) if isinstance(known, int) and isinstance(rest, Term) else (term, 0)


def ranges_of(value: Value, conditions: Conditions) -> Ranges:
    if not isinstance(value, Term):
        return ((value, value),) if isinstance(value, int) else ANY
    subject, constant = _without_constant(value)
    return _shifted(conditions[subject], constant) if subject in conditions else ANY


def _meaning(term: Term) -> tuple[Term, Ranges]:
    """A term is not zero exactly when another lies in some ranges."""
    a, b = term.arguments if term.kind in PREDICATES else (None, None)
    if not (isinstance(a, int) or isinstance(b, int)):
        return term, ((1, ONES),)
    subject, number = (b, a) if isinstance(a, int) else (a, b)
    assert isinstance(subject, Term)
    assert isinstance(number, int)
    if term.kind == "equal":
        return subject, ((number, number),)
    bias = SIGN * (term.kind == "less signed")
    others = ((0, number ^ bias),) if isinstance(a, int) else ((number ^ bias, ONES),)
    return subject, _shifted(_complement(others), bias)


def assuming(conditions: Conditions, value: Value, truth: bool) -> Conditions | None:
    """With the value not zero, or zero. None if it cannot be; the same object if that tells nothing new."""
    if not isinstance(value, Term):
        return conditions if not isinstance(value, int) or bool(value) == truth else None
    if value.kind == "choice":
        condition, *outcomes = value.arguments
        cases = []
        for holds, outcome in zip((True, False), outcomes, strict=True):
            given = assuming(conditions, condition, holds)
            if given is not None and (case := assuming(given, outcome, truth)) is not None:
                cases.append(case)
        return common(cases) if cases else None
    term, allowed = _meaning(value)
    subject, constant = _without_constant(term)
    excluded = _shifted(_complement(allowed) if truth else allowed, -constant)
    before = conditions.get(subject, ANY)
    after = _complement(union(_complement(before), excluded))
    if after == before:
        return conditions
    return {**conditions, subject: after} if after else None


def common(cases: Iterable[Conditions]) -> Conditions:
    """What holds in each of some cases."""
    result, *others = cases
    for other in others:
        if other is not result:
            both = {term: union(ranges, other[term]) for term, ranges in result.items() if term in other}
            result = {term: ranges for term, ranges in both.items() if ranges != ANY}
    return result


def can_all_hold(conditions: Conditions, changed: Iterable[Term]) -> bool:
    """Whether numbers can be found that meet the changed conditions and those that share unknowns with them."""
    related = set(changed)
    while True:
        unknowns = frozenset().union(*(term.unknowns for term in related))
        if (wider := {term for term in conditions if not unknowns.isdisjoint(term.unknowns)}) <= related:
            return len(related) < 2 or _has_example(tuple(item for item in conditions.items() if item[0] in related))
        related |= wider


@lru_cache(maxsize=1024)
def _has_example(conditions: tuple[tuple[Term, Ranges], ...]) -> bool:
    """Tries likely numbers. Each unknown has a generator of its own, so that every run gives the same answer."""
    own = dict(conditions)
    ends = sorted(
        {end + step & ONES for ranges in own.values() for run in ranges for end in run for step in (-1, 0, 1)}
    )
    generators: dict[Value, random.Random] = {}
    numbers: dict[Value, int] = {}

    def number_for(value: Value) -> int:
        if value not in numbers:
            if value not in generators:
                name = (value.kind, *sorted(map(str, value.unknowns))) if isinstance(value, Term) else ()
                generators[value] = random.Random(repr(name))
            pick = generators[value]
            number = pick.choice((pick.choice(_LIKELY_NUMBERS), pick.choice(ends), pick.randrange(1024)))
            ranges = own.get(value, ANY) if isinstance(value, Term) else ANY
            numbers[value] = number if _within(number, ranges) else pick.choice(pick.choice(ranges))
        return numbers[value]

    for _ in range(_TRIALS):
        numbers.clear()
        if all(_within(evaluate(term, number_for), ranges) for term, ranges in conditions):
            return True
    return False


def _within(number: int, ranges: Ranges) -> bool:
    return any(low <= number <= high for low, high in ranges)
