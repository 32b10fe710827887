"""From a file's bytes to its text, and back: compression, encoding and code objects."""

from __future__ import annotations

import codecs
import io
import math
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import BinaryIO, NamedTuple

from acoviz.errors import ReadError
from acoviz.syntax.limits import check_size, read_within_limits

STANDARD_INPUT = "-"
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\xfd7zXZ\x00": "lzma"}
_ENCODINGS = ["utf_8", "utf_16", "latin_1"]
_ELF = b"\x7fELF"
_BINARY_STARTS = (_ELF, b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB")
_AMDGPU_MACHINE = b"\xe0\0"
"""At byte 18 of an ELF file."""
_OTHER_FORMATS = {
    (b"BC\xc0\xde",): ("LLVM bitcode", "`acoviz.compile(Path(FILE))` compiles it, as does: llc -mcpu=GPU FILE"),
    (b"\x03\x02\x23\x07",): (
        "SPIR-V",
        "`acoviz.compile(Path(FILE))` compiles it. Or read a log made with RADV_DEBUG=shaders.",
    ),
    (b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"BZh9", b"7z\xbc\xaf"): (
        "an archive",
        "Unpack it first. acoviz itself unpacks gzip and xz.",
    ),
}
"""By their first bytes: what it is, and what to do."""


class Source(NamedTuple):
    """A text, and how it was stored."""

    text: str
    file: str = ""
    encoding: str = "utf_8"
    """Empty where the text is what a tool made of the file."""
    compression: str = ""
    is_big_endian: bool = False
    """Of UTF-16, which the codec would write in this machine's byte order."""
    bundle: bytes = b""
    """In place of a text: a file of several code objects, of which only those that are asked for are disassembled."""

    def encode(self, text: str) -> bytes:
        """Another text, stored in the same way."""
        data = f"\ufeff{text}".encode("utf_16_be") if self.is_big_endian else text.encode(self.encoding)
        return bytes(import_module(self.compression).compress(data)) if self.compression else data


def read_source(path: str | os.PathLike[str]) -> Source:
    if not isinstance(path, str | os.PathLike):
        hint = "`load` and `load_all` take the path of one file. To read text, use `parse`."
        raise ReadError(f"expected a path, not {type(path).__name__}", hint=hint)
    if path != STANDARD_INPUT and os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a name that is too long
        from acoviz.syntax.traces.folders import table_in

        path = table_in(path)
    file = "<stdin>" if path == STANDARD_INPUT else os.fspath(path)
    if path == STANDARD_INPUT and sys.stdin is None:
        raise ReadError("standard input is closed", file=file)
    try:
        if path == STANDARD_INPUT:
            data, compression = _unpacked(sys.stdin.buffer, file)
        else:
            with Path(path).open("rb") as stream:
                check_size(os.fstat(stream.fileno()).st_size, file)
                data, compression = _unpacked(stream, file)
    except (OSError, ValueError) as error:
        hint = "To read text and not a file, use `parse`." if "\n" in file else ""
        cause = getattr(error, "strerror", None) or error
        raise ReadError(f"cannot open it: {cause}", file=file.partition("\n")[0][:200], hint=hint) from None
    if data.startswith(_ELF) and data[18:20] == _AMDGPU_MACHINE:
        from acoviz.syntax.code_objects.disassembly import disassemble

        return Source(disassemble(data, file), file, encoding="")
    if data.startswith(_BINARY_STARTS):
        return Source("", file, encoding="", bundle=data)
    from charset_normalizer import from_bytes

    # Code is not prose: the two thresholds keep the library from judging it by tidiness or by language.
    found = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, language_threshold=math.inf, preemptive_behaviour=False
    ).best()
    if found is None:
        raise ReadError("this is not text in UTF-8, UTF-16 or Latin-1", file=file)
    return Source(data.decode(found.encoding), file, found.encoding, compression, data.startswith(codecs.BOM_UTF16_BE))


def _unpacked(stream: BinaryIO, file: str) -> tuple[bytes, str]:
    data = read_within_limits(stream, file)
    for starts, (what, hint) in _OTHER_FORMATS.items():
        if data.startswith(starts):
            raise ReadError(f"this is {what}", file=file, hint=hint)
    compression = next((name for magic, name in _COMPRESSIONS.items() if data.startswith(magic)), "")
    return (_decompressed(data, compression, file) if compression else data), compression


def _decompressed(data: bytes, compression: str, file: str) -> bytes:
    import lzma
    import zlib

    try:
        with import_module(compression).open(io.BytesIO(data)) as stream:
            return read_within_limits(stream, file)
    except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
        raise ReadError(f"cannot decompress it: {error}", file=file) from None
