"""From a file's bytes to its text, and back: compression, encoding and code objects."""

from __future__ import annotations

import io
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import BinaryIO, NamedTuple

from acoviz.errors import ReadError
from acoviz.syntax.limits import MOST_BYTES

STANDARD_INPUT = "-"
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\xfd7zXZ\x00": "lzma"}
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "latin_1"]
_CHUNK = 1 << 22


class Source(NamedTuple):
    """A text, and how it was stored."""

    text: str
    file: str = ""
    encoding: str = "utf_8"
    """Empty where the text is what a tool made of the file."""
    compression: str = ""

    def encode(self, text: str) -> bytes:
        """Another text, stored in the same way."""
        data = text.encode(self.encoding)
        return bytes(import_module(self.compression).compress(data)) if self.compression else data


def read_source(path: str | os.PathLike[str]) -> Source:
    file = "<stdin>" if path == STANDARD_INPUT else os.fspath(path)
    try:
        if path == STANDARD_INPUT:
            data = _read_limited(sys.stdin.buffer, file)
        else:
            with Path(path).open("rb") as stream:
                _check_size(os.fstat(stream.fileno()).st_size, file)
                data = _read_limited(stream, file)
    except (OSError, ValueError) as error:
        hint = "To read text and not a file, use `parse`." if "\n" in file else ""
        cause = getattr(error, "strerror", None) or error
        raise ReadError(f"cannot open it: {cause}", file=file.partition("\n")[0][:200], hint=hint) from None
    compression = next((name for magic, name in _COMPRESSIONS.items() if data.startswith(magic)), "")
    if compression:
        data = _decompress(data, compression, file)
    if data.startswith((b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB")):
        hint = "Take its code objects out with `clang-offload-bundler --unbundle`, or compile with `-S`."
        raise ReadError("this is an offload bundle", file=file, hint=hint)
    if data.startswith(b"\x7fELF"):
        from acoviz.syntax.code_objects import disassemble

        return Source(disassemble(data, file), file, encoding="")
    return Source(*_decode(data, file), compression)


def _check_size(size: int, file: str) -> None:
    if size > MOST_BYTES:
        raise ReadError(f"it holds more than {MOST_BYTES >> 20:,} MiB", file=file, hint="Split it.")


def _read_limited(stream: BinaryIO, file: str) -> bytes:
    kept = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        _check_size(kept.tell() + len(chunk), file)
        kept.write(chunk)
    return kept.getvalue()


def _decompress(data: bytes, compression: str, file: str) -> bytes:
    import lzma
    import zlib

    try:
        with import_module(compression).open(io.BytesIO(data)) as stream:
            return _read_limited(stream, file)
    except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
        raise ReadError(f"cannot decompress it: {error}", file=file) from None


def _decode(data: bytes, file: str) -> tuple[str, str, str]:
    """A byte-order mark stays in the text, so that encoding gives the same bytes again."""
    from charset_normalizer import from_bytes

    found = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False).best()
    encoding = found.encoding if found else "latin_1"
    if encoding == "utf_16":
        encoding = "utf_16_be" if data.startswith(b"\xfe\xff") else "utf_16_le"
    return data.decode(encoding), file, encoding
