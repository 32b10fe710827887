"""What each instruction puts in a queue, and the ends of the checker's searches."""

from dataclasses import replace

import pytest

import acoviz
from acoviz.isa.registers import describe_registers
from acoviz.paths.ways import instructions_between, path_through
from acoviz.queues.operations import operations_of
from tests.check.helpers import IDLE, LOAD, LOAD_2, USE, USE_2, brief, faults, fragment, kernel

WAIT = "s_waitcnt vmcnt(0)"
SAMPLE = "image_sample v1, v0, s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_1D"
RAY = "image_bvh_intersect_ray v[4:7], v[9:19], s[4:7]"
RESULT = "v_accvgpr_read_b32 v4, a0"


def described(program):
    return [
        " ".join(filter(None, [o.queue.name, o.role.name, *map(describe_registers, (o.writes, o.holds)), o.route]))
        + " ordering" * o.ordering
        for o in operations_of(program.instructions[0], program)
    ]


@pytest.mark.parametrize(
    ("target", "line", "expected"),
    [
        ("gfx1030", LOAD, ["MEMORY LOAD v1 plain"]),
        ("gfx1030", f"{LOAD} glc", ["MEMORY LOAD v1 plain ordering"]),
        ("gfx1030", SAMPLE, ["MEMORY LOAD v1 sampler"]),
        ("gfx1030", RAY, ["MEMORY LOAD v[4:7] BVH"]),
        ("gfx1150", SAMPLE, ["MEMORY LOAD v1"]),
        ("gfx1201", SAMPLE, ["SAMPLES LOAD v1"]),
        ("gfx1030", "global_atomic_add v1, v[8:9], v2, off glc", ["MEMORY ATOMIC v1 plain ordering"]),
        ("gfx1030", "scratch_store_dword off, v6, s0", ["STORES STORE private ordering"]),
        ("gfx900", "global_store_dword v[8:9], v6, off", ["MEMORY STORE ordering"]),
        ("gfx1030", "flat_store_dword v[8:9], v6", ["STORES STORE ordering", "LDS FLAT_STORE LDS ordering"]),
        ("gfx900", "flat_load_dword v1, v[8:9]", ["FLAT_MEMORY LOAD v1", "FLAT_LDS LOAD v1"]),
        ("gfx803", "flat_load_dword v1, v[8:9]", ["MEMORY LOAD v1 plain", "FLAT_LDS LOAD ordering"]),
        (
            "gfx600",
            "buffer_store_dword v1, v2, s[0:3], 0 offen",
            ["MEMORY STORE ordering", "STORE_DATA LATE_READ v1 ordering"],
        ),
        ("gfx900", "ds_read_b32 v1, v0", ["LDS LOAD v1 LDS"]),
        ("gfx900", "ds_nop", ["LDS LOAD LDS ordering"]),
        ("gfx900", "ds_add_rtn_u32 v1, v0, v2", ["LDS LDS_WRITE v1 LDS ordering"]),
        ("gfx900", "ds_add_u32 v0, v2 gds", ["GDS ATOMIC GDS ordering", "GDS_DATA LATE_READ exec, v0, v2 ordering"]),
        ("gfx900", "exp mrt0 v1, v1, v2, v2", ["COLOURS LATE_READ exec, v[1:2] ordering"]),
        ("gfx900", "s_load_dword s4, s[0:1], 0", ["SCALAR LOAD s4"]),
        ("gfx900", "s_load_dword s4, s[0:1], 0 glc", ["SCALAR LOAD s4 ordering"]),
        ("gfx900", "s_memtime s[4:5]", ["SCALAR CONTROL s[4:5] ordering"]),
        ("gfx1030", "s_load_dword null, s[0:1], 0", ["SCALAR LOAD"]),
        ("gfx1030", "buffer_gl0_inv", ["CACHE CONTROL ordering"]),
        ("gfx1201", "global_inv", ["MEMORY CONTROL ordering"]),
        ("gfx1201", "global_wb", ["STORES WRITEBACK ordering"]),
        ("gfx1100", "lds_param_load v1, attr0.x", ["INTERPOLANTS LOAD v1 LDS"]),
        ("gfx1250", "s_load_b32 s4, s[0:1], 0", ["SCALAR_GFX12 LOAD s4", "SCALAR_REPLAYS REPLAY s[0:1]"]),
        ("gfx1250", "global_load_async_to_lds_b32 v1, v[8:9], off", ["ASYNC_LOADS LOAD_INTO_LDS ordering"]),
        ("gfx1250", "global_store_async_from_lds_b32 v[8:9], v1, off", ["ASYNC_STORES STORE_FROM_LDS ordering"]),
        ("gfx1250", "tensor_store_from_lds s[0:3], s[4:11]", ["TENSORS STORE_FROM_LDS ordering"]),
    ],
)
def test_what_an_instruction_puts_in_the_queues(target, line, expected):
    assert described(fragment(line, target=target)) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (SAMPLE, "UNORDERED_SAMPLES LOAD v1 sampler"),
        (RAY, "UNORDERED_RAYS LOAD v[4:7] BVH"),
        (LOAD, "MEMORY LOAD v1 plain"),
    ],
)
def test_without_ordered_memory_samples_and_rays_have_queues_of_their_own(line, expected):
    assert described(replace(fragment(line, target="gfx1030"), memory_ordered=False)) == [expected]


