"""`%load_ext acoviz` gives the cell magics `%%aco`, `%%aco_check`, `%%glsl`, `%%hip` and `%%opencl`.

Line numbers count the magic's own line, so that they are the editor's.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

from acoviz.checker import check
from acoviz.compilers.api import compile_text
from acoviz.errors import AcovizError, PassError
from acoviz.ir import Program
from acoviz.magics.first_line import FirstLine, read_first_line
from acoviz.passes.pipeline import run
from acoviz.passes.strip import strip
from acoviz.syntax.loading import Programs, parse
from acoviz.views.code.source_lines import source_view
from acoviz.views.core.sections import Sections

_MOST_SHOWN = 4
_STAGE_BEFORE = {
    "form_mad": "ssa",
    **dict.fromkeys(("live_var_analysis", "schedule_program"), "spilled"),
    **dict.fromkeys(("optimize_postRA", "combine_dpp"), "ra"),
    **dict.fromkeys(("schedule_vopd", "schedule_ilp"), "lowered"),
}
"""The late passes start from `hw`, without its waits."""


class Compiled(Programs):
    """The programs of a cell. They show beside their source, with the reason for each wait."""

    def _view(self) -> Sections:
        more = [f"There are {len(self)} programs. Show another with [{_MOST_SHOWN}].beside_source()."]
        parts = [source_view(each) for each in self[:_MOST_SHOWN]]
        return Sections("", parts, more * (len(self) > _MOST_SHOWN))

    def __repr__(self) -> str:
        return repr(self._view())

    def _repr_html_(self) -> str:
        return str(self._view()._repr_html_())


def _parsed(said: FirstLine, cell: str) -> Program:
    if said.options or said.compiler or said.language:
        unused = " ".join(said.options) or said.compiler or said.language
        raise AcovizError(f"{unused} is for source code", hint="That is compiled by %%glsl, %%hip and %%opencl.")
    return parse(f"\n{cell}", **said.reading)


def _compiled(said: FirstLine, cell: str, language: str) -> Compiled:
    if language != "glsl" and (said.passes or said.language):
        raise AcovizError(f"{said.language or said.passes[0]} is for %%glsl")
    if picked := said.reading.keys() & {"name", "index"}:
        raise AcovizError(f"{min(picked)}= is for %%aco and %%aco_check", hint="Here the result is a list of programs.")
    language = said.language or language
    return Compiled(compile_text(f"\n{cell}", "cell", language, said.options, said.compiler, **said.reading))


def aco(said: FirstLine, cell: str) -> object:
    """`%%aco TARGET [wave32|wave64] [wgp|cu] [PASS...] [as NAME]` runs the late passes on the cell."""
    program = _parsed(said, cell)
    if not program.target.has.aco:
        hint = "%%aco_check shows the waits and nops that are missing, each with its repair."
        raise PassError(f"ACO has no {program.target}, so its passes cannot say what this chip needs", hint=hint)
    return run(program, *said.passes)


def aco_check(said: FirstLine, cell: str) -> object:
    """`%%aco_check [TARGET] [wave32|wave64] [wgp|cu] [as NAME]` checks the cell, and gives the report."""
    if said.passes:
        raise AcovizError(f"%%aco_check runs no pass, so not {said.passes[0]}", hint="%%aco does.")
    return check(_parsed(said, cell))


def glsl(said: FirstLine, cell: str) -> object:
    """`%%glsl TARGET [comp|vert|frag] [wave32|wave64] [-DNAME=1 ...] [PASS...] [as NAME]` compiles with RADV.

    With passes, it gives the trace of acoviz's passes on the shader, from the stage that the first one works on.
    """
    programs = _compiled(said, cell, "glsl")
    if not said.passes:
        return programs
    if "stage" in said.reading:
        return run(programs[0], *said.passes)
    return run(strip(programs[0].at_stage(_STAGE_BEFORE.get(said.passes[0], "hw"))), *said.passes)


def hip(said: FirstLine, cell: str) -> object:
    """`%%hip TARGET [wave32|wave64] [wgp|cu] [-O1 -DN=4 ...] [as NAME]` compiles with clang or hipcc."""
    return _compiled(said, cell, "hip")


def opencl(said: FirstLine, cell: str) -> object:
    """`%%opencl TARGET [wave32|wave64] [wgp|cu] [-O1 -DN=4 ...] [as NAME]` compiles with clang."""
    return _compiled(said, cell, "opencl")


def _for_shell(magic: Callable[[FirstLine, str], object], shell: Any) -> Callable[[str, str], object]:
    @wraps(magic)
    def called(line: str, cell: str) -> object:
        said = read_first_line(line)
        result = magic(said, cell)
        if said.variable:
            shell.push({said.variable: result})
        return result

    return called


def load_ipython_extension(shell: Any) -> None:
    for magic in aco, aco_check, glsl, hip, opencl:
        shell.register_magic_function(_for_shell(magic, shell), "cell")
