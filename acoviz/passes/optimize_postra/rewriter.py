"""The sweep that tries each rewrite on each instruction, and what a rewrite may ask and do."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar

from acoviz.dataflow import Analysis, PassTrace, Reason, Site, Solver
from acoviz.ir import Instruction, Operand, Program
from acoviz.isa.opcode_groups import select
from acoviz.isa.opcodes import Opcode
from acoviz.isa.registers import EVERY_REGISTER, EXEC, SCC, SCC_MASK, RegisterMask, describe_registers, registers_in
from acoviz.passes.optimize_postra.state import Write, Writers
from acoviz.passes.optimize_postra.values import Place, Values, is_dpp_move

_COPIES = frozenset({"p_extract_vector", "p_create_vector", "p_split_vector", "p_parallelcopy", "p_start_linear_vgpr"})


class Refusal(Exception):
    """Raised by a rewrite whose pattern is there, but which may not be made. `words` finish "not done, because"."""

    def __init__(self, rule: str, words: str, culprit: Instruction | None = None, registers: RegisterMask = 0):
        self.rule, self.words, self.culprit, self.registers = rule, words, culprit, registers


class Peephole:
    """What a rewrite sees of the code around `instruction`, and how it changes that."""

    __slots__ = ("_goal", "_site", "_state", "instruction", "is_gone", "place")

    def __init__(self, state: Writers, instruction: Instruction, site: Site):
        self.instruction = instruction
        self.place = site.block, site.position
        self.is_gone = False
        self._state, self._site = state, site
        self._goal: tuple[str, Instruction | None] = "This is not rewritten", None

    def writer(self, operand: Operand) -> Write | None:
        """The one write that gave all of the operand's registers their value, if that is known."""
        if (first := operand.reg) is None or not (write := self._state.last(first)) or write.doubt:
            return None
        if operand.bytes > 4 and any(self._state.last(each) is not write for each in registers_in(operand.mask)):
            return None
        form = self._state.form_at(write.place, write.instruction)
        return write._replace(instruction=form) if form and form.id == write.instruction.id else write

    def overwritten(self, operand: Operand, since: Write, *, inclusive: bool = False) -> Refusal | None:
        """How an operand's registers may have changed after a write, or (if `inclusive`) by that write too."""
        name = describe_registers(operand.mask)

        def refusal(words: str, culprit: Instruction | None = None) -> Refusal:
            return Refusal("source-overwritten", f"{name} {words}", culprit, operand.mask)

        for register in registers_in(operand.mask):
            if write := self._state.last(register):
                writer = write.instruction
                if write.doubt:
                    return refusal(f"{write.doubt} at line {writer.line}, which ACO does not track", writer)
                # An instruction that was moved shares the place of the one after it.
                if write.place >= since.place and (inclusive or writer.id != since.instruction.id):
                    return refusal(f"was written at line {writer.line}", writer)
        if operand.mask and operand.bytes % 4:
            return refusal("is read in part, which ACO does not track")
        if self._state.unknown & operand.mask and self.place[0] != since.place[0]:
            return refusal("has no known last writer")
        return None

    def require_unchanged(self, operands: Sequence[Operand], since: Write, *, inclusive: bool = False) -> None:
        for operand in operands:
            if refusal := self.overwritten(operand, since, inclusive=inclusive):
                raise refusal

    def code(self, block: int, start: int = 0, stop: int | None = None) -> Iterator[Write]:
        """Part of a block as it stands now. Each instruction comes with its place, so it can be revised."""
        given = self._site.program.blocks[block].instructions
        for position in range(start, len(given) if stop is None else stop):
            if form := self._state.form_at((block, position), given[position]):
                yield Write(form, (block, position))

    def _number(self, value: Operand) -> int:
        write = self.writer(value)
        return self._state.values.number(value, write.instruction if write else None)

    def uses(self, value: Operand) -> int:
        """In the whole program, after the rewrites so far."""
        return self._state.uses(self._number(value))

    def add_use(self, value: Operand) -> None:
        self._state.change_uses(self._number(value), 1)

    def drop_use(self, value: Operand, writer: Write) -> bool:
        """Removes the value's writer if that leaves it unused, and says whether it did."""
        maker = writer.instruction
        self._state.change_uses(self._state.values.number(value, maker), -1)
        if not self.is_unused(maker):
            return False
        rule, noun = ("dead-move", "move") if is_dpp_move(maker) else ("unused", maker.mnemonic)
        words = f"The {noun} at line {maker.line} has no use left, and is removed."
        self._site.revise(maker, None, Reason(rule, words, maker, (maker,), maker.writes))
        return True

    def is_unused(self, instruction: Instruction) -> bool:
        state = self._state
        for result in instruction.definitions:
            number = state.values.number(result, instruction)
            if not number or state.uses(number):
                return False
        return bool(instruction.definitions) and not state.values.must_stay(instruction)

    def aim(self, failure: str, partner: Instruction | None = None) -> None:
        """Says that a pattern is there: `failure` opens the sentence of any refusal from here on."""
        self._goal = failure, partner

    def reason_against(self, refusal: Refusal) -> Reason:
        failure, partner = self._goal
        causes = tuple(each for each in (partner, refusal.culprit) if each)
        registers = refusal.registers or (partner.writes if partner else 0)
        return Reason(refusal.rule, f"{failure}: {refusal.words}.", self.instruction, causes, registers)

    def note(self, *reasons: Reason) -> None:
        self._site.note(*reasons)

    def replace(self, changed: Instruction, *reasons: Reason) -> None:
        self.instruction = self._site.replace(changed, *reasons)
        self._state.set_form(self.place, self.instruction)

    def remove(self, *reasons: Reason) -> None:
        self._site.remove(*reasons)
        self._leave_place()

    def move_before(self, earlier: Write, changed: Instruction, *reasons: Reason) -> None:
        """Rewrite the instruction, and put it before an earlier one of its block."""
        moved = self._site.move_before(earlier.instruction, changed, *reasons)
        self._state.record(Write(moved, earlier.place))
        self._leave_place()

    def _leave_place(self) -> None:
        self._state.set_form(self.place, None)
        self.is_gone = True

    def revise(self, earlier: Write, changed: Instruction, *reasons: Reason) -> Write:
        """Rewrite an instruction that the sweep has passed."""
        if not self.is_unused(earlier.instruction):  # or it would come back
            changed = self._site.revise(earlier.instruction, changed, *reasons) or changed
        self._state.set_form(earlier.place, changed)
        return earlier._replace(instruction=changed)

    def record_writes(self, revised: Write, registers: RegisterMask) -> None:
        """For a revised instruction that writes `registers` now, and did not before."""
        self._state.scalar.update(dict.fromkeys(registers_in(registers), revised))
        self._state.unknown &= ~registers


