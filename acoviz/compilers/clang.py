"""HIP, OpenCL and LLVM IR to assembly with line tables."""

from __future__ import annotations

import re
import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from acoviz.compilers.running import CompileError, Job, Output, last_lines, refusal, run
from acoviz.syntax.tools import find_tool
from acoviz.wording import first_few, readable_name

INCLUDE = Path(__file__).with_name("include")
_ERROR = re.compile(
    r"^(?:error: )?(?:(?P<file>[^\n]+?):(?P<line>\d+):\d+: |[\w.+-]+: )?"
    r"(?:(?:fatal )?error: |in function .*?: )(?P<message>.+)",
    re.MULTILINE,
)
_UNKNOWN_CHIP = re.compile(
    r"^.*(?:invalid target ID|unsupported HIP gpu architecture|unknown target CPU|not a recognized processor"
    r"|No available targets).*",
    re.MULTILINE,
)
_INSTALL = "Install clang-22 (Debian, Ubuntu), clang (Fedora, Arch) or ROCm's hipcc."
_NEWER = 'Update ROCm, or name a newer clang, as in compiler="clang-22".'
_UNKNOWN_NAME = "undeclared|unknown type|no matching f"
_MAY_NEED_ROCM = re.compile(
    rf"(?m)(?:{_UNKNOWN_NAME})[^'\n]*'(?:__|hip|roc|\w*[aA]tomic|cooperative_)\w*'$|'(hip|roc)\S+' file not"
)
"""Not where clang goes on with "did you mean"."""
_NEEDS_PLAIN_VECTORS = re.compile("non-trivial|trivially copyable|implicitly deleted|constant expression|dynamic init")
_LACKS_A_NAME = re.compile(rf"{_UNKNOWN_NAME}|namespace 'std'|undefined template|__device__ func")
_NO_ROCM = "If that name is one of ROCm's, install ROCm: without it, acoviz supplies only the common ones."
_DEFINES_ITS_OWN = re.compile(r"__attribute__\(\(global|#\s*define\s+__global__")
_CALLED = re.compile(r"([\w.$]+)@(?:gotpc)?rel32@lo")


class Clang(NamedTuple):
    path: str
    version: tuple[int, ...]

    @property
    def is_hipcc(self) -> bool:
        return Path(self.path).name.startswith("hipcc")

    def __str__(self) -> str:
        name = f"clang {'.'.join(map(str, self.version))}"
        return f"hipcc ({name})" if self.is_hipcc else name


def find_clang(language: str, named: str = "", file: str = "") -> Clang:
    """For HIP, hipcc, since it makes the code that will run. Otherwise the newest clang on PATH."""
    if named:
        if not (path := shutil.which(named)):
            raise CompileError(f"there is no compiler {named}", file=file)
    elif not (path := (language == "hip" and find_tool("hipcc")) or find_tool("clang")):
        raise CompileError("this needs clang, which is not on PATH", file=file, hint=_INSTALL)
    if not _version(path):
        raise CompileError(f"{path} is neither clang nor hipcc", file=file, hint=_INSTALL)
    return Clang(path, _version(path))


@cache
def _version(path: str) -> tuple[int, ...]:
    found = re.search(r"clang version (\d+(?:\.\d+)*)", run([path, "--version"], "").text)
    return tuple(map(int, found[1].split("."))) if found else ()


def compile_with_clang(job: Job) -> Output:
    clang = find_clang(job.language, job.tool, job.file)
    has_rocm = clang.is_hipcc or any(option.startswith("--rocm-") for option in job.options)
    with TemporaryDirectory(prefix="acoviz-") as folder:
        source, assembly = Path(folder, "source"), Path(folder, "output.s")
        source.write_bytes(_as_file(job, has_rocm=has_rocm))
        command = [clang.path, *arguments(job, has_rocm=has_rocm), *job.options, str(source), "-o", str(assembly)]
        done = run(command, job.file)
        # One unknown name can hide the next, so this may take several rounds.
        while done.status and not has_rocm and (more := sorted(_stand_ins(done.messages, job) - set(command))):
            command += more
            done = run(command, job.file)
        messages = done.messages.replace(str(source), job.file)
        if unknown := _UNKNOWN_CHIP.search(messages):
            hint = f"{last_lines(unknown[0])}\n{_NEWER if clang.is_hipcc else _INSTALL}"
            raise CompileError(f"{clang} cannot compile for {job.target}", file=job.file, hint=hint)
        if done.status or not assembly.exists():
            lacking = not has_rocm and _MAY_NEED_ROCM.search(messages)
            raise refusal(job, str(clang), messages, _ERROR, _NO_ROCM if lacking else "")
        text = assembly.read_text("utf-8", errors="replace")
    # The name of the temporary file would make each run's output differ.
    text = text.replace(f'"{folder}"', '"."').replace(f"{folder}/", "")
    if not re.search(r"^\s*\.type\s.*@function", text, re.MULTILINE):
        hint = "A kernel is `__global__` in HIP and `kernel` in OpenCL. A template needs an instance."
        raise CompileError("the source has no code for the GPU", file=job.file, hint=hint)
    return Output(text, str(clang), _caveat(text))


