"""The transfer function and the join of `insert_waitcnt`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from acoviz.dataflow import FactRole, PassTrace, Reason, Site, Solver
from acoviz.ir import Instruction, Program, Stage, build
from acoviz.isa.counters import EXP, VS
from acoviz.isa.immediates import MESSAGE_DEALLOC_VGPRS, decode_depctr
from acoviz.isa.opcodes import Format, Opcode
from acoviz.isa.registers import EVERY_REGISTER
from acoviz.passes.insert_waitcnt import demands, events, wording
from acoviz.passes.insert_waitcnt.barriers import SCRATCH_CLASSES, Sync
from acoviz.passes.insert_waitcnt.decisions import JUMPS_OUT, WaitDecisions
from acoviz.passes.insert_waitcnt.emit import emit, note_retired, strictest
from acoviz.passes.insert_waitcnt.explain import PassReasons
from acoviz.passes.insert_waitcnt.logged import logged_form, remarks
from acoviz.passes.insert_waitcnt.state import COUNTERS, FLAT_COUNTERS, Demand, Queued, Rules, WaitState
from acoviz.passes.support import overrides

_Handler = Callable[["InsertWaitcnt", WaitState, Instruction, Site], None]
_NOTHING_QUEUED = Queued()
_ORDERS_MEMORY = (
    "s_wait_event",
    "s_sethalt",
    "p_pops_gfx9_overlapped_wave_wait_done",
    "p_pops_gfx9_ordered_section_done",
)
_ABOUT_ANY_INSTRUCTION = (
    *("needs", "starts", "conflicts", "leaves_program", "also_waits_for", "waits_at_end"),
    *("sync_of", "signals", "starts_other_waves", "may_share_clause"),
)
"""The built-in answers to these are known for most instructions, so only a subclass's are asked of every one."""


