"""The queues behind the counters, and what the wait checker needs to know about opcodes.

A counter only says how many operations are unfinished. Several queues may share one, and a count above zero
proves something only about a queue that finishes in order.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from acoviz.isa.counters import ASYNC, BVH, EXP, KM, LGKM, SAMPLE, TENSOR, VA_VDST, VM, VM_VSRC, VS, Counter, X


class Queue(Enum):
    MEMORY = "vector memory", VM, True
    STORES = "stores", VS, True
    SAMPLES = "samples", SAMPLE, True
    RAYS = "BVH queries", BVH, True
    LDS = "LDS", LGKM, True
    GDS = "GDS", LGKM, True
    COLOURS = "colour exports", EXP, True
    POSITIONS = "position exports", EXP, True
    PARAMETERS = "parameter exports", EXP, True
    INTERPOLANTS = "LDS parameter loads", EXP, True
    STORE_DATA = "store data", EXP, True
    GDS_DATA = "GDS data", EXP, True
    SCALAR = "scalar loads and messages", LGKM, False
    SCALAR_GFX12 = "scalar loads and messages", KM, False
    FLAT_MEMORY = "FLAT accesses", VM, False
    FLAT_LDS = "FLAT accesses", LGKM, False
    CACHE = "cache controls", VM, False
    UNORDERED_SAMPLES = "samples", VM, True
    UNORDERED_RAYS = "BVH queries", VM, True
    ASYNC_LOADS = "asynchronous loads", ASYNC, True
    ASYNC_STORES = "asynchronous stores", ASYNC, True
    TENSORS = "tensor transfers", TENSOR, True
    VECTOR_REPLAYS = "vector memory instructions", X, True
    SCALAR_REPLAYS = "scalar loads", X, False
    VALU = "plain VALU instructions", VA_VDST, True
    VALU_DOUBLE = "double-precision instructions", VA_VDST, True
    VALU_TRANSCENDENTAL = "transcendental instructions", VA_VDST, True
    VALU_MATRIX = "matrix instructions", VA_VDST, True
    LDS_SOURCES = "LDS instructions", VM_VSRC, True
    FLAT_SOURCES = "FLAT, global and scratch instructions", VM_VSRC, True
    BUFFER_SOURCES = "buffer and image instructions", VM_VSRC, True

    def __init__(self, title: str, counter: Counter, in_order: bool):
        self.title = title
        self.counter = counter
        self.in_order = in_order
        self.index = len(type(self).__members__)

    __hash__ = object.__hash__  # Enum's own is written in Python, and queues are in hot keys


EXPORT_QUEUES = {"pos": Queue.POSITIONS, "prim": Queue.POSITIONS, "param": Queue.PARAMETERS}
"""By target, without its number. The others are colours."""

STORES_LOW_HALF = "*_store_byte *_store_short *_store_format_d16_x ds_write_b8 ds_write_b16"
STORES_HIGH_HALF = "*_store_*d16_hi* ds_write_*_d16_hi"
CACHE_WRITEBACKS = "global_wb* buffer_wbl2"
CACHE_INVALIDATIONS = "buffer_gl?_inv buffer_inv* buffer_wbinvl1* global_inv"
BARRIER_ARRIVALS = "s_barrier s_barrier_signal*"
BARRIER_DEPARTURES = "s_barrier s_barrier_wait"
WORKGROUP_BARRIER, CLUSTER_BARRIER = 0xFFFF, 0xFFFD
"""The numbers -1 and -3 of split barriers. Named barriers have members that the text does not show."""
ENDS_REPLAYS = (
    "s_branch s_cbranch_* s_call_b64 s_swappc_b64 s_setpc_b64 s_add_pc_i64 s_rfe_* s_endpgm* s_trap s_getreg_* "
    "s_setreg_* s_sendmsg* s_barrier_signal* s_barrier_wait s_set_vgpr_msb"
)
"""The hardware waits for xcnt to reach 0 before these."""
ALWAYS_IN_GDS = "ds_ordered_count ds_gws_* ds_*_gs_reg_rtn"
SCALAR_REQUESTS = "s_sendmsg* s_get_barrier_state s_barrier_signal_isfirst"
"""Not SMEM, yet counted with it."""
USES_ALL_LANES = "v_readlane_b32* v_writelane_b32* v_mfma_* v_smfmac_* v_wmma_* v_swmmac_*"
ORDERS_MEMORY = (
    "s_barrier* s_sendmsg* s_mem*time s_getreg_* s_setreg_* s_sleep* s_setprio s_sethalt s_trap s_wait_event "
    "s_wait_idle s_ttracedata* s_wakeup* s_clause s_set_gpr_idx_* *_movrel* v_swaprel_* ds_gws_* p_*"
)
"""No wait moves past these: other waves or a clock may observe them, or they hide which registers are used."""
HIDES_REGISTERS = "*_movreld* *_movrelsd* v_swaprel_* p_gap"
"""They may write registers that the text does not name."""
COHERENCE_MODIFIERS = frozenset({"glc", "sc0", "sc1", "scc", "scope", "se", "device", "sys"})
"""They mark a load that may be volatile, or half of an acquire."""

BitFunction = Callable[[int, int, int], int]
"""One lane's bit of a result, from its bits of two sources and a bit that the text does not show."""

MASK_FUNCTIONS: dict[str, BitFunction] = {
    "mov": lambda a, b, unknown: a,
    "not": lambda a, b, unknown: 1 - a,
    "wqm": lambda a, b, unknown: a | unknown,
    "and": lambda a, b, unknown: a & b,
    "or": lambda a, b, unknown: a | b,
    "xor": lambda a, b, unknown: a ^ b,
    "nand": lambda a, b, unknown: 1 - (a & b),
    "nor": lambda a, b, unknown: 1 - (a | b),
    "xnor": lambda a, b, unknown: 1 - (a ^ b),
    "andn1": lambda a, b, unknown: (1 - a) & b,
    "andn2": lambda a, b, unknown: a & (1 - b),
    "orn1": lambda a, b, unknown: (1 - a) | b,
    "orn2": lambda a, b, unknown: a | (1 - b),
    "cselect": lambda a, b, unknown: a if unknown else b,
}
"""By the middle of the names `s_and_b64`, `s_and_saveexec_b64` and `s_andn2_wrexec_b32`."""


class ModeBit(NamedTuple):
    register: int
    bit: int


EXPERT_SCHEDULING = ModeBit(26, 1)
"""In SCHED_MODE. With it, software waits on va_vdst and vm_vsrc."""
MANY_REPLAY_GROUPS = ModeBit(1, 25)
"""In MODE. With it, software waits on xcnt."""
