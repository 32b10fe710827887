"""What a baseline is stored as: a small file of its own, or the JSON report of any release.

The file of its own holds no line numbers, so that it changes only where the findings do. docs/reports.md describes it.
"""

from __future__ import annotations

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from acoviz.checker.reports.findings import SEVERITIES, Finding, ProgramFindings, Severity, lasting_text
from acoviz.checker.reports.novelty import Mention
from acoviz.errors import ReadError
from acoviz.wording import plural

OWN_FORMAT, REPORT_FORMAT = "acoviz-baseline", "acoviz-check"
_VERSIONS = {OWN_FORMAT: 1, REPORT_FORMAT: 1}
_FAULT = re.compile(r"\S+ (?P<digits>[0-9a-f]+) at (?P<places>\d+(?:,\d+)*)(?: after (?P<branches>\d+) branch(?:es)?)?")

Functions = dict[str, list[Mention]]
"""The findings of a file, by the name of their function."""


class StoredFindings(NamedTuple):
    files: dict[str, Functions]
    """By `full_path`."""
    mention_of: Callable[[Finding], Mention]
    """Gives a finding of today as this format would have stored it."""
    has_covered: bool = True
    """Whether it has the errors behind other errors, which the reports of earlier releases lack."""
    has_sure_names: bool = True
    """The earliest reports took some labels inside a kernel for functions."""


def full_path(file: str, folder: str | os.PathLike[str] = "") -> str:
    """Empty for text that was in no file. Links are not followed, since a link is a name of its own."""
    return "" if file in ("", "-", "<stdin>") else os.path.abspath(Path(folder, file))  # noqa: PTH100


def read_baseline(path: str | os.PathLike[str]) -> StoredFindings:
    file, hint = os.fspath(path), "Write one with `acoviz check FILES --write-baseline known.json`."
    try:
        stored = json.loads(Path(path).read_bytes())
        if stored["version"] > _VERSIONS[stored["format"]]:
            raise ReadError("the baseline is from a newer acoviz", file=file, hint="Upgrade, or write it again.")
        return _read_own(stored, Path(path).parent) if stored["format"] == OWN_FORMAT else _read_report(stored)
    except OSError as error:
        raise ReadError(f"cannot open the baseline: {error.strerror}", file=file, hint=hint) from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ReadError("this is neither a baseline nor a JSON report of `check`", file=file, hint=hint) from None


def baseline_text(programs: Iterable[ProgramFindings], folder: Path) -> str:
    """Paths are relative to `folder`, where the text is to be stored, so that it holds in any checkout."""
    found: dict[str, dict[str, list[Finding]]] = defaultdict(lambda: defaultdict(list))
    for program in programs:
        path = full_path(program.file)
        functions = found[path and Path(os.path.relpath(path, folder)).as_posix()]
        if findings := (*program.findings, *program.known, *program.hidden, *program.covered):
            functions[program.name] += findings
    files = {file: {name: _by_rule(found[file][name]) for name in sorted(found[file])} for file in sorted(found)}
    return json.dumps({"format": OWN_FORMAT, "version": _VERSIONS[OWN_FORMAT], "files": files}, indent=1) + "\n"


def _by_rule(findings: Iterable[Finding]) -> dict[str, list[str] | str]:
    alike: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        alike[f"{finding.severity} {finding.rule}"].append(finding)
    return {
        heading: " ".join(sorted(map(_digits, own))) if own[0].severity == "note" else _fault_entries(own)
        for heading, own in sorted(alike.items())
    }


def _fault_entries(faults: Sequence[Finding]) -> list[str]:
    places: dict[tuple[str, str, int], list[int]] = defaultdict(list)
    for fault in faults:
        places[fault.instruction.mnemonic, _digits(fault), fault.branches].append(fault.occurrence)
    entries = []
    for (mnemonic, digits, branches), own in sorted(places.items()):
        condition = f" after {plural(branches, 'branch')}" if branches else ""
        entries.append(f"{mnemonic} {digits} at {','.join(map(str, sorted(own)))}{condition}")
    return entries


def _digits(finding: Finding) -> str:
    """The start of its fingerprint. Notes are many, and little is lost if one is taken for another."""
    return finding.fingerprint[: 4 if finding.severity == "note" else 8]


def _read_own(stored: dict[str, Any], folder: Path) -> StoredFindings:
    def mention_of(finding: Finding) -> Mention:
        return Mention(_digits(finding), finding.occurrence, finding.severity, finding.branches)

    files = {
        full_path(file, folder): {
            name: sorted(_mentions(rules), key=lambda mention: mention.place) for name, rules in functions.items()
        }
        for file, functions in stored["files"].items()
    }
    return StoredFindings(files, mention_of)


def _mentions(rules: dict[str, Any]) -> Iterator[Mention]:
    for heading, entries in rules.items():
        severity = _severity(heading.split()[0])
        if severity == "note":
            yield from (Mention(digits, 0, severity) for digits in entries.split())
            continue
        for entry in entries:
            if not (fault := _FAULT.fullmatch(entry)):
                raise ValueError(entry)
            for place in fault["places"].split(","):
                yield Mention(fault["digits"], int(place), severity, int(fault["branches"] or 0))


def _read_report(report: dict[str, Any]) -> StoredFindings:
    """The earliest reports have neither `files` nor fingerprints, and only the latest count branches."""
    has_fingerprints = all("fingerprint" in row for row in report["rows"])

    def likeness(rule: str, instruction: str, fingerprint: str) -> Hashable:
        return str(fingerprint) if has_fingerprints else (str(rule), lasting_text(instruction))

    def mention_of(finding: Finding) -> Mention:
        known_by = likeness(finding.rule, finding.instruction.text, finding.fingerprint)
        return Mention(known_by, finding.line, finding.severity, finding.branches)

    files: dict[str, Functions] = {full_path(file): {} for file in report.get("files", ())}
    for row in sorted([*report["rows"], *report.get("covered", ())], key=lambda row: row["line"]):
        known_by = likeness(row["rule"], row["instruction"], row.get("fingerprint", ""))
        mention = Mention(known_by, int(row["line"]), _severity(row["severity"]), int(row.get("branches", 0)))
        files.setdefault(full_path(row["file"]), {}).setdefault(str(row["name"]), []).append(mention)
    return StoredFindings(files, mention_of, "covered" in report, has_fingerprints)


def _severity(word: Any) -> Severity:
    return SEVERITIES[SEVERITIES.index(word)]
