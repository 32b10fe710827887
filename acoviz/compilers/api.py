"""`compile`, and compiling a program's source again after an edit."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from acoviz.compilers import triton_kernels
from acoviz.compilers.languages import GLSL_STAGES, find_language, is_source, usual_suffix
from acoviz.compilers.running import CompileError, Job, Output
from acoviz.errors import TargetError
from acoviz.ir import Compilation, Program
from acoviz.isa.targets import Target, find_target
from acoviz.syntax.evidence import target_named
from acoviz.syntax.files import Source, read_source
from acoviz.syntax.loading import Programs, Reading
from acoviz.syntax.settings import Settings
from acoviz.syntax.splitting import split

_FOR_RADV = ("spirv", "glsl", *GLSL_STAGES)
_BINARY_SUFFIXES = (".spv", ".bc")
_FILE_NAME = re.compile(r"[\w./\\:~-]+\.\w+")
_LOWERED = "lowered"
_UNSCHEDULED = "It was compiled with schedule_vopd and schedule_ilp switched off."
_OPENCL_COPY = "__clang_ocl_kern_imp_"
"""clang repeats each OpenCL kernel as a function, in case another kernel calls it."""


def compile(
    source: Any,
    language: str | None = None,
    target: str | Target | None = None,
    *,
    options: str | Sequence[str] | Mapping[str, Any] = (),
    compiler: str | os.PathLike[str] | None = None,
    signature: str | Sequence[str] | Mapping[str, str] | None = None,
    constants: Mapping[str, Any] | None = None,
    wave_size: int | None = None,
    workgroup_size: int | None = None,
    wgp_mode: bool | None = None,
    lds_size: int | None = None,
    stage: str | None = None,
    include_dirs: Iterable[str | os.PathLike[str]] | None = None,
    defsyms: Mapping[str, int | str] | None = None,
) -> Programs:
    """Compile GLSL, SPIR-V, HIP, OpenCL, LLVM IR or a Triton function, and give its programs as `load_all` does.

    `source` is text, a `Path` whose suffix gives the language, or a `@triton.jit` function with its `signature` and
    `constants`. `options` go to glslang, clang or Triton. `compiler` names another clang, or another build of RADV.
    `stage` picks one of ACO's stages, as from a log. A compiled program keeps them all, and may be the `source`.
    The stage "lowered" is the code with ACO's two late schedulers switched off: `strip` it, and `run` starts with them.
    `include_dirs` and `defsyms` become the preprocessor's `-I` and `-D`.
    """
    reading = Reading(target=target, wave_size=wave_size, workgroup_size=workgroup_size, wgp_mode=wgp_mode, stage=stage)
    reading["lds_size"] = lds_size
    if isinstance(source, Program):
        if language or target or options or compiler or wave_size:
            raise CompileError("of a compiled program, only another stage= can be had", hint="Compile its .source.")
        return Programs([source.at_stage(stage or source.stages[-1])])
    if triton_kernels.is_kernel(source):
        return Programs([triton_kernels.read_assembly(triton_kernels.assembly_of(source), **reading)])
    if triton_kernels.is_function(source):
        chip = _find_chip(reading, "", "")
        return Programs(triton_kernels.compile_function(source, signature, constants or {}, options, chip, **reading))
    if signature or constants:
        raise CompileError("signature= and constants= are for Triton", hint='Define a macro with options="-DN=4".')
    code, file, language = _source_code(source, language)
    reading |= {"include_dirs": include_dirs, "defsyms": defsyms}
    return _compile(code, Compilation(language, "", file, _words(options), os.fspath(compiler or "")), reading)


def compile_text(
    text: str, stem: str, language: str, options: Sequence[str], compiler: str, **reading: Unpack[Reading]
) -> Programs:
    """For a text that is to be called `stem` in messages, as a notebook's cell."""
    language = find_language(language)
    return _compile(text, Compilation(language, "", stem + usual_suffix(language), tuple(options), compiler), reading)


def source_of(program: Program) -> str | None:
    """The text that `recompile` takes an edit of, if the program was compiled from one."""
    made = program.compilation
    return program.source_texts.get(made.file) if made and made.language != "triton" else None


def recompile(program: Program, text: str | None = None, target: str | Target | None = None) -> Program:
    """The same shader or function with the same options and stage: from an edited source, or for another chip."""
    code = source_of(program) if text is None else text
    if code is None or program.compilation is None or source_of(program) is None:
        raise CompileError("this program was not compiled from a text", file=program.file)
    chip = find_target(target or program.target)
    reading = Reading(target=chip, stage=_LOWERED if program.skipped_passes else program.stage.value)
    if chip == program.target:
        reading["wave_size"] = program.wave_size
        reading["wgp_mode"] = None if "wgp_mode" in program.assumed else program.wgp_mode
    return _compile_one(program.name, code, program.compilation, reading)


def _compile_one(name: str, code: str | bytes, how: Compilation, reading: Reading) -> Program:
    made = _compile(code, how, reading.copy())
    same = [each for each in made if each.name == name] or made
    if len(same) > 1:
        hint = f"It has {', '.join(each.name for each in made)}."
        raise CompileError(f"the source no longer has {name}", file=how.file, hint=hint)
    return same[0]