class Rewriter(Analysis[Writers]):
    joins = True
    strippable = False
    rewrites: ClassVar[tuple[tuple[str, str], ...]] = ()
    """In the order in which they are tried: a method that takes a `Peephole`, and the opcodes that it is for."""

    def __init__(self, program: Program):
        super().__init__(program)
        self._values = Values(program)
        self._exec = Operand.register(EXEC, program.wave_size // 32)._replace(temp=0)
        self._methods: dict[Opcode, list[Callable[[Peephole], None]]] = {}
        self._partners: dict[int, list[Reason]] = {}

    def remove_unused(self, here: Peephole) -> None:
        """An instruction goes if nothing uses its results."""
        if here.is_unused(instruction := here.instruction):
            here.remove(Reason("unused", f"Nothing uses the result of line {instruction.line}.", instruction))

    def needs_scratch_register(self, instruction: Instruction) -> bool:
        """Whether lowering may overwrite a spare scalar register, scc if that is free, to make a copy."""
        if instruction.name not in _COPIES:
            return False
        sources = [each for each in instruction.operands if each.temp and each.bank == "s"]
        results = [each for each in instruction.definitions if each.bank != "v"]
        if instruction.name == "p_parallelcopy":  # only to exchange registers, or to copy all lanes of one
            return any(each.bank == "lv" or any(each.mask & source.mask for source in sources) for each in results)
        return bool(results and sources)

    def initial(self) -> Writers:
        return Writers(self._values, {}, {}, 0, {})

    def enter(self, block: int, solver: Solver[Writers]) -> Writers:
        latest, here = solver.last_state or self.initial(), self.program.blocks[block]
        if any(solver.exit_state(pred) is None for pred in self.program.flow.preds[block]):
            return Writers(self._values, {}, {}, EVERY_REGISTER, latest.journal, latest.time)
        linear, logical = (
            [state for pred in preds if (state := solver.exit_state(pred))]
            for preds in (here.linear_preds, here.logical_preds)
        )
        return latest.joined(linear, logical)

    def transfer(self, state: Writers, instruction: Instruction, site: Site) -> None:
        code, here = instruction.opcode, Peephole(state, instruction, site)
        if (methods := self._methods.get(code)) is None:
            methods = self._methods[code] = [getattr(self, name) for name, ops in self.rewrites if select(ops)(code)]
        for rewrite in methods:
            try:
                rewrite(here)
            except Refusal as refusal:
                here.note(here.reason_against(refusal))
            if here.is_gone:
                return
        self._record(state, here.instruction, here.place)

    def _record(self, state: Writers, instruction: Instruction, place: Place) -> None:
        if "call" in instruction.opcode.traits:
            state.scalar.clear()
            state.vector.clear()
            state.unknown = EVERY_REGISTER
        saved = None
        if instruction.opcode.is_pseudo:
            scc = state.scalar.get(SCC)
            if is_scc_copy(instruction) and scc and not scc.doubt and scc.place[0] == place[0]:
                saved = scc
            if scc and self.needs_scratch_register(instruction) and not self._holds_live_value(scc, place):
                state.scalar[SCC] = Write(instruction, place, "may serve as scratch")
        state.record(Write(instruction, place, "", saved))

    def _holds_live_value(self, scc: Write, place: Place) -> bool:
        results = scc.instruction.definitions
        return any(each.mask == SCC_MASK and self._values.lives_after(each, place) for each in results)

    def explain(self, trace: PassTrace, instruction: Instruction) -> Sequence[Reason]:
        """Also what was decided at later instructions that this one was the other half of."""
        found = [*self._by_partner(trace).get(instruction.id, ()), *trace.reasons(instruction)]
        return list({str(reason): reason for reason in found}.values())

    def _by_partner(self, trace: PassTrace) -> dict[int, list[Reason]]:
        if not self._partners:
            for _, edit in trace.edits():
                for reason in edit.reasons:
                    if reason.causes:
                        self._partners.setdefault(reason.causes[0].id, []).append(reason)
        return self._partners


def is_scc_copy(instruction: Instruction) -> bool:
    operands = instruction.operands
    return instruction.name == "p_parallelcopy" and len(operands) == 1 and operands[0].reg == SCC
