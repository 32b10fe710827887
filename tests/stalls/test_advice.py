"""Advice, and above all that a move never changes what the code computes."""

import random

import pytest

import acoviz
from acoviz.costs.hoisting import can_move, hoist
from acoviz.queues.finishing import Finishing
from acoviz.queues.traffic import Traffic
from tests.stalls.captures import LOOP, write_csv

WORK = "v_mul_f32 v9, v9, v9\n" * 20
LOAD, USE = "global_load_dword v1, v0, s[0:1]\n", "s_waitcnt vmcnt(0)\nv_add_f32 v2, v1, v2\n"


def kernel(text, target="gfx942", **reading):
    return acoviz.parse(f".type k,@function\nk:\n{text}s_endpgm\n", target, **reading)


def advise(text, target="gfx942"):
    """Line 1 of `text` is line 3 of the kernel."""
    return stalls(kernel(text, target)).advice(top=1)


def stalls(program):
    """With a fixed share of the SIMD, so that the cycles can be counted by hand."""
    return acoviz.stalls(program, latencies={"slowdown": 1.5})


def texts(program):
    return [each.text for each in program.instructions]


def faults(program):
    return [finding for finding in acoviz.check(program).findings if finding.severity != "note"]


def test_a_load_moves_up_with_its_address():
    move = advise(f"{WORK}v_add_u32 v0, 4, v0\n{LOAD}{USE}")[0]
    assert (move.remedy, move.saving) == ("move", 20 * 6)
    assert "20 instructions earlier" in move.message and "Move lines 23 and 24 to directly above line 3" in move.message
    assert texts(move.result)[:3] == ["v_add_u32 v0, 4, v0", LOAD.strip(), "v_mul_f32 v9, v9, v9"]
    assert stalls(move.result)[0].cycles == move.stall.cycles - 120


def test_a_wait_that_is_passed_gets_a_higher_count():
    first = "global_load_dword v5, v0, s[2:3]\ns_waitcnt vmcnt(0)\nv_mov_b32 v6, v5\n"
    move = acoviz.stalls(kernel(first + LOAD + USE)).advice(7)[0]
    assert texts(move.result)[1:3] == [LOAD.strip(), "s_waitcnt vmcnt(1)"]
    assert "change line 4 to `s_waitcnt vmcnt(1)`" in move.message and "ahead in the same queue" in move.message


def test_a_scalar_load_leaves_counts_alone():
    text = "s_load_dword s4, s[0:1], 0x0\ns_waitcnt lgkmcnt(0)\ns_load_dword s5, s[2:3], 0x0\ns_waitcnt lgkmcnt(0)\n"
    move = acoviz.stalls(kernel(text + "s_add_u32 s6, s4, s5\n")).advice(6)[0]
    assert texts(move.result)[2:4] == ["s_waitcnt lgkmcnt(0)"] * 2


@pytest.mark.parametrize(
    ("obstacle", "words"),
    [
        ("s_barrier", "the barrier at line 23"),
        ("v_mov_b32 v7, v1", "still uses v1"),
        ("s_mov_b64 exec, s[4:5]", "sets exec"),
        ("global_store_dword v0, v7, s[2:3]", "ahead in the same queue"),
        ("buffer_inv sc1", "orders memory"),
        ("ds_add_rtn_u32 v7, v8, v8\ns_waitcnt lgkmcnt(0)", "must first finish the ds_add_rtn_u32"),
        ("ds_read_b32 v0, v8\ns_waitcnt lgkmcnt(0)", "must first finish the ds_read_b32"),
        ("s_setreg_imm32_b32 hwreg(HW_REG_MODE), 0", "no move past the s_setreg"),
        ("s_cbranch_scc1 next\nnext:", "its block starts"),
    ],
)
def test_what_stops_a_load(obstacle, words):
    advice = advise(f"{WORK}{obstacle}\n{LOAD}{USE}")
    assert not any(each.result for each in advice)
    assert words in advice[0].message and "more cycles of work" in advice[-1].message


