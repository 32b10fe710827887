"""The rows that listings and diffs are made of."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath
from textwrap import wrap
from typing import Literal, NamedTuple

from acoviz.dataflow import Reason, ReasonRole
from acoviz.ir import Instruction, Program
from acoviz.isa.registers import RegisterMask
from acoviz.views.code.heat import Warmth
from acoviz.views.core import palette
from acoviz.views.core.base import View
from acoviz.views.core.tokens import Token, highlight, plain
from acoviz.views.core.window import block_name
from acoviz.wording import plural, shorten

NOT_IN_LOG = "not-in-log"
"""The rule of the reason that marks a wait which the pass added to a disassembly."""

_MARKS = {"added": "+", "removed": "-", "changed": "~", "doubted": "!", "moved": ">"}
_MOST_REASONS = 4
_MOST_NEIGHBOURS = 6
_TEXT_WIDTH = 110
_REMARK_COLUMN = 60
_ORDINARY_KINDS = frozenset({"top-level", "uniform", "loop-header"})

RowKind = Literal["", "added", "removed", "changed", "moved", "doubted", "block", "gap"]


class CodeRow(NamedTuple):
    kind: RowKind
    line: str
    tokens: tuple[Token, ...]
    reasons: tuple[str, ...] = ()
    remark: str = ""
    """Beside the code: its line of source, that it is inline assembly, or its real registers."""
    warmth: Warmth | None = None

    @property
    def heat_colour(self) -> str:
        return palette.tint(palette.HEAT, round(0.08 + 0.52 * self.warmth.level, 2)) if self.warmth else ""

    def heat(self, width: int) -> str:
        return f"{self.warmth.words if self.warmth else '':>{width}}"

    @property
    def mark(self) -> str:
        return _MARKS.get(self.kind, " ")

    def gutter(self, width: int) -> str:
        return f"{self.line:>{width}} {self.mark} "


def is_alarming(reason: Reason) -> bool:
    return reason.role in (ReasonRole.DOUBT, ReasonRole.FAULT)


def sentences(reasons: Iterable[Reason]) -> tuple[str, ...]:
    """Bounded, with doubts and faults first."""
    ordered = sorted(reasons, key=lambda reason: not is_alarming(reason))
    said = [shorten(words, 600) for words in dict.fromkeys(map(str, ordered))]
    if len(said) <= _MOST_REASONS + 1:
        return tuple(said)
    return (*said[:_MOST_REASONS], f"… and {plural(len(said) - _MOST_REASONS, 'more reason')}: see .why().")


def instruction_row(
    instruction: Instruction, program: Program | None, kind: RowKind = "", reasons: Sequence[Reason] = ()
) -> CodeRow:
    if kind == "added" and any(reason.role is ReasonRole.DOUBT for reason in reasons):
        kind = "doubted"
    line = "" if instruction.inserted_by else str(instruction.line)
    return CodeRow(kind, line, highlight(instruction, program), sentences(reasons), remark_on(instruction, program))


def remark_on(instruction: Instruction, program: Program | None, before: Instruction | None = None) -> str:
    """What the text of an instruction does not show. A source line that it shares with `before` is left out."""
    if instruction.inserted_by:
        return ""
    parts = ["inline assembly"] * instruction.is_inline_assembly + ["not decoded"] * instruction.is_gap
    source = instruction.source
    if source and not (before and before.source == source):
        lines = _lines_of(program.source_texts.get(source.file, "")) if program else []
        code = lines[source.line - 1].strip() if 0 < source.line <= len(lines) else ""
        parts.append(f"{shorten(PurePath(source.file).name, 40)}:{source.line}  {shorten(code, 50)}".rstrip())
    return " · ".join(parts)


@lru_cache(maxsize=8)
def _lines_of(text: str) -> list[str]:
    return text.split("\n")


def underlined(row: CodeRow, registers: RegisterMask) -> CodeRow:
    tokens = (t._replace(style=f"{t.style} involved") if t.registers & registers else t for t in row.tokens)
    return row._replace(tokens=tuple(tokens))


def gap_row(text: str) -> CodeRow:
    return CodeRow("gap", "", (Token(f"… {text}", "muted"),))


def edge_kind(program: Program, source: int, target: int) -> Literal["", "linear", "logical"]:
    """Empty for an edge that is in both graphs."""
    block = program.blocks[target]
    if source not in block.linear_preds:
        return "logical"
    return "" if source in block.logical_preds else "linear"


def describe_edge(program: Program, source: int, target: int) -> str:
    """` (linear, back edge)`, or nothing for an ordinary edge."""
    back = "back edge" * ((source, target) in program.flow.back_edges)
    words = ", ".join(filter(None, [edge_kind(program, source, target), back]))
    return f" ({words})" if words else ""


def block_kinds(program: Program, block: int) -> list[str]:
    """The kinds that tell something about a block's place in the graph."""
    heads_loop = any((pred, block) in program.flow.back_edges for pred in program.flow.preds[block])
    return ["loop header"] * heads_loop + sorted(program.blocks[block].kinds - _ORDINARY_KINDS)


def block_row(program: Program, block: int, *, continued: bool = False) -> CodeRow:
    preds = program.flow.preds[block]
    sources = [block_name(program, pred) + describe_edge(program, pred, block) for pred in preds[:_MOST_NEIGHBOURS]]
    sources += [f"{len(preds) - _MOST_NEIGHBOURS} more"] * (len(preds) > _MOST_NEIGHBOURS)
    parts = ["continued"] * continued + block_kinds(program, block) + [f"from {', '.join(sources)}"] * bool(preds)
    detail = [Token(f"  {shorten(' · '.join(parts), 200)}", "muted")] if parts else []
    return CodeRow("block", "", (Token(f"{block_name(program, block)}:", "strong"), *detail))


@dataclass(frozen=True, repr=False)
class Code(View):
    """Rows of code under a heading."""

    template = "code.html"

    rows: Sequence[CodeRow]
    title: str = ""
    heading: Sequence[str] = ()
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()

    @property
    def gutter_width(self) -> int:
        return max((len(row.line) for row in self.rows), default=0) + 1

    @property
    def heat_width(self) -> int:
        return max((len(row.warmth.words) for row in self.rows if row.warmth), default=0)

    def text(self) -> str:
        width, heat = self.gutter_width, self.heat_width
        indent = " " * (heat + width + 7)
        lines = [*filter(None, [self.title]), *self.heading, *self.warnings]
        for row in self.rows:
            code = ("" if row.kind == "block" else row.heat(heat) + row.gutter(width)) + plain(row.tokens)
            lines.append(f"{code:<{_REMARK_COLUMN}}  // {row.remark}" if row.remark else code)
            for reason in row.reasons:
                lines += wrap(reason, _TEXT_WIDTH, initial_indent=f"{indent}; ", subsequent_indent=f"{indent};   ")
        return "\n".join([*lines, *self.notes])
