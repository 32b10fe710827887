"""Which methods of which rules an opcode needs.

A rule whose fields are all idle sleeps: only its `starts` methods run, and it costs nothing to copy or join.
There is one table for each set of rules that are awake, filled as opcodes turn up.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from acoviz.hazards.engine.fields import Ages, Countdown
from acoviz.hazards.engine.rule import Hook, Rule, declared_fields, declared_hooks
from acoviz.ir import Instruction
from acoviz.isa.opcode_groups import select
from acoviz.isa.opcodes import Opcode

Call: TypeAlias = tuple[int, Callable[..., Any]]
"""A rule's place in the list, and one of its methods."""

_LEAVES = select("LEAVES")


class OpcodePlan(NamedTuple):
    checks: tuple[Call, ...]
    updates: tuple[Call, ...]
    leaves: bool


def _ticking(name: str, field: Ages | Countdown) -> tuple[Hook, Callable[..., Any]]:
    def by_wait_states(rule: Rule, instruction: Instruction) -> None:
        if (own := getattr(rule, name)).value:
            own.tick(rule.wait_states(instruction))

    def by_one(rule: Rule, instruction: Instruction) -> None:
        if (own := getattr(rule, name)).value:
            own.tick(1)

    return (Hook("ends", field.counts), by_one) if field.counts else (Hook("ends", "ALL"), by_wait_states)


class Dispatch(dict[int, "Plans"]):
    """The tables of a list of rules, by the set of those that are awake, with bit n for rule n."""

    def __init__(self, rules: tuple[type[Rule], ...]):
        fields = [declared_fields(rule) for rule in rules]
        self.field_names = [tuple(own) for own in fields]
        self.hooks = [
            [_ticking(name, field) for name, field in own.items() if isinstance(field, Ages | Countdown)]
            + sorted(declared_hooks(rule), key=lambda pair: pair[0].kind == "starts")
            for rule, own in zip(rules, fields, strict=True)
        ]
        self._selected: dict[Opcode, list[tuple[str, Call]]] = {}

    def __missing__(self, awake: int) -> Plans:
        plans = self[awake] = Plans(self, awake)
        return plans

    def selected(self, code: Opcode) -> list[tuple[str, Call]]:
        if code not in self._selected:
            calls = [
                (hook.kind, (index, method))
                for index, hooks in enumerate(self.hooks)
                for hook, method in hooks
                if select(hook.selector)(code)
            ]
            self._selected[code] = list(dict.fromkeys(calls))  # two marks on one method may both select it
        return self._selected[code]


class Plans(dict[Opcode, OpcodePlan]):
    def __init__(self, dispatch: Dispatch, awake: int):
        self.dispatch = dispatch
        self.awake = awake
        self.stateful = tuple((i, names) for i, names in enumerate(dispatch.field_names) if awake >> i & 1)
        """The places and field names of the rules that are awake."""

    def __missing__(self, code: Opcode) -> OpcodePlan:
        names = self.dispatch.field_names
        calls = [
            (kind, (index, method))
            for kind, (index, method) in self.dispatch.selected(code)
            if kind == "starts" or self.awake >> index & 1 or not names[index]
        ]
        checks = tuple(call for kind, call in calls if kind == "checks")
        plan = self[code] = OpcodePlan(checks, tuple(call for kind, call in calls if kind != "checks"), _LEAVES(code))
        return plan


dispatch_of = lru_cache(maxsize=64)(Dispatch)
