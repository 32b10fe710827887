"""Races between waves in LDS: what is one, what is none, and the barrier that ends it."""

import os
import re

import pytest

import acoviz
from tests.check.helpers import LOAD, brief, edited, faults, kernel, text_of
from tests.check.workgroup_simulator import WAVE, generate_sharing, races

OWN, OTHER = "v_lshlrev_b32 v1, 2, v0", "v_xor_b32 v2, 256, v1"
WRITE, READ, WAIT = "ds_write_b32 v1, v0", "ds_read_b32 v3, v2", "s_waitcnt lgkmcnt(0)"
WITNESS = (
    r"Wave (\d+) \(work-item (\d+)\) (\w+)s word (\d+) of LDS at line (\d+), "
    r"while wave (\d+) may still (\w+) it at line (\d+)"
)


def shared(*lines, items=128, **settings):
    return kernel(OWN, OTHER, *lines, workgroup_size=items, **settings)


@pytest.mark.parametrize("seed", range(int(os.environ.get("ACOVIZ_SEEDS", "60"))))
def test_each_witness_replays_and_what_checks_clean_does_not_race(seed):
    lines, items = generate_sharing(seed)
    report = acoviz.check(kernel(*lines, workgroup_size=items))
    found, real = [each for each in report.findings if each.severity != "note"], races(lines, items)
    assert not report.notes and bool(found) == bool(real)
    replayed = {
        (new.item // WAVE, new.item, new.verb, new.word, new.line, old.item // WAVE, old.verb, old.line)
        for pair in real
        for old, new in (pair, pair[::-1])
    }
    for finding in found:
        assert (finding.severity, finding.rule) == ("error", "missing-barrier")
        assert tuple(int(e) if e.isdigit() else e for e in re.match(WITNESS, finding.message).groups()) in replayed
    if all(each.edits for each in found):
        mended = [line.strip() for line in edited(text_of(*lines), found or report.findings).split("\n")]
        assert not races(mended, items)


def test_the_generated_kernels_are_of_both_kinds():
    racing = [bool(races(*generate_sharing(seed))) for seed in range(60)]
    assert 10 < sum(racing) < 50


def test_a_race_names_its_witness_and_fix_puts_the_barrier_in():
    program = shared(WRITE, READ)
    (finding,) = faults(program)
    assert finding.message.startswith(
        "Wave 1 (work-item 64) reads word 0 of LDS at line 4, while wave 0 may still write it at line 3."
    )
    mended = acoviz.fix(program).result
    assert [each.text for each in mended.instructions[2:6]] == [WRITE, WAIT, "s_barrier", READ]
    assert not faults(mended)


def test_a_split_barrier_is_put_in_whole():
    mended = acoviz.fix(shared("ds_store_b32 v1, v0", "ds_load_b32 v3, v2", target="gfx1201", wave_size=32)).result
    assert [each.name for each in mended.instructions[3:6]] == ["s_wait_dscnt", "s_barrier_signal", "s_barrier_wait"]


@pytest.mark.parametrize(
    ("lines", "items"),
    [
        ([WRITE, READ], 64),
        ([WRITE, "v_xor_b32 v2, 4, v1", READ], 128),
        (["ds_add_u32 v1, v0", "ds_add_u32 v2, v0"], 128),
        (["v_and_b32 v4, 252, v1", "ds_write_b32 v4, v4"], 128),
        ([READ, "ds_read_b32 v4, v1"], 128),
    ],
    ids=["one wave", "lanes of one wave", "atomics", "the same value", "reads"],
)
def test_what_is_no_race(lines, items):
    assert not faults(shared(*lines, items=items))


def test_a_race_between_one_trip_and_the_next():
    trip = WRITE, WAIT, "s_barrier", READ, WAIT, "s_add_u32 s8, s8, 1", "s_cmp_lt_u32 s8, s4"
    (finding,) = faults(shared("s_mov_b32 s8, 0", "top:", *trip, "s_cbranch_scc1 top"))
    assert (finding.severity, finding.line, finding.causes[0].line) == ("error", 5, 8)
    assert "It happens when s4 is" in finding.message


def test_a_race_that_needs_a_larger_workgroup_than_is_known_is_a_warning():
    (finding,) = faults(kernel(OWN, OTHER, WRITE, READ))
    assert finding.severity == "warning" and "more than 64 work-items" in finding.message


def test_addresses_that_are_data_are_counted():
    report = acoviz.check(shared("global_load_dword v2, v[8:9], off", "s_waitcnt vmcnt(0)", WRITE, READ))
    assert not report.findings and report.notes[0].startswith("1 of 2 LDS accesses were not checked for races (line 6)")


def test_no_barrier_is_put_where_only_some_waves_go():
    first_wave_leaves = "v_readfirstlane_b32 s8, v0", "s_cmp_eq_u32 s8, 0", "s_cbranch_scc1 end"
    (finding,) = faults(shared(*first_wave_leaves, WRITE, READ, "end:", items=256))
    assert not finding.edits and "would hang" in finding.message


def test_why_names_what_a_barrier_separates():
    report = acoviz.check(shared(WRITE, WAIT, "s_barrier", READ))
    assert "It separates line 3, where wave 0 writes word 0 of LDS, from line 6" in str(report.why(5))
    assert not [each for each in report.findings if each.rule == "needless-barrier"]


@pytest.mark.parametrize(("before", "is_needless"), [([], True), (["global_store_dword v[8:9], v0, off"], False)])
def test_a_barrier_that_separates_nothing_gets_a_note_unless_it_may_order_memory(before, is_needless):
    report = acoviz.check(shared(*before, WRITE, WAIT, "s_barrier", "ds_read_b32 v3, v1", LOAD))
    assert ("needless-barrier" in [rule for *_, rule in brief(report.findings)]) == is_needless


def test_the_report_draws_the_waves_and_lights_the_clash():
    (finding,) = faults(shared(WRITE, WAIT, "s_barrier", READ, WAIT, WRITE))
    rows = [line.split()[-2:] for line in repr(acoviz.check(shared(WRITE, READ))).splitlines() if "X" in line][1:]
    assert rows == [["write", f"X{'0' * 31}{'1' * 32}"], ["read", f"X{'1' * 31}{'0' * 32}"]]
    assert "after barrier 5" in finding._repr_html_()


def masked(*lines, condition="v_cmp_gt_u32 vcc, 100, v0"):
    return (
        condition,
        "s_and_saveexec_b64 s[8:9], vcc",
        "s_cbranch_execz on",
        *lines,
        "on:",
        "s_or_b64 exec, exec, s[8:9]",
    )


def test_an_address_that_is_made_in_a_masked_block_is_followed():
    assert not faults(shared("v_mov_b32 v2, v1", WRITE, *masked("v_mov_b32 v5, 0"), READ))
    (finding,) = faults(shared("v_mov_b32 v2, v1", WRITE, *masked("v_xor_b32 v2, 256, v1"), READ))
    assert finding.rule == "missing-barrier"


def test_data_that_is_loaded_in_a_masked_block_tells_two_writes_apart():
    def writes(address):
        load = masked(f"global_load_dword v5, {address}, s[0:1]", condition="v_cmp_gt_u32 vcc, 128, v0")
        same_words = "v_and_b32 v6, 255, v1", "v_mov_b32 v5, 0"
        return faults(shared(*same_words, *load, "s_waitcnt vmcnt(0)", "ds_write_b32 v6, v5"))

    assert [each.rule for each in writes("v1")] == ["missing-barrier"]
    assert not writes("v6")


def test_the_condition_of_a_masked_load_casts_no_doubt_on_a_race():
    unfollowed = masked("global_load_dword v5, v1, s[0:1]", condition="v_cmp_gt_u32_dpp vcc, v1, v0 row_shr:1")
    (finding,) = faults(shared(WRITE, *unfollowed, READ))
    assert finding.severity == "error"


def test_a_shape_that_is_guessed_has_several_waves_and_is_named():
    """The second array lies where the first would end with one wave."""
    ids = (
        "v_bfe_u32 v4, v0, 10, 10",
        "v_and_b32 v5, 0x3ff, v0",
        "v_lshl_add_u32 v4, v4, 2, v5",
        "v_lshlrev_b32 v1, 2, v4",
    )
    stores = WRITE, "ds_write_b32 v1, v5 offset:256", "ds_read_b32 v3, v1", "s_endpgm"
    text = "\n".join([".type k,@function", "k:", *ids, *stores, ".amdhsa_kernel k", ".end_amdhsa_kernel"])
    program = acoviz.parse(text.replace("k\n.end", "k\n.amdhsa_system_vgpr_workitem_id 1\n.end"), "gfx942")
    (shape,) = filter(
        None, (re.search(r"among (\d+) by (\d+) work-items", each) for each in acoviz.check(program).notes)
    )
    assert int(shape[1]) * int(shape[2]) > WAVE


def test_waves_that_poll_a_word_may_be_in_step():
    poll = "ds_read_b32 v5, v6 offset:4096", WAIT, "v_readfirstlane_b32 s8, v5", "s_cmp_eq_u32 s8, 0"
    (finding,) = faults(shared("v_mov_b32 v6, 0", WRITE, "again:", *poll, "s_cbranch_scc1 again", READ))
    assert finding.severity == "warning" and "kept apart by line 6" in finding.message


def test_a_count_that_runs_past_its_array_makes_no_race():
    below_count = masked(WRITE, condition="v_cmp_gt_u32 vcc, s4, v0")
    assert not faults(shared(*below_count, "ds_write_b32 v1, v1 offset:256"))


def test_a_barrier_goes_behind_the_one_before_and_out_of_a_branch():
    first_wave_skips = "v_readfirstlane_b32 s8, v0", "s_cmp_eq_u32 s8, 0", "s_cbranch_scc1 end"
    program = shared("s_barrier", "s_nop 0", WRITE, *first_wave_skips, "s_nop 0", "s_branch on", "on:", READ, "end:")
    mended = acoviz.fix(program).result
    assert [each.text for each in mended.instructions[7:10]] == [WAIT, "s_barrier", "s_cbranch_scc1 end"]
    assert not faults(mended)


def test_only_barriers_that_can_all_go_together_get_a_note():
    def noted(*lines):
        return [each.line for each in acoviz.check(shared(*lines)).findings if each.rule == "needless-barrier"]

    assert noted(WRITE, WAIT, "s_barrier", "s_barrier", READ) == [5]
    assert len(noted(*[WRITE, WAIT, "s_barrier", READ, WAIT, "s_barrier"] * 6, "s_barrier")) == 2


def test_a_shader_can_take_its_addresses_from_its_wave_id():
    def writes(word):
        return faults(shared("s_bfe_u32 s8, s2, 0x60006", word, "v_mov_b32 v4, s8", "ds_write_b32 v4, v0"))

    assert not writes("s_lshl_b32 s8, s8, 2")
    assert [each.rule for each in writes("s_lshr_b32 s8, s8, 1")] == ["missing-barrier"]


def test_the_picture_lights_an_access_that_starts_above_word_0():
    (finding,) = faults(shared(f"{WRITE} offset:4096", f"{READ} offset:4096"))
    drawn = finding.lds_map
    assert (drawn.first_word, drawn.last_word, drawn.words_per_column) == (1024, 1151, 2)
    assert drawn.columns_of(0xF << 4096 + 8) == [1]
