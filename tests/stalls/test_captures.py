"""Reading thread traces, and the measured ranking."""

import csv
import json

import pytest

import acoviz
from acoviz.syntax.traces.folders import is_capture
from tests.stalls.captures import COLUMNS, HEADER, LOOP, table, write_csv, write_folder


def load(path, target="gfx950", **options):
    return acoviz.load(path, target=target, **options)


FORMS = {
    "folder": write_folder,
    "the folder above": lambda place: write_folder(place).parent,
    "code.json": lambda place: write_folder(place) / "code.json",
    "csv": lambda place: write_csv(place / "stats.csv"),
    "quoted csv": lambda place: write_csv(place / "s.csv", columns=[*map(str.lower, COLUMNS)], quoting=csv.QUOTE_ALL),
    "csv with a padded header": lambda place: write_csv(place / "s.csv", columns=[f"\t{name}\t" for name in COLUMNS]),
    "csv with semicolons": lambda place: write_csv(place / "stats.csv", delimiter=";"),
    "csv with tabs": lambda place: write_csv(place / "stats.csv", delimiter="\t", quoting=csv.QUOTE_ALL),
    "code.json in the order of first execution": lambda place: reordered(write_folder(place) / "code.json"),
    "csv from a spreadsheet": lambda place: saved_again(write_csv(place / "stats.csv")),
}


def reordered(path):
    content = json.loads(path.read_text())
    code = content["code"]
    path.write_text(json.dumps(content | {"code": [*code[:3], *code[6:], *code[3:6]]}))
    return path


def saved_again(path):
    rows = [
        [f"{cell}.0" if cell.isdecimal() else cell for cell in row] for row in csv.reader(path.read_text().splitlines())
    ]
    with path.open("w", newline="") as file:
        file.write("sep=;\r\n")
        csv.writer(file, delimiter=";").writerows([*map(reversed, rows), ["  "], [""] * len(COLUMNS)])
    return path


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_program_and_costs(form, tmp_path):
    program = load(FORMS[form](tmp_path))
    assert (program.name, len(program.instructions), len(program.flow.loops)) == ("sum", 8, 1)
    ranking = acoviz.stalls(program)
    first, second = ranking
    assert (first.line, first.cycles, first.executions, first.measured) == (7, 500, 6, True)
    assert (ranking.traced_waves, ranking.cycles, first.share, second.share) == (2, 2000, 0.75, 0.1)
    assert (first.decider.line, first.between, str(first.source)) == (6, 0, "/src/sum.hip:5")
    assert first.loop.trips == pytest.approx(3, abs=0.01)
    assert "a wave takes 2,000 cycles" in repr(ranking) and "~500" not in repr(ranking)
    assert not [finding for finding in acoviz.check(program).findings if finding.severity != "note"]


def test_the_program_prints_as_disassembly_that_reads_again(tmp_path):
    program = load(write_folder(tmp_path))
    again = acoviz.parse(str(program), "gfx950")
    assert again.instructions == program.instructions
    assert len(again.flow.loops) == 1


def test_several_kernels_in_one_table(tmp_path):
    idle = [("; other", 0, 0, 0, 0, 0), *((text, size, 0, 0, 0, line) for text, size, *_, line in LOOP[1:])]
    first, second = acoviz.load_all(write_csv(tmp_path / "stats.csv", LOOP + idle), target="gfx950")
    assert (first.name, second.name, second.instructions[0].line) == ("sum", "other", 12)
    ranking = acoviz.stalls(second)
    assert not ranking.measured
    assert "No traced wave ran this kernel." in ranking.notes


def test_an_inlined_instruction_has_the_users_line(tmp_path):
    code = table()
    headers = "/opt/rocm/lib/llvm/lib/clang/20/include/__clang_hip_math.h:4 -> /opt/rocm/include/hip/amd_detail/a.h:7"
    code[1][3] = f"{headers} -> C:/src/tile.h:9 -> /src/sum.hip:2"
    (path := tmp_path / "code.json").write_text(json.dumps({"code": code}))
    assert load(path).instructions[0].source == ("C:/src/tile.h", 9)


def test_the_header_may_be_a_list_with_more_columns(tmp_path):
    code = [[*row, 0, [0, 0]] for row in table()]
    header = [*HEADER.split(", "), "PC_Issued", "Stall_Reasons"]
    (path := tmp_path / "code.json").write_text(json.dumps({"code": code, "header": header}, indent=4))
    assert acoviz.stalls(load(path))[0].cycles == 500


def test_rows_that_the_profiler_left_out_are_a_gap(tmp_path):
    rows = [LOOP[0], ("s_getpc_b64 s[4:5]", 24, 0, 0, 0, 1), *LOOP[1:]]
    program = load(write_csv(tmp_path / "stats.csv", rows))
    assert [each.is_gap for each in program.instructions[:3]] == [False, True, False]
    assert acoviz.stalls(program)[0].cycles == 500


