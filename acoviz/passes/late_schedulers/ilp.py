"""Starts loads early, keeps clauses together, and puts other work between an ALU instruction and its user."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from acoviz.dataflow import Decision, Reason
from acoviz.ir import Instruction, Program
from acoviz.ir.memory_latency import guessed_latency
from acoviz.isa.opcodes import Format, Opcode
from acoviz.isa.table.traits import ENDS_FLOW
from acoviz.isa.targets import Target
from acoviz.isa.timing.costs import cost_of
from acoviz.passes.clauses import may_share_clause
from acoviz.passes.late_schedulers import clock
from acoviz.passes.late_schedulers.sliding import WindowScheduler
from acoviz.passes.late_schedulers.window import Node, Slots, Window
from acoviz.wording import plural

_ALL: Slots = -1


class _Cost(NamedTuple):
    latency: int
    issue_cycles: int


class _Costs(dict[Opcode, _Cost]):
    def __init__(self, target: Target):
        self._target = target

    def __missing__(self, code: Opcode) -> _Cost:
        cost = cost_of(code, self._target)
        return self.setdefault(code, _Cost(cost.latency, cost.issue_cycles))


def _is_memory(instruction: Instruction) -> bool:
    code = instruction.opcode
    if code.is_ds:
        return "gds" not in instruction.modifiers
    return code.is_vmem or code.is_flat or code.is_smem or code.is_export or code.format is Format.LDSDIR


class ScheduleIlp(WindowScheduler):
    """Starts loads early, and puts other work between an instruction and its user."""

    name = "schedule_ilp"

    def __init__(self, program: Program):
        super().__init__(program)
        self._costs = _Costs(program.target)

    def may_overtake(self, instruction: Instruction) -> bool:
        """A load may be placed before ALU instructions that it does not depend on, unless it is volatile."""
        is_volatile = "volatile" in instruction.modifiers.get("semantics", "")
        return _is_memory(instruction) and bool(instruction.definitions) and not is_volatile

    def latency(self, instruction: Instruction) -> int:
        """The cycles from its issue until its result can be read."""
        code = instruction.opcode
        guess = None if code.is_valu or code.is_salu else guessed_latency(instruction)
        return self._costs[code].latency if guess is None else guess

    def issue_cycles(self, instruction: Instruction) -> int:
        """The cycles until the next instruction can issue."""
        return self._costs[instruction.opcode].issue_cycles

    def forms_clause(self, first: Instruction, second: Instruction) -> bool:
        """Whether two memory instructions are worth keeping side by side."""
        return may_share_clause(first, second)

    def rank(self, node: Node, window: Window) -> Any:
        """Of the candidates, the lowest goes next: the one that is ready first, though interpolations stay together."""
        previous = window.previous
        if previous and previous.instruction.opcode.format is Format.VINTRP:
            return node.instruction.opcode.format is not Format.VINTRP, node.ready, node.slot
        return False, node.ready, node.slot

    def begin(self, block: int, previous: Window | None) -> Window:
        window = Window(self.program.blocks[block].instructions, self._describe, [], [], {}, {})
        if previous:
            window.cycle, window.writers = previous.cycle, previous.writers
            if not previous.placed or ENDS_FLOW.isdisjoint(previous.placed[0].opcode.traits):  # it may run on into this
                window.results = previous.results
        self._fill(window)
        return window

    def _prepare(self, window: Window, node: Node) -> None:
        clock.enter(window, node)

    def decide(self, state: Window, decision: Decision) -> Instruction | None:
        if not state.nodes:
            return None
        node, reason = self._choose(state)
        instruction = node.instruction
        (decision.note if node is state.nodes[0] else decision.move)(instruction, reason)
        state.place(node)
        clock.issue(state, node, self.issue_cycles(instruction), self.latency(instruction))
        self._refill(state, node.slot)
        return instruction

    def order(self, state: Window) -> Sequence[Instruction]:
        return state.last_first()[::-1]

    def _choose(self, window: Window) -> tuple[Node, Reason]:
        goal, previous = window.fixed[0] if window.fixed else None, window.previous
        if goal and previous and not goal.after and self.forms_clause(previous.instruction, goal.instruction):
            words = partial(_continues_clause, goal.instruction, previous.instruction)
            return goal, Reason("clause", words, goal.instruction, (previous.instruction,))
        needed, clause, is_open = self._needed_by_clause(window) if goal else (_ALL, [], False)
        candidates = window.free(needed)
        if goal and not candidates:
            words = partial(
                _in_its_turn, goal.instruction, window.nodes.index(goal), self.may_overtake(goal.instruction)
            )
            return goal, Reason("in-order", words, goal.instruction)
        if len(candidates) > 1:
            candidates.sort(key=lambda node: self.rank(node, window))
        best = candidates[0]
        # The nodes change later, so what the sentence needs of them is taken now.
        times = [(node.instruction, node.ready - window.cycle, node.waits_for) for node in candidates[:2]]
        words = partial(_first_ready, times, len(candidates), clause, is_open)
        causes = (best.waits_for,) if best.waits_for and best.ready > window.cycle else ()
        return best, Reason("ready-first", words, best.instruction, causes)

    def _needed_by_clause(self, window: Window) -> tuple[Slots, list[Instruction], bool]:
        """What must precede the next fixed instruction's clause, that clause, and if it may outgrow the window."""
        needed = slots = 0
        members: list[Instruction] = []
        for node in window.fixed:
            if members and (node.after & slots or not self.forms_clause(members[-1], node.instruction)):
                break
            members.append(node.instruction)
            needed, slots = needed | node.after, slots | node.slot
            if not _is_memory(node.instruction):
                break
            if node is window.nodes[-1] and window.entered <= len(window.code):
                return ~slots, members, True
        return needed, members, False

    def _describe(self, window: Window, node: Node) -> tuple[str, str]:
        stall = node.ready - window.cycle
        value = f"ready in {plural(stall, 'cycle')}" if stall > 0 else "ready"
        return "blocked" if node.after or node in window.fixed[1:] else value, "keeps its order" * (
            node in window.fixed
        )


