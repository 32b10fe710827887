"""What a code object says about itself: its target, its functions, and how its kernels are launched."""

from __future__ import annotations

import io
import struct
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import msgpack
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from acoviz.errors import ReadError
from acoviz.ir import Declared
from acoviz.isa.targets import Target, find_target, target_of_machine
from acoviz.syntax.evidence import LaunchEvidence, pal_launches, with_metadata

_SYMBOL = struct.Struct("<IBxHQ8x")
_FUNCTION, _OLD_KERNEL = 2, 10
"""Types of symbols. Up to version 2 of the format, a kernel has a type of its own and starts with its descriptor."""
_FIRST_SPECIAL_SECTION = 0xFF00
_METADATA_NOTE, _OLD_TARGET_NOTE = 32, 3
_XNACK = {0x200: False, 0x300: True}


class CodeObject(NamedTuple):
    target_name: str
    """May be that of a generic target."""
    xnack: bool | None
    functions: Mapping[tuple[str, int], str]
    """Names by section and address. Other symbols in the code are labels."""
    kernels: Mapping[str, LaunchEvidence]
    has_source_lines: bool

    @property
    def target(self) -> Target:
        return find_target(self.target_name)


class _Symbol(NamedTuple):
    name: str
    kind: int
    section: Any
    address: int

    def read(self, size: int) -> bytes:
        self.section.stream.seek(self.section["sh_offset"] + self.address - self.section["sh_addr"])
        return bytes(self.section.stream.read(size))


@contextmanager
def opened(data: bytes, file: str) -> Iterator[ELFFile]:
    try:
        yield ELFFile(io.BytesIO(data))
    except ReadError:
        raise
    except Exception as error:  # pyelftools has no one class for what a damaged file makes it raise
        raise ReadError(f"this ELF file is damaged: {str(error)[:80]}", file=file) from None


def describe(data: bytes, file: str) -> CodeObject:
    with opened(data, file) as elf:
        if elf["e_machine"] != "EM_AMDGPU":
            raise ReadError(f"this ELF file is for {elf['e_machine']}, not for an AMD GPU", file=file)
        sections = list(elf.iter_sections())
        notes = dict(_notes(sections))
        name = _target_name(elf["e_flags"] & 0xFF, notes, file)
        symbols = list(_symbols(sections))
        kernels = _launches(
            symbols, msgpack.unpackb(notes.get(_METADATA_NOTE, b"\x80"), strict_map_key=False), find_target(name)
        )
        functions = {(s.section.name, s.address): s.name for s in symbols if s.kind == _FUNCTION}
        functions |= {(s.section.name, s.address): s.name for s in symbols if s.name in kernels}
        has_feature_flags = elf["e_ident"]["EI_ABIVERSION"] >= 2
        xnack = _XNACK.get(elf["e_flags"] & 0x300) if has_feature_flags else None
        return CodeObject(name, xnack, functions, kernels, any(each.name == ".debug_line" for each in sections))


def symbol_values(data: bytes, file: str) -> dict[str, int]:
    with opened(data, file) as elf:
        tables = (section for section in elf.iter_sections() if isinstance(section, SymbolTableSection))
        return {each.name: each["st_value"] for table in tables for each in table.iter_symbols()}


def _target_name(machine: int, notes: Mapping[int, bytes], file: str) -> str:
    if not machine and _OLD_TARGET_NOTE in notes:
        return "gfx{}{}{:x}".format(*struct.unpack_from("<4xIII", notes[_OLD_TARGET_NOTE]))
    if name := target_of_machine(machine):
        return name
    raise ReadError(f"this code object is for a GPU that acoviz does not know (machine {machine:#x})", file=file)


def _notes(sections: list[Any]) -> Iterator[tuple[int, bytes]]:
    for section in sections:
        data, at = section.data() if section["sh_type"] == "SHT_NOTE" else b"", 0
        while at + 12 <= len(data):
            owner_size, size, kind = struct.unpack_from("<III", data, at)
            start = at + 12 + -(-owner_size // 4) * 4
            if data.startswith(b"AMD", at + 12):
                yield kind, data[start : start + size]
            at = start + -(-size // 4) * 4


def _symbols(sections: list[Any]) -> Iterator[_Symbol]:
    """Hand-written kernels have thousands of labels, which pyelftools would take longer for than objdump runs."""
    for table in (each for each in sections if each["sh_type"] in ("SHT_SYMTAB", "SHT_DYNSYM")):
        names = sections[table["sh_link"]].data()
        for at, info, section, address in _SYMBOL.iter_unpack(table.data()):
            if 0 < section < _FIRST_SPECIAL_SECTION:
                name = names[at : names.index(0, at)].decode(errors="replace")
                yield _Symbol(name, info & 15, sections[section], address)


def _launches(symbols: list[_Symbol], metadata: Mapping[str, Any], target: Target) -> dict[str, LaunchEvidence]:
    found = {
        s.name.removesuffix(".kd"): _from_descriptor(s.read(64), target) for s in symbols if s.name.endswith(".kd")
    }
    found |= {s.name: LaunchEvidence() for s in symbols if s.kind == _OLD_KERNEL}
    for kernel in metadata.get("amdhsa.kernels", ()):
        if (name := kernel.get(".symbol", "").removesuffix(".kd")) in found:
            found[name] = with_metadata(found[name], kernel)
    return found | pal_launches(metadata)


def _from_descriptor(descriptor: bytes, target: Target) -> LaunchEvidence:
    """Its count of VGPRs is rounded up, so that is left to the metadata."""
    lds_size, scratch, rsrc3, rsrc1, rsrc2, properties = struct.unpack_from("<II36xIIIH", descriptor)
    return LaunchEvidence(
        wave_size=(32 if properties >> 10 & 1 else 64) if len(target.has.wave_sizes) > 1 else None,
        wgp_mode=bool(rsrc1 >> 29 & 1) if target.has.wgp_mode else None,
        memory_ordered=bool(rsrc1 >> 30 & 1) if target.has.wave32 else None,
        tgsplit=bool(rsrc3 >> 16 & 1) if target.unified_vgpr_file else None,
        lds_size=lds_size,
        declared=Declared(scratch=scratch, id_dimensions=(rsrc2 >> 11 & 3) + 1),
    )
