"""The timeline and the bitsets of each example, as a notebook gets them, beside a bare matplotlib chart.

python -m benchmarks.charts
"""

from collections.abc import Callable
from functools import partial
from io import BytesIO
from statistics import median
from typing import Any

from matplotlib.figure import Figure

import acoviz
from benchmarks.common import cpu_seconds

EXAMPLES = "saxpy", "matmul", "reduce", "histogram", "lighting", "edges", "skinning"


def bare_chart(size: tuple[int, int]) -> None:
    """One line on default axes, as a PNG with that many pixels."""
    figure = Figure(figsize=(size[0] / 192, size[1] / 192), dpi=192)
    figure.add_subplot().plot([0, 1])
    figure.savefig(BytesIO(), format="png")


def shown(make: Callable[[], Any]) -> None:
    chart = make()
    repr(chart), chart._repr_html_()


def main() -> None:
    traces = [acoviz.run(acoviz.example(name, target="gfx1100")) for name in EXAMPLES]
    for method in ("timeline", "bitsets"):
        makers = [getattr(trace, method) for trace in traces]
        sizes = [make().pixels().size for make in makers]
        times = [cpu_seconds(partial(shown, make)) for make in makers]
        ratios = [time / cpu_seconds(partial(bare_chart, size)) for time, size in zip(times, sizes, strict=True)]
        print(
            f"trace.{method}(): median {median(times):.2f} s, {median(ratios):.1f} x a bare chart of its size; "
            f"at most {max(times):.2f} s and {max(ratios):.1f} x. The aim is 4 x"
        )


if __name__ == "__main__":
    main()
