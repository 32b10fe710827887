"""Which words of LDS an access touches, and when two accesses meet."""

import pytest

import acoviz
from acoviz.paths.arithmetic import ONES
from acoviz.paths.workgroup import Workgroup
from acoviz.paths.workgroup.accesses import AccessKind, addressing_of, kind_of
from tests.check.helpers import brief, faults, fragment, kernel

READ = "read-after-load-into-lds"
START = "v_lshlrev_b32 v1, 2, v0", "s_nop 0", "v_readfirstlane_b32 s10, v1"
LOAD = "buffer_load_dword v9, s[0:3], 0 offen lds"
UNKNOWN_FILL = "s_mov_b32 m0, s20", "s_nop 0", LOAD
SUPPLIED = "ds_write_b32 v7, v5", "s_waitcnt lgkmcnt(0)", "s_barrier"


def addresses(*lines, register, target="gfx950", threads=128, wave_size=64):
    """What each work-item holds in a register at the end, seen as the address of a read."""
    everyone = "s_mov_b64 exec, -1" if wave_size == 64 else "s_mov_b32 exec_lo, -1"
    scalar = "s_cselect_b32 s40, 1, 0" if register == "scc" else f"s_mov_b32 s40, {register}"
    is_vector = register[1].isdigit() and register[0] == "v"
    copy = [everyone, f"v_mov_b32 v20, {register}"] if is_vector else [scalar, everyone, "v_mov_b32 v20, s40"]
    program = kernel(*lines, *copy, "ds_read_b32 v21, v20", target=target, workgroup_size=threads, wave_size=wave_size)
    run = Workgroup(program).runs[0]
    return list(run.numbers.by_lane(run.accesses[-1].address))[:threads]


