"""Sorts the lines of one function into labels, instructions and the text around them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from acoviz.errors import ReadError
from acoviz.ir import Instruction, Layout
from acoviz.syntax.llvm.expressions import SYMBOL
from acoviz.syntax.llvm.instructions import InstructionReader

_LABEL = re.compile(
    rf'\s*(?:({SYMBOL}|\d+|"[^"]*")\s*:(?!:|\s+(?:file format |R_AMDGPU_))|(?:[0-9a-fA-F]+ )?<(.+)>:(?=\s*$))'
)
_MARKER = re.compile(r"\.L(?:tmp|func_|post_)", re.IGNORECASE)
"""Labels that compilers put in the middle of a block."""
_NOT_CODE = re.compile(
    rf"{SYMBOL}\s*=|Disassembly of section|.*:\s+(?:file format |R_AMDGPU_)|\[\d+\] [0-9a-f]{{8}}|disasm:",
    re.IGNORECASE,
)
_REPEAT = re.compile(r"\(then repeated (\d{1,4}) times\)", re.IGNORECASE)
_RAW_DATA = (".long", ".int", ".word", ".short", ".byte", ".quad", ".inst", ".4byte")
_HINT = "Expected AMD GPU assembly, such as `v_add_f32 v0, v1, v2`."
ENDS_FLOW = frozenset({"jump", "end", "indirect_jump"})


@dataclass
class Label:
    name: str
    line: int
    position: int
    """Of the instruction after it."""
    text: str
    """From the end of the instruction or label before it to its own end."""


@dataclass
class Lines:
    instructions: list[Instruction] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    footer: str = ""
    gaps: set[int] = field(default_factory=set)
    """The positions before which the text has code that it does not show as instructions."""


def read_lines(text: str, reader: InstructionReader, file: str, first_line: int) -> Lines:
    """`text` has its block comments and metadata blanked out."""
    found = Lines()
    code, read, reassigned = found.instructions, reader.read, reader.symbols.reassigned_at
    above: list[str] = []
    plain = Layout()
    new = tuple.__new__
    lines = text.split("\n")
    last = first_line + len(lines) - 1
    for number, line in enumerate(lines, first_line):
        end = "\n" if number < last else ""
        body = line.partition(";")[0]
        if "//" in body:
            body = body.partition("//")[0]
        body = body.strip()
        if body[:5] == ".loc\t":
            above.append(line + end)
            continue
        while ":" in body[:256].partition(" ")[0] or body[-1:] == ":" or " :" in body:
            if not (label := _LABEL.match(line)):
                break
            name, line = label[1] or label[2], line[label.end() :]
            body = line.partition(";")[0].partition("//")[0].strip()
            above.append(label[0] if body else label[0] + line + end)
            if not _MARKER.match(name):
                found.labels.append(Label(name.strip('"'), number, len(code), "".join(above)))
                above = []
            if not body:
                line = end = ""
        if body[:2] not in ("v_", "s_") or "=" in body:
            if not body or body[0] in ".#(" or _NOT_CODE.match(body):
                if number in reassigned:
                    reader.forget_values()
                if (repeat := _REPEAT.fullmatch(body)) and code:
                    _repeat(code, int(repeat[1]), number, "".join(above) + line + end)
                    above = []
                    continue
                if body and (body[0] == "(" or body.lower().startswith(_RAW_DATA)):
                    _note_gap(found, reader, body, number, file)
                above.append(line + end)
                continue
        if len(line) == len(body) + 1 and line[0] == "\t" and end and not above:
            layout = plain
        else:
            start = line.index(body)
            layout = new(Layout, ("".join(above), line[:start], line[start + len(body) :] + end))
            above = []
        try:
            code.append(read(body, len(code), number, layout))
        except ValueError as error:
            raise ReadError(str(error), file=file, line=number, text=line, hint=_HINT) from None
    found.footer = "".join(above)
    return found


def _repeat(code: list[Instruction], times: int, line: int, text: str) -> None:
    """RADV's shorthand for equal instructions. What a pass inserted since has no encoding, and is not what is meant."""
    model = next((each for each in code[:-9:-1] if ";" in each.layout.trailer), code[-1])
    for left in reversed(range(times)):
        code.append(model._replace(id=len(code), line=line, text="", layout=Layout("", "", "" if left else text)))


def _note_gap(found: Lines, reader: InstructionReader, body: str, line: int, file: str) -> None:
    if body[0] == "(" and not body.lower().startswith("(invalid instruction)"):
        raise ReadError(f"{body[:40]!r} is not an instruction", file=file, line=line, text=body, hint=_HINT)
    code = found.instructions
    if code and len(code) not in found.gaps and ENDS_FLOW.isdisjoint(code[-1].opcode.traits):
        reader.notes.append(f"line {line}: code that is given only by its encoding is left out")
    found.gaps.add(len(code))
