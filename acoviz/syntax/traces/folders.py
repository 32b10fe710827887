"""Finds the files of a capture."""

from __future__ import annotations

import os
from pathlib import Path

from acoviz.errors import ReadError
from acoviz.syntax.traces import START_LENGTH, is_table
from acoviz.wording import first_few

TABLE = "code.json"
WAVE_FILES = "se*_wv*.json"
_NAMES_SHOWN = 5


def is_capture(path: str | os.PathLike[str]) -> bool:
    """Whether it is the folder of one dispatch, its `code.json`, or a statistics CSV."""
    place = Path(path)
    if place.is_dir():
        return (place / TABLE).is_file() or any(place.glob(WAVE_FILES))
    if place.suffix.lower() not in (".json", ".csv") or not place.is_file():
        return False
    with place.open(errors="replace") as file:
        return is_table(file.read(START_LENGTH))


def table_in(folder: str | os.PathLike[str]) -> Path:
    """The table of instructions, in the folder of a dispatch or in the profiler's output folder above it."""
    place = Path(folder)
    for pattern in (TABLE, f"*/{TABLE}", "stats_*.csv"):
        tables = sorted(place.glob(pattern))
        if len(tables) == 1:
            return tables[0]
        if tables:
            names = (table.relative_to(place).parts[0] for table in tables)
            hint = f"Name one of them: {first_few(names, _NAMES_SHOWN)}"
            raise ReadError(f"it holds {len(tables)} thread traces", file=str(place), hint=hint)
    if any(place.glob(WAVE_FILES)):
        hint = "Copy the whole folder, or read the stats_*.csv that the profiler wrote beside it."
        raise ReadError(f"the thread trace has waves but no {TABLE}", file=str(place), hint=hint)
    raise ReadError("this is a folder, and holds no thread trace", file=str(place), hint="Name one of its files.")
