"""What a rule reports: a chain of instructions, and what must go before the last of them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, TypeAlias

from acoviz.ir import Instruction, build
from acoviz.ir.waits import build_depctr
from acoviz.isa.immediates import DEPCTR_FIELDS
from acoviz.isa.opcode_groups import select
from acoviz.isa.registers import RegisterMask


class Link(NamedTuple):
    """One instruction's part in a hazard."""

    instruction: Instruction
    did: str
    """In the past tense, with `{}` for the registers: `read {} as a lane mask`."""
    registers: RegisterMask = 0


Chain: TypeAlias = tuple[Link, ...]
"""In program order."""


class FixParts(NamedTuple):
    """A fix, by where it goes."""

    before: tuple[Instruction, ...]
    rewritten: Instruction | None
    behind: tuple[Instruction, ...]


@dataclass(slots=True)
class Hazard:
    fix: Instruction | tuple[Instruction, ...]
    """What to insert, or the checked instruction with other fields, from its `changed` method.

    In a tuple that has the checked instruction, what follows it goes behind it. An empty one repairs nothing.
    """
    chain: Chain = ()
    """What led up to the checked instruction."""
    does: str = "follows"
    """The checked instruction's part, in the present tense, with `{}` for the registers: `overwrites {}`."""
    registers: RegisterMask = 0
    distance: tuple[int, int] | None = None
    """The wait states that are needed, and those that there are."""
    detail: str = ""
    """Words that go on from `does`, and that a near miss leaves out."""
    doubt: str = ""
    """What the text does not show, if the fault depends on it. The checker then only warns."""
    behind: bool = False
    """The fix goes after the checked instruction."""
    counts: str = ""
    """The group of opcodes that `distance` is in, such as `VALU`, if it is not in wait states."""
    strict: bool = False
    """Only a compiler guards against it, so only strict mode reports it."""

    @property
    def weight(self) -> int:
        """2 for an error, 1 for a warning, and 0 for what is left to strict mode."""
        return 0 if self.strict else 1 if self.doubt else 2

    @property
    def lacks(self) -> int:
        """How much further apart the two must be."""
        needs, has = self.distance or (0, 0)
        return needs - has

    def worth(self, instruction: Instruction) -> int:
        """What an instruction between the two adds to their distance."""
        return int(select(self.counts)(instruction.opcode)) if self.counts else wait_states(instruction)

    @property
    def fixes(self) -> tuple[Instruction, ...]:
        return (self.fix,) if isinstance(self.fix, Instruction) else self.fix

    def parts(self, checked: Instruction) -> FixParts:
        fixes = self.fixes
        for place, fix in enumerate(fixes):
            if fix.id == checked.id:
                return FixParts(fixes[:place], fix, fixes[place + 1 :])
        return FixParts((), None, fixes) if self.behind else FixParts(fixes, None, ())


@cache
def nops(count: int) -> Instruction:
    """An `s_nop` of so many wait states. It is split on insertion if one cannot hold them."""
    if count < 1:
        raise ValueError(f"an s_nop is at least 1 wait state, not {count}")
    return build("s_nop", imm=count - 1)


@cache
def depctr(**fields: int) -> Instruction:
    """An `s_waitcnt_depctr`, such as `depctr(sa_sdst=0)`."""
    for name, count in fields.items():
        if name not in DEPCTR_FIELDS:
            raise ValueError(f"s_waitcnt_depctr has no field {name}, only {', '.join(DEPCTR_FIELDS)}")
        most = (1 << DEPCTR_FIELDS[name][1]) - 1
        if not 0 <= count <= most:
            raise ValueError(f"{name} is from 0 to {most}, not {count}")
    return build_depctr(**fields)


def too_close(needs: int, has: int, chain: Chain, does: str = "follows", registers: RegisterMask = 0) -> Hazard | None:
    """The hazard of an instruction that `has` fewer wait states after the chain than it `needs`, else None."""
    return Hazard(nops(needs - has), chain, does, registers, (needs, has)) if has < needs else None


def strict_only(hazard: Hazard | None, why: str) -> Hazard | None:
    """The hazard as one that only a compiler guards against. Strict mode warns of it, and says `why`."""
    return hazard and replace(hazard, doubt=why, strict=True)


def shipped_without(hazard: Hazard | None) -> Hazard | None:
    """The hazard as a warning, for a fixed latency that kernels in daily use do not wait for on their only path."""
    return hazard and replace(hazard, doubt="AMD asks for this wait, but kernels in daily use do without it")


def worst(hazards: Iterable[Hazard | None]) -> Hazard | None:
    """Of hazards with a distance, the surest one, with the fix that ends them all."""
    found = [hazard for hazard in hazards if hazard]
    if len(found) < 2:
        return found[0] if found else None
    surest = max(found, key=lambda hazard: (hazard.weight, hazard.lacks))
    return replace(surest, fix=max(found, key=lambda hazard: hazard.lacks).fix)


def wait_states(instruction: Instruction) -> int:
    """How many wait states an instruction is worth."""
    code = instruction.opcode
    return (instruction.imm & 0xF) + 1 if code.name == "s_nop" else 0 if code.is_pseudo else 1
