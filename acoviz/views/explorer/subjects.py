"""What can be explored, and how each kind of thing becomes shaders."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from inspect import signature
from os import PathLike, fspath
from typing import Any

import acoviz
from acoviz.batch.sources import programs_of
from acoviz.compilers import as_program, compile
from acoviz.dataflow import Trace
from acoviz.errors import AcovizError
from acoviz.ir import Program
from acoviz.syntax.loading import Reading
from acoviz.views.explorer.scene import Scene, checked_scene
from acoviz.views.explorer.shader import Shader

_ACCEPTED = "It takes a program, a trace, a report of check, a before/after pair, a list of those, or a file's path."


def _shader_of(subject: Any) -> Shader:
    subject = as_program(subject)
    if isinstance(subject, Program):
        return Shader(subject)
    if isinstance(subject, Trace):
        return Shader(subject.program, [Scene(subject)])
    if hasattr(subject, "example") and hasattr(subject, "replay"):
        return _shader_of(subject.replay())
    if isinstance(getattr(subject, "before", None), Trace) and isinstance(getattr(subject, "after", None), Trace):
        start, title = getattr(subject, "first_difference", None), getattr(subject, "title", "")
        return Shader.of_pair(subject.before, subject.after, start, title)
    if hasattr(subject, "findings") and isinstance(getattr(subject, "trace", None), Trace):
        return Shader(subject.trace.program, [checked_scene(subject)])
    raise AcovizError(f"cannot explore {type(subject).__name__}", hint=_ACCEPTED)


def _read(source: str | PathLike[str], **reading: Any) -> Any:
    if unknown := reading.keys() - {"name", "index", *Reading.__annotations__, *signature(compile).parameters}:
        raise AcovizError(f"explore has no {min(unknown)}=", hint="It takes line=, step= and the keywords of load.")
    if isinstance(source, str) and "\n" in source:
        return acoviz.parse(source, **reading)
    name, index = reading.pop("name", None), reading.pop("index", None)
    return programs_of(fspath(source), reading, name, index)


def shaders_of(subject: Any, after: Trace | None = None, **reading: Any) -> list[Shader]:
    """`reading` has the keywords of `load`, for a path or a text."""
    if isinstance(subject, str | PathLike):
        subject = _read(subject, **reading)
    elif reading:
        raise AcovizError(f"{next(iter(reading))}= applies only to a path or a text", hint="Give it to load or parse.")
    if after is not None:
        if not isinstance(subject, Trace) or not isinstance(after, Trace):
            raise AcovizError("two things to compare must both be traces", hint="Get each from acoviz.run.")
        return [Shader.of_pair(subject, after)]
    if isinstance(subject, Mapping):
        subject = subject.values()
    is_many = isinstance(subject, Iterable) and not any(
        hasattr(subject, field) for field in ("findings", "after", "opcode")
    )
    if shaders := [_shader_of(each) for each in (subject if is_many else [subject])]:
        return shaders
    raise AcovizError("there is nothing to explore: the list is empty", hint=_ACCEPTED)