def _stand_ins(messages: str, job: Job) -> set[str]:
    """Options that declare what ROCm's header would have.

    HIP's host API has hundreds of names, and the code that uses them is thrown away. Any declaration will do.
    """
    if job.language == "hip" and _NEEDS_PLAIN_VECTORS.search(messages) and not _LACKS_A_NAME.search(messages):
        return {"-DACOVIZ_PLAIN_VECTORS"}
    if job.language != "hip" or not _LACKS_A_NAME.search(messages):
        return set()
    missed = re.findall(r"(?:undeclared identifier|unknown type name) '(hip[A-Z]\w+)'", messages)
    types = {name for name in missed if name.endswith("_t") or f"type name '{name}'" in messages}
    declared = {f"-D{name}=acoviz_host_{'type' if name in types else 'name'}" for name in missed}
    return declared | {"-DACOVIZ_STANDARD_LIBRARY"}


def _as_file(job: Job, *, has_rocm: bool) -> bytes:
    """The compiler reads a copy, since the text may have been edited. `#line` gives it the user's name."""
    if isinstance(job.code, bytes):
        return job.code
    name = "".join(f"\\{byte:03o}" for byte in job.file.encode(errors="replace"))
    start = "" if job.language == "llvm" else f'{_prelude(job, job.code, has_rocm=has_rocm)}#line 1 "{name}"\n'
    return (start + job.code).encode(errors="replace")


def _prelude(job: Job, code: str, *, has_rocm: bool) -> str:
    """The lines that include the runtime's header, which a sketch in a cell may leave out."""
    if job.language == "opencl":
        include = "" if has_rocm else "#include <opencl_prelude.h>\n"
    else:
        # A file that defines `float4` or `__global__` for itself has no use for the header, and would clash with it.
        include = "" if _DEFINES_ITS_OWN.search(code) else "#include <hip/hip_runtime.h>\n"
    # Our headers have names such as N and T, which the user's -DN=64 must not replace.
    macros = [] if has_rocm else re.findall(r"(?:^| )-D ?(\w+)", " ".join(job.options))
    hidden = "".join(f'#pragma push_macro("{each}")\n#undef {each}\n' for each in macros)
    return hidden + include + "".join(f'#pragma pop_macro("{each}")\n' for each in macros)


def arguments(job: Job, *, has_rocm: bool) -> list[str]:
    """The user's options come after these, and so overrule them."""
    chosen = ["-S", "-O3", "-gline-tables-only", "-fdebug-compilation-dir=.", "-fno-color-diagnostics"]
    if job.language == "hip":
        chosen += [
            "-x",
            "hip",
            "--cuda-device-only",
            f"--offload-arch={job.target}",
            "-fuse-cuid=none",
            "-ferror-limit=0",
            *("-mllvm", "-amdgpu-early-inline-all=true", "-mllvm", "-amdgpu-function-calls=false"),  # as hipcc does
        ]
        if not has_rocm:
            chosen += ["-nogpuinc", "-isystem", str(INCLUDE), f"-DACOVIZ_WAVE_SIZE={job.llvm_wave_size}"]
    else:
        chosen += ["--target=amdgcn-amd-amdhsa", f"-mcpu={job.target}", "-x", "ir" if job.language == "llvm" else "cl"]
    if job.language == "opencl":
        chosen += ["-cl-std=CL2.0"] + ([] if has_rocm else ["-isystem", str(INCLUDE)])
    if job.language != "llvm":
        chosen += ["-iquote", str(Path(job.file).absolute().parent)]
    if not has_rocm:
        chosen.append("-nogpulib")
    if job.wave_size:
        chosen.append("-mwavefrontsize64" if job.wave_size == 64 else "-mno-wavefrontsize64")
    if job.wgp_mode is not None:
        chosen.append("-mno-cumode" if job.wgp_mode else "-mcumode")
    return chosen


def _caveat(assembly: str) -> str:
    """Without ROCm's libraries, a function such as `tgamma` stays a call where it would have been inlined."""
    defined = set(re.findall(r"^([\w.$]+):", assembly, re.MULTILINE))
    absent = sorted(set(_CALLED.findall(assembly)) - defined)
    listed = first_few(map(readable_name, absent), 5)
    return f"The source uses what it does not define, whose code is not shown: {listed}." if absent else ""
