"""What the benchmarks share: the reference data, CPU time, and the baseline."""

import json
import lzma
import os
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import acoviz

REFERENCE = Path(os.environ.get("ACOVIZ_REFERENCE") or Path(__file__).resolve().parents[2] / "shared" / "reference")


def large_cases() -> list[dict[str, Any]]:
    """The recorded programs of 18,000 and 219,000 instructions."""
    path = REFERENCE / "large.jsonl.xz"
    if not path.exists():
        raise SystemExit(f"{path} is missing: set ACOVIZ_REFERENCE to the folder of reference data")
    with lzma.open(path, "rt") as file:
        return [json.loads(line) for line in file]


def parse_case(case: dict[str, Any], stage: str = "before insert_waitcnt") -> acoviz.Program:
    settings = {name: case[name] for name in ("target", "wave_size", "workgroup_size")}
    return acoviz.parse(case["ir"][stage], wgp_mode=bool(case["wgp_mode"]), **settings)


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least of several runs."""
    costs = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        costs.append(time.process_time() - start)
        del result  # freeing it is not part of the work
    return min(costs)


def regex_split_seconds(text: str) -> float:
    """The baseline: splitting the text into words."""
    return cpu_seconds(lambda: [re.findall(r"[\w.]+", line) for line in text.split("\n")])
