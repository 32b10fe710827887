"""Runs `llvm-mc` on lines that each know where they came from."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from acoviz.errors import ReadError
from acoviz.ir import SourceLine
from acoviz.syntax.limits import ASSEMBLER_LIMITS
from acoviz.syntax.settings import Settings
from acoviz.syntax.tools import find_tool, run_tool

OWN_ERROR = "acoviz: "
"""Starts the message of an `.error` that was put in the text, to be raised only if the assembler gets there."""

_COMPLAINT = re.compile(r"^(.*?):(\d+):\d+: error: (.*)\n(.*)", re.MULTILINE)
_POSITION = re.compile(r"^<stdin>:(\d+):\d+: (error|note)", re.MULTILINE)
_NEEDS_A_SYMBOL = ("expected absolute expression", "unexpected token in '.rept'")
_NAME = r"(?<![\w.$\\])[A-Za-z_][\w.$]*+(?!\()"
_ASSIGNMENT = rf"\s*(?:\.(?:set|equ|equiv)\s+)?({_NAME})\s*[,=](?!=)([^;]*)"
_PAIR_BESIDE_A_BASE = r"global_(?:load\w*\s[^,]*,|(?:store|atomic)\w*)\s*v\[[^],]*:.*,\s*s\["
_MOST_NAMED = 12


class Line(NamedTuple):
    text: str
    number: int
    """In the user's file. A line of an included file has that of the `.include`."""
    inside: SourceLine | None = None
    """The file and line, if it was included."""


class Expansion(NamedTuple):
    text: str
    lines: tuple[int, ...]
    """For each of its lines, the line of the file that it came from: that of a macro's use, or of the `.rept`."""
    metadata: str = ""
    wave_size: int | None = None
    """If it assembles with one only."""


def raising(message: str) -> str:
    plain = re.sub(r'["\\]', "'", message)
    return f'.error "{OWN_ERROR}{plain}"'


def assemble(lines: Sequence[Line], settings: Settings, wave_size: int, reason: Line, *more: str) -> bytes:
    """What llvm-mc prints. `reason` is the directive that needs it."""
    options = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={settings.target.llvm_name}"]
    if len(settings.target.has.wave_sizes) > 1:
        options.append(f"-mattr=+wavefrontsize{wave_size}")
    if not (tool := find_tool("llvm-mc")):
        options += (f"--defsym={name}={value}" for name, value in settings.defsyms.items())
        hint = f"Install LLVM, or read the output of: {shlex.join(['llvm-mc', *options, settings.file or 'FILE'])}"
        message = f"{reason.text} needs llvm-mc, which is not on PATH"
        raise ReadError(message, file=settings.file, line=reason.number, hint=hint)
    text = "".join(f"{line.text}\n" for line in lines)
    command = [tool, *options, *more, "-o", "-"]
    done = run_tool(command, text.encode(errors="replace"), settings.file, ASSEMBLER_LIMITS, stop_at=b"error: ")
    if done.status:
        raise _complaint(done.messages, Path(tool).name, lines, reason, settings.file)
    return done.output


def _complaint(errors: str, tool: str, lines: Sequence[Line], reason: Line, file: str) -> ReadError:
    found = _COMPLAINT.search(errors)
    cause, text = (found[3], found[4]) if found else (errors.strip().split("\n")[0], "")
    position = _POSITION.search(errors, found.start() if found else 0)
    line = lines[min(int(position[1]), len(lines)) - 1] if position else reason
    hints = [f"That is in {line.inside.file}, line {line.inside.line}."] if line.inside else []
    if cause.startswith(OWN_ERROR):
        message, _, advice = cause.removeprefix(OWN_ERROR).partition(". ")
        return ReadError(message, file=file, line=line.number, hint=" ".join([*hints, advice]).strip())
    if cause.startswith(_NEEDS_A_SYMBOL) and (missing := _never_assigned(text, lines)):
        hints.append(f"It depends on {', '.join(missing[:_MOST_NAMED])}, which the text does not set.")
    if cause.startswith(_NEEDS_A_SYMBOL) or text.lstrip().startswith(".error"):
        hints.append("If the build defines symbols, pass them: --defsym NAME=VALUE, or defsyms= in Python.")
    if cause.startswith("invalid operand") and re.search(_PAIR_BESIDE_A_BASE, text):
        hints.append(
            "Beside a base in SGPRs the address is one VGPR. Older assemblers took a pair: name only its first."
        )
    if "not supported on this GPU" in cause:
        hints.append("Is the target the chip that it was written for?")
    message = f"{tool}, run to expand {reason.text}, says: {cause}"
    return ReadError(message, file=file, line=line.number, text=text, hint=" ".join(hints))


def _never_assigned(directive: str, lines: Sequence[Line]) -> list[str]:
    """The symbols that an expression depends on, through any others, and that no line gives a value."""
    sources: dict[str, list[str]] = {}
    for line in lines:
        if found := re.match(_ASSIGNMENT, line.text.partition("//")[0]):
            sources.setdefault(found[1], []).extend(re.findall(_NAME, found[2]))
    needed, work = set(), re.findall(_NAME, re.split(";|//", directive)[0])
    while work:
        if (name := work.pop()) not in needed:
            needed.add(name)
            work += sources.get(name, ())
    return sorted(needed - sources.keys())
