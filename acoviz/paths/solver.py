"""Decides whether some conditions can all hold, and finds numbers that show it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from acoviz.paths.arithmetic import ONES
from acoviz.paths.terms import UNTRACED, Origin, Term, Value, evaluate, fold
from acoviz.paths.values import Condition

_MOST_STEPS = 2_000_000
"""Of z3, for one call. Unlike a limit on time, this gives the same answer on every machine."""
_STEPS_PER_UNIT = 2000
"""As many steps of z3 take about as long as one step of a search."""
_COST_OF_A_CALL = 50
_MOST_TRIALS = 8
_LARGEST_CONDITIONS = 4000

_TRUTH = "(ite {} #x00000001 #x00000000)"
_AMOUNT = "(bvand {1} #x0000001f)"
_BITS = [f"((_ extract {bit} {bit}) word)" for bit in range(32)]
_SMT = {
    "add": "(bvadd {0} {1})",
    "multiply": "(bvmul {0} {1})",
    "multiply high": "((_ extract 63 32) (bvmul ((_ zero_extend 32) {0}) ((_ zero_extend 32) {1})))",
    "and": "(bvand {0} {1})",
    "or": "(bvor {0} {1})",
    "xor": "(bvxor {0} {1})",
    "shift left": f"(bvshl {{0}} {_AMOUNT})",
    "shift right": f"(bvlshr {{0}} {_AMOUNT})",
    "shift right signed": f"(bvashr {{0}} {_AMOUNT})",
    "reverse bits": f"(let ((word {{0}})) (concat {' '.join(_BITS)}))",
    "count bits": f"(let ((word {{0}})) (bvadd {' '.join(f'((_ zero_extend 31) {bit})' for bit in _BITS)}))",
    "equal": _TRUTH.format("(= {0} {1})"),
    "less": _TRUTH.format("(bvult {0} {1})"),
    "less signed": _TRUTH.format("(bvslt {0} {1})"),
    "select": "(ite (= {0} #x00000000) {2} {1})",
    "first lane": "{0}",
}


class GaveUp(Exception):
    """A question took more than its share of the budget."""


class Budget:
    """The work that all questions about one program may take, in steps of a search."""

    def __init__(self, steps: int):
        self._left = steps
        self._share = steps // 10
        self._floor = 0

    def begin(self) -> None:
        """A new search gets a share, so that one hard question leaves enough for the others."""
        self._floor = max(self._left - self._share, 0)

    @contextmanager
    def aside(self) -> Iterator[None]:
        """For questions that matter less: they get a fifth as much, and take nothing from the others."""
        kept = self._left, self._share
        self._left, self._share = 2 * self._share, self._share // 5
        try:
            yield
        finally:
            self._left, self._share = kept

    def spend(self, steps: int = 1) -> None:
        self._left -= steps
        if self._left < self._floor:
            raise GaveUp


@dataclass(frozen=True, eq=False)
class RelatedConditions:
    """Conditions that share unknowns, and numbers that meet them all."""

    conditions: frozenset[Condition]
    numbers: dict[Term, int]
    """For the unknowns, and for the results of functions that are only known by name."""

    @cached_property
    def unknowns(self) -> frozenset[Origin]:
        return frozenset().union(*(term.unknowns for term in self.numbers))

    @cached_property
    def is_exact(self) -> bool:
        """Whether the numbers are independent. They are not if one is an unknown function of another's unknowns."""
        if any(term.kind == UNTRACED for term in self.numbers):
            return len(self.conditions) == 1
        return len(self.unknowns) == sum(len(term.unknowns) for term in self.numbers)


def simplified(condition: Condition) -> Condition:
    """Without the choice between two numbers in which a comparison is wrapped."""
    value, is_nonzero = condition
    if isinstance(value, Term) and value.kind == "choice":
        test, if_true, if_false = value.arguments
        if isinstance(if_true, int) and isinstance(if_false, int):
            if bool(if_true) == bool(if_false):
                return Condition(if_true, is_nonzero)
            return Condition(test, bool(if_true) == is_nonzero)
    return condition


def _leaves(conditions: Iterable[Condition]) -> list[Value]:
    found: dict[Value, None] = {}
    for value, _ in conditions:
        fold(value, lambda *_: None, found.setdefault)
    return list(found)


