"""Finds the shaders in a RADV log, among its NIR, statistics and other output."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise
from math import prod
from typing import NamedTuple

from acoviz.errors import AcovizWarning, ReadError
from acoviz.ir import Declared, Stage
from acoviz.syntax.aco.reader import stage_of
from acoviz.syntax.evidence import LaunchEvidence
from acoviz.wording import plural, shorten

_MARK = re.compile(
    r"\n[ \t]*+(?:(?P<aco>After (?:Instruction Selection|Spilling|RA|lowering to hw instructions):)"
    r"|shader: MESA_SHADER_(?P<nir>\w+)"
    r"|(?:(?P<title>[A-Z][\w +]{,60}[Ss]hader[\w +]{,60})\n[ \t]*+)?(?P<disasm>disasm:) *(?=\n))"
)
_CODE = (
    r"[ \t]*+(?:BB\d|/[*/]|\[\d+\] |\(inv|[^\n]*\b(?:[svp]|ds|t?buffer|image|flat|global|scratch)_[a-z]\w+(?![\w:]))"
)
_END_OF_PRINT = re.compile(rf"\n[ \t]*+\n(?![ \t]*+\n|{_CODE})")
_PRINT_GOES_ON = re.compile(
    r"\n[ \t]*+(?:BB\d+:?[ \t]*\n|(?:s|l?v)\d+b?: [%(]|\( *\d+ (?:clk|vgpr)"
    r"|[sp]_[a-z]\w++(?!:)|\w+ [^\n;]*; [0-9a-f]{8})"
)
_OTHER_OUTPUT = re.compile(
    r"\n(?![ \t]*+(?:BB\d|After |ACO shader|live |demand|exp(?:ort)? |\[\d+\] [0-9a-f]{8}"
    r"|[/;(.\n]|\S+:[ \t]*\n|(?:s|l?v)\d+b?:))"
    r"(?![^\n]*?(?:\b(?:[svp]|l?ds|t?buffer|image|flat|global|scratch)_[a-z]| = [-%\d(sv]|; [0-9a-f]{8}))"
    r"([^\n]*\w[^\n]*)"
)
_UNINDENTED = re.compile(r"\n(?!\t|BB\d|/\* |After |ACO shader|\n|\Z)")
_LAST_INSTRUCTION = re.compile(r"\b(?:s_endpgm|s_setpc_b64|s_branch|p_end_with_regs|p_jump_to_epilog)\b[^\n]*\s*\Z")
_NIR_FIELD = re.compile(
    r"^[ \t]*(name|label|source_blake3|source_sha1|workgroup.size|shared.size|m.._subgroup_size): (.*)", re.MULTILINE
)
_NIR_HEADER_LENGTH = 2000
_MARKS_TRIED = 20
_LONGEST_INTERRUPTION = 1 << 20
_HARDWARE_STAGES = {
    "Compute| as CS": "COMPUTE_SHADER",
    "Pixel": "PIXEL_SHADER",
    " as VS|GS Copy": "VERTEX_SHADER",
    " as ESGS| as NGG": "NEXT_GEN_GEOMETRY_SHADER",
    " as ES": "EXPORT_SHADER",
    " as LS": "LOCAL_SHADER",
    "Tessellation Control": "HULL_SHADER",
}
_KINDS = {
    "compute": r"Compute|\(CS\)|compute_",
    "fragment": r"Pixel|\(FS\)|fragment_",
    "geometry": r"Geometry|GS Copy|GS\)|geometry_|gs_copy",
    "tess_ctrl": r"Tessellation Control|TCS\)|tess_control",
    "tess_eval": r"Tessellation Eval|TES\)|tess_eval",
    "vertex": r"Vertex|\(VS\)|vertex_",
    "task": r"Task|\(TS\)|task_",
    "mesh": r"Mesh|\(MS\)|mesh_",
}
"""NIR's name for each kind of shader, and how RADV and ACO title it."""
_ORDER = list(Stage)


class Print(NamedTuple):
    stage: Stage
    start: int
    end: int
    line: int


@dataclass
class Shader:
    """One shader's prints, earliest first, and what the log says about it."""

    prints: list[Print] = field(default_factory=list)
    name: str = ""
    hardware_stage: str = ""
    launch: LaunchEvidence = field(default_factory=LaunchEvidence)
    source_hash: str = ""


def is_log(text: str) -> bool:
    """A title inside a block comment does not count."""
    marks = islice(_MARK.finditer(f"\n{text}"), _MARKS_TRIED)
    return any(text.rfind("/*", 0, mark.start()) <= text.rfind("*/", 0, mark.start()) or mark["nir"] for mark in marks)


def shaders(text: str, file: str) -> Iterator[Shader]:
    """In the log's order. A last shader that is cut off is left out with a warning, unless it is the only one."""
    before = shader = None
    for following in _all_shaders(f"\n{text}"):
        if shader:
            yield shader
        before, shader = shader, following
    if shader is None or not (shader.prints or before):
        hint = "Run with RADV_DEBUG=shaders,nocache, and keep all of standard error."
        raise ReadError("the log holds neither ACO's IR nor a disassembly", file=file, hint=hint)
    if not shader.prints:
        _warn(file, "the log ends before ACO's output for its last shader")
    elif not _is_cut_off(shader, before, text):
        yield shader
    elif before:
        _warn(file, f"the log is cut off in the shader {shader.name}, which is left out")
    elif len(shader.prints) > 1:
        shader.prints.pop()
        _warn(file, f"the log is cut off, so its shader is read as {shader.prints[-1].stage.description}")
        yield shader
    else:
        only = shader.prints[0]
        if only.stage is Stage.ASM or "MESA_SHADER_" in text:  # else it is a part that someone pasted
            _warn(file, "the log is cut off in its only shader, which is read as far as it goes")
            shader.prints[0] = only._replace(end=max(text.rfind("\n", 0, only.end) + 1, only.start))
        yield shader


