"""Results of earlier runs, kept on disk so that only the files that have changed are worked on again.

An entry's name is a hash of all that decides its results: the file's name and bytes, the options, acoviz's own code
and LLVM's tools. So an entry is never out of date, only unused. It holds only data, as compressed JSON.
"""

from __future__ import annotations

import gzip
import hashlib
import os
import stat
import time
import warnings
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from acoviz.batch.mapping import map_programs
from acoviz.batch.records import dump_records, load_records
from acoviz.batch.sources import Source, as_many, inputs_of
from acoviz.batch.writing import write_atomically
from acoviz.errors import AcovizError, AcovizWarning
from acoviz.ir import Program
from acoviz.syntax.tools import versions_on_path

T = TypeVar("T")

_SUFFIX = ".results"
_KEPT_SECONDS = 30 * 24 * 3600
_PACKAGE = Path(__file__).parents[1]
_WITHOUT_BEARING = frozenset({"__pycache__", "cli", "history", "notebooks", "packaged", "views", "widgets"})


def default_folder() -> Path:
    """The user's own, and not the project's: an entry that came with a checkout could hide a finding."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("ACOVIZ_CACHE_DIR") or user_cache_path("acoviz"))


def _version() -> bytes:
    """A hash of the code itself, since the version's number stays the same from one commit to the next."""
    digest = hashlib.sha256()
    for folder, subfolders, names in os.walk(_PACKAGE):
        subfolders[:] = sorted(set(subfolders) - _WITHOUT_BEARING)
        for name in sorted(names):
            digest.update(Path(folder, name).read_bytes())
    for tool in sorted([*versions_on_path("llvm-objdump").values(), *versions_on_path("llvm-mc").values()]):
        digest.update(os.fsencode(f"{tool} {Path(tool).stat().st_size}"))
    return digest.digest()


class Cache:
    def __init__(self, folder: Path, options: object, types: Sequence[type]):
        """The repr of `options` must tell all that the results depend on, beside the files."""
        self._folder = folder
        self._types = types
        self._salt = _version() + ascii(options).encode()

    def key(self, file: str) -> str | None:
        """None for what cannot be read, or only once."""
        with suppress(OSError, ValueError):
            if file != "-" and stat.S_ISREG(Path(file).stat().st_mode):
                with Path(file).open("rb") as stream:
                    content = hashlib.file_digest(stream, "sha256").digest()
                return hashlib.sha256(self._salt + content + os.fsencode(file)).hexdigest()
        return None

    def get(self, key: str) -> list[Any] | None:
        """None if there is no entry, or one that is damaged or of another format."""
        path = self._folder / f"{key}{_SUFFIX}"
        with suppress(OSError, EOFError, zlib.error, ValueError, TypeError):
            own_key, results = load_records(gzip.decompress(path.read_bytes()), self._types)
            if own_key == key:
                with suppress(OSError):
                    path.touch()
                return list(results)
        return None

    def put(self, key: str, results: list[Any]) -> None:
        """A cache that cannot be written only costs time."""
        with suppress(OSError, AcovizError, TypeError):
            entry = gzip.compress(dump_records((key, results), self._types).encode(), 1)
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(self._folder / f"{key}{_SUFFIX}", entry)

    def drop_unused(self) -> None:
        with suppress(OSError):
            for path in self._folder.glob(f"{'[0-9a-f]' * 64}{_SUFFIX}"):
                if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    path.unlink()


def map_with_cache(
    work: Callable[[Program], T], sources: Source | Iterable[Source], cache: Cache, **options: Any
) -> list[T | AcovizError]:
    """As `map_programs`, whose `options` it takes, but each program gives only its value or its error."""
    inputs = list(inputs_of(as_many(sources)))
    keys = [cache.key(each) if isinstance(each, str) else None for each in inputs]
    results = [cache.get(key) if key else None for key in keys]
    missing = [place for place, known in enumerate(results) if known is None]
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always", AcovizWarning)
        fresh = map_programs(work, [inputs[place] for place in missing], **options)
        for number, group in groupby(fresh, lambda outcome: outcome.inputs_before):
            outcomes, place = list(group), missing[number]
            results[place] = values = [each.error or each.value for each in outcomes]
            file, key = outcomes[0].file, keys[place]
            # A file that gives a warning is read anew each time, to give it again.
            is_whole = all(each.is_self_contained and not each.error for each in outcomes)
            if key and is_whole and not any(file in str(each.message) for each in heard) and cache.key(file) == key:
                cache.put(key, values)
    for warning in heard:
        warnings.warn(warning.message, stacklevel=1)
    if missing:
        cache.drop_unused()
    return [result for own in results for result in own or ()]
