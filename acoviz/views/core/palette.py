"""The colours of all views.

The seven classic counters have Okabe and Ito's, for colour-blind readers. The other five keep as far from those and
from each other, in each kind of colour blindness, wherever one chip has both.
"""

from __future__ import annotations

from acoviz.isa.counters import Counter

_BY_NAME = {
    "VM": "#0072b2",
    "LGKM": "#e69f00",
    "EXP": "#009e73",
    "VS": "#cc79a7",
    "SAMPLE": "#56b4e9",
    "BVH": "#f0e442",
    "KM": "#d55e00",
    "X": "#bb77ff",
    "ASYNC": "#00d0f0",
    "TENSOR": "#774422",
    "VA_VDST": "#990066",
    "VM_VSRC": "#88cc66",
}
COUNTER_COLOURS = {counter: _BY_NAME[counter.name] for counter in Counter}

WAVE_COLOURS = tuple(_BY_NAME[name] for name in ("VM", "LGKM", "EXP", "VS", "SAMPLE", "X", "VM_VSRC", "TENSOR"))

# Pictures are drawn on white paper. `picture.py` darkens them on a dark page.
PAPER = "#ffffff"
INK = "#1f2328"
MUTED = "#6a737d"
RULE = "#d0d7de"
SHADE = "#f3f5f7"
ALERT = "#c62828"
HAZARD = "#6f5bb5"
"""What is tracked by a hazard rule rather than a counter."""
HEAT = "#e8590c"


def counter_style(counter: Counter) -> str:
    """The HTML style that marks text as this counter's."""
    return f"counter-{counter.name.lower()}"


def wave_style(wave: int) -> str:
    return f"wave-{wave % len(WAVE_COLOURS)}"


def _channels(colour: str) -> bytes:
    return bytes.fromhex(colour.removeprefix("#"))


def tint(colour: str, opacity: float = 0.25) -> str:
    """A CSS background that suits the text colour of any theme."""
    return f"rgba({','.join(map(str, _channels(colour)))},{opacity})"


def on_paper(colour: str, opacity: float = 0.3) -> str:
    """The opaque colour of a tint in a picture. `INK` reads on it."""
    return "#" + bytes(round(255 - (255 - channel) * opacity) for channel in _channels(colour)).hex()
