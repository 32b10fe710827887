"""The queues behind the counters, and what the wait checker needs to know about opcodes.

A counter only says how many operations are unfinished. Several queues may share one, and a count above zero
proves something only about a queue that finishes in order.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum

from acoviz.isa.counters import BVH, EXP, KM, LGKM, SAMPLE, VM, VS, Counter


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

    def __init__(self, title: str, counter: Counter, in_order: bool):
        self.title = title
        self.counter = counter
        self.in_order = in_order
        self.index = len(type(self).__members__)

    __hash__ = object.__hash__  # Enum's own is written in Python, and queues are in hot keys


ALSO_DRAINED_BY = {Queue.STORE_DATA: VM, Queue.GDS_DATA: LGKM}
"""A store that has finished has also read its data."""

EXPORT_QUEUES = {"pos": Queue.POSITIONS, "prim": Queue.POSITIONS, "param": Queue.PARAMETERS}
"""By target, without its number. The others are colours."""

LOADS_INTO_LDS = "*_load_lds_*"
STORES_LOW_HALF = "*_store_byte *_store_short *_store_format_d16_x ds_write_b8 ds_write_b16"
STORES_HIGH_HALF = "*_store_*d16_hi* ds_write_*_d16_hi"
CACHE_WRITEBACKS = "global_wb*"
BARRIER_ARRIVALS = "s_barrier s_barrier_signal*"
SCALAR_REQUESTS = "s_sendmsg* s_get_barrier_state s_barrier_signal_isfirst"
"""Not SMEM, yet counted with it."""
USES_ALL_LANES = "v_readlane_b32* v_writelane_b32* v_mfma_* v_smfmac_* v_wmma_* v_swmmac_*"
ORDERS_MEMORY = (
    "s_barrier* s_sendmsg* s_mem*time s_getreg_* s_setreg_* s_sleep* s_setprio s_sethalt s_trap s_wait_event "
    "s_wait_idle s_ttracedata* s_wakeup* s_clause s_set_gpr_idx_* *_movrel* v_swaprel_* ds_gws_* p_*"
)
"""No wait moves past these: other waves or a clock may observe them, or they hide which registers are used."""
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

ADDRESS_ARITHMETIC = {
    "copy": "s_mov_b32 s_movk_i32 v_mov_b32 v_readfirstlane_b32",
    "add": "s_add_[iu]32 v_add_u32 v_add_co_u32* v_add3_u32",
    "and": "s_and_b32 v_and_b32",
    "or": "s_or_b32 s_xor_b32 v_or_b32 v_xor_b32 v_or3_b32",
    "multiply": "s_mul_i32 v_mul_u32_u24 v_mul_lo_u32",
    "shift": "s_lshl_b32",
    "shift reversed": "v_lshlrev_b32",
    "shift and add": "v_lshl_add_u32",
    "shift and or": "v_lshl_or_b32",
    "count lanes": "v_mbcnt_*",
}
"""The opcodes through which an LDS address is followed."""
LDS_PAIR_STRIDES = {"ds_*2st64*": 64, "ds_read2* ds_write2* ds_wrxchg2*": 1}
"""Instructions with two offsets, which count in so many elements."""
