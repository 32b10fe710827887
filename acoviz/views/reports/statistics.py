"""Tables of RADV's statistics."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from acoviz.errors import AcovizError
from acoviz.ir import Stage
from acoviz.views.core.table import Table
from acoviz.wording import plural, readable_name, shorten

if TYPE_CHECKING:
    from acoviz.statistics import Statistics, StatisticsList

_MOST_NOTES = 10
_BASIS = {
    "Code size": "estimate: bytes, from the encodings that the text implies",
    "Latency": "estimate: cycles for one wave, by ACO's model",
    "Inverse Throughput": "estimate: cycles of a busy SIMD for 64 invocations",
    "SGPRs": "estimate: allotted for the registers in use",
    "VGPRs": "estimate: allotted for the registers in use",
    "Subgroups per SIMD": "estimate: by registers alone; LDS may allow fewer",
}
_BASIS_IN_SSA = _BASIS | dict.fromkeys(("SGPRs", "VGPRs"), "estimate: the most that are live at once")
_LIST_COLUMNS = {
    "Instrs": "Instructions",
    **{name: name for name in ("VALU", "SALU", "VMEM", "SMEM", "Branches")},
    "CodeSize*": "Code size",
    "Latency*": "Latency",
    "InvThroughput*": "Inverse Throughput",
    "SGPRs*": "SGPRs",
    "VGPRs*": "VGPRs",
    "MaxWaves*": "Subgroups per SIMD",
}


def shader_label(name: str, file: str, *, with_file: bool = True) -> str:
    """A long path gives up its start, since the end says more."""
    name = readable_name(name)
    label = f"{file}: {name}" if with_file and file and name and file != name else name or file or "program"
    return shorten(label if len(label) <= 70 else f"…{label[-69:]}", 70)


def some_of(lines: Iterable[str], where: str) -> list[str]:
    distinct = list(dict.fromkeys(lines))
    left_out = len(distinct) - _MOST_NOTES
    return [shorten(line, 300) for line in distinct[:_MOST_NOTES]] + [f"… and {left_out} more {where}"] * (left_out > 0)


def error_notes(errors: Iterable[AcovizError]) -> list[str]:
    return some_of((f"Left out: {error}" for error in errors), "in .errors")


def statistics_table(statistics: Statistics) -> Table:
    basis = _BASIS_IN_SSA if statistics.stage in (Stage.SSA, Stage.SPILLED) else _BASIS
    return Table(
        ("Statistic", "Value", "Basis"),
        [(name, str(value), basis.get(name, "count")) for name, value in statistics.items()],
        title=f"{shader_label(statistics.name, statistics.file)} · {statistics.target}",
        notes=some_of(statistics.notes, "in .notes"),
        right=("Value",),
    )


def statistics_list_table(statistics: StatisticsList, limit: int = 100) -> Table:
    several_files = len({each.file for each in statistics}) > 1
    targets = {each.target for each in statistics}
    rows = (
        [
            shader_label(each.name, each.file, with_file=several_files),
            *[each.target] * (len(targets) > 1),
            *(str(each.get(name, "")) for name in _LIST_COLUMNS.values()),
        ]
        for each in statistics
    )
    notes = some_of((note for each in statistics for note in each.notes), "notes")
    return Table(
        ("Shader", *["Target"] * (len(targets) > 1), *_LIST_COLUMNS),
        rows,
        title=" · ".join([plural(len(statistics), "shader"), *(targets if len(targets) == 1 else ())]),
        notes=["* An estimate."] * bool(statistics) + notes + error_notes(statistics.errors),
        right=_LIST_COLUMNS,
        limit=limit,
        more="See .to_dataframe() or .save(path).",
    )
