"""Makes the explorer's pictures from saved pages. It needs Chromium and clang on PATH.

python -m docs.images.record_explorer
"""

import io
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from PIL import Image

import acoviz
from tests.browser.browsers import launch_chromium
from tests.browser.screen import Screen

FOLDER = Path(__file__).parent
WINDOW = {"width": 1100, "height": 780}
GATHER = """\
__global__ void gather(float* out,
    const float* in, const int* at) {
  __shared__ float tile[256];
  int t = threadIdx.x;
  int i = blockIdx.x * 256 + t;
  tile[t] = in[at[i]];
  __syncthreads();
  out[i] = tile[t ^ 1] + in[i];
}
"""


def beside_its_source(show: Callable[[acoviz.Program], Screen]) -> Screen:
    [kernel] = acoviz.compile(GATHER, language="hip", target="gfx942")
    screen = show(replace(kernel, name="gather"))
    while "vmcnt" not in screen.explanation.inner_text():
        screen.move("w")
    return screen


def story(show: Callable[[acoviz.Program], Screen]) -> Iterator[int]:
    """Works the explorer, and yields for how many milliseconds to show each picture."""
    screen = show(acoviz.example("matmul", target="gfx1100"))
    while "lgkmcnt(14)" not in screen.explanation.inner_text():
        screen.move("i")
    yield 3500
    for _ in range(6):
        screen.move("ArrowRight")
        yield 700
    screen.move("r")
    yield 2500

    screen = show(acoviz.example("lighting", target="gfx1100"))
    screen.move("]")
    screen.move("i")
    yield 3500

    beside_its_source(show)
    yield 4000

    kernel = str(acoviz.example("matmul", target="gfx1100", stage="asm"))
    show(replace(acoviz.parse(kernel.replace("vmcnt(1)", "vmcnt(2)", 1), target="gfx1100"), name="matmul, miscounted"))
    yield 4000


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, launch_chromium() as browser:
        page = browser.new_page(viewport=WINDOW)

        def show(program: acoviz.Program) -> Screen:
            acoviz.explore(program).save(path := Path(folder) / f"{program.name}.html")
            page.goto(path.as_uri())
            return Screen(page)

        shots = [(Image.open(io.BytesIO(page.screenshot())).convert("RGB"), duration) for duration in story(show)]
        beside_its_source(show).page.screenshot(path=FOLDER / "explorer-source.png")
    frames, durations = zip(*shots, strict=True)
    frames[0].save(FOLDER / "explorer.png", optimize=True)

    # With one palette, a frame is stored as what changed.
    strip = Image.new("RGB", (frames[0].width, frames[0].height * len(frames)))
    for index, frame in enumerate(frames):
        strip.paste(frame, (0, index * frame.height))
    palette = strip.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(FOLDER / "explorer.gif", save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


if __name__ == "__main__":
    main()