def test_a_finding_takes_the_rule_of_its_first_sentence():
    (finding,) = faults(kernel(LOAD, "ds_read_b32 v2, v0", "v_mov_b32 v2, v1"))
    assert (finding.rule, finding.message[:16]) == ("read-after-load", "Line 3 reads v1,")


@pytest.mark.parametrize(("number", "count"), [(0, 0), (1, 1)])
def test_a_fault_within_a_block_that_cannot_run_is_none(number, count):
    never = f"s_cmp_eq_u32 {number}, 0", "s_cbranch_scc1 a"
    assert len(faults(kernel(*never, LOAD, USE, "a:"))) == count
    assert len(faults(kernel(*never, "v_readfirstlane_b32 s0, v0", "v_readlane_b32 s1, v9, s0", "a:"))) == count


def test_the_null_register_reads_as_zero():
    assert not faults(kernel(LOAD, "s_cmp_eq_u32 null, 0", "s_cbranch_scc1 a", USE, "a:", target="gfx1030"))


def test_a_call_on_the_only_path_that_can_run_has_finished_the_load():
    call = "s_cbranch_scc0 a", "s_swappc_b64 s[30:31], s[4:5]", "a:"
    assert [len(faults(kernel(f"s_cmp_eq_u32 0, {n}", LOAD, *call, USE))) for n in (0, 1)] == [0, 1]


@pytest.mark.parametrize(("count", "found"), [(1, 0), (2, 1)])
def test_a_load_straight_after_the_producer_counts_on_the_path_that_can_run(count, found):
    one_side = "s_cbranch_scc0 a", f"s_waitcnt vmcnt({count})", "a:"
    assert len(faults(kernel("s_cmp_eq_u32 0, 0", LOAD, LOAD_2, *one_side, USE))) == found


def test_two_uses_of_one_load_each_get_their_own_branches():
    tests = [line for n in (4, 5) for line in (f"s_cmp_eq_u32 s{n}, 0", f"s_cbranch_scc1 use{n}")]
    uses = "use4:", USE, "s_endpgm", "use5:", IDLE, "s_branch far", "far:", USE
    remarks = [
        each.message.partition("It happens when ")[2] for each in faults(kernel(LOAD, *tests, "s_endpgm", *uses))
    ]
    assert remarks == [
        "the branch at line 3 is taken.",
        "the branch at line 3 is not taken and the one at line 5 is taken.",
    ]


@pytest.mark.parametrize(("distance", "noted"), [(255, True), (256, False)])
def test_a_wait_is_moved_at_most_256_instructions_on(distance, noted):
    assert bool(acoviz.check(kernel(LOAD, WAIT, *[IDLE] * distance, USE)).findings) == noted


@pytest.mark.parametrize(("distance", "noted"), [(250, True), (260, False)])
def test_nor_is_a_later_wait_sought_further_in_other_blocks(distance, noted):
    lines = LOAD, WAIT, IDLE, "s_branch a", "a:", *[IDLE] * distance, WAIT, USE
    assert (2 in [each.line for each in acoviz.check(kernel(*lines)).findings]) == noted


