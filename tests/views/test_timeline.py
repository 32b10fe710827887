"""The timeline of wait entries."""

from unittest.mock import patch

import pytest
from PIL import Image

import acoviz
from acoviz.ir.waits import counts_of
from acoviz.isa.targets import TYPICAL_TARGET
from acoviz.views.charts.sheet import FONT, Sheet
from acoviz.views.core.palette import COUNTER_COLOURS
from acoviz.views.core.selection import chosen_registers
from tests.views.samples import LOOP, TWO_LOADS, bars, traced

COUNTER_OF = {colour: counter for counter, colour in COUNTER_COLOURS.items()}


def test_a_bar_runs_from_the_load_to_its_wait_and_ages():
    chart = traced(TWO_LOADS).timeline()
    (first,), (second,) = bars(chart)["v1"], bars(chart)["v2"]
    assert (first.start, first.end, first.ending, first.consumer) == (0, 3, "wait", 4)
    assert first.numbers == [(0, 0), (1, 1)]
    assert (second.start, second.end, second.ending, second.consumer) == (1, 5, "wait", 6)
    assert [column.words for column in chart.columns if column.colour] == ["vmcnt(1)", "vmcnt(0)"]
    assert [depth.after for depth in chart.depths] == [[0, 1, 2, 2, 1, 1, 0, 0, 0]]
    assert "v1        load  line 1  vmcnt(0, 1)  the wait before line 4  line 4" in repr(chart)


def test_a_wait_of_the_input_ends_a_bar_too():
    text = TWO_LOADS.replace("v_mov_b32 v5, 0", "s_waitcnt vmcnt(0)")
    assert [(bar.end, bar.ending) for row in traced(text).timeline().rows for bar in row.bars] == [(2, "wait")] * 2


def test_a_load_that_crosses_the_back_edge_leaves_the_loop_and_comes_in_at_its_top():
    chart = traced(LOOP).timeline()
    carried, issued = bars(chart)["v1"]
    assert (carried.inherited, carried.ending) == (True, "wait")
    assert (issued.inherited, issued.ending) == (False, "open")
    assert "last round" in repr(chart)


def test_write_after_read_is_hatched_and_its_consumer_is_the_overwrite():
    chart = traced("exp param0 v0, v0, v0, v0\nv_add_f32 v1, v0, v0\nv_mov_b32 v0, 0").timeline(registers="v0")
    (bar,) = bars(chart)["v0"]
    assert bar.hatched and chart.columns[bar.consumer].line == "3"


def test_flat_has_a_row_for_each_counter():
    chart = traced("flat_load_dword v1, v[8:9]\nv_mov_b32 v2, v1").timeline()
    assert [(row.label, len(row.bars)) for row in chart.rows] == [("v1", 1), ("v1", 1)]
    assert len({row.bars[0].colour for row in chart.rows}) == 2


def test_a_reports_timeline_marks_the_missing_wait():
    text = TWO_LOADS.replace("v_mov_b32 v5, 0", "s_waitcnt vmcnt(1)")
    found = bars(acoviz.check(acoviz.parse(text, target="gfx900")).timeline())
    assert [(bar.end, bar.ending) for bar in found["v1"] + found["v2"]] == [(2, "wait"), (4, "missing")]


@pytest.mark.parametrize("target", TYPICAL_TARGET.values())
def test_every_bar_of_real_code_agrees_with_the_code(target):
    for program in acoviz.examples(target):
        trace = acoviz.run(program, "insert_waitcnt")
        code, chart = trace.result.instructions, trace.timeline(lines="all")
        for label, found in bars(chart).items():
            for bar in found:
                maker = code[bar.start]
                assert bar.inherited or (maker.writes | maker.reads) & chosen_registers(label), (program.name, label)
                assert bar.ending in ("wait", "open", "renewed"), (program.name, label)
                if bar.ending == "wait":
                    counter, wait = COUNTER_OF[bar.colour], code[bar.end]
                    count = (counts_of(wait, program.generation) or {counter: wait.modifiers.get("wait_exp")})[counter]
                    assert int(count) <= bar.numbers[-1][1], (program.name, label)


def test_a_window_shows_the_same_bars_as_the_whole():
    trace = acoviz.run(acoviz.example("matmul", "gfx1030"))
    part = trace.timeline(lines=(50, 66))
    inside = range(part.first, part.first + len(part.columns))

    def ends(chart):
        every = ((label, bar) for label, found in bars(chart).items() for bar in found)
        return {
            (label, bar.end, bar.numbers[-1][1]) for label, bar in every if bar.ending == "wait" and bar.end in inside
        }

    assert ends(part) == ends(trace.timeline()) != set()
    assert "Showing lines 50-66" in repr(part)


def test_filters():
    trace = acoviz.run(acoviz.example("saxpy"))
    assert list(bars(trace.timeline(counters="vm"))) == ["v1", "v2"]
    assert list(bars(trace.timeline(counters=["LGKMCNT"]))) == ["s[8:15]"]
    assert list(bars(trace.timeline(registers="s9, v[2:3]"))) == ["s[8:15]", "v2"]
    assert "None of what was chosen is pending" in repr(trace.timeline(registers="v99"))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"registers": "x1"}, "cannot read the register"),
        ({"counters": "km"}, "It has expcnt"),
        ({"lines": 999}, "no instruction"),
    ],
)
def test_bad_filters_are_named(options, words):
    with pytest.raises(acoviz.AcovizError, match=words):
        traced(TWO_LOADS).timeline(**options)


