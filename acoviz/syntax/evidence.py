"""What directives, metadata and comments say about the target and about how each kernel is launched."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from math import prod
from typing import Any, NamedTuple

from acoviz.ir import Declared

_GPU = r"gfx\d+(?:-\d)?-generic|gfx\d+[\da-f]"
_TARGETS = (
    rf'\.amdgcn_target\s+"[^"\n]*?-({_GPU})[:+"]',
    r"(?://|;|#)[ \t]*target:[ \t]*([\w.-]+)",
    r"\n[ \t]*asic\((GFX\w+)\)",
    rf"""(?:\.amd_amdgpu_isa|amdhsa\.target:)\s+["']?[^\s"]*?-({_GPU})""",
)
_OLD_TARGET = r"\.hsa_code_object_isa[ \t]+(\d\d?)[ \t]*,[ \t]*(\d)[ \t]*,[ \t]*(\d\d?)\b"
_PAL_METADATA = re.compile(r"\.amdgpu_pal_metadata\b(.*?)\.end_amdgpu_pal_metadata", re.DOTALL)
_PAL_WAVE32_BITS = {
    ".cs": (0x2E00, 15),
    ".ps": (0xA1B6, 15),
    ".hs": (0xA2D5, 21),
    ".gs": (0xA2D5, 22),
    ".vs": (0xA2D5, 23),
}
"""By hardware stage: the register and bit that older metadata has in place of `.wavefront_size`."""
_COMPUTE_PGM_RSRC1 = 0x2E12
_WAVE_COMMENT = re.compile(r"(?:target:[ \t]*\S+[ \t]+wave|\n[ \t]*wave_size\()(32|64)\b", re.IGNORECASE)
_DESCRIPTOR = re.compile(r"\.amdhsa_kernel\s+(\S+)(.*?)(?=\.(?:end_)?amdhsa_kernel\b|\Z)", re.IGNORECASE | re.DOTALL)
_SETTING = re.compile(r"\.amdhsa_(\w+)[ \t]+(\d{1,9})[ \t]*(?=[\n;/#])", re.IGNORECASE)
_XNACK = re.compile(r"gfx[\w-]+(?::sramecc[-+])?:xnack([-+])", re.IGNORECASE)
_KERNEL_ENTRY = re.compile(r"\n {0,2}- (?=\.)")
_ENTRY_FIELD = re.compile(r"\.(symbol|\w+_size|\w+_count):([ \t]*\S*\.kd\b|[^.#]*)", re.IGNORECASE)
_GROUP_SIZE = "hidden_group_size_x"
_SIZE_OFFSET = re.compile(rf"\.offset: +(\d{{1,9}})\s+\.size: +2\s+\.value_kind: +{_GROUP_SIZE}")
METADATA_KEYS = {
    "vgprs": ".vgpr_count",
    "agprs": ".agpr_count",
    "sgprs": ".sgpr_count",
    "scratch": ".private_segment_fixed_size",
    "vgpr_spills": ".vgpr_spill_count",
    "sgpr_spills": ".sgpr_spill_count",
    "workgroup_shape": ".reqd_workgroup_size",
    "largest_workgroup": ".max_flat_workgroup_size",
}
"""By the field of `Declared`."""
_COMPILERS_COMMENT = re.compile(r"\n; (\w+): (\d{1,9})\b")


class LaunchEvidence(NamedTuple):
    wave_size: int | None = None
    workgroup_size: int | None = None
    wgp_mode: bool | None = None
    memory_ordered: bool | None = None
    tgsplit: bool | None = None
    lds_size: int | None = None
    declared: Declared = Declared()


def target_named(text: str) -> str | None:
    for pattern in _TARGETS:
        if found := re.search(pattern, text, re.IGNORECASE):
            return found[1]
    old = re.search(_OLD_TARGET, text)
    return "gfx{}{}{:x}".format(*map(int, old.groups())) if old else None


def xnack_named(text: str) -> bool | None:
    """From a target with features, such as `gfx90a:xnack+`."""
    found = _XNACK.search(text) if ":xnack" in text else None
    return found[1] == "+" if found else None


def wave_size_named(text: str) -> int | None:
    """From a comment such as `// target: gfx1100 wave64`."""
    found = _WAVE_COMMENT.search(text) if "wave" in text.lower() else None
    return int(found[1]) if found else None


def launches(text: str) -> dict[str, LaunchEvidence]:
    """By kernel, from its descriptor and its metadata."""
    found = {name: _from_descriptor(body) for name, body in _DESCRIPTOR.findall(text)}
    for entry in _KERNEL_ENTRY.split(text.partition("amdhsa.kernels:")[2].partition(".end_amd")[0])[1:]:
        fields = {f".{key.lower()}": value for key, value in _ENTRY_FIELD.findall(entry)}
        name = fields.get(".symbol", "").removesuffix(".kd").strip(" \t\n'\"")
        numbers = {key: [int(n) for n in re.findall(r"\b\d{1,9}\b", value)] for key, value in fields.items()}
        metadata: dict[str, Any] = {key: each[0] if len(each) == 1 else each for key, each in numbers.items() if each}
        metadata[".args"] = [{".offset": int(each), ".value_kind": _GROUP_SIZE} for each in _SIZE_OFFSET.findall(entry)]
        found[name] = with_metadata(found.get(name, LaunchEvidence()), metadata)
    if pal := ".amdgpu_pal_metadata" in text and _PAL_METADATA.search(text):
        import yaml

        with suppress(yaml.YAMLError, AttributeError, TypeError, ValueError):  # the header then says what was assumed
            found |= pal_launches(yaml.safe_load(pal[1].strip()))
    return found


def _from_descriptor(body: str) -> LaunchEvidence:
    values = {key.lower(): int(value) for key, value in _SETTING.findall(body)}
    flags = {key: bool(value) for key, value in values.items()}
    last_id = values.get("system_vgpr_workitem_id")
    return LaunchEvidence(
        wave_size=None if "wavefront_size32" not in flags else 32 if flags["wavefront_size32"] else 64,
        wgp_mode=flags.get("workgroup_processor_mode"),
        memory_ordered=flags.get("memory_ordered"),
        tgsplit=flags.get("tg_split"),
        lds_size=values.get("group_segment_fixed_size"),
        declared=Declared(
            vgprs=values.get("next_free_vgpr"),
            sgprs=values.get("next_free_sgpr"),
            scratch=values.get("private_segment_fixed_size"),
            id_dimensions=None if last_id is None else last_id + 1,
        ),
    )


def with_metadata(launch: LaunchEvidence, metadata: Mapping[str, Any]) -> LaunchEvidence:
    """Completed from a kernel's metadata. The hardware reads only the descriptor, so that counts first.

    The SGPRs are the exception: only the metadata's count has those that the hardware keeps for itself.
    """
    said = {field: metadata.get(key) for field, key in METADATA_KEYS.items()}
    shape = said.pop("workgroup_shape")
    counts: dict[str, Any] = {
        field: count
        for field, count in said.items()
        if isinstance(count, int) and (field == "sgprs" or getattr(launch.declared, field) is None)
    }
    required = tuple(shape[:3]) if isinstance(shape, list) and all(shape) else None
    offset = next(
        (each.get(".offset") for each in metadata.get(".args", ()) if each.get(".value_kind") == _GROUP_SIZE), None
    )
    declared = launch.declared._replace(**counts, workgroup_shape=required, group_size_offset=offset)
    size = prod(required) if required else declared.largest_workgroup or 0
    wave_size = metadata.get(".wavefront_size")
    return launch._replace(
        wave_size=launch.wave_size or (wave_size if wave_size in (32, 64) else None),
        workgroup_size=size if 0 < size <= 1024 else None,
        declared=declared,
    )


def with_comments(launch: LaunchEvidence, function: str) -> LaunchEvidence:
    """Completed from what LLVM writes under a function, for code that has no descriptor."""
    counts = {name: int(count) for name, count in _COMPILERS_COMMENT.findall(function)}
    declared = Declared(
        vgprs=counts.get("TotalNumVgprs", counts.get("NumVgprs")),
        agprs=counts.get("NumAgprs"),
        sgprs=counts.get("TotalNumSgprs", counts.get("NumSgprs")),
        scratch=counts.get("ScratchSize"),
    )
    return launch._replace(lds_size=counts.get("LDSByteSize"), declared=declared)


def pal_launches(metadata: Mapping[str, Any]) -> dict[str, LaunchEvidence]:
    """By shader, from the metadata of AMD's graphics drivers. As text, its registers have their names after them."""
    found = {}
    for pipeline in metadata.get("amdpal.pipelines", ()):
        registers = {int(str(key).split()[0], 0): value for key, value in pipeline.get(".registers", {}).items()}
        for stage, facts in pipeline.get(".hardware_stages", {}).items():
            register, bit = _PAL_WAVE32_BITS.get(stage, (-1, 0))
            by_register = (32 if registers.get(register, 0) >> bit & 1 else 64) if registers else None
            rsrc1 = registers.get(_COMPUTE_PGM_RSRC1) if stage == ".cs" else None
            name = facts.get(".entry_point_symbol") or facts.get(".entry_point") or f"_amdgpu_{stage[1:]}_main"
            found[name] = LaunchEvidence(
                wave_size=facts.get(".wavefront_size", by_register),
                workgroup_size=prod(facts.get(".threadgroup_dimensions", [0])) or None,
                wgp_mode=facts.get(".wgp_mode", None if rsrc1 is None else bool(rsrc1 >> 29 & 1)),
                memory_ordered=facts.get(".mem_ordered"),
                lds_size=facts.get(".lds_size"),
                declared=Declared(
                    vgprs=facts.get(".vgpr_count"),
                    sgprs=facts.get(".sgpr_count"),
                    scratch=facts.get(".scratch_memory_size"),
                    workgroup_shape=tuple(facts.get(".threadgroup_dimensions", ())) or None,
                ),
            )
    return found
