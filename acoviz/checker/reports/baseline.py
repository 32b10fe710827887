"""Tells the findings that an earlier JSON report already has from those that are new.

Lines shift, so findings are matched by their rule and the text of their instructions. Where several are alike and
their number has grown, the known ones are those that have shifted by as many lines as most others.
"""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path, PurePath
from typing import Any

from acoviz.batch.export import JSON_VERSION
from acoviz.checker.reports.findings import SEVERITIES, Finding, lasting_text
from acoviz.checker.reports.report import Verdict
from acoviz.errors import AcovizError, ReadError

FORMAT = "acoviz-check"
_MOST_SKIPPED = 50
"""How many alike findings may have come or gone ahead of one for its shift still to be seen. It bounds the cost."""


@dataclass(eq=False, slots=True)
class _Mention:
    """A finding of the baseline or of this run."""

    name: str
    line: int
    rank: int
    """Of its severity: 0 is an error."""
    likeness: Hashable
    finding: Finding | None = None
    is_matched: bool = False


class Baseline:
    def __init__(self, path: str | os.PathLike[str]):
        if not isinstance(path, str | os.PathLike):
            raise AcovizError(f"a baseline is the path of a JSON report, not {type(path).__name__}")
        self.notes: list[str] = []
        self._mentions: dict[str, list[_Mention]] = {}
        hint = "Write one with `acoviz check FILES -o known.json`."
        try:
            self._read(json.loads(Path(path).read_bytes()), os.fspath(path))
        except OSError as error:
            raise ReadError(f"cannot open the baseline: {error.strerror}", file=str(path), hint=hint) from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ReadError("the baseline is no JSON report of `acoviz check`", file=str(path), hint=hint) from None
        self._by_base_name: dict[str, list[str]] = defaultdict(list)
        self._by_program: dict[str, list[str]] = defaultdict(list)
        for file, mentions in self._mentions.items():
            self._by_base_name[PurePath(file).name].append(file)
            for name in {mention.name for mention in mentions}:
                self._by_program[name].append(file)

    def _read(self, report: dict[str, Any], path: str) -> None:
        if report["format"] != FORMAT:
            raise ValueError
        if report["version"] > JSON_VERSION:
            raise ReadError("the baseline is from a newer acoviz", file=path, hint="Upgrade, or write it again.")
        # The first release wrote neither `files` nor fingerprints.
        self._has_fingerprints = all("fingerprint" in row for row in report["rows"])
        self._mentions = {_normal(file): [] for file in report.get("files", ())}
        for row in report["rows"]:
            likeness = str(row["fingerprint"]) if self._has_fingerprints else _rough(row["rule"], row["instruction"])
            mention = _Mention(str(row["name"]), int(row["line"]), SEVERITIES.index(row["severity"]), likeness)
            self._mentions.setdefault(_normal(row["file"]), []).append(mention)

    def sift(self, verdicts: Sequence[Verdict], *, whole_files: bool = True) -> list[Verdict]:
        """The verdicts with what is known moved from `.findings` to `.known`."""
        by_file: dict[str, list[Verdict]] = defaultdict(list)
        for verdict in verdicts:
            by_file[_normal(verdict.file)].append(verdict)
        known: set[int] = set()
        for file, own in by_file.items():
            known.update(map(id, self._known(self._mentions_of(file, own[0].name, by_file), own, whole_files)))

        def sifted(verdict: Verdict) -> Verdict:
            new = tuple(each for each in verdict.findings if id(each) not in known)
            return replace(verdict, findings=new, known=tuple(each for each in verdict.findings if id(each) in known))

        return list(map(sifted, verdicts))

    def _mentions_of(self, file: str, program: str, checked: Collection[str]) -> list[_Mention]:
        """For a path that the baseline lacks: those of the one that ends most alike, or that had the same program."""
        if file not in self._mentions:
            candidates = self._by_base_name[PurePath(file).name] or [
                other for other in self._by_program[program] if _may_be_renamed(other, file, program)
            ]
            if not (others := [other for other in candidates if other not in checked]):
                return []
            nearest = max(others, key=lambda other: _parts_shared(file, other))
            if file and nearest and not self.notes:
                self.notes.append(f"the baseline lacks some paths, so {file} is compared with its {nearest}")
            file = nearest
        return [replace(mention) for mention in self._mentions[file]]

    def _known(self, old: list[_Mention], verdicts: Sequence[Verdict], whole_file: bool) -> Iterator[Finding]:
        new = [self._mention(verdict, finding) for verdict in verdicts for finding in verdict.findings] if old else []
        _match(old, new, lambda each: (each.name, each.likeness, each.rank))
        _match(old, new, lambda each: (each.name, each.likeness))
        if whole_file and not self._has_fingerprints:
            # The first release took some labels inside a kernel for functions.
            names = {verdict.name for verdict in verdicts}
            _match([each for each in old if each.name not in names], new, lambda each: each.likeness)
        return (each.finding for each in new if each.is_matched and each.finding)

    def _mention(self, verdict: Verdict, finding: Finding) -> _Mention:
        likeness = finding.fingerprint if self._has_fingerprints else _rough(finding.rule, finding.instruction.text)
        return _Mention(verdict.name, finding.line, SEVERITIES.index(finding.severity), likeness, finding)


def _rough(rule: str, text: str) -> Hashable:
    return str(rule), lasting_text(text)


def _normal(file: str) -> str:
    """Empty for text that was in no file."""
    return "" if file in ("", "-", "<stdin>") else os.path.abspath(file)  # noqa: PTH100 - a link is a name of its own


def _may_be_renamed(old: str, new: str, program: str) -> bool:
    return not (old and new) or (bool(program) and not os.path.lexists(old))


def _parts_shared(one: str, other: str) -> int:
    """At their ends."""
    pairs = zip(reversed(PurePath(one).parts), reversed(PurePath(other).parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _unmatched(mentions: Iterable[_Mention], key: Callable[[_Mention], Hashable]) -> dict[Hashable, list[_Mention]]:
    found = defaultdict(list)
    for mention in mentions:
        if not mention.is_matched:
            found[key(mention)].append(mention)
    return found


def _match(old: Iterable[_Mention], new: Iterable[_Mention], key: Callable[[_Mention], Hashable]) -> None:
    before, now = _unmatched(old, key), _unmatched(new, key)
    alike = [(olds, now[shared]) for shared, olds in before.items() if shared in now]
    by_shift = defaultdict(list)
    for olds, news in alike:
        reach = min(abs(len(news) - len(olds)), _MOST_SKIPPED)
        for place, earlier in enumerate(olds):
            for later in news[max(place - reach, 0) : place + reach + 1]:
                by_shift[later.line - earlier.line].append((earlier, later))
    for shift in sorted(by_shift, key=lambda shift: (-len(by_shift[shift]), abs(shift))):
        _pair(by_shift[shift])
    for olds, news in alike:
        _pair(zip([a for a in olds if not a.is_matched], [b for b in news if not b.is_matched], strict=False))


def _pair(pairs: Iterable[tuple[_Mention, _Mention]]) -> None:
    """A warning that has become an error is new."""
    for earlier, later in pairs:
        if not (earlier.is_matched or later.is_matched) and later.rank >= earlier.rank:
            earlier.is_matched = later.is_matched = True
