"""The traits that a row of opcodes.txt can have, and what they mean."""

from __future__ import annotations

from acoviz.isa.registers import EXEC_MASK, M0_MASK, SCC_MASK, VCC_MASK

TRAITS = {
    # Memory.
    "load": "reads memory or LDS",
    "store": "writes memory or LDS",
    "atomic": "reads and writes them in one step",
    "cache": "invalidates or writes back a cache",
    "prefetch": "returns nothing, and is counted neither as a load nor as a store",
    "lane_shuffle": "goes through the LDS unit, but not its memory",
    "into_lds": "a direct load into LDS; others become one by the modifier `lds`, which readers give these too",
    "async": "counts on asynccnt, in place of the counters of loads, stores and LDS",
    "tensor": "counts on tensorcnt, likewise",
    "to_lds": "an asynchronous or tensor transfer from memory to LDS",
    "from_lds": "the same, from LDS to memory",
    "bvh": "a ray query",
    "point_sample": "a sample that some chips can turn into a plain load",
    "loads_low_half": "loads 16 bits, and keeps the other half of its register",
    "loads_high_half": "the same, into the high half",
    "loads_three_halves": "keeps the high half of its second register",
    "two_offsets": "an LDS access to two addresses",
    "addressed_by_m0": "a DS instruction that reads m0 on every chip",
    "message": "sends a message",
    "message_with_reply": "sends a message whose reply lands in an SGPR",
    # Control.
    "jump": "always goes to its label",
    "conditional_jump": "may go to its label",
    "call": "goes elsewhere and comes back",
    "local_call": "a call of a subroutine in the same program: readers give it, with `jump`, in place of `call`",
    "indirect_jump": "goes to an address that the text does not show",
    "end": "ends the wave",
    "barrier": "meets the workgroup's other waves",
    "survives_lowering": "a pseudo-instruction that can stand among hardware instructions",
    # Vector ALU.
    "mfma": "a matrix instruction of CDNA",
    "wmma": "a matrix instruction of RDNA or gfx1250",
    "writes_low_half": "its result is the low half of a register",
    "writes_high_half": "its result is the high half",
    # Registers that are not among the operands.
    "ignores_exec": "a vector instruction that works whatever exec is",
    "reads_exec": "a scalar instruction that reads exec",
    "reads_vcc": "reads vcc",
    "reads_scc": "reads scc",
    "reads_m0": "reads m0",
}

ENDS_FLOW = frozenset({"jump", "end", "indirect_jump"})
"""The traits of opcodes that never go on to the next instruction."""

IMPLICIT_READS = {"reads_exec": EXEC_MASK, "reads_vcc": VCC_MASK, "reads_scc": SCC_MASK, "reads_m0": M0_MASK}
"""Registers that ACO's print leaves out, besides the exec that every vector instruction reads."""
