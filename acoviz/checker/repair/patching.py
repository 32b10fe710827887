"""Changes to a program's waits that are decided beforehand, and the pass that makes them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

from acoviz.checker.reports.findings import LineEdit
from acoviz.dataflow import Analysis, Fact, Reason, Site, State, solve
from acoviz.ir import Instruction, Program
from acoviz.ir.waits import build_waits, counts_of
from acoviz.isa.counters import EXPERT_WAIT, Counts, decode_wait, encode_wait, wait_fields
from acoviz.isa.immediates import LONGEST_CLAUSE, decode_clause, decode_depctr, encode_clause

_GETPC_SEQUENCE = 3
"""The most instructions between an `s_getpc_b64` and the last addition that counts bytes from it."""


@dataclass
class Patch:
    """By the id of the instruction that is changed, or that new ones go before."""

    program: Program
    inserted: dict[int, list[tuple[Instruction, Reason]]] = field(default_factory=dict)
    replaced: dict[int, tuple[Instruction | None, Reason]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.inserted or self.replaced)

    def insert(self, counts: Counts, before: Instruction, reason: Reason) -> list[LineEdit]:
        return self._put(build_waits(counts, self.program.generation), before, reason)

    def _put(self, new: Sequence[Instruction], before: Instruction, reason: Reason) -> list[LineEdit]:
        spelled = [self.program.spell(each) for each in new]
        self.inserted.setdefault(before.id, []).extend((each, reason) for each in spelled)
        return [LineEdit("insert", before.line, each.text, before, each) for each in spelled]

    def pad(self, padding: Sequence[Instruction], before: Instruction, reason: Reason) -> list[LineEdit]:
        """Put instructions before another, or as near to it as a clause or an address sequence allows."""
        block, position = self.program.places[before.id]
        code = self.program.blocks[block].instructions
        position, edits = self._make_room(code, position, reason)
        return [*edits, *self._put(padding, code[position], reason)]

    def replace(self, old: Instruction, new: Instruction | None, reason: Reason) -> LineEdit:
        self.replaced[old.id] = new, reason
        return LineEdit("replace" if new else "remove", old.line, self.program.spell(new).text if new else "", old, new)

    def recount(self, wait: Instruction, counts: Counts, reason: Reason) -> LineEdit:
        """Give a wait other counts. If it then waits for nothing, it goes."""
        generation = self.program.generation
        imm, stays = encode_wait(wait.name, counts, generation), bool(counts)
        if wait.name == EXPERT_WAIT:  # its other fields end hazards
            own = sum(
                (1 << width) - 1 << low for field in wait_fields(wait.name, generation).values() for low, width in field
            )
            imm = imm & own | wait.imm & ~own
            stays |= bool(decode_depctr(imm))
        return self.replace(wait, wait.changed(imm=imm) if stays else None, reason)

    def require(self, counts: Counts, consumer: Instruction, reason: Reason) -> list[LineEdit]:
        """Make `counts` hold at the consumer: tighten the waits just before it, and insert what they cannot hold."""
        block, position = self.program.places[consumer.id]
        code, generation = self.program.blocks[block].instructions, self.program.generation
        position, edits = self._make_room(code, position, reason)
        missing = dict(counts)
        for earlier in range(position - 1, -1, -1):
            if not code[earlier].opcode.is_counter_wait and code[earlier].name not in ("s_nop", EXPERT_WAIT):
                break
            wait = self._current(code[earlier])
            present = counts_of(wait, generation) if wait else None
            if wait and wait.name == EXPERT_WAIT:
                present = decode_wait(wait.name, wait.imm, generation)
            if wait and present is not None:
                taken = {c: missing.pop(c) for c in wait_fields(wait.name, generation) if c in missing}
                if tighter := {c: count for c, count in taken.items() if count < present.get(c, count + 1)}:
                    edits.append(self.recount(wait, {**present, **tighter}, reason))
        return [*edits, *self.insert(missing, code[position], reason)]

    def _current(self, instruction: Instruction) -> Instruction | None:
        return self.replaced[instruction.id][0] if instruction.id in self.replaced else instruction

    def _make_room(self, code: Sequence[Instruction], position: int, reason: Reason) -> tuple[int, list[LineEdit]]:
        """Where a wait may go. A hard clause admits none, so one that reaches the place ends before it."""
        if (start := address_sequence_start(code, position)) is not None:
            return start, []
        for earlier in range(position - 1, -1, -1):
            if code[earlier].name == "s_clause" and (clause := self._current(code[earlier])):
                ahead = position - earlier - 1
                if ahead >= decode_clause(clause.imm):
                    break
                if not ahead:
                    return earlier, []
                shorter = clause.changed(imm=encode_clause(ahead, clause.imm)) if ahead > 1 else None
                return position, [self.replace(clause, shorter, reason)]
            if code[earlier].opcode.is_valu or position - earlier > LONGEST_CLAUSE:
                break
        return position, []


def address_sequence_start(code: Sequence[Instruction], position: int) -> int | None:
    """If the instruction adds a relocation to the pc: the place of the `s_getpc_b64`, which it counts bytes from."""
    if any("@" in operand.constant for each in code[position : position + 2] for operand in each.operands):
        for earlier in range(position - 1, max(position - _GETPC_SEQUENCE - 2, -1), -1):
            if code[earlier].name == "s_getpc_b64":
                return earlier
    return None


class Stateless(State):
    def copy(self) -> Self:
        return self

    def facts(self) -> Iterator[Fact]:
        return iter(())


class RepairWaits(Analysis[Stateless]):
    name = "repair_waits"
    strippable = False

    def __init__(self, patch: Patch):
        super().__init__(patch.program)
        self._patch = patch
        self._touched = patch.inserted.keys() | patch.replaced.keys()

    def initial(self) -> Stateless:
        return Stateless()

    def transfer(self, state: Stateless, instruction: Instruction, site: Site) -> None:
        if instruction.id not in self._touched:
            return
        for wait, reason in self._patch.inserted.get(instruction.id, ()):
            site.insert(wait._replace(text=""), reason)
        if change := self._patch.replaced.get(instruction.id):
            changed, reason = change
            if changed:
                site.replace(changed, reason)
            else:
                site.remove(reason)


def patched(program: Program, edits: Iterable[LineEdit]) -> Program:
    """With the edits of some of its findings made."""
    patch = Patch(program)
    for action, line, _, at, new in edits:
        reason = Reason("edit", "A finding asks for it.", at)
        if action != "insert":
            patch.replace(at, new and new._replace(id=at.id), reason)
        elif new:
            block, position = program.places[at.id]
            behind = program.blocks[block].instructions[position + 1 : position + 2] if line > at.line else ()
            patch.inserted.setdefault((*behind, at)[0].id, []).append((new, reason))
    return solve(RepairWaits(patch), checkpoints=False).result
