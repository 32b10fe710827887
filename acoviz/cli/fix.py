"""`acoviz fix`."""

from __future__ import annotations

import re
from collections import Counter as Tally
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from acoviz.batch.sources import programs_of, reading_of_text
from acoviz.checker import Finding, Repair
from acoviz.checker.checker import Checker
from acoviz.checker.fixing import repair_with
from acoviz.checker.repair.diffs import patch_names, unified_diff
from acoviz.checker.repair.forcing import Forcing, has_code_in
from acoviz.cli.console import BAD_INPUT, FOUND_ERRORS, tell, tell_error, tell_note
from acoviz.cli.options import reading_options
from acoviz.cli.output import STANDARD_STREAM, output_file_option, write_output
from acoviz.cli.overwriting import refuse_to_replace
from acoviz.compilers import is_source
from acoviz.errors import AcovizError
from acoviz.ir import Program
from acoviz.syntax.files import Source
from acoviz.syntax.rewriting import Rewritten, rewrite
from acoviz.syntax.splitting import split
from acoviz.views.code.changes import count_changes
from acoviz.wording import name_lines, plural


@dataclass(frozen=True)
class _Outcome:
    text: Rewritten
    repairs: Sequence[Repair]
    read_again: Sequence[Program]
    left: Sequence[Finding]
    """In the new text."""

    @property
    def has_errors(self) -> bool:
        return any(each.severity == "error" for each in self.left)

    @property
    def summary(self) -> str:
        edits = sum(sum(count_changes(repair).values()) for repair in self.repairs)
        parts = []
        if edits or not self.has_errors:
            parts.append(plural(edits, "edit") if edits else "no errors to repair")
        if warnings := [each for each in self.left if each.edits]:
            parts.append(f"{plural(len(warnings), 'warning')} left, which --warnings repairs too")
        if by_hand := [each for each in self.left if not each.edits]:
            tally, rules = Tally(each.severity for each in by_hand), dict.fromkeys(each.rule for each in by_hand)
            counts = " and ".join(plural(tally[severity], severity) for severity in sorted(tally))
            where = f"{name_lines(by_hand)} of the result" if edits else name_lines(by_hand)
            parts.append(f"no wait or nop can repair {counts} ({', '.join(rules)}) at {where}: see `acoviz check`")
        return "; ".join(parts)

    def kept_lines(self) -> Iterator[tuple[int, int]]:
        for repair, program in zip(self.repairs, self.read_again, strict=False):
            for old, new in zip(repair.result.instructions, program.instructions, strict=False):
                if not old.inserted_by:
                    yield old.line, new.line

    @property
    def encoding(self) -> str | None:
        """That in which a diff applies to the file, if there is one."""
        text = self.text
        return next((each for each in ("utf_8", "latin_1") if text.after.encode(each, "replace") == text.data), None)


def _repair_file(file: str, checker: Checker, warnings: bool, forced: Forcing | None, reading: Any) -> _Outcome:
    """The new text is read and checked again, so a bad repair is never written."""
    repairs: list[Repair] = []

    def repair(program: Program) -> Program:
        repairs.append(repair_with(checker, program, warnings=warnings, forced=forced, to_assemble=True))
        for note in repairs[-1].notes:
            tell_note(f"{file}: {note}")
        return repairs[-1].result

    if is_source(file):
        after = "".join(str(repair(program)) for program in programs_of(file, reading))
        text = Rewritten("".join(str(each.program) for each in repairs), after, after.encode())
        programs = [each.result for each in repairs]
    else:
        text = rewrite(file, repair, **reading_of_text(reading))
        programs = [piece.read() for piece in split(Source(text.after, file), **reading_of_text(reading))]
    if forced and not any(has_code_in(each.program, forced.lines) for each in repairs):
        raise AcovizError(f"lines {forced.lines.start} to {forced.lines.stop - 1} hold no instruction", file=file)
    left = [finding for program in programs for finding in checker.verdict(program).findings]
    if errors := [finding for finding in left if finding.severity == "error" and finding.edits]:
        hint = "Nothing was written. `acoviz check` gives the edits, to make by hand."
        raise AcovizError(
            "the repair does not hold at this instruction", file=file, text=errors[0].instruction.text, hint=hint
        )
    return _Outcome(text, repairs, programs, left)


