"""Which passes there are, which of them each generation runs, and `run`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import import_module
from inspect import signature
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar, cast
from warnings import warn

from acoviz.dataflow import Analysis, PassTrace, Trace, solve
from acoviz.errors import AcovizWarning, PassError
from acoviz.gc_pause import gc_paused
from acoviz.ir import Program
from acoviz.isa.generations import Features

if TYPE_CHECKING:
    from acoviz.hazards import Rule

Pass: TypeAlias = str | Callable[[Program], Analysis[Any] | Trace]
"""A pass's name, or anything that makes an analysis or a trace of a program."""
Replacement: TypeAlias = "type[Analysis[Any]] | type[Rule] | Rule"
"""A subclass of a built-in pass or of a built-in hazard rule."""
T = TypeVar("T")

_SCHEDULED_ALREADY = 'the program has been through it. Take the program at stage="lowered".'
_WHAT_A_PASS_IS = 'A pass is a name such as "insert_waitcnt", a subclass of acoviz.dataflow.Analysis, or a Pipeline.'


def _never(has: Features) -> bool:
    return False


def _if_skipped(has: Features) -> bool:
    """Only a program that has yet to go through it starts there."""
    return False


class _BuiltIn(NamedTuple):
    module: str
    analysis: str
    """The class, which `acoviz.passes` gives under this name."""
    is_late: Callable[[Features], object] = lambda _: True
    """Whether a chip's late pipeline has it."""


PASSES = {
    "form_mad": _BuiltIn("form_mad", "FormMad", _never),
    "live_var_analysis": _BuiltIn("liveness", "LiveVarAnalysis", _never),
    "schedule_program": _BuiltIn("schedule_program", "ScheduleProgram", _never),
    "optimize_postRA": _BuiltIn("optimize_postra", "OptimizePostRA", _never),
    "combine_dpp": _BuiltIn("optimize_postra", "CombineDpp", _never),
    "schedule_vopd": _BuiltIn("late_schedulers", "ScheduleVopd", _if_skipped),
    "schedule_ilp": _BuiltIn("late_schedulers", "ScheduleIlp", _if_skipped),
    "insert_waitcnt": _BuiltIn("insert_waitcnt", "InsertWaitcnt"),
    # After the waits, since they end some hazards and count as wait states.
    "insert_NOPs": _BuiltIn("insert_nops", "InsertNops"),
    "insert_delay_alu": _BuiltIn("delay_alu.insert_delay_alu", "InsertDelayAlu", lambda has: has.delay_alu),
    # After all that inserts, since a clause counts its instructions.
    "form_hard_clauses": _BuiltIn("form_hard_clauses", "FormHardClauses", lambda has: has.longest_clause),
    # Last, since a combined delay counts the instructions that it skips.
    "combine_delay_alu": _BuiltIn("delay_alu.combine_delay_alu", "CombineDelayAlu", lambda has: has.delay_alu),
}
_LEFT_OUT = {"spill": "spilled", "register_allocation": "ra", "lower_to_hw_instr": "hw"}
"""ACO's passes that stand between ours, and the stage that each leads to."""


def late_pipeline(program: Program) -> tuple[str, ...]:
    return (*program.skipped_passes, *(name for name, row in PASSES.items() if row.is_late(program.target.has)))


def require_aco(program: Program) -> None:
    if not program.target.has.aco:
        raise PassError(
            f"ACO has no {program.target}, so its passes cannot say what this chip needs",
            file=program.file,
            hint="acoviz.fix(program) puts in the waits and nops that are missing, and acoviz.check(program) "
            "lists them. On the command line: acoviz fix and acoviz check.",
        )


def built_in_class(name: str) -> type[Analysis[Any]]:
    if name in _LEFT_OUT:
        raise PassError(f"acoviz does not run {name}", hint=f"A RADV log has its result: stage={_LEFT_OUT[name]!r}.")
    if name not in PASSES:
        raise PassError(f"there is no pass {name!r}", hint=f"The passes: {', '.join(PASSES)}.")
    kind: type[Analysis[Any]] = getattr(import_module(f"{__package__}.{PASSES[name].module}"), PASSES[name].analysis)
    return kind


def pass_name_of(given: object) -> str | None:
    """The built-in pass that a name or a class stands for: for a subclass, the nearest that it extends."""
    if isinstance(given, str):
        return given
    name_of_class = {row.analysis: name for name, row in PASSES.items()}
    for base in given.__mro__ if isinstance(given, type) else ():
        if (name := name_of_class.get(base.__name__)) and base is built_in_class(name):
            return name
    return None


