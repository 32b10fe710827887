"""Two facts about one register stay two in every view, and a number can be a fact's value."""

import pytest

import acoviz
from acoviz.views.core.fact_changes import join_rows
from tests.dataflow.reaching import TWO_DEFINITIONS, Reaching


@pytest.fixture(scope="module")
def trace():
    return acoviz.run(acoviz.parse(TWO_DEFINITIONS, target="gfx900"), Reaching)


def test_at_a_join_each_comes_from_its_own_path(trace):
    [join] = [step for step in trace.steps if step.is_join and len(step.incoming) == 2]
    assert [(row.fact.value, row.forced_by) for row in join_rows(join)] == [("2", (1,)), ("5", (2,))]
    assert "other" in repr(join)


def test_every_step_shows_as_text_and_html(trace):
    assert all(repr(step) and step._repr_html_() and repr(step.state) for step in trace.steps)


def test_the_timeline_has_a_bar_for_each(trace):
    last = len(trace.result.instructions) - 1
    rows = [row for row in trace.timeline().rows if row.label == "v0"]
    assert sorted(bar.numbers[0][1] for row in rows for bar in row.bars if bar.end == last) == ["2", "5"]
