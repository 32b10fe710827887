"""Triton: a kernel that is compiled already, or a `@triton.jit` function. Triton is imported only for the latter."""

from __future__ import annotations

import linecache
import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from acoviz.compilers import running
from acoviz.compilers.running import CompileError, last_lines
from acoviz.compilers.triton_launches import is_of_triton, specialized, variants_of
from acoviz.ir import Compilation, Program
from acoviz.isa.targets import Target
from acoviz.syntax.loading import parse

if TYPE_CHECKING:
    from multiprocessing.connection import Connection


def is_kernel(subject: object) -> bool:
    """Whether it is what launching a Triton function, its `warmup`, or `triton.compile` returns."""
    return is_of_triton(subject, "CompiledKernel")


def is_function(subject: object) -> bool:
    """Also under `@triton.autotune` or `@triton.heuristics`."""
    return is_of_triton(subject, "KernelInterface")


def as_program(subject: Any) -> Any:
    """The program of a compiled Triton kernel. Anything else is given back as it is."""
    return read_assembly(assembly_of(subject)) if is_kernel(subject) else subject


def assembly_of(kernel: Any) -> str:
    if "amdgcn" not in kernel.asm:
        hint = "Pass its @triton.jit function to acoviz.compile, with an AMD target."
        raise CompileError(f"the kernel {kernel.name} was compiled for another maker's GPU", hint=hint)
    return str(kernel.asm["amdgcn"])


def read_assembly(assembly: str, **reading: Any) -> Program:
    # Functions that Triton did not inline come after the kernel.
    program = parse(assembly, index=0, **reading)
    files = list(dict.fromkeys(each.source.file for each in program.instructions if each.source))
    # linecache also has the cells of a notebook.
    texts = {file: text for file in files if (text := "".join(linecache.getlines(file)))}
    compiler = f"Triton {sys.modules['triton'].__version__}"
    compilation = Compilation("triton", compiler, files[0] if files else "", output=assembly)
    return replace(program, file=f"{program.name} (compiled)", source_texts=texts, compilation=compilation)


def compile_function(
    function: Any, signature: Any, constants: Mapping[str, Any], options: Any, chip: Target, **reading: Any
) -> Iterator[Program]:
    """One program, or under `@triton.autotune` one for each configuration, which is then part of its name."""
    if options and not isinstance(options, Mapping):
        raise CompileError("Triton's options are a dictionary", hint='For instance options={"num_warps": 8}.')
    wave_size = reading["wave_size"] or min(chip.has.wave_sizes)
    jitted, variants = variants_of(function, constants, options or {})
    for variant in variants:
        source = specialized(jitted, signature, variant.constants)
        program = read_assembly(_compile(source, chip, variant.options, wave_size), **reading)
        yield replace(program, name=f"{program.name}[{variant.label}]") if len(variants) > 1 else program


def _compile(source: Any, target: Target, options: Mapping[str, Any], wave_size: int) -> str:
    """In a forked child, which can be stopped, and which LLVM may abort without taking the notebook along."""
    import multiprocessing
    from tempfile import TemporaryFile

    function = source.fn
    forking = multiprocessing.get_context("fork")
    receiver, sender = forking.Pipe(duplex=False)
    with receiver, TemporaryFile() as messages:
        arguments = source, target, dict(options), wave_size, sender, messages.fileno()
        child = forking.Process(target=_compile_in_child, args=arguments)
        child.start()
        sender.close()
        try:
            if not receiver.poll(running.SECONDS):
                raise CompileError(f"Triton did not finish {function.__name__} in {running.SECONDS} s")
            answer = receiver.recv()
        except EOFError:
            answer = CompileError(f"Triton crashed on {function.__name__} for {target}")
        finally:
            child.kill()
            child.join()
        messages.seek(0)
        said = messages.read().decode(errors="replace")
    if "is not a recognized processor" in said or "unsupported target" in said:
        raise CompileError(f"this Triton cannot compile for {target}", hint="A newer one may: pip install -U triton")
    if isinstance(answer, CompileError):
        answer.hint = last_lines("\n".join(line for line in said.splitlines() if "error" in line.lower()))
        raise answer
    return str(answer)


def _compile_in_child(
    source: Any, target: Target, options: dict[str, Any], wave_size: int, sender: Connection, messages: int
) -> None:
    import triton
    from triton.backends.compiler import GPUTarget

    os.dup2(messages, 2)
    try:
        sender.send(assembly_of(triton.compile(source, GPUTarget("hip", target.name, wave_size), options)))
    except Exception as error:
        sender.send(_located(error, source.fn))


def _located(error: Exception, function: Any) -> CompileError:
    """Triton counts lines from the `def`, and wraps the error of a called function in that of its caller."""
    cause: BaseException = error
    while cause.__cause__:
        cause = cause.__cause__
    message = getattr(cause, "error_message", None) or f"{type(cause).__name__}: {cause}"
    file = function.fn.__code__.co_filename
    if not hasattr(getattr(error, "node", None), "lineno"):
        return CompileError(message, file=file)
    decorators = next(number for number, line in enumerate(function.raw_src) if line.lstrip().startswith("def "))
    line = function.starting_line_number + decorators + error.node.lineno - 1  # type: ignore[attr-defined]
    return CompileError(message, file=file, line=line, text=linecache.getline(file, line))
