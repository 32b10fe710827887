"""The profiler's table of instructions, from `code.json` or from the statistics CSV."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from acoviz.errors import ReadError
from acoviz.ir import Measurement, SourceLine
from acoviz.syntax.traces import CSV_START, is_table

RECORD_AGAIN = "The file is damaged or was cut short. Copy it again, or record the trace again."
_FIRST_LINE = 2
"""Of the first row in the CSV. `code.json` is one long line, so its rows are numbered in the same way."""
_JSON_HEADER = "ISA, _, LineNumber, Source, Codeobj, Vaddr, Hit, Latency, Stall, Idle"
_CSV_NAMES = {"isa": "instruction", "hit": "hitcount"}
_NEEDED = "instruction", "vaddr", "hitcount", "latency"
_COUNT = re.compile(r"(\d{1,20})(?:[.,]00?)?")
"""A spreadsheet may write 4 as `4.0`. Three zeros could be thousands."""
_ROCM_HEADER = re.compile(r"/include/hip/|/clang/[\d.]+/include/")


class Row(NamedTuple):
    line: int
    text: str
    """An instruction, or `; NAME` where a kernel or function starts."""
    code_object: str
    address: int
    measurement: Measurement
    source: SourceLine | None
    number: int | None
    """What the wave files call it. The CSV has none."""

    @property
    def is_name(self) -> bool:
        return self.text.startswith(";")


def read_table(text: str, file: str) -> list[Row]:
    if not is_table(text):
        hint = "Read the folder that it is in, or the code.json there."
        raise ReadError("this part of a thread trace holds no code", file=file, hint=hint)
    text = text.lstrip("\ufeff \t\r\n")
    as_csv = CSV_START.match(text)
    header, cells = _csv_cells(text[len(as_csv["preamble"] or "") :], file) if as_csv else _json_cells(text, file)
    columns = [_CSV_NAMES.get(name, name) for name in (name.strip().lower() for name in header)]
    if missing := [name for name in _NEEDED if name not in columns]:
        raise ReadError(f"the thread trace has no column {missing[0]!r}", file=file, hint=RECORD_AGAIN)
    rows = [_row(columns, each, line, file) for line, each in enumerate(cells, _FIRST_LINE) if not _is_blank(each)]
    if all(row.is_name for row in rows):
        hint = "No wave ran on the compute unit that was traced. Launch more waves, or choose another --att-target-cu."
        raise ReadError("the thread trace is empty", file=file, hint=hint)
    return _by_address(rows)


def _is_blank(cells: Any) -> bool:
    return isinstance(cells, list) and not any(str(cell).strip() for cell in cells)


def _by_address(rows: Sequence[Row]) -> list[Row]:
    """Where a kernel's symbol has no size, the profiler lists its code in the order in which it first ran.

    Lines have to grow along the code, so they are dealt out anew.
    """
    objects = {name: place for place, name in enumerate(dict.fromkeys(row.code_object for row in rows))}
    ordered = sorted(rows, key=lambda row: (objects[row.code_object], row.address, not row.is_name))
    return [row._replace(line=place.line) for row, place in zip(ordered, rows, strict=True)]


def _json_cells(text: str, file: str) -> tuple[Sequence[str], Sequence[Any]]:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ReadError(f"the thread trace is not valid JSON: {error}", file=file, hint=RECORD_AGAIN) from None
    cells = content.get("code", False)
    if not isinstance(cells, list | None):  # the profiler writes null for an empty trace
        raise ReadError("this JSON is no thread trace: it has no list named 'code'", file=file)
    header = content.get("header", _JSON_HEADER)
    return list(map(str, header)) if isinstance(header, list) else str(header).split(","), cells or []


def _csv_cells(text: str, file: str) -> tuple[Sequence[str], Sequence[Any]]:
    header = text.partition("\n")[0]
    delimiter = next((each for each in ",;" if each in header), "\t")
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    try:
        return next(reader), list(reader)
    except csv.Error as error:
        raise ReadError(
            f"the row is not valid CSV: {error}", file=file, line=reader.line_num, hint=RECORD_AGAIN
        ) from None


def _row(columns: Sequence[str], cells: Any, line: int, file: str) -> Row:
    def damaged(trouble: str) -> ReadError:
        return ReadError(trouble, file=file, line=line, text=str(cells), hint=RECORD_AGAIN)

    def count(column: str) -> int:
        written = str(named.get(column, 0)).strip()
        if not (found := _COUNT.fullmatch(written)):
            raise damaged(f"its {column} is {written[:30]!r}, which is not a count")
        return int(found[1])

    if not isinstance(cells, list) or len(cells) < len(columns):
        raise damaged(f"the row does not have the {len(columns)} columns of the header")
    named = dict(zip(columns, cells, strict=False))
    text = " ".join(str(named["instruction"]).split())
    if not text:
        raise damaged("the row has no instruction")
    measurement = Measurement(count("hitcount"), count("latency"), count("stall"), count("idle"))
    number = count("linenumber") if "linenumber" in named else None
    source = _own_frame(str(named.get("source", "")))
    return Row(line, text, str(named.get("codeobj")), count("vaddr"), measurement, source, number)


def _frames(chain: str) -> Iterator[SourceLine]:
    for frame in chain.split(" -> "):
        file, _, line = frame.strip().rpartition(":")
        if file and line.isdecimal() and len(line) < 10 and int(line):
            yield SourceLine(file, int(line))


def _own_frame(chain: str) -> SourceLine | None:
    """Inlined code has a chain of places, innermost first. The first that is not in ROCm's headers is the user's."""
    frames = list(_frames(chain))
    return next((frame for frame in frames if not _ROCM_HEADER.search(frame.file)), frames[-1] if frames else None)
