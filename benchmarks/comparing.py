"""Reading many small programs and comparing two pipelines on them, as a multiple of a regex split of their text.

    python -m benchmarks.comparing

The packaged examples are repeated in logs, as in `benchmarks.scale`. The recorded programs are those of at most 300
lines. The reader remembers the operands that it has seen, so their first run is given beside the best of three.
"""

import json
import lzma
import re
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import acoviz
from benchmarks.common import REFERENCE, cpu_seconds, regex_split_seconds
from benchmarks.scale import TARGET, write_logs
from benchmarks.shapes import straight

WAITS, WHOLE = ["insert_waitcnt"], acoviz.Pipeline()
EXAMPLES = 400
TURNS = 4
SMALL = 300
GEMMS = "gfx1100.256x128x64s2", "gfx950.256x256x128s2"


def compare(files: list[Path], before: Any, after: Any) -> None:
    report = acoviz.compare(files, before, after, target=TARGET, jobs=1, progress=False)
    assert report.affected and not report.errors


def ratio(folder: Path, before: Any, after: Any, repeats: int = 3) -> float:
    """Work and baseline take turns, a few files at a time, so that a slow spell of the machine meets both."""
    paths, work, baseline = sorted(folder.iterdir()), 0.0, 0.0
    for files in (paths[turn::TURNS] for turn in range(TURNS)):
        work += cpu_seconds(partial(compare, files, before, after), repeats)
        baseline += regex_split_seconds("".join(path.read_text() for path in files))
    return work / baseline


def diff_ratio(before: acoviz.Program, after: acoviz.Program) -> float:
    """Drawing the diff of the waits, as a multiple of the comparison."""
    report = acoviz.compare(before, after)
    drawing = cpu_seconds(lambda: report.diff(waits=True)._repr_html_())
    return drawing / cpu_seconds(lambda: acoviz.compare(before, after), 1)


def print_diff_ratios() -> None:
    bare = acoviz.parse(straight(8000), TARGET)
    repaired = acoviz.fix(bare).result
    stricter = acoviz.parse(re.sub(r"vmcnt\(\d+\)", "vmcnt(0)", str(repaired)), TARGET)
    gemms = [acoviz.load(REFERENCE / "llvm" / "asm" / f"matmul.{name}.amdgcn") for name in GEMMS]
    for title, sides in ("an unrolled loop with every wait changed", (repaired, stricter)), ("two Triton GEMMs", gemms):
        size = len(sides[0].instructions)
        print(f"the diff of the waits of {title} ({size:,} instructions): {diff_ratio(*sides):.2f} times compare")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, lzma.open(REFERENCE / "aco" / "navi31.jsonl.xz", "rt") as cases:
        examples, recorded = Path(scratch, "examples"), Path(scratch, "recorded")
        write_logs(examples, "hw", EXAMPLES)
        recorded.mkdir()
        texts = (json.loads(case)["ir"]["before insert_waitcnt"] for case in cases)
        for number, text in enumerate(each for each in texts if each.count("\n") <= SMALL):
            (recorded / f"{number}.aco").write_text(text)
        acoviz.compare(acoviz.examples(TARGET), WHOLE, WAITS, jobs=1)  # loads the modules
        print(f"{EXAMPLES} examples, waits against the whole pipeline: {ratio(examples, WAITS, WHOLE):.1f}x")
        print(f"{number + 1} recorded programs, met for the first time: {ratio(recorded, WAITS, WHOLE, 1):.1f}x")
        print(f"the same again: {ratio(recorded, WAITS, WHOLE):.1f}x")
        print(f"the examples the other way round, which is checked: {ratio(examples, WHOLE, WAITS):.1f}x")
    print_diff_ratios()


if __name__ == "__main__":
    main()
