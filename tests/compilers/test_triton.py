import runpy

import pytest

import acoviz
from acoviz.compilers import CompileError, running
from tests.compilers.tools import TRITON, errors, names, needs_triton

pytestmark = needs_triton
SIGNATURE = "*fp32:16, fp32"


@pytest.fixture
def scale(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "scale.py").write_text(TRITON)
    return runpy.run_path(str(tmp_path / "scale.py"), run_name="__main__")["scale"]


@pytest.mark.parametrize(("target", "wave_size"), [("gfx942", 64), ("gfx1250", 32)])
def test_a_function_is_compiled_for_a_target(scale, target, wave_size):
    (program,) = acoviz.compile(
        scale, target=target, signature=SIGNATURE, constants={"BLOCK": 8 * wave_size}, options={"num_warps": 2}
    )
    (load,) = [each for each in program.instructions if each.name == "buffer_load_dwordx4"]
    assert (program.name, program.wave_size, program.workgroup_size) == ("scale", wave_size, 2 * wave_size)
    assert program.source_texts[load.source.file].split("\n")[load.source.line - 1].endswith("tl.load(x + places)")
    assert not errors(program)


def test_a_compiled_kernel_stands_for_its_program(scale):
    import triton
    from triton.backends.compiler import GPUTarget

    types = {"x": "*fp32", "factor": "fp32", "BLOCK": "constexpr"}
    kernel = triton.compile(triton.compiler.ASTSource(scale, types, {"BLOCK": 256}), GPUTarget("hip", "gfx1100", 32))
    (program,) = acoviz.compile(kernel)
    assert names(acoviz.check(kernel).program) == names(acoviz.fix(kernel).result) == names(program)
    assert acoviz.stats(kernel)["Instructions"] == acoviz.stats([kernel])[0]["Instructions"] == len(names(program))
    assert acoviz.run(acoviz.strip(kernel)).inserted
    assert names(acoviz.run(kernel, "insert_waitcnt").program) == names(program)
    assert acoviz.stalls(kernel)[0].operations
    assert acoviz.compare(kernel, kernel).count == acoviz.compare([kernel], [], ["insert_waitcnt"]).count == 1
    assert acoviz.explore(kernel)


def test_an_error_has_the_line_in_the_file(scale):
    with pytest.raises(CompileError, match="power of 2") as caught:
        acoviz.compile(scale, target="gfx942", signature={"x": "*fp32", "factor": "fp32"}, constants={"BLOCK": 100})
    assert (caught.value.line, "tl.arange" in caught.value.text) == (7, True)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"constants": {"BLOCK": 64}}, "a type for each of x, factor"),
        ({"signature": SIGNATURE}, "constants are: BLOCK"),
        ({"signature": SIGNATURE, "constants": {"BLOCK": 64}, "options": "-O3"}, "dictionary"),
        ({"signature": SIGNATURE, "constants": {"BLOCK": 64}, "target": "gfx803"}, "cannot compile for gfx803"),
    ],
)
def test_what_does_not_fit_is_named(scale, given, message):
    with pytest.raises(CompileError, match=message):
        acoviz.compile(scale, **{"target": "gfx942", **given})


def test_the_time_limit_holds(scale, monkeypatch):
    monkeypatch.setattr(running, "SECONDS", 0)
    with pytest.raises(CompileError, match="did not finish"):
        acoviz.compile(scale, target="gfx942", signature=SIGNATURE, constants={"BLOCK": 64})


def test_a_large_array_is_read_without_a_buffer(scale):
    (program,) = acoviz.compile(scale, target="gfx942", signature="*fp32:16:large, fp32", constants={"BLOCK": 1024})
    assert "global_load_dwordx4" in names(program)


def test_an_autotuned_kernel_gives_a_program_for_each_configuration(scale):
    import triton

    configurations = [triton.Config({"BLOCK": 512}, num_warps=2), triton.Config({"BLOCK": 2048}, num_warps=8)]
    programs = acoviz.compile(triton.autotune(configurations, key=[])(scale), target="gfx942", signature=SIGNATURE)
    assert [each.workgroup_size for each in programs] == [128, 512]
    assert sorted("BLOCK=512" in name for name in acoviz.rank(programs)) == [False, True]


def test_a_misspelt_option_is_refused(scale):
    with pytest.raises(CompileError, match="Did you mean num_warps"):
        acoviz.compile(scale, target="gfx942", signature=SIGNATURE, constants={"BLOCK": 64}, options={"num_warp": 2})


GLUON = """\
from triton.experimental import gluon
from triton.experimental.gluon import language as gl


@gluon.jit
def copy(x, y):
    places = gl.arange(0, 256, layout=gl.BlockedLayout([1], [64], [4], [0]))
    gl.store(y + places, gl.load(x + places))
"""


def test_a_gluon_function_is_compiled(scale, tmp_path):
    (tmp_path / "copy_gluon.py").write_text(GLUON)
    function = runpy.run_path(str(tmp_path / "copy_gluon.py"), run_name="__main__")["copy"]
    (program,) = acoviz.compile(function, target="gfx942", signature="*fp32, *fp32")
    assert "global_load_dword" in names(program)
