"""Runs LLVM's programs, for what acoviz does not read by itself."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from acoviz.errors import ReadError
from acoviz.isa.targets import Target
from acoviz.processes import FinishedProcess, Limits, run_program
from acoviz.syntax.limits import TOOL_LIMITS


def find_tool(name: str) -> str | None:
    """The newest version on PATH. The plain name may be older than `name-22`, or, with ROCm, newer."""
    found = versions_on_path(name)
    if len(found) < 2:
        return next(iter(found.values()), None)
    return found[max(found, key=lambda suffix: int(suffix) if suffix else _version(found[""]))]


def versions_on_path(name: str) -> Mapping[str, str]:
    """Each program's path, by the number after its name."""
    return _versions_in(name, tuple(filter(None, os.get_exec_path())))


@lru_cache(maxsize=16)
def _versions_in(name: str, folders: tuple[str, ...]) -> Mapping[str, str]:
    found: dict[str, str] = {}
    versioned = re.compile(rf"{re.escape(name)}(?:-(\d+))?(?:\.exe)?")
    for folder in folders:
        for match in filter(None, map(versioned.fullmatch, _names_in(folder))):
            if os.access(path := Path(folder, match[0]), os.X_OK):
                found.setdefault(match[1] or "", str(path))
    return found


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208 - a Path for each of thousands of names takes ten times as long
    except OSError:
        return []


@lru_cache(maxsize=16)
def _version(tool: str) -> int:
    with suppress(ReadError):
        if found := re.search(r"LLVM version (\d+)", run_tool([tool, "--version"], b"", "").text):
            return int(found[1])
    return 0


def objdump(data: bytes, target: Target, file: str, *options: str, wave64: bool = False) -> str:
    """The disassembly of a code object."""
    if target.has.smem_offsets_in_words:  # the encodings from before GFX8
        hint = "Pass the assembly that it was made from, or a RADV log with ACO's IR."
        raise ReadError(f"LLVM cannot disassemble code for {target.generation} ({target})", file=file, hint=hint)
    if not (tool := find_tool("llvm-objdump")):
        hint = "Install LLVM or put ROCm's llvm/bin on PATH, or pass the assembly."
        raise ReadError("reading a code object needs llvm-objdump, which is not on PATH", file=file, hint=hint)
    features = ["--mattr=+wavefrontsize64"] if wave64 and target.has.wave32 else []
    chip = "--triple=amdgcn-amd-amdhsa", f"--mcpu={target.llvm_name}"  # the oldest objects name neither in their header
    done = run_tool([tool, "-d", *chip, *features, *options, "-"], data, file)
    if done.status or "not a recognized processor" in done.messages:
        hint = f"The file may be damaged, or this LLVM too old for {target}."
        raise ReadError(
            f"{tool} cannot disassemble it", file=file, text=done.messages.strip().split("\n")[0], hint=hint
        )
    return done.text


def run_tool(
    command: Sequence[str], data: bytes, file: str, limits: Limits = TOOL_LIMITS, stop_at: bytes = b""
) -> FinishedProcess:
    """Raises ReadError if the tool crashes. It may still have refused the input."""
    done = run_program(command, limits, ReadError, file, data=data, stop_at=stop_at)
    if done.status not in (0, 1) and not (stop_at and stop_at.decode() in done.messages):
        cause = "ran out of memory" if re.search("out of memory|bad_alloc", done.messages) else "crashed"
        hint = "The file may be damaged or too large, or need a newer LLVM."
        raise ReadError(f"{Path(command[0]).name} {cause} (status {done.status})", file=file, hint=hint)
    return done
