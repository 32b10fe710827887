"""Rewrites that save the copies out of a vector which stays alive."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import or_

from acoviz.dataflow import Reason
from acoviz.ir import Instruction, Operand
from acoviz.isa.opcodes import Format, matches
from acoviz.isa.registers import VECTOR_MASK, describe_registers, span
from acoviz.passes.optimize_postra.rewriter import Peephole, Refusal, Rewriter
from acoviz.passes.optimize_postra.state import Write

_SPLITS = ("p_split_vector", "p_extract_vector")
_FREE_OPERANDS = {
    **dict.fromkeys((Format.SOPK, Format.SOPP), 0),
    **dict.fromkeys((Format.SOP1, Format.VOP1), 1),
    **dict.fromkeys((Format.SOP2, Format.SOPC, Format.VOP2, Format.VOPC), 2),
}
"""How many operands can name any register. Those after them are fixed, or tied to the result."""


def misplaced_parts(vector: Operand, parts: Sequence[Operand], skipped: int = 0) -> dict[int, Operand]:
    """By index, the parts that do not lie where the vector has them, each as it would be there."""
    found, address = {}, 4 * (vector.reg or 0) + vector.byte + skipped
    for index, part in enumerate(parts):
        register, byte = divmod(address, 4)
        if (part.reg, part.byte) != (register, byte):
            found[index] = part._replace(reg=register, byte=byte, mask=span(register, part.size))
        address += part.bytes
    return found


def _in_same_bank(one: Operand, other: Operand) -> bool:
    return bool(one.mask & VECTOR_MASK) == bool(other.mask & VECTOR_MASK)


class VectorRewrites(Rewriter):
    def is_aligned(self, operand: Operand) -> bool:
        """Whether an instruction can name these registers as one operand."""
        alignment = 1 if operand.mask & VECTOR_MASK else 4 if operand.size > 2 else operand.size
        return (operand.reg or 0) % alignment == 0

    def is_read_late(self, instruction: Instruction, index: int) -> bool:
        """Whether an operand is still needed while the results are written, so that it may not overlap them."""
        if instruction.opcode.cost == "wmma" or matches(instruction.name, "v_*qsad_*"):
            return True
        result, is_scalar = instruction.definitions[-1], not instruction.operands[index].mask & VECTOR_MASK
        in_two_passes = instruction.opcode.is_valu and self.program.target.has.wave32
        return in_two_passes and is_scalar and result.bank == "s" and result.size == 2

    def park_unused_parts(self, here: Peephole) -> None:
        """A part that nothing reads stays in the vector's register, so that no copy is made for it."""
        split = here.instruction
        vector = split.operands[0]
        parked = {
            index: part
            for index, part in misplaced_parts(vector, split.definitions).items()
            if _in_same_bank(vector, split.definitions[index]) and not self._values.is_read(part)
        }
        if parked and self._values.lives_after(vector, here.place):
            registers = reduce(or_, (part.mask for part in parked.values()))
            words = f"Line {split.line} does not copy {describe_registers(registers)}, since nothing reads the copy."
            definitions = tuple(parked.get(index, part) for index, part in enumerate(split.definitions))
            here.replace(split.changed(definitions=definitions), Reason("unused-part", words, split, (), registers))

    def read_from_vector(self, here: Peephole) -> None:
        """An operand that was copied out of a vector is read from the vector, if that is unchanged."""
        user = here.instruction
        count = 2 if user.name.startswith("v_writelane") else _FREE_OPERANDS.get(user.opcode.format)
        for index, operand in enumerate(user.operands[:count]):
            if operand.temp and (write := here.writer(operand)) and write.instruction.name in _SPLITS:
                try:
                    self._read_part(here, index, write)
                except Refusal as refusal:
                    here.note(here.reason_against(refusal))

    def _read_part(self, here: Peephole, index: int, write: Write) -> None:
        user, split = here.instruction, write.instruction
        operand, vector, parts = user.operands[index], split.operands[0], split.definitions
        skipped = parts[0].bytes * (split.operands[1].value or 0) if split.name == "p_extract_vector" else 0
        number = next((n for n, part in enumerate(parts) if part.temp == operand.temp), -1)
        part = misplaced_parts(vector, parts, skipped).get(number)
        if not part or not _in_same_bank(vector, operand) or not self._values.lives_after(vector, write.place):
            return
        copy, source = describe_registers(operand.mask), describe_registers(part.mask)
        here.aim(f"Line {user.line} reads {copy}, the copy of {source} from line {split.line}", split)
        here.require_unchanged([vector], write)
        if not self.is_aligned(part):
            raise Refusal("misaligned", f"{source} is not aligned for an operand of that size")
        is_accumulator = user.opcode.cost == "wmma" and index == 2 and part.mask == user.writes
        if part.mask & user.writes and self.is_read_late(user, index) and not is_accumulator:
            raise Refusal("overlaps-result", f"it would write {source} while it still reads that")

        words = f"Line {user.line} reads {source}, which is unchanged since line {split.line} copied it to {copy}."
        operands = list(user.operands)
        operands[index] = operand._replace(reg=part.reg, mask=part.mask)
        here.replace(user.changed(operands=tuple(operands)), Reason("from-vector", words, user, (split,), part.mask))
        if here.uses(operand) > 1:
            here.drop_use(operand, write)
        else:
            words = f"Nothing reads {copy} any more, so line {split.line} leaves that part in {source}."
            changed = split.changed(definitions=(*parts[:number], part, *parts[number + 1 :]))
            here.revise(write, changed, Reason("unused-part", words, split, (user,), part.mask))