def _continues_clause(instruction: Instruction, previous: Instruction) -> str:
    return f"Line {instruction.line} goes next, to be in one clause with line {previous.line}."


def _in_its_turn(instruction: Instruction, overtaken: int, may_overtake: bool) -> str:
    if not may_overtake:
        return f"Line {instruction.line} goes next: it keeps its place, and all that stood before it is placed."
    gain = f" It overtakes {plural(overtaken, 'ALU instruction')}." if overtaken else ""
    return (
        f"Line {instruction.line} goes next: it is the first load in the window, and all that it needs is placed.{gain}"
    )


def _readiness(stall: int, waits_for: Instruction | None) -> str:
    if stall > 0 and waits_for:
        return f"waits {plural(stall, 'cycle')} for line {waits_for.line}"
    return f"has been ready for {plural(-stall, 'cycle')}" if stall < 0 else "is ready now"


def _first_ready(
    times: Sequence[tuple[Instruction, int, Instruction | None]],
    count: int,
    clause: Sequence[Instruction],
    is_open: bool,
) -> str:
    (chosen, stall, waits_for), *others = times
    if not clause:
        group = "in the window"
    elif is_open:
        group = f"before line {clause[0].line}, whose clause may go on past the window"
    else:
        group = f"before {'the clause of ' * (len(clause) > 1)}line {clause[0].line}"
        group = f"that must come {group}"
    if not others:
        return f"Line {chosen.line} goes next, as the only free instruction {group}. It {_readiness(stall, waits_for)}."
    rival, its_stall, its_wait = others[0]
    opening = f"Line {chosen.line} goes next, of {count} free instructions {group}. It {_readiness(stall, waits_for)}"
    if its_stall == stall:
        return f"{opening}; line {rival.line} is no sooner, and loses the tie."
    preferred = ", but is ranked lower" if its_stall < stall else ""
    return f"{opening}; line {rival.line} {_readiness(its_stall, its_wait)}{preferred}."
