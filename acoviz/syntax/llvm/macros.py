"""Expands `.macro`, `.rept`, `.if` and `.include` through `llvm-mc`, keeping track of the lines that were written."""

from __future__ import annotations

import re
import shlex
from pathlib import Path
from typing import NamedTuple

from acoviz.errors import ReadError
from acoviz.isa.targets import GFX10
from acoviz.syntax.limits import MOST_INSTRUCTIONS
from acoviz.syntax.llvm.reader import wave_size_shown
from acoviz.syntax.settings import Settings
from acoviz.syntax.tools import find_tool, run_tool

_OWN_POSITIONS = re.compile(r"^[ \t]*(?:\.(?:loc|file|amdgcn_target)\b|#).*", re.MULTILINE | re.IGNORECASE)
"""These would replace the line numbers that `-g` reports, or contradict the target."""
_POSITION = re.compile(r"\s*\.loc\s+\d+ (\d+)")
_ADDED = re.compile(r"\s*(?:\.file\b|\.no_dead_strip\b|\.Ltmp\d+:|$)")
_NUMBERED_TARGET = re.compile(r"branch\w* (\.Ltmp\d+)")
"""What becomes of a branch to `1b`."""
_DIRECTIVE = re.compile(r"^[ \t]*\.(?:macro|endm\w*|rept?|irpc?|endr)\b", re.MULTILINE | re.IGNORECASE)
"""llvm-mc finds the end of these only in lower case."""
_REPETITION = re.compile(
    r"^[ \t]*\.(?:(?P<end>endr)\b|rept?\b(?:[ \t]+(?P<count>[1-9]\d{,18})[ \t]*(?=$|;|//))?|irpc?\b)",
    re.MULTILINE | re.IGNORECASE,
)
_DEBUG_SECTIONS = re.compile(r"\s*\.section\s+\.debug_")
_SWITCH = re.compile(r"\s*\.(?:section|text)\b")
_COMPLAINT = re.compile(r"^(.*?):(\d+):\d+: error: (.*)\n(.*)", re.MULTILINE)
_CALLER = re.compile(r"^<stdin>:(\d+):", re.MULTILINE)


class Expansion(NamedTuple):
    text: str
    lines: tuple[int, ...]
    """For each of its lines, the line of the file that it came from: that of a macro's use, or of the `.rept`."""


def expand(code: str, directive: tuple[str, int], settings: Settings) -> Expansion:
    _check_repetitions(code, settings.file)
    options = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={settings.target}"]
    if settings.target.generation >= GFX10 and (settings.wave_size or wave_size_shown(code)) == 64:
        options.append("-mattr=+wavefrontsize64")
    if not (tool := find_tool("llvm-mc")):
        hint = f"Install LLVM, or read the output of: {shlex.join(['llvm-mc', *options, settings.file or 'FILE'])}"
        message = f"{directive[0]} needs llvm-mc, which is not on PATH"
        raise ReadError(message, file=settings.file, line=directive[1], hint=hint)
    command = [tool, *options, "-g", f"-I={Path(settings.file).parent}"]
    prepared = _DIRECTIVE.sub(lambda found: found[0].lower(), _OWN_POSITIONS.sub("", code))
    done = run_tool(command, prepared.encode(errors="replace"), settings.file)
    if done.returncode:
        found, caller = _COMPLAINT.search(done.stderr), _CALLER.search(done.stderr)
        cause, text = (found[3], found[4]) if found else (done.stderr.strip().split("\n")[0], "")
        message = f"{Path(tool).name}, run to expand {directive[0]}, says: {cause}"
        raise ReadError(message, file=settings.file, line=int(caller[1]) if caller else directive[1], text=text)
    return _traced(done.stdout, code.split("\n"))


def _check_repetitions(code: str, file: str) -> None:
    """Where plain numbers show that the result is too large, there is no need to wait for it."""
    times = [1]
    for found in _REPETITION.finditer(code):
        if found["end"]:
            times = times[:-1] or [1]
        else:
            times.append(times[-1] * int(found["count"] or 1))
        if times[-1] > MOST_INSTRUCTIONS:
            line = code.count("\n", 0, found.start()) + 1
            message = f"this repeats its lines more than {MOST_INSTRUCTIONS:,} times"
            raise ReadError(message, file=file, line=line, text=found[0])


def _traced(output: str, source: list[str]) -> Expansion:
    """Each instruction gets the comment of its line again, as that may silence a finding."""
    kept: list[str] = []
    lines: list[int] = []
    line, in_debug_section = 0, False
    targets = {f"{name}:" for name in _NUMBERED_TARGET.findall(output)}
    for text in output.split("\n"):
        if _SWITCH.match(text):
            in_debug_section = bool(_DEBUG_SECTIONS.match(text))
        if position := _POSITION.match(text):
            line = min(int(position[1]), len(source))
        elif text in targets:
            kept.append(text)
        elif not in_debug_section and not _ADDED.match(text):
            comment = re.search(r"(?:;|//).*", source[line - 1]) if line else None
            kept.append(f"{text}  {comment[0].rstrip()}" if comment else text)
            if line:
                lines += [line] * (len(kept) - len(lines))  # labels and directives go with the next instruction
            line = 0
    lines += [lines[-1] if lines else 1] * (len(kept) + 1 - len(lines))
    return Expansion("\n".join(kept) + "\n", tuple(lines))