def _by_pass_replaced(subclasses: Iterable[Replacement]) -> dict[str, Pass]:
    found: dict[str, Pass] = {}
    for each in subclasses:
        if isinstance(each, Analysis):
            raise PassError(f"give the class {type(each).__name__}, not an object of it")
        if not isinstance(each, type) or not (name := pass_name_of(each)):
            raise PassError(
                f"{getattr(each, '__name__', repr(each))} extends no built-in pass or rule, so it replaces none",
                hint="replace= takes subclasses of those in acoviz.passes and acoviz.hazards. "
                "A new pass goes among the passes, and a new rule in rules=.",
            )
        if name in found:
            raise PassError(f"two classes replace {name}", hint="For both changes, give one class that extends both.")
        found[name] = cast(Pass, each)
    return found


def _flattened(passes: Iterable[Pass | Sequence[Pass]]) -> Iterator[Pass]:
    for each in passes:
        if isinstance(each, str):
            yield each
        elif isinstance(each, Sequence):
            yield from _flattened(each)
        elif _is_rule(each):
            raise PassError("a hazard rule is not a pass", hint="Give it as rules=[...].")
        elif isinstance(each, Analysis):
            raise PassError(f"give the class {type(each).__name__}, not an object of it")
        elif callable(each):
            yield each
        else:
            raise PassError(f"{type(each).__name__} is not a pass", hint=_WHAT_A_PASS_IS)


def _is_rule(given: object) -> bool:
    from acoviz.hazards import Rule

    return isinstance(given, Rule) or (isinstance(given, type) and issubclass(given, Rule))


class _Call(NamedTuple):
    """One pass with its options. Two that are equal make the same of a program."""

    what: Pass
    options: tuple[object, ...] = ()

    def solve(self, program: Program, *, checkpoints: bool) -> Sequence[PassTrace]:
        what = self.what
        if pass_name_of(what):
            require_aco(program)
        made = _made_by(what, program, self.options) if callable(what) else built_in_class(what)(program, *self.options)
        return made.passes if isinstance(made, Trace) else [solve(made, checkpoints=checkpoints)]


def _made_by(own: Callable[..., object], program: Program, options: tuple[object, ...]) -> Analysis[Any] | Trace:
    """Errors inside the user's own code keep their traceback."""
    name = getattr(own, "__name__", type(own).__name__)
    if missing := sorted(getattr(own, "__abstractmethods__", ())):
        raise PassError(f"{name} must define {', '.join(missing)}")
    try:
        signature(own).bind(program)
    except (TypeError, ValueError):
        raise PassError(f"{name} cannot be called with a program alone", hint=_WHAT_A_PASS_IS) from None
    made = own(program, *options)
    if not isinstance(made, Analysis | Trace):
        raise PassError(f"{name} gave {type(made).__name__}, not an analysis or a trace", hint=_WHAT_A_PASS_IS)
    if isinstance(made, Trace) and made.program is not program:
        raise PassError(f"{name} gave the trace of another program", hint="Change the program before the run.")
    return made


class Pipeline:
    """The arguments of `run`, kept for later: call it with a program."""

    def __init__(
        self,
        *passes: Pass | Sequence[Pass],
        replace: Iterable[Replacement] = (),
        rules: Iterable[Rule | type[Rule]] = (),
        without: Iterable[str] = (),
    ):
        self.passes = tuple(_flattened(passes))
        self.replace = _several(replace)
        self.rules = (*_several(rules), *map(_in_place_of_its_base, filter(_is_rule, self.replace)))
        self.without = _several(without)
        self._is_late_pipeline = not passes
        self._replaced = _by_pass_replaced(each for each in self.replace if not _is_rule(each))
        if (self.rules or self.without) and passes and "insert_NOPs" not in map(pass_name_of, self.passes):
            raise PassError("rules= and without= apply to insert_NOPs, which is not among the passes")
        for name in self._replaced:
            if name not in self.passes and (passes or PASSES[name].is_late is _never):
                hint = f'Name it, as in run(program, "{name}", replace=[...]).'
                raise PassError(f"{name} is to be replaced, but is not among the passes", hint=hint)
        self._misspellings = _misspellings((*self.passes, *self.replace))

    def __call__(self, program: Program) -> Trace:
        program = result = runnable(program)
        records: list[PassTrace] = []
        with gc_paused():
            for call in self._calls(program):
                records += call.solve(result, checkpoints=True)
                result = records[-1].result if records else result
        trace = Trace(program, records)
        for note in (*trace.notes, *self._idle_replacements(program)):
            warn(AcovizWarning(note), stacklevel=3)
        return trace

    def __repr__(self) -> str:
        """The code that makes it."""
        arguments = [] if self._is_late_pipeline else list(map(_as_code, self.passes)) or ["[]"]
        own_rules = self.rules[: len(self.rules) - sum(map(_is_rule, self.replace))]
        for keyword, given in ("replace", self.replace), ("rules", own_rules), ("without", self.without):
            if given:
                arguments.append(f"{keyword}=[{', '.join(map(_as_code, given))}]")
        return f"acoviz.Pipeline({', '.join(arguments)})"

    def result(self, program: Program) -> Program:
        """The output alone. No trace is kept."""
        return results_of(program, self)[0]

    def _calls(self, program: Program) -> list[_Call]:
        passes = late_pipeline(program) if self._is_late_pipeline else self.passes
        choice = (self.rules, self.without) if self.rules or self.without else ()
        chosen = [self._replaced.get(each, each) if isinstance(each, str) else each for each in passes]
        return [_Call(each, choice if pass_name_of(each) == "insert_NOPs" else ()) for each in chosen]

    def idle_choices(self, program: Program) -> tuple[str, ...]:
        """A sentence for each of `replace`, `rules` and `without` that cannot make a difference to this program."""
        from acoviz.hazards.engine.choosing import RuleChoice

        of_rules = RuleChoice(self.rules, self.without).notes(program) if self.rules or self.without else ()
        return (*of_rules, *self._idle_replacements(program))

    def _idle_replacements(self, program: Program) -> Iterator[str]:
        yield from self._misspellings
        for name in self._replaced if self._is_late_pipeline else ():
            if name not in late_pipeline(program):
                cause = f"{program.target!r} does not run it."
                if PASSES[name].is_late is _if_skipped:
                    cause = "it needs wave32 and VOPD." if program.skipped_passes else _SCHEDULED_ALREADY
                yield f"Replacing {name} changes nothing: {cause}"


