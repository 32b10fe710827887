"""Whole processes: importing, `--help`, and `acoviz check` beside `llvm-mca`."""

import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from acoviz.syntax.tools import find_tool
from benchmarks.common import REFERENCE

KERNEL = REFERENCE / "llvm" / "asm" / "matmul.gfx950.256x256x128s2.amdgcn"
MCA_OPTIONS = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx950", "-iterations=1", "-timeline", "-timeline-max-cycles=0"]
ACOVIZ = [sys.executable, "-m", "acoviz"]


class Seconds(NamedTuple):
    wall: float
    cpu: float


def clocks() -> Seconds:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Seconds(time.perf_counter(), children.ru_utime + children.ru_stime)


def least(commands: list[list[str]], rounds: int, folder: Path) -> list[Seconds]:
    """The commands take turns, so that they meet the same load. Bytecode is cached, as in an installed package."""
    environment = os.environ | {"PYTHONPYCACHEPREFIX": str(folder), "PYTHONDONTWRITEBYTECODE": ""}
    runs: list[list[Seconds]] = [[] for _ in commands]
    for _ in range(rounds):
        for command, times in zip(commands, runs, strict=True):
            start = clocks()
            subprocess.run(command, check=True, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            times.append(Seconds(*(after - before for before, after in zip(start, clocks(), strict=True))))
    return [Seconds(*map(min, zip(*times, strict=True))) for times in runs]


def start_up(folder: Path) -> None:
    commands = {"import acoviz": [sys.executable, "-c", "import acoviz"], "acoviz --help": [*ACOVIZ, "--help"]}
    bare, *costs = least([[sys.executable, "-c", ""], *commands.values()], 10, folder)
    print("beyond bare Python (at most 150 ms)")
    for label, cost in zip(commands, costs, strict=True):
        print(f"  {label}: {(cost.wall - bare.wall) * 1e3:.0f} ms, {(cost.cpu - bare.cpu) * 1e3:.0f} ms of CPU")


def beside_llvm_mca(folder: Path) -> None:
    if not (mca := find_tool("llvm-mca")) or not KERNEL.exists():
        raise SystemExit(f"the comparison needs llvm-mca on PATH, and {KERNEL}")
    for_mca = folder / "kernel.s"
    for_mca.write_text(re.sub(r".*\.amdgcn_target.*\n", "", KERNEL.read_text()))
    ours, theirs = least([[*ACOVIZ, "check", str(KERNEL)], [mca, *MCA_OPTIONS, str(for_mca)]], 6, folder)
    print(f"acoviz check beside {Path(mca).name} on {KERNEL.name} (at most 0.75)")
    for label, a, b in zip(("wall", "CPU"), ours, theirs, strict=True):
        print(f"  {label}: {a:.2f} s and {b:.2f} s, a ratio of {a / b:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        start_up(Path(scratch))
        beside_llvm_mca(Path(scratch))
