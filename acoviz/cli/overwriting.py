"""Keeps a mistyped `-o` from destroying code: an input, a file that an input includes, or another kind of file."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from acoviz.batch.sources import inputs_of
from acoviz.compilers import is_source
from acoviz.errors import AcovizError
from acoviz.syntax.files import read_source
from acoviz.syntax.traces import START_LENGTH, is_trace

_ASSEMBLY_SUFFIXES = ".s", ".asm", ".amdgcn", ".isa", ".objdump", ".dis", ".aco", ".ir"
_BINARY_SUFFIXES = ".hsaco", ".co", ".o", ".so"
_OTHER_CODE_SUFFIXES = *_BINARY_SUFFIXES, ".inc", ".h", ".hpp", ".cuh", ".c", ".cc", ".py", ".ipynb"
_INCLUDE = re.compile(r'[.#][ \t]*inc(?:lude|bin)[ \t]*["<]([^">\n]+)', re.IGNORECASE)
_OWN_JSON = re.compile(r'"format": "acoviz-|sarif-schema')
_HINT = "Give the output another name, or delete that file first."


def refuse_to_replace(
    output: str | None,
    arguments: Iterable[str],
    reading: Mapping[str, Any],
    *,
    writes_code: bool = False,
    may_be_input: bool = False,
) -> None:
    """Files are told by identity, so that no link or other name gets past. `may_be_input` is for a repair."""
    if not output or output == "-" or not (written := _identity(output)) or not Path(output).is_file():
        return
    inputs = list(_files_of(arguments))
    if written in map(_identity, (file for file in inputs if is_source(file) or not may_be_input)):
        raise AcovizError("the output would replace an input", file=output, hint=_HINT)
    if written in map(_identity, _included_by(inputs, _include_folders(reading))):
        raise AcovizError("the output would replace a file that an input includes", file=output, hint=_HINT)
    if written not in map(_identity, inputs) and (what := _other_kind(Path(output), writes_code)):
        raise AcovizError(f"the output would replace {what}", file=output, hint=_HINT)


def _other_kind(path: Path, writes_code: bool) -> str:
    """What the file holds, if that is plainly no earlier output."""
    with path.open(errors="replace") as file:
        start = file.read(START_LENGTH)
    names = (each.name.lower().removesuffix(".gz").removesuffix(".xz") for each in (path, path.resolve()))
    suffixes = {Path(name).suffix for name in names}
    if not start:
        return ""
    if is_source(path) or suffixes.intersection(_OTHER_CODE_SUFFIXES):
        return "code"
    if not writes_code and suffixes.intersection(_ASSEMBLY_SUFFIXES):
        return "assembly"
    if is_trace(start):
        return "a part of a thread trace"
    return "JSON that acoviz did not write" if start.lstrip().startswith("{") and not _OWN_JSON.search(start) else ""


def _files_of(arguments: Iterable[str]) -> Iterator[str]:
    for found in inputs_of(arguments):
        if isinstance(found, str):
            is_thread_trace = os.path.isdir(found)  # noqa: PTH112 - Path.is_dir raises on a name that is too long
            yield from map(str, Path(found).iterdir()) if is_thread_trace else [found]


def _include_folders(reading: Mapping[str, Any]) -> list[str]:
    options = " ".join(reading.get("options") or ())
    return [*(reading.get("include_dirs") or ()), *re.findall(r"(?:^| )-(?:I|isystem|iquote) ?(\S+)", options), ""]


def _included_by(inputs: Iterable[str], folders: list[str]) -> Iterator[str]:
    """Every file that an include may mean, also under a condition that does not hold."""
    work, seen = [(file, Path(file).parent) for file in inputs if file != "-"], set()
    while work:
        file, home = work.pop()
        for name in _INCLUDE.findall(_text_of(file)):
            for place in (str(Path(folder, name)) for folder in [Path(file).parent, home, *map(Path, folders)]):
                if (identity := _identity(place)) and identity not in seen:
                    seen.add(identity)
                    work.append((place, home))
                    yield place


def _text_of(file: str) -> str:
    """Nothing for what is no text, or can be read only once."""
    with suppress(AcovizError):
        if Path(file).is_file() and not file.endswith((*_BINARY_SUFFIXES, ".json")):
            return read_source(file).text
    return ""


def _identity(file: str) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        status = os.fstat(0) if file == "-" else Path(file).stat()
        return status.st_dev, status.st_ino
    return None
