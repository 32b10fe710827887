"""One finding: its sentence above its lines, with a link from producer to consumer and the repair in place."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import wrap
from typing import TYPE_CHECKING, Literal, NamedTuple

from acoviz.ir import Instruction
from acoviz.isa.registers import RegisterMask
from acoviz.views.code.code_rows import CodeRow, RowKind, instruction_row, underlined
from acoviz.views.core.base import View
from acoviz.views.core.tokens import Token, highlight_text, plain
from acoviz.views.reports.lds_picture import lds_lines
from acoviz.wording import name_lines, shorten

if TYPE_CHECKING:
    from acoviz.checker import Finding, LineEdit

_MOST_STEPS = 8
_MOST_EDITS = 12
_TEXT_WIDTH = 110

Link = Literal["", "start", "join", "along", "end"]
_DRAWN = {"": "   ", "start": ",--", "join": "|--", "along": "|  ", "end": "`->"}


class LinkedRow(NamedTuple):
    link: Link
    code: CodeRow

    @property
    def drawn(self) -> str:
        return _DRAWN[self.link]


@dataclass(frozen=True, repr=False)
class FindingCard(View):
    template = "finding.html"

    severity: str
    rule: str
    message: str
    rows: Sequence[LinkedRow]
    advice: str
    details: Sequence[str] = ()
    """Where in the source code its instructions are from, and how soon it fails."""
    others: str = ""
    """For the example of a group: where the rest are."""
    picture: Sequence[Sequence[Token]] = ()
    """Of LDS, for a race."""

    @property
    def gutter_width(self) -> int:
        return max(len(row.code.line) for row in self.rows) + 2

    def excerpt(self) -> list[str]:
        width = self.gutter_width
        lines = [f"{row.code.gutter(width)}{row.drawn} {plain(row.code.tokens)}" for row in self.rows]
        return [*lines, *(f"  {each}" for each in (*map(plain, self.picture), *self.details)), f"  fix: {self.advice}"]

    def text(self) -> str:
        heading = f"{self.severity}: {self.message} [{self.rule}]"
        wrapped = wrap(heading, _TEXT_WIDTH, subsequent_indent="  ", break_on_hyphens=False)
        return "\n".join([*wrapped, *self.excerpt(), *[f"  {self.others}"] * bool(self.others)])


def finding_card(finding: Finding) -> FindingCard:
    stops = [*_way(finding), *_repair(finding), *_beyond(finding)]
    linked = [place for place, (is_linked, _) in enumerate(stops) if is_linked]
    rows, last_line, on_path = [], 0, {step.line for step in _way_there(finding)}
    for place, (is_linked, row) in enumerate(stops):
        link: Link = "along" if linked[0] < place <= linked[-1] else ""
        line = int(row.line or 0)
        if last_line and line and line not in (last_line, last_line + 1):
            goes_back = line < last_line and last_line in on_path
            rows.append(LinkedRow(link, _skip("... and back" if goes_back else "...")))
        if is_linked and len(linked) > 1:
            link = "start" if place == linked[0] else "end" if place == linked[-1] else "join"
        rows.append(LinkedRow(link, row))
        last_line = line or last_line
    message, details = shorten(finding.message, 1000), [*_origin(finding), *_exposure(finding)]
    advice = shorten(finding.advice, 4000) or "by hand, since no wait or nop can repair it"
    picture = list(lds_lines(finding.lds_map)) if finding.lds_map else []
    return FindingCard(finding.severity, finding.rule, message, _inserts_last(rows), advice, details, picture=picture)


def _exposure(finding: Finding) -> Iterator[str]:
    if finding.exposure:
        yield f"exposure{'' if finding.severity == 'error' else ', if it is a fault'}: {finding.exposure}"


def _origin(finding: Finding) -> Iterator[str]:
    """A compiler does not look into inline assembly, so a fault on either side of it is its author's to repair."""
    if finding.source:
        yield shorten(f"source: {finding.source}{f': {finding.source_text}' * bool(finding.source_text)}", 300)
    causes = () if finding.kind == "needless-wait" else finding.causes
    elsewhere = [cause for cause in causes if cause.source and cause.source != finding.source]
    for cause in elsewhere[:1]:
        which = f"the {cause.mnemonic} of " * cause.layout.shares_line
        yield shorten(f"{which}{cause.where} is from {cause.source}", 300)
    if inline := [each for each in (*causes, finding.instruction) if each.is_inline_assembly]:
        yield f"inline assembly: {name_lines(inline)}"


