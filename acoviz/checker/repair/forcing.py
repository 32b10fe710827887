"""Makes a range of lines slow and safe, to find out on hardware whether a fault is there."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from acoviz.checker.repair.patching import Patch, RepairWaits
from acoviz.dataflow import PassTrace, Reason, solve
from acoviz.errors import AcovizError, whole_number
from acoviz.hazards import nops
from acoviz.ir import Instruction, Program, build
from acoviz.ir.waits import is_filler
from acoviz.isa.cdna.matrix import is_mfma
from acoviz.isa.counters import counter_limits
from acoviz.isa.opcodes import opcode
from acoviz.isa.valu.dual import single_name
from acoviz.queues.operations import issues_operations
from acoviz.wording import name_lines

_WAIT_FOR_ALU = build("s_waitcnt_depctr", imm=0)


class Forcing(NamedTuple):
    """Full waits in `lines`, and what else is asked for there."""

    lines: range
    pad_alu: bool = False
    split_vopd: bool = False

    def passes(self, program: Program) -> list[PassTrace]:
        done: list[PassTrace] = []
        for make in _split_pairs, _forced_waits, _padding:
            if patch := make(done[-1].result if done else program, self):
                done.append(solve(RepairWaits(patch), checkpoints=False))
        return done

    def notes(self, result: Program) -> list[str]:
        whole = [each for each in result.instructions if self.split_vopd and each.dual and each.line in self.lines]
        why = "each half overwrites a source of the other, or one has no single form"
        return [f"v_dual is not split at {name_lines(whole)}: {why}"] if whole else []

    def reason(self, what: str) -> Reason:
        return Reason("forced", f"{what} in lines {self.lines.start} to {self.lines.stop - 1}.")


def line_range(lines: object) -> range:
    """From `(first, last)`, both included, or a range."""
    if isinstance(lines, range) and lines.step == 1 and lines:
        return lines
    if isinstance(lines, tuple | list) and len(lines) == 2:
        first, last = (whole_number(each, "a line number") for each in lines)
        if 0 < first <= last:
            return range(first, last + 1)
    raise AcovizError(f"{lines!r} is no range of lines", hint="Give the first and the last, such as (120, 180).")


def has_code_in(program: Program, lines: range) -> bool:
    return any(instruction.line in lines for instruction in program.instructions)


def _places(program: Program, lines: range) -> Iterator[tuple[Instruction | None, Instruction]]:
    """Each working instruction in the range or just behind it, after the one before it. None where it is entered."""
    previous, was_inside, enters = None, False, False
    for block in program.blocks:
        # A way into a block may come from outside the range.
        was_inside &= all(_ends_inside(program, pred, lines) for pred in block.linear_preds)
        for instruction in block.instructions:
            is_inside = instruction.line in lines
            enters |= is_inside and not was_inside
            was_inside = is_inside
            if is_filler(instruction) or instruction.opcode.is_pseudo:
                continue
            if enters or previous:
                yield None if enters else previous, instruction
            previous, enters = instruction if is_inside else None, False


def _ends_inside(program: Program, block: int, lines: range) -> bool:
    code = program.blocks[block].instructions
    return bool(code) and code[-1].line in lines


def _forced_waits(program: Program, forcing: Forcing) -> Patch:
    """Nothing is in flight where the range is entered, and each memory operation in it finishes before the next."""
    patch, everything = Patch(program), dict.fromkeys(counter_limits(program.generation), 0)
    reason = forcing.reason("Full waits are forced")
    for previous, instruction in _places(program, forcing.lines):
        if not previous or issues_operations(previous.opcode):
            patch.require(everything, instruction, reason)
    return patch


def _padding(program: Program, forcing: Forcing) -> Patch:
    """Each ALU instruction has time to finish before the next instruction begins."""
    patch, has, reason = Patch(program), program.target.has, forcing.reason("ALU instructions are padded")
    pad = [_WAIT_FOR_ALU, nops(has.longest_nop)] if has.depctr else [nops(has.longest_nop)]
    for previous, instruction in _places(program, forcing.lines) if forcing.pad_alu else ():
        if not previous or previous.opcode.is_valu or (previous.opcode.is_salu and previous.writes):
            # One s_nop does not outlast the longest MFMA.
            patch.pad(pad + pad if previous and is_mfma(previous.opcode) else pad, instruction, reason)
    return patch


def _split_pairs(program: Program, forcing: Forcing) -> Patch:
    patch, reason = Patch(program), forcing.reason("Pairs of instructions are split")
    for pair in program.instructions if forcing.split_vopd else ():
        if pair.dual and pair.line in forcing.lines and (singles := _in_safe_order(pair, program)):
            first, second = singles
            patch.inserted[pair.id] = [(first, reason)]
            fields = {name: getattr(second, name) for name in ("opcode", "definitions", "operands", "modifiers")}
            patch.replace(pair, pair.changed(dual=(), **fields), reason)
    return patch


def _in_safe_order(pair: Instruction, program: Program) -> tuple[Instruction, Instruction] | None:
    """The halves as single instructions. A pair reads all its sources before it writes, and so must they."""
    singles = []
    for half in pair.dual:
        code = opcode(single_name(half.name))
        if not (code.known and code.exists_on(program.target)):
            return None
        single = build(code.name, half.definitions, half.operands, modifiers=half.modifiers)
        singles.append(single.with_masks(program.wave_size))
    x, y = singles
    return next(((a, b) for a, b in ((x, y), (y, x)) if not a.writes & b.reads), None)