def _related(conditions: Iterable[Condition]) -> Iterator[tuple[frozenset[Origin], frozenset[Condition]]]:
    """Splits them into sets that share no unknown."""
    parts: list[tuple[frozenset[Origin], set[Condition]]] = []
    for condition in conditions:
        assert isinstance(condition.value, Term)
        unknowns, members, others = condition.value.unknowns, {condition}, []
        for part in parts:
            if unknowns.isdisjoint(part[0]):
                others.append(part)
            else:
                unknowns, members = unknowns | part[0], members | part[1]
        parts = [*others, (unknowns, members)]
    return ((unknowns, frozenset(members)) for unknowns, members in parts)


class ConditionSolver:
    def __init__(self, budget: Budget):
        self._budget = budget
        self._groups: dict[frozenset[Condition], RelatedConditions | None] = {}
        self._steps = 0
        self._found: dict[Term, int] = {}
        self.last_conflict: frozenset[Origin] = frozenset()
        """The unknowns of the conditions that were last found not to hold together."""

    def extended(
        self, groups: Iterable[RelatedConditions], more: Iterable[Condition]
    ) -> list[RelatedConditions] | None:
        """The groups with more conditions. None if they cannot all hold."""
        new, unknowns = [], frozenset[Origin]()
        for condition in map(simplified, more):
            if isinstance(condition.value, Term):
                new.append(condition)
                unknowns |= condition.value.unknowns
            elif bool(condition.value) != condition.is_nonzero:
                return None
        result = []
        for group in groups:
            if unknowns.isdisjoint(group.unknowns):
                result.append(group)
            else:
                new += group.conditions
        for unknowns, conditions in _related(new):
            if conditions not in self._groups:
                numbers = self._numbers(conditions)
                self._groups[conditions] = None if numbers is None else RelatedConditions(conditions, numbers)
            if not (solved := self._groups[conditions]):
                self.last_conflict = unknowns
                return None
            result.append(solved)
        return result

    def _numbers(self, conditions: frozenset[Condition]) -> dict[Term, int] | None:
        """The plain cases are settled here, so that most programs never load z3."""
        if len({value for value, _ in conditions}) < len(conditions):
            return None
        if sum(value.size for value, _ in conditions if isinstance(value, Term)) > _LARGEST_CONDITIONS:
            raise GaveUp
        leaves = _leaves(conditions)
        terms = [each for each in leaves if isinstance(each, Term)]
        constants = {each + step & ONES for each in leaves if isinstance(each, int) for step in (0, 1)}
        self._budget.spend(len(conditions))
        plain = 0, 1, ONES, *sorted(constants - {0, 1, ONES})[:_MOST_TRIALS]
        trials = [dict.fromkeys(terms, number) for number in plain]
        if self._found:  # the next question is mostly the last one with a condition more
            trials.insert(2, {term: self._found.get(term, 0) for term in terms})
        for numbers in trials:
            if all(bool(evaluate(value, numbers.__getitem__)) == is_nonzero for value, is_nonzero in conditions):
                return numbers
        solved = self._ask_z3(conditions, terms)
        self._found |= solved or {}
        return solved

    @cached_property
    def _context(self) -> Any:
        import z3

        return z3.Context()

    def _ask_z3(self, conditions: Iterable[Condition], terms: list[Term]) -> dict[Term, int] | None:
        import z3

        names = {term: f"x{index}" for index, term in enumerate(terms)}
        lines = [f"(declare-const {name} (_ BitVec 32))" for name in names.values()]
        for value, is_nonzero in conditions:
            word = fold(value, lambda kind, *words: _SMT[kind].format(*words), lambda n: names.get(n) or f"#x{n:08x}")
            lines.append(f"(assert ({'distinct' if is_nonzero else '='} {word} #x00000000))")
        solver = z3.SimpleSolver(self._context)
        solver.set(rlimit=_MOST_STEPS)
        solver.from_string("\n".join(lines))
        answer = solver.check()
        before, self._steps = self._steps, solver.statistics().get_key_value("rlimit count")
        self._budget.spend(_COST_OF_A_CALL + (self._steps - before) // _STEPS_PER_UNIT)
        if answer == z3.unknown:
            raise GaveUp
        if answer == z3.unsat:
            return None
        model = solver.model()
        found = {each.name(): model[each].as_long() for each in model.decls()}
        return {term: found.get(name, 0) for term, name in names.items()}
