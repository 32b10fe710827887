import pytest

import acoviz
from acoviz.ir import Entry, Stage
from acoviz.syntax.loading import iter_programs

LOG = acoviz.example_log().read_text()


def read(tmp_path, text, **reading):
    (tmp_path / "radv.log").write_text(text)
    return acoviz.load_all(tmp_path / "radv.log", target="navi31", **reading)


def test_each_shader_is_read_at_its_last_stage(tmp_path):
    programs = read(tmp_path, LOG)
    assert [(p.name, p.shader_stage, p.stage, p.entry) for p in programs] == [
        ("compute", "COMPUTE_SHADER", Stage.ASM, Entry.KERNEL),
        ("fragment", "PIXEL_SHADER", Stage.ASM, Entry.KERNEL),
        ("vertex", "NEXT_GEN_GEOMETRY_SHADER", Stage.ASM, Entry.KERNEL),
    ]
    assert (programs[0].workgroup_size, programs[0].wave_size, programs[0].assumed) == (256, 64, set())


@pytest.mark.parametrize("stage", Stage)
def test_any_stage_has_the_lines_of_the_file(tmp_path, stage):
    lines = LOG.split("\n")
    programs = read(tmp_path, LOG, stage=stage.value)
    assert [program.stage for program in programs] == [stage] * 3
    for program in programs:
        assert str(program) in LOG
        assert all(each.text.partition("\n")[0] in lines[each.line - 1] for each in program.instructions)


def test_names_are_unique_and_other_output_is_passed_over(tmp_path):
    programs = read(tmp_path, f"vkcube: starting\n{LOG}frame 1 took 3 ms\n{LOG}")
    assert [program.name for program in programs][2:5] == ["vertex", "compute#2", "fragment#2"]


def test_a_stage_that_the_log_lacks_is_named(tmp_path):
    only = "Compute Shader\ndisasm:\nBB0:\n\ts_endpgm ; bfb00000\n"
    with pytest.raises(acoviz.AcovizError, match=r"holds no ACO IR in SSA form\nIt holds: asm"):
        read(tmp_path, only, stage="ssa")


def test_a_log_asks_for_its_target():
    with pytest.raises(acoviz.AcovizError, match="target="):
        acoviz.load_all(acoviz.example_log())


@pytest.mark.parametrize("mark", ["shader: MESA_SHADER_VERTEX", "After RA:", "\nVertex Shader as ESGS\n", "disasm:"])
@pytest.mark.parametrize("beyond", [40, 1501])
def test_a_log_that_is_cut_off_gives_its_whole_shaders(tmp_path, mark, beyond):
    start = LOG.rindex(mark) if "After" in mark or "disasm" in mark else LOG.index(mark)
    with pytest.warns(acoviz.AcovizWarning, match="radv.log: the log"):
        programs = read(tmp_path, LOG[: start + beyond])
    assert [(program.name, program.stage) for program in programs] == [("compute", "asm"), ("fragment", "asm")]


def test_the_only_shader_of_a_cut_log_is_read_at_an_earlier_stage(tmp_path):
    with pytest.warns(acoviz.AcovizWarning, match="read as ACO IR of hardware instructions"):
        (program,) = read(tmp_path, LOG[: LOG.index("disasm:") + 500])
    assert program.stage is Stage.HW


def test_the_only_print_of_a_cut_log_is_read_to_its_last_whole_line(tmp_path):
    text = "Compute Shader\ndisasm:\nBB0:\n\ts_barrier ; bfbd0000\n\tv_add_f32_e32 v0, v"
    with pytest.warns(acoviz.AcovizWarning, match="as far as it goes"):
        (program,) = read(tmp_path, text)
    assert [each.name for each in program.instructions] == ["s_barrier"]


def test_a_log_with_only_nir_says_what_to_do(tmp_path):
    with pytest.raises(acoviz.AcovizError, match=r"neither ACO's IR nor a disassembly\n.*RADV_DEBUG"):
        read(tmp_path, LOG[: LOG.index("After ")])


def test_programs_are_read_only_when_asked_for(tmp_path):
    (tmp_path / "radv.log").write_text(LOG.replace("exp mrt0", "exp what"))
    programs = iter_programs(tmp_path / "radv.log", target="gfx1100")
    assert next(programs).name == "compute"
    with pytest.raises(acoviz.AcovizError, match="an export starts with its target"):
        next(programs)