def test_a_store_on_another_counter_still_stops_it():
    assert "same memory" in advise(f"{WORK}global_store_dword v0, v7, s[2:3]\n{LOAD}{USE}", "gfx1030")[0].message


def test_a_coherent_load_stays():
    assert "no move is offered" in advise(f"{WORK}{LOAD.strip()} sc0 sc1\n{USE}")[0].message


def test_a_move_that_makes_a_hazard_gets_its_nops():
    text = f"v_readfirstlane_b32 s0, v8\nv_mov_b32 v7, v1\n{WORK}{LOAD}{USE}"
    move = advise(text)[0]
    assert move.remedy == "move" and "Put `s_nop 3` and line 25, in this order" in move.message
    assert "s_nop 3" in texts(move.result) and not faults(move.result)


def test_a_move_leaves_the_faults_that_were_there_alone():
    routine = "v_readfirstlane_b32 s2, v8\nglobal_store_dword v0, v2, s[2:3]\n"
    move = advise(f"v_readfirstlane_b32 s0, v8\nv_mov_b32 v7, v1\n{WORK}{LOAD}{USE}{routine}")[0]
    assert sum(text.startswith("s_nop") for text in texts(move.result)) == 1
    assert [finding.line for finding in faults(move.result)] == [29]


def test_a_move_in_expert_mode_gets_its_wait_for_the_valu():
    expert = "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2\nv_mov_b32 v1, 0\n"
    load = "global_load_b32 v1, v0, s[0:1]\ns_wait_loadcnt 0\nv_add_f32 v2, v1, v2\n"
    assert not faults(kernel(expert + WORK + load, "gfx1250"))
    move = advise(expert + WORK + load, "gfx1250")[0]
    assert move.remedy == "move" and "Put `s_wait_alu" in move.message and not faults(move.result)


def test_a_load_that_cannot_move_names_the_loads_ahead_of_it():
    ahead = "global_load_dword v3, v0, s[2:3]\n"
    message = advise(f"v_mov_b32 v7, v3\n{ahead}{LOAD}{USE}")[0].message
    assert "line 5 stays where it is, behind the load at line 4: the v_mov_b32 at line 3 still uses v3" in message


@pytest.mark.parametrize(("step", "words"), [("", "once before the loop"), ("s_add_u32 s0, s0, 64\n", "another stage")])
def test_a_scalar_load_from_one_address_belongs_before_its_loop(step, words):
    loop = f"top:\ns_load_dword s4, s[0:1], 0\ns_waitcnt lgkmcnt(0)\nv_add_f32 v2, s4, v2\n{step}s_cbranch_scc1 top\n"
    assert words in advise(loop)[-1].message


def test_a_clause_moves_whole():
    clause = f"s_clause 0x1\nglobal_load_dword v3, v0, s[2:3]\n{LOAD}"
    move = advise(f"{WORK}{clause}{USE}", "gfx1030")[0]
    assert texts(move.result)[:3] == clause.splitlines()


def test_a_wait_for_more_than_is_needed_is_split():
    loads = "global_load_dword v1, v0, s[0:1]\nglobal_load_dwordx4 v[4:7], v0, s[2:3]\n"
    split = advise(f"{loads}{USE}{WORK}v_mov_b32 v8, v4\n")[0]
    assert split.remedy == "split" and split.saving > 30 and not faults(split.result)
    assert [text for text in texts(split.result) if "waitcnt" in text] == ["s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(0)"]


def test_a_loop_with_nothing_to_overlap_needs_a_stage():
    stage = advise(f"top:\n{LOAD}{USE}{WORK * 10}s_cbranch_scc1 top\n")[-1]
    assert stage.remedy == "stage" and stage.result is None and "1 more register" in stage.message
    assert stage.saving == pytest.approx(stage.stall.cycles)
    short = advise(f"top:\n{LOAD}{USE}s_cbranch_scc1 top\n")[-1]
    assert short.saving == pytest.approx(short.stall.cycles / 2, abs=10)


