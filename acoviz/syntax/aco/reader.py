"""Reads one program of ACO's print: its header, blocks and constant data, or a bare list of instructions."""

from __future__ import annotations

import re
from contextlib import suppress

from acoviz.errors import ReadError
from acoviz.gc_pause import gc_paused
from acoviz.ir import Block, Entry, Instruction, Layout, Program, Stage
from acoviz.ir.instruction import GAP
from acoviz.isa.opcodes import opcode
from acoviz.syntax.aco.blocks import OpenBlock, link
from acoviz.syntax.aco.instructions import InstructionReader
from acoviz.syntax.aco.printer import AcoDialect
from acoviz.syntax.mistakes import NoMnemonic, gap_notes
from acoviz.syntax.settings import Settings, with_settings
from acoviz.syntax.shader_parts import HARDWARE_STAGES
from acoviz.syntax.text import ELISION, REMARK

TITLES = {
    Stage.SSA: "After Instruction Selection:",
    Stage.SPILLED: "After Spilling:",
    Stage.RA: "After RA:",
    Stage.HW: "After lowering to hw instructions:",
}
_SHADER_STAGE = re.compile(r"ACO shader stage: (?:SW \(.*\), HW \((\w+)\)|\w+_([a-z]+))")
_LABEL = re.compile(r"(BB\d+):?")
_BLOCK_FACTS = re.compile(r"/\* logical preds:([^/]*)/ linear preds:([^/]*)/ kind:([^*]*)\*/")
_NOT_CODE = re.compile(r"$|//|/\*|[;#]|live (?:in|out):|demand:|\[\d+\] |After .*:|ACO shader stage")
_COLUMNS = re.compile(r"\s*(?:\( *\d+ vgpr, *\d+ sgpr\)\s*)?(?:\( *\d+ clk\)\s*)?")
_HINT = "Expected ACO IR, such as `v1: %3:v[0] = v_add_f32 %1:v[1], %2:v[2]`."
_COPY = re.compile(r"[^=\n]+ = (?!(?:[svp]|l?ds|t?buffer|image|flat|global|scratch)_[a-z])")
_COMPARISON = re.compile(r" = v_cmpx?_")
_LANE_MASKS = {
    32: (r"(?:s1: \S+|\ss\d+|_lo)\n", ("exec_b32", "v_dual_", "exec_lo = s_wqm_b32")),
    64: (r"(?:s2: \S+|s\[\d+-\d+\])\n", ("exec_b64", "exec_hi", r"exec = s_\w+_b64")),
}
"""By wave size: how the result of a comparison ends, and other signs. One pattern for all would be far slower."""


def stage_of(text: str) -> Stage | None:
    """The stage that a print's title names. Mesa 22.3 titles its final code "After RA" too."""
    stage = next((stage for stage, title in TITLES.items() if re.match(rf"\s*{title}", text)), None)
    return Stage.HW if stage is Stage.RA and " clk) " in text else stage


@gc_paused()
def read_program(text: str, settings: Settings, first_line: int = 1) -> Program:
    """`text` is one print and nothing else, and starts at `first_line` of its file."""
    wave_size = settings.find_wave_size(lambda: _wave_size_shown(text))
    reader = InstructionReader(settings.target, wave_size or 64)
    header, opened, footer = _read_lines(text, reader, settings.file, first_line)
    first = next((block.instructions[0] for block in opened if block.instructions), None)
    if first is None:
        raise ReadError("this ACO program has no instructions", file=settings.file, line=first_line)
    blocks = link(opened, settings.file)
    indent = first.layout.indent
    shader = _SHADER_STAGE.search(header)
    program = Program(
        blocks,
        settings.target,
        AcoDialect(ssa="%" in text, indent=re.sub(r"\S", " ", indent) if "(" in indent else indent.removesuffix(" ")),
        stage_of(text) or _stage_shown(blocks),
        wave_size or 64,
        name=settings.name,
        file=settings.file,
        shader_stage=shader[1] or HARDWARE_STAGES.get(shader[2], "") if shader else "",
        entry=Entry.KERNEL if shader else Entry.FRAGMENT,
        assumed=frozenset(() if wave_size else ("wave_size",)),
        notes=tuple(reader.notes),
        header=header,
        footer=footer,
    )
    return with_settings(program, settings)


