"""The CPU time of each early pass as a multiple of `insert_waitcnt` on the same shaders, and its growth."""

import json
import lzma
import warnings
from collections.abc import Sequence
from typing import Any

import acoviz
from benchmarks.common import REFERENCE, cpu_seconds, parse_case

INPUTS = {
    "live_var_analysis": ("schedules", "before schedule_program"),
    "schedule_program": ("schedules", "before schedule_program"),
    "optimize_postRA": ("aco", "before optimize_postRA"),
    "schedule_vopd": ("schedules", "before schedule_vopd"),
    "schedule_ilp": ("schedules", "before schedule_ilp"),
}
FINISHED = {"schedules": "after schedule_ilp", "aco": "before insert_waitcnt"}


def application_shaders(folder: str) -> list[dict[str, Any]]:
    with lzma.open(REFERENCE / folder / "navi31.jsonl.xz", "rt") as file:
        return [case for case in map(json.loads, file) if case["kind"] == "application"]


def seconds(programs: Sequence[acoviz.Program], name: str) -> float:
    return cpu_seconds(lambda: [acoviz.run(each, name) for each in programs])


def main() -> None:
    warnings.simplefilter("ignore", acoviz.AcovizWarning)
    for name, (folder, stage) in INPUTS.items():
        cases = sorted(application_shaders(folder), key=lambda case: len(case["ir"].get(stage, "")))
        cases = [case for case in cases if stage in case["ir"]]
        if name == "schedule_vopd":  # it leaves wave64 as it is
            cases = [case for case in cases if parse_case(case, stage).wave_size == 32]
        programs = [parse_case(case, stage) for case in cases]
        baseline = seconds([parse_case(case, FINISHED[folder]) for case in cases], "insert_waitcnt")
        thirds = programs[: len(programs) // 3], programs[-(len(programs) // 3) :]
        sizes = [sum(len(each.instructions) for each in third) for third in thirds]
        small, large = (seconds(third, name) / size for third, size in zip(thirds, sizes, strict=True))
        print(
            f"{name}: {seconds(programs, name) / baseline:.1f} x insert_waitcnt on {len(cases)} shaders. "
            f"At {sizes[1] / sizes[0]:.0f} times the size, an instruction takes {large / small:.2f} times as long"
        )


if __name__ == "__main__":
    main()
