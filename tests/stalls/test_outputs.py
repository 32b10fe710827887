"""The command, the exported tables, the pictures and the comparison."""

import csv
import io
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import acoviz
from acoviz.cli import main
from acoviz.costs import compare_stalls
from tests.stalls.captures import LOOP, write_csv, write_folder

TEXT = "v_mul_f32 v9, v9, v9\n" * 20 + "global_load_dword v1, v0, s[0:1]\ns_waitcnt vmcnt(0)\nv_mov_b32 v2, v1\n"
STORED = Path(__file__).with_name("acoviz-stalls-1.json")


def invoke(*arguments, text=None):
    return CliRunner().invoke(main, ["stalls", "--target", "gfx950", *map(str, arguments)], input=text)


def measured(place):
    return acoviz.stalls(acoviz.load(place, target="gfx950"))


def test_text_marks_estimates_and_gives_advice():
    result = invoke("-", "--advice", "--latency", "vector=1000", text=TEXT)
    assert result.exit_code == 0
    for words in ("estimated:", "21: global_load_dword", "vector set to 1000", "Move line 21 to directly above line 1"):
        assert words in " ".join(result.stdout.split())


def test_json_still_has_all_that_version_1_had(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv(Path("stats.csv"))
    now, stored = json.loads(invoke("stats.csv", "--format", "json").stdout), json.loads(STORED.read_text())
    assert (now["format"], now["version"]) == (stored["format"], stored["version"]) == ("acoviz-stalls", 1)
    assert all(old.items() <= new.items() for old, new in zip(stored["rows"], now["rows"], strict=True))
    assert stored["programs"][0].keys() <= now["programs"][0].keys()
    assert now["programs"][0]["by_source"] == {"/src/sum.hip:5": 1500, "/src/sum.hip:1": 200}


def test_csv_keeps_a_name_from_being_a_formula(tmp_path):
    path = write_csv(tmp_path / "stats.csv", [("; =1+1", 0, 0, 0, 0, 0), *LOOP[1:]])
    first, _ = csv.DictReader(io.StringIO(invoke(path, "--format", "csv").stdout))
    assert (first["name"], first["cycles"], first["decider_line"], first["counter"]) == ("'=1+1", "500.0", "6", "vmcnt")


def test_a_folder_and_its_picture(tmp_path):
    result = invoke(write_folder(tmp_path), "--picture", tmp_path / "wave.svg")
    assert result.exit_code == 0 and "measured on 2 waves" in result.stdout
    assert (tmp_path / "wave.svg").read_text().count("<path") > 20


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--latency", "vector"], "NAME=CYCLES"), (["--name", "x"], "no program named"), (["missing.s"], "cannot open")],
)
def test_bad_input_is_status_2(arguments, message):
    result = invoke("-", *arguments, text=TEXT)
    assert result.exit_code == 2 and message in result.stderr


def test_html_escapes_what_the_user_wrote(tmp_path):
    ranking = measured(write_csv(tmp_path / "stats.csv", [("; <b>&$x", 0, 0, 0, 0, 0), *LOOP[1:]]))
    for view in (ranking, ranking.timeline(), compare_stalls(ranking, ranking)):
        assert "&lt;b&gt;&amp;$x" in view._repr_html_() and "<b>" not in view._repr_html_()
    assert "<li>" in ranking.advice()._repr_html_()


def test_a_real_wave_shows_its_typical_trip(tmp_path):
    ranking = measured(write_folder(tmp_path))
    assert ranking.waves == ["se0_sm0_sl0_wv0", "se0_sm1_sl0_wv0"]
    title, stall, note, mean = repr(ranking.timeline()).splitlines()
    assert title == "sum · one loop trip of the wave se0_sm0_sl0_wv0, measured · 516 cycles, 96.9% stalled"
    assert stall == "cycle 628: line 7 stalls for 500 cycles, on the global_load_dword at line 6, issued at cycle 628"
    assert "does not record returns" in note
    assert mean == "Over all traced waves, line 7 takes 500 cycles on average."
    whole = repr(ranking.timeline(wave="se0_sm1_sl0_wv0", start=0))
    assert [f"stalls for {cycles} cycles" in whole for cycles in (200, 100, 500, 900)] == [True] * 4
    for options in ({"wave": 2}, {"wave": "x"}, {"start": 10**6}, {"end": "x"}):
        with pytest.raises(acoviz.AcovizError):
            ranking.timeline(**options)


def test_a_table_without_waves_draws_an_estimate_and_says_so(tmp_path):
    ranking = measured(write_csv(tmp_path / "stats.csv"))
    assert "this picture is an estimate" in repr(ranking.timeline())
    with pytest.raises(acoviz.AcovizError, match="no recorded waves"):
        ranking.timeline(wave=0)


def test_pictures_are_the_same_each_time_even_of_nothing():
    for text in (TEXT, "s_endpgm\n"):
        first, second = (acoviz.stalls(acoviz.parse(text, "gfx950")).timeline().svg() for _ in range(2))
        assert first == second


def test_two_captures_wait_by_wait(tmp_path):
    faster = [(*row[:3], 1200, *row[4:]) if row[3] == 3000 else row for row in LOOP]
    comparison = compare_stalls(
        measured(write_csv(tmp_path / "a.csv")), measured(write_csv(tmp_path / "b.csv", faster))
    )
    assert [(old.line, new.line, round(change)) for old, new, change in comparison.pairs] == [(7, 7, -900), (4, 4, 0)]
    assert "2,000 → 1,100 cycles (-45.0%)" in repr(comparison)
    exported = json.loads(comparison.to_json())
    assert (exported["format"], exported["version"]) == ("acoviz-stalls-compare", 1)
    assert (exported["rows"][0]["cycles_before"], exported["rows"][0]["cycles_after"]) == (500, 200)


def test_waits_are_matched_across_an_edit():
    extra = "ds_read_b32 v5, v0\ns_waitcnt lgkmcnt(0)\n"
    comparison = compare_stalls(acoviz.parse(TEXT, "gfx950"), acoviz.parse(extra + TEXT, "gfx950"))
    assert [(old and old.line, new.line) for old, new, _ in comparison.pairs] == [(None, 2), (22, 24)]


def test_a_measurement_is_never_set_against_an_estimate(tmp_path):
    program = acoviz.load(write_folder(tmp_path), target="gfx950")
    comparison = compare_stalls(program, acoviz.parse(str(program), "gfx950"))
    assert not comparison.measured and "both are estimated" in repr(comparison)
    assert not any(round(pair.change) for pair in comparison.pairs)


def test_a_real_wave_lights_the_decider_of_the_table(tmp_path):
    """The second load is from the first one's cache line, so it is back sooner."""
    second = ("s_load_dword s4, s[0:1], 0x8", 8, 2, 8, 0, 1)
    folder = write_folder(tmp_path, [*LOOP[:2], second, LOOP[2], LOOP[-1]])
    ran = [[0, 0, 0, 4, 1], [4, 0, 0, 4, 2], [8, 0, 0, 200, 3], [208, 0, 0, 4, 4]]
    (folder / "se0_sm0_sl0_wv0.json").write_text(json.dumps({"wave": {"begin": 0, "instructions": ran}}))
    ranking = measured(folder)
    assert ranking[0].decider.line == 3
    assert "on the s_load_dwordx2 at line 3" in repr(ranking.timeline())
