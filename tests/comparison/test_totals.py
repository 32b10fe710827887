import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

import acoviz
from acoviz.cli import main
from acoviz.comparison import Comparison, Shader
from tests.comparison.files import kernels

WAITS, DELAYS = ["insert_waitcnt"], ["insert_waitcnt", "insert_delay_alu"]


def shader(name="a", **figures):
    return Shader(name, "", figures, None)


def test_the_report_is_mesas():
    affected = [shader(Instrs=(195326, 194744), Latency=(65427923 - 100, 65427543 - 101), VGPRs=(8, 8))]
    affected += [shader(Latency=(100, 101))] + [shader()] * 553
    assert str(Comparison(135946, tuple(affected))) == (
        "Totals from 555 (0.41% of 135946) affected shaders:\n"
        "Instrs: 195326 -> 194744 (-0.30%)\n"
        "Latency: 65427923 -> 65427543 (-0.00%); split: -0.00%, +0.00%"
    )


def test_a_split_starts_with_the_improvement():
    report = Comparison(2, (shader(MaxWaves=(10, 12)), shader(MaxWaves=(10, 8))))
    assert str(report).endswith("MaxWaves: 20 -> 20 (+0.00%); split: +10.00%, -10.00%")


def test_totals_cover_affected_shaders_only():
    idle = acoviz.parse("s_endpgm", target="gfx1100")
    programs = [idle, *acoviz.examples()]
    report = acoviz.compare(programs, WAITS, DELAYS)
    traces = [acoviz.run(program, *DELAYS) for program in programs]
    added = [sum(each.name == "s_delay_alu" for each in trace.inserted) for trace in traces]
    after = sum(len(trace.result.instructions) for trace, count in zip(traces, added, strict=True) if count)
    assert (report.count, len(report.affected)) == (len(programs), len(added) - added.count(0))
    assert report.totals["Instrs"][1:3] == (after - sum(added), after)
    assert "s_delay_alu" in repr(report.diff())


def test_every_form_of_pipeline_means_the_same():
    programs = acoviz.examples()[:2]
    forms = WAITS, WAITS[0], acoviz.Pipeline(*WAITS), lambda program: acoviz.run(program, *WAITS)
    reports = [acoviz.compare(programs, [], form) for form in forms]
    assert reports[0].affected
    assert all(report == reports[0] for report in reports)


def test_no_change_is_one_line():
    assert str(acoviz.compare(acoviz.examples()[:2], WAITS, WAITS)) == "Totals from 0 (0.00% of 2) affected shaders:"


@pytest.mark.parametrize(
    ("after", "message"), [(["insert_waits"], "no pass"), (len, "TypeError"), (str, "gave str"), (3, "not a pipeline")]
)
def test_a_pipeline_that_never_works_is_an_error(after, message):
    with pytest.raises(acoviz.AcovizError, match=message):
        acoviz.compare(acoviz.examples()[:2], WAITS, after)


def test_a_program_that_fails_is_reported_and_left_out():
    report = acoviz.compare([acoviz.example("matmul", "gfx900"), acoviz.example("matmul")], WAITS, DELAYS)
    assert (report.count, len(report.errors)) == (1, 1)
    assert "Left out: insert_delay_alu cannot run on gfx900" in repr(report)


def test_of_a_stream_only_the_most_affected_are_held():
    def stream():
        for extra in range(60):
            yield acoviz.parse("v_mov_b32 v0, 0\nv_mov_b32 v1, v0\n" + "s_nop 0\n" * (60 - extra), target="gfx1100")

    report = acoviz.compare(stream(), [], ["insert_delay_alu"])
    assert [each.programs is not None for each in report.most_affected] == [True] * 50 + [False] * 10


def test_names_stay_text():
    name = "=1+<b>$x$</b>"
    report = acoviz.compare([replace(acoviz.example("matmul"), name=name)], WAITS, DELAYS)
    html = report._repr_html_()
    assert "<details>" in html
    assert "&lt;b&gt;" in html
    assert "<b>$x" not in html
    assert f",'{name}," in report.to_csv()
    assert report.to_dataframe()["name"][0] == name


