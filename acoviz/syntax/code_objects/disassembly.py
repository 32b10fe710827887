"""Turns a code object (`.hsaco`, `.co`, `.o`) into the text that `llvm-objdump -d` prints for it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from acoviz.errors import ReadError
from acoviz.syntax.code_objects.elf import CodeObject, describe
from acoviz.syntax.evidence import METADATA_KEYS
from acoviz.syntax.tools import objdump

_HEADING = re.compile(r"\n(?:Disassembly of section (.*):|([0-9a-f]{16}) <.*>:)(?=\n)")
_COMMENTS_ABOVE = re.compile(r"(?:\n(; .*))+\n(.*)")
"""The last names the source line. It goes after its instruction, so that the lines are as many as without them."""


def disassemble(data: bytes, file: str, *, may_be_empty: bool = False) -> str:
    """What the file says about itself follows as directives, so that objdump's line numbers hold."""
    found = describe(data, file)
    sizes = {launch.wave_size for launch in found.kernels.values()}
    text = objdump(data, found.target, file, *["--line-numbers"] * found.has_source_lines, wave64=sizes == {64})
    if found.has_source_lines:
        text = _COMMENTS_ABOVE.sub(r"\n\2  \1", text)
    if "\n\t" not in text:
        if may_be_empty:
            return ""
        raise ReadError("this code object has no instructions", file=file)
    return "\n".join([_headed_by_functions(text, found), *_directives(found), ""])


def _headed_by_functions(text: str, found: CodeObject) -> str:
    """Of several symbols on one address objdump prints one, which may be a label at the start of a kernel."""
    section = ""

    def renamed(heading: re.Match[str]) -> str:
        nonlocal section
        section = heading[1] or section
        name = heading[2] and found.functions.get((section, int(heading[2], 16)))
        return f"\n{heading[2]} <{name}>:" if name else heading[0]

    return _HEADING.sub(renamed, text)


def _directives(found: CodeObject) -> Iterator[str]:
    xnack = {None: "", True: ":xnack+", False: ":xnack-"}[found.xnack]
    yield f'.amdgcn_target "amdgcn-amd-amdhsa--{found.target_name}{xnack}"'
    yield from (f".type {name},@function" for name in found.functions.values() if name not in found.kernels)
    for name, launch in found.kernels.items():
        fields = {
            "wavefront_size32": launch.wave_size and launch.wave_size == 32,
            "workgroup_processor_mode": launch.wgp_mode,
            "memory_ordered": launch.memory_ordered,
            "tg_split": launch.tgsplit,
            "group_segment_fixed_size": launch.lds_size,
            "system_vgpr_workitem_id": launch.declared.id_dimensions and launch.declared.id_dimensions - 1,
        }
        yield f".amdhsa_kernel {name}"
        yield from (f"\t.amdhsa_{field} {value:d}" for field, value in fields.items() if value is not None)
        yield ".end_amdhsa_kernel"
    yield ".amdgpu_metadata\namdhsa.kernels:"
    for name, launch in found.kernels.items():
        yield f"  - .symbol: {name}.kd"
        for field, key in METADATA_KEYS.items():
            if (value := getattr(launch.declared, field)) is not None:
                yield f"    {key}: {list(value) if isinstance(value, tuple) else value}"
    yield ".end_amdgpu_metadata"
