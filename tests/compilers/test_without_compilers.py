"""What holds on any machine. The compilers here are stand-ins."""

import sys
import time
from pathlib import Path

import pytest

import acoviz
from acoviz.compilers import CompileError, running
from acoviz.compilers.clang import find_clang
from acoviz.compilers.languages import find_language
from tests.compilers.tools import GLSL, HIP

posix = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in tools are shell scripts")


def stand_in(folder, name, version, body=""):
    script = f'#!/bin/sh\n[ "$1" = --version ] && echo "clang version {version}.0.1" && exit\n{body}\n'
    (folder / name).write_text(script)
    (folder / name).chmod(0o755)
    return folder / name


@pytest.mark.parametrize(("text", "language", "package"), [(GLSL, "glsl", "glslang-tools"), (HIP, "hip", "clang-22")])
def test_a_missing_compiler_names_its_package(monkeypatch, tmp_path, text, language, package):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(CompileError, match=f"Install {package}"):
        acoviz.compile(text, language, "gfx1030")


@posix
@pytest.mark.parametrize("rocm", [19, 20])
def test_hip_takes_hipcc_and_opencl_the_newest_clang(monkeypatch, tmp_path, rocm):
    for name, version in ("clang-9", 9), ("clang-20", 20), ("hipcc", rocm):
        stand_in(tmp_path, name, version)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert [Path(find_clang(language).path).name for language in ("hip", "opencl")] == ["hipcc", "clang-20"]


@posix
def test_a_compiler_that_hangs_is_stopped_with_its_children(monkeypatch, tmp_path):
    late = tmp_path / "late"
    hanging = stand_in(tmp_path, "clang", 22, f'(sleep 1; touch "{late}") &\nsleep 100')
    find_clang("hip", str(hanging))
    monkeypatch.setattr(running, "SECONDS", 0.1)
    with pytest.raises(CompileError, match="clang did not finish"):
        acoviz.compile(HIP, "hip", "gfx942", compiler=hanging)
    time.sleep(1.2)
    assert not late.exists()


@posix
def test_a_crash_is_reported_with_what_was_printed(tmp_path):
    crashing = stand_in(tmp_path, "clang", 22, "echo 'Stack dump' >&2; exit 139")
    with pytest.raises(CompileError, match=r"clang 22.0.1 failed\nStack dump"):
        acoviz.compile(HIP, "hip", "gfx942", compiler=crashing)


@posix
def test_of_hipccs_many_lines_the_one_on_the_chip_is_quoted(tmp_path):
    old = stand_in(tmp_path, "hipcc", 15, "printf 'warning: unused\\nerror: invalid target ID gfx942\\n' >&2; exit 1")
    with pytest.raises(CompileError, match="cannot compile for gfx942\nerror: invalid target ID gfx942\nUpdate ROCm"):
        acoviz.compile(HIP, "hip", "gfx942", compiler=old)


@pytest.mark.parametrize(
    ("name", "file", "language"),
    [
        *((None, "a.CL", "opencl"), (None, "a.frag.glsl", "frag"), (None, "a.frag.spv", "spirv")),
        *(("HIP", "a.cpp", "hip"), ("SPIR-V", "", "spirv"), ("cl", "", "opencl"), ("vertex", "", "vert")),
    ],
)
def test_languages(name, file, language):
    assert find_language(name, file) == language


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ((HIP,), {"target": "gfx942"}, "which language"),
        ((HIP, "rust", "gfx942"), {}, "no language 'rust'"),
        ((HIP, "hip"), {}, "Pass target="),
        ((HIP, "hip", "gfx942"), {"wave_size": 32}, "no wave32"),
        ((HIP, "hip", "gfx942"), {"options": {"O": 3}}, "compiler's arguments"),
        ((HIP, "hip", "gfx942"), {"options": '-DX="'}, "cannot read options"),
        ((HIP, "hip", "gfx942"), {"constants": {"N": 3}}, "for Triton"),
        ((HIP, "hip", "gfx942"), {"compiler": "/no/such/clang"}, "no compiler /no/such/clang"),
        ((HIP, "hip", "gfx942"), {"defsyms": ["N"]}, "cannot read defsyms"),
        ((Path("absent.spv"),), {"target": "gfx900"}, "cannot open"),
        ((3,), {}, "not int"),
        ((acoviz.parse("s_endpgm", "gfx900"),), {"stage": "ssa"}, "has no stage 'ssa'"),
    ],
)
def test_a_bad_request_is_named(arguments, keywords, message):
    with pytest.raises(acoviz.AcovizError, match=message):
        acoviz.compile(*arguments, **keywords)
