"""GLSL and SPIR-V, through the installed glslang and RADV."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import acoviz
from acoviz.compilers import CompileError, radv, recompile, source_of
from acoviz.compilers.glsl import stage_of, to_spirv
from acoviz.compilers.running import Job
from acoviz.compilers.spirv import Binding, Slot, entry_points
from acoviz.ir.waits import count_waits
from acoviz.isa.targets import find_target
from tests.compilers.tools import GLSL, errors, names, needs_radv

TARGET = "gfx1010"
SHADERS = sorted((Path(acoviz.__file__).parent / "packaged" / "shaders").iterdir())
STAGE_NAMES = {".comp": "compute", ".frag": "fragment", ".vert": "vertex"}


def spirv(text, language):
    return to_spirv(Job(text, "test", language, find_target(TARGET)))


@pytest.fixture(scope="module")
def saxpy():
    return acoviz.compile(GLSL, "glsl", TARGET)[0]


@needs_radv
@pytest.mark.parametrize("path", SHADERS, ids=lambda path: path.name)
def test_each_example_compiles_to_one_clean_program(path):
    (program,) = acoviz.compile(path, target="gfx1030" if path.stem == "matmul" else TARGET)
    assert (program.name, program.source) == (STAGE_NAMES[path.suffix], path.read_text())
    assert count_waits(program)
    assert not errors(program)
    assert ("exp" in names(program)) == (path.suffix != ".comp")


@pytest.mark.parametrize("path", SHADERS, ids=lambda path: path.name)
def test_the_stage_is_told_from_the_text(path):
    assert f".{stage_of('// gl_Position, local_size_x' + chr(10) + path.read_text())}" == path.suffix


def test_a_stage_that_cannot_be_told_is_asked_for():
    assert stage_of("#pragma shader_stage(vertex)\nvoid main() {}") == "vert"
    with pytest.raises(CompileError, match="comp, vert, frag"):
        stage_of("void main() {}")


@needs_radv
def test_every_stage_is_kept_for_the_passes(saxpy, monkeypatch):
    monkeypatch.setenv("PATH", "")  # nothing is compiled again
    ssa, ra, hw = (acoviz.compile(saxpy, stage=stage)[0] for stage in ("ssa", "ra", "hw"))
    assert names(ssa).count("v_mul_f32") == 1
    assert "v_mul_f32" not in names(acoviz.run(ssa, "form_mad").result)
    assert names(acoviz.run(ra, "combine_dpp").result) == names(ra)
    assert count_waits(acoviz.strip(hw)) < count_waits(acoviz.run(acoviz.strip(hw)).result) == count_waits(hw)
    assert (hw.source, hw.workgroup_size) == (GLSL, 64)


@needs_radv
def test_the_header_names_mesa_and_says_when_it_differs(saxpy):
    assert saxpy.compilation.compiler.startswith("Mesa 2")
    assert saxpy.compilation.compiler in repr(saxpy)
    assert ("follow Mesa 26.2" in repr(saxpy)) != saxpy.compilation.compiler.startswith("Mesa 26.2.")


@needs_radv
@pytest.mark.parametrize("source", [GLSL, "layout(location = 0) out vec4 c;\nvoid main() { c = gl_FragCoord; }"])
def test_the_wave_size_can_be_chosen(source):
    sizes = [acoviz.compile(source, "glsl", TARGET, wave_size=size)[0].wave_size for size in (32, 64)]
    assert sizes == [32, 64]


@needs_radv
def test_an_edit_is_compiled_with_the_same_options():
    (program,) = acoviz.compile(GLSL.replace("3.0", "K"), "glsl", TARGET, options="-DK=3.0", wave_size=32)
    edited = recompile(program, source_of(program).replace("x[i]", "sqrt(x[i])"))
    assert ("v_sqrt_f32" in names(program), "v_sqrt_f32" in names(edited), edited.wave_size) == (False, True, 32)
    assert recompile(program, target="gfx900").wave_size == 64


@needs_radv
def test_an_error_has_the_users_line():
    with pytest.raises(CompileError, match="'z' : undeclared") as caught:
        acoviz.compile(GLSL.replace("* x[i]", "* z[i]"), "glsl", TARGET)
    assert (caught.value.file, caught.value.line) == ("source.glsl", 7)
    assert "z[i]" in caught.value.text
    with pytest.raises(CompileError, match="outside a block") as caught:
        acoviz.compile("uniform float k;\nvoid main() {}", "comp", TARGET)
    assert "entry point" not in str(caught.value)


@needs_radv
def test_includes_are_found_beside_the_file(tmp_path):
    (tmp_path / "k.h").write_text("const float K = 3.0;\n")
    text = GLSL.replace("460\n", '460\n#extension GL_GOOGLE_include_directive : require\n#include "k.h"\n')
    (tmp_path / "-a b;c.comp.glsl").write_text(text.replace("3.0", "K"), "utf-8-sig", newline="\r\n")
    assert "0x40400000" in str(acoviz.compile(tmp_path / "-a b;c.comp.glsl", target=TARGET)[0])


@needs_radv
def test_spirv_gives_the_code_of_its_glsl(tmp_path, saxpy):
    (tmp_path / "k.spv").write_bytes(spirv(GLSL, "comp"))
    (program,) = acoviz.compile(tmp_path / "k.spv", target=TARGET)
    assert program.instructions == saxpy.instructions
    assert source_of(program) is None


@needs_radv
def test_the_layout_is_read_from_the_spirv():
    text = """
        layout(set = 0, binding = 0) uniform U { float u; };
        layout(set = 0, binding = 3) buffer B { float b; };
        layout(set = 2, binding = 0) uniform sampler2D maps[3];
        layout(set = 2, binding = 1) uniform texture2D plain;
        layout(set = 2, binding = 2) uniform sampler how;
        layout(set = 2, binding = 3, r32f) uniform image2D image;
        layout(set = 2, binding = 4) uniform samplerBuffer texels;
        layout(set = 2, binding = 5, r32f) uniform imageBuffer written;
        layout(location = 1) in mat2x3 m;
        layout(location = 4) in uvec2 n;
        void main() {
            gl_Position = vec4(m[1], u + b + n.y) + textureLod(maps[2], m[0].xy, 0) + texelFetch(texels, 0)
                + textureLod(sampler2D(plain, how), vec2(u), 0) + imageLoad(image, ivec2(n)) + imageLoad(written, 0);
        }"""
    (entry,) = entry_points(spirv(text, "vert"), "")
    kinds = "SAMPLED_IMAGE", "SAMPLER", "STORAGE_IMAGE", "UNIFORM_TEXEL_BUFFER", "STORAGE_TEXEL_BUFFER"
    assert entry.bindings == [
        Binding(0, 0, "UNIFORM_BUFFER", 1),
        Binding(0, 3, "STORAGE_BUFFER", 1),
        Binding(2, 0, "COMBINED_IMAGE_SAMPLER", 3),
        *(Binding(2, number, kind, 1) for number, kind in enumerate(kinds, 1)),
    ]
    assert entry.inputs == [Slot(1, "SFLOAT", 3, 32), Slot(2, "SFLOAT", 3, 32), Slot(4, "UINT", 2, 32)]
    assert sum(name.startswith("image_") for name in names(acoviz.compile(text, "vert", TARGET)[0])) == 3


@needs_radv
def test_damaged_spirv_is_refused():
    module = spirv(GLSL, "comp")
    for damaged in module[:22], module[:200], module[:20] + bytes(80), b"text":
        with pytest.raises(CompileError, match=r"damaged|not SPIR-V"):
            acoviz.compile(damaged, "spirv", TARGET)


@needs_radv
def test_another_build_of_the_driver_can_be_named(tmp_path, saxpy):
    manifest = tmp_path / "icd.json"
    manifest.write_text(json.dumps({"ICD": {"library_path": radv.find_driver()}}))
    assert acoviz.compile(GLSL, "glsl", TARGET, compiler=manifest)[0].instructions == saxpy.instructions
    (tmp_path / "broken.so").write_text("no library")
    with pytest.raises(CompileError, match=r"cannot load the driver .*broken\.so"):
        acoviz.compile(GLSL, "glsl", TARGET, compiler=tmp_path / "broken.so")


@needs_radv
def test_a_chip_that_the_driver_lacks_names_the_package():
    unheard_of = replace(find_target(TARGET), name="gfx1019", aliases="")
    with pytest.raises(CompileError, match=r"(?s)cannot compile for gfx1019.*mesa-vulkan-drivers"):
        acoviz.compile(GLSL, "glsl", unheard_of)
    with pytest.raises(CompileError, match="RADV does not drive gfx942"):
        acoviz.compile(GLSL, "glsl", "gfx942")


@needs_radv
def test_a_missing_driver_names_the_package(monkeypatch):
    monkeypatch.setattr(radv, "_MANIFEST_FOLDERS", ())
    monkeypatch.delenv("XDG_DATA_DIRS", raising=False)
    with pytest.raises(CompileError, match="Install mesa-vulkan-drivers"):
        acoviz.compile(GLSL, "glsl", TARGET)


@needs_radv
def test_a_cell_may_start_with_the_version_of_es():
    (program,) = acoviz.compile("\n#version 310 es\nlayout(local_size_x = 64) in;\nvoid main() {}", "glsl", TARGET)
    assert program.workgroup_size == 64


@needs_radv
def test_a_typo_in_the_local_size_is_an_error_at_its_line():
    with pytest.raises(CompileError) as caught:
        acoviz.compile(GLSL.replace("local_size_x", "local_sise_x"), "glsl", TARGET)
    assert caught.value.line == 2
