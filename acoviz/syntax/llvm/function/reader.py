"""Reads one function, shader or fragment of LLVM's syntax."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from acoviz.errors import NoCodeError
from acoviz.gc_pause import gc_paused
from acoviz.ir import Entry, Instruction, Program, Stage
from acoviz.isa.opcodes import Format, Opcode, matches
from acoviz.isa.table.traits import ENDS_FLOW
from acoviz.syntax.llvm.expressions import Symbols
from acoviz.syntax.llvm.function.banks import with_real_vgprs
from acoviz.syntax.llvm.function.blocks import build_blocks
from acoviz.syntax.llvm.function.branches import ADDRESS, Branches
from acoviz.syntax.llvm.function.lines import Lines, read_lines
from acoviz.syntax.llvm.function.sources import take_sources_from_comments
from acoviz.syntax.llvm.instruction.reader import InstructionReader
from acoviz.syntax.llvm.printer import ENCODING, LlvmDialect
from acoviz.syntax.settings import Settings, with_settings

# The first group is wave32's. Scalar instructions come first: unless it is told the wave size, objdump prints the
# masks of vector instructions as wave32 has them.
_LANE_MASKS = (
    r"_(?:(dual_|(?:save|wr)exec_b32|wqm_b32\s+exec)|(?:save|wr)exec_b64|b64\s+(?:exec,|vcc,\s*exec,))",
    r"v_(?:cmp_\w+\s+|cndmask_b32\w*\s[^\n;/]{,99},\s*|(?:(?:add|sub|subrev)_co_|mad_[iu]64_|div_scale_)\w+\s+v[^\n,]+,\s*)"
    r"(?:(vcc_lo|s\d+)|vcc|s\[\d+:\d+\])(?![\w\]])",
    r"s_(?:and|or|xor|andn2|and_not1)_b32\s+(exec_lo|vcc_lo,\s*exec_lo),",
)
_INDEXED = "s_movrel* v_movrel* v_swaprel_* s_set_gpr_idx_on"


class FunctionContext(NamedTuple):
    """What the rest of the file says about a piece of it."""

    symbols: Symbols
    functions: frozenset[str] = frozenset()
    """The names of the file's functions."""
    declared: bool = False
    """Whether the piece is one of them."""
    is_kernel: bool = False
    shader_stage: str = ""
    wave_size: int | None = None
    """What the lane masks of other functions show."""
    source_files: Mapping[str, str] = {}
    decoded: bool = False
    """Whether some lines were decoded from numbers. The addresses that those show are then not the program's."""

    def wave_size_of(self, text: str) -> int | None:
        """The function's own evidence first, but not the vector masks of objdump."""
        own = wave_size_shown(text, _LANE_MASKS[::2] if self.wave_size and ADDRESS.search(text) else _LANE_MASKS)
        return own or self.wave_size


def wave_size_shown(text: str, patterns: Sequence[str] = _LANE_MASKS) -> int | None:
    lowered = text.lower()
    found = next(filter(None, (re.search(pattern, lowered) for pattern in patterns)), None)
    return None if not found else 32 if found[1] else 64