@pytest.mark.parametrize(("between", "stays"), [(0, True), (1, False)])
def test_a_wait_that_is_a_wait_state_for_a_later_block_stays(between, stays):
    padding = "s_nop 1", *["s_nop 0"] * between, "s_branch a", "a:", "v_readlane_b32 s1, v9, s0"
    found = acoviz.check(kernel("v_readfirstlane_b32 s0, v0", WAIT, *padding)).findings
    assert brief(found) == [(2, "note", "waits-for-nothing")] * (not stays)


@pytest.mark.parametrize("distance", [0, 32, 500])
def test_an_invalidation_belongs_to_a_barrier_at_any_distance(distance):
    lines = "global_store_dword v[8:9], v6, off", "s_barrier", *[IDLE] * distance, "buffer_wbinvl1"
    assert brief(faults(kernel(*lines, workgroup_size=256))) == [(2, "warning", "store-at-barrier")]


def test_the_way_between_two_instructions():
    program = fragment(LOAD, IDLE, "s_cbranch_scc0 a", IDLE, "s_branch b", "a:", "s_branch b", "b:", USE_2, USE)
    first, *_, last = program.instructions
    assert [each.line for each in path_through(program, (first, last), lambda block: block != 1)] == [1, 3, 10]
    assert [each.line for each in instructions_between(program, (first, last))] == [2, 3, 4, 5, 9]
    assert (path_through(program, (last, first)), list(instructions_between(program, (last, first)))) == (
        (last, first),
        [],
    )


def test_a_conditional_branch_is_followed_where_a_jump_stands_behind_it():
    jumps = "s_cbranch_scc1 a", "s_branch b", "a:", "s_endpgm", "b:"
    assert [len(faults(kernel(LOAD, f"s_cmp_eq_u32 {n}, 0", *jumps, USE))) for n in (0, 1)] == [0, 1]
    block = "BB{}\n/* logical preds: {preds}/ linear preds: {preds}/ kind: uniform, */"
    lines = block.format(0, preds=""), "v1 = global_load_dword v[8-9],  s1: undef", "scc = s_cmp_eq_u32 0, 0"
    lines += "s_cbranch_scc1 block:BB1", "s_branch block:BB2", block.format(1, preds="BB0, "), "s_endpgm"
    assert not faults(fragment(*lines, block.format(2, preds="BB0, "), "v5 = v_mov_b32 v1"))


def test_a_wait_that_is_strict_enough_on_one_counter_is_not_rewritten_for_it():
    lines = "global_load_b32 v1, v[8:9], off", "ds_load_b32 v2, v0", "s_wait_loadcnt 0", "v_add_f32 v3, v1, v2"
    assert [each.advice for each in faults(kernel(*lines, target="gfx1201"))] == [
        "insert `s_wait_dscnt 0x0` before line 4"
    ]
    forced = acoviz.fix(fragment("s_waitcnt 0", IDLE), force_waits=(2, 2))
    assert not [edit for record in forced.passes for _, edit in record.edits() if edit.action != "note"]


def test_in_a_fragment_a_scalar_wait_moves_only_past_what_uses_no_sgpr():
    lines = "s_waitcnt lgkmcnt(1)", "s_waitcnt lgkmcnt(0)", IDLE, IDLE, "v_mov_b32 v5, s4"
    report = acoviz.check(fragment("s_waitcnt lgkmcnt(0)", "s_load_dword s4, s[0:1], 0", *lines[1:]))
    assert [each.advice for each in report.findings] == ["remove line 3; insert `s_waitcnt lgkmcnt(0)` before line 6"]


def test_a_wait_for_a_read_that_a_younger_one_overtakes_may_order_lds():
    reads = "ds_read_b32 v4, v1", "ds_read_b32 v4, v2"
    report = acoviz.check(kernel(*reads, "s_waitcnt lgkmcnt(1)", IDLE, "s_waitcnt lgkmcnt(0)", "v_mov_b32 v5, v4"))
    assert not report.findings