def test_a_stage_cannot_beat_the_memory_pipeline():
    program = kernel(f"top:\n{LOAD}{USE}s_cbranch_scc1 top\n")
    advice = acoviz.stalls(program, latencies={"vector": 10, "vector_per_kib": 4000}).advice()
    assert {each.remedy for each in advice} == {"none"} and "Another stage would not help" in advice[-1].message


def test_a_saving_is_never_more_than_compare_can_show(tmp_path):
    """By the code alone the load is back in time, so the changed code would cost the same."""
    work = [("v_mul_f32_e32 v3, v3, v3", 4, 2, 8, 0, 4)] * 100
    load, wait = ("global_load_dword v1, v0, s[2:3]", 8, 2, 8, 0, 5), ("s_waitcnt vmcnt(0)", 4, 2, 600, 0, 6)
    rows = [LOOP[0], *work, load, *work, wait, ("v_mov_b32_e32 v2, v1", 4, 2, 8, 0, 6), LOOP[-1]]
    move = acoviz.stalls(acoviz.load(write_csv(tmp_path / "stats.csv", rows), target="gfx950")).advice()[0]
    assert (move.remedy, move.saving) == ("none", 0)


def test_a_saving_is_what_compare_shows_and_its_diff_makes_the_change():
    program = kernel(f"top:\n{WORK}{LOAD}{USE}s_cbranch_scc1 top\n")
    move = acoviz.stalls(program).advice()[0]
    change = acoviz.compare(program, move.result, stalls=True)
    assert f"~{change.before.cycles - change.after.cycles:,.0f} of a wave's" in move.message
    assert [line for line in move.diff.splitlines()[2:] if line[0] in "+-"] == [f"+{LOAD[:-1]}", f"-{LOAD[:-1]}"]


def outcome(program):
    """Registers and memory after one lane has run, as expressions. Any two addresses may be the same."""
    values, memory = {}, {"global": "start", "ds": "start"}
    for instruction in program.instructions:
        inputs = tuple(values.get(each.reg, (each.reg, each.constant)) for each in instruction.operands)
        space = instruction.name.partition("_")[0]
        if instruction.name == "s_barrier":
            memory = {name: hash(("barrier", content)) for name, content in memory.items()}
        elif instruction.definitions:
            values[instruction.definitions[0].reg] = hash((instruction.name, inputs, memory.get(space)))
        elif space in memory:
            memory[space] = hash((inputs, memory[space]))
    return values, memory


@pytest.mark.parametrize("target", ["gfx900", "gfx1030", "gfx1201"])
def test_moves_keep_the_results_and_need_no_further_waits(target):
    forms = ["v_add_f32 v{}, v{}, v{}"] * 8 + ["global_load_dword v{}, v{}, s[0:1]", "ds_read_b32 v{}, v{}"] * 3
    forms += ["global_store_dword v{}, v{}, s[0:1]", "ds_write_b32 v{}, v{}"] + ["s_barrier"] * (target != "gfx1201")
    choices, moves = random.Random(target), 0
    for _ in range(25):
        text = "".join(f"{choices.choice(forms).format(*choices.sample(range(14), 3))}\n" for _ in range(25))
        program = acoviz.fix(kernel(text, target), warnings=True).result
        finishing = Finishing(program, Traffic(program))
        for row in acoviz.stalls(program):
            movable = row.decider and can_move(row.decider, finishing)
            if movable and (moved := hoist(program, finishing, row.decider, row.instruction).result):
                moves += 1
                assert outcome(moved) == outcome(program), text
                assert not [finding for finding in faults(moved) if "-load" in finding.rule], text
    assert moves > 30
