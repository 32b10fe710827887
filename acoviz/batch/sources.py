"""Turns programs, files and folders into a stream of items, one for each program."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from acoviz.errors import AcovizError, ReadError
from acoviz.ir import Program
from acoviz.syntax.loading import Piece, pieces

Source: TypeAlias = Program | str | os.PathLike[str]
"""A program, a file, a folder of files, or `-` for standard input."""

_CHARACTERS_PER_INSTRUCTION = 50
_SUFFIXES = (".s", ".asm", ".amdgcn", ".isa", ".objdump", ".dis", ".log", ".txt", ".aco", ".ir", ".hsaco", ".co")
"""Of the files that a folder stands for. Source trees and compilers' caches hold much else."""


class Item(NamedTuple):
    """Files are only split here. Parsing, which costs far more, is left to the workers."""

    file: str
    name: str
    content: Program | Piece | AcovizError
    size: int
    """Roughly, in instructions."""
    inputs_before: int
    read_again: Callable[[], Program] | None = None
    """For a file that can be opened twice: a way to the program that does not hold its text."""

    def read(self) -> Program:
        if isinstance(self.content, AcovizError):
            raise self.content
        return self.content if isinstance(self.content, Program) else self.content.read()


def inputs_of(sources: Iterable[Source]) -> Iterator[Program | str]:
    """Folders give way to the files in and under them, sorted."""
    for source in sources:
        if isinstance(source, Program):
            yield source
        elif not isinstance(source, str | os.PathLike):
            raise AcovizError(f"expected programs, files or folders, not {type(source).__name__}")
        elif source != "-" and os.path.isdir(source):  # noqa: PTH112 - Path.is_dir raises on a name that is too long
            found = [path for path in Path(source).rglob("*") if _holds_code(path.relative_to(source))]
            yield from [str(path) for path in sorted(found) if not path.is_dir()] or [os.fspath(source)]
        else:
            yield os.fspath(source)


def _holds_code(path: Path) -> bool:
    name = path.name.lower().removesuffix(".gz").removesuffix(".xz")
    return name.endswith(_SUFFIXES) and not any(part.startswith(".") for part in path.parts)


def items_of(inputs: Iterable[Program | str], reading: Mapping[str, Any]) -> Iterator[Item]:
    for number, source in enumerate(inputs):
        if isinstance(source, Program):
            size = sum(len(block.instructions) for block in source.blocks)
            yield Item(source.file, source.name, source, size, number)
            continue
        try:
            if source != "-" and os.path.isdir(source):  # noqa: PTH112
                hint = f"A folder is searched for {' '.join(_SUFFIXES)}. Name other files one by one."
                raise ReadError("this folder has no files of GPU code", file=source, hint=hint)
            lasting = source != "-" and os.path.isfile(source)  # noqa: PTH113
            for index, piece in enumerate(pieces(source, **reading)):
                again = partial(_read_one, Path(source).absolute(), index, reading) if lasting else None
                yield Item(source, piece.name, piece, len(piece.text) // _CHARACTERS_PER_INSTRUCTION, number, again)
        except AcovizError as error:
            yield Item(source, "", error, 0, number)


def _read_one(path: Path, index: int, reading: Mapping[str, Any]) -> Program:
    for number, piece in enumerate(pieces(path, **reading)):
        if number == index:
            return piece.read()
    raise ReadError("the file has changed since it was read", file=str(path))
