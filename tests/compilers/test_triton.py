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
