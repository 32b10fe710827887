"""A user's analysis runs, settles, and gets every view."""

import pytest

import acoviz
from acoviz import dataflow
from acoviz.dataflow import Counter, Evidence, Fact, FactRole, ForwardAnalysis, Reason, registers_in
from tests.dataflow.constants import COUNTING_LOOP, Constants, Known
from tests.views.samples import TWO_LOADS, bars


def traced(text=COUNTING_LOOP, *passes):
    return acoviz.run(acoviz.parse(text, target="gfx1030"), *passes or [Constants])


def known(state):
    return {fact.subject: fact.value for fact in state.facts()}


def test_a_loop_is_walked_until_its_header_learns_nothing():
    joins = [step for step in traced().steps if step.is_join and step.block == 1]
    assert [known(step.state) for step in joins] == [{"s0": "0", "s1": "16"}, {"s1": "16"}, {"s1": "16"}]
    assert [step.visit.settled for step in joins] == [False, False, True]
    assert known(joins[1].incoming[1]) == {"s0": "1", "s1": "16", "s2": "20"}


def test_the_first_block_also_starts_from_the_initial_state():
    trace = traced("loop:\nv_mov_b32 v0, s1\ns_mov_b32 s1, 7\ns_cbranch_scc0 loop\ns_endpgm")
    assert all(not known(step.state) for step in trace.steps if step.is_join and step.block == 0)


def test_a_join_that_changes_its_arguments_does_not_change_the_record():
    class InPlace(Constants):
        def join(self, one, other):
            joined = super().join(one, other)
            one.values.clear()
            other.values.clear()
            return joined

    assert [known(step.state) for step in traced(COUNTING_LOOP, InPlace).steps] == [
        known(step.state) for step in traced().steps
    ]


def test_only_the_settled_rounds_notes_are_shown():
    trace = traced()
    assert str(trace.why(4)) == "This always gives 20."
    assert "always gives" not in str(trace.why(5))
    assert repr(trace).count("always gives") == 1
    assert str(trace.why(6)) == "Before line 6, s2 is 20 (constants), from line 4."


def test_it_gets_the_timeline_the_bitsets_and_the_graph():
    trace = traced()
    for chart in (trace.timeline(), trace.bitsets(), trace.bitsets(rules="constants")):
        assert chart.title.startswith("State of Constants")
        assert [(bar.start, bar.numbers[0][1]) for bar in bars(chart)["s1"]] == [(1, "16")]
        assert [bar.numbers[0][1] for bar in bars(chart)["s0"]] == ["0"]
    assert trace.timeline().png().startswith(b"\x89PNG")
    assert "on entry: s1 = 16, s2 = 20" in repr(trace.cfg())
    with pytest.raises(acoviz.AcovizError, match="tracks no counters"):
        trace.timeline(counters="vm")


def test_among_other_passes_it_is_chosen_by_name():
    trace = traced(COUNTING_LOOP, "insert_waitcnt", Constants)
    assert trace.timeline().title.startswith("Wait entries")
    assert "s1" in bars(trace.timeline(only="Constants"))
    assert "s1 = 16" in repr(trace.cfg(only="Constants"))


def test_facts_about_operations_in_flight_get_the_timeline_of_waits():
    class Loads(Known):
        def copy(self):
            return Loads(dict(self.values))

        def facts(self):
            for register, load in self.values.items():
                yield Fact("mine", "load", "0", (load,), 1 << register, Counter.VM, 0, role=FactRole.IN_FLIGHT)

    class Pending(Constants):
        tracks = FactRole.IN_FLIGHT

        def initial(self):
            return Loads({})

        def transfer(self, state, instruction, site):
            if instruction.name == "s_waitcnt":
                state.values.clear()
            elif "load" in instruction.name:
                state.values |= dict.fromkeys(registers_in(instruction.writes), instruction)

    chart = traced(TWO_LOADS.replace("v_mov_b32 v5, 0", "s_waitcnt vmcnt(0)"), Pending).timeline()
    assert [(bar.start, bar.end, bar.ending) for bar in bars(chart)["v2"]] == [(1, 2, "wait")]


def test_an_analysis_leaves_strip_as_it_was():
    program = acoviz.parse(TWO_LOADS, target="gfx1030")
    assert acoviz.strip(acoviz.run(program, "insert_waitcnt", Constants).result) is program
    finished = acoviz.parse(str(acoviz.run(program).result), target="gfx1030")
    assert acoviz.strip(acoviz.run(finished, Constants).result).instructions == program.instructions


def test_an_analysis_that_never_settles_is_stopped():
    class Counting(Constants):
        most_rounds = 20

        def join(self, one, other):
            return other

    with pytest.raises(acoviz.AcovizError, match="Counting does not settle"):
        traced(COUNTING_LOOP, Counting)


def test_what_is_missing_from_a_pass_is_named():
    class Forgetful(Constants):
        def join(self, one, other):
            pass

    with pytest.raises(acoviz.AcovizError, match=r"Forgetful\.join must return a State, not NoneType"):
        traced(COUNTING_LOOP, Forgetful)
    with pytest.raises(acoviz.AcovizError, match="must define initial, join, transfer"):
        traced(COUNTING_LOOP, ForwardAnalysis)


def test_evidence_is_read_back_by_its_class():
    class Mine(Evidence):
        pass

    class Theirs(Evidence):
        pass

    reason = Reason("rule", "Words.", evidence=Mine())
    assert reason.evidence_of(Mine) is reason.evidence
    assert reason.evidence_of(Theirs) is None


def test_the_public_names_exist():
    assert all(hasattr(dataflow, name) for name in dataflow.__all__)


def test_a_pass_may_edit():
    class Padded(Constants):
        def transfer(self, state, instruction, site):
            if instruction.name == "v_mov_b32":
                site.insert(dataflow.build("s_nop", imm=1), Reason("mine", "To be safe.", instruction))

    trace = traced(TWO_LOADS, Padded)
    assert [str(each) for each in trace.inserted] == ["s_nop 1"]
    assert str(trace.why(3)) == str(trace.why(trace.inserted[0])) == "To be safe."
