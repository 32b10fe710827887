"""Groups neighbouring memory instructions, so that they issue together. After aco_form_hard_clauses.cpp.

From GFX10, `s_clause n` keeps other waves off the memory pipeline for the next n + 1 instructions, which helps
the cache when their addresses are close. Members must be of one kind, and ACO takes only those that look likely
to share cache lines with the first. The state is the clause under way. Clauses that the input already has are
explained and left as they are.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Self

from acoviz.dataflow import Analysis, Fact, Reason, Site, Solver, State
from acoviz.ir import Instruction, Program, build
from acoviz.ir.images import nsa_words, uses_sampler
from acoviz.isa.immediates import decode_clause
from acoviz.isa.opcodes import Format, opcode
from acoviz.passes.clauses import may_share_clause
from acoviz.passes.support import overrides, require_feature

_CLAUSE = opcode("s_clause")


class OpenClause(State):
    __slots__ = ("kind", "left", "members")

    def __init__(self, members: tuple[Instruction, ...] = (), left: int = 0, kind: str = ""):
        self.members = members
        self.left = left
        """How many of the members are yet to come."""
        self.kind = kind

    def copy(self) -> Self:
        return type(self)(self.members, self.left, self.kind)

    def facts(self) -> Iterator[Fact]:
        if self.left:
            value = f"{self.left} of {len(self.members)} to come"
            yield Fact("clause", "members", value, self.members, number=self.left, kind=self.kind)


_NO_CLAUSE = OpenClause()


class FormHardClauses(Analysis[OpenClause]):
    """Puts `s_clause` before a run of memory instructions that should issue together."""

    name = "form_hard_clauses"

    shortest_clause = 2
    """The fewest instructions that are worth an `s_clause`."""

    def __init__(self, program: Program):
        super().__init__(program)
        require_feature(program, "longest_clause", self.name, _CLAUSE.name)
        self._asks_all = overrides(self, FormHardClauses, "kind_of")

    def longest_clause(self) -> int:
        """The most instructions in one clause."""
        return self.program.generation.has.longest_clause

    def kind_of(self, instruction: Instruction) -> str | None:
        """What the members of a clause must have in common, in words. None keeps an instruction out of clauses."""
        code, target = instruction.opcode, self.program.target
        if not (code.is_smem or code.is_vmem or code.is_flat) or not instruction.operands:
            return None
        if code.is_smem:
            return "scalar memory"
        space = "FLAT" if code.format is Format.FLAT else "vector memory"
        if not target.has.typed_clauses:
            unsafe = target.has.nsa_clause_bug and nsa_words(instruction)
            return space if instruction.definitions and not unsafe else None
        if "bvh" in code.traits:
            return "ray intersection"
        if uses_sampler(instruction):
            return None if target.point_sample_accel and "point_sample" in code.traits else "image sample"
        action = "atomic" if "atomic" in code.traits else "load" if instruction.definitions else "store"
        return f"{'image' if code.format is Format.MIMG else space} {action}"

    def may_share_clause(self, first: Instruction, other: Instruction) -> bool:
        """Whether two instructions of one kind look likely to share cache lines."""
        return may_share_clause(first, other)

    def initial(self) -> OpenClause:
        return OpenClause()

    def enter(self, block: int, solver: Solver[OpenClause]) -> OpenClause:
        return _NO_CLAUSE

    def transfer(self, state: OpenClause, instruction: Instruction, site: Site) -> None:
        code = instruction.opcode
        if state.left:
            state.left -= 1
        elif code.is_valu and not self._asks_all:
            pass
        elif code is _CLAUSE:
            start = site.position + 1
            if members := tuple(site.code[start : start + decode_clause(instruction.imm)]):
                state.members, state.left, state.kind = members, len(members), "in the input"
                site.note(Reason("clause", partial(_existing, members), members[0], members))
        elif (self._asks_all or not code.is_salu) and (kind := self.kind_of(instruction)):
            members, ending = self._run_from(site.code, site.position, kind)
            if len(members) >= self.shortest_clause:
                state.members, state.left, state.kind = members, len(members) - 1, kind
                reason = Reason("clause", partial(_formed, members, kind, ending), instruction, members)
                site.insert(build(_CLAUSE.name, imm=len(members) - 1), reason)

    def _run_from(self, code: Sequence[Instruction], start: int, kind: str) -> tuple[tuple[Instruction, ...], str]:
        """The longest clause that starts here, and why it ends."""
        end, ending = start + 1, "The block ends there."
        while end < len(code):
            other = code[end]
            if self.kind_of(other) != kind:
                ending = f"The {other.mnemonic} after them is not of that kind."
                break
            if not self.may_share_clause(code[start], other):
                ending = f"The {other.mnemonic} after them differs in its descriptor, encoding or use of a result."
                break
            if end - start == self.longest_clause():
                ending = "A clause holds no more."
                break
            end += 1
        return tuple(code[start:end]), ending


def _extent(members: Sequence[Instruction]) -> str:
    return f"lines {members[0].line} to {members[-1].line}"


def _formed(members: Sequence[Instruction], kind: str, ending: str) -> str:
    return (
        f"A clause of {len(members)}: {_extent(members)} are {kind} instructions that may share cache lines. {ending}"
    )


def _existing(members: Sequence[Instruction]) -> str:
    return f"A clause of {len(members)}: {_extent(members)} issue together, with no other wave's in between."
