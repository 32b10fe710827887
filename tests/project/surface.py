"""Lists what a program can reach from the public names.

Run with a release on the path, it prints that list. `released-surface.json` is the part that its manual shows.
"""

import inspect
import json
import sys
from importlib import import_module

import click

import acoviz
from acoviz.cli import main

MODULES = "", ".hazards", ".history", ".encodings", ".testing", ".dataflow"
COMMANDS = "lab", "run", "check", "fix", "view", "stats", "compare", "stalls"


def parameters(function):
    """Each as `name`, with `*` before it if it is keyword-only, and its default after it if that is a plain value."""
    described = []
    for each in inspect.signature(function).parameters.values():
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**", each.KEYWORD_ONLY: "*, "}.get(each.kind, "")
        is_plain = isinstance(each.default, bool | int | str | None)
        default = "" if each.default is each.empty else f"={each.default!r}" if is_plain else "=..."
        described.append(f"{stars}{each.name}{default}")
    return described


def is_borrowed(thing, member):
    """From a base class that is not ours, as a named tuple's `count` is."""
    bases = (thing if inspect.isclass(thing) else type(thing)).__mro__
    return any(hasattr(base, member) for base in bases if "acoviz" not in base.__module__)


def members(name, thing):
    for member in dir(thing):
        if not member.startswith("_") and not is_borrowed(thing, member):
            value = inspect.getattr_static(thing, member, None)
            is_own = inspect.isfunction(value) and value.__module__.startswith("acoviz")
            yield f"{name}.{member}", parameters(value) if is_own else None


def results():
    """What the public calls return, and what is reached from there."""
    program = acoviz.example("saxpy")
    trace, report, verdicts = acoviz.run(program), acoviz.check(program), acoviz.check([program])
    change, explorer = acoviz.history.changes["valu-mask-write"], acoviz.explore(trace)
    stalls = acoviz.stalls(trace.result)
    return {
        "program": program,
        "block": program.blocks[0],
        "instruction": program.instructions[0],
        "target": program.target,
        "trace": trace,
        "step": trace.steps[3],
        "reason": next(iter(trace.why(trace.inserted[0]))),
        "timeline": trace.timeline(),
        "graph": trace.cfg(),
        "listing": trace.listing(),
        "report": report,
        "finding": report.findings[0],
        "edit": report.findings[0].edits[0],
        "repair": acoviz.fix(program),
        "verdicts": verdicts,
        "verdict": verdicts[0],
        "statistics": acoviz.stats(program),
        "many statistics": acoviz.stats([program]),
        "comparison": acoviz.compare([program], "insert_waitcnt", acoviz.Pipeline()),
        "group": report.groups[0],
        "stalls": stalls,
        "stall": stalls[0],
        "change": change,
        "explorer": explorer,
    }


def surface():
    found = {}
    for module in (import_module(f"acoviz{each}") for each in MODULES):
        for name in module.__all__:
            thing, full = getattr(module, name), f"{module.__name__}.{name}"
            found[full] = parameters(thing) if inspect.isfunction(thing) else None
            if inspect.isclass(thing):
                found |= members(full, thing)
                if inspect.isfunction(thing.__init__):
                    found[full] = parameters(thing)
    for name, result in results().items():
        found |= members(f"<{name}>", result)
    for name in COMMANDS:
        for option in main.get_command(click.Context(main), name).params:
            found |= {f"acoviz {name} {flag}": None for flag in (*option.opts, *option.secondary_opts) if "-" in flag}
    return found


if __name__ == "__main__":
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in sorted(surface().items()))
    sys.stdout.write("{\n" + ",\n".join(lines) + "\n}\n")
