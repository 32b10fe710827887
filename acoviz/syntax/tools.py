"""Runs LLVM's programs, for what acoviz does not read by itself. No shell is involved."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from acoviz.errors import ReadError
from acoviz.syntax.limits import TOOL_MEMORY, TOOL_SECONDS


def find_tool(name: str) -> str | None:
    """The newest version on PATH. The plain name may be older than `name-22`, or, with ROCm, newer."""
    found: dict[str, str] = {}
    for folder in filter(None, os.get_exec_path()):
        for path in Path(folder).glob(f"{name}*"):
            if (match := re.fullmatch(rf"{name}(?:-(\d+))?(?:\.exe)?", path.name)) and os.access(path, os.X_OK):
                found.setdefault(match[1] or "", str(path))
    if len(found) < 2:
        return next(iter(found.values()), None)
    return found[max(found, key=lambda suffix: int(suffix) if suffix else _version(found[""]))]


def _version(tool: str) -> int:
    with suppress(ReadError):
        if found := re.search(r"LLVM version (\d+)", run_tool([tool, "--version"], b"", "").stdout):
            return int(found[1])
    return 0


def run_tool(command: Sequence[str], data: bytes, file: str) -> subprocess.CompletedProcess[str]:
    """Raises ReadError unless the program ends by itself. It may still have refused the input."""
    name, pipe = Path(command[0]).name, subprocess.PIPE
    try:
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
    except OSError as error:
        raise ReadError(f"cannot run {name}: {error.strerror}", file=file) from None
    with process:
        try:
            if sys.platform == "linux":
                import resource

                with suppress(OSError):  # it may have ended already
                    resource.prlimit(process.pid, resource.RLIMIT_DATA, (TOOL_MEMORY, TOOL_MEMORY))
            output, errors = (each.decode(errors="replace") for each in process.communicate(data, TOOL_SECONDS))
        except subprocess.TimeoutExpired:
            raise ReadError(f"{name} did not finish in {TOOL_SECONDS} s", file=file) from None
        finally:
            process.kill()
    if process.returncode not in (0, 1):
        cause = "ran out of memory" if "out of memory" in errors or "bad_alloc" in errors else "crashed"
        hint = "The file may be damaged or too large, or need a newer LLVM."
        raise ReadError(f"{name} {cause} (status {process.returncode})", file=file, hint=hint)
    return subprocess.CompletedProcess(command, process.returncode, output, errors)
