"""`schedule_program` against ACO's own output, and what it says of each obstacle."""

import re
import warnings

import pytest

import acoviz
from acoviz.passes import Kind, Registers, ScheduleProgram
from tests.passes.recorded import SCHEDULED, program_of, target_of

LOAD = "v1: %20 = buffer_load_dword %1, %3, 0 offen storage:buffer"
FREE_LOAD = f"{LOAD} semantics:private,reorder"
USE = "v1: %21 = v_add_f32 %20, %3"
WORK = "v1: %10 = v_mul_f32 %3, %3"
BARRIER = "p_barrier storage:buffer semantics:acquire,release scope:workgroup exec_scope:workgroup"


def block(*lines, **settings):
    """The lines start at line 3. Their results stay live to the end."""
    results = ", ".join(re.findall(r"^v\d: (%\d+)", "\n".join(lines), re.MULTILINE))
    start = ["s4: %1:s[0-3], s4: %2:s[4-7], v1: %3:v[0] = p_startpgm", "p_logical_start"]
    text = "\n".join([*start, *lines, "p_logical_end", f"p_unit_test %1, %2, %3, {results}", "s_endpgm"])
    usual = {"target": "gfx1030", "wave_size": 64, "workgroup_size": 64, "wgp_mode": False}
    return acoviz.parse(text, **usual | settings)


def order(trace):
    return [each.line for each in trace.result.instructions[2:-3]]


@pytest.mark.parametrize("case", SCHEDULED, ids=target_of)
def test_random_shaders_come_out_as_aco_scheduled_them(case):
    expected = acoviz.parse(case["after"], **case["settings"])
    trace = acoviz.run(program_of(case), "schedule_program")
    assert trace.result.instructions == expected.instructions
    said = [str(trace.why(each)) for each in trace.program.instructions] + [repr(step) for step in trace.steps[::5]]
    assert not [words for words in said if re.search(r"None|%0\b(?!:)", words)]


def test_work_from_both_sides_fills_the_wait():
    trace = acoviz.run(block(WORK, FREE_LOAD, USE, "v1: %11 = v_mul_f32 %10, %10"), "schedule_program")
    assert order(trace) == [4, 3, 6, 5]
    assert str(trace.why(4)).startswith(
        "The vector load at line 4 has 2 instructions before its first use at line 5, and had 0 before scheduling. "
        "It rose past 1 instruction, and the search ended at the start of the block"
    )
    assert "register allocation and lowering, which acoviz does not run" in str(trace.why(4))
    assert str(trace.why(3)).startswith("Line 3 moves to just below the vector load at line 4.")


@pytest.mark.parametrize(
    ("above", "load", "rule", "words"),
    [
        (WORK, FREE_LOAD.replace("%3", "%10"), "dependence", "line 3 computes %10, which the vector load at line 4"),
        ("buffer_store_dword %2, %3, 0, %3 offen storage:buffer", LOAD, "aliasing", "may touch the same memory"),
        (BARRIER, LOAD, "barrier", "the memory model keeps line 3 (p_barrier) in order with line 4"),
        ("s2: %0:exec = p_parallelcopy -1", FREE_LOAD, "exec", "line 3 writes exec"),
        ("s_setprio imm:3", FREE_LOAD, "fixed", "line 3 is s_setprio, which nothing may cross"),
    ],
)
def test_why_leads_with_what_stopped_the_load(above, load, rule, words):
    trace = acoviz.run(block(above, load, USE), "schedule_program")
    first = trace.why(4).reasons[0]
    assert (order(trace), first.rule, first.causes[0].line) == ([3, 4, 5], rule, 3)
    assert words in str(first)


def test_the_registers_for_its_waves_stop_a_load():
    many = [f"v1: %{100 + n} = v_mov_b32 {n}" for n in range(4)]
    summing = ["v1: %10 = v_fma_f32 %100, %101, %102", "v1: %11 = v_add_f32 %10, %103"]
    text = "\n".join(
        ["s4: %1:s[0-3], v1: %3:v[0] = p_startpgm", *many, *summing, FREE_LOAD, "p_unit_test %20, %11, %3"]
    )

    class Tight(ScheduleProgram):
        def register_limit(self):
            return Registers(5, 100)

    trace = acoviz.run(acoviz.parse(text, target="gfx900", workgroup_size=64), Tight)
    assert "rose past 1 instruction, but no further, since moving line 6 would take 6 VGPRs" in str(trace.why(8))
    assert acoviz.demand(trace).peak.vgprs == 5


def test_each_decision_can_be_changed():
    class Near(ScheduleProgram):
        def window(self, kind, load):
            return 1 if kind is Kind.VECTOR_LOAD else super().window(kind, load)

    class ByDescriptor(ScheduleProgram):
        def may_alias(self, first, second):
            return first.operands[0].temp == second.operands[0].temp

    near = acoviz.run(block(WORK, WORK.replace("%10", "%11"), FREE_LOAD, USE), "schedule_program", replace=[Near])
    assert order(near) == [3, 5, 4, 6]
    assert "at the edge of its window of 1 instruction" in str(near.why(5))
    stored = block("buffer_store_dword %2, %3, 0, %3 offen storage:buffer", LOAD, USE)
    assert order(acoviz.run(stored, ByDescriptor)) == [4, 3, 5]


def test_the_state_has_the_load_its_window_its_moves_and_the_demand():
    trace = acoviz.run(block(WORK, FREE_LOAD, USE), "schedule_program")
    facts = {fact.subject: fact.value for fact in trace.steps[1].state.facts()}
    assert facts == {
        "vector load": "line 4",
        "window": "574",
        "moves": "143 of 144",
        "VGPRs": "2 of 30",
        "SGPRs": "8 of 108",
    }


def test_lds_limits_the_waves_and_an_unknown_size_is_said():
    lines = "v1: %20 = ds_read_b32 %3 storage:shared", USE
    with pytest.warns(acoviz.AcovizWarning, match="aims for 14 waves, assuming .* pass lds_size="):
        acoviz.run(block(*lines), "schedule_program")
    with warnings.catch_warnings(action="error"):
        assert acoviz.run(block(*lines, lds_size=16384), "schedule_program").passes[0].analysis.waves == 2
    with pytest.raises(acoviz.AcovizError, match="lds_size is -1"):
        block(*lines, lds_size=-1)


def test_a_question_that_ends_at_register_allocation_says_so():
    spilled = acoviz.example("saxpy", stage="spilled")
    with pytest.raises(acoviz.AcovizError, match="neither register allocation nor lowering"):
        acoviz.run(spilled, "schedule_program", "insert_waitcnt")
    with pytest.raises(acoviz.AcovizError, match=r"does not run register_allocation\n.*stage='ra'"):
        acoviz.run(spilled, "register_allocation")
    with pytest.raises(acoviz.AcovizError, match="needs ACO IR after spilling"):
        acoviz.run(acoviz.example("saxpy"), "schedule_program")
