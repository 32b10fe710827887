"""The words after a magic's name, in any order.

A setting may be written as in Python (`target="gfx1100"`) or as on the command line (`--target gfx1100`), since error
messages suggest both.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from acoviz.compilers.languages import GLSL_STAGES
from acoviz.errors import AcovizError, TargetError, whole_number
from acoviz.isa.targets import find_target
from acoviz.passes.pipeline import PASSES

_SHORT_FORMS = {
    **{f"wave{size}": f"wave_size={size}" for size in (32, 64)},
    **dict.fromkeys(("wgp", "--wgp-mode"), "wgp_mode=true"),
    **dict.fromkeys(("cu", "--cu-mode"), "wgp_mode=false"),
    **{stage: f"language={stage}" for stage in GLSL_STAGES},
}
_NUMBERS = ("wave_size", "workgroup_size", "lds_size", "index")
_SETTINGS = (*_NUMBERS, "wgp_mode", "stage", "name", "language", "compiler", "options", "include_dirs", "defsyms")
_FLAGS = {
    "-t": "target",
    **dict.fromkeys(("-I", "--include-dir"), "include_dirs"),
    "--defsym": "defsyms",
    "--compile-option": "options",
}
"""Those of the command line that are not named as their keywords."""
_PASSES = {name.lower(): name for name in PASSES}
_OPTIONS_WITH_A_VALUE = ("-mllvm", "-Xclang", "-include", "-isystem", "-D", "-U", "--target-env")
_HINT = (
    "Give one target, and any of: wave32, wave64, wgp, cu, a setting such as workgroup_size=256, a compiler's option "
    f"such as -O1, `as NAME`, and the passes {', '.join(PASSES)}."
)


@dataclass
class FirstLine:
    reading: dict[str, Any] = field(default_factory=dict)
    """Keywords of `parse` and `compile`."""
    passes: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)
    """For the compiler."""
    compiler: str = ""
    language: str = ""
    variable: str = ""
    """The name that the result is to be stored under."""

    def set(self, name: str, value: str) -> None:
        if name == "options":
            self.options += value.split()
        elif name == "include_dirs":
            self.reading.setdefault(name, []).append(value)
        elif name == "defsyms":
            symbol, _, number = value.partition("=")
            if not number:
                raise AcovizError(f"cannot read the symbol {value!r}", hint="In a cell, write --defsym NAME=VALUE.")
            self.reading.setdefault(name, {})[symbol] = number
        elif name in ("compiler", "language"):
            setattr(self, name, value)
        elif name == "wgp_mode" and value.lower() not in ("true", "false"):
            raise AcovizError(f"wgp_mode is {value!r}", hint="It must be True or False.")
        elif name == "wgp_mode":
            self.reading[name] = value.lower() == "true"
        else:
            self.reading[name] = whole_number(value, f"a number for {name}") if name in _NUMBERS else value


def read_first_line(line: str) -> FirstLine:
    try:
        words = iter([word.removesuffix(",") if "=" in word else word for word in shlex.split(line)])
    except ValueError as error:
        raise AcovizError(f"cannot read the magic's line: {str(error).lower()}", text=line) from None
    said, targets = FirstLine(), []
    for word in words:
        name, equals, value = re.sub(r"^-I(?=.)", "-I=", _SHORT_FORMS.get(word.lower(), word)).partition("=")
        setting = _FLAGS.get(name) or name.removeprefix("--").replace("-", "_")
        if setting in ("target", *_SETTINGS) and (equals or word.startswith("-")):
            value = value or _value_of(word, words)
            if setting == "target":
                targets.append(value)
            else:
                said.set(setting, value)
        elif word == "as":
            said.variable = _value_of(word, words)
        elif word.lower() in _PASSES:
            said.passes.append(_PASSES[word.lower()])
        elif word.startswith("-"):
            said.options += [word, _value_of(word, words)] if word in _OPTIONS_WITH_A_VALUE else [word]
        else:
            targets.append(word)
    if len(targets) > 1 or any("=" in word for word in targets):
        stray = [word for word in targets if not _is_target(word)] or targets
        raise AcovizError(f"cannot read {' '.join(stray)!r}", hint=_HINT)
    if said.variable and not said.variable.isidentifier():
        raise AcovizError(f"{said.variable!r} cannot be the name of a variable")
    if targets:
        said.reading["target"] = targets[0]
    return said


def _value_of(word: str, words: Iterator[str]) -> str:
    if (value := next(words, None)) is None:
        raise AcovizError(f"something must follow {word}", hint=_HINT)
    return value


def _is_target(word: str) -> bool:
    try:
        return bool(find_target(word))
    except TargetError:
        return False
