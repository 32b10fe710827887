"""`acoviz check`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from acoviz.checker import check
from acoviz.checker.reports.findings import SEVERITIES, Severity
from acoviz.checker.reports.verdicts import Verdicts
from acoviz.cli.batch_options import batch_options
from acoviz.cli.console import FOUND_ERRORS, tell, tell_note
from acoviz.cli.options import reading_options
from acoviz.cli.output import deliver, is_terminal, output_file_option, output_option, style_of
from acoviz.cli.overwriting import refuse_to_replace
from acoviz.errors import NoCodeError
from acoviz.views.reports.report_text import every_finding, findings_by_cause

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
_FAILING = {"error": ("error",), "warning": ("error", "warning"), "never": ()}
_NOTES_BESIDE_GROUPS = 5
_SHOWN_BY_GITHUB = 5000


def _plain(severity: str) -> str:
    return f"{severity}:"


def _coloured(severity: str) -> str:
    return click.style(_plain(severity), fg=_COLOURS[severity], bold=True)


def _without_other_files(verdicts: Verdicts) -> Verdicts:
    others = [error for error in verdicts.errors if isinstance(error, NoCodeError)]
    remarks = *verdicts.remarks, *(f"{error.file}: skipped, since {error.message}" for error in others)
    errors = tuple(error for error in verdicts.errors if not isinstance(error, NoCodeError))
    return replace(verdicts, errors=errors, remarks=remarks)


@click.command("check")
@click.argument("files", nargs=-1, required=True)
@reading_options
@click.option("--without", multiple=True, metavar="RULE", help="Switch off a rule, or a kind such as needless-wait.")
@click.option("--strict", is_flag=True, help="Also report what only a compiler guards against.")
@click.option("--skip-other-files", is_flag=True, help="Pass over files without AMD GPU code, such as x86 assembly.")
@click.option("--baseline", metavar="FILE", help="Report only what this baseline, or JSON report, lacks.")
@output_file_option("--write-baseline", help="Accept all findings, and write them to this file as a baseline.")
@click.option(
    "--min-severity", type=click.Choice(SEVERITIES), default="note", help="Only count findings that are less severe."
)
@click.option(
    "--fail-on",
    type=click.Choice(list(_FAILING)),
    default="error",
    show_default=True,
    help="The least severity that makes the exit status 1.",
)
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "json", "sarif", "csv"]),
    help="By default, by --output, else text.",
)
@click.option(
    "--group/--no-group", default=None, help="In text, show findings with one cause once. By default, in a terminal."
)
@output_option
@click.option("--no-cache", is_flag=True, envvar="ACOVIZ_NO_CACHE", help="Neither use nor keep earlier results.")
@click.option("--cache-dir", metavar="FOLDER", help="By default $ACOVIZ_CACHE_DIR, else the user's cache folder.")
@batch_options
def command(
    files: tuple[str, ...],
    without: tuple[str, ...],
    strict: bool,
    skip_other_files: bool,
    baseline: str | None,
    write_baseline: str | None,
    min_severity: Severity,
    fail_on: str,
    style: str | None,
    group: bool | None,
    output: str | None,
    no_cache: bool,
    cache_dir: str | None,
    workers: dict[str, Any],
    **reading: Any,
) -> None:
    """Find missing waits, hazards and needless waits in FILES, which may be folders, or - for standard input.

    The exit status is 0 without errors, 1 with errors, and 2 if some input could not be checked.
    """
    refuse_to_replace(output, filter(None, [baseline]), reading)
    if output and write_baseline and Path(output).resolve() == Path(write_baseline).resolve():
        raise click.UsageError("--output and --write-baseline need two files.")
    refuse_to_replace(write_baseline, files, reading)
    cache = False if no_cache else cache_dir or True
    verdicts = check(files, without=without, strict=strict, baseline=baseline, cache=cache, **workers, **reading)
    if skip_other_files:
        verdicts = _without_other_files(verdicts)
    has_failed = any(finding.severity in _FAILING[fail_on] for finding in verdicts.findings)
    verdicts = verdicts.only(SEVERITIES[: SEVERITIES.index(min_severity) + 1])
    style = style_of(style, output)
    is_text = style not in ("json", "sarif", "csv")
    grouped = is_text and (is_terminal(output) if group is None else group)
    notes = verdicts.notes
    if grouped and len(notes) > _NOTES_BESIDE_GROUPS + 1:
        notes[_NOTES_BESIDE_GROUPS:] = [f"and {len(notes) - _NOTES_BESIDE_GROUPS:,} more, which --no-group lists"]
    if style == "sarif" and len(verdicts.findings) > _SHOWN_BY_GITHUB:
        notes.append(f"GitHub shows only {_SHOWN_BY_GITHUB:,} results: use --min-severity warning or --baseline")
    for note in notes:
        tell_note(note)

    def text() -> str:
        if style == "sarif":
            return verdicts.to_sarif()
        lines = findings_by_cause if grouped else every_finding
        return "\n".join(lines(verdicts, _coloured if is_terminal(output) else _plain))

    deliver(verdicts, text, style, output, coloured=is_text)
    if write_baseline:
        verdicts.write_baseline(write_baseline)
        tell(f"Wrote {write_baseline}. With --baseline, only what is new since is reported.")
    elif has_failed:
        click.get_current_context().exit(FOUND_ERRORS)
