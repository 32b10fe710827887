"""Tells the findings that a baseline already has from those that are new."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from operator import attrgetter
from pathlib import PurePath

from acoviz.checker.reports.baseline_formats import Functions, full_path, read_baseline
from acoviz.checker.reports.findings import Finding
from acoviz.checker.reports.novelty import Mention, pair_mentions
from acoviz.checker.reports.report import Verdict
from acoviz.errors import AcovizError

_PART_OF_A_FILE = re.compile(r" ?\([^()]*\)$")
"""The end of `gemm.hip (compiled)`, or of `library.so(2, gfx942)`."""
_OLD_REPORT = (
    "the baseline is a report of an earlier release, so a known error may hide a new one behind it: "
    "write it again with --write-baseline"
)
_line = attrgetter("line")


class Baseline:
    def __init__(self, path: str | os.PathLike[str]):
        if not isinstance(path, str | os.PathLike):
            raise AcovizError(f"a baseline is the path of a file, not {type(path).__name__}")
        self.notes: list[str] = []
        self._stored = read_baseline(path)

    def sift(self, verdicts: Sequence[Verdict], *, whole_files: bool = True) -> list[Verdict]:
        """The verdicts with what is known moved from `.findings` to `.known`."""
        by_file: dict[str, list[Verdict]] = defaultdict(list)
        for verdict in verdicts:
            by_file[full_path(verdict.file)].append(verdict)
        earlier_names = self._earlier_names({file: own[0].name for file, own in by_file.items()})
        known: set[int] = set()
        for file, own in by_file.items():
            if functions := self._stored.files.get(earlier_names.get(file, file)):
                known.update(map(id, self._known(functions, own, whole_files)))
        if not self._stored.has_covered and any(verdict.covered for verdict in verdicts):
            self.notes.append(_OLD_REPORT)
        return [self._sifted(verdict, known) for verdict in verdicts]

    def _sifted(self, verdict: Verdict, known: set[int]) -> Verdict:
        """One deleted wait can leave twenty errors behind its first, so those are shown only where no new one is."""
        new = [each for each in verdict.findings if id(each) not in known]
        old = tuple(each for each in verdict.findings if id(each) in known)
        covered = verdict.covered
        if self._stored.has_covered and all(each.severity != "error" for each in new):
            new += (each for each in covered if id(each) not in known)
            covered = tuple(each for each in covered if id(each) in known)
        return replace(verdict, findings=tuple(sorted(new, key=_line)), known=old, covered=covered)

    def _earlier_names(self, checked: dict[str, str]) -> dict[str, str]:
        """For files that the baseline lacks, each given with its first function: the path that it was moved from.

        A path that has gone is claimed once, by a file of the same name or function whose path ends most alike.
        """
        by_sign: dict[str, list[str]] = defaultdict(list)
        for old, functions in self._stored.files.items():
            for sign in filter(None, [PurePath(old).name, *functions]) if old not in checked else ():
                by_sign[sign].append(old)
        claims = [
            (old, file)
            for file, function in checked.items()
            if file not in self._stored.files
            for old in {*by_sign[PurePath(file).name], *by_sign[function], *self._unnamed(file, checked)}
            if _may_have_moved(old, file)
        ]
        earlier: dict[str, str] = {}
        claimed = set()
        for old, file in sorted(claims, key=lambda claim: (-_parts_shared(*claim), claim)):
            if file not in earlier and old not in claimed:
                earlier[file] = old
                claimed.add(old)
                if file and old and not self.notes:
                    self.notes.append(f"the baseline lacks some paths, so {file} is compared with its {old}")
        return earlier

    def _unnamed(self, file: str, checked: Collection[str]) -> list[str]:
        """A text that is in no file may be any fragment of the baseline's, and the other way round."""
        others = [""] if file else self._stored.files
        return [old for old in others if old not in checked and "" in self._stored.files.get(old, ())]

    def _known(self, functions: Functions, verdicts: Sequence[Verdict], whole_file: bool) -> Iterator[Finding]:
        now: dict[str, dict[Mention, Finding]] = defaultdict(dict)
        for verdict in verdicts:
            found = [*verdict.findings, *verdict.covered] if self._stored.has_covered else verdict.findings
            now[verdict.name] |= {self._stored.mention_of(each): each for each in sorted(found, key=_line)}
        for name, new in now.items():
            pair_mentions(functions.get(name, ()), list(new))
        findings = {mention: finding for new in now.values() for mention, finding in new.items()}
        if whole_file and not self._stored.has_sure_names:
            gone = [mention for name, old in functions.items() if name not in now for mention in old]
            pair_mentions(gone, list(findings))
        return (finding for mention, finding in findings.items() if mention.is_paired)


def _may_have_moved(old: str, new: str) -> bool:
    """Not while another file is still at the old path, be it in that checkout or in this one."""
    if not (old and new):
        return True
    parts, own = PurePath(_PART_OF_A_FILE.sub("", old)).parts, _PART_OF_A_FILE.sub("", new)
    places = (full_path(str(PurePath(*parts[start:]))) for start in range(len(parts)))
    return not any(place != own and os.path.lexists(place) for place in places)


def _parts_shared(one: str, other: str) -> int:
    """At their ends."""
    pairs = zip(reversed(PurePath(one).parts), reversed(PurePath(other).parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
