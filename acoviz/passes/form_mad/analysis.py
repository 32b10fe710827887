"""Keeps the products and their use counts, and chooses between them at each sum."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from acoviz.dataflow import Analysis, Fact, PassTrace, Reason, Site, State
from acoviz.ir import Instruction, Program, Stage
from acoviz.isa.valu.multiply_add import PRODUCT_BITS, SUMS
from acoviz.passes.form_mad.fusing import fuse
from acoviz.passes.form_mad.values import Values
from acoviz.passes.use_counts import describe_uses
from acoviz.wording import name_lines


class Product(NamedTuple):
    instruction: Instruction
    uses: int
    fusions: tuple[tuple[Instruction, Instruction], ...] = ()
    """Each sum that took it, with the multiply-add that it became."""


@dataclass(slots=True, repr=False)
class Products(State):
    live: dict[int, Product] = field(default_factory=dict)
    """By temporary. A product leaves at its last use, which keeps copies small."""

    def copy(self) -> Products:
        return Products(self.live.copy())

    def facts(self) -> Iterator[Fact]:
        for temp, (instruction, uses, fusions) in self.live.items():
            kind = f"fused at {name_lines(add for add, _ in fusions)}" if fusions else "product"
            yield Fact("products", f"%{temp}", describe_uses(uses), (instruction,), number=uses, kind=kind)


class Candidate(NamedTuple):
    """An operand of a sum that is a product."""

    operand: int
    temp: int
    product: Product

    def __str__(self) -> str:
        return f"%{self.temp} (line {self.product.instruction.line}, {describe_uses(self.product.uses)})"


class FormMad(Analysis[Products]):
    """Fuses a product into the add or subtract that uses it."""

    name = "form_mad"
    stages = (Stage.SSA,)
    strippable = False

    def __init__(self, program: Program):
        super().__init__(program)
        self._values = Values(program)

    def break_tie(self, first: Candidate, second: Candidate) -> tuple[Candidate, str]:
        """The winner of two products with as many uses, and the rule that says so."""
        vector = [each for each in (first, second) if each.product.instruction.opcode.is_valu]
        if len(vector) == 1:
            return vector[0], "a vector product goes before a scalar one"
        return max(first, second, key=lambda each: each.temp), "the higher temporary id wins"

    def initial(self) -> Products:
        return Products()

    def transfer(self, state: Products, instruction: Instruction, site: Site) -> None:
        values = self._values
        if instruction.id in values.dead:
            return
        operands = enumerate(values.operands(instruction)) if state.live else ()
        read = [Candidate(i, each.temp, state.live[each.temp]) for i, each in operands if each.temp in state.live]
        if read and instruction.name in SUMS and _is_binary(instruction):
            self._fuse(state, instruction, read, site)
        for temp in dict.fromkeys(each.temp for each in read):
            if values.last_reader[temp] == instruction.id:
                self._settle(temp, state.live.pop(temp), site)
        if instruction.name in PRODUCT_BITS and _is_binary(instruction) and not values.is_alias(instruction):
            temp = instruction.definitions[0].temp or 0
            # A loop's phi may be the only reader, and it has been passed.
            if temp and values.last_reader.get(temp, -1) > instruction.id:
                state.live[temp] = Product(instruction, values.uses[temp])

    def explain(self, trace: PassTrace, instruction: Instruction) -> Sequence[Reason]:
        if instruction.name not in PRODUCT_BITS:
            return trace.reasons(instruction)
        decisions = (reason for _, edit in trace.edits() for reason in edit.reasons)
        about = (reason for reason in decisions if instruction.id in (cause.id for cause in reason.causes))
        return list({str(reason): reason for reason in (*about, *trace.reasons(instruction))}.values())

    def _fuse(self, state: Products, add: Instruction, candidates: list[Candidate], site: Site) -> None:
        reasons, possible = [], {}
        for each in candidates:
            mad = fuse(each.product.instruction, add, each.operand, self._values, self.program.target)
            if isinstance(mad, str):
                words = f"{each} is not fused into line {add.line}: {mad}."
                reasons.append(Reason("refused", words, add, (each.product.instruction,)))
            else:
                possible[each] = mad
        if not possible:
            site.note(*reasons)
            return
        chosen, reason = self._choose(add, list(possible))
        mad = site.replace(possible[chosen], *reasons, reason)
        instruction, uses, fusions = chosen.product
        state.live[chosen.temp] = Product(instruction, uses - 1, (*fusions, (add, mad)))
        # While the multiply stays, its factors have one more reader.
        for factor in self._values.operands(instruction) if uses > 1 else ():
            if factor.temp in state.live:
                state.live[factor.temp] = state.live[factor.temp]._replace(uses=state.live[factor.temp].uses + 1)

    def _choose(self, add: Instruction, possible: list[Candidate]) -> tuple[Candidate, Reason]:
        causes = tuple(each.product.instruction for each in possible)
        first, second = possible[0], possible[-1]
        if first.temp == second.temp:
            return first, Reason("fused", f"{first} is fused into line {add.line}.", add, causes[:1])
        if first.product.uses == second.product.uses:
            rule, (chosen, why) = "tie", self.break_tie(first, second)
            why = f"they tie, and {why}"
        else:
            rule, chosen, why = "fewest-uses", min(possible, key=lambda each: each.product.uses), "fewer uses win"
        words = f"Line {add.line} can take {first} or {second}: {why}. %{chosen.temp} is fused."
        return chosen, Reason(rule, words, add, causes)

    def _settle(self, temp: int, product: Product, site: Site) -> None:
        """At a product's last use: remove it if every use was fused, and else undo the fusions."""
        multiply, uses, fusions = product
        if uses:
            for add, mad in fusions:
                words = f"%{temp} keeps {describe_uses(uses)}, so fusing it saves nothing: line {add.line} is put back."
                site.revise(mad, add, Reason("undone", words, add, (multiply,)))
        elif temp not in self._values.named_by_dead_code:
            for dead in multiply, *self._values.aliases_of.get(temp, ()):
                words = f"%{dead.definitions[0].temp} has no use left, and line {dead.line} is removed."
                site.revise(dead, None, Reason("dead-product", words, dead, (dead,)))


def _is_binary(instruction: Instruction) -> bool:
    return len(instruction.operands) == 2 and len(instruction.definitions) == 1
