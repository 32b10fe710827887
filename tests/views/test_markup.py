"""What users write stays text in every view."""

from dataclasses import replace
from xml.etree import ElementTree

import pytest

import acoviz
from tests.views.samples import LOOP, MASK_WRITE, Page

NAME = r"<blink>&amp;\N $\nope$"
LABEL = "<blink>&"


@pytest.fixture(scope="module")
def trace():
    text = (LOOP.replace("s_endpgm", "") + MASK_WRITE).replace("v2, v1\n", "v2, v1 ; <blink>\n")
    program = acoviz.parse(text.replace("global_load_dword", "global_load_b32"), target="gfx1100", wave_size=64)
    blocks = [block._replace(label=LABEL) if block.label == "loop" else block for block in program.blocks]
    return acoviz.run(replace(program, name=NAME, file=NAME, blocks=tuple(blocks)), "insert_waitcnt", "insert_NOPs")


def test_html(trace):
    for view in (
        trace,
        trace.program,
        trace.diff(),
        trace.cfg(),
        trace.timeline(),
        trace.bitsets(),
        trace.why(3),
        *trace.steps,
    ):
        assert "blink" not in Page(view).tags
    assert NAME in Page(trace).text and LABEL in Page(trace.steps[3]).text


def test_graphviz(trace):
    words = "".join(ElementTree.fromstring(trace.cfg().svg()).itertext())
    assert NAME in words and f"{LABEL}\n" in words


def test_matplotlib(trace):
    for chart in (trace.timeline(), trace.bitsets()):
        assert NAME in chart.title
        assert chart.png().startswith(b"\x89PNG")  # as mathematics, the name would not parse