def _source_code(source: object, language: str | None) -> tuple[str | bytes, str, str]:
    """The code, its name and its language."""
    if isinstance(source, str) and "\n" not in source and (is_source(source) or _FILE_NAME.fullmatch(source)):
        source = Path(source)
    if isinstance(source, str | bytes):
        language = find_language(language)
        return source, f"source{usual_suffix(language)}", language
    if not isinstance(source, os.PathLike):
        raise CompileError(f"`compile` takes text, a Path or a Triton function, not {type(source).__name__}")
    file = os.fspath(source)
    language = find_language(language, file)
    if language != "spirv" and not file.lower().endswith(_BINARY_SUFFIXES):
        return read_source(file).text.removeprefix("\ufeff"), file, language
    try:
        return Path(file).read_bytes(), file, language
    except OSError as error:
        raise CompileError(f"cannot open it: {error.strerror}", file=file) from None


def _words(options: object) -> tuple[str, ...]:
    try:
        if isinstance(options, str):
            return tuple(shlex.split(options))
        if isinstance(options, Sequence):
            return tuple(map(os.fspath, options))
    except (TypeError, ValueError) as error:
        raise CompileError(f"cannot read options=: {error}") from None
    raise CompileError("options= takes the compiler's arguments", hint='For instance options=["-O1", "-DN=4"].')


def _find_chip(reading: Reading, text: str, file: str) -> Target:
    if not (name := reading.get("target") or target_named(text)):
        hint = 'Pass target=, such as "gfx1100" or "navi31" (--target on the command line).'
        raise TargetError("the source does not say which GPU to compile for", file=file, hint=hint)
    chip = find_target(name)
    Settings(chip, reading.get("wave_size"), file=file).find_wave_size(lambda: None)  # refuses one that it lacks
    return chip


def _compile(code: str | bytes, how: Compilation, reading: Reading) -> Programs:
    chip = _find_chip(reading, code if isinstance(code, str) else "", how.file)
    more = _preprocessor_options(reading.pop("include_dirs", None) or (), reading.pop("defsyms", None) or {})
    if how.language not in _FOR_RADV:
        more += _feature_options(str(reading.get("target") or ""))
    how = how._replace(options=(*how.options, *more))
    job = Job(
        code, how.file, how.language, chip, how.options, how.tool, reading.get("wave_size"), reading.get("wgp_mode")
    )
    if str(reading.get("stage")).lower() == _LOWERED and how.language in _FOR_RADV:
        job, reading["stage"] = job._replace(late_schedulers=False), "hw"
    return Programs(program for output in _outputs(job) for program in _read(output, job, how, **reading))


def _preprocessor_options(folders: Iterable[str | os.PathLike[str]], symbols: object) -> list[str]:
    if not isinstance(symbols, Mapping):
        raise CompileError(f"cannot read defsyms={symbols!r}", hint='It gives macros values, as in {"UNROLL": 4}.')
    listed = [folders] if isinstance(folders, str | os.PathLike) else folders
    return [*(f"-I{each}" for each in _words(list(listed))), *(f"-D{name}={value}" for name, value in symbols.items())]


def _feature_options(target: str) -> list[str]:
    """The end of `gfx90a:xnack+` changes the code. As options, it is kept for compiling again."""
    features = re.findall(r":(xnack|sramecc)([+-])", target.lower())
    return [word for name, sign in features for word in ("-Xclang", "-target-feature", "-Xclang", sign + name)]


def _outputs(job: Job) -> list[Output]:
    if job.language not in _FOR_RADV:
        from acoviz.compilers.clang import compile_with_clang

        return [compile_with_clang(job)]
    from acoviz.compilers.glsl import to_spirv
    from acoviz.compilers.radv import compile_spirv

    if job.language != "spirv":
        return compile_spirv(job, to_spirv(job))
    if isinstance(job.code, str) or job.options:
        raise CompileError("SPIR-V is compiled from its bytes or its Path, and takes no options", file=job.file)
    return compile_spirv(job, job.code)


def _read(output: Output, job: Job, how: Compilation, **reading: Unpack[Reading]) -> Iterator[Program]:
    """A program's lines count the compiler's output, so its `file` is not simply the source's."""
    reading |= {"target": job.target, "wave_size": output.wave_size or job.wave_size}
    text = job.code if isinstance(job.code, str) else ""
    for piece in split(Source(output.text, f"{job.file} (compiled)"), **reading):
        if piece.name.startswith(_OPENCL_COPY) and f"{piece.name}@" not in output.text:
            continue
        program = piece.read()
        name, caveat, prints = output.name or program.name, output.caveat, dict(program.prints)
        if not job.late_schedulers:
            program, caveat = program.before_late_schedulers(), f"{_UNSCHEDULED} {caveat}".strip()
            prints = {stage: read for stage, read in prints.items() if stage not in ("hw", "asm")}
        if job.language in _FOR_RADV:
            prints[_LOWERED] = partial(_compile_one, name, job.code, how, reading | {"stage": _LOWERED})
        yield replace(
            program,
            name=name,
            prints=prints,
            source=text,
            source_texts={job.file: text} if text else {},
            compilation=how._replace(compiler=output.compiler, caveat=caveat, output=output.text),
        )