def test_a_barrier_that_was_counted_twice_runs_as_often_as_its_block(tmp_path):
    rows = [*LOOP[:3], ("s_barrier", 4, 4, 600, 0, 2), *LOOP[3:]]
    row = acoviz.stalls(load(write_csv(tmp_path / "stats.csv", rows))).at(5)
    assert (row.kind, row.cycles, row.executions) == ("barrier", 300, 2)


@pytest.mark.parametrize(("target", "cycles"), [("gfx1030", 500 + 488 / 6), ("gfx1100", 500)])
def test_rdna2_books_a_stall_on_the_next_instruction(target, cycles, tmp_path):
    assert acoviz.stalls(load(write_csv(tmp_path / "stats.csv"), target))[0].cycles == cycles


def test_a_wait_without_a_record_is_not_called_free(tmp_path):
    rows = [*LOOP[:3], ("s_nop 0", 4, 0, 0, 0, 2), *LOOP[3:]]
    ranking = acoviz.stalls(load(write_csv(tmp_path / "stats.csv", rows)))
    assert ranking[-1].message == "The s_nop at line 5 has no record in the trace."
    assert list(ranking.rows())[-1]["cycles"] is None
    assert "The trace has no record of 1 of the 3 rows." in ranking.notes


def test_changed_code_is_no_longer_measured(tmp_path):
    program = load(write_folder(tmp_path))
    assert not acoviz.stalls(acoviz.strip(program)).measured
    assert not acoviz.stalls(program, estimate=True).measured
    with pytest.raises(acoviz.AcovizError, match="has counted the trips"):
        acoviz.stalls(program, trips=4)


DAMAGE = {
    "not valid JSON": ("code.json", lambda text: text[:200]),
    "is empty": ("code.json", lambda text: '{"code": null}'),
    "no list named": ("code.json", lambda text: '{"version": 1}'),
    "does not have the 10 columns": ("code.json", lambda text: text.replace(", 0, 488]", "]")),
    "latency is '-5'": ("code.json", lambda text: text.replace("3000", "-5")),
    "holds no code": ("se0_sm0_sl0_wv0.json", str),
    "trace is empty": ("stats.csv", lambda text: text.splitlines()[0]),
    "not valid CSV": ("stats.csv", lambda text: text[: text.index("v1, v0")]),
    "does not have the 8 columns": ("stats.csv", lambda text: text[: text.index(",3000")]),
    "no column 'latency'": ("stats.csv", lambda text: text.replace("Latency", "Time")),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_damage_is_named(message, tmp_path):
    name, damage = DAMAGE[message]
    write_csv((folder := write_folder(tmp_path)) / "stats.csv")
    (folder / name).write_text(damage((folder / name).read_text()))
    with pytest.raises(acoviz.AcovizError, match=message):
        load(folder / name)


def test_a_table_that_stops_early_says_so(tmp_path):
    assert any("may have been cut short" in note for note in load(write_csv(tmp_path / "stats.csv", LOOP[:7])).notes)
    assert not load(write_csv(tmp_path / "stats.csv")).notes


def test_folders_that_are_not_one_capture(tmp_path):
    assert not is_capture(tmp_path)
    folder = write_folder(tmp_path)
    write_folder(tmp_path, name="ui_output_agent_1_dispatch_2")
    with pytest.raises(acoviz.AcovizError, match="holds 2 thread traces"):
        load(tmp_path)
    assert is_capture(folder) and is_capture(folder / "code.json") and not is_capture(folder / "se0_sm0_sl0_wv0.json")
    (folder / "code.json").unlink()
    with pytest.raises(acoviz.AcovizError, match="has waves but no code"):
        load(folder)


@pytest.mark.parametrize("content", ['{"wave": {"begin": 0, "instr', '{"wave": {}}', "[]", None])
def test_a_wave_is_read_only_for_its_picture(content, tmp_path):
    folder = write_folder(tmp_path)
    stray = '{"wave": {"begin": 0, "instructions": [[0, 0, 0, 4, 99]]}}'
    (folder / "se0_sm0_sl0_wv0.json").write_text(content or stray)
    ranking = acoviz.stalls(load(folder))
    assert repr(ranking) and ranking.advice() and ranking.timeline(wave=1)
    with pytest.raises(acoviz.AcovizError, match=r"se0_sm0_sl0_wv0(.|\n)*damaged"):
        ranking.timeline()


def test_waves_are_counted_at_the_start_even_if_a_loop_is_not_seen(tmp_path):
    rows = [*LOOP[:7], ("s_setpc_b64 s[4:5]", 4, 6, 24, 0, 3), LOOP[-1]]
    assert acoviz.stalls(load(write_csv(tmp_path / "stats.csv", rows))).traced_waves == 2


def test_time_that_is_lost_outside_the_rows_is_mentioned(tmp_path):
    code = table()
    code[4][7:9] = 1024, 1000
    (path := tmp_path / "code.json").write_text(json.dumps({"code": code}))
    note = "For another 20% of the time, other instructions could not issue: longest the global_load_dword at line 6."
    assert note in acoviz.stalls(load(path)).notes
