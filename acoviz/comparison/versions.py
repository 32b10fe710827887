"""Compares two versions of the same programs: two logs, folders or lists."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from acoviz.batch import Source, map_programs
from acoviz.checker import Verdict
from acoviz.checker.reports.novelty import by_opcodes
from acoviz.comparison.faults import faults_brought, verdict_on
from acoviz.comparison.pairing import Identity, Pair, identity_of, pair_up
from acoviz.comparison.totals import Comparison, Shader, figures_of, no_such_name, paired_figures
from acoviz.errors import AcovizError
from acoviz.ir import Program
from acoviz.wording import is_named, plural

_GAPS = "Code that is left out or could not be decoded is in none of the figures, and may hide a difference."


class _Measured(NamedTuple):
    identity: Identity
    figures: dict[str, int]
    verdict: Verdict | None
    target: str
    stage: str
    has_gaps: bool


class _Version(NamedTuple):
    label: str
    """Its name, made unique in its side."""
    name: str
    file: str
    measured: _Measured
    read: Callable[[], Program]


def compare_versions(
    before: Source | Iterable[Source],
    after: Source | Iterable[Source],
    batch: Mapping[str, Any],
    *,
    name: str | None,
    check: bool,
) -> Comparison:
    folders = [Path(side) for side in (before, after) if isinstance(side, str | os.PathLike) and Path(side).is_dir()]
    old_root, new_root = folders if len(folders) == 2 else (None, None)
    old, old_errors = _measure_all(before, old_root, batch, check)
    new, new_errors = _measure_all(after, new_root, batch, check)
    pairs = pair_up([each.measured.identity for each in old], [each.measured.identity for each in new])
    only_old = sorted(set(range(len(old))) - {pair.old for pair in pairs})
    only_new = sorted(set(range(len(new))) - {pair.new for pair in pairs})
    if name is not None:
        # After pairing, since a log's "fragment#2" may be "fragment#3" in the other.
        named_old, named_new = (
            {index for index, each in enumerate(side) if name == each.label or is_named(each.name, name)}
            for side in (old, new)
        )
        if not named_old and not named_new:
            raise no_such_name(name, [each.label for each in (*old, *new)])
        pairs = [p for p in pairs if p.old in named_old] if named_old else [p for p in pairs if p.new in named_new]
        only_old = [index for index in only_old if index in named_old]
        only_new = [index for index in only_new if index in named_new and not named_old]
    differing = [p for p in pairs if old[p.old].measured.identity.digest != new[p.new].measured.identity.digest]
    measured = [(old[pair.old].measured, new[pair.new].measured) for pair in pairs]
    with_gaps = sum(first.has_gaps or second.has_gaps for first, second in measured)
    return Comparison(
        len(pairs),
        tuple(_shader(old[pair.old], new[pair.new], pair) for pair in differing),
        (*old_errors, *new_errors),
        only_before=tuple(old[index].label for index in only_old),
        only_after=tuple(new[index].label for index in only_new),
        paired_by=Counter(pair.found_by for pair in pairs),
        notes=_mismatches(measured),
        unmeasured=(f"{_GAPS} ({with_gaps:,} of {plural(len(pairs), 'pair')})",) if with_gaps else (),
    )


def _measure_all(
    sources: Source | Iterable[Source], root: Path | None, batch: Mapping[str, Any], check: bool
) -> tuple[list[_Version], list[AcovizError]]:
    seen: Counter[str] = Counter()
    versions: list[_Version] = []
    errors: list[AcovizError] = []
    for outcome in map_programs(partial(_measure, check=check), sources, **batch):
        if outcome.error or outcome.value is None:
            errors += filter(None, [outcome.error])
            continue
        path = Path(outcome.file).relative_to(root).as_posix() if root else ""
        label = ": ".join(filter(None, (path, outcome.name))) or "unnamed"
        seen[label] += 1
        if seen[label] > 1:
            label += f" (no. {seen[label]})"
        measured = outcome.value._replace(identity=outcome.value.identity._replace(path=path))
        versions.append(_Version(label, outcome.name, outcome.file, measured, outcome.read))
    if errors and not versions:
        raise errors[0]
    return versions, errors


def _measure(program: Program, check: bool) -> _Measured:
    verdict = verdict_on(program) if check else None
    has_gaps = any(each.is_gap for each in program.instructions)
    target, stage = program.target.name, program.stage.description
    return _Measured(identity_of(program), figures_of(program), verdict, target, stage, has_gaps)


def _shader(old: _Version, new: _Version, pair: Pair) -> Shader:
    before, after = old.measured, new.measured
    faults = faults_brought(before.verdict, after.verdict, by_opcodes) if after.verdict else None
    label = old.label if old.label == new.label else f"{old.label} -> {new.label}"
    figures = paired_figures(before.figures, after.figures)
    return Shader(label, new.file, figures, partial(_both, old.read, new.read), faults, pair.found_by)


def _mismatches(pairs: list[tuple[_Measured, _Measured]]) -> tuple[str, ...]:
    """Differences that no change of the code has made."""
    targets = {(old.target, new.target) for old, new in pairs if old.target != new.target}
    stages = {(old.stage, new.stage) for old, new in pairs if old.stage != new.stage}
    return tuple(f"This compares {old} with {new}." for old, new in (*sorted(targets), *sorted(stages)))


def _both(before: Callable[[], Program], after: Callable[[], Program]) -> tuple[Program, Program]:
    return before(), after()
