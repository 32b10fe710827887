"""The hot loop for the work that it does, a kernel's resources, and the ranking of versions."""

import json

import pytest
from click.testing import CliRunner

import acoviz
from acoviz.cli import main

MFMA = "v_mfma_f32_16x16x16_f16 a[{0}:{1}], v[4:5], v[6:7], a[{0}:{1}]"
FLOPS = 2 * 16 * 16 * 16
LOAD, WAIT = "global_load_dwordx4 v[4:7], v0, s[0:1]", "s_waitcnt vmcnt(0)"


def text_of(*body, trips="s4", name="k", lds=0, vgprs=128):
    loop = "s_mov_b32 s8, 0", "top:", *body, "s_add_u32 s8, s8, 1", f"s_cmp_lt_u32 s8, {trips}", "s_cbranch_scc1 top"
    sizes = f".amdhsa_group_segment_fixed_size {lds}", f".amdhsa_next_free_vgpr {vgprs}", ".amdhsa_accum_offset 64"
    start = f".type {name},@function", f"{name}:", "v_lshlrev_b32 v1, 2, v0"
    return "\n".join([*start, *loop, "s_endpgm", f".amdhsa_kernel {name}", *sizes, ".end_amdhsa_kernel", ""])


def kernel(*body, **options):
    return acoviz.parse(text_of(*body, **options), "gfx942", workgroup_size=256)


def tile(count):
    return LOAD, WAIT, *(MFMA.format(4 * (n % 8), 4 * (n % 8) + 3) for n in range(count))


def test_the_rate_is_the_hot_loops_arithmetic_over_its_cycles():
    ranking = acoviz.stalls(kernel(*tile(8)))
    (loop,) = ranking.loops
    assert loop is ranking.hot_loop and loop.flops == 8 * FLOPS
    assert ranking.rate == pytest.approx(ranking.resources.waves * loop.flops / loop.cycles)
    assert "Hot loop" in repr(ranking)


def test_more_work_for_each_load_is_faster_though_the_wave_takes_longer():
    small, large = kernel(*tile(2)), kernel(*tile(16))
    result = acoviz.compare(small, large, stalls=True)
    assert result.after.cycles > result.before.cycles and result.verdict.endswith("faster")
    assert acoviz.compare(small, kernel("s_nop 0", *tile(2)), stalls=True).verdict.endswith("too close to call")


def test_enough_waves_keep_the_matrix_unit_busy():
    loop = acoviz.stalls(kernel(*tile(200))).hot_loop
    assert loop.busy > 0.9 and loop.bound == "issue"
    assert acoviz.stalls(kernel(*tile(1), vgprs=512)).hot_loop.bound == "latency"


def test_trips_come_from_the_code_or_from_the_caller():
    assert acoviz.stalls(kernel(*tile(2), trips=12)).hot_loop.trips == pytest.approx(12)
    unknown = acoviz.stalls(kernel(*tile(2)))
    assert unknown.hot_loop.trips > 30
    named = acoviz.stalls(kernel(*tile(2)), trips={6: 5})
    assert named.hot_loop.trips == pytest.approx(5)
    with pytest.raises(acoviz.AcovizError, match="line 3"):
        acoviz.stalls(kernel(*tile(2)), trips={3: 5})


@pytest.mark.parametrize(("stride", "factor"), [(4, None), (8, 2), (128, 32), (132, None)])
def test_bank_conflicts_follow_the_lanes_addresses(stride, factor):
    program = kernel(
        f"v_mul_u32_u24 v2, {stride}, v0", "ds_read_b32 v4, v2", "s_waitcnt lgkmcnt(0)", *tile(1)[2:], lds=40000
    )
    assert list(acoviz.stalls(program).bank_conflicts.values()) == ([factor] if factor else [])


def test_a_kernel_that_cannot_launch_says_so_first():
    ranking = acoviz.stalls(kernel(*tile(2), lds=70_000))
    assert not ranking.resources.fits and "cannot be launched" in repr(ranking)


def test_each_kernel_of_a_file_has_its_own_lds(tmp_path):
    (tmp_path / "two.s").write_text(text_of(*tile(1), name="a", lds=1024) + text_of(*tile(1), name="b", lds=4096))
    assert [each.lds_size for each in acoviz.load_all(tmp_path / "two.s", target="gfx942")] == [1024, 4096]


def test_a_stage_is_not_advised_without_registers_for_it():
    advice = acoviz.stalls(kernel(*tile(8), vgprs=512)).advice()
    assert "stage" not in {each.remedy for each in advice}


def test_rank_puts_the_fastest_first_and_saves(tmp_path):
    board = acoviz.rank({"small": kernel(*tile(2)), "large": kernel(*tile(16)), "huge": kernel(*tile(32), lds=70_000)})
    assert list(board) == ["large", "small", "huge"]
    assert "large" in board._repr_html_()
    board.save(tmp_path / "rank.json")
    stored = json.loads((tmp_path / "rank.json").read_text())
    assert (stored["format"], stored["version"], len(stored["rows"])) == ("acoviz-rank", 1, 3)


def test_the_command_line_takes_trips_and_gives_a_diff():
    text = text_of(*["v_mul_f32 v9, v9, v9"] * 40, *tile(1), vgprs=512)
    result = CliRunner().invoke(main, ["stalls", "-", "-t", "gfx942", "--trips", "10", "--diff"], input=text)
    assert result.exit_code == 0 and f"+{LOAD}" in result.stdout and f"-{LOAD}" in result.stdout