def without_other_output(printed: str, line: int) -> tuple[str, list[str]]:
    """A print with the lines blanked that the program or the driver wrote into it, and a note that names them."""
    others = [
        found for start in _UNINDENTED.finditer(printed) if (found := _OTHER_OUTPUT.match(printed, start.start()))
    ]
    if not others:
        return printed, []
    edges = [0, *(edge for found in others for edge in found.span(1)), len(printed)]
    parts = (
        " " * (end - start) if index % 2 else printed[start:end] for index, (start, end) in enumerate(pairwise(edges))
    )
    line += printed.count("\n", 0, others[0].end())
    more = f", as are {plural(len(others) - 1, 'more line')}" if len(others) > 1 else ""
    note = (
        f"line {line}: {shorten(others[0][1].strip(), 60)!r} is other output inside the print, and is passed over{more}"
    )
    return "".join(parts), [note]


def _warn(file: str, message: str) -> None:
    warnings.warn(f"{file or '<text>'}: {message}", AcovizWarning, stacklevel=3)


def _is_cut_off(shader: Shader, before: Shader | None, text: str) -> bool:
    last = shader.prints[-1]
    if before and _ORDER.index(last.stage) < _ORDER.index(before.prints[-1].stage) and len(text) - last.end < 1000:
        return True
    if text[last.end :].strip():
        return False
    code = text[last.start : last.end].partition("/* constant data */")[0]
    wanted = set(re.findall(r"branch\w* .*?(BB\d+)", code)) if last.stage is Stage.ASM else set()
    return not (_LAST_INSTRUCTION.search(code[-300:]) and wanted <= set(re.findall(r"(BB\d+):", code)))


def _all_shaders(text: str) -> Iterator[Shader]:
    """`text` has a line end before it, so the offset of a line end is that of the next line in the log."""
    shader, line, counted = Shader(), 1, 0
    headers: dict[str, dict[str, str]] = {}
    names: Counter[str] = Counter()
    interrupted = prints_again = False
    for mark, following in pairwise([*_MARK.finditer(text), None]):
        assert mark
        limit = following.start() + 1 if following else len(text)
        if mark["nir"]:
            fields = _NIR_FIELD.findall(text, mark.end(), min(limit, mark.end() + _NIR_HEADER_LENGTH))
            headers[mark["nir"].lower()] = {key.replace("-", "_"): value.strip() for key, value in reversed(fields)}
            interrupted = True
            continue
        start = mark.end() if mark["disasm"] else mark.start()
        closing = _END_OF_PRINT.search(text, start, limit)
        while closing and (
            more := _PRINT_GOES_ON.search(text, closing.end() - 1, min(limit, closing.end() + _LONGEST_INTERRUPTION))
        ):
            closing = _END_OF_PRINT.search(text, more.end() - 1, limit)
        end = (closing.end() if closing else limit) - 1
        stage = Stage.ASM if mark["disasm"] else stage_of(text[start:end])
        goes_on = following or "disassembly is not supported" in text[start:end]
        if stage is None or (mark["disasm"] and goes_on and not re.search(f"\n{_CODE}", text[start:end])):
            prints_again = "falling back to print_program" in text[start:end]
            continue  # without a disassembler, RADV prints an apology here
        is_repeated = prints_again and any(each.stage is stage for each in shader.prints[-1:])
        prints_again = False
        if is_repeated:
            continue
        if shader.prints and (interrupted or _ORDER.index(stage) <= _ORDER.index(shader.prints[-1].stage)):
            yield shader
            shader = Shader()
        title = mark["title"] or ("" if mark["disasm"] else text[mark.end() : end][:200].strip().partition("\n")[0])
        if not shader.prints:
            _describe(shader, title, headers, names)
        if mark["disasm"]:
            shader.hardware_stage = next((s for p, s in _HARDWARE_STAGES.items() if re.search(p, title)), "")
        line += text.count("\n", counted, start)
        counted, interrupted = start, False
        shader.prints.append(Print(stage, start, end, line))
    if shader.prints:
        yield shader
    if interrupted:
        yield Shader()


def _describe(shader: Shader, title: str, headers: dict[str, dict[str, str]], names: Counter[str]) -> None:
    """NIR's header for a shader comes before it, though not always directly."""
    kind = next((kind for kind, pattern in _KINDS.items() if re.search(pattern, title)), "shader")
    header = headers.pop(kind, {})
    name = header.get("name") or header.get("label") or kind
    names[name] += 1
    shader.name = name if names[name] == 1 else f"{name}#{names[name]}"
    digest = re.sub(r"0x|\W", "", header.get("source_blake3") or header.get("source_sha1", ""))
    shader.source_hash = digest if digest.strip("0") else ""
    shader.launch = _launch_of(header, kind)


def _launch_of(header: dict[str, str], kind: str) -> LaunchEvidence:
    launch = LaunchEvidence()
    if header.get("min_subgroup_size") == header.get("max_subgroup_size") in ("32", "64"):
        launch = launch._replace(wave_size=int(header["min_subgroup_size"]))
    sizes = re.fullmatch(r"(\d{1,4}), (\d{1,4}), (\d{1,4})", header.get("workgroup_size", ""))
    if sizes and kind in ("compute", "task") and 0 < prod(shape := tuple(map(int, sizes.groups()))) <= 1024:
        shared = re.fullmatch(r"\d{1,9}", header.get("shared_size", "0"))  # NIR leaves out a size of 0
        lds_size = int(shared[0]) if shared else None
        return launch._replace(workgroup_size=prod(shape), lds_size=lds_size, declared=Declared(workgroup_shape=shape))
    return launch
