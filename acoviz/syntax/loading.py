"""`parse`, `load`, `load_all` and `iter_programs`.

All take the keywords `target`, `wave_size`, `workgroup_size`, `wgp_mode` and `lds_size` (in bytes), which count before
what the text says. `stage` (`ssa`, `spilled`, `ra`, `hw` or `asm`) picks from a log; the default is its last.
`shader_stage` and `part` give a shader's place in the pipeline.
`include_dirs` and `defsyms` are the assembler's `-I` and `--defsym`.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Unpack

from acoviz.display import views
from acoviz.errors import NotOneProgram, ReadError, whole_number
from acoviz.ir import Program
from acoviz.isa.targets import Target
from acoviz.syntax.files import Source, read_source
from acoviz.syntax.piece import Piece
from acoviz.syntax.splitting import Reading, split
from acoviz.wording import first_few, is_named, plural, readable_name

__all__ = ["Piece", "Programs", "Reading", "iter_programs", "load", "load_all", "parse", "pieces"]

_NAMES_SHOWN = 8


class Programs(list[Program]):
    """A list that shows as a table."""

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if not name.startswith("_") and (hasattr(Program, name) or name in Program.__annotations__):
                hint = "Take it out with [0]." if len(self) == 1 else "Pick one by its index, as in programs[0]."
                raise NotOneProgram(f"this is a list of {plural(len(self), 'program')}, not a program", hint=hint)
            return object.__getattribute__(self, name)

    def __repr__(self) -> str:
        return repr(views().program_list(self))

    def _repr_html_(self) -> str:
        return str(views().program_list(self)._repr_html_())


def parse(
    text: str,
    target: str | Target | None = None,
    *,
    wave_size: int | None = None,
    workgroup_size: int | None = None,
    wgp_mode: bool | None = None,
    lds_size: int | None = None,
    stage: str | None = None,
    shader_stage: str | None = None,
    part: str | Iterable[str] | None = None,
    name: str | None = None,
    index: int | str | None = None,
    include_dirs: Iterable[str | os.PathLike[str]] | None = None,
    defsyms: Mapping[str, int | str] | None = None,
) -> Program:
    """Read ACO's IR, assembly or a RADV log. Where the text has several programs, `name` or `index` picks one."""
    if not isinstance(text, str):
        raise ReadError(f"`parse` takes text, not {type(text).__name__}", hint="To read a file, use `load`.")
    reading = Reading(
        target=target,
        wave_size=wave_size,
        workgroup_size=workgroup_size,
        wgp_mode=wgp_mode,
        lds_size=lds_size,
        stage=stage,
        shader_stage=shader_stage,
        part=part,
        include_dirs=include_dirs,
        defsyms=defsyms,
    )
    return _pick(split(Source(text), **reading), name, index).read()


def load(
    path: str | os.PathLike[str], *, name: str | None = None, index: int | str | None = None, **reading: Unpack[Reading]
) -> Program:
    """`parse` for a file, which may be compressed or a code object. The path `-` is standard input."""
    return _pick(pieces(path, **reading), name, index).read()


def load_all(path: str | os.PathLike[str], **reading: Unpack[Reading]) -> Programs:
    """Every shader or function of a file, in its order."""
    return Programs(iter_programs(path, **reading))


def iter_programs(path: str | os.PathLike[str], **reading: Unpack[Reading]) -> Iterator[Program]:
    """`load_all`, reading each program only when it is asked for."""
    return (piece.read() for piece in pieces(path, **reading))


def pieces(path: str | os.PathLike[str], **reading: Unpack[Reading]) -> Iterator[Piece]:
    """The programs of a file, not yet read."""
    return split(read_source(path), **reading)


def _pick(found: Iterable[Piece], name: str | None, index: int | str | None) -> Piece:
    index = None if index is None else whole_number(index, "an index")
    offered = list(found)
    named = [piece for piece in offered if is_named(piece.name, name)]
    if index is None and len(named) == 1:
        return named[0]
    if index is not None and -len(named) <= index < len(named):
        return named[index]
    if not named:
        trouble = f"there is no program named {name!r}"
    elif index is None:
        trouble = f"there are {len(named)} programs"
    else:
        trouble = f"there is no program at index {index}"
    listed = first_few(
        (f"{i} {readable_name(piece.name) or '(no name)'}" for i, piece in enumerate(offered)), _NAMES_SHOWN
    )
    hint = f"Pick one with name= or index= (--name or --index on the command line), or use `load_all`: {listed}"
    raise ReadError(trouble, file=offered[0].settings.file if offered else "", hint=hint)
