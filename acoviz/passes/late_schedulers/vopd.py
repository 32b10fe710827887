"""Pairs VALU instructions into VOPD instructions. It goes through each block from the end."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from acoviz.dataflow import Decision, PassTrace, Reason, ReasonRole
from acoviz.ir import Instruction
from acoviz.isa.generations import first_with
from acoviz.isa.registers import RegisterMask, describe_registers, register_name
from acoviz.passes.late_schedulers.halves import Half, Mismatch, half_of, paired
from acoviz.passes.late_schedulers.sliding import WindowScheduler
from acoviz.passes.late_schedulers.window import Node, Window

_PARITIES = "even", "odd"
_SAME_PARITY = [Mismatch("parity", f"both results go to {word} registers") for word in _PARITIES]
_BOTH_SECOND = Mismatch("opcode", "both opcodes can only be the second half")
_PORTS = "first", "second", "third"
_MOST_NAMED = 3


class Pair(NamedTuple):
    first: Half
    second: Half


class ScheduleVopd(WindowScheduler):
    """Pairs VALU instructions that can issue together."""

    name = "schedule_vopd"

    def applies(self) -> bool:
        """Whether the program can have VOPD at all. If not, it stays as it is."""
        return self.program.target.has.dual_issue and self.program.wave_size == 32

    def half(self, instruction: Instruction) -> Half | Mismatch:
        """What an instruction would be as half of a pair, or why it cannot be one."""
        return half_of(instruction, self.program.target.has)

    def bank(self, register: int, port: int) -> int:
        """Two halves may not read one bank through the same port. Before GFX12, a hazard makes two banks of four."""
        return register % (2 if port == 2 or self.program.target.has.dual_parity_bug else 4)

    def may_share_source(self) -> bool:
        """Whether both halves may read the same VGPR through one port, and two moves any VGPRs."""
        return self.program.target.has.dual_shares_sources

    def may_overwrite_source(self) -> bool:
        """Whether the first half may write a register that the second reads."""
        return not self.program.target.has.dual_shares_sources

    def rank(self, node: Node, window: Window, surplus: int) -> Any:
        """Of the candidates that make no pair, the lowest goes next.

        Halves are saved for later, and otherwise taken from the parity that has more, since a pair needs one of each.
        `surplus` is how many more of them are odd than even.
        """
        if not isinstance(node.half, Half):
            return 0
        return 2 if surplus and node.half.is_odd != (surplus > 0) else 1

    def pair(self, upper: Half, lower: Half) -> Pair | Mismatch:
        """Two halves as one instruction, or why not. `upper` is the one that comes first in the program."""
        if upper.is_odd == lower.is_odd:
            return _SAME_PARITY[upper.is_odd]
        if not (upper.may_be_first or lower.may_be_first):
            return _BOTH_SECOND
        if shared := upper.instruction.writes & lower.instruction.operand_reads:
            return _reads_result(shared)
        if upper.literal != lower.literal and None not in (upper.literal, lower.literal):
            return Mismatch("literal", "they have different literals, and there is room for one")
        forms = [(upper, lower)]
        if conflict := self._bank_conflict(upper, lower):
            swaps = [(upper, lower.swapped()), (upper.swapped(), lower)]
            if lower.name == "v_dual_mov_b32":  # which would become an addition
                swaps.reverse()
            forms = [(a, b) for a, b in swaps if a and b and not self._bank_conflict(a, b)]
        overwritten = 0 if self.may_overwrite_source() else lower.instruction.writes & upper.instruction.operand_reads
        choices = [] if overwritten else [Pair(b, a) for a, b in forms]
        choices += [Pair(a, b) for a, b in forms]
        if found := next((each for each in choices if each.first.may_be_first), None):
            return found
        if conflict:
            return conflict
        name = describe_registers(overwritten)
        return Mismatch(
            "dependence", f"the only one that can be the first half overwrites {name}, a source of the other"
        )

    def _bank_conflict(self, one: Half, other: Half) -> Mismatch | None:
        may_share = self.may_share_source()
        if may_share and one.name == other.name == "v_dual_mov_b32":
            return None
        may_share &= ("dot2" in one.name) == ("dot2" in other.name)
        for port, ours in one.ports.items():
            if (theirs := other.ports.get(port)) is None or (may_share and ours == theirs and port < 2):
                continue
            if self.bank(ours, port) == self.bank(theirs, port):
                return _in_one_bank(port, ours, theirs)
        return None

    def begin(self, block: int, previous: Window | None) -> Window:
        window = Window(self.program.blocks[block].instructions[::-1], self._describe, [], [], {}, {})
        if self.applies():
            self._fill(window)
        return window

    def order(self, state: Window) -> Sequence[Instruction]:
        return state.last_first() if state.entered else state.code[::-1]

    def _prepare(self, window: Window, node: Node) -> None:
        node.half = self.half(node.instruction)

    def decide(self, state: Window, decision: Decision) -> Instruction | None:
        if not state.nodes:
            return None
        wanted = state.fixed[0].after if state.fixed else -1
        candidates = state.free(wanted) or state.fixed[:1]
        lower, refused = _open_half(state), []
        for node in candidates if lower else ():
            if lower and isinstance(node.half, Half):
                outcome = self.pair(node.half, lower)
                if isinstance(outcome, Pair):
                    return self._join(state, node, lower.instruction, outcome, decision)
                refused.append((node.instruction, outcome))

        node = candidates[0]
        if len(candidates) > 1:
            odd = [each.half.is_odd for each in state.nodes if each.slot & wanted and isinstance(each.half, Half)]
            surplus = 2 * sum(odd) - len(odd)
            node = min(candidates, key=lambda each: self.rank(each, state, surplus))
        instruction = node.instruction
        reasons = [_placed_alone(node, len(state.nodes) == 1)]
        if lower:
            reasons.insert(isinstance(node.half, Half), _left_alone(lower.instruction, refused, state, wanted))
        (decision.note if node is state.nodes[0] else decision.move)(instruction, *reasons)
        state.place(node)
        self._refill(state, node.slot)
        return instruction

    def _join(self, window: Window, node: Node, lower: Instruction, pair: Pair, decision: Decision) -> Instruction:
        upper = node.instruction
        reason = Reason("paired", partial(_paired, upper, lower, pair), upper, (upper, lower))
        dual = decision.replace(upper, paired(*pair, keeping=upper), reason)
        decision.remove(lower, reason)
        assert window.placed, "the lower half was placed last"
        below = window.placed[1]
        window.place(node)
        window.placed, window.previous = (dual, below), None
        self._refill(window, node.slot)
        return dual

    def explain(self, trace: PassTrace, instruction: Instruction) -> Sequence[Reason]:
        if not self.applies():
            words = f"Nothing is paired: VOPD needs wave32, on {first_with('dual_issue')} or later."
            return [Reason("no-vopd", words, instruction, role=ReasonRole.IDLE)]
        reasons = trace.reasons(instruction)
        if pairings := [each for each in reasons if each.rule == "paired"]:
            return pairings
        about = [each for each in reasons if instruction.id in (e.id for e in (each.consumer, *each.causes) if e)]
        # That it might get a partner is no answer, once it is known why it got none.
        return [each for each in about if each.rule != "open-half"] or about

    def _describe(self, window: Window, node: Node) -> tuple[str, str]:
        if not isinstance(node.half, Half):
            return "keeps its order" if node in window.fixed else "cannot be a half", ""
        parity = _PARITIES[node.half.is_odd]
        if node.after or (window.fixed and not window.fixed[0].after & node.slot):
            return "blocked", parity
        if not (lower := _open_half(window)):
            return "can be a half", parity
        outcome = self.pair(node.half, lower)
        return "pairs" if isinstance(outcome, Pair) else f"no pair: {outcome.rule}", parity


@lru_cache(maxsize=1 << 10)
def _reads_result(register: RegisterMask) -> Mismatch:
    return Mismatch("dependence", f"one reads {describe_registers(register)}, the result of the other")


@lru_cache(maxsize=1 << 12)
def _in_one_bank(port: int, one: int, other: int) -> Mismatch:
    clash = "in one bank" if one % 4 == other % 4 else f"both {_PARITIES[one % 2]}"
    return Mismatch(
        "bank", f"their {_PORTS[port]} sources, {register_name(one)} and {register_name(other)}, are {clash}"
    )


def _open_half(window: Window) -> Half | None:
    """The instruction that was placed last, if it can still get a partner."""
    return window.previous.half if window.previous and isinstance(window.previous.half, Half) else None


def _paired(upper: Instruction, lower: Instruction, pair: Pair) -> str:
    words = (
        f"Lines {upper.line} and {lower.line} are paired: one result is odd and one even, "
        "and their sources do not meet in a bank."
    )
    for half in pair:
        given = half.instruction
        if half.name != f"v_dual_{given.name[2:]}" and half.operands != given.operands:
            words += f" For that, line {given.line} becomes {half.name}."
        elif half.operands != given.operands:
            words += f" For that, the sources of line {given.line} change places."
    return words


def _placed_alone(node: Node, is_topmost: bool) -> Reason:
    instruction, half = node.instruction, node.half
    if isinstance(half, Half):
        outlook = "nothing is left above it" if is_topmost else "the next one placed may join it"
        return Reason(
            "open-half", lambda: f"Line {instruction.line} can be half of a pair, and {outlook}.", instruction
        )
    role = ReasonRole.CAUSE if instruction.opcode.is_valu else ReasonRole.IDLE
    return Reason(half.rule, lambda: f"Line {instruction.line} is not paired: {half.words}.", instruction, role=role)


def _left_alone(
    lower: Instruction, refused: Sequence[tuple[Instruction, Mismatch]], window: Window, wanted: int
) -> Reason:
    opening = f"Line {lower.line} gets no partner"
    if refused:
        named = refused[:_MOST_NAMED]
        return Reason(named[0][1].rule, partial(_refusals, opening, refused), lower, tuple([each for each, _ in named]))
    blocked = next((node for node in window.among(wanted) if isinstance(node.half, Half)), None)
    if blocked:
        culprit = window.among(blocked.after)[-1].instruction
        words = f"{opening}: line {blocked.instruction.line} could be a half, but must stay above line {culprit.line}."
        return Reason("dependence", words, lower, (blocked.instruction, culprit))
    if window.fixed:
        fence = window.fixed[0].instruction
        words = f"{opening}: no half is left below line {fence.line}, which nothing may pass."
        return Reason("no-candidate", words, lower, (fence,))
    return Reason("no-candidate", f"{opening}: nothing else in the window can be a half.", lower)


def _refusals(opening: str, refused: Sequence[tuple[Instruction, Mismatch]]) -> str:
    parts = [f"with line {each.line}, {mismatch.words}" for each, mismatch in refused[:_MOST_NAMED]]
    more = f"; and {len(refused) - _MOST_NAMED} more" if len(refused) > _MOST_NAMED else ""
    return f"{opening}: {'; '.join(parts)}{more}."
