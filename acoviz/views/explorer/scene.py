"""One trace as the explorer shows it, with the findings of its check if it had one."""

from __future__ import annotations

from collections import Counter as Tally
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from acoviz.checker.model.queues import CheckWaits
from acoviz.checker.repair.patching import RepairWaits
from acoviz.checker.reports.findings import SEVERITIES, Finding
from acoviz.checker.reports.groups import group_findings
from acoviz.checker.reports.report import Report
from acoviz.dataflow import Edit, PassTrace, Reason, Step, Trace
from acoviz.errors import AcovizError
from acoviz.ir import Instruction, Program, Stage
from acoviz.isa.counters import counter_limits, counter_name
from acoviz.passes.following import agreement_with_log
from acoviz.views.code.code_rows import block_row
from acoviz.views.core.header import describe_settings, reader_notes
from acoviz.views.core.tokens import plain
from acoviz.views.core.window import block_name
from acoviz.views.explorer.encoding import (
    CodeText,
    Data,
    Mentions,
    as_differences,
    ranges_of,
    registers_on,
    source_place,
)
from acoviz.views.explorer.labels import with_labels
from acoviz.views.explorer.panes import meanings
from acoviz.views.explorer.panes.findings import describe_findings
from acoviz.views.explorer.panes.lds_sketch import LdsSketches
from acoviz.views.explorer.panes.row_notes import RowNotes, is_wait
from acoviz.views.explorer.panes.source_code import source_name
from acoviz.wording import plural, shorten


def rules_of(record: PassTrace) -> tuple[str, ...]:
    """The rules that a pass's state is made of, if any."""
    return record.visits[0].entry.groups if record.visits else ()


class CheckOptions(NamedTuple):
    """How a check was run, and so how a what-if runs it again."""

    without: Sequence[str] = ()
    strict: bool = False


