"""What must surround asynchronous transfers, and a kernel's first access to memory."""

from __future__ import annotations

from itertools import islice

from acoviz.hazards.engine.clause_lengths import with_length
from acoviz.hazards.engine.fields import Flag
from acoviz.hazards.engine.hazard import Hazard, depctr
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import checks, ends, starts
from acoviz.hazards.gfx125.base import Gfx125Rule
from acoviz.hazards.sources import ONLY_LATER_LLVM, ONLY_LLVM, in_llvm
from acoviz.ir import Entry, Instruction
from acoviz.ir.waits import waited_for
from acoviz.isa.counters import TENSOR

_TRANSFER = "tensor_load_to_lds tensor_store_from_lds"
_MOST_TRANSFERS = 10


class AsyncBarrierArriveBug(Gfx125Rule):
    trigger = "`ds_atomic_async_barrier_arrive_b64` runs."
    mitigation = "`vm_vsrc(0)` straight before it, and straight after it."
    strict = ONLY_LLVM
    source = in_llvm("fixDsAtomicAsyncBarrierArriveB64")
    example = """
        ds_atomic_async_barrier_arrive_b64 v0
    """

    @checks("ds_atomic_async_barrier_arrive_b64")
    def arrive(self, instruction: Instruction, past: Past) -> Hazard | None:
        before = self._lacking([earlier.instruction for earlier in past.within(1)])
        after = self._lacking(list(islice(past.following(), 1)))
        if before or after:
            return Hazard((*before, instruction, *after), (), "arrives at an asynchronous barrier")
        return None

    def _lacking(self, neighbours: list[Instruction]) -> tuple[Instruction, ...]:
        return () if neighbours and all(self.drains(each, "vm_vsrc") for each in neighbours) else (depctr(vm_vsrc=0),)


class TensorQueueDepth(Gfx125Rule):
    trigger = f"A tensor load or store follows another, so that more than {_MOST_TRANSFERS} might come to be in flight."
    mitigation = f"`tensorcnt({_MOST_TRANSFERS})`, or a stricter wait."
    strict = ONLY_LATER_LLVM
    source = in_llvm("fixTDM")
    example = """
      .Lloop:
        tensor_load_to_lds s[0:3], s[4:11]
        s_cbranch_scc1 .Lloop
        s_endpgm
    """

    transfer = Flag("began a tensor transfer")

    @starts(_TRANSFER)
    def start(self, instruction: Instruction) -> None:
        self.transfer.set(instruction)

    @ends("WAITCNT s_wait_idle")
    def wait(self, instruction: Instruction) -> None:
        left = waited_for(instruction, self.program.generation).get(TENSOR)
        if left is not None and left <= _MOST_TRANSFERS:
            self.transfer.clear()

    @checks(_TRANSFER)
    def add_one(self, instruction: Instruction, past: Past) -> Hazard | None:
        if not self.transfer:
            return None
        return Hazard(self.waitcnt(tensorcnt=_MOST_TRANSFERS), self.transfer.chain(), "begins another")


class FirstAccessInClause(Gfx125Rule):
    trigger = "A kernel's first vector memory instruction stands in a clause."
    mitigation = "No clause there. LLVM instead begins each kernel with a prefetch and a `v_nop`."
    strict = ONLY_LATER_LLVM
    source = "LLVM's feature RequiresInitialUnclausedVmem"
    example = """
        s_clause 0x1
        global_load_b32 v1, v0, s[0:1]
        global_load_b32 v2, v0, s[2:3]
    """

    fresh = Flag(label="no access yet")

    def begin(self) -> None:
        if self.program.entry is not Entry.FUNCTION:
            self.fresh.set(None)

    @ends("VMEM")
    def access(self, instruction: Instruction) -> None:
        self.fresh.clear()

    @checks("s_clause")
    def open(self, instruction: Instruction, past: Past) -> Hazard | None:
        first = next(past.following(), None)
        if self.fresh and first and (first.opcode.is_vmem or first.opcode.is_flat):
            return Hazard(with_length(instruction, 0), (), "holds the kernel's first access to vector memory")
        return None