def _inserts_last(rows: list[LinkedRow]) -> list[LinkedRow]:
    """A new instruction stands by the line that it goes before, not by the one before the gap."""
    for place in reversed(range(len(rows) - 1)):
        for index in range(place, len(rows) - 1):
            here, following = rows[index : index + 2]
            if (
                here.link == "along"
                and here.code.kind == "added"
                and not here.code.line
                and following.code.kind == "gap"
            ):
                rows[index : index + 2] = following, here
    return rows


def _skip(text: str) -> CodeRow:
    return CodeRow("gap", "", (Token(text, "muted"),))


def _row(instruction: Instruction, marked: RegisterMask, kind: RowKind = "") -> CodeRow:
    return underlined(instruction_row(instruction, None, kind), marked)


def _way_there(finding: Finding) -> Sequence[Instruction]:
    """The path before the finding's own instruction."""
    places = [place for place, step in enumerate(finding.path) if place and step.id == finding.instruction.id]
    return finding.path[: places[-1] if places else -1]


def _beyond(finding: Finding) -> Iterator[tuple[bool, CodeRow]]:
    """A wait that is missing at a barrier may be for a read that comes after it."""
    if finding.path and finding.path[-1].id != finding.instruction.id:
        yield True, _row(finding.path[-1], finding.registers)


def _way(finding: Finding) -> Iterator[tuple[bool, CodeRow]]:
    """The causes, which the link touches, and the branches between them and the consumer."""
    causes, on_path = {cause.id for cause in finding.causes}, {step.id for step in _way_there(finding)}
    others = sorted((cause for cause in finding.causes if cause.id not in on_path), key=lambda cause: cause.line)
    steps = [*others, *_way_there(finding)]
    if len(steps) > _MOST_STEPS:
        steps[_MOST_STEPS // 2 : -_MOST_STEPS // 2] = []
    return ((step.id in causes, _row(step, finding.registers)) for step in steps)


def _repair(finding: Finding) -> Iterator[tuple[bool, CodeRow]]:
    """The consumer and the edits, by line. The link of a needless wait runs on to where the last edit puts it."""
    edits: dict[int, list[LineEdit]] = {}
    for edit in finding.edits[:_MOST_EDITS]:
        edits.setdefault(edit.at.id, []).append(edit)
    places = {edit.at.id: edit.at for edit in finding.edits[:_MOST_EDITS]} | {
        finding.instruction.id: finding.instruction
    }
    ordered = sorted(places.values(), key=lambda instruction: (instruction.line, instruction.id))
    consumer = ordered[-1] if finding.kind == "needless-wait" else finding.instruction
    for instruction in ordered:
        own = edits.get(instruction.id, [])
        inserts = [edit for edit in own if edit.action == "insert"]
        changes = [edit for edit in own if edit.action != "insert"]
        yield from ((False, _new(edit)) for edit in inserts if edit.line <= instruction.line)
        yield instruction is consumer, _row(instruction, finding.registers, "removed" if changes else "")
        yield from ((False, _new(edit)) for edit in changes if edit.text)
        yield from ((False, _new(edit)) for edit in inserts if edit.line > instruction.line)


def _new(edit: LineEdit) -> CodeRow:
    return CodeRow("added", str(edit.line) * (edit.action == "replace"), highlight_text(edit.text))