class Scene:
    """One trace on the screen. Its steps count through all passes, as in `Trace.steps`."""

    def __init__(
        self,
        trace: Trace,
        findings: Sequence[Finding] | None = None,
        label: str = "original",
        notes: Sequence[str] = (),
        options: CheckOptions | None = None,
    ):
        """`notes` are shown before those of the program's reader."""
        if not len(trace.steps):
            raise AcovizError("there is nothing to explore: the trace has no steps", file=trace.program.file)
        self.trace = trace
        self.findings = findings
        """None if the code was not checked."""
        self.options = options or CheckOptions()
        self.label = label
        self.notes = tuple(dict.fromkeys([*notes, *agreement_with_log(trace), *trace.notes, *trace.program.notes]))
        self.code = CodeText(trace.program)
        self.row_notes = RowNotes(trace, self.explain)
        self._explained: dict[tuple[int, int], Sequence[Reason]] = {}
        self._headings: dict[int, tuple[str, str]] = {}
        self.firsts = list(accumulate((record.step_count for record in trace.passes), initial=0))
        """Each pass's first step."""

    @cached_property
    def _edits(self) -> list[list[Edit]]:
        """By pass."""
        return [[edit for _, edit in record.edits()] for record in self.trace.passes]

    @cached_property
    def given(self) -> dict[int, Instruction]:
        """The input's instructions, by id."""
        return {instruction.id: instruction for instruction in self.trace.program.instructions}

    @cached_property
    def labelled(self) -> dict[int, Instruction]:
        """By id, the jumps that the editor writes with a label, in that form."""
        code = with_labels(self.trace.program).instructions
        return {each.id: each for each in code if each is not self.given[each.id]}

    def given_tokens(self, ids: range) -> Data:
        return {str(number): self.code.tokens(self.given[number]) for number in ids if number in self.given}

    @cached_property
    def instructions(self) -> dict[int, Instruction]:
        """All that any pass saw or made, by id, each in its last form."""
        found = dict(self.given)
        for edits in self._edits:
            found |= {edit.instruction.id: edit.instruction for edit in edits if edit.action != "note"}
        return found

    @property
    def finished_code(self) -> Program:
        """What would run: the passes' result, or the code that was checked, without its repairs."""
        return self.trace.result if self.findings is None else self.trace.program

    @property
    def has_costs(self) -> bool:
        return self.trace.program.stage in (Stage.HW, Stage.ASM)

    def heading(self, block: int) -> tuple[str, str]:
        """A block's label, and what kind of block it is and where it is entered from."""
        if block not in self._headings:
            label, *about = block_row(self.trace.program, block).tokens
            self._headings[block] = label.text, plain(about).strip()
        return self._headings[block]

    def checked_step(self, step: int) -> int:
        """Negative numbers count from the end."""
        total = self.firsts[-1]
        if not -total <= step < total:
            raise AcovizError(f"there is no step {step}", hint=f"This trace has steps 0 to {total - 1}.")
        return step % total

    def number_of(self, step: Step) -> int:
        return self.firsts[self.trace.passes.index(step.trace)] + step.number

    def is_at(self, number: int, instruction: Instruction) -> bool:
        step = self.trace.steps[number]
        return any(
            each and each.id == instruction.id for each in (step.instruction, *(e.instruction for e in step.edits))
        )

    @cached_property
    def rules(self) -> list[str]:
        """All that the screen can name: the hazard rules that ran, and whatever else did, noted or found anything."""
        acted = {reason.rule for edits in self._edits for edit in edits for reason in edit.reasons}
        ran = {rule for record in self.trace.passes for rule in rules_of(record)}
        return sorted(acted | ran | {finding.rule for finding in self.findings or ()})

    def explain(self, record: PassTrace, instruction: Instruction) -> Sequence[Reason]:
        """A pass's part of `why`. The row's note, its explanation and breakpoints all ask."""
        key = id(record), instruction.id
        if key not in self._explained:
            self._explained[key] = record.analysis.explain(record, instruction)
        return self._explained[key]

    @cached_property
    def finding_steps(self) -> list[int]:
        return list(map(self._step_of_finding, self.findings or ()))

    def step_of(self, instruction: Instruction, near: int = 0) -> int | None:
        """Where a pass acted on the instruction, or else last saw it. The pass that has step `near` is asked first."""
        current = self.trace.steps[near].trace
        for record in (current, *self.trace.passes):
            if steps := record.steps_of(instruction):
                return self.number_of(next((step for step in steps if step.edits), steps[-1]))
        return None

    def _step_of_finding(self, finding: Finding) -> int:
        checks = (record for record in self.trace.passes if record.name != RepairWaits.name)
        steps = [step for record in checks for step in record.steps_of(finding.instruction)]

        def fit(step: Step) -> tuple[bool, bool]:
            rules = [reason.rule for edit in step.edits for reason in edit.reasons]
            return finding.rule in rules, bool(rules)

        return self.number_of(max(steps, key=fit)) if steps else 0

    @cached_property
    def start(self) -> tuple[int, int | None]:
        """The step and selection to open at: the worst finding, or the first wait, or the first edit with a cause."""
        if faults := [finding for finding in self.findings or () if finding.severity != "note"]:
            worst = group_findings(faults)[0].example
            return self._step_of_finding(worst), worst.instruction.id
        fallback = None
        for first, record in zip(self.firsts, self.trace.passes, strict=False):
            for step, edit in record.edits():
                if any(reason.causes for reason in edit.reasons):
                    if is_wait(edit.instruction.opcode):
                        return first + step, None
                    fallback = first + step if fallback is None else fallback
        return fallback or 0, None

    def verdict(self) -> Data | None:
        if self.findings is None:
            return None
        tally: Tally[str] = Tally(finding.severity for finding in self.findings)
        present = [severity for severity in SEVERITIES if tally[severity]]
        text = ", ".join(plural(tally[severity], severity) for severity in present)
        if not present and self.options.without:
            return {"severity": "muted", "text": "no findings by the rules that are on"}
        return {"severity": present[0] if present else "clean", "text": text or "no findings"}

    def _passes(self) -> list[Data]:
        return [
            {
                "name": meanings.title_of(record.name),
                "meaning": meanings.pass_meaning(record),
                "idle": meanings.describe_idle(record),
                "first": first,
                "rules": rules_of(record),
                "steps": record.step_count,
                "edits": len({edit.instruction.id for edit in edits if edit.action != "note"}),
            }
            for first, record, edits in zip(self.firsts, self.trace.passes, self._edits, strict=False)
        ]

    def _counters(self) -> Data:
        program = self.trace.program
        words = meanings.counter_meanings(program.target.has)
        counters = counter_limits(program.generation, expert=program.target.has.expert_scheduling)
        names = {each.name.lower(): counter_name(each, program.generation) for each in counters}
        return {key: {"name": name, "meaning": words[key]} for key, name in names.items()}

    def summary(self) -> Data:
        program, findings, mentions = self.trace.program, self.findings or (), Mentions(self.code)
        return {
            "description": describe_settings(program),
            "notes": reader_notes(replace(program, notes=self.notes)),
            "verdict": self.verdict(),
            "steps": self.firsts[-1],
            "passes": self._passes(),
            "rules": self.rules,
            "blocks": [block_name(program, block) for block in range(len(program.blocks))],
            "blockLines": as_differences([block.line for block in program.blocks]),
            "registers": ranges_of(registers_on(program.target)),
            "loops": sorted({header for _, header in program.flow.back_edges}),
            "digits": len(str(max((each.line for each in program.instructions), default=0))),
            "size": len(program.instructions),
            "lastGivenId": max(self.given, default=0),
            "sourceName": source_name(program),
            "hasCosts": self.has_costs,
            "counters": self._counters(),
            "hazards": meanings.hazard_meanings(self.trace),
            "opcodes": meanings.OPCODE_MEANINGS,
            **describe_findings(findings, self.finding_steps, program, mentions),
            "mentions": mentions.by_id,
        }

    def _source(self, instruction: Instruction) -> Data | None:
        if not (source := instruction.source):
            return None
        text = self.trace.program.source_text_at(source)
        return {"place": source_place(instruction), "line": source.line, "text": shorten(text, 200)}

    @cached_property
    def _with_reasons(self) -> set[int]:
        """The ids of the instructions about which, or for which, a pass recorded anything."""
        edits = [edit for edits in self._edits for edit in edits]
        consumers = {reason.consumer.id for edit in edits for reason in edit.reasons if reason.consumer}
        return consumers | {edit.instruction.id for edit in edits}

    def why(self, instruction_id: int, *, complete: bool = True) -> Data:
        """`Trace.why`, with each reason's pass, and the instruction's line of source code.

        Unless `complete`, only waits and inserted instructions are asked about. Others get what the passes recorded.
        """
        instruction, mentions = self.instructions[instruction_id], Mentions(self.code)
        asks = complete or instruction.inserted_by or is_wait(instruction.opcode)
        passes = self.trace.passes if asks or instruction_id in self._with_reasons else ()
        reasons = [
            mentions.reason(reason) | {"pass": index}
            for index, record in enumerate(passes)
            for reason in (self.explain(record, instruction) if asks else record.reasons(instruction))
        ]
        data = {"reasons": reasons, "mentions": mentions.by_id, "source": self._source(instruction)}
        number = self.lds.numbers.get(instruction_id) if self.lds else None
        return data if number is None else data | {"sketch": f"lds/{number}"}

    @cached_property
    def lds(self) -> LdsSketches | None:
        """For checked code in which waves share LDS."""
        analysis = self.trace.passes[0].analysis
        if not (isinstance(analysis, CheckWaits) and analysis.around.shares_lds):
            return None
        return LdsSketches(analysis.around.races, self.findings or ())


def checked_scene(report: Report, label: str = "original") -> Scene:
    """The trace has every fault, so the findings that `only` or a baseline left out are shown too."""
    whole = report.whole
    findings = sorted((*whole.findings, *whole.known), key=attrgetter("line"))
    notes = list(report.notes)
    if left_out := len(findings) - len(report.findings):
        notes.append(f"the explorer shows all findings, with the {left_out:,} that this report leaves out")
    if report.without:
        notes.append(f"switched off: {', '.join(report.without)}")
    return Scene(report.trace, findings, label, notes, CheckOptions(report.without, report.strict))