def test_why_finds_the_memory_instruction_behind_a_valu_user():
    expert = (
        "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2",
        "v_mov_b32 v8, 0",
        "s_wait_alu depctr_va_vdst(0)",
    )
    users = "v_mov_b32 v5, v8", "s_nop 0", "v_mov_b32 v6, v8", "s_nop 0", "global_load_b32 v1, v8, s[0:1]"
    (reason,) = acoviz.check(kernel(*expert, *users, target="gfx1201", wave_size=32)).why(3)
    assert reason.consumer.line == 8


def stale(*lines):
    report = acoviz.check(kernel("v_mov_b32 v0, 0", *lines, target="gfx1100", wave_size=32))
    return [each.advice for each in report.findings if each.rule == "stale-delay"]


DELAY, DEPCTR = "s_delay_alu instid0(VALU_DEP_1)", "s_waitcnt_depctr 0xfffe"


def test_a_delay_is_judged_unless_an_uncertain_instruction_is_within_its_reach():
    assert (stale(DELAY, DEPCTR, IDLE), stale(DELAY, IDLE, DEPCTR), stale(DEPCTR, DELAY, IDLE)) == (
        [],
        ["remove line 2"],
        ["remove line 3"],
    )


@pytest.mark.parametrize(("between", "judged"), [(61, True), (62, False)])
def test_a_delays_producer_is_sought_for_64_instructions(between, judged):
    assert bool(stale(*["s_nop 0"] * between, DELAY, IDLE)) == judged


@pytest.mark.parametrize(("members", "stays"), [(1, True), (2, False)])
def test_a_stale_delay_that_a_clause_counts_stays(members, stays):
    assert bool(stale("s_clause 0x1", *["v_mov_b32 v1, 0"] * members, DELAY, IDLE)) != stays


def test_a_second_field_that_still_fits_is_kept():
    delay = f"{DELAY} | instskip(NEXT) | instid1(VALU_DEP_1)"
    assert stale(delay, "v_mov_b32 v1, 0", USE) == [
        "change line 2 to `s_delay_alu instskip(NEXT) | instid1(VALU_DEP_1)`"
    ]
    assert stale(delay, "v_mov_b32 v1, v0", IDLE) == [f"change line 2 to `{DELAY}`"]


def test_a_load_that_comes_too_early_for_its_own_last_trip_needs_the_loop_to_go_round():
    def found(again):
        loop = "a:", "global_load_b32 v1, v[8:9], off", f"s_cmp_eq_u32 0, {1 - again}", "s_cbranch_scc1 a"
        return len(faults(kernel(*loop, target="gfx1201")))

    assert (found(True), found(False)) == (1, 0)


def test_a_later_wait_is_sought_past_a_branch_and_the_jump_behind_it():
    block = "BB{}\n/* logical preds: {preds}/ linear preds: {preds}/ kind: uniform, */"
    first = block.format(0, preds=""), WAIT, "v1 = global_load_dword v[8-9],  s1: undef", WAIT
    arms = [line for n in (1, 2) for line in (block.format(n, preds="BB0, "), WAIT, "v5 = v_mov_b32 v1", "s_endpgm")]
    program = fragment(*first, "v7 = v_mov_b32 0", "s_cbranch_scc1 block:BB1", "s_branch block:BB2", *arms)
    assert [each.advice for each in acoviz.check(program).findings] == ["remove line 5"]


def test_a_new_count_in_expert_mode_keeps_the_fields_above_and_between():
    expert = "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2", "v_mov_b32 v8, 0"
    lines = *expert, "s_wait_alu depctr_va_sdst(0) depctr_va_vcc(0)", "global_load_b32 v1, v8, s[0:1]"
    (finding,) = faults(kernel(*lines, target="gfx1201", wave_size=32))
    assert all(f"{field}(0)" in finding.advice for field in ("va_vdst", "va_sdst", "va_vcc"))


def test_a_finding_has_the_text_of_its_source_line():
    program = fragment(LOAD, '.file 1 "k.hip"', ".loc 1 2 0", USE)
    (finding,) = faults(replace(program, source_texts={"k.hip": "first\n  second\nthird"}))
    assert finding.source_text == "second"
