"""What must have finished when a wave hands data over, and barriers in two halves."""

import pytest

from tests.check.helpers import IDLE, LOAD, brief, faults, kernel

STORE = "global_store_dword v[8:9], v3, off"
SIGNAL, WAIT = "s_barrier_signal -1", "s_barrier_wait -1"


@pytest.mark.parametrize(
    ("lines", "found"),
    [
        ([STORE, "s_barrier", "buffer_gl0_inv", LOAD], True),
        ([STORE, "s_waitcnt_vscnt null, 0", "s_barrier", "buffer_gl0_inv", LOAD], False),
        ([STORE, "s_barrier", LOAD], False),
        ([STORE, "s_barrier", LOAD, "buffer_gl0_inv"], False),
        (["scratch_store_dword v8, v3, off", "s_barrier", "buffer_gl0_inv"], False),
    ],
)
def test_a_store_at_a_barrier_matters_if_an_acquire_follows(lines, found):
    assert brief(faults(kernel(*lines, target="gfx1030"))) == [(2, "warning", "store-at-barrier")] * found


@pytest.mark.parametrize(
    ("after", "found"),
    [
        ([f"{STORE} sc0 sc1"], True),
        (["global_atomic_add v[8:9], v3, off"], True),
        ([STORE], False),
        ([f"{LOAD} sc0 sc1"], False),
        (["s_waitcnt vmcnt(0)", f"{STORE} sc0 sc1"], False),
    ],
)
def test_a_write_back_must_finish_before_the_flag_is_set(after, found):
    program = kernel("buffer_wbl2 sc0 sc1", *after, target="gfx942")
    assert brief(faults(program)) == [(2, "warning", "writeback-in-flight")] * found


@pytest.mark.parametrize(("offset", "severity"), [(256, "error"), (0, "warning"), (8192, "warning")])
def test_a_write_at_a_barrier_is_certain_only_if_another_wave_meets_it(offset, severity):
    after = f"ds_read_b32 v4, v1 offset:{offset}", "s_waitcnt lgkmcnt(0)", "s_barrier"
    lines = "v_lshlrev_b32 v1, 2, v0", "ds_write_b32 v1, v2", "s_barrier", *after
    assert brief(faults(kernel(*lines, workgroup_size=256))) == [(3, severity, "lds-write-at-barrier")]


@pytest.mark.parametrize(
    ("lines", "found"),
    [
        ([SIGNAL, IDLE, WAIT], []),
        ([WAIT], [(1, "error")]),
        ([SIGNAL, SIGNAL, WAIT], [(2, "error")]),
        ([SIGNAL, "a:", WAIT, SIGNAL, "s_cbranch_vccz a", WAIT], []),
        (["s_cbranch_scc1 a", SIGNAL, "a:", WAIT], [(4, "error")]),
        (["s_barrier_signal -3", SIGNAL, WAIT, "s_barrier_signal -3"], [(4, "error")]),
        (["s_barrier_signal -3", "s_barrier_wait -3", "s_barrier_signal -3"], []),
        (["s_barrier_wait -3"], []),
        (["s_cmp_eq_u32 s4, 0", "s_cbranch_scc1 a", SIGNAL, "a:", "s_cbranch_scc1 b", WAIT, "b:"], []),
        (["s_barrier_signal m0", WAIT], []),
        (["s_barrier_wait 1"], []),
    ],
)
def test_signals_and_waits_pair(lines, found):
    assert brief(faults(kernel(*lines, target="gfx1201"))) == [(*each, "unpaired-barrier") for each in found]
