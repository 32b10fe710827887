"""Full waits in a range of lines, to find out on hardware whether a race is there."""

from __future__ import annotations

from acoviz.checker.repair.patching import Patch
from acoviz.dataflow import Reason
from acoviz.errors import AcovizError, whole_number
from acoviz.ir import Program
from acoviz.ir.waits import is_filler
from acoviz.isa.counters import counter_limits
from acoviz.queues.operations import issues_operations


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


def forced_waits(program: Program, lines: range) -> Patch:
    """Nothing is in flight where the range is entered, and each memory operation in it finishes before the next."""
    patch, everything = Patch(program), dict.fromkeys(counter_limits(program.generation), 0)
    reason = Reason("forced", f"Full waits are forced in lines {lines.start} to {lines.stop - 1}.")
    is_due = was_inside = False
    for block in program.blocks:
        # A way into a block may come from outside the range.
        was_inside &= all(_ends_inside(program, pred, lines) for pred in block.linear_preds)
        for instruction in block.instructions:
            is_inside = instruction.line in lines
            is_due |= is_inside and not was_inside
            was_inside = is_inside
            if is_filler(instruction) or instruction.opcode.is_pseudo:
                continue
            if is_due:
                patch.require(everything, instruction, reason)
            is_due = is_inside and issues_operations(instruction.opcode)
    return patch


def _ends_inside(program: Program, block: int, lines: range) -> bool:
    code = program.blocks[block].instructions
    return bool(code) and code[-1].line in lines
