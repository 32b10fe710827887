"""Which words of LDS an access touches, and when two accesses meet."""

import random

import pytest

import acoviz
from acoviz.checker.lds.accesses import Access, Pattern, meeting, waves_without_collision
from acoviz.checker.lds.addresses import Kind, address_cases, kind_of
from acoviz.checker.lds.open_accesses import Age
from tests.check.helpers import brief, faults, fragment, kernel

READ = "read-after-load-into-lds"
START = "v_lshlrev_b32 v1, 2, v0", "s_nop 0", "v_readfirstlane_b32 s10, v1"
LOAD = "buffer_load_dword v9, s[0:3], 0 offen lds"
UNKNOWN_FILL = "s_mov_b32 m0, s20", "s_nop 0", LOAD
SUPPLIED = "ds_write_b32 v7, v5", "s_waitcnt lgkmcnt(0)", "s_barrier"


def access(kind, by_wave, lowest=0):
    every = 0
    for words in by_wave:
        every |= words
    return Access(None, kind, None, base=frozenset(), lowest=lowest, pattern=Pattern(0, tuple(by_wave), every))


def test_a_meeting_is_of_a_wave_with_itself_or_with_another():
    pick = random.Random(1)
    for _ in range(300):
        old, new = ([1 << pick.randrange(6) for _ in range(4)] for _ in range(2))
        shift, waves = pick.randrange(-2, 3), pick.randrange(16)
        live = [wave for wave in range(4) if waves >> wave & 1]
        pairs = {a == b for a in live for b in live if old[a] << 2 == new[b] << 2 + shift}
        found = meeting(access(Kind.WRITE, old, 5), access(Kind.READ, new, 5 + shift), waves)
        assert found == (True in pairs, False in pairs)


@pytest.mark.parametrize(("by_wave", "other"), [((1, 1), False), ((1, 2), True), ((0, 0, 1), True)])
def test_a_fill_that_seems_the_same_in_every_wave_meets_no_other_wave(by_wave, other):
    fill, read = access(Kind.FILL, by_wave), access(Kind.READ, [3] * len(by_wave))
    assert meeting(fill, read, -1) == meeting(read, fill, -1) == (True, other)


@pytest.mark.parametrize(("second", "waves"), [(1, 1), (2, 2), (3, 8), (4, 4), (8, 8), (-2, 2)])
def test_the_waves_that_loads_were_laid_out_for(second, waves):
    fills = [access(Kind.FILL, [1 << wave for wave in range(8)], 10 + lowest) for lowest in (0, second, 100)]
    assert waves_without_collision(fills, 8) == waves


@pytest.mark.parametrize(
    ("line", "kind", "offsets", "size"),
    [
        ("ds_read_u8 v4, v1 offset:3", Kind.READ, (3,), 1),
        ("ds_write_b128 v1, v[4:7] offset:300", Kind.WRITE, (300,), 16),
        ("ds_add_f64 v1, v[4:5]", Kind.WRITE, (0,), 8),
        ("ds_read2_b64 v[4:7], v1 offset0:2 offset1:3", Kind.READ, (16, 24), 8),
        ("ds_write2st64_b32 v1, v4, v5 offset0:1 offset1:2", Kind.WRITE, (256, 512), 4),
        ("ds_read_addtid_b32 v4 offset:8", Kind.READ, (8,), 4),
        ("buffer_load_ubyte v9, s[0:3], 0 offen lds", Kind.FILL, (0,), 4),
        ("global_load_lds_dwordx3 v[8:9], off", Kind.FILL, (0,), 16),
        ("global_load_lds_dwordx4 v[8:9], off", Kind.FILL, (0,), 16),
        ("flat_load_dwordx2 v[4:5], v[8:9]", Kind.READ, (0,), 8),
        ("flat_store_dwordx3 v[8:9], v[4:6]", Kind.WRITE, (0,), 12),
    ],
)
def test_the_kind_offsets_and_size_of_an_access(line, kind, offsets, size):
    program = kernel(line, target="gfx950", workgroup_size=64)
    ((address,),) = (case.seen.values() for case in address_cases(program))
    assert (kind_of(program.instructions[0]), address.offsets, address.size) == (kind, offsets, size)


@pytest.mark.parametrize(
    "line", ["ds_add_u32 v0, v1 gds", "ds_swizzle_b32 v1, v0", "global_load_dword v1, v[8:9], off"]
)
def test_what_does_not_touch_lds(line):
    assert kind_of(fragment(line, target="gfx900").instructions[0]) is None


@pytest.mark.parametrize(
    ("second_id", "known"), [("v_bfe_u32 v2, v0, 10, 10", False), ("v_bfe_u32 v2, v0, 9, 10", True)]
)
def test_v0_is_the_threads_id_unless_it_packs_several(second_id, known):
    program = kernel(second_id, "v_add_u32 v1, v0, v2", "ds_read_b32 v4, v1", target="gfx950", workgroup_size=128)
    ((address,),) = (case.seen.values() for case in address_cases(program))
    assert getattr(address.start, "numbers", None) == (tuple(range(128)) if known else None)


def test_gfx12_keeps_the_waves_id_in_a_trap_register():
    lines = "s_bfe_u32 s4, ttmp8, 0x50019", "v_mov_b32 v1, s4", "ds_load_b32 v4, v1"
    (case,) = address_cases(kernel(*lines, target="gfx1201", wave_size=32, workgroup_size=70))
    assert [address.start.numbers for address in case.seen.values()] == [tuple(n // 32 for n in range(96))]


def test_a_join_of_ages_is_the_worse_in_each_part():
    one, other = Age(5, 2, waited_since=True), Age(3, 1, late=True)
    assert one.join(other) == other.join(one) == Age(5, 1, waited_since=False, late=True)
    assert Age(0) == (0, 0, False, False)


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


def test_only_loads_tell_how_many_waves_there_are():
    fill, other_wave = ("s_mov_b32 m0, s10", "s_nop 0", LOAD, "s_waitcnt vmcnt(0)"), "v_xor_b32 v2, 256, v1"
    reads = "ds_read_b32 v5, v1 offset:4096", "ds_read_b32 v6, v1 offset:4352", "ds_read_b32 v4, v2"
    assert found(*START, other_wave, *fill, *reads, threads=1024) == [(11, "warning", "missing-barrier")]


def test_a_word_that_no_load_of_the_first_wave_fills_is_no_collision():
    fills = [access(Kind.FILL, [2, 1])]
    assert waves_without_collision(fills, 2) == 2


def test_a_second_wait_does_not_finish_a_load_again():
    trip = *UNKNOWN_FILL, "s_waitcnt vmcnt(0)", "s_nop 0", "s_waitcnt vmcnt(0)", "s_barrier", "s_cbranch_scc0 a"
    report = acoviz.check(kernel("a:", *trip, target="gfx950"))
    assert ["a trip" in str(report.why(line)) for line in (5, 7)] == [True, False]


def test_a_load_that_the_first_wave_takes_no_part_in_says_nothing_of_the_layout():
    assert waves_without_collision([access(Kind.FILL, [1, 2]), access(Kind.FILL, [0, 1])], 2) == 2
