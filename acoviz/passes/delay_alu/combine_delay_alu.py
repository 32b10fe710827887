"""Folds a delay into the free second field of the one before it. After aco_insert_delay_alu.cpp.

`s_delay_alu` has a field for the next instruction and one for an instruction up to five further on, so two
delays close together need only one word. The state is the last delay whose second field is free. It does not
outlive its block.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Self

from acoviz.dataflow import Analysis, Fact, Reason, Site, Solver, State
from acoviz.errors import PassError
from acoviz.ir import Instruction, Program
from acoviz.isa.immediates import DELAY_NAMES, SKIP_NAMES, Delay, decode_delay, encode_delay
from acoviz.isa.opcodes import opcode
from acoviz.passes.delay_alu.alu_results import SALU, TRANS, meaning_of
from acoviz.passes.support import require_feature
from acoviz.wording import plural

_DELAY = opcode("s_delay_alu")
_LONGEST_SEARCH = 64


class OpenDelay(State):
    __slots__ = ("delay", "longest_skip", "skip")

    def __init__(self, longest_skip: int, delay: Instruction | None = None, skip: int = 0):
        self.longest_skip = longest_skip
        self.delay = delay
        self.skip = skip
        """The instructions since."""

    def copy(self) -> Self:
        return type(self)(self.longest_skip, self.delay, self.skip)

    def facts(self) -> Iterator[Fact]:
        if self.delay:
            value = f"{plural(self.skip, 'instruction')} back"
            kind = f"second field free, up to {self.longest_skip} back"
            yield Fact("delays", "last delay", value, (self.delay,), number=self.skip, kind=kind)


class CombineDelayAlu(Analysis[OpenDelay]):
    """Folds an `s_delay_alu` into the free second field of the one before it."""

    name = "combine_delay_alu"

    longest_skip = len(SKIP_NAMES) - 1
    """How many instructions may stand between the two."""

    def __init__(self, program: Program):
        super().__init__(program)
        require_feature(program, "delay_alu", self.name, _DELAY.name)
        if self.longest_skip >= len(SKIP_NAMES):
            raise PassError(
                f"longest_skip is {self.longest_skip}, but {_DELAY.name} holds {len(SKIP_NAMES) - 1} at most"
            )

    def may_combine(self, earlier: Instruction, later: Instruction) -> bool:
        """Whether two delays, each with one field in use, become one. By default always."""
        return True

    def is_counted(self, instruction: Instruction) -> bool:
        """Whether an instruction between the two counts in the skip field. By default all do."""
        return True

    def initial(self) -> OpenDelay:
        return OpenDelay(self.longest_skip)

    def enter(self, block: int, solver: Solver[OpenDelay]) -> OpenDelay:
        return self.initial()

    def transfer(self, state: OpenDelay, instruction: Instruction, site: Site) -> None:
        earlier = state.delay
        if instruction.opcode is _DELAY:
            first, skip, second = decode_delay(instruction.imm)
            if not skip and not second:
                earlier = earlier if earlier and self.may_combine(earlier, instruction) else None
                if earlier:
                    combined = earlier.changed(imm=encode_delay(Delay(earlier.imm, state.skip, first)))
                    reason = _reason(earlier, first, state.skip, site)
                    site.revise(earlier, combined, reason)
                    site.remove(reason)
                state.delay, state.skip = None if earlier else instruction, 0
                return
        if earlier and self.is_counted(instruction):
            state.skip += 1
            if state.skip > self.longest_skip:
                state.delay = None


def _reason(earlier: Instruction, field: int, skip: int, site: Site) -> Reason:
    following = site.code[site.position + 1 : site.position + 2]
    consumer = following[0] if following else None
    causes = _producer(field, consumer, site) if consumer else ()
    return Reason("combined-delay", partial(_sentence, earlier, field, skip, consumer, causes), consumer, causes)


def _producer(field: int, consumer: Instruction, site: Site) -> tuple[Instruction, ...]:
    """The instruction that a delay names, counted back as the hardware does, if this block has it."""
    if not (meaning := meaning_of(field)):
        return ()
    pipe, distance = meaning
    for position in range(site.position - 1, max(site.position - _LONGEST_SEARCH, -1), -1):
        other = site.code[position]
        code = other.opcode
        if pipe == SALU:
            if code.is_salu and other.writes & consumer.operand_reads:
                return (other,)
        elif code.is_trans if pipe == TRANS else code.is_valu:
            distance -= 1
            if not distance:
                return (other,)
    return ()


def _sentence(
    earlier: Instruction, field: int, skip: int, consumer: Instruction | None, causes: tuple[Instruction, ...]
) -> str:
    name = DELAY_NAMES[field] if field < len(DELAY_NAMES) else str(field)
    subject = consumer.where if consumer else "the next block"
    awaits = f"waits for {causes[0].where}" if causes else "has a delay"
    return (
        f"{SKIP_NAMES[skip]} {name}: {subject} {awaits}. That fits in the second field of "
        f"the delay at line {earlier.line}, {plural(skip, 'instruction')} earlier."
    )
