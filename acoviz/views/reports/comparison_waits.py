"""Two versions of a program, cut down to their waits and to the instructions that waits are about."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from acoviz.alignment import stretches
from acoviz.dataflow import Trace
from acoviz.ir import Instruction, Program
from acoviz.ir.waits import count_waits, counts_of, is_filler
from acoviz.views.code.code_rows import CodeRow, RowKind, gap_row, instruction_row
from acoviz.views.code.side_by_side import BLANK, SideBySide
from acoviz.views.core.tokens import Token
from acoviz.views.core.window import Lines, program_of, select
from acoviz.wording import plural

_PAGE = 120


class _Landmark(NamedTuple):
    instruction: Instruction
    work_before: int
    """The other instructions since the last landmark. They show how much a wait lets overlap."""
    key: str


def _key(instruction: Instruction, program: Program) -> str:
    """Without registers, which any edit renumbers. A wait counts by its meaning, since chips encode it differently."""
    if (counts := counts_of(instruction, program.generation)) is not None:
        return str(sorted(counts.items()))
    return instruction.name + f" {instruction.imm}" * _is_wait(instruction)


def _is_wait(instruction: Instruction) -> bool:
    return instruction.opcode.is_counter_wait or instruction.name == "s_waitcnt_depctr"


def _landmarks(program: Program) -> Iterator[_Landmark]:
    work = 0
    for each in program.instructions:
        opcode = each.opcode
        is_memory = opcode.is_vmem or opcode.is_flat or opcode.is_smem or opcode.is_ds or opcode.is_export
        if _is_wait(each) or is_memory or each.targets or "barrier" in opcode.traits:
            yield _Landmark(each, work, _key(each, program))
            work = 0
        else:
            work += not (is_filler(each) or each.opcode.is_pseudo)


def _row(landmark: _Landmark | None, program: Program, kind: RowKind) -> CodeRow:
    if landmark is None:
        return BLANK
    row, source = instruction_row(landmark.instruction, program, kind), landmark.instruction.source
    if not source:
        return row
    # Half a page has no room for the usual remark, which quotes the source.
    return row._replace(tokens=(*row.tokens, Token(f"  ; source {source.line}", "muted")), remark="")


def _work(landmark: _Landmark | None) -> CodeRow:
    return gap_row(plural(landmark.work_before, "instruction")) if landmark and landmark.work_before else BLANK


class _Aligned(NamedTuple):
    old: _Landmark | None
    new: _Landmark | None
    matches: bool

    @property
    def differs(self) -> bool:
        """A wait with more or less work before it has moved, too."""
        if not (self.matches and self.old and self.new):
            return True
        return _is_wait(self.old.instruction) and self.old.work_before != self.new.work_before


def _aligned(old: Sequence[_Landmark], new: Sequence[_Landmark]) -> Iterator[_Aligned]:
    for (left, right), is_equal in stretches([each.key for each in old], [each.key for each in new]):
        pairs = zip_longest(old[left.start : left.stop], new[right.start : right.stop])
        yield from (_Aligned(*pair, is_equal) for pair in pairs)


def waits_diff(
    before: Program | Trace,
    after: Program | Trace,
    *,
    titles: tuple[str, str] = ("before", "after"),
    context: int = 4,
    lines: Lines = None,
) -> SideBySide:
    """`lines` are those of `before`."""
    old, new = program_of(before), program_of(after)
    aligned = list(_aligned(list(_landmarks(old)), list(_landmarks(new))))
    changed = [index for index, each in enumerate(aligned) if each.differs]
    notes = [f"Counter waits: {count_waits(old):,} {titles[0]}, {count_waits(new):,} {titles[1]}."]
    if not changed:
        return SideBySide(titles, [], [*notes, "The waits are the same, and stand in the same places."])
    if any(aligned[index].matches for index in changed):
        notes.append("~ marks a wait that kept its count and its order, but has more or less other work before it.")
    shown = {near for index in changed for near in range(index - context, index + context + 1)}
    start, stop, _ = select(old, lines, None, None, margin=0)
    places = {each.id: index for index, each in enumerate(old.instructions)}
    rows: list[tuple[CodeRow, CodeRow]] = []
    place = skipped = 0
    for index, each in enumerate(aligned):
        place = places[each.old.instruction.id] if each.old else place
        if not start <= place <= stop:
            continue
        if index not in shown:
            skipped += 1
            continue
        if len(rows) >= _PAGE and lines != "all":
            onwards = f" Go on with lines={each.old.instruction.line}." if each.old else ' See it with lines="all".'
            return SideBySide(titles, rows, [*notes, f"There is more.{onwards}"])
        rows += *_equal_part(skipped), *_rows(each, old, new)
        skipped = 0
    return SideBySide(titles, rows + _equal_part(skipped), notes)


def _equal_part(landmarks: int) -> list[tuple[CodeRow, CodeRow]]:
    row = gap_row(f"{plural(landmarks, 'wait, load or store', 'waits, loads and stores')} without a change")
    return [(row, row)] * bool(landmarks)


def _rows(each: _Aligned, old: Program, new: Program) -> Iterator[tuple[CodeRow, CodeRow]]:
    if (work := (_work(each.old), _work(each.new))) != (BLANK, BLANK):
        yield work
    same: RowKind = "changed" if each.differs else ""
    yield (
        _row(each.old, old, same if each.matches else "removed"),
        _row(each.new, new, same if each.matches else "added"),
    )
