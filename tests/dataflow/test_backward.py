"""A backward analysis settles, and is stepped and drawn like a forward one."""

import json
import re
from pathlib import Path

import acoviz
from acoviz.dataflow import BackwardAnalysis, Fact, Reason, State, build, register_name, registers_in
from acoviz.views.explorer.encoding import CodeText
from acoviz.views.explorer.panes.steps import step_chunk
from tests.views.samples import bars

LOOP = """s_mov_b32 s0, 0
s_mov_b32 s1, 16
loop:
s_add_u32 s0, s0, s1
s_cmp_lt_u32 s0, 99
s_cbranch_scc1 loop
s_mov_b32 s2, s0
s_endpgm"""


class Registers(State):
    def __init__(self, mask=0):
        self.mask = mask

    def copy(self):
        return Registers(self.mask)

    def facts(self):
        return [Fact("live", register_name(each), "live", registers=1 << each) for each in registers_in(self.mask)]


class Live(BackwardAnalysis):
    def initial(self):
        return Registers()

    def join(self, one, other):
        return Registers(one.mask | other.mask)

    def transfer(self, state, instruction, site):
        state.mask = state.mask & ~instruction.writes | instruction.reads


def traced(text=LOOP, analysis=Live):
    return acoviz.run(acoviz.parse(text, target="gfx1030"), analysis)


def live(state):
    return {fact.subject for fact in state.facts()}


def test_steps_run_upwards_and_round_a_loop_until_it_settles():
    trace = traced()
    assert [step.instruction.line for step in trace.steps if step.instruction] == [8, 7, 6, 5, 4, 6, 5, 4, 2, 1]
    joins = [step for step in trace.steps if step.is_join and step.block == 1]
    assert [live(step.state) for step in joins] == [{"s0"}, {"s0", "s1"}, {"s0", "s1"}]
    assert {block: live(state) for block, state in joins[1].incoming.items()} == {1: {"s0", "s1"}, 2: {"s0"}}
    assert "the end of loop" in repr(joins[1])
    assert str(trace.result) == LOOP
    assert str(trace.why(2)) == "After line 2, s1 is live (live)."


def test_a_loop_without_an_exit_is_visited():
    trace = traced("s_mov_b32 s0, 0\nloop:\ns_add_u32 s0, s0, 1\ns_branch loop")
    assert live(trace["Live"].steps_of(trace.at_line(1))[-1].state_before) == {"s0"}


def test_a_latch_waits_for_its_header_so_that_what_holds_on_every_path_is_found():
    class Certain(Live):
        def join(self, one, other):
            return Registers(one.mask & other.mask)

    trace = traced("top:\ns_cbranch_scc1 out\ns_nop 0\ns_branch top\nout:\ns_mov_b32 s2, s5\ns_endpgm", Certain)
    assert "s5" in live(trace["Certain"].history[0][-1].exit)


def test_pictures_read_in_the_programs_order():
    trace = traced()
    assert [(bar.start, bar.end) for bar in bars(trace.timeline())["s0"]] == [(0, 5)]
    assert [(bar.start, bar.end) for bar in bars(trace.timeline(lines=(5, 8)))["s0"]] == [(2, 5)]
    assert "on entry: s0 = live, s1 = live" in repr(trace.cfg())


def test_the_explorer_speaks_of_successors():
    trace = traced()
    steps = json.dumps(step_chunk(trace["Live"], range(99), CodeText(trace.program), 0))
    assert "Nothing follows" in steps
    assert "Its one successor, loop," in steps
    assert "predecessor" not in steps


def test_states_in_a_long_block_are_replayed():
    trace = traced("\n".join(f"s_mov_b32 s{(n + 1) % 7}, s{n % 7}" for n in range(600)))
    assert all(live(step.state) == {f"s{(step.instruction.line - 1) % 7}"} for step in trace.steps[1::37])


def test_what_is_inserted_stands_below():
    class Padded(Live):
        def transfer(self, state, instruction, site):
            site.insert(build("s_nop", imm=instruction.line), Reason("mine", "To be safe."))

    result = traced("s_mov_b32 s0, 0\ns_mov_b32 s1, 0", Padded).result
    lines = [line.strip() for line in str(result).splitlines()]
    assert lines == ["s_mov_b32 s0, 0", "s_nop 1", "s_mov_b32 s1, 0", "s_nop 2"]


def test_the_manuals_examples_print_what_they_say(capsys):
    names = {}
    for example in re.findall(r"```python(.*?)```", (Path(__file__).parents[2] / "docs/own-pass.md").read_text(), re.S):
        exec(example, names)
        assert capsys.readouterr().out == example.rpartition("# ")[2]