@pytest.mark.parametrize(
    ("code", "register", "of_thread"),
    [
        ("v_mbcnt_lo_u32_b32 v1, -1, 0", "v1", lambda n: min(n % 64, 32)),
        ("v_mbcnt_hi_u32_b32 v1, -1, 5", "v1", lambda n: max(n % 64 - 32, 0) + 5),
        ("v_mbcnt_lo_u32_b32 v1, 6, 0", "v1", lambda n: (n % 64 > 1) + (n % 64 > 2)),
        ("v_readfirstlane_b32 s1, v0", "s1", lambda n: n // 64 * 64),
        ("v_cmp_gt_u32 vcc, 35, v0", "vcc_lo", lambda n: ONES * (n < 64)),
        ("v_cmp_gt_u32 vcc, 35, v0", "vcc_hi", lambda n: 7 * (n < 64)),
        ("v_cmp_gt_u32 vcc, 35, v0; v_cndmask_b32 v1, 3, 4, vcc", "v1", lambda n: 3 + (n < 35)),
        (
            "s_mov_b32 s2, 2; s_mov_b32 s3, 1; v_cndmask_b32 v1, 3, 4, s[2:3]",
            "v1",
            lambda n: 3 + (n % 64 in (1, 32)),
        ),
        ("s_mov_b64 s[2:3], 0; v_cndmask_b32 v1, 3, 4, s[2:3]", "v1", lambda n: 3),
        ("s_mov_b64 exec, 6; v_cmp_eq_u32 s[2:3], v0, v0", "s2", lambda n: 6),
        ("v_bitop3_b32 v1, v0, 12, 3 bitop3:0x6a", "v1", lambda n: n & 12 ^ 3),
        ("v_bitop3_b32 v1, v0, 12, 3", "v1", lambda n: 0),
        ("v_mov_b64 v[2:3], 5", "v3", lambda n: 0),
        ("v_mad_u64_u32 v[2:3], vcc, v0, 3, 2", "v2", lambda n: 3 * n + 2),
        ("v_sub_u32 v1, 64, v0; v_min_i32 v1, 3, v1", "v1", lambda n: min(64 - n, 3) & ONES),
        ("s_mov_b64 s[2:3], 6; s_and_saveexec_b64 s[4:5], s[2:3]", "exec_lo", lambda n: 6),
        ("s_mov_b64 s[2:3], 6; s_and_saveexec_b64 s[4:5], s[2:3]", "s5", lambda n: ONES),
        ("s_mov_b64 s[2:3], 6; s_andn1_wrexec_b64 s[4:5], s[2:3]", "s4", lambda n: ONES - 6),
        ("s_not_b64 s[2:3], -1", "scc", lambda n: 0),
        ("s_cmp_eq_u32 0, 0; s_cselect_b64 s[2:3], -1, 0", "s3", lambda n: ONES),
        ("s_mov_b32 s2, 0; s_mov_b32 s3, 1; s_cmp_lg_u64 s[2:3], 0", "scc", lambda n: 1),
        ("s_mov_b32 s2, 0; s_mov_b32 s3, 1; s_cmp_eq_u64 s[2:3], 0", "scc", lambda n: 0),
        ("s_movk_i32 s2, 0x7fff", "s2", lambda n: 0x7FFF),
        ("s_mov_b32 s2, 1; s_cmp_eq_u32 0, 1; s_cmovk_i32 s2, 5", "s2", lambda n: 1),
        ("s_bfe_u32 s2, -1, 0x110000", "s2", lambda n: 0x1FFFF),
        ("s_bfe_u32 s2, -1, 0x810000", "s2", lambda n: 1),
        ("s_bitcmp0_b32 5, 2", "scc", lambda n: 0),
        ("s_bitcmp1_b32 4, 2", "scc", lambda n: 1),
        ("s_add_u32 s2, 5, 0", "scc", lambda n: 0),
        ("s_add_u32 s2, 5, -1", "scc", lambda n: 1),
    ],
)
def test_what_each_work_item_gets(code, register, of_thread):
    assert addresses(*code.split("; "), register=register) == [of_thread(n) for n in range(128)]


def test_both_halves_of_a_dual_instruction_read_before_either_writes():
    lines = "v_mov_b32 v1, 7", "v_dual_mov_b32 v0, v1 :: v_dual_add_nc_u32 v1, 1, v0"
    found = [addresses(*lines, register=each, target="gfx1100", wave_size=32) for each in ("v0", "v1")]
    assert found == [[7] * 128, list(range(1, 129))]


def test_lanes_that_are_off_keep_their_value():
    assert addresses("v_mov_b32 v1, 4", "s_mov_b64 exec, 6", "v_mov_b32 v1, 9", register="v1")[:4] == [4, 9, 9, 4]


def test_gfx12_keeps_the_waves_id_in_a_trap_register():
    found = addresses("s_bfe_u32 s4, ttmp8, 0x50019", register="s4", target="gfx1201", wave_size=32, threads=70)
    assert found == [n // 32 for n in range(70)]


@pytest.mark.parametrize(
    ("line", "kind", "offsets", "size"),
    [
        ("ds_read_u8 v4, v1 offset:3", AccessKind.READ, (3,), 1),
        ("ds_write_b128 v1, v[4:7] offset:300", AccessKind.WRITE, (300,), 16),
        ("ds_add_f64 v1, v[4:5]", AccessKind.ATOMIC, (0,), 8),
        ("ds_read2_b64 v[4:7], v1 offset0:2 offset1:3", AccessKind.READ, (16, 24), 8),
        ("ds_write2st64_b32 v1, v4, v5 offset0:1 offset1:2", AccessKind.WRITE, (256, 512), 4),
        ("ds_read_addtid_b32 v4 offset:8", AccessKind.READ, (8,), 4),
        ("buffer_load_ubyte v9, s[0:3], 0 offen lds", AccessKind.FILL, (0,), 4),
        ("global_load_lds_dwordx3 v[8:9], off", AccessKind.FILL, (0,), 16),
        ("global_load_lds_dwordx4 v[8:9], off", AccessKind.FILL, (0,), 16),
        ("flat_load_dwordx2 v[4:5], v[8:9]", AccessKind.READ, (0,), 8),
        ("flat_store_dwordx3 v[8:9], v[4:6]", AccessKind.WRITE, (0,), 12),
    ],
)
def test_the_kind_offsets_and_size_of_an_access(line, kind, offsets, size):
    (instruction,) = fragment(line, target="gfx950").instructions
    address = addressing_of(instruction, kind_of(instruction))
    assert (address.kind, address.offsets, address.size) == (kind, offsets, size)


@pytest.mark.parametrize(
    "line", ["ds_add_u32 v0, v1 gds", "ds_swizzle_b32 v1, v0", "global_load_dword v1, v[8:9], off"]
)
def test_what_does_not_touch_lds(line):
    assert kind_of(fragment(line, target="gfx900").instructions[0]) is None


def found(*lines, threads=128):
    return brief(faults(kernel(*lines, target="gfx950", workgroup_size=threads)))


@pytest.mark.parametrize(("threads", "expected"), [(64, []), (128, [(7, "warning", READ)])])
def test_a_wait_after_the_barrier_matters_only_to_other_waves(threads, expected):
    lines = *SUPPLIED, *UNKNOWN_FILL, "s_barrier", "s_waitcnt vmcnt(0)", "ds_read_b32 v4, v7"
    assert found(*lines, threads=threads) == expected


@pytest.mark.parametrize(("threads", "line"), [(64, 5), (128, 4)])
def test_a_lone_wave_waits_at_its_read_and_not_at_the_barrier(threads, line):
    assert found(*UNKNOWN_FILL, "s_barrier", "ds_read_b32 v4, v7", threads=threads) == [(line, "warning", READ)]


@pytest.mark.parametrize(
    ("barrier", "nested", "errors"),
    [("s_barrier", False, 1), ("s_barrier", True, 1), ("s_nop 0", False, 1), ("s_nop 0", True, 0)],
)
def test_a_loop_that_never_waits_unless_it_loads_for_an_outer_one(barrier, nested, errors):
    inner = "b:", *UNKNOWN_FILL, barrier, "ds_read_b32 v4, v7", "s_waitcnt lgkmcnt(0)", "s_cmp_eq_u32 s30, s31"
    outer = "s_waitcnt vmcnt(0)", "s_barrier", "s_cmp_eq_u32 s32, s33", "s_cbranch_scc0 a"
    lines = *SUPPLIED, "a:", "s_nop 0", *inner, "s_cbranch_scc0 b", *outer[: 4 * nested]
    assert [severity for _, severity, _ in found(*lines)] == ["error"] * errors


@pytest.mark.parametrize(("younger", "count"), [(62, 1), (63, 0)])
def test_a_full_counter_has_finished_a_load_into_lds(younger, count):
    stores = ["global_store_dword v[8:9], v6, off"] * younger
    assert len(found(*START, "s_mov_b32 m0, s10", "s_nop 0", LOAD, *stores, "ds_read_b32 v4, v1", threads=64)) == count


@pytest.mark.parametrize(
    ("count", "words"),
    [
        (0, "leaves no trip in flight. That takes 1 buffer: one that is read."),
        (1, "leaves part of a trip in flight. That takes 2 buffers: one that is read and 1 still being filled."),
        (2, "leaves 1 trip in flight. That takes 2 buffers"),
        (3, "leaves 1 trip and part of another in flight. That takes 3 buffers"),
    ],
)
def test_trips_that_a_wait_leaves_in_flight(count, words):
    trip = *UNKNOWN_FILL, *UNKNOWN_FILL, f"s_waitcnt vmcnt({count})", "s_barrier", "ds_read_b32 v4, v7"
    report = acoviz.check(kernel("a:", *trip, "s_waitcnt lgkmcnt(0)", "s_cbranch_scc0 a", target="gfx950"))
    assert f"The loop issues 2 such operations a trip, so the wait {words}" in str(report.why(8))


def test_a_load_that_starts_during_the_reads_takes_one_more_buffer():
    trip = "s_waitcnt vmcnt(1)", "s_barrier", *UNKNOWN_FILL, "ds_read_b32 v4, v7", "s_waitcnt lgkmcnt(0)"
    report = acoviz.check(kernel("a:", *trip, "s_cbranch_scc0 a", target="gfx950"))
    uses = "3 buffers: one that is read, 1 still being filled and one that starts to fill during the reads."
    assert uses in str(report.why(2))


def test_a_read_of_what_another_wave_loads_needs_a_barrier():
    fill, other_wave = ("s_mov_b32 m0, s10", "s_nop 0", LOAD, "s_waitcnt vmcnt(0)"), "v_xor_b32 v2, 256, v1"
    reads = "ds_read_b32 v5, v1 offset:4096", "ds_read_b32 v6, v1 offset:4352", "ds_read_b32 v4, v2"
    assert found(*START, other_wave, *fill, *reads, threads=1024) == [(11, "error", "missing-barrier")]


def test_a_second_wait_does_not_finish_a_load_again():
    trip = *UNKNOWN_FILL, "s_waitcnt vmcnt(0)", "s_nop 0", "s_waitcnt vmcnt(0)", "s_barrier", "s_cbranch_scc0 a"
    report = acoviz.check(kernel("a:", *trip, target="gfx950"))
    assert ["a trip" in str(report.why(line)) for line in (5, 7)] == [True, False]
