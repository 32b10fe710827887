import pytest

import acoviz
from tests.widgets.samples import LOOP, MASK_HAZARD, TWO_LOADS


def stops(move):
    return [(step.pass_name, step.instruction.line, step.round) for step in iter(move, None)]


def test_a_line_stops_in_each_round_and_pass_both_ways():
    explorer = acoviz.explore(LOOP, target="gfx900", step=0)
    explorer.break_at(4)
    ahead = stops(explorer.resume)
    assert ahead[:3] == [("insert_waitcnt", 4, 1), ("insert_waitcnt", 4, 2), ("insert_NOPs", 4, 1)]
    assert stops(explorer.reverse) == ahead[-2::-1]


def test_a_register_stops_where_it_is_read_or_written():
    explorer = acoviz.explore(acoviz.run(acoviz.parse(TWO_LOADS, target="gfx900"), "insert_waitcnt"), step=0)
    explorer.break_at(register="v[2:3]")
    assert [line for _, line, _ in stops(explorer.resume)] == [2, 4, 5]


def test_a_rule_stops_where_it_acts():
    explorer = acoviz.explore(MASK_HAZARD, target="gfx1100", wave_size=64, step=0)
    explorer.break_at(rule="VALUMaskWriteHazard")
    assert stops(explorer.resume) == [("insert_NOPs", 3, 1)]


def test_a_predicate_sees_the_state():
    explorer = acoviz.explore(TWO_LOADS, target="gfx900", step=0)
    explorer.break_when(lambda step: any(fact.value == "vmcnt(1)" for fact in step.state.facts()))
    assert [line for _, line, _ in stops(explorer.resume)] == [2, 3]
    explorer.breakpoints = []
    assert explorer.reverse() is None
    assert explorer.current.instruction.line == 3


def test_a_predicate_that_raises_says_where():
    explorer = acoviz.explore(LOOP, target="gfx900", step=0)
    explorer.break_when(lambda step: step.instruction.line == 4)
    with pytest.raises(acoviz.AcovizError, match=r"AttributeError.* at a join"):
        explorer.resume()


@pytest.mark.parametrize(
    ("given", "words"),
    [({}, "needs line="), ({"line": 99}, "line 99"), ({"register": "q"}, "not a register"), ({"rule": "X"}, "no rule")],
)
def test_a_breakpoint_that_could_never_stop_is_refused(given, words):
    explorer = acoviz.explore(LOOP, target="gfx900")
    with pytest.raises(acoviz.AcovizError, match=words):
        explorer.break_at(**given)
    assert explorer.breakpoints == []
