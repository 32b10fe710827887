"""Which rules a run has: the built-in ones, with `rules=` and `without=` applied."""

from __future__ import annotations

from collections.abc import Iterable
from copy import copy
from functools import cache
from importlib import import_module

from acoviz.errors import PassError, TargetError
from acoviz.hazards.engine.rule import Rule
from acoviz.hazards.engine.runner import bound_to
from acoviz.hazards.engine.vetting import vetted
from acoviz.ir import Program
from acoviz.isa.targets import Target

_FAMILIES = "gcn", "rdna", "cdna", "gfx125"


@cache
def _family(module: str) -> dict[str, Rule]:
    """Loaded when it is needed, so that other chips are spared the time."""
    return {rule.name: rule() for rule in import_module(f"acoviz.hazards.{module}").RULES}


@cache
def built_in(families: tuple[str, ...] = _FAMILIES) -> dict[str, Rule]:
    return {name: rule for family in families for name, rule in _family(family).items()}


@cache
def _built_in_for(target: Target) -> dict[str, Rule]:
    """A chip that its own family's rules have not heard of would pass every check."""
    families = target.has.hazard_families
    if not any(rule.affects(target) for rule in _family(families[-1]).values()):
        hint = "Its hazards have yet to be written as rules, so its code cannot be checked or padded."
        raise TargetError(f"acoviz has no hazard rules for {target!r}", hint=hint)
    return {name: rule for name, rule in built_in(families).items() if rule.affects(target)}


def own_rules(added: Iterable[Rule | type[Rule]]) -> dict[str, Rule]:
    own: dict[str, Rule] = {}
    for rule in map(vetted, added):
        if own.setdefault(rule.name, rule) is not rule:
            raise PassError(f"two rules are called {rule.name}", hint="Give one class another name, or a `name`.")
    return own


def in_place_of_its_base(extended: Rule | type[Rule]) -> Rule:
    """For `replace=`: the rule under the name of the built-in one that it extends, whose place it then takes."""
    rule = copy(vetted(extended))
    for base in type(rule).__mro__:
        if type(built_in().get(name := getattr(base, "name", ""))) is base:
            vars(rule)["name"] = name
            return rule
    hint = "A new rule goes in rules=. To change one, extend it: class Mine(acoviz.hazards.VALUMaskWriteHazard)."
    raise PassError(f"{rule.name} extends no built-in rule, so it replaces none", hint=hint)


class RuleChoice:
    """A user's `rules=` and `without=`. An added rule that has a built-in rule's name takes its place."""

    def __init__(self, added: Iterable[Rule | type[Rule]] = (), without: Iterable[str] = ()):
        self._own = own_rules(added)
        off = [without] if isinstance(without, str | type | Rule) else without
        self._off = {getattr(each, "name", each) for each in off}
        if self._off and (unknown := sorted(map(str, self._off - built_in().keys()))):
            from difflib import get_close_matches

            nearest = get_close_matches(unknown[0], built_in(), n=3, cutoff=0.5)
            hint = f"The nearest: {', '.join(nearest)}." if nearest else "acoviz.hazards.catalogue() lists them."
            raise PassError(f"there is no built-in rule {unknown[0]!r}", hint=hint)

    def rules_for(self, target: Target) -> list[Rule]:
        every = _built_in_for(target) | self._own
        return [rule for name, rule in every.items() if name in self._own or name not in self._off]

    def notes(self, program: Program, *, hardware: bool = False) -> tuple[str, ...]:
        """A sentence for each choice that makes no difference, since its rule does not run on the program."""
        notes = [
            f"The rule {name} was not run: {why}."
            for name, rule in self._own.items()
            if (why := _why_not_run(rule, program, hardware))
        ]
        notes += [
            f"Switching off {name} changes nothing: {why}."
            for name in sorted(self._off - self._own.keys())
            if (why := _why_not_run(built_in()[name], program, hardware))
        ]
        return tuple(notes)


def _why_not_run(rule: Rule, program: Program, hardware: bool) -> str:
    if not (rule.in_checker if hardware else rule.in_pass):
        return f"its {'in_checker' if hardware else 'in_pass'} is false"
    if (hardware and not rule.affects(program.target)) or not bound_to(rule, program, hardware):
        if not rule.affects(program.target):
            return f"it does not apply to {program.target!r}"
        if program.wave_size not in rule.wave_sizes:
            return f"it does not apply in wave{program.wave_size}"
        return "its applies() is false for this program"
    return ""
