"""Compares two logs, folders or lists of programs, matching shaders by name and order."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

from acoviz.batch import Outcome, Source, map_programs
from acoviz.ir import Program
from acoviz.stats.comparison import ROWS, Comparison, Shader, paired_figures
from acoviz.stats.statistics import statistics_of


class _Measured(NamedTuple):
    digest: bytes
    figures: dict[str, int]


class _Key(NamedTuple):
    path: str
    """Within a folder. Empty unless both sides are folders."""
    name: str
    occurrence: int

    def __str__(self) -> str:
        label = ": ".join(filter(None, (self.path, self.name))) or "unnamed"
        return f"{label} (no. {self.occurrence})" if self.occurrence > 1 else label


def compare_sets(
    before: Source | Iterable[Source], after: Source | Iterable[Source], options: Mapping[str, Any]
) -> Comparison:
    folders = [Path(side) for side in (before, after) if isinstance(side, str | os.PathLike) and Path(side).is_dir()]
    old_root, new_root = folders if len(folders) == 2 else (None, None)
    old, new = _measure_all(before, old_root, options), _measure_all(after, new_root, options)
    for side in old, new:
        errors = [outcome.error for outcome in side.values() if outcome.error]
        if errors and len(errors) == len(side):
            raise errors[0]

    count, affected = 0, []
    for key, first in old.items():
        if (second := new.get(key)) and first.value and second.value:
            count += 1
            if first.value.digest != second.value.digest:
                figures = paired_figures(first.value.figures, second.value.figures)
                affected.append(Shader(str(key), second.file, figures, partial(_both, first.read, second.read)))
    return Comparison(
        count,
        tuple(affected),
        tuple(outcome.error for side in (old, new) for outcome in side.values() if outcome.error),
        only_before=tuple(str(key) for key in old if key not in new and old[key].value),
        only_after=tuple(str(key) for key in new if key not in old and new[key].value),
    )


def _measure_all(
    sources: Source | Iterable[Source], root: Path | None, options: Mapping[str, Any]
) -> dict[_Key, Outcome[_Measured]]:
    seen: Counter[tuple[str, str]] = Counter()
    outcomes = {}
    for outcome in map_programs(_measure, sources, **options):
        place = Path(outcome.file).relative_to(root).as_posix() if root else "", outcome.name
        seen[place] += 1
        outcomes[_Key(*place, seen[place])] = outcome
    return outcomes


def _measure(program: Program) -> _Measured:
    figures = statistics_of(program)
    return _Measured(_digest(program), {name: figures[name] for name in ROWS.values() if name in figures})


def _digest(program: Program) -> bytes:
    """Of what the GPU would run. Labels and the numbers of temporaries shift with any change, and are left out."""
    starts, count = {}, 0
    for block in program.blocks:
        starts[block.label] = count
        count += len(block.instructions)
    meaning = [
        (
            each.name,
            each.dual and each.dual[1].name,
            [
                (op.temp if op.reg is None else op.reg, op.bytes, op.byte, op.constant, op.mods and sorted(op.mods))
                for op in (*each.definitions, *each.operands)
            ],
            each.modifiers,
            each.imm,
            [starts.get(label, label) for label in each.targets],
        )
        for each in program.instructions
    ]
    return blake2b(repr(meaning).encode(), digest_size=16).digest()


def _both(before: Callable[[], Program], after: Callable[[], Program]) -> tuple[Program, Program]:
    return before(), after()
