"""GLSL to SPIR-V, with glslang."""

from __future__ import annotations

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from acoviz.compilers.languages import GLSL_STAGES
from acoviz.compilers.running import CompileError, Job, refusal, run

_ERROR = re.compile(
    r"^ERROR: (?:(?P<file>.*?):(?P<line>\d+): )?(?:'' : +)?(?!.*compilation terminated)(?P<message>.+)",
    re.MULTILINE,
)
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_VERSION_AFTER_BLANKS = re.compile(r"\A(\s*\n)([ \t]*#[ \t]*version.*)")
"""In OpenGL ES it must be on the first line. Moving it there leaves the other lines their numbers."""
_SIGNS_OF_STAGE = (
    ("comp", r"\blocal_size_|\bgl_(?:(?:Global|Local)Invocation|WorkGroup)"),
    ("vert", r"\bgl_(?:Position|VertexIndex|InstanceIndex)\b"),
    ("frag", r"\bgl_Frag|\bdiscard\b|\blocation\b[^;]*\bout\b|\bearly_fragment"),
    ("comp", r"\)\s*in\s*;|\bshared\b"),  # with a slip in `local_size_x`, which glslang can then point to
)
"""The first that fits counts."""


def stage_of(text: str, file: str = "") -> str:
    code = _COMMENT.sub("", text)
    if pragma := re.search(r"#\s*pragma\s+shader_stage\((comp|vert|frag)", code):
        return pragma[1]
    if stage := next((stage for stage, sign in _SIGNS_OF_STAGE if re.search(sign, code)), None):
        return stage
    hint = f"Name the stage, one of {', '.join(GLSL_STAGES)}: as the file's suffix, after %%glsl, or as language=."
    raise CompileError("cannot tell whether this is a compute, vertex or fragment shader", file=file, hint=hint)


def to_spirv(job: Job) -> bytes:
    if not isinstance(job.code, str):
        raise CompileError("this is binary data, not GLSL", file=job.file, hint="SPIR-V's language is spirv.")
    glslang = shutil.which("glslang") or shutil.which("glslangValidator")
    if glslang is None:
        hint = "Install glslang-tools (Debian, Ubuntu) or glslang (Fedora, Arch, conda-forge)."
        raise CompileError("GLSL needs glslang, which is not on PATH", file=job.file, hint=hint)
    stage = job.language if job.language in GLSL_STAGES else stage_of(job.code, job.file)
    defaults = [] if "--target-env" in job.options else ["--target-env", "vulkan1.3"]
    if not re.search(r"^\s*#\s*version\b", _COMMENT.sub("", job.code), re.MULTILINE):
        defaults += ["--glsl-version", "460"]
    with TemporaryDirectory(prefix="acoviz-") as folder:
        source, spirv = Path(folder, f"shader.{stage}"), Path(folder, "shader.spv")
        source.write_bytes(_VERSION_AFTER_BLANKS.sub(r"\2\1", job.code).encode(errors="replace"))
        # Resources without a binding or a location get one, so that a sketch in a cell need not number them.
        command = [glslang, "--auto-map-bindings", "--auto-map-locations", f"-I{Path(job.file).parent}", *defaults]
        done = run([*command, *job.options, "-o", str(spirv), str(source)], job.file)
        if done.status or not spirv.exists():
            messages = (done.text + done.messages).replace(str(source), job.file)
            # After any error it also misses the entry point.
            raise refusal(job, "glslang", re.split(r"ERROR: \d+ compilation errors", messages)[0], _ERROR)
        return spirv.read_bytes()
