"""The rate and peak memory of `stats`, `compare` and `check` over many programs, with one worker and with two.

    python -m benchmarks.scale [PROGRAMS]

The programs are the packaged examples, repeated in logs of a hundred. Each run is a process of its own, timed by
the clock from start to end, so use an idle machine. Memory is the sum over that process and its workers.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import psutil

import acoviz

TARGET = "gfx1100"
PER_LOG = 100
WORK = {
    "stats": ("final", "done = len(acoviz.stats(folder, target=target, jobs=jobs))"),
    "compare": (
        "hw",
        "done = acoviz.compare(folder, ['insert_waitcnt'], acoviz.Pipeline(), target=target, jobs=jobs).count",
    ),
    "check": ("final", "done = len(acoviz.check(folder, target=target, jobs=jobs))"),
}


def write_logs(folder: Path, stage: str, count: int) -> int:
    """Returns the number of instructions."""
    folder.mkdir()
    programs = list(islice(cycle(acoviz.examples(TARGET, stage=stage)), count))
    texts = {program: str(program) for program in set(programs)}
    for start in range(0, count, PER_LOG):
        (folder / f"{start:07}.log").write_text("".join(texts[each] for each in programs[start : start + PER_LOG]))
    return sum(len(program.instructions) for program in programs)


def measure(code: str) -> tuple[float, int]:
    """Seconds and peak resident bytes."""
    start, peak = time.perf_counter(), 0
    child = psutil.Popen([sys.executable, "-c", code])
    while True:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in (child, *child.children(recursive=True))))
        with suppress(psutil.TimeoutExpired):
            if status := child.wait(0.2):
                raise subprocess.CalledProcessError(status, code)
            return time.perf_counter() - start, peak


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        instructions = {stage: write_logs(Path(scratch, stage), stage, count) for stage in ("hw", "final")}
        print(f"{count} programs, {instructions['final']} instructions when finished")
        print("work     workers  programs/s  instructions/s  speed-up  peak MiB")
        for name, (stage, statement) in WORK.items():
            runs: dict[int, list[tuple[float, int]]] = {1: [], 2: []}
            for jobs in 1, 2, 1, 2:  # by turns, so that a slow spell of the machine does not pass for a speed-up
                setup = f"import acoviz\nfolder, target, jobs = {str(Path(scratch, stage))!r}, {TARGET!r}, {jobs}"
                runs[jobs].append(measure(f"{setup}\n{statement}\nassert done == {count}, done"))
            baseline = min(runs[1])[0]
            for jobs, times in runs.items():
                seconds, peak = min(times)
                rates = f"{count / seconds:10.0f}  {instructions[stage] / seconds:14.0f}"
                print(f"{name:8} {jobs:7}  {rates}  {baseline / seconds:7.2f}x  {peak / 2**20:8.0f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
