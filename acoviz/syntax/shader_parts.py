"""The keywords `shader_stage=` and `part=`: a shader's place in the pipeline, which its code does not show."""

from __future__ import annotations

from collections.abc import Iterable

from acoviz.errors import ReadError

HARDWARE_STAGES = {
    "cs": "COMPUTE_SHADER",
    "fs": "PIXEL_SHADER",
    "vs": "VERTEX_SHADER",
    "ngg": "NEXT_GEN_GEOMETRY_SHADER",
    "gs": "LEGACY_GEOMETRY_SHADER",
    "hs": "HULL_SHADER",
    "es": "EXPORT_SHADER",
    "ls": "LOCAL_SHADER",
}
"""By the short names of older versions of Mesa."""
_PARTS = ("prolog", "epilog", "has_prolog", "has_epilog", "first_half", "second_half")
"""The halves are those of a merged shader whose two stages are compiled separately."""


def hardware_stage_named(name: object) -> str:
    """ACO's name for a hardware stage, from that name, its short form, or `pixel` for `PIXEL_SHADER`."""
    if name is None:
        return ""
    for short, stage in HARDWARE_STAGES.items():
        if str(name).upper() in (short.upper(), stage, stage.removesuffix("_SHADER")):
            return stage
    names = ", ".join(f"{stage} ({short})" for short, stage in HARDWARE_STAGES.items())
    raise ReadError(f"there is no hardware stage {name!r}", hint=f"The stages: {names}.")


def part_named(given: str | Iterable[str] | None) -> frozenset[str]:
    """From a list of words, or a string with commas or spaces between them."""
    words = (
        given
        if isinstance(given, Iterable) and not isinstance(given, str)
        else str(given or "").replace(",", " ").split()
    )
    part = frozenset(map(str, words))
    if unknown := sorted(part.difference(_PARTS)):
        raise ReadError(f"there is no part {unknown[0]!r}", hint=f"part= takes one or more of {', '.join(_PARTS)}.")
    return part
