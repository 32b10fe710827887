"""The interface that built-in rules and users' rules share."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar

from acoviz.errors import PassError
from acoviz.hazards.engine.fields import RuleField
from acoviz.hazards.engine.hazard import Chain, Hazard, wait_states
from acoviz.hazards.engine.past import SEARCH_LIMIT, Past
from acoviz.ir import Instruction, Program
from acoviz.ir.dependencies import implied_waits
from acoviz.ir.waits import build_waits, counts_of
from acoviz.isa.counters import COUNTER_BY_NAME, counter_limits, counter_name
from acoviz.isa.immediates import DEPCTR_FIELDS
from acoviz.isa.opcode_groups import GROUPS, Selector, select
from acoviz.isa.opcodes import is_known, matches
from acoviz.isa.targets import Generation, Target

Method = TypeVar("Method", bound=Callable[..., Any])


class Hook(NamedTuple):
    kind: Literal["checks", "ends", "starts"]
    selector: Selector


def selector_error(message: str, selector: object) -> PassError:
    from acoviz.isa.llvm.names import names_elsewhere

    words = selector.replace("!", "").split() if isinstance(selector, str) else ()
    renamed = [
        next(
            (
                f"ACO's name for {theirs} is {ours}. "
                for theirs, ours in names_elsewhere().items()
                if matches(theirs, word)
            ),
            "",
        )
        for word in words
        if word not in GROUPS and not is_known(word)
    ]
    usage = "Write one string of groups, patterns and names, such as 'VMEM v_cmp* !v_cmpx*'."
    return PassError(message, hint=f"{''.join(renamed)}{usage} The groups: {', '.join(sorted(GROUPS))}.")


def _decorator(hook: Hook) -> Callable[[Method], Method]:
    selector = hook.selector
    is_method = getattr(getattr(selector, "__code__", None), "co_varnames", ())[:1] == ("self",)
    if is_method or not (isinstance(selector, str) or callable(selector)):
        raise selector_error(f"@{hook.kind} needs the opcodes that it is for", selector)
    try:
        select(selector)
    except ValueError as error:
        raise selector_error(str(error), selector) from None

    def mark(method: Method) -> Method:
        method.hooks = (hook, *getattr(method, "hooks", ()))  # type: ignore[attr-defined]
        return method

    return mark


def checks(opcodes: Selector) -> Callable[[Method], Method]:
    """Marks `method(self, instruction, past)`, which returns a `Hazard` or None.

    It runs before the instruction. In a rule that has fields, it runs only while one of them holds something.
    """
    return _decorator(Hook("checks", opcodes))


def ends(opcodes: Selector) -> Callable[[Method], Method]:
    """Marks `method(self, instruction)`, which clears fields or moves a hazard on. Skipped while all are idle."""
    return _decorator(Hook("ends", opcodes))


def starts(opcodes: Selector) -> Callable[[Method], Method]:
    """Marks `method(self, instruction)`, which adds to fields. It runs after the `ends` methods."""
    return _decorator(Hook("starts", opcodes))


class Rule:
    """One hazard. A subclass declares fields, and methods marked `starts`, `ends` and `checks`.

    A method that overrides a marked one keeps its mark, and setting its name to None takes it away.
    """

    name: ClassVar[str]
    """The class's name, unless the class sets another."""
    generations: ClassVar[Collection[Generation]] = tuple(Generation)
    wave_sizes: ClassVar[Collection[int]] = (32, 64)
    in_pass: ClassVar[bool] = True
    in_checker: ClassVar[bool] = True
    strict: ClassVar[str] = ""
    """Which compiler alone guards against it. If this is set, the checker reports the rule only in strict mode."""
    overlooked_in_loops: ClassVar[Collection[str]] = ()
    """Fields whose change alone does not make the pass walk a loop again, because ACO does not compare them."""
    search_limit: ClassVar[tuple[int, int]] = SEARCH_LIMIT
    """How many instructions and blocks the pass searches back, in a rule that then assumes the hazard."""
    any_fix_will_do: ClassVar[bool] = False
    """Whether `before_leaving` counts only if no other rule has a fix there, since any instruction will do."""

    trigger: ClassVar[str] = ""
    mitigation: ClassVar[str] = ""
    caution: ClassVar[str] = ""
    """Where the pass and the checker differ."""
    source: ClassVar[str] = ""
    example: ClassVar[str] = ""
    """Assembly that has the hazard."""
    example_target: ClassVar[str] = ""
    """A target that the example suits, if it does not suit all that have the rule."""
    example_xnack: ClassVar[bool | None] = None
    """`Program.xnack` for the example."""

    program: Program
    hardware: bool
    """True in the checker, which asks what the hardware needs. False in the pass, which does what ACO does."""
    wait_states = staticmethod(wait_states)

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = cls.__name__
        for collection in "generations", "wave_sizes":
            if isinstance(single := vars(cls).get(collection), int):
                setattr(cls, collection, (single,))

    @classmethod
    def affects(cls, target: Target) -> bool:
        return target.generation in cls.generations

    def applies(self) -> bool:
        """Whether to run on `self.program`."""
        return self.affects(self.program.target) and self.program.wave_size in self.wave_sizes

    def begin(self) -> None:
        """Set the fields for the program's first instruction."""

    def fix_for(self, hazard: Hazard, instruction: Instruction) -> Instruction | tuple[Instruction, ...]:
        """What goes in for a hazard that this rule has found. By default, the hazard's own fix."""
        return hazard.fix

    def before_leaving(self, past: Past) -> Hazard | None:
        """What the pass puts before a call or a jump to code that it cannot see."""
        return None

    def after_call(self, call: Instruction) -> None:
        """Set the fields, which have just been cleared, for the instruction after a call."""

    def drains(self, instruction: Instruction, *names: str) -> bool:
        """Whether one of these counters, or fields of `s_waitcnt_depctr`, is 0 once the instruction issues."""
        if unknown := [name for name in names if name not in COUNTER_BY_NAME and name not in DEPCTR_FIELDS]:
            raise ValueError(f"{unknown[0]!r} is not one of {', '.join([*COUNTER_BY_NAME, *DEPCTR_FIELDS])}")
        counts, waits = counts_of(instruction, self.program.generation) or {}, implied_waits(instruction)
        return any((waits.get(n) if n in DEPCTR_FIELDS else counts.get(COUNTER_BY_NAME[n])) == 0 for n in names)

    def waitcnt(self, **counts: int) -> tuple[Instruction, ...]:
        """A fix that waits for counters, such as `self.waitcnt(vmcnt=0)`, in the instructions that the target has."""
        generation = self.program.generation
        limits = counter_limits(generation)
        if not counts:
            raise ValueError("waitcnt needs a counter and its count, such as vmcnt=0")
        for name, count in counts.items():
            if name not in COUNTER_BY_NAME or COUNTER_BY_NAME[name] not in limits:
                names = ", ".join(counter_name(counter, generation) for counter in limits)
                raise ValueError(f"{self.program.target} has no counter {name}, only {names}")
            limit = limits[COUNTER_BY_NAME[name]]
            if not 0 <= count < limit:
                raise ValueError(f"a wait for {name} is from 0 to {limit - 1}, not {count}")
        return tuple(build_waits({COUNTER_BY_NAME[name]: count for name, count in counts.items()}, generation))

    def fields(self) -> Iterator[tuple[str, RuleField]]:
        return ((name, value) for name, value in vars(self).items() if isinstance(value, RuleField))

    def clear(self) -> None:
        """Clear every field."""
        for value in vars(self).values():
            if isinstance(value, RuleField):
                value.clear()

    def pending(self, fix: Instruction | tuple[Instruction, ...], *fields: RuleField) -> Hazard | None:
        """For `before_leaving`: a hazard with this fix, if one of these fields (by default, any) holds something."""
        for field in fields or (field for _, field in self.fields()):
            for row in field.rows():
                return leaving(fix, row.chain)
        return None

    def __setattr__(self, name: str, value: object) -> None:
        if "program" in vars(self):
            raise AttributeError(
                f"self.{name} cannot be assigned while the rule runs: declare a field, such as Flag(), "
                "in the class, and change it through its methods"
            )
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<rule {self.name}>"


def leaving(fix: Instruction | tuple[Instruction, ...], chain: Chain) -> Hazard:
    return Hazard(fix, chain, "goes on to code that could complete the hazard")


def _fields_of(rule: type) -> Mapping[str, RuleField]:
    names = dict.fromkeys(name for base in reversed(rule.__mro__) for name in vars(base))
    return {name: value for name in names if isinstance(value := getattr(rule, name, None), RuleField)}


declared_fields: Callable[[type], Mapping[str, RuleField]] = lru_cache(maxsize=512)(_fields_of)


def declared_hooks(rule: type[Rule]) -> list[tuple[Hook, Callable[..., Any]]]:
    marked: dict[str, tuple[Hook, ...]] = {}
    for base in reversed(rule.__mro__):
        marked |= {name: each.hooks for name, each in vars(base).items() if callable(each) and hasattr(each, "hooks")}
    return [(hook, method) for name, hooks in marked.items() if (method := getattr(rule, name)) for hook in hooks]
