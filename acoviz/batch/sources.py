"""Turns programs, files and folders into a stream of items, one for each program."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from acoviz.batch.folders import CODE_OBJECT_SUFFIXES, files_in
from acoviz.compilers import as_program, compile, is_source
from acoviz.errors import AcovizError, ReadError
from acoviz.ir import Program
from acoviz.syntax.files import read_source
from acoviz.syntax.loading import Piece, load, pieces
from acoviz.syntax.splitting import split
from acoviz.wording import is_named, readable_name

Source: TypeAlias = Program | str | os.PathLike[str]
"""A program, a file, a folder of files, or `-` for standard input."""
Input: TypeAlias = Program | str | AcovizError
"""A program, a file, or why a folder could not be searched."""

_CHARACTERS_PER_INSTRUCTION = 50
_BYTES_PER_INSTRUCTION = 8
_FOR_COMPILERS = "options", "compiler"
_INCLUDE = re.compile(r"\.(?i:include|incbin)\b")


class Unopened(NamedTuple):
    """A code object that is left to a worker, since disassembling it takes a good part of the time."""

    reading: Mapping[str, Any]


class Item(NamedTuple):
    """Files are only split here. Parsing, which costs far more, is left to the workers."""

    file: str
    name: str
    content: Program | Piece | AcovizError | Unopened
    size: int
    """Roughly, in instructions."""
    inputs_before: int
    read_again: Callable[[], Program] | None = None
    """For a file that can be opened twice: a way to the program that does not hold its text."""
    is_self_contained: bool = False
    """Whether the file's bytes alone decide the program."""

    def opened(self) -> Iterable[Item]:
        if isinstance(self.content, Unopened):
            return _items_of_file(self.file, self.inputs_before, self.content.reading)
        return [self]

    def read(self) -> Program:
        if isinstance(self.content, AcovizError):
            raise self.content
        if isinstance(self.content, Unopened):
            return _read_one(Path(self.file), 0, self.content.reading)
        return self.content if isinstance(self.content, Program) else self.content.read()


def as_many(sources: Any) -> Iterable[Source | AcovizError]:
    """One source, or many, as many. Anything else is left for `inputs_of` to refuse."""
    is_many = isinstance(sources, Iterable) and not isinstance(sources, str | bytes)
    return sources if is_many else [sources]


def inputs_of(sources: Iterable[Source | AcovizError]) -> Iterator[Input]:
    """Folders give way to the files in and under them."""
    for source in map(as_program, sources):
        if isinstance(source, Program | AcovizError):
            yield source
        elif not isinstance(source, str | os.PathLike):
            hint = next((f"Pass its .{name}." for name in ("result", "program") if hasattr(source, name)), "")
            raise AcovizError(f"expected programs, files or folders, not {type(source).__name__}", hint=hint)
        elif source != "-" and os.path.isdir(source):  # noqa: PTH112 - Path.is_dir raises on a name that is too long
            yield from files_in(os.fspath(source))
        else:
            yield os.fspath(source)


def items_of(inputs: Iterable[Input], reading: Mapping[str, Any], *, workers_see_files: bool = False) -> Iterator[Item]:
    for number, source in enumerate(inputs):
        if isinstance(source, Program):
            yield _item_of_program(source, number)
        elif isinstance(source, AcovizError):
            yield Item(source.file, "", source, 0, number)
        elif workers_see_files and (size := _code_object_size(source)):
            yield Item(source, "", Unopened(reading), size // _BYTES_PER_INSTRUCTION, number)
        else:
            yield from _items_of_file(source, number, reading)


def _item_of_program(program: Program, number: int) -> Item:
    return Item(program.file, program.name, program, sum(len(block.instructions) for block in program.blocks), number)


def _code_object_size(file: str) -> int:
    with suppress(OSError, ValueError):
        return Path(file).stat().st_size if file.endswith(CODE_OBJECT_SUFFIXES) else 0
    return 0


def _items_of_file(file: str, number: int, reading: Mapping[str, Any]) -> Iterator[Item]:
    try:
        if is_source(file):
            yield from (_item_of_program(program, number) for program in compile(Path(file), **reading))
            return
        lasting = file != "-" and os.path.isfile(file)  # noqa: PTH113
        source = read_source(file)
        stands_alone = not _INCLUDE.search(source.text)
        for index, piece in enumerate(split(source, **reading_of_text(reading))):
            again = partial(_read_one, Path(file).absolute(), index, reading) if lasting else None
            size = len(piece.text) // _CHARACTERS_PER_INSTRUCTION
            yield Item(file, piece.name, piece, size, number, again, stands_alone)
    except AcovizError as error:
        yield Item(file, "", error, 0, number)


def _read_one(path: Path, index: int, reading: Mapping[str, Any]) -> Program:
    for number, piece in enumerate(pieces(path, **reading_of_text(reading))):
        if number == index:
            return piece.read()
    raise ReadError("the file has changed since it was read", file=str(path))


def reading_of_text(reading: Mapping[str, Any]) -> dict[str, Any]:
    """Without the keywords that only a compiler takes."""
    return {name: value for name, value in reading.items() if name not in _FOR_COMPILERS}


def programs_of(
    file: str, reading: Mapping[str, Any], name: str | None = None, index: int | None = None
) -> list[Program]:
    """Those of a file of any kind, source code too. With `name` or `index`, only that one."""
    is_chosen = name is not None or index is not None
    if not is_source(file):
        if is_chosen:
            return [load(file, name=name, index=index, **reading_of_text(reading))]
        return [piece.read() for piece in pieces(file, **reading_of_text(reading))]
    programs = compile(Path(file), **reading)
    named = [program for program in programs if is_named(program.name, name)]
    if chosen := named if index is None else named[index:][:1] * (index >= -len(named)):
        return chosen
    listed = ", ".join(f"{number} {readable_name(program.name)}" for number, program in enumerate(programs))
    raise ReadError("it has no such program", file=file, hint=f"It has: {listed or 'none'}.")
