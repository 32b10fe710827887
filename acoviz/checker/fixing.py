"""`fix`: repairs the waits until none is missing, then the hazards, and then the text around them."""

from __future__ import annotations

from collections.abc import Iterable
from warnings import warn

from acoviz.checker.api import Rules, not_a_program
from acoviz.checker.checker import Checker
from acoviz.checker.judgments.hazard_findings import hazard_findings
from acoviz.checker.judgments.missing import notes_of
from acoviz.checker.repair.comments import with_comments_of
from acoviz.checker.repair.forcing import Forcing, has_code_in, line_range
from acoviz.checker.repair.jumps import mend_jumps
from acoviz.checker.repair.longer_nops import merged_nops
from acoviz.checker.repair.patching import RepairWaits
from acoviz.checker.reports.report import Repair
from acoviz.compilers import as_program
from acoviz.dataflow import solve
from acoviz.errors import AcovizError, AcovizWarning, PassError
from acoviz.gc_pause import gc_paused
from acoviz.ir import Program
from acoviz.wording import name_lines, plural


def fix(
    program: Program,
    *,
    warnings: bool = False,
    rules: Rules = (),
    without: Iterable[str] = (),
    strict: bool = False,
    force_waits: tuple[int, int] | range | None = None,
    pad_alu: bool = False,
    split_vopd: bool = False,
) -> Repair:
    """Insert or tighten the least that repairs every error, and with `warnings` those too. The program is `.result`.

    `strict` also repairs what only a compiler guards against, and every other warning.
    `force_waits=(first, last)` also waits for everything after each memory operation in those lines.
    There, `pad_alu` lets each ALU instruction finish too, and `split_vopd` makes each `v_dual` pair two instructions.
    Faults that no wait or nop ends, such as a missing barrier, stay in the program and are listed in `.unrepaired`.
    """
    if not isinstance(program := as_program(program), Program):
        raise not_a_program(program)
    forced = None if force_waits is None else Forcing(line_range(force_waits), pad_alu, split_vopd)
    if forced and not has_code_in(program, lines := forced.lines):
        raise AcovizError(f"lines {lines.start} to {lines.stop - 1} hold no instruction of this program")
    if not forced and (pad_alu or split_vopd):
        raise AcovizError("pad_alu and split_vopd need a range of lines", hint="Give force_waits=(first, last).")
    done = repair_with(Checker(rules, without, strict), program, warnings=warnings, forced=forced)
    if errors := [each for each in done.unrepaired if each.severity == "error"]:
        left = f"{plural(len(errors), 'error')} at {name_lines(errors)}"
        warn(AcovizWarning(f"no wait or nop can repair {left}: see .unrepaired"), stacklevel=2)
    return done


def repair_with(
    checker: Checker, program: Program, *, warnings: bool, forced: Forcing | None = None, to_assemble: bool = False
) -> Repair:
    """With `to_assemble`, a jump that may break is refused."""
    warnings = warnings or checker.strict
    with gc_paused():
        faults, repairs, passes = checker.waits(program, repair_warnings=warnings, checkpoints=True)
        # With fewer loads in flight, lanes are known better, and what was a warning can turn out to be an error.
        while repairs:
            faults, repairs, more = checker.waits(passes[-1].result, repair_warnings=warnings, checkpoints=True)
            passes += more if repairs else ()
        notes = *program.notes, *notes_of(passes[0])
        if forced:
            passes += forced.passes(passes[-1].result)
            notes = *notes, *forced.notes(passes[-1].result)
        passes.append(checker.hazards(passes[-1].result, warnings=warnings, checkpoints=True))
        faults += hazard_findings(passes[-1])
        if longer := merged_nops(passes[-1]):
            passes.append(solve(RepairWaits(longer), checkpoints=False))
        done = Repair(program, passes, unrepaired=[each for each in faults if not each.edits], notes=notes)
        done.result = _as_text_again(program, done.result, to_assemble)
    return done


def _as_text_again(before: Program, after: Program, to_assemble: bool) -> Program:
    """The repaired program with all of its comments, and with its jumps going where they went."""
    jumps = mend_jumps(before, with_comments_of(before, after))
    hint = "Use labels there, or make the edits that `check` gives by hand and count again."
    if jumps.addresses:
        start = jumps.addresses[0]
        trouble = "the address that starts here counts bytes, and the repair would move code in its span"
        raise PassError(trouble, file=before.file, line=start.line, text=start.text, hint=hint)
    if jumps.branches:
        trouble = f"the offsets of branches are numbers ({name_lines(jumps.branches)}), and the repair moves code"
        if to_assemble:
            raise PassError(trouble, file=before.file, hint=hint)
        warn(AcovizWarning(f"{before.file or '<text>'}: {trouble}: use labels before assembling it"), stacklevel=4)
    return jumps.program
