"""Runs another program, such as a compiler or an assembler: with no shell, and within limits."""

from __future__ import annotations

import os
import signal
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from acoviz.errors import AcovizError

_SECONDS_BETWEEN_LOOKS = 0.25


class Limits(NamedTuple):
    seconds: float
    output: int = 1 << 30
    """In bytes, as is `memory`."""
    memory: int | None = None
    """It holds on Linux only."""


class FinishedProcess(NamedTuple):
    status: int
    output: bytes
    messages: str
    """Its standard error."""

    @property
    def text(self) -> str:
        return self.output.decode(errors="replace")


def run_program(
    command: Sequence[str],
    limits: Limits,
    failure: type[AcovizError],
    file: str,
    *,
    data: bytes = b"",
    environment: Mapping[str, str] | None = None,
    stop_at: bytes = b"",
) -> FinishedProcess:
    """Raises `failure`, about `file`, if it cannot start or passes a limit. It may still have refused its input.

    An assembler goes on after an error, perhaps for ever. It is stopped soon after its messages have `stop_at`.
    """
    from subprocess import PIPE, Popen, TimeoutExpired  # every command loads this module, and few run a program
    from tempfile import TemporaryFile

    name, deadline = Path(command[0]).name, time.monotonic() + limits.seconds
    with TemporaryFile() as given:
        given.write(data)
        given.seek(0)
        try:
            # A session of its own, since a compiler starts further programs that must stop with it.
            child = Popen(command, stdin=given, stdout=PIPE, stderr=PIPE, env=environment, start_new_session=True)
        except (OSError, ValueError) as error:
            raise failure(f"cannot run {command[0]}: {getattr(error, 'strerror', error)}", file=file) from None
    with child:
        try:
            _limit_memory(child.pid, limits.memory)
            while time.monotonic() < deadline:
                try:
                    output, messages = child.communicate(timeout=_SECONDS_BETWEEN_LOOKS)
                    return FinishedProcess(child.returncode, output, messages.decode(errors="replace"))
                except TimeoutExpired as running:
                    messages = running.stderr or b""
                    if stop_at and stop_at in messages:
                        return FinishedProcess(1, b"", messages.decode(errors="replace"))
                    if len(running.output or b"") + len(messages) > limits.output:
                        raise failure(f"{name} printed more than {limits.output >> 20:,} MiB", file=file) from None
            raise failure(f"{name} did not finish in {limits.seconds} s", file=file)
        finally:
            if child.returncode is None:
                with suppress(OSError, AttributeError):  # Windows has no process groups
                    os.killpg(child.pid, signal.SIGKILL)
                child.kill()


def _limit_memory(pid: int, most: int | None) -> None:
    if most and sys.platform == "linux":
        import resource

        with suppress(OSError):  # it may have ended already
            resource.prlimit(pid, resource.RLIMIT_DATA, (most, most))
