"""Rows of results as CSV, JSON or a DataFrame."""

from __future__ import annotations

import csv
import io
import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from acoviz.batch.writing import write_atomically
from acoviz.errors import AcovizError

Rows = Iterable[Mapping[str, Any]]

JSON_VERSION = 1
_FORMULA_STARTS = ("=", "+", "-", "@")


def _as_text(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    risky = isinstance(cell, str) and (cell.lstrip().startswith(_FORMULA_STARTS) or cell.startswith(("\t", "\r")))
    return f"'{cell}" if risky else cell


def csv_text(columns: Sequence[str], rows: Rows) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_as_text(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


class Exportable(ABC):
    """A result over many programs, as a table."""

    kind: ClassVar[str]
    """Names the format in JSON."""
    columns: ClassVar[Sequence[str]]
    suffixes: ClassVar[Sequence[str]] = ".csv", ".json"
    """Of the files that it can be saved as. Each has a method, such as `to_csv`."""
    errors: tuple[AcovizError, ...]
    """One for each file or program that had to be left out."""

    @abstractmethod
    def rows(self) -> Rows: ...

    def _csv_rows(self) -> Rows:
        return self.rows()

    def _beside_rows(self) -> dict[str, Any]:
        return {"errors": list(map(str, self.errors))}

    def to_csv(self) -> str:
        return csv_text(self.columns, self._csv_rows())

    def to_json(self) -> str:
        rows = [{column: row.get(column) for column in self.columns} for row in self.rows()]
        whole = {"format": self.kind, "version": JSON_VERSION, **self._beside_rows(), "rows": rows}
        return json.dumps(whole, indent=1) + "\n"

    def to_dataframe(self) -> Any:
        try:
            import pandas
        except ImportError:
            hint = "pip install pandas, or save as .csv or .json."
            raise AcovizError("a DataFrame needs pandas", hint=hint) from None
        return pandas.DataFrame(list(self.rows()), columns=list(self.columns))

    def save(self, path: str | os.PathLike[str]) -> None:
        """In the format that the file's suffix names."""
        if (suffix := Path(path).suffix.lower()) not in self.suffixes:
            hint = f"End the name in {' or '.join(self.suffixes)}."
            raise AcovizError("cannot tell which format to write", file=str(path), hint=hint)
        write_atomically(path, getattr(self, f"to_{suffix[1:]}")())
