"""What every compiler is given and gives back, and how its complaints become an error."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from acoviz.errors import AcovizError
from acoviz.isa.targets import Target
from acoviz.processes import FinishedProcess, Limits, run_program

SECONDS = 120
"""The time limit of one run."""
_MOST_LINES = 12


class CompileError(AcovizError):
    """The compiler refused the source, or is not there. `line` is a line of the source."""


class Job(NamedTuple):
    code: str | bytes
    """Bytes are SPIR-V or LLVM bitcode."""
    file: str
    """What the source is called in messages. Its includes are looked for beside it."""
    language: str
    target: Target
    options: tuple[str, ...] = ()
    tool: str = ""
    """The compiler or driver that the user named."""
    wave_size: int | None = None
    wgp_mode: bool | None = None
    late_schedulers: bool = True
    """Whether ACO runs `schedule_vopd` and `schedule_ilp`."""

    @property
    def llvm_wave_size(self) -> int:
        """Unless it is told otherwise, LLVM takes wave32 on every chip that has it."""
        return 64 if "-mwavefrontsize64" in self.options else self.wave_size or min(self.target.has.wave_sizes)


class Output(NamedTuple):
    """Assembly or a RADV log, and what is known about it."""

    text: str
    compiler: str
    caveat: str = ""
    name: str = ""
    wave_size: int | None = None


def run(
    command: Sequence[str], file: str, *, data: bytes = b"", environment: Mapping[str, str] | None = None
) -> FinishedProcess:
    return run_program(command, Limits(SECONDS), CompileError, file, data=data, environment=environment)


def refusal(job: Job, name: str, messages: str, error_line: re.Pattern[str], hint: str = "") -> CompileError:
    """The compiler's first error, at its line, followed by the others.

    `error_line` has the groups `file`, `line` and `message`.
    """
    errors = list(error_line.finditer(messages))
    if not errors:
        return CompileError(f"{name} failed", file=job.file, hint="\n".join(filter(None, [last_lines(messages), hint])))
    first, *others = errors
    file, line = first["file"] or job.file, int(first["line"] or 0)
    lines = job.code.split("\n") if isinstance(job.code, str) and file == job.file else []
    more = []
    for each in others[:_MOST_LINES]:
        place = f"{each['file'] or job.file}:{each['line']}: " if each["line"] else ""
        more.append(place + each["message"].strip())
    text = lines[line - 1] if 0 < line <= len(lines) else ""
    hint = "\n".join(filter(None, [*more, hint]))
    return CompileError(first["message"].strip(), file=file, line=line, text=text, hint=hint)


def last_lines(messages: str) -> str:
    return "\n".join(line[:300] for line in messages.strip().splitlines()[-_MOST_LINES:])
