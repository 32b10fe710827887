import pytest

import acoviz
from acoviz.history import changes
from acoviz.ir.waits import counts_of
from acoviz.isa.counters import EXP

CHANGE = changes["export-clears-alu-entry"]
WRITE, EXPORT, READ = "v_mov_b32 v{r}, 1.0", "exp mrtz v{r}, off, off, off", "v_add_f32 v1, v{r}, v{r}"


def parse(lines, register=0, target="gfx1100"):
    return acoviz.parse("\n".join(lines).format(r=register), target=target, wave_size=64)


def export_waits(behaviour, program):
    waits = ((each.line, counts_of(each, program.generation) or {}) for each in behaviour(program).inserted)
    return [(line, counts[EXP]) for line, counts in waits if EXP in counts]


@pytest.mark.parametrize("register", [0, 7, 200])
@pytest.mark.parametrize(
    ("lines", "before", "after"),
    [
        ([WRITE, EXPORT, READ], [(3, 0)], []),
        ([WRITE, EXPORT, WRITE], [(3, 0)], [(3, 0)]),
        ([EXPORT, READ], [], []),
        ([WRITE, "exp mrtz v2, off, off, off", READ], [], []),
        ([WRITE, EXPORT, "exp mrt0 v2, v2, v2, v2", READ], [(4, 1)], []),
        ([WRITE, EXPORT, READ, READ], [(3, 0)], []),
        ([WRITE, EXPORT, EXPORT, READ], [(3, 0)], []),
        # A blank entry lingers however long ago its write was, until some wait sweeps the table.
        ([WRITE, *["v_mov_b32 v3, 0"] * 9, EXPORT, READ], [(12, 0)], []),
        ([WRITE, *["v_mov_b32 v3, 0"] * 9, "s_waitcnt lgkmcnt(0)", EXPORT, READ], [], []),
        ([WRITE, *["v_mov_b32 v3, 0"] * 9, "v_mov_b32 v4, v3", EXPORT, READ], [], []),
        ([WRITE, "s_cbranch_scc1 next", "s_nop 0", "next:", EXPORT, READ], [(6, 0)], []),
        (["top:", EXPORT, READ, WRITE, "s_cbranch_scc1 top", "s_endpgm"], [(3, 0), (4, 0)], [(4, 0)]),
    ],
)
def test_waits_for_the_export(lines, before, after, register):
    program = parse(lines, register)
    assert export_waits(CHANGE.before, program) == before
    assert export_waits(CHANGE.after, program) == export_waits(CHANGE.today, program) == after


def entries(trace, line):
    step = next(step for step in trace.steps if step.instruction and step.instruction.line == line)
    facts = (fact for fact in step.state.facts() if fact.subject.endswith("v0"))
    return [(fact.value, [cause.line for cause in fact.causes]) for fact in facts]


def test_the_state_shows_the_shared_entry():
    replay = CHANGE.replay()
    assert entries(replay.before, 1) == entries(replay.after, 1) == [("valu_dep_1", [1])]
    assert entries(replay.before, 2) == [("expcnt(0)", [1, 2])]
    assert entries(replay.after, 2) == [("expcnt(0)", [2])]


def test_the_needless_wait_names_both_makers_of_the_entry():
    trace = CHANGE.before(CHANGE.example)
    (reason,) = (reason for reason in trace.why(3) if reason.rule == "shared-entry")
    assert [cause.line for cause in reason.causes] == [1, 2]


def test_the_checker_misses_no_wait_after_the_change():
    assert not acoviz.check(CHANGE.after(CHANGE.example).result).findings


@pytest.mark.parametrize("behaviour", [CHANGE.before, CHANGE.after])
@pytest.mark.parametrize(
    "between", ["exp mrt0 v2, off, off, off", "ds_store_b32 v2, v3", "global_store_b32 v[2:3], v4, off"]
)
def test_memory_and_exports_clear_delays(behaviour, between):
    assert [each.name for each in behaviour(parse([WRITE, READ])).inserted] == ["s_delay_alu"]
    assert behaviour(parse([WRITE, between, READ])).inserted == ()


def test_before_gfx11_the_alu_had_no_entries():
    assert export_waits(CHANGE.before, parse([WRITE, EXPORT, READ], target="gfx1030")) == []


@pytest.mark.parametrize("name", ["skinning", "edges", "reduce"])
def test_after_the_change_the_code_is_todays(name):
    program = acoviz.example(name, target="gfx1100")
    assert str(CHANGE.after(program).result) == str(CHANGE.today(program).result)