def test_a_trace_without_the_pass_names_it():
    with pytest.raises(acoviz.AcovizError, match="insert_waitcnt"):
        traced(TWO_LOADS, "gfx900", "insert_NOPs").timeline()


def test_it_saves_as_png_and_as_the_same_svg_each_time(tmp_path):
    for name in ("a.png", "a.svg", "b.svg"):
        traced(TWO_LOADS).timeline().save(tmp_path / name)
    assert Image.open(tmp_path / "a.png").width > 1000
    assert (tmp_path / "a.svg").read_text() == (tmp_path / "b.svg").read_text()
    with pytest.raises(acoviz.AcovizError, match=r"\.png or \.svg"):
        traced(TWO_LOADS).timeline().save(tmp_path / "a.gif")


def test_an_old_counters_name_covers_the_counters_that_it_was_split_into():
    trace = acoviz.run(acoviz.example("edges", "gfx1201"), "insert_waitcnt")

    def shown(counters):
        return {COUNTER_OF[bar.colour].name for row in trace.timeline(counters=counters).rows for bar in row.bars}

    assert shown("vm, lgkm") == {"KM", "SAMPLE"}
    assert shown("ds, load") == set()
    assert "Also pending here, and not chosen: expcnt, samplecnt, kmcnt" in repr(trace.timeline(counters="ds"))


def test_each_operation_that_holds_no_register_has_a_bar_of_its_own():
    loads = [f"buffer_load_dword v0, s[0:3], 0 offen offset:{offset} lds" for offset in (0, 1024)]
    text = "\n".join([*loads, "s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(0)"])
    ((label, found),) = bars(acoviz.check(acoviz.parse(text, target="gfx942")).timeline()).items()
    assert "LDS" in label
    assert [(bar.start, bar.end, bar.ending) for bar in found] == [(0, 2, "wait"), (1, 3, "wait")]


def test_short_blocks_and_waits_keep_their_names_and_no_text_is_tiny():
    chart = acoviz.run(acoviz.example("matmul", "gfx1030"), "insert_waitcnt").timeline(counters="vm")
    with patch.object(Sheet, "text", autospec=True) as text:
        chart.png()
    written = {call.args[3] for call in text.call_args_list}
    assert {*chart.blocks.values(), *(column.words for column in chart.columns if column.colour)} <= written
    assert FONT * chart.image.least_width / chart.image.width > 8.5
    assert f"min-width:{chart.image.least_width}px" in chart._repr_html_()


EXPERT = "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2"


def checked(*lines, target="gfx1250"):
    return acoviz.check(acoviz.parse("\n".join([".type k,@function", "k:", *lines, "s_endpgm"]), target=target))


@pytest.mark.parametrize(
    ("counter", "cause", "consumer"),
    [
        ("ASYNC", "global_load_async_to_lds_b32 v1, v[2:3], off", "ds_load_b32 v4, v1"),
        ("TENSOR", "tensor_load_to_lds s[0:3], s[4:11]", "ds_load_b32 v4, v1"),
        ("VA_VDST", "v_mov_b32 v1, 0", "ds_load_b32 v4, v1"),
        ("VA_VDST", "v_wmma_f32_16x16x32_f16 v[8:15], v[16:23], v[24:31], v[8:15]", "ds_load_b32 v16, v1"),
        ("VM_VSRC", "ds_load_b32 v4, v1", "v_mov_b32 v1, 0"),
    ],
)
def test_each_missing_wait_is_marked_on_the_bar_of_its_cause(counter, cause, consumer):
    report = checked(EXPERT, cause, consumer)
    chart = report.timeline()
    marked = [bar for row in chart.rows for bar in row.bars if bar.ending == "missing" or bar.doubted]
    assert [(COUNTER_OF[bar.colour].name, bar.start, (*bar.doubted, bar.end)[0]) for bar in marked] == [(counter, 1, 2)]
    assert [finding.line for finding in report.findings if finding.kind == "missing-wait"] == [5]
    assert "missing" in repr(chart)


def test_a_crowded_timeline_keeps_every_counter_and_the_fault():
    valu = [f"v_dual_mov_b32 v{10 + 4 * n}, 0 :: v_dual_mov_b32 v{13 + 4 * n}, 0" for n in range(50)]
    loads = ["global_load_async_to_lds_b32 v1, v[2:3], off", "global_load_b32 v250, v[2:3], off"]
    chart = checked(EXPERT, *loads, *valu, "v_mov_b32 v251, v250").timeline()
    assert "more rows" in repr(chart) and "v250" in bars(chart) and bars(chart)["v250"][0].ending == "missing"
    assert {COUNTER_OF[row.bars[0].colour].name for row in chart.rows} == {"VM", "ASYNC", "VA_VDST", "VM_VSRC"}
    assert list(dict.fromkeys(row.section for row in chart.rows)) == ["", "va_vdst", "vm_vsrc"]


def test_a_long_report_opens_at_its_first_fault():
    report = checked(*["v_mov_b32 v9, 0"] * 300, "ds_read_b32 v1, v0", "v_mov_b32 v2, v1", target="gfx900")
    assert [bar.ending for bar in bars(report.timeline())["v1"]] == ["missing"]


def test_a_counter_that_the_pass_does_not_know_is_not_called_idle():
    trace = acoviz.run(acoviz.example("saxpy", "gfx1201"))
    assert "Only `check` tracks va_vdst" in repr(trace.timeline(counters="va_vdst"))
