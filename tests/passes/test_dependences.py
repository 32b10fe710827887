"""No scheduler breaks a dependence. What one is, is worked out here, apart from the passes."""

import random
from itertools import combinations

import pytest

import acoviz
from acoviz.isa.registers import EXEC_MASK, NULL_MASK
from tests.passes.recorded import LATE, program_of


def temps(operands):
    return {each.temp for each in operands if each.temp}


def shares_a_register(first, second):
    """Before register allocation, only exec holds a value of its own. Afterwards, every register does."""
    if any(each.reg is None for each in (*first.definitions, *second.definitions)):
        read = [EXEC_MASK if any(d.bank == "v" for d in each.definitions) else each.reads for each in (first, second)]
        held = EXEC_MASK
    else:
        read, held = [first.reads, second.reads], ~NULL_MASK
    return held & (first.writes & (read[1] | second.writes) | read[0] & second.writes)


def shares_memory(first, second):
    def storage(each):
        named = set(each.modifiers.get("storage", "").replace("image", "buffer").split(",")) - {""}
        return set() if "reorder" in each.modifiers.get("semantics", "") else named

    changes = any(
        each.name == "p_barrier" or not each.opcode.traits.isdisjoint(("store", "atomic")) for each in (first, second)
    )
    return changes and storage(first) & storage(second)


def broken_dependences(trace):
    """The pairs that should have kept their order and did not. The halves of a VOPD have one place."""
    places = dict(trace.result.places)
    for step in trace.steps:
        kept = [edit.instruction.id for edit in step.edits if edit.action == "replace"]
        places |= {edit.instruction.id: places[kept[0]] for edit in step.edits if edit.action == "remove"}
    in_ssa = trace.program.stage != "hw"
    return [
        (first, second)
        for block in trace.program.blocks
        for first, second in combinations(block.instructions, 2)
        if places[first.id] > places[second.id]
        and (
            (in_ssa and temps(first.definitions) & temps(second.operands))
            or shares_a_register(first, second) & (EXEC_MASK if in_ssa else -1)
            or shares_memory(first, second)
        )
    ]


def random_block(seed):
    """Loads, stores, barriers and writes of exec among arithmetic, with enough live values to run out of registers."""
    rng = random.Random(seed)
    lines = ["s4: %1:s[0-3], s4: %2:s[4-7], s2: %3:s[8-9], v1: %4:v[0] = p_startpgm", "p_logical_start"]
    vectors, scalars = [4], [3]
    for new in range(5, 125):
        a, b = (f"%{rng.choice(vectors[-rng.choice((3, 40)) :])}" for _ in range(2))
        buffer, free = f"%{rng.choice((1, 2))}", rng.choice(("", " semantics:private,reorder"))
        line = rng.choices(
            [
                f"v1: %{new} = v_add_f32 {a}, {b}",
                f"v1: %{new} = v_fmac_f32 {a}, {a}, {b}",
                f"v1: %{new} = buffer_load_dword {buffer}, {a}, 0 offen storage:buffer{free}",
                f"v1: %{new} = ds_read_b32 {a} storage:shared",
                f"s2: %{new} = s_load_dwordx2 %{rng.choice(scalars)}, 0 storage:buffer semantics:private,reorder",
                f"buffer_store_dword {buffer}, {a}, 0, {b} offen storage:buffer",
                f"ds_write_b32 {a}, {b} storage:shared",
                "p_barrier storage:buffer,shared semantics:acquire,release scope:workgroup exec_scope:workgroup",
                f"s2: %0:exec = p_parallelcopy %{rng.choice(scalars)}",
            ],
            (40, 8, 16, 8, 6, 5, 3, 1, 1),
        )[0]
        lines.append(line)
        vectors += [new] * line.startswith("v1")
        scalars += [new] * line.startswith(f"s2: %{new}")
    target = rng.choice(("gfx900", "gfx1030", "gfx1100", "gfx1201"))
    text = "\n".join([*lines, "p_logical_end", "s_endpgm"])
    return acoviz.parse(text, target=target, wave_size=64, workgroup_size=64, wgp_mode=False, lds_size=256)


class ShortOfRegisters(acoviz.passes.ScheduleProgram):
    def register_limit(self):
        return self.peak


@pytest.mark.parametrize("scheduler", [acoviz.passes.ScheduleProgram, ShortOfRegisters])
def test_schedule_program_keeps_dependences_and_its_limit(scheduler):
    moved = 0
    for seed in range(25):
        program = random_block(seed)
        trace = acoviz.run(program, scheduler)
        assert not broken_dependences(trace), seed
        limit, demand = trace.passes[0].analysis.register_limit(), acoviz.demand(trace)
        assert all(map(int.__le__, demand.peak, map(max, limit, demand.before.peak))), seed
        moved += trace.result.instructions != program.instructions
    assert moved == 25


@pytest.mark.parametrize("name", ["schedule_vopd", "schedule_ilp"])
def test_the_late_schedulers_keep_dependences(name):
    programs = [*map(program_of, LATE), *acoviz.examples("gfx1100"), *acoviz.examples("gfx1201")]
    traces = [acoviz.run(program, name) for program in programs]
    assert not [pair for trace in traces for pair in broken_dependences(trace)]
    assert any(trace.result.instructions != trace.program.instructions for trace in traces)


def test_a_scheduler_that_ignores_aliasing_is_caught():
    class Reckless(acoviz.passes.ScheduleProgram):
        def may_alias(self, first, second):
            return False

    assert broken_dependences(acoviz.run(random_block(0), Reckless))
