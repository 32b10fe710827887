"""A program as the text that the editor holds: where its instructions stand in it, and the way back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import acoviz
from acoviz.checker.reports.findings import LineEdit
from acoviz.errors import AcovizError, ReadError
from acoviz.ir import Instruction, Layout, Program
from acoviz.isa.opcodes import known_names
from acoviz.isa.targets import find_target
from acoviz.syntax.mistakes import NoMnemonic
from acoviz.syntax.piece import with_layouts
from acoviz.views.explorer.labels import with_labels
from acoviz.views.explorer.matching import unchanged

_SAID_AROUND_THE_TEXT = ("name", "file", "entry", "shader_stage", "part")
_MAY_BE_IN_THE_TEXT = ("xnack", "memory_ordered", "tgsplit", "lds_size", "declared")
"""A code object has these in its metadata, which its disassembly lacks."""


class ProgramText:
    def __init__(self, program: Program):
        self.program = with_labels(program)
        self.text = str(self.program)

    @cached_property
    def _offsets(self) -> dict[int, int]:
        """Where each instruction's text starts, by id."""
        offsets, position = {}, len(self.program.header)
        for block in self.program.blocks:
            position += len(block.header)
            for instruction in block.instructions:
                layout = instruction.layout
                offsets[instruction.id] = position = position + len(layout.above) + len(layout.indent)
                position += len(instruction.text) + len(layout.trailer)
            position += len(block.footer)
        return offsets

    @cached_property
    def first_line(self) -> int:
        """The line of its file at which the text starts."""
        first = self.program.instructions[0]
        return max(first.line - self.text.count("\n", 0, self._offsets[first.id]), 1)

    def line_numbers(self) -> list[int]:
        """The number that the listing gives each line of the text, or 0.

        They do not simply count up if passes or macros have added instructions, or `strip` has removed some.
        """
        numbers, row, counted = {}, 0, 0
        for instruction in self.program.instructions:
            row += self.text.count("\n", counted, counted := self._offsets[instruction.id])
            numbers[row] = 0 if instruction.inserted_by else instruction.line
        rows = range(self.text.count("\n") + 1)
        if all(number == self.first_line + row for row, number in numbers.items()):
            return [self.first_line + row for row in rows]
        return [numbers.get(row, 0) for row in rows]

    def with_edits(self, edits: Sequence[LineEdit]) -> str:
        """The text after a finding's edits. Labels and comments stay."""
        changes = []
        for edit in edits:
            if edit.at.id not in self._offsets:
                raise AcovizError("this edit builds on an earlier repair", hint="Apply that one first.")
            block, position = self.program.places[edit.at.id]
            at = self.program.blocks[block].instructions[position]  # `edit.at` may be its repaired form
            start, layout = self._offsets[edit.at.id], at.layout
            stop = start + len(at.text)
            indent = layout.indent if not layout.indent.strip() else "\t"
            if edit.action != "insert":
                changes.append((start, stop, edit.text))
            elif edit.line > edit.at.line:
                stop += len(layout.trailer.rstrip("\r\n"))
                changes.append((stop, stop, f"\n{indent}{edit.text}"))
            else:
                changes.append((start, start, f"{edit.text}\n{indent}"))
        parts: list[str] = []
        done = 0
        for start, stop, new in sorted(changes, key=lambda change: change[:2]):
            parts += self.text[done:start], new
            done = stop
        return "".join([*parts, self.text[done:]])

    def read(self, text: str, target: str, wave_size: int) -> Program:
        """An edited text as a program, with all that was known about this one beyond its text."""
        original = self.program
        try:
            program = self._parsed(text, target, wave_size)
        except ReadError as error:
            if target == original.target.name or not self._reads_as_before(text):
                raise
            trouble = f"{target} cannot take this line, which {original.target.name} can: {error.message}"
            raise ReadError(trouble, line=error.line, hint="Change or delete it, or keep the target.") from error
        self._refuse_typos(program)
        bare = Program((), program.target, program.dialect, program.stage)
        unsaid = [name for name in _MAY_BE_IN_THE_TEXT if getattr(program, name) == getattr(bare, name)]
        kept = {name: getattr(original, name) for name in (*_SAID_AROUND_THE_TEXT, *unsaid)}
        program = replace(program, **kept, source_texts={**original.source_texts, **program.source_texts})
        return self._with_sources(program) if any(each.source for each in original.instructions) else program

    def _parsed(self, text: str, target: str, wave_size: int) -> Program:
        original = self.program
        known = {name: getattr(original, name) for name in {"workgroup_size", "wgp_mode"} - original.assumed}
        if not (original.target.has.wgp_mode and find_target(target).has.wgp_mode):
            known.pop("wgp_mode", None)
        return acoviz.parse("\n" * (self.first_line - 1) + text, target=target, wave_size=wave_size, **known)

    def _reads_as_before(self, text: str) -> bool:
        try:
            self._parsed(text, self.program.target.name, self.program.wave_size)
        except ReadError:
            return False
        return True

    def _refuse_typos(self, edited: Program) -> None:
        """The reader guesses at an opcode that it lacks, since a compiler may know more. One just typed is a slip."""
        old = {each.mnemonic for each in self.program.instructions}
        for each in edited.instructions:
            if not each.opcode.known and each.mnemonic not in old:
                slip = NoMnemonic(each.mnemonic, sorted({*old, *known_names()}))
                raise ReadError(str(slip), line=each.line, hint=slip.advice if "?" in slip.advice else "")

    def _with_sources(self, edited: Program) -> Program:
        """Lines of source code that the text does not show. A line that moved or changed is known by its comment."""
        comments = Counter(each.layout.trailer.strip() for each in self.program.instructions)
        by_comment = {each.layout.trailer.strip(): each for each in self.program.instructions}
        by_id = {new.id: old for old, new in unchanged(self.program, edited)}

        def layout_of(each: Instruction) -> Layout:
            comment = each.layout.trailer.strip()
            old = by_comment[comment] if comment and comments[comment] == 1 else by_id.get(each.id)
            return each.layout._replace(source=old.source) if old and not each.source else each.layout

        return with_layouts(edited, layout_of)
