"""The last writer of each register, and the uses that each value has left."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from acoviz.dataflow import Fact, State
from acoviz.ir import Instruction, Operand
from acoviz.isa.registers import VGPR0, RegisterMask, describe_registers, span
from acoviz.passes.optimize_postra.values import Place, Values, is_dpp_move
from acoviz.passes.use_counts import describe_uses

_SCALARS = span(0, VGPR0)


class Write(NamedTuple):
    instruction: Instruction
    place: Place
    """Later writes compare greater."""
    doubt: str = ""
    """For a write whose value ACO does not track, what happened to the register: `was written in part`."""
    copied: Write | None = None
    """For a copy of scc, the write of scc that it saved."""


@dataclass(slots=True, repr=False)
class Writers(State):
    values: Values
    scalar: dict[int, Write]
    """By register, as is `vector`."""
    vector: dict[int, Write]
    unknown: RegisterMask
    """The registers whose last writer depends on the path."""
    journal: dict[object, dict[int, Any]]
    """What rewrites have changed in the whole program, and when. All states share it, and ignore what came later."""
    time: int = 0

    def copy(self) -> Writers:
        return Writers(self.values, self.scalar.copy(), self.vector.copy(), self.unknown, self.journal, self.time)

    def last(self, register: int) -> Write | None:
        return (self.scalar if register < VGPR0 else self.vector).get(register)

    def record(self, write: Write) -> None:
        for definition in write.instruction.definitions:
            if (first := definition.reg) is None:
                continue
            bank = self.scalar if first < VGPR0 else self.vector
            if definition.bytes == 4:
                bank[first] = write
            else:
                known = write._replace(doubt="was written in part") if definition.bytes % 4 else write
                bank.update(dict.fromkeys(range(first, first + definition.size), known))
        if self.unknown:
            self.unknown &= ~write.instruction.writes

    def _recall(self, key: object, at_first: Any) -> Any:
        changes = self.journal.get(key)
        return next((changes[t] for t in reversed(changes) if t <= self.time), at_first) if changes else at_first

    def _change(self, key: object, value: object) -> None:
        self.time += 1
        self.journal.setdefault(key, {})[self.time] = value

    def uses(self, number: int) -> int:
        """Of a value, as `Values` numbers them."""
        count: int = self._recall(number, self.values.uses(number))
        return count

    def change_uses(self, number: int, by: int) -> None:
        if number:
            self._change(number, max(self.uses(number) + by, 0))

    def form_at(self, place: Place, given: Instruction) -> Instruction | None:
        """What stands where the input has `given`."""
        form: Instruction | None = self._recall(place, given)
        return form

    def set_form(self, place: Place, form: Instruction | None) -> None:
        self._change(place, form)

    def joined(self, linear: Sequence[Writers], logical: Sequence[Writers]) -> Writers:
        """The state on entry to a block, with this one's counts."""
        scalar, unknown = _agreed([state.scalar for state in linear])
        vector, disputed = _agreed([state.vector for state in logical])
        for states, bank in (linear, _SCALARS), (logical, ~_SCALARS):
            for state in states:
                unknown |= state.unknown & bank
        return Writers(self.values, scalar, vector, unknown | disputed, self.journal, self.time)

    def facts(self) -> Iterator[Fact]:
        held: dict[tuple[int, Operand | None], tuple[Instruction, RegisterMask]] = {}
        for register, write in sorted((self.scalar | self.vector).items()):
            writer = write.instruction
            key = writer.id, next((each for each in writer.definitions if each.mask >> register & 1), None)
            held[key] = writer, held.get(key, (writer, 0))[1] | 1 << register
        moves, writers = [], []
        for (_, result), (writer, mask) in held.items():
            subject, number = describe_registers(mask), self.values.number(result, writer) if result else 0
            count = self.uses(number) if number else None
            if count and is_dpp_move(writer):
                value, kind = f"{describe_uses(count)} left", f"swizzle of {describe_registers(writer.operand_reads)}"
                moves.append(Fact("DPP moves", subject, value, (writer,), mask, number=count, kind=kind))
            kind = "may use it as scratch" if not result else "" if count is None else describe_uses(count)
            writers.append(Fact("last writers", subject, writer.mnemonic, (writer,), mask & writer.writes, kind=kind))
        yield from moves + writers
        if self.unknown:
            subject = "all others" if self.unknown < 0 else describe_registers(self.unknown)
            yield Fact("last writers", subject, "depends on the path", registers=max(self.unknown, 0))


def _agreed(banks: Sequence[dict[int, Write]]) -> tuple[dict[int, Write], RegisterMask]:
    """The writes that all paths have, and the registers on which they disagree."""
    agreed, disputed = banks[0] if banks else {}, 0
    for other in banks[1:]:
        one, agreed = agreed, {register: write for register, write in agreed.items() if other.get(register) is write}
        for register in (one.keys() | other.keys()).difference(agreed):
            if register in one and register in other and one[register].doubt and other[register].doubt:
                agreed[register] = one[register]
            else:
                disputed |= 1 << register
    return agreed, disputed
