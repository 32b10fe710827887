"""One pass's listing: its index, and its rows in chunks."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from operator import attrgetter

from acoviz.dataflow import Edit, PassTrace
from acoviz.ir import Instruction
from acoviz.isa.opcodes import Opcode
from acoviz.isa.registers import registers_in
from acoviz.views.explorer.encoding import Data, as_differences, source_place
from acoviz.views.explorer.panes.meanings import title_of
from acoviz.views.explorer.panes.row_notes import is_nop
from acoviz.views.explorer.panes.rows import Absent, Row
from acoviz.views.explorer.scene import Scene, rules_of


class PassListing:
    """The rows of one pass, and which step is at which. Steps count from 0 in the pass."""

    def __init__(self, scene: Scene, record: PassTrace, rows: Sequence[Row], differing: Sequence[range] = ()):
        self._scene = scene
        self.record = record
        self.rows = rows
        self.differing = differing
        self.ids = [row.id if isinstance(row, Instruction) else -1 for row in rows]

    @cached_property
    def _block_rows(self) -> list[int]:
        return [index for index, row in enumerate(self.rows) if isinstance(row, int)]

    @cached_property
    def lines(self) -> list[int]:
        """By row. It is 0 for a heading, and for what a pass inserted."""
        return [row.line if isinstance(row, Instruction) and not row.inserted_by else 0 for row in self.rows]

    @cached_property
    def step_rows(self) -> list[int]:
        row_of = dict(zip(self.ids, range(len(self.ids)), strict=True))
        rows: list[int] = []
        for visit in self.record.visits:
            if self.record.analysis.joins:
                rows.append(self._block_rows[visit.block])
            rows += [row_of[instruction.id] for instruction in visit.code]
        return rows

    @cached_property
    def _edits(self) -> dict[int, list[tuple[int, Edit]]]:
        by_instruction: dict[int, list[tuple[int, Edit]]] = {}
        for step, edit in self.record.edits():
            by_instruction.setdefault(edit.instruction.id, []).append((step, edit))
        return by_instruction

    @cached_property
    def rule_steps(self) -> dict[str, list[int]]:
        """The steps at which each rule did, noted or found something, or is what a nop of the input is for."""
        scene, record = self._scene, self.record
        named = [(step, reason.rule) for step, edit in record.edits() for reason in edit.reasons]
        for step in self._steps_with(is_nop) if rules_of(record) else ():
            if isinstance(row := self.rows[self.step_rows[step]], Instruction) and is_nop(row.opcode):
                named += ((step, reason.rule) for reason in scene.explain(record, row) if reason.causes)
        first = scene.firsts[scene.trace.passes.index(record)]
        for step, finding in zip(scene.finding_steps, scene.findings or (), strict=True):
            if 0 <= step - first < record.step_count:
                named.append((step - first, finding.rule))
        steps: dict[str, list[int]] = {}
        for step, rule in sorted(set(named)):
            steps.setdefault(rule, []).append(step)
        return steps

    @cached_property
    def register_steps(self) -> dict[int, list[int]]:
        """The steps whose instruction reads or writes each register, named or not: a branch reads scc."""
        steps: dict[int, list[int]] = {}
        for step, index in enumerate(self.step_rows):
            if isinstance(row := self.rows[index], Instruction):
                for register in registers_in(row.reads | row.writes):
                    steps.setdefault(register, []).append(step)
        return steps

    def line_steps(self, line: int) -> list[int]:
        return [step for step, row in enumerate(self.step_rows) if self.lines[row] == line]

    def step_lines(self) -> Iterator[int]:
        """A join, or an inserted instruction, has the line that follows it."""
        numbered = [row for row, line in enumerate(self.lines) if line]
        for row in self.step_rows:
            yield self.lines[numbered[min(bisect_left(numbered, row), len(numbered) - 1)]] if numbered else 0

    def step_rounds(self) -> Iterator[int]:
        for visit in self.record.visits:
            yield from [visit.round] * (self.record.analysis.joins + len(visit.code))

    def steps_near(self, rows: Iterable[int], rounds: Iterable[int]) -> Iterator[int]:
        """The step at each row in each round. A row that no step is at stands for the next."""
        steps: dict[int, list[int]] = {}
        for step, row in enumerate(self.step_rows):
            steps.setdefault(row, []).append(step)
        visited = sorted(steps)
        for row, turn in zip(rows, rounds, strict=True):
            yield steps[visited[min(bisect_left(visited, row), len(visited) - 1)]][:turn][-1] if visited else 0

    def _steps_with(self, is_wanted: Callable[[Opcode], bool]) -> list[int]:
        """The steps that visit such an instruction or insert one."""
        rows = {index for index, row in enumerate(self.rows) if isinstance(row, Instruction) and is_wanted(row.opcode)}
        visiting = (step for step, index in enumerate(self.step_rows) if index in rows)
        edits = self.record.edits()
        inserting = (step for step, edit in edits if edit.action == "insert" and is_wanted(edit.instruction.opcode))
        return sorted({*visiting, *inserting})

    def index(self) -> Data:
        visits = [v for v in self.record.visits if v.code or self.record.analysis.joins]
        columns = {
            "ids": self.ids,
            "lines": self.lines,
            "blockRows": self._block_rows,
            "stepRows": self.step_rows,
            "visitSteps": [visit.first_step for visit in visits],
            "visitBlocks": [visit.block for visit in visits],
            "editSteps": sorted({step for step, edit in self.record.edits() if edit.action != "note"}),
            "waitSteps": self._steps_with(attrgetter("is_counter_wait")),
            "nopSteps": self._steps_with(is_nop),
            "differenceRows": self.difference_rows,
        }
        return {
            **{name: as_differences(numbers) for name, numbers in columns.items()},
            "visitRounds": [visit.round for visit in visits],
        }

    @cached_property
    def difference_rows(self) -> list[int]:
        """Each difference's first row that this side has, or else the row after it."""
        return [
            next((row for row in rows if not isinstance(self.rows[row], Absent)), min(rows.stop, len(self.rows) - 1))
            for rows in self.differing
        ]

    def texts(self) -> list[str]:
        """What a search looks through."""
        return [self._searched(row).lower() for row in self.rows]

    def _searched(self, row: Row) -> str:
        if isinstance(row, Instruction):
            text = self._scene.code.text(row)
            return f"{text} {source_place(row)}" if row.source else text
        return " ".join(self._scene.heading(row)) if isinstance(row, int) else ""

    def chunk(self, wanted: range) -> list[Data]:
        """A row that is as the input had it has no `tokens`. All passes share those, in `Scene.given_tokens`."""
        differing = {
            index for rows in self.differing if rows.start < wanted.stop and wanted.start < rows.stop for index in rows
        }
        return [
            self._row(row) | {"differs": True}
            if index in differing and isinstance(row, Instruction)
            else self._row(row)
            for index, row in enumerate(self.rows[wanted.start : wanted.stop], wanted.start)
        ]

    def _row(self, row: Row) -> Data:
        if isinstance(row, int):
            label, about = self._scene.heading(row)
            return {"label": label, "about": about}
        if isinstance(row, Absent):
            other, scene = row
            tokens = [scene.heading(other)[0]] if isinstance(other, int) else scene.code.tokens(other)
            return {"tokens": tokens, "absent": True}
        if row.id in self._edits:
            data = self._history(row)
        else:
            data = {} if self._scene.given.get(row.id) is row else {"tokens": self._scene.code.tokens(row)}
        if row.inserted_by:
            data["by"] = title_of(row.inserted_by)
        if note := self._scene.row_notes.of(self.record, row):
            data["note"] = note
        if row.source:
            data["source"] = source_place(row)
        if row.is_inline_assembly:
            data["inline"] = True
        return data

    def _history(self, row: Instruction) -> Data:
        """Its first form, and the steps that insert, rewrite and remove it."""
        tokens, edits = self._scene.code.tokens, self._edits[row.id]
        forms = [edit.before or edit.instruction for _, edit in edits if edit.action in ("insert", "replace")]
        data: Data = {"tokens": tokens(forms[0] if forms else row)}
        for step, edit in edits:
            if edit.action == "insert":
                data.setdefault("born", step)
            elif edit.action == "remove":
                data["gone"] = step
            elif edit.action == "replace":
                data.setdefault("rewrites", []).append((step, tokens(edit.instruction)))
        return data
