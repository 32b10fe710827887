"""One entry of the explorer: a program with its trace, or with a pair of traces."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import acoviz
from acoviz.checker.reports.findings import SEVERITIES
from acoviz.dataflow import Step, Trace
from acoviz.errors import AcovizError
from acoviz.ir import Entry, Instruction, Program, Stage
from acoviz.ir.waits import count_waits
from acoviz.views.core.header import program_name
from acoviz.views.explorer.encoding import Data
from acoviz.views.explorer.matching import moved_lines
from acoviz.views.explorer.panes.listing import PassListing
from acoviz.views.explorer.panes.rows import paired_rows, rows_of
from acoviz.views.explorer.scene import Scene, checked_scene
from acoviz.wording import shorten

_EARLY_PASSES = {
    Stage.SSA: ("form_mad",),
    Stage.SPILLED: ("live_var_analysis", "schedule_program"),
    Stage.RA: ("optimize_postRA",),
}
_NOT_CHECKED = (
    "this text has no waits, so it was run through the passes, not checked. To check it, use What if or acoviz.check."
)


def _is_finished(program: Program) -> bool:
    """A whole kernel or function in assembly is finished even if it has no wait: that may be its very fault."""
    if program.stage not in (Stage.HW, Stage.ASM):
        return False
    is_whole = program.stage is Stage.ASM and program.entry is not Entry.FRAGMENT and not program.finished
    return bool(is_whole or count_waits(program) or not program.target.has.aco)


def _first_scene(program: Program) -> Scene:
    """Finished code is shown with its check. Other code is run through the passes of its stage."""
    if _is_finished(program):
        return checked_scene(acoviz.check(program))
    trace = acoviz.run(program, *_EARLY_PASSES.get(program.stage, ()))
    may_be_faulty = program.stage is Stage.ASM and not program.finished
    return Scene(trace, notes=[_NOT_CHECKED] if may_be_faulty else ())


def _first_step_near(scene: Scene, index: int, line: int, candidates: Sequence[Instruction] = ()) -> int:
    record = scene.trace.passes[index]
    steps = record.steps_of(min(candidates or record.program.instructions, key=lambda each: abs(each.line - line)))
    return scene.number_of(steps[0]) if steps else scene.firsts[index]


def line_of(step: Step) -> int:
    return step.instruction.line if step.instruction else step.trace.program.blocks[step.block].line


class Shader:
    def __init__(self, program: Program, scenes: Sequence[Scene] = (), start: int | None = None, name: str = ""):
        """`start` is the step to open at, in the last scene."""
        self.program = program
        self.start = start
        self.name = shorten(name, 100) or program_name(program)
        self.edit: Data = {}
        """The editor's fields, as they were last run."""
        self.scheduling: int | None = None
        """The number of the entry that shows its scheduler, once that was asked for."""
        self._given = tuple(scenes)
        self._edited: tuple[Scene, ...] = ()
        self._listings: dict[tuple[int, int], PassListing] = {}

    @staticmethod
    def of_pair(before: Trace, after: Trace, start: int | None = None, name: str = "") -> Shader:
        return Shader(after.program, [Scene(before, label="before"), Scene(after, label="after")], start, name)

    @cached_property
    def originals(self) -> tuple[Scene, ...]:
        """Made when first asked for, since a log may hold thousands of shaders."""
        return self._given or (_first_scene(self.program),)

    @property
    def scenes(self) -> tuple[Scene, ...]:
        """One, or the two that are compared."""
        return self._edited or self.originals

    def show_edited(self, scenes: tuple[Scene, ...], edit: Data) -> None:
        """`scenes` are the original and the edited one, or none to go back."""
        self._edited, self.edit = scenes, edit
        self._listings.clear()

    def counterpart(self, side: int, index: int) -> int | None:
        """The pass of the same name in the other scene."""
        if len(self.scenes) == 1:
            return None
        own, others = ([record.name for record in self.scenes[each].trace.passes] for each in (side, 1 - side))
        namesakes = [other for other, name in enumerate(others) if name == own[index]]
        turn = own[:index].count(own[index])
        return namesakes[turn] if turn < len(namesakes) else None

    def listing(self, side: int, index: int) -> PassListing:
        if (side, index) not in self._listings:
            scene, counterpart = self.scenes[side], self.counterpart(side, index)
            record = scene.trace.passes[index]
            if counterpart is None:
                listing = PassListing(scene, record, rows_of(record))
            else:
                indices = (counterpart, index) if side else (index, counterpart)
                listing = PassListing(scene, record, *paired_rows(self.scenes, indices, side))
            self._listings[side, index] = listing
        return self._listings[side, index]

    @property
    def has_differences(self) -> bool:
        passes = range(len(self.scenes[-1].trace.passes))
        return len(self.scenes) > 1 and any(self.listing(1, index).differing for index in passes)

    def steps_across(self, side: int, index: int) -> list[int]:
        """For each step of a pass, the other trace's step at the same instruction and round, or at the next."""
        other, counterpart = self.scenes[1 - side], self.counterpart(side, index)
        listing = self.listing(side, index)
        if counterpart is not None:
            there = self.listing(1 - side, counterpart)
            rows = listing.step_rows
        else:
            counterpart, there = 0, self.listing(1 - side, 0)
            lines = moved_lines(self.scenes[side].trace.program, other.trace.program)
            row_at = {line: row for row, line in enumerate(there.lines)}
            rows = [row_at.get(lines.get(line, -1), 0) for line in listing.step_lines()]
        return [other.firsts[counterpart] + step for step in there.steps_near(rows, listing.step_rounds())]

    def step_across(self, side: int, step: int) -> int:
        scene = self.scenes[side]
        place = scene.trace.steps[step]
        return self.steps_across(side, scene.trace.passes.index(place.trace))[place.number]

    def step_at_difference(self, pass_name: str, line: int) -> int:
        """Where to go in the last scene, from a line of a pass: to the nearest difference, or else the same line."""
        side = len(self.scenes) - 1
        scene = self.scenes[side]
        names = [record.name for record in scene.trace.passes]
        same = names.index(pass_name) if pass_name in names else 0
        for index in (same, *range(len(names))):
            listing = self.listing(side, index)
            rows = [listing.rows[each] for each in listing.difference_rows]
            if differing := [row for row in rows if isinstance(row, Instruction)]:
                return _first_step_near(scene, index, line, differing)
        return _first_step_near(scene, same, line)

    def opening(self) -> tuple[int, int | None]:
        """The step and selection of the last scene to open at."""
        scene = self.scenes[-1]
        if self.start is not None and not self._edited:
            return scene.checked_step(self.start), None
        if self.has_differences:
            return self.step_at_difference(scene.trace.passes[0].name, 0), None
        return scene.start

    def summary(self, side: int) -> Data:
        summary = self.scenes[side].summary()
        start = dict(zip(("side", "step", "selection"), (len(self.scenes) - 1, *self.opening()), strict=True))
        return summary | {"start": start, "name": self.name, "sides": [scene.label for scene in self.scenes]}

    def entry(self) -> Data:
        """What the picker can list without running anything."""
        program = self.program
        stage = program.shader_stage.replace("_", " ").lower() or program.stage.description
        return {"name": self.name, "stage": stage, "instructions": len(program.instructions)}

    def counts(self) -> Data:
        """The rest of its row in the picker. A trace made only for this is not kept."""
        try:
            scene = self.originals[-1] if self._given or "originals" in vars(self) else _first_scene(self.program)
        except AcovizError as error:
            return {"waits": count_waits(self.program), "findings": shorten(error.message, 100), "severity": "error"}
        verdict = scene.verdict() or {"text": "not checked", "severity": "muted"}
        weight = sum(1000 ** (len(SEVERITIES) - 1 - SEVERITIES.index(each.severity)) for each in scene.findings or ())
        waits = count_waits(scene.finished_code)
        return {"waits": waits, "findings": verdict["text"], "severity": verdict["severity"], "weight": weight}
