"""The size of a program's code: its instructions' encodings, and what ACO's assembler adds. After aco_assembler.cpp."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise

from acoviz.ir import Instruction, Operand, Program, Stage
from acoviz.ir.capacity import divide_up
from acoviz.ir.images import nsa_words
from acoviz.ir.vop3 import is_vgpr, needs_vop3
from acoviz.isa.generations import Features
from acoviz.isa.opcodes import Format, matches
from acoviz.passes.layout import memory_order, rotated_latches
from acoviz.statistics.loops import WeightedLoop

_CACHE_LINE = 16
"""In words, like all sizes here."""
_PREFETCHED_LINES = 3
_FAULTY_OFFSET = 0x3F
_SHORT_VALU = (Format.VOP1, Format.VOP2, Format.VOPC)
_ONE_WORD = (Format.VINTRP, Format.LDSDIR)
_LATE_LITERAL = ("p_constaddr_addlo", "p_resumeaddr_addlo", "p_load_symbol", "s_setreg_imm32_b32")
_READS_PC = ("p_constaddr_getpc", "p_resumeaddr_getpc")
_SHORTEST_LITERAL_OFFSET = 1024
"""In bytes, for SMEM before GFX8."""
_WIDE_DUAL = "*_fma_* *_f64 *_bitop2_*"
_SECOND_IN_SHORT_DUAL = "*_[iu]32 *rev_b32"
"""gfx1250 has a longer encoding for pairs that the short one cannot hold, such as those with one of these first."""


def code_size(program: Program, loops: Mapping[int, WeightedLoop]) -> int:
    """In bytes. Assembly has its padding already, as far as that is instructions."""
    sizes = [sum([words_of(each, program) for each in block.instructions]) for block in program.blocks]
    if program.stage is Stage.ASM:
        return 4 * sum(sizes)
    # Only innermost loops are aligned, since aligning an outer one would undo that.
    latches, headers = rotated_latches(program), sorted(program.flow.loops)
    innermost = {
        latches.get(header, header): loops[header].blocks
        for header, following in pairwise([*headers, -1])
        if following not in loops[header].blocks
    }
    starts, total = {}, 0
    for block in memory_order(program):
        if body := innermost.get(block):
            before, after = _loop_padding(program, total, sum(sizes[each] for each in body))
            total += before
            sizes[max(body - {block}, default=block)] += after
        starts[block] = total
        total += sizes[block]
    return 4 * (total + (_branch_nops(program, starts) if program.target.has.branch_offset_bug else 0))


def _loop_padding(program: Program, start: int, size: int) -> tuple[int, int]:
    """The words before and after a loop: nops, so that it takes fewer cache lines, and changes of prefetch mode."""
    lines = divide_up(size, _CACHE_LINE)
    prefetch = int(program.target.has.loop_prefetch and 1 < lines <= _PREFETCHED_LINES)
    offset = (start + prefetch) % _CACHE_LINE
    straddles = divide_up(offset + size, _CACHE_LINE) > lines
    worth_it = lines == 1 or prefetch or offset > _CACHE_LINE // 2
    return prefetch + (_CACHE_LINE - offset if straddles and worth_it else 0), prefetch


def _branch_nops(program: Program, starts: dict[int, int]) -> int:
    """GFX10.1 mishandles a branch by exactly 0x3f words, so a nop goes after it."""
    targets = {block.label: starts[index] for index, block in enumerate(program.blocks)}
    nops = 0
    for index, block in enumerate(program.blocks):
        end = starts[index]
        for instruction in block.instructions:
            end += words_of(instruction, program)
            nops += any(targets.get(label, 0) - end == _FAULTY_OFFSET for label in instruction.targets)
    return nops


def words_of(instruction: Instruction, program: Program) -> int:
    code, has = instruction.opcode, program.target.has
    if code.is_valu:
        words = 1 if code.format in _SHORT_VALU and not needs_vop3(instruction, has) else 2
        if instruction.modifiers and (instruction.is_dpp or instruction.is_sdwa):
            return words + 1
        if has.long_dual_encoding and instruction.dual and _needs_wide_dual(*instruction.dual):
            return 3
        if code.cost == "wmma" and "_scale" in code.name:
            return 4  # the scales are loaded by an instruction of their own, in front
        return words + instruction.spelling.endswith(("_sdwa", "_dpp")) + _literal_words(instruction, has)
    if code.is_salu:
        if code.name in _LATE_LITERAL:
            return 2
        no_literal = code.format in (Format.SOPP, Format.SOPK) or code.name in _READS_PC
        return 1 if no_literal else 1 + _literal_words(instruction, has)
    if code.is_vmem or code.is_flat:
        return 3 if has.long_memory_encodings else 2 + min(nsa_words(instruction), has.most_nsa_words)
    if code.is_smem and has.smem_offsets_in_words:
        offset = next((operand.value for operand in instruction.operands[1:2]), None) or 0
        return 1 + (offset * (4 if program.stage is Stage.ASM else 1) >= _SHORTEST_LITERAL_OFFSET)
    return 0 if code.is_pseudo else 1 if code.format in _ONE_WORD else 2


def _literal_words(instruction: Instruction, has: Features) -> int:
    for operand in instruction.operands:
        if operand.literal:
            return 2 if has.long_literals and _is_long(operand) else 1
    return 0


def _is_long(literal: Operand) -> bool:
    if literal.value is None:
        return "64" in literal.constant.partition("@")[2]
    return "lit64" in literal.mods or not -(2**31) <= literal.value < 2**32


def _needs_wide_dual(first: Instruction, second: Instruction) -> bool:
    if matches(first.name, _SECOND_IN_SHORT_DUAL) or any(matches(each.name, _WIDE_DUAL) for each in (first, second)):
        return True
    if (first.definitions[0].reg or 0) % 2 == (second.definitions[0].reg or 0) % 2:
        return True
    operands = first.operands + second.operands
    named_masks = [each for half in (first, second) for each in half.operands[2:] if not each.implicit and each.mask]
    return any("neg" in each.mods for each in operands) or not all(map(is_vgpr, named_masks))