def read_program(text: str, settings: Settings, numbers: Iterable[int], around: FunctionContext) -> Program:
    """`text` has its block comments and metadata blanked out, and `numbers` are those of its lines."""
    wave_size = settings.find_wave_size(lambda: around.wave_size_of(text))
    from_objdump = bool(ADDRESS.search(text))
    reader = InstructionReader(settings.target, wave_size or 64, around.symbols, narrow_masks=from_objdump)
    doubtful = (
        from_objdump
        and wave_size == 32
        and settings.target.has.wave64
        and not (settings.wave_size or wave_size_shown(text, _LANE_MASKS[::2]))
    )
    with gc_paused():
        lines = read_lines(text, reader, settings.file, numbers, around.source_files)
        code = lines.instructions
        if not code:
            raise NoCodeError("there are no instructions", file=settings.file)
        _fold_padding(lines)
        if from_objdump and ";" in text and not around.decoded:
            take_sources_from_comments(code)
        opcodes = {each.opcode for each in code}
        control = {each for each in opcodes if each.cost == "branch" or "end" in each.traits}
        positions = [each.id for each in code if each.opcode in control]
        branches = Branches(lines, around.functions, settings.file, whole=around.declared, counted=around.decoded)
        for position in positions:
            if "end" not in code[position].opcode.traits:
                branches.resolve(position)
        branches.link_returns()
        blocks, footer = build_blocks(lines, positions)
    is_shader = blocks[0].label == "BB0" and bool(ENCODING.search(code[0].layout.trailer))  # as RADV prints it
    ends = any("end" in each.traits for each in control)
    returns = any("indirect_jump" in code[p].opcode.traits and not code[p].targets for p in positions)
    if around.is_kernel or is_shader or (around.declared and ends and not returns):
        entry = Entry.KERNEL
    else:
        entry = Entry.FUNCTION if around.declared else Entry.FRAGMENT
    unknown_symbols = reader.unknown_symbols({label.name for label in lines.labels}, around.functions)
    indent = code[0].layout.indent
    program = Program(
        blocks,
        settings.target,
        LlvmDialect(settings.target, indent if indent in ("", "\t") or not indent.strip(" ") else "\t"),
        Stage.ASM,
        wave_size or 64,
        name=settings.name,
        file=settings.file,
        shader_stage=around.shader_stage or _shader_stage_shown(code, {each.format for each in opcodes}, settings),
        entry=entry,
        assumed=frozenset(() if wave_size and not doubtful else ("wave_size",)),
        notes=(*reader.notes, *branches.notes, *unknown_symbols, *_hidden_registers(code, opcodes, settings)),
        footer=footer,
    )
    return with_settings(with_real_vgprs(program) if settings.target.has.vgpr_banks else program, settings)


def _fold_padding(lines: Lines) -> None:
    """objdump shows the filler after a function's end as instructions. It stays in the text."""
    code = lines.instructions
    end, floor = len(code), max((label.position for label in lines.labels), default=0)
    while (
        end > floor + 1
        and code[end - 1].name in ("s_nop", "s_code_end")
        and ADDRESS.search(code[end - 1].layout.trailer)
    ):
        end -= 1
    if not ENDS_FLOW.isdisjoint(code[end - 1].opcode.traits):
        padding = "".join(f"{i.layout.above}{i.layout.indent}{i.text}{i.layout.trailer}" for i in code[end:])
        lines.footer = padding + lines.footer
        del code[end:]


def _shader_stage_shown(code: list[Instruction], formats: set[Format], settings: Settings) -> str:
    """Exports and interpolation give a graphics stage away."""
    exports = " ".join(n for i in code if i.opcode.is_export for n in i.modifiers) if Format.EXP in formats else ""
    if re.search("mrt|null|dual_src", exports) or not formats.isdisjoint((Format.VINTRP, Format.VINTERP_INREG)):
        return "PIXEL_SHADER"
    if "prim" in exports:
        return "NEXT_GEN_GEOMETRY_SHADER"
    return "VERTEX_SHADER" if "pos" in exports and not settings.target.has.early_position_exports else ""


def _hidden_registers(code: list[Instruction], opcodes: set[Opcode], settings: Settings) -> Iterator[str]:
    """Notes on instructions that use registers which the text does not name."""
    if indexed := {each for each in opcodes if matches(each.name, _INDEXED)}:
        first = next(each for each in code if each.opcode in indexed)
        yield f"line {first.line}: {first.mnemonic} picks registers by m0; only those that are named are followed"
    if not settings.target.has.most_nsa_words and any(each.format is Format.MIMG for each in opcodes):
        first = next(each for each in code if each.opcode.format is Format.MIMG)
        if ENCODING.search(first.layout.trailer):
            yield f"line {first.line}: disassembly before GFX10 shows only the first address registers of an image"
