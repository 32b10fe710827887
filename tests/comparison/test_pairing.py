"""Which program of one side is set against which of the other."""

from dataclasses import replace

import pytest

import acoviz
from tests.comparison.files import command, kernels


def version(example, name, *, new=False, source_hash=""):
    """A shader as a log names it. Its new version is the same source, compiled for the next generation."""
    program = acoviz.example(example, "gfx1150" if new else "gfx1100", stage="final")
    return replace(program, name=name, source_hash=source_hash)


def partners(old, new, **keywords):
    report = acoviz.compare(old, new, check=False, **keywords)
    return report, {each.name: each.paired_by for each in report.affected}


def test_the_hash_counts_before_the_name_and_the_code():
    old = [version("matmul", "compute", source_hash="a"), version("reduce", "compute#2", source_hash="b")]
    new = [version("matmul", "compute", source_hash="b"), version("reduce", "compute#2", source_hash="a")]
    _, found = partners(old, new)
    assert found == {"compute -> compute#2": "source hash", "compute#2 -> compute": "source hash"}


def test_the_name_counts_before_the_code():
    old, new = [version("matmul", "a"), version("reduce", "b")], [version("matmul", "b"), version("reduce", "a")]
    assert partners(old, new)[1] == {"a": "name", "b": "name"}


def test_an_extra_shader_in_a_log_without_hashes_shifts_nothing():
    old = [version("matmul", "compute"), version("reduce", "compute#2")]
    new = [
        version(example, name, new=True)
        for example, name in (("histogram", "compute"), ("matmul", "compute#2"), ("reduce", "compute#3"))
    ]
    report, found = partners(old, new)
    assert found == {"compute -> compute#2": "likeness", "compute#2 -> compute#3": "likeness"}
    assert (report.only_before, report.only_after) == ((), ("compute",))
    assert "Paired: 2 by likeness.\n" in repr(report)
    assert "This compares gfx1100 with gfx1150." in repr(report)
    assert partners(old, new, name="compute#2")[1] == {"compute#2 -> compute#3": "likeness"}


def test_a_renamed_kernel_is_found_and_unrelated_ones_stay_apart():
    old = [version("matmul", "gemm"), version("histogram", "count")]
    new = [version("skinning", "skin"), version("matmul", "gemm_v2", new=True)]
    report, found = partners(old, new)
    assert (found, report.only_before, report.only_after) == ({"gemm -> gemm_v2": "likeness"}, ("count",), ("skin",))


def test_two_single_programs_are_compared_whatever_their_names(tmp_path):
    done = command(kernels(tmp_path / "a.s", one="v_nop"), kernels(tmp_path / "b.s", other="v_nop\nv_nop"))
    assert done.stdout.startswith("Totals from 1 (100.00% of 1) affected shaders:\nInstrs: 2 -> 3 ")
    assert "Paired: 1 by being the only ones." in done.stdout


def test_sides_with_nothing_in_common_are_not_called_equal(tmp_path):
    old = kernels(tmp_path / "a.s", a="v_nop", b="v_nop")
    assert command(old, kernels(tmp_path / "b.s", c="v_nop")).stdout.startswith("Warning: Nothing was compared: no ")


def test_a_name_picks_one_pair(tmp_path):
    old = kernels(tmp_path / "a.s", one="v_nop", two="v_nop", gone="v_nop")
    new = kernels(tmp_path / "b.s", one="v_nop\nv_nop", two="v_nop\nv_nop\nv_nop")
    said = command(old, new, "--name", "two").stdout
    assert said.startswith("Totals from 1 (100.00% of 1) affected shaders:\nInstrs: 2 -> 4 ")
    assert "gone" not in said
    refused = command(old, new, "--name", "three")
    assert (refused.exit_code, "The names: one, two, gone" in refused.stderr) == (2, True)


def test_a_name_picks_one_program_for_two_pipelines():
    report = acoviz.compare(acoviz.examples(), [], ["insert_waitcnt"], name="saxpy")
    assert (report.count, [each.name for each in report.affected]) == (1, ["saxpy"])


def test_traces_stand_for_their_results():
    old, new = ([acoviz.run(each, *passes) for each in acoviz.examples()[:2]] for passes in (["insert_waitcnt"], []))
    assert acoviz.compare(old, new) == acoviz.compare([each.result for each in old], [each.result for each in new])


@pytest.mark.parametrize("pipeline", ["insert_waitcnt", ["insert_waitcnt"], acoviz.Pipeline()])
def test_one_pipeline_is_not_taken_for_a_file(pipeline):
    with pytest.raises(acoviz.AcovizError, match="needs a second pipeline"):
        acoviz.compare(acoviz.examples(), pipeline)
