"""Writes a small example out as a test, in the notation of `acoviz.testing`."""

from __future__ import annotations

import json
import re
from textwrap import indent

from acoviz.errors import AcovizError
from acoviz.history.reducing import Example
from acoviz.passes.pipeline import Pipeline, results_of

_SPECIAL_IN_PATTERNS = re.compile(r"[\\#$]|[%@](?=[A-Za-z_])")
_ALWAYS_GIVEN = ("target", "wave_size")


class SourceCode(str):
    """Text that a notebook shows as it is, ready to be copied."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def regression_test(name: str, example: Example, before: Pipeline, after: Pipeline) -> SourceCode:
    if not name.isidentifier():
        raise AcovizError(f"{name!r} cannot be the name of a function")
    output = str(after.result(example.read())).splitlines()
    patterns = ["//! " + _SPECIAL_IN_PATTERNS.sub(r"\\\g<0>", _tidy(line)) for line in output if line.strip()]
    body = "\n".join([*map(_tidy, example.text.splitlines()), "", *patterns])
    settings = _needed_settings(example, before, after)
    keywords = [f"{key}={json.dumps(value) if isinstance(value, str) else value}," for key, value in settings.items()]
    opening = 'r"""' if "\\" in body else '"""'
    arguments = "\n".join([opening, body, '""",', f"pipeline={after!r},", *keywords])
    return SourceCode(f"def {name}():\n    acoviz.testing.expect(\n{indent(arguments, ' ' * 8)}\n    )\n")


def _tidy(line: str) -> str:
    return " ".join(line.split())


def _needed_settings(example: Example, *pipelines: Pipeline) -> dict[str, object]:
    """Without those that make no difference to either result."""

    def results(settings: dict[str, object]) -> list[str]:
        return list(map(str, results_of(Example(example.text, settings).read(), *pipelines)))

    needed = dict(example.settings)
    wanted = results(needed)
    for key in example.settings:
        fewer = {other: value for other, value in needed.items() if other != key}
        if key not in _ALWAYS_GIVEN and results(fewer) == wanted:
            needed = fewer
    return needed
