"""The mistakes in a user's rule that would otherwise make it do nothing, or something else, in silence."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy

from acoviz.errors import PassError
from acoviz.hazards.engine.fields import Ages, Countdown, RuleField
from acoviz.hazards.engine.rule import Rule, declared_fields, declared_hooks, selector_error
from acoviz.isa.opcode_groups import idle_patterns, select
from acoviz.isa.targets import Generation

_DECLARE_A_FIELD = (
    "Declare state in the class body, as Registers, Ages, Countdown, Flag or Tally. "
    "Only that follows branches and loops."
)


def vetted(rule: Rule | type[Rule]) -> Rule:
    kind = rule if isinstance(rule, type) else type(rule)
    if not issubclass(kind, Rule) or kind is Rule:
        raise PassError(f"{rule!r} is not a rule", hint="rules= takes subclasses of acoviz.hazards.Rule.")
    if not any(hook.kind == "checks" for hook, _ in declared_hooks(kind)):
        raise PassError(f"the rule {kind.name} checks nothing", hint="Mark a method with @checks(opcodes).")
    generations = kind.generations
    if not isinstance(generations, Iterable) or not all(isinstance(each, Generation) for each in generations):
        hint = "Write generations = (GFX10, GFX10_3), with the names from acoviz.hazards."
        raise PassError(f"the rule {kind.name} has {generations!r} as its generations", hint=hint)
    if not isinstance(kind.wave_sizes, Collection) or not all(size in (32, 64) for size in kind.wave_sizes):
        hint = "Write wave_sizes = (64,), (32,) or (32, 64)."
        raise PassError(f"the rule {kind.name} has {kind.wave_sizes!r} as its wave sizes", hint=hint)
    _vet_selectors(kind)
    try:
        instance = rule if isinstance(rule, Rule) else rule()
    except Exception as error:
        raise PassError(f"the rule {kind.name} raised {type(error).__name__}: {error}") from error
    for name, value in vars(instance).items():
        if isinstance(value, RuleField):
            raise PassError(f"the rule {kind.name} makes its field {name} in __init__", hint=_DECLARE_A_FIELD)
    return instance


def _vet_selectors(kind: type[Rule]) -> None:
    counted = [field.counts for field in declared_fields(kind).values() if isinstance(field, Ages | Countdown)]
    for selector in [*(hook.selector for hook, _ in declared_hooks(kind)), *filter(None, counted)]:
        try:
            select(selector)
        except ValueError as error:
            raise selector_error(f"in the rule {kind.name}, {error}", selector) from None
        if isinstance(selector, str) and (idle := idle_patterns(selector)):
            raise selector_error(f"in the rule {kind.name}, {idle[0]!r} fits no opcode under ACO's name", selector)


@contextmanager
def no_other_state(rules: Sequence[Rule]) -> Iterator[None]:
    """Raises if a rule changes a list, set or dict of its own, which all paths and replays would share."""
    held = [
        (rule, name, value, copy(value))
        for rule in rules
        for owner in (rule, *type(rule).__mro__[:-2])
        for name, value in vars(owner).items()
        if isinstance(value, list | set | dict) and not name.startswith("__")
    ]
    yield
    for rule, name, value, before in held:
        if value != before:
            value.clear()  # so that the next run fails in the same way
            (value.extend if isinstance(value, list) else value.update)(before)
            raise PassError(f"the rule {rule.name} changed self.{name}, which is not a field", hint=_DECLARE_A_FIELD)
