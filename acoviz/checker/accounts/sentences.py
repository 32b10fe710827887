"""The account of a wait in words: a reason for each counter that does something, and one for all the others."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from acoviz.checker.accounts.account import Account, Share
from acoviz.checker.accounts.fates import Fate, Outcome
from acoviz.checker.model import conflicts
from acoviz.checker.model.memory_order import MEMORY_ORDER
from acoviz.dataflow import Reason, ReasonRole
from acoviz.dataflow.forks import issued_at
from acoviz.dataflow.in_source import operation_noun
from acoviz.ir import Instruction, Program
from acoviz.isa.counters import counter_limits, describe_counts
from acoviz.isa.queues import Queue
from acoviz.isa.registers import describe_registers
from acoviz.queues.ages import Flight
from acoviz.queues.operations import Role
from acoviz.wording import counted, listed, name_lines, noun_for

_USES = {
    conflicts.READ_AFTER_LOAD: "reads {}, loaded",
    conflicts.WRITE_AFTER_LOAD: "overwrites {}, loaded",
    conflicts.WRITE_AFTER_READ: "overwrites {}, which is read late",
    conflicts.WRITE_BEFORE_REPLAY: "overwrites {}, which a replay would read again",
    conflicts.USE_AFTER_VALU: "uses {}, written by the VALU",
}
_AT_BARRIER = {
    Role.LDS_WRITE: "read what is written to LDS",
    Role.LOAD_INTO_LDS: "read what is loaded into LDS",
    Role.STORE: "load what is stored",
    Role.FLAT_STORE: "read what is stored",
    Role.STORE_FROM_LDS: "overwrite what is read from LDS",
}
_NOUNS = {
    Role.LOAD_INTO_LDS: "load into LDS",
    Role.WRITEBACK: "cache write-back",
    Role.VALU_RESULT: "VALU instruction",
}
_BARRIER_RULES = conflicts.LDS_WRITE_AT_BARRIER, conflicts.STORE_AT_BARRIER


def reasons_of(account: Account, program: Program) -> list[Reason]:
    speaker = _Speaker(account, program)
    idle = [share for share in account.shares if not (share.fates or share.partner or share.comes_late)]
    reasons = [speaker.reason(share) for share in account.shares if share not in idle]
    if idle:
        words = f"{listed(map(speaker.label, idle))} {'finish' if len(idle) > 1 else 'finishes'} nothing."
        reasons.append(Reason("nothing", words, account.wait, (), 0, idle[0].counter, account, ReasonRole.IDLE))
    return reasons


def noun_of(flights: Iterable[Flight]) -> str:
    """`load`, `LDS write`, or `operation` for several kinds."""
    nouns = {
        _NOUNS.get(operation.role) or operation_noun(producer)
        for operation, producers, _ in flights
        for producer in producers
    }
    return nouns.pop() if len(nouns) == 1 else "operation"


def named(flights: Sequence[Flight]) -> str:
    """`the loads at lines 3 and 4`."""
    producers = [each for flight in flights for each in flight.producers]
    return f"the {noun_for(len({each.line for each in producers}), noun_of(flights))} at {name_lines(producers)}"


class _Speaker:
    def __init__(self, account: Account, program: Program):
        self._account, self._program = account, program

    def label(self, share: Share, count: int | None = None) -> str:
        return describe_counts({share.counter: share.count if count is None else count}, self._program.generation)

    def reason(self, share: Share) -> Reason:
        if share.decider:
            words, lead = " ".join(self._needed(share, share.decider)), share.fates[0]
            rule, registers = "unknown" if lead.outcome is Outcome.UNSEEN else MEMORY_ORDER, 0
            if lead.conflict:
                rule, registers = lead.conflict.rule, lead.conflict.registers
            consumer = lead.at or self._account.wait
            return Reason(rule, words, consumer, self._causes(share, lead), registers, share.counter, self._account)
        causes = tuple(each for fate in share.fates for each in fate.flight.producers)
        rule = "too-late" if share.comes_late else "covered" if share.partner or share.fates[0].at else "unused"
        return Reason(rule, self._spare(share), self._account.wait, causes, 0, share.counter, self._account)

    def _causes(self, share: Share, fate: Fate) -> tuple[Instruction, ...]:
        """The producers of a fate, with those that meet the same barrier or instruction in the same way."""
        if fate.conflict and fate.conflict.registers:
            return fate.conflict.flight.producers
        alike = [each for each in share.fates if each.at is fate.at and each.outcome is fate.outcome]
        role = fate.flight.operation.role
        found = {p.id: p for each in alike if each.flight.operation.role is role for p in each.flight.producers}
        return tuple(found.values())

    def _needed(self, share: Share, decider: Fate) -> list[str]:
        lead = share.fates[0]
        opening = f"{self.label(share)}: {self._clause(share, lead)}"
        if share.safe != self._allowed(share, lead):
            alone = self.label(share, self._allowed(share, lead))
            sentences = [f"{opening}.", f"That alone would allow {alone}, but {self._rest_of(share, decider)}."]
            is_plain = share.safe == share.count and not share.fork and not self._out_of_order(share, decider)
            sentences += [] if is_plain else self._why_that_count(share, decider)
        elif share.safe == share.count and not share.fork and (why := self._plain_count(share, decider)):
            sentences = [f"{opening}; {why}."]
        else:
            sentences = [f"{opening}.", *self._why_that_count(share, decider)]
        passing = [fate._replace(outcome=Outcome.BARRIER, at=fate.barrier, conflict=None) for fate in share.fates]
        if passing := [fate for fate in passing if fate.at and fate.at is not lead.at and fate.at is not decider.at]:
            sentences.insert(1, f"Also, {self._clause(replace(share, fates=passing), passing[0])}.")
        if lead.at and lead.conflict and lead.conflict.doubt:
            sentences.append(f"Without the wait, {lead.at.where} would get only a warning: {lead.conflict.doubt}.")
        return sentences

    def _allowed(self, share: Share, fate: Fate) -> int:
        limit = counter_limits(self._program.generation, expert=True)[share.counter]
        return max(share.count, min(fate.flight.count, limit - 1))

    def _rest_of(self, share: Share, decider: Fate) -> str:
        clause = self._clause(share, decider)
        return f"{clause}, and has no wait of its own" if decider.conflict and decider.conflict.registers else clause

    def _clause(self, share: Share, fate: Fate) -> str:
        """What the operation is needed for."""
        conflict, operation, causes = fate.conflict, fate.flight.operation, self._causes(share, fate)
        if not causes:
            return "code that is not shown may have left something in flight"
        subject = named([fate.flight._replace(producers=causes)])
        if fate.outcome is Outcome.UNSEEN:
            return f"{subject} stays in flight too long to be followed"
        if fate.at is None:
            return f"{subject} may have to finish here, to keep memory in order"
        where = issued_at(self._program, causes, fate.at, "or" if conflict and conflict.registers else "and")
        if conflict and conflict.rule in _USES:
            return f"{fate.at.where} {_USES[conflict.rule].format(describe_registers(conflict.registers))} {where}"
        if conflict and conflict.rule not in _BARRIER_RULES:
            return f"without it, {conflict.story(fate.at)}"
        if "barrier" not in fate.at.opcode.traits:
            return f"{subject} may have to finish before the {operation_noun(fate.at)} at {fate.at.where}"
        is_lds_read = operation.queue is Queue.LDS and operation.role is Role.LOAD
        if action := "overwrite what is read from LDS" if is_lds_read else _AT_BARRIER.get(operation.role):
            return f"the barrier at {fate.at.where} lets other waves {action} {where}"
        return f"{subject} may have to finish before the barrier at {fate.at.where}"

    def _why_that_count(self, share: Share, decider: Fate) -> list[str]:
        safe, why = self.label(share, share.safe), self._plain_count(share, decider)
        if share.fork:
            limit = counter_limits(self._program.generation, expert=True)[share.counter]
            otherwise = self.label(share, min(decider.flight.count + share.fork.more, limit - 1))
            why = share.fork.clause(self._younger_noun(share, decider), otherwise)
        if share.safe == share.count:
            return [f"It is {safe} because {why}."] if why else []
        since = f", and no more, because {why}" if share.fork else why and f", since {why}"
        sentences = [f"{safe} would do{since}."]
        spare = [fate for fate in share.fates if fate.flight.count < decider.flight.count]
        return [*sentences, f"The wait also finishes {self._not_needed(spare)}."] if spare else sentences

    def _younger_noun(self, share: Share, decider: Fate) -> str:
        queue = decider.flight.operation.queue
        return noun_of([each for each in share.younger if each.operation.queue is queue] or [decider.flight])

    def _out_of_order(self, share: Share, decider: Fate) -> str:
        """The kinds whose order cannot be relied on, if that bears on the count."""
        queue = decider.flight.operation.queue
        if others := [each for each in share.younger if each.operation.queue is not queue]:
            return f"{noun_for(2, noun_of([decider.flight]))} and {noun_for(2, noun_of(others))} return in any order"
        return "" if queue.in_order else f"{noun_for(2, noun_of([decider.flight]))} return in any order"

    def _plain_count(self, share: Share, decider: Fate) -> str:
        """Why the decider has the age that it has, joins aside."""
        age, disorder = decider.flight.count, self._out_of_order(share, decider)
        if not decider.flight.producers or decider.at is None:
            return ""
        if not age:
            return f"{disorder}, so only 0 is safe" if disorder else "nothing younger is in flight"
        younger = f"{counted(age, f'younger {self._younger_noun(share, decider)}')} may stay in flight"
        if age > self._allowed(share, decider):
            return f"{younger}, more than the counter can tell"
        return f"{younger}, but no more, as {disorder}" if disorder else younger

    def _not_needed(self, fates: Sequence[Fate]) -> str:
        flights = named([fate.flight for fate in fates])
        if covers := [fate.at for fate in fates if fate.at]:
            return f"{flights}, which the wait at {name_lines(covers, 'or')} would finish in time"
        return f"{flights}, which nothing after it relies on"

    def _spare(self, share: Share) -> str:
        """For a counter that could be left out."""
        label = self.label(share)
        if share.partner:
            other, fates, is_mutual = share.partner
            if is_mutual:
                need = self._clause(replace(share, fates=fates), fates[0])
                return f"{label} and the wait at {other.where} cover for each other: {need}, and either does for that."
            done = named([fate.flight for fate in fates])
            return f"{label} finishes nothing, because the wait at {other.where} has finished {done} already."
        if share.comes_late:
            return f"{label} comes too late: a wait is missing before it, and with that one it is not needed."
        return f"{label} finishes {self._not_needed(share.fates)}."
