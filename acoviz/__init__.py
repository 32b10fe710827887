"""See why an AMD GPU program waits where it does, and find the wait that is missing.

The public API is `__all__`, here and in `passes`, `dataflow`, `hazards`, `history`, `encodings` and `testing`.
Each name loads on first use.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from acoviz.gc_pause import gc_paused

if TYPE_CHECKING:
    from acoviz import dataflow, encodings, hazards, history, passes, testing
    from acoviz.checker import Finding, Group, LineEdit, Repair, Report, Verdict, Verdicts, check
    from acoviz.checker.fixing import fix
    from acoviz.comparison import Comparison, compare
    from acoviz.compilers import compile
    from acoviz.costs import Advice, Leaderboard, LoopCost, Resources, Stall, StallComparison, Stalls, rank, stalls
    from acoviz.dataflow import Trace
    from acoviz.errors import AcovizError, AcovizWarning
    from acoviz.ir import Instruction, Program
    from acoviz.magics import load_ipython_extension
    from acoviz.packaged import example, example_log, examples
    from acoviz.passes.following import follow
    from acoviz.passes.pipeline import Pipeline, run
    from acoviz.passes.strip import strip
    from acoviz.statistics import Statistics, StatisticsList, demand, stats
    from acoviz.syntax.loading import Programs, load, load_all, parse
    from acoviz.widgets import explore

__all__ = [
    "AcovizError",
    "AcovizWarning",
    "Advice",
    "Comparison",
    "Finding",
    "Group",
    "Instruction",
    "Leaderboard",
    "LineEdit",
    "LoopCost",
    "Pipeline",
    "Program",
    "Programs",
    "Repair",
    "Report",
    "Resources",
    "Stall",
    "StallComparison",
    "Stalls",
    "Statistics",
    "StatisticsList",
    "Trace",
    "Verdict",
    "Verdicts",
    "check",
    "compare",
    "compile",
    "dataflow",
    "demand",
    "encodings",
    "example",
    "example_log",
    "examples",
    "explore",
    "fix",
    "follow",
    "hazards",
    "history",
    "load",
    "load_all",
    "load_ipython_extension",
    "parse",
    "passes",
    "rank",
    "run",
    "stalls",
    "stats",
    "strip",
    "testing",
]

_HOMES = {
    "checker": ("Finding", "Group", "LineEdit", "Repair", "Report", "Verdict", "Verdicts", "check"),
    "checker.fixing": ("fix",),
    "comparison": ("Comparison", "compare"),
    "compilers": ("compile",),
    "costs": ("Advice", "Leaderboard", "LoopCost", "Resources", "Stall", "StallComparison", "Stalls", "rank", "stalls"),
    "dataflow": ("Trace",),
    "errors": ("AcovizError", "AcovizWarning"),
    "ir": ("Instruction", "Program"),
    "magics": ("load_ipython_extension",),
    "packaged": ("example", "example_log", "examples"),
    "passes.following": ("follow",),
    "passes.pipeline": ("Pipeline", "run"),
    "passes.strip": ("strip",),
    "statistics": ("Statistics", "StatisticsList", "demand", "stats"),
    "syntax.loading": ("Programs", "load", "load_all", "parse"),
    "widgets": ("explore",),
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'acoviz' has no attribute {name!r}")
    with gc_paused():  # or the many objects of an import set off a scan of whatever programs are loaded
        module = import_module(f"acoviz.{_HOME_OF.get(name, name)}")
    globals()[name] = getattr(module, name) if name in _HOME_OF else module
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
