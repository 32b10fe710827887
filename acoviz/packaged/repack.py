"""Remakes compiled/ from recorded compilations: `python -m acoviz.packaged.repack FOLDER_OF_JSONL_XZ`."""

from __future__ import annotations

import json
import lzma
import sys
from pathlib import Path
from typing import Any

from acoviz.isa.targets import TYPICAL_TARGET
from acoviz.packaged import FOLDER, FORMAT_VERSION
from acoviz.syntax.loading import parse


def _shader(case: dict[str, Any]) -> dict[str, Any]:
    prints = case["ir"]
    text = {
        "ssa": prints["before optimize"],
        "spilled": prints["before schedule_program"],
        "ra": prints["before optimize_postRA"],
        "lowered": case["unscheduled"],  # "before insert_waitcnt" with ACO_DEBUG=nosched-vopd,nosched-ilp
        "hw": prints["before insert_waitcnt"],
        "final": [*prints.values()][-1],
        "asm": case.get("disassembly"),
    }
    return {
        "file": case["name"],
        "shader_stage": parse(text["hw"], target=case["target"]).shader_stage,
        "settings": {
            "wave_size": case["wave_size"],
            "workgroup_size": case["workgroup_size"],
            "wgp_mode": bool(case["wgp_mode"]),
            "lds_size": case["stats"]["LDS size"],
        },
        "stats": case["stats"],
        "text": {stage: printed for stage, printed in text.items() if printed},
    }


def repack(folder: Path) -> None:
    for path in sorted(folder.glob("*.jsonl.xz")):
        with lzma.open(path, "rt") as file:
            cases = [case for case in map(json.loads, file) if case["kind"] == "example"]
        if (chip := cases[0]["target"]) in TYPICAL_TARGET.values():
            shaders = {case["name"].partition(".")[0]: _shader(case) for case in cases}
            packed = json.dumps({"version": FORMAT_VERSION, "shaders": shaders}).encode()
            (FOLDER / "compiled" / f"{chip}.json.xz").write_bytes(lzma.compress(packed))


if __name__ == "__main__":
    repack(Path(sys.argv[1]))