def _wave_size_shown(text: str) -> int | None:
    ends = (found.start() for found in _COMPARISON.finditer(text))
    results = "".join([text[max(text.rfind("\n", 0, end), 0) : end] + "\n" for end in ends])
    for size, (result, signs) in _LANE_MASKS.items():
        if re.search(result, results) or any(re.search(sign, text) for sign in signs):
            return size
    return None


def _stage_shown(blocks: tuple[Block, ...]) -> Stage:
    instructions = [instruction for block in blocks for instruction in block.instructions]
    if any(definition.reg is None for each in instructions for definition in each.definitions):
        return Stage.SSA
    unlowered = (each.opcode.is_pseudo and "survives_lowering" not in each.opcode.traits for each in instructions)
    return Stage.RA if any(unlowered) else Stage.HW


def _read_lines(text: str, reader: InstructionReader, file: str, first_line: int) -> tuple[str, list[OpenBlock], str]:
    lines = text.removesuffix("\n").split("\n")
    blocks = [OpenBlock("BB0", first_line, "", [])]
    code, read = blocks[0].instructions, reader.read
    header, above, count, skipped = "", "", 0, 0
    usual = {"\t v": Layout(indent="\t "), "\t s": Layout(indent="\t "), "\ts_": Layout()}
    layouts: dict[tuple[str, str], Layout] = {}
    gaps: list[int] = []
    for number, line in enumerate(lines, first_line):
        if skipped:
            skipped -= 1
            continue
        start = line[:3]
        if start in usual and not above and not line[-1].isspace() and "//" not in line:
            body, layout = line.strip(), usual[start]
        elif not code and (facts := _BLOCK_FACTS.match(line.lstrip())):
            blocks[-1].facts = facts.groups()
            blocks[-1].header += f"{above}{line}\n"
            above = ""
            continue
        elif label := _LABEL.fullmatch(body := line.strip()):
            if len(blocks) == 1 and not blocks[0].header and not code:
                header, above, blocks = above, "", []
            code = []
            blocks.append(OpenBlock(label[1], number, f"{above}{line}\n", code))
            above = ""
            continue
        elif _NOT_CODE.match(body):
            above += f"{line}\n"
            continue
        else:
            columns = _COLUMNS.match(line)
            indent = columns[0] if columns else ""
            body = line[len(indent) :].partition("//")[0].rstrip()
            if body == "p_parallelcopy":
                copies = _parallel_copies(lines, number - first_line + 1)
                skipped, body = len(copies), "\n".join([body, *copies])
                line = indent + body
            key = indent, line[len(indent) + len(body) :] + "\n"
            layout = Layout(above, *key) if above else layouts.get(key) or layouts.setdefault(key, Layout("", *key))
            above = ""
        try:
            code.append(
                _read_copies(reader, body, count, number, layout) if skipped else read(body, count, number, layout)
            )
        except ValueError as error:
            if ELISION.fullmatch(body):
                gaps.append(number)
                code.append(Instruction(opcode(GAP), id=count, line=number, text=body, layout=layout))
            elif remarked := _without_remark(reader, body, count, number, layout):
                code.append(remarked)
            else:
                hint = error.advice if isinstance(error, NoMnemonic) else _HINT
                raise ReadError(str(error), file=file, line=number, text=line, hint=hint) from None
        count += 1
    reader.notes += gap_notes(gaps)
    return header, blocks, above


def _without_remark(reader: InstructionReader, body: str, number: int, line: int, layout: Layout) -> Instruction | None:
    if remark := REMARK.search(body):
        layout = layout._replace(trailer=body[remark.start() :] + layout.trailer)
        with suppress(ValueError):
            return reader.read(body[: remark.start()], number, line, layout)
    return None


def _parallel_copies(lines: list[str], start: int) -> list[str]:
    """Newer versions print a long `p_parallelcopy` as one line for each copy."""
    end = start
    while end < len(lines) and _COPY.match(lines[end]):
        end += 1
    return lines[start:end]


def _read_copies(reader: InstructionReader, text: str, number: int, line: int, layout: Layout) -> Instruction:
    definitions, _, operands = zip(*(copy.strip().partition(" = ") for copy in text.split("\n")[1:]), strict=True)
    joined = f"{', '.join(definitions)} = p_parallelcopy {', '.join(operands)}"
    return reader.read(joined, number, line, layout)._replace(text=text)
