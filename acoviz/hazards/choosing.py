"""Which rules a run has: the built-in ones, with `rules=` and `without=` applied."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache

from acoviz.errors import PassError
from acoviz.hazards import cdna
from acoviz.hazards.rule import Rule, declared_hooks
from acoviz.hazards.rules import RULES
from acoviz.isa.targets import Generation


@cache
def built_in() -> dict[str, Rule]:
    return {rule.name: rule() for rule in (*RULES, *cdna.RULES)}


def choose_rules(added: Iterable[Rule | type[Rule]] = (), without: Iterable[str] = ()) -> list[Rule]:
    """An added rule that has a built-in rule's name takes its place."""
    own: dict[str, Rule] = {}
    for rule in map(_instance, added):
        if own.setdefault(rule.name, rule) is not rule:
            raise PassError(f"two rules are called {rule.name}", hint="Give one class another name, or a `name`.")
    off = {without} if isinstance(without, str) else set(without)
    if unknown := sorted(map(str, off - built_in().keys())):
        nearest = get_close_matches(unknown[0], built_in(), n=3, cutoff=0.5)
        hint = f"The nearest: {', '.join(nearest)}." if nearest else "acoviz.hazards.catalogue() lists them."
        raise PassError(f"there is no built-in rule {unknown[0]!r}", hint=hint)
    return [rule for name, rule in (built_in() | own).items() if name in own or name not in off]


def _instance(rule: Rule | type[Rule]) -> Rule:
    kind = rule if isinstance(rule, type) else type(rule)
    if not issubclass(kind, Rule) or kind is Rule:
        raise PassError(f"{rule!r} is not a rule", hint="rules= takes subclasses of acoviz.hazards.Rule.")
    if not any(hook.kind == "checks" for hook, _ in declared_hooks(kind)):
        raise PassError(f"the rule {kind.name} checks nothing", hint="Mark a method with @checks(opcodes).")
    generations = kind.generations
    if not isinstance(generations, Iterable) or not all(isinstance(each, Generation) for each in generations):
        hint = "Write generations = (GFX10, GFX10_3), with the names from acoviz.hazards."
        raise PassError(f"the rule {kind.name} has {generations!r} as its generations", hint=hint)
    try:
        return rule if isinstance(rule, Rule) else rule()
    except Exception as error:
        raise PassError(f"the rule {kind.name} raised {type(error).__name__}: {error}") from error
