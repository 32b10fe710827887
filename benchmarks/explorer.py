"""The explorer on the recorded large programs, in a real JupyterLab and as a saved page.

python -m benchmarks.explorer

The moves are wall times of a browser, a server and a kernel together, so nothing else should be running.
"""

import random
import statistics
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from playwright.sync_api import Page

from benchmarks.check import KERNEL
from benchmarks.common import large_cases, parse_case, regex_split_seconds
from benchmarks.startup import ACOVIZ, least
from tests.browser.browsers import launch_chromium
from tests.browser.lab import Notebook, jupyter_lab, write_empty_notebook
from tests.browser.screen import Screen

MOVES, REPEATS = 60, 3
BETWEEN_MOVES, PAUSE = 200, 4000
"""Milliseconds: a quick user's pace, and a look at the screen."""
WINDOW = {"width": 1440, "height": 1000}
ROOT = Path(__file__).resolve().parents[1]

# From the event until a frame has been drawn with the cursor at its new line, and one with all of the new step.
_TIMED_MOVE = """async (root, move) => {
    const drawn = (name) => new Promise((resolve) => {
        const before = root.dataset[name];
        new MutationObserver((_, observer) => {
            if (root.dataset[name] === before) return;
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
        }).observe(root, { attributeFilter: [`data-${name}`] });
    });
    const [start, frames] = [performance.now(), ["cursor", "step"].map(drawn)];
    if (typeof move === "string") root.dispatchEvent(new KeyboardEvent("keydown", { key: move }));
    else {
        const slider = root.querySelector("[type=range]");
        slider.value = Math.round(move * slider.max);
        slider.dispatchEvent(new Event("input"));
    }
    return Promise.all(frames);
}"""

_ROUND_TRIP = """async () => {
    const start = performance.now();
    await jupyterapp.shell.currentWidget.sessionContext.session.kernel.requestKernelInfo();
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return performance.now() - start;
}"""


def report_moves(screen: Screen, baseline: float | None = None) -> None:
    places = random.Random(0)
    kinds = {
        "step": ["ArrowRight"] * MOVES,
        "next insertion": ["i"] * MOVES,
        "jump anywhere": [places.random() for _ in range(MOVES)],
    }
    for name, moves in kinds.items():
        times = []
        for move in moves:
            times.append(screen.root.evaluate(_TIMED_MOVE, move))
            screen.settle()
            screen.page.wait_for_timeout(BETWEEN_MOVES)
        for what, each in zip(("the cursor", "all panes"), zip(*times, strict=True), strict=True):
            median, slow = statistics.median(each), statistics.quantiles(each, n=20)[-1]
            ratio = f" ({median / baseline:.1f} x the baseline)" if baseline else ""
            print(f"  {name:15} {what:11} median {median:4.0f} ms{ratio}, 95% within {slow:.0f} ms")
    screen.page.wait_for_timeout(PAUSE)
    screen.settle()
    rested, at_once = (screen.root.evaluate(_TIMED_MOVE, key)[1] for key in "]]")
    print(f"  a pass not yet visited takes {rested:.0f} ms after a pause, and {at_once:.0f} ms without one")


def in_jupyter_lab(page: Page, folder: Path, index: int, split_seconds: float) -> None:
    write_empty_notebook(folder / "large.ipynb")
    with jupyter_lab(folder) as address_of:
        notebook = Notebook(page, address_of("large.ipynb"))
        notebook.python(
            f"import sys; sys.path.insert(0, {str(ROOT)!r})\n"
            "import acoviz\nfrom benchmarks.common import large_cases, parse_case\n"
            f"trace = acoviz.run(parse_case(large_cases()[{index}]))"
        )
        size = notebook.python(value="len(trace.result.instructions), len(trace.steps)")
        print("JupyterLab: {:,} instructions after the passes, {:,} steps".format(*size))
        start = time.perf_counter()
        notebook.run_cell("acoviz.explore(trace)")
        screen = Screen(page)
        seconds = time.perf_counter() - start
        print(f"  opens in {seconds:.2f} s ({seconds / split_seconds:.1f} x a regex split of its text); the aim is 3")
        baseline = statistics.median(page.evaluate(_ROUND_TRIP) for _ in range(MOVES))
        print(f"  baseline: an empty request to the kernel, and the next frame, take {baseline:.0f} ms")
        report_moves(screen, baseline)
        print(f"  {screen.find('.av-row').count()} rows exist in the page")


def beside(baseline: Sequence[object], *view_arguments: object) -> str:
    """Whole processes. `view` has workers, so its CPU time is longer than its time by the clock."""
    commands = [[*ACOVIZ, *map(str, each)] for each in (baseline, ("view", *view_arguments))]
    with tempfile.TemporaryDirectory() as bytecode:
        base, view = least(commands, REPEATS + 1, Path(bytecode))
    return (
        f"{view.wall:.1f} s, {view.wall / base.wall:.1f} x acoviz {baseline[0]}; "
        f"{view.cpu:.1f} s of CPU time, {view.cpu / base.cpu:.1f} x"
    )


def write_page(folder: Path, case: dict[str, Any]) -> Path:
    program, path = folder / "program.txt", folder / "page.html"
    program.write_text(case["ir"]["before insert_waitcnt"], "utf-8")
    given = program, "--target", case["target"]
    times = beside(("run", *given), *given, "-o", path)
    print(f"acoviz view on {len(parse_case(case).instructions):,} instructions, {path.stat().st_size / 1e6:.1f} MB:")
    print(f"  {times}")
    return path


def view_beside_check(folder: Path) -> None:
    print(f"acoviz view on {KERNEL.name}:")
    print(f"  {beside(('check', '--no-cache', KERNEL), KERNEL, '-o', folder / 'kernel.html')}")


def as_saved_page(page: Page, path: Path) -> None:
    print("The saved page:")
    start = time.perf_counter()
    page.goto(path.as_uri())
    screen = Screen(page)
    print(f"  opens in {time.perf_counter() - start:.2f} s")
    report_moves(screen)


def main() -> None:
    cases = large_cases()
    texts = [case["ir"]["before insert_waitcnt"] for case in cases]
    smaller, larger = sorted(range(len(cases)), key=lambda index: len(texts[index]))
    with tempfile.TemporaryDirectory() as folder:
        view_beside_check(Path(folder))
        path = write_page(Path(folder), cases[smaller])
        with launch_chromium() as browser:
            with browser.new_page(viewport=WINDOW) as page:
                as_saved_page(page, path)
            with browser.new_page(viewport=WINDOW) as page:
                in_jupyter_lab(page, Path(folder), larger, regex_split_seconds(texts[larger]))


if __name__ == "__main__":
    main()
