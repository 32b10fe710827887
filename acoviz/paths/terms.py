"""32-bit values as far as they are known, and arithmetic on them.

A value is a number, or a term over unknowns. Sums and bit operations have a normal form, so `x + 4 - 4` and
`x ^ 0x4000 ^ 0x4000` both equal `x`, and exec comes back after a branch.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import lru_cache, partial, reduce
from typing import Any, NamedTuple, TypeAlias, TypeVar
from zlib import crc32

from acoviz.paths.arithmetic import ONES, SIGN, Arithmetic


def signed(number: int) -> int:
    return (number ^ SIGN) - SIGN


JOINED, SKIPPED_TRIPS = -1, -2


class Origin(NamedTuple):
    """Where an unknown comes from."""

    block: int
    instruction: int
    """Its id, or JOINED for what a register holds when the block is entered, or SKIPPED_TRIPS for a count of trips."""
    register: int
    is_result: bool = True
    """Whether the register gets just this value. If not, the instruction only uses it along the way."""
    later: int = 0
    """Tells apart the values that one instruction gives in different trips of a loop."""


class Term:
    """`kind` is `unknown`, `sum`, `bits`, `choice`, one of FUNCTIONS, or any other name of a pure function."""

    __slots__ = ("_hash", "arguments", "kind", "size", "uniform", "unknowns")

    def __init__(self, kind: str, arguments: tuple[Any, ...], parts: Iterable[Value], *, uniform: bool = True):
        self.kind, self.arguments = kind, arguments
        self._hash = hash((crc32(kind.encode()), arguments))  # the same in every run, and so is the order of sets
        self.size = 1
        self.uniform = uniform
        """Whether all lanes of a wave have the same value."""
        self.unknowns: frozenset[Any] = frozenset(arguments if kind == "unknown" else ())
        for part in parts:
            self.uniform &= is_uniform(part)
            if isinstance(part, Term):
                self.size += part.size
                self.unknowns |= part.unknowns

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Term)
            and self._hash == other._hash
            and (self.kind, self.arguments) == (other.kind, other.arguments)
        )


Value: TypeAlias = int | Term
UNTRACED = "untraced"
"""The kind of a value that may depend on any other."""

FUNCTIONS: dict[str, Callable[..., int]] = {
    "add": lambda a, b: a + b & ONES,
    "multiply": lambda a, b: a * b & ONES,
    "multiply high": lambda a, b: a * b >> 32,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shift left": lambda a, b: a << (b & 31) & ONES,
    "shift right": lambda a, b: a >> (b & 31),
    "shift right signed": lambda a, b: signed(a) >> (b & 31) & ONES,
    "reverse bits": lambda a: int(f"{a:032b}"[::-1], 2),
    "count bits": int.bit_count,
    "equal": lambda a, b: int(a == b),
    "less": lambda a, b: int(a < b),
    "less signed": lambda a, b: int(a ^ SIGN < b ^ SIGN),
    "select": lambda condition, a, b: a if condition else b,
    "first lane": lambda a: a,
}


def unknown(name: Hashable, *, uniform: bool) -> Term:
    return Term("unknown", (name,), (), uniform=uniform)


def is_uniform(value: Value) -> bool:
    return not isinstance(value, Term) or value.uniform


def is_kind(value: Value, kind: str) -> bool:
    return isinstance(value, Term) and value.kind == kind


def apply(kind: str, *arguments: Value) -> Value:
    """One of FUNCTIONS. A predicate gives 0 or 1."""
    return _symbolic(kind, arguments) if Term in map(type, arguments) else FUNCTIONS[kind](*arguments)


TERMS: Arithmetic[Value] = Arithmetic(apply)


@lru_cache(maxsize=4096)
def _symbolic(kind: str, arguments: tuple[Value, ...]) -> Value:
    deciding = arguments[:1] if kind == "select" else arguments
    conditions = {each.arguments[0] for each in deciding if isinstance(each, Term) and each.kind == "choice"}
    if len(conditions) == 1:
        (condition,) = conditions
        outcomes = (apply(kind, *(_given(each, condition, truth) for each in arguments)) for truth in (True, False))
        return choice(condition, *outcomes)
    match kind, arguments:
        case "select", (int(condition), a, b):
            return a if condition else b
        case "select", (Term() as term, a, b):
            return choice(Term("equal", (term, 0), (term,)), b, a)
        case "add", _:
            return _sum(arguments, 1)
        case ("multiply", (value, int(factor))) | ("multiply", (int(factor), value)):
            return _sum((value,), factor)
        case "shift left", (value, int(amount)):
            return _sum((value,), 1 << (amount & 31))
        case "and" | "or" | "xor", (a, b):
            return _bits(kind, a, b)
        case "equal" | "less" | "less signed", (a, b):
            return int(kind == "equal") if a == b else choice(Term(kind, arguments, arguments), 1, 0)
    return Term(kind, arguments, arguments)


def choice(condition: Term, if_true: Value, if_false: Value) -> Value:
    arguments = condition, if_true, if_false
    return if_true if if_true == if_false else Term("choice", arguments, arguments)


def _given(value: Value, condition: Term, truth: bool) -> Value:
    if isinstance(value, Term) and value.kind == "choice" and value.arguments[0] == condition:
        outcome: Value = value.arguments[1 if truth else 2]
        return outcome
    return value


def summands(value: Value) -> tuple[int, frozenset[tuple[Term, int]]]:
    """The known part of a value, and its other parts with their factors."""
    if not isinstance(value, Term):
        return value, frozenset()
    return (value.arguments[0], value.arguments[1]) if value.kind == "sum" else (0, frozenset({(value, 1)}))


def sum_of(known: Value, parts: Iterable[tuple[Term, int]]) -> Value:
    kept = frozenset((part, factor & ONES) for part, factor in parts if factor & ONES)
    if not kept:
        return known
    (first, factor), *others = kept
    if known == 0 and factor == 1 and not others:
        return first
    return Term("sum", (known, kept), (known, *(part for part, _ in kept)))


def _sum(values: Iterable[Value], scale: int) -> Value:
    total: Value = 0
    factors: dict[Term, int] = {}
    for known, parts in map(summands, values):
        total = apply("add", total, known) if total != 0 else known
        for part, factor in parts:
            factors[part] = factors.get(part, 0) + factor * scale
    return sum_of(total if scale == 1 else apply("multiply", total, scale), factors.items())


Products: TypeAlias = Mapping[frozenset[Value], int]
"""A bit operation as the xor of products: each is the `and` of some values and a mask."""
_MOST_PRODUCTS = 8
"""Beyond this an operation is kept as it is written, since multiplying out takes longer than the solver."""


def _products(value: Value) -> Products:
    if isinstance(value, Term) and value.kind == "bits":
        return dict(value.arguments[0])
    return {frozenset(): value} if isinstance(value, int) else {frozenset({value}): ONES}


def _bits(kind: str, a: Value, b: Value) -> Value:
    first, second = _products(a).items(), _products(b).items()
    if kind != "xor" and len(first) * len(second) > _MOST_PRODUCTS:
        return Term(kind, (a, b), (a, b))
    terms = [*first, *second] if kind != "and" else []
    if kind != "xor":
        terms += [(left | right, one & other) for left, one in first for right, other in second]
    masks: dict[frozenset[Value], int] = {}
    for factors, mask in terms:
        masks[factors] = masks.get(factors, 0) ^ mask
    kept = frozenset(item for item in masks.items() if item[1])
    if len(kept) <= 1:
        factors, mask = next(iter(kept), (frozenset(), 0))
        if not factors or (len(factors) == 1 and mask == ONES):
            return next(iter(factors), mask)
    return Term("bits", (kept,), (factor for factors, _ in kept for factor in factors))


Result = TypeVar("Result")


def fold(value: Value, operate: Callable[..., Result], leaf: Callable[[Any], Result]) -> Result:
    """Work a value out again, with `operate(kind, *arguments)` for each of FUNCTIONS.

    `leaf` gets the numbers, the unknowns, and the results of functions that are only known by name.
    """

    def folded(value: Value) -> Result:
        if not isinstance(value, Term):
            return leaf(value)
        if value.kind == "sum":
            known, parts = value.arguments
            products = (folded(part) if by == 1 else operate("multiply", folded(part), leaf(by)) for part, by in parts)
            return reduce(partial(operate, "add"), products, leaf(known))
        if value.kind == "bits":
            both = partial(operate, "and")
            products = (reduce(both, map(folded, factors), leaf(mask)) for factors, mask in value.arguments[0])
            return reduce(partial(operate, "xor"), products)
        kind = "select" if value.kind == "choice" else value.kind
        return operate(kind, *map(folded, value.arguments)) if kind in FUNCTIONS else leaf(value)

    return folded(value)


def evaluate(value: Value, number_for: Callable[[Any], int]) -> int:
    """With numbers put in for the unknowns, and for the results of functions that are only known by name."""
    return fold(value, _calculate, lambda leaf: leaf if isinstance(leaf, int) else number_for(leaf))


def _calculate(kind: str, *numbers: int) -> int:
    return FUNCTIONS[kind](*numbers)


def substitute(value: Value, replacements: Mapping[Origin, Value]) -> Value:
    """With other values in the place of some unknowns."""
    if not isinstance(value, Term) or replacements.keys().isdisjoint(value.unknowns):
        return value
    return _substituted(value, frozenset(item for item in replacements.items() if item[0] in value.unknowns))


@lru_cache(maxsize=4096)  # many searches carry one condition across one edge
def _substituted(value: Term, pairs: frozenset[tuple[Origin, Value]]) -> Value:
    replacements = dict(pairs)

    def replaced(leaf: Value) -> Value:
        if not isinstance(leaf, Term):
            return leaf
        if leaf.kind == "unknown":
            return replacements.get(leaf.arguments[0], leaf)
        arguments = tuple(substitute(each, replacements) for each in leaf.arguments)
        return Term(leaf.kind, arguments, arguments)

    return fold(value, apply, replaced)