class InsertWaitcnt(WaitDecisions):
    """Puts in the waits for memory: `s_waitcnt` and its kin."""

    name = "insert_waitcnt"
    joins = True
    tracks = FactRole.IN_FLIGHT
    state_class: type[WaitState] = WaitState
    """`WaitState`, or a subclass that keeps more."""

    def __init__(self, program: Program):
        super().__init__(program)
        counter_of = {event: self.counter_of(event) for event in events.EVENTS}
        events_on = dict.fromkeys(COUNTERS, 0)
        for event, counter in counter_of.items():
            events_on[counter] |= event
        self._rules = Rules(program.generation, counter_of, events_on, self.counter_limits(), self.unordered_events)
        self._explainer: PassReasons | None = None
        self._logged = logged_form(program)
        self._asks_all = overrides(self, InsertWaitcnt, *_ABOUT_ANY_INSTRUCTION)

    def needs(self, state: WaitState, instruction: Instruction) -> list[Demand]:
        """All the waits that an instruction needs, each with its reason."""
        if self.leaves_program(instruction):
            found = demands.for_leaving(self, state, instruction)
        else:
            used = instruction.operand_reads & state.unreadable | instruction.writes & state.busy
            among = EVERY_REGISTER if self._asks_all else used
            found = demands.for_registers(self, state, instruction, among) if among else []
            if instruction.opcode.is_ds and self.waits_for_gds(instruction) == "before":
                found += demands.for_accesses(state, "ordered-count", instruction, "gds")
            if state.barriers.released or state.barriers.acquired:
                found += demands.for_memory(self, state, instruction)
        if self._asks_all and (counts := self.also_waits_for(state, instruction)):
            found += demands.for_counts(state, counts, f"{type(self).__name__}.also_waits_for", instruction)
        return found

    def initial(self) -> WaitState:
        state = self.state_class(self._rules)
        if self.lds_in_flight_at_start:
            self._issue(state, events.Issue(events.LDS), Sync(("shared",)), ())
        if self.loading_at_start:
            self._issue(state, events.Issue(events.VMEM, self.loading_at_start, paths=1), Sync(), ())
        return state

    def schedule(self, solver: Solver[WaitState]) -> None:
        solver.until_settled()

    def enter(self, block: int, solver: Solver[WaitState]) -> WaitState | None:
        earlier = solver.entry_state(block)
        state = earlier.copy() if earlier else self.state_class(self._rules) if block else self.initial()
        here = self.program.blocks[block]
        linear, logical = self.predecessors(here)
        by_lanes = self.joins_by_lanes(here)
        if len(linear) == 1 and linear == logical:
            edges = [(linear[0], True, True)]
        else:
            edges = [(pred, not by_lanes, False) for pred in linear] + [(pred, by_lanes, True) for pred in logical]
        learnt = earlier is None
        for pred, counts, lanes in edges:
            if (other := solver.exit_state(pred)) is not None:
                learnt |= state.join(other, counts=counts, lanes=lanes)
        return state if learnt else None

    def transfer(self, state: WaitState, instruction: Instruction, site: Site) -> None:
        if self._asks_all:
            if instruction.targets and all(each.targets for each in site.code[site.position :]):
                self._ask_at_end(state, site, instruction)
            (_HANDLERS[instruction.opcode] or InsertWaitcnt._operation)(self, state, instruction, site)
        elif handler := _HANDLERS[instruction.opcode]:
            handler(self, state, instruction, site)
        elif used := instruction.operand_reads & state.unreadable | instruction.writes & state.busy:
            self._demand(state, demands.for_registers(self, state, instruction, used))
            self._flush(state, site)
        elif state.queued:
            self._flush(state, site)

    def leave(self, state: WaitState, site: Site) -> None:
        if self._asks_all and site.code and not site.code[-1].targets and site.code[-1].name != "s_endpgm":
            self._ask_at_end(state, site, site.code[-1])
        self._flush(state, site)
        state.clause_end = 0

    def explain(self, trace: PassTrace, instruction: Instruction) -> Sequence[Reason]:
        self._explainer = self._explainer or PassReasons(trace)
        return self._explainer.explain(instruction)

    def _ask_at_end(self, state: WaitState, site: Site, last: Instruction) -> None:
        counts = self.waits_at_end(state, self.program.blocks[site.block])
        self._demand(state, demands.for_counts(state, counts, f"{type(self).__name__}.waits_at_end", last))

    def _demand(self, state: WaitState, needed: list[Demand]) -> None:
        """Let waits take effect now. They become instructions in `_flush`."""
        if not needed:
            return
        counts = strictest(needed)
        for counter in state.flat:
            if counts.get(counter):
                counts[counter] = 0
                words = wording.flat_wait(counter, self.program.generation)
                needed.append(Demand(counter, 0, needed[0].reason._replace(rule="flat", words=words, counter=counter)))
        retired = state.wait(counts, sent=any(demand.counter is None for demand in needed))
        held, earlier, settled = state.queued or _NOTHING_QUEUED
        state.queued = Queued(held, (*earlier, *needed), (*settled, *retired))

    def _flush(self, state: WaitState, site: Site) -> None:
        if queued := state.queued:
            state.queued = None
            emit(self, queued, site, remarks(self._logged, queued, site) if self._logged else ())

    def _existing_wait(self, state: WaitState, wait: Instruction, site: Site) -> None:
        counts = self.waits_in(wait)
        if counts is None and wait.opcode.is_counter_wait:  # a register adds to its count, so it proves nothing
            return self._operation(state, wait, site)
        # A wait in assembly stays as it is. Others are held, to merge with what the next instruction needs.
        if wait.inserted_by == self.name or (counts is not None and self.program.stage is not Stage.ASM):
            queued = state.queued or _NOTHING_QUEUED
            state.queued = queued._replace(held=(*queued.held, wait))
            site.hold()
        else:
            self._flush(state, site)
        if counts is None:
            state.wait({}, sent=decode_depctr(wait.imm).get("vm_vsrc") == 0)
        else:
            proven = {counter: n for counter, n in counts.items() if not (n and counter in state.flat)}
            note_retired(site, wait, state.wait(proven))

    def _barrier(self, state: WaitState, barrier: Instruction, site: Site) -> None:
        sync = self.sync_of(barrier)
        for semantic in ("release", "acquire"):
            if semantic in sync.semantics:
                state.barriers.fence(barrier, sync, self.fence_waits_for, acquire=semantic == "acquire")
        self._demand(state, self.needs(state, barrier))
        site.remove(Reason("barrier", f"The {barrier.name} at {barrier.where} {wording.BARRIER_DONE}."))

    def _interpolation(self, state: WaitState, instruction: Instruction, site: Site) -> None:
        if (count := instruction.modifiers.get("wait_exp", "")).isdecimal():
            note_retired(site, instruction, state.wait({EXP: int(count)}))
        self._operation(state, instruction, site)

    def _operation(self, state: WaitState, instruction: Instruction, site: Site) -> None:
        code, sync = instruction.opcode, self.sync_of(instruction)
        if "release" in sync.semantics:
            state.barriers.fence(instruction, sync, self.fence_waits_for, acquire=False)
        if needed := self.needs(state, instruction):
            self._demand(state, needed)
        if site.position >= state.clause_end or state.queued:
            self._wait_for_clause(state, instruction, site)
        if state.queued:
            self._flush(state, site)

        for issue in self.starts(instruction):
            self._issue(state, issue, sync, (instruction,))
        if code.format is Format.FLAT and self.spoils_counts(instruction):
            state.flat = FLAT_COUNTERS
        if "acquire" in sync.semantics:
            state.barriers.fence(instruction, sync, self.fence_waits_for, acquire=True)
        if code.is_ds and self.waits_for_gds(instruction) == "after":
            self._demand(state, demands.for_accesses(state, "ordered-count", instruction, "gds"))

    def _issue(self, state: WaitState, issue: events.Issue, sync: Sync, causes: tuple[Instruction, ...]) -> None:
        counter, barriers, semantics = state.issue(issue, causes), state.barriers, sync.semantics
        if issue.event & events.READS_LATE:
            return
        for storage in sync.storage:
            if "private" not in semantics or storage in SCRATCH_CLASSES:
                barriers.record(barriers.accesses, storage, issue.event, counter, causes, self.unordered_events)
            if "atomic" in semantics and ("rmw" in semantics or causes[0].definitions):
                barriers.record(barriers.atomics, storage, issue.event, counter, causes, self.unordered_events)

    def _wait_for_clause(self, state: WaitState, first: Instruction, site: Site) -> None:
        """A wait inside a clause would split it, so what its later members need is waited for at its start."""
        written, end = first.writes, site.position + 1
        while end < len(site.code) and self.may_share_clause(first, member := site.code[end]):
            if member.operand_reads & written:
                break
            written |= member.writes
            end += 1
            if "release" in (sync := self.sync_of(member)).semantics:
                state.barriers.fence(member, sync, self.fence_waits_for, acquire=False)
            if needed := self.needs(state, member):
                counter, count, reason = min(needed, key=lambda demand: demand.at_most)
                early = reason._replace(rule="clause", words=partial(wording.clause_wait, first, member))
                self._demand(state, [*needed, Demand(counter, count, early)])
        state.clause_end = end

    def _end(self, state: WaitState, end: Instruction, site: Site) -> None:
        if self._asks_all:
            self._ask_at_end(state, site, end)
        self._demand(state, self.needs(state, end))
        freed = any(each.name == "s_sendmsg" and each.imm == MESSAGE_DEALLOC_VGPRS for each in site.output[-4:])
        if not freed and self._logged is not self.program and self.frees_vgprs_early(state):
            # Scratch memory is freed with the VGPRs, so stores to it must be done.
            needed = demands.for_accesses(state, "deallocation", end, *SCRATCH_CLASSES)
            if (counts := strictest(needed)).get(VS) != 0:
                for wait in self.build_waits(counts):
                    site.insert(wait, *(demand.reason for demand in needed))
                message = build("s_sendmsg", imm=MESSAGE_DEALLOC_VGPRS)
                site.insert(message, Reason("deallocation", wording.DEALLOCATION, end))
        self._flush(state, site)


def _handler_for(code: Opcode) -> _Handler | None:
    """None for the many instructions that only have their registers looked at."""
    if code.is_counter_wait or code.name == "s_waitcnt_depctr":
        return InsertWaitcnt._existing_wait
    if code.format is Format.PSEUDO_BARRIER:
        return InsertWaitcnt._barrier
    if code.format is Format.VINTERP_INREG:
        return InsertWaitcnt._interpolation
    if code.name == "s_endpgm":
        return InsertWaitcnt._end
    is_alu = code.is_valu or code.is_salu or code.is_pseudo
    sends = not code.traits.isdisjoint(("message", "message_with_reply"))
    return InsertWaitcnt._operation if not is_alu or sends or code.name in JUMPS_OUT + _ORDERS_MEMORY else None


class _Handlers(dict[Opcode, _Handler | None]):
    def __missing__(self, code: Opcode) -> _Handler | None:
        return self.setdefault(code, _handler_for(code))


_HANDLERS = _Handlers()