def _print_diff(file: str, name: str, outcome: _Outcome) -> str:
    """Gives the way to apply it."""
    text, encoding = outcome.text, outcome.encoding
    write_output(unified_diff(name, text.before, text.after, outcome.kept_lines(), encoding or "utf_8"))
    if file == STANDARD_STREAM or text.before == text.after:
        return ""
    if not encoding:
        return " The diff is only for reading, since the file is not plain text: apply it with --in-place."
    if Path(name).is_absolute():
        return " Apply the diff with `patch -d / -p1`, or use --in-place."
    return " Apply the diff in this folder with `git apply` or `patch -p0`, or use --in-place."


def _lines(_context: click.Context, _option: click.Parameter, text: str | None) -> range | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d{1,9})(?:[-:](\d{1,9}))?", text)
    if not found or not 0 < int(found[1]) <= int(found[2] or found[1]):
        raise click.BadParameter("give the first and the last line, such as 120-180")
    return range(int(found[1]), int(found[2] or found[1]) + 1)


@click.command("fix")
@click.argument("files", nargs=-1, required=True)
@reading_options
@click.option("--warnings", is_flag=True, help="Repair warnings too.")
@click.option("--strict", is_flag=True, help="Repair warnings, and what only a compiler guards against.")
@click.option("--without", multiple=True, metavar="RULE", help="Switch off a rule, or a kind such as hazard.")
@click.option(
    "--force-waits",
    "lines",
    metavar="FIRST-LAST",
    callback=_lines,
    help="Also wait for everything after each memory operation in these lines, to bisect a race on hardware.",
)
@click.option("--pad-alu", is_flag=True, help="In the lines of --force-waits, let each ALU instruction finish too.")
@click.option("--split-vopd", is_flag=True, help="In those lines, make each v_dual pair two instructions.")
@output_file_option()
@click.option("--in-place", "-i", is_flag=True, help="Write each file that needs a repair.")
def command(
    files: tuple[str, ...],
    warnings: bool,
    strict: bool,
    without: tuple[str, ...],
    lines: range | None,
    pad_alu: bool,
    split_vopd: bool,
    output: str | None,
    in_place: bool,
    **reading: Any,
) -> None:
    """Insert or tighten the least that repairs every error in FILES (- is standard input), and print the diff.

    With --output or --in-place, the repaired file is written instead. Every other byte stays as it was.

    The exit status is 0 if no error is left, 1 if one cannot be repaired, and 2 if some input was refused.
    """
    if output and (in_place or len(files) > 1):
        raise click.UsageError("--output takes one file, and does not go with --in-place.")
    if in_place and STANDARD_STREAM in files:
        raise click.UsageError("Standard input cannot be changed in place. Use --output -.")
    forced = Forcing(lines, pad_alu, split_vopd) if lines else None
    if not forced and (pad_alu or split_vopd):
        raise click.UsageError("--pad-alu and --split-vopd need the lines of --force-waits.")
    if forced and (in_place or len(files) > 1):
        raise click.UsageError("--force-waits makes a copy of one file. Give --output, not --in-place.")
    refuse_to_replace(output, files, reading, writes_code=True, may_be_input=not forced)
    checker, status = Checker(without=(*without, "needless-wait"), strict=strict), 0
    names = patch_names(files)
    for file in files:
        try:
            if is_source(file) and not output:
                hint = "Give --output to write its repaired assembly. `acoviz check` names the source lines."
                raise AcovizError("source code cannot be repaired", file=file, hint=hint)
            outcome, how = _repair_file(file, checker, warnings, forced, reading), ""
            if not output and not in_place:
                how = _print_diff(file, names[file], outcome)
            elif output or outcome.text.after != outcome.text.before:
                write_output(outcome.text.data, output or file)
            tell(f"{file}: {outcome.summary}.{how}")
            if outcome.has_errors:
                status = max(status, FOUND_ERRORS)
        except AcovizError as error:
            tell_error(error)
            status = BAD_INPUT
    click.get_current_context().exit(status)