def _misspellings(given: Iterable[object]) -> list[str]:
    kinds = [each if isinstance(each, type) else type(each) for each in given if not isinstance(each, str)]
    if not kinds:
        return []
    from acoviz.passes.overriding import misspellings

    return [sentence for kind in kinds for sentence in misspellings(kind)]


def _as_code(given: Any) -> str:
    if isinstance(given, str):
        return f'"{given}"'
    if given is run:
        return "acoviz.run"
    if not hasattr(given, "__name__"):
        return f"{_as_code(type(given))}()" if _is_rule(given) else repr(given)
    module = given.__module__
    package = ".".join(module.split(".")[:2]) if module.startswith(("acoviz.passes.", "acoviz.hazards.")) else module
    return f"{package}.{given.__name__}" if module.startswith("acoviz.") else str(given.__name__)


def _in_place_of_its_base(rule: Any) -> Rule:
    from acoviz.hazards.engine.choosing import in_place_of_its_base

    return in_place_of_its_base(rule)


def _several(given: Iterable[T] | None) -> tuple[T, ...]:
    """One thing may stand for a list of one."""
    if given is None:
        return ()
    return tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (cast(T, given),)


def runnable(given: object, action: str = "passes run on") -> Program:
    """The program, or an error that says how to get one from what was given."""
    if isinstance(given, Program):
        return given
    from acoviz.compilers import as_program  # slow to load, and seldom needed

    if isinstance(given := as_program(given), Program):
        return given
    if isinstance(given, Trace):
        hint = "For a trace, pass its .result."
    elif isinstance(given, Sequence) and not isinstance(given, str | bytes):
        hint = "Choose one of them, as in programs[0]."
    else:
        hint = "Get one from acoviz.parse(text), acoviz.load(path) or acoviz.example(name)."
    raise PassError(f"{action} a program, not {type(given).__name__}", hint=hint)


def results_of(program: Program, *pipelines: Pipeline) -> list[Program]:
    """Each pipeline's output. The passes that several of them start with run once."""
    program = runnable(program)
    done: list[tuple[list[_Call], Program]] = []
    results = []
    for pipeline in pipelines:
        calls, result = pipeline._calls(program), program
        for count, call in enumerate(calls, 1):
            if shared := [output for earlier, output in done if earlier == calls[:count]]:
                result = shared[0]
            else:
                records = call.solve(result, checkpoints=False)
                result = records[-1].result if records else result
                done.append((calls[:count], result))
        results.append(result)
    return results


def run(
    program: Program,
    *passes: Pass | Sequence[Pass],
    replace: Iterable[Replacement] = (),
    rules: Iterable[Rule | type[Rule]] = (),
    without: Iterable[str] = (),
) -> Trace:
    """Run passes in the order given, or ACO's late pipeline for the program's target.

    A pass is a name, an `Analysis` class of your own, a `Pipeline`, or a list of these.
    `replace` puts each subclass of a built-in pass or hazard rule in the place of the one that it extends.
    `rules` adds hazard rules to `insert_NOPs`, and `without` switches built-in ones off by name.
    """
    return Pipeline(*passes, replace=replace, rules=rules, without=without)(program)
