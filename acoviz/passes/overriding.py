"""What a subclass of a pass or of a hazard rule can override, and what it meant to override but did not."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Iterator
from itertools import pairwise
from textwrap import dedent
from types import CodeType

from acoviz.dataflow import Analysis
from acoviz.display import views
from acoviz.errors import PassError
from acoviz.hazards.engine.fields import RuleField
from acoviz.hazards.engine.rule import Rule

_OF_EVERY_RULE = ("applies", "fix_for", "before_leaving", "search_limit")


class Decisions(dict[str, str]):
    """What each decides, by its name. A method's name has its parameters."""

    def __repr__(self) -> str:
        return repr(views().decision_table(self))

    def _repr_html_(self) -> str:
        return str(views().decision_table(self)._repr_html_())


def decisions(kind: type) -> Decisions:
    """The methods and attributes through which a built-in pass or hazard rule can be changed."""
    if not isinstance(kind, type) or not issubclass(kind, Analysis | Rule):
        hint = "Give a class, such as acoviz.passes.InsertWaitcnt or acoviz.hazards.VALUTransUseHazard."
        raise PassError(f"{kind!r} is neither a pass nor a rule", hint=hint)
    built_in = [base for base in reversed(kind.__mro__) if base.__module__.startswith("acoviz.")]
    owners = [base for base in built_in if _makes_decisions(base)]
    machinery = {name for base in built_in if base not in owners for name in vars(base)}
    found = [entry for owner in owners for entry in _described(owner) if entry[0] not in machinery]
    if issubclass(kind, Rule):
        found += [entry for entry in _described(Rule) if entry[0] in _OF_EVERY_RULE]
    return Decisions({name + _parameters(getattr(kind, name)): words for name, words in found})


def _makes_decisions(kind: type) -> bool:
    module = kind.__module__
    return (issubclass(kind, Rule) and kind is not Rule) or module.startswith("acoviz.passes") or "decisions" in module


def _described(kind: type) -> Iterator[tuple[str, str]]:
    """The public names that have a docstring, a mark such as `@checks`, or a label."""
    of_attributes = _attribute_docstrings(kind)
    for name in vars(kind):
        value = getattr(kind, name, None)
        words = of_attributes.get(name) or (inspect.getdoc(value) if inspect.isfunction(value) else "") or ""
        marks = [f"@{hook.kind}({hook.selector!r})" for hook in getattr(value, "hooks", ())]
        if isinstance(value, RuleField):
            words = f"A field of the kind {type(value).__name__}: {value.label}."
        if (marks or words) and not name.startswith("_"):
            yield name, " ".join([*marks, *words.splitlines()[:1]])


def _attribute_docstrings(kind: type) -> dict[str, str]:
    """Python does not keep them, so they come from the source."""
    found = {}
    match ast.parse(dedent(inspect.getsource(kind))).body:
        case [ast.ClassDef(body=body)]:
            for first, second in pairwise(body):
                match first, second:
                    case (
                        ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)),
                        ast.Expr(value=ast.Constant(value=str(words))),
                    ):
                        found[name] = words
    return found


def _parameters(value: object) -> str:
    if not inspect.isfunction(value):
        return ""
    return f"({', '.join(name for name in inspect.signature(value).parameters if name != 'self')})"


def misspellings(kind: type) -> Iterator[str]:
    """A sentence for each name of a user's subclass that nothing uses, and that is close to one of its base's."""
    own = [base for base in kind.__mro__[:-1] if not base.__module__.startswith(("acoviz.", "abc", "typing"))]
    defined = {name: value for base in own for name, value in vars(base).items() if not name.startswith("_")}
    inherited = [name for base in kind.__mro__ if base not in own for name in vars(base)]
    functions = [value for base in own for value in vars(base).values() if inspect.isfunction(value)]
    used = {name for function in functions for name in _names_in(function.__code__)}
    idle = [name for name, each in defined.items() if name not in {*inherited, *used} and not hasattr(each, "hooks")]
    for name in idle:
        from difflib import get_close_matches

        if meant := get_close_matches(name, inherited, n=1, cutoff=0.75):
            yield f"{kind.__name__}.{name} overrides nothing, so it changes nothing. Did you mean {meant[0]}?"


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        yield from _names_in(inner) if isinstance(inner, CodeType) else ()