def test_the_plot_has_a_line_for_each_row():
    report = acoviz.compare(acoviz.examples(), WAITS, DELAYS)
    assert [line.split(":")[0] for line in repr(report.plot()).split("\n")[1:]] == list(report.totals)
    assert report.plot().png().startswith(b"\x89PNG")


def test_files_are_matched_by_name(tmp_path):
    old = kernels(tmp_path / "old.s", same="v_nop", grows="v_nop", gone="v_nop", renumbered="v_mov_b32 v0, v1")
    new = kernels(tmp_path / "new.s", added="v_nop", grows="v_nop\nv_nop", renumbered="v_mov_b32 v1, v0", same="v_nop")
    result = CliRunner().invoke(main, ["compare", old, new])
    assert result.exit_code == 0
    assert result.stdout.startswith("Totals from 2 (66.67% of 3) affected shaders:\nInstrs: 4 -> 5 (+25.00%)\n")
    assert result.stdout.endswith("\nOnly before: gone\nOnly after: added\n")
    assert "grows: Instrs 2 -> 3" in CliRunner().invoke(main, ["compare", old, new, "--diff"]).stdout


def test_folders_are_matched_by_path_and_a_bad_file_is_reported(tmp_path):
    for side, body in ("old", "v_nop"), ("new", "v_nop\nv_nop"):
        kernels(tmp_path / side / "b.s", main=body)
    kernels(tmp_path / "old" / "a.s", main="v_nop\nv_nop")
    (tmp_path / "new" / "notes.txt").write_text("Nothing to see here.")
    result = CliRunner().invoke(main, ["compare", str(tmp_path / "old"), str(tmp_path / "new"), "--format", "json"])
    report = json.loads(result.stdout)
    assert result.exit_code == 2
    assert "notes.txt" in result.stderr
    assert (report["format"], report["version"], report["only_before"]) == ("acoviz-compare", 1, ["a.s: main"])
    assert [(row["name"], row["Instrs before"], row["Instrs after"]) for row in report["rows"]] == [("b.s: main", 2, 3)]


def test_a_log_equals_itself():
    report = acoviz.compare(acoviz.example_log(), acoviz.example_log(), target="gfx1100")
    assert repr(report) == "Totals from 0 (0.00% of 3) affected shaders:\n\nPaired: 3 by source hash."


def test_the_stats_command_goes_on_after_a_bad_file(tmp_path):
    good, output = kernels(tmp_path / "good.s", one="v_nop", two="v_nop\nv_nop"), tmp_path / "out.csv"
    result = CliRunner().invoke(main, ["stats", str(tmp_path / "missing.s"), good, "-o", str(output)])
    assert result.exit_code == 2
    assert "missing.s" in result.stderr
    rows = [line.split(",")[1:4] for line in output.read_text().splitlines()]
    assert rows == [["name", "target", "Instructions"], ["one", "gfx900", "2"], ["two", "gfx900", "3"]]


def test_the_stats_command_reads_standard_input():
    result = CliRunner().invoke(main, ["stats", "-t", "navi31", "-"], input="v_nop\ns_endpgm\n")
    assert (result.exit_code, result.stdout.split("\n")[2].split()[:2]) == (0, ["Instructions", "2"])


def test_a_diff_does_not_mark_temporaries_that_were_only_renumbered():
    text = "v1: %{0}:v[0] = v_mov_b32 0\nv1: %{1}:v[1] = {2} %{0}:v[0]"
    old, new = (
        acoviz.parse(text.format(*each), target="gfx900") for each in ((1, 2, "v_not_b32"), (8, 9, "v_mov_b32"))
    )
    rows = acoviz.compare([old], [new]).diff().rows
    assert [(left.kind, right.kind) for left, right in rows] == [("", ""), ("removed", "added")]
