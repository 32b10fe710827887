"""One record for each generation of GPU: its counters, the order of its results, its registers and its features.

Code asks the record (`generation.has.wave32`) and does not compare generations. Each record below is the one
before it with what changed. What differs between the chips of a generation is in `targets`.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple, Self, TypeAlias

BitRanges: TypeAlias = tuple[tuple[int, int], ...]
"""Where a field lies in a word: (lowest bit, width) of each piece, least significant first."""


class Simd(NamedTuple):
    """What a SIMD has to share between its waves."""

    waves: int
    vgprs: int
    """For wave64. There are twice as many for wave32."""
    vgpr_granule: int
    sgprs: int
    """0 where every wave has a full set of its own."""
    sgpr_granule: int
    per_cu: int


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Features:
    """The defaults are those of GFX6."""

    # Counters.
    counter_bits: Mapping[str, int]
    """The width of each counter, under the name that the generation gives it."""
    waitcnt_fields: Mapping[str, BitRanges]
    """The layout of the immediate of `s_waitcnt`."""
    store_counter: bool = False
    """Stores have a counter of their own."""
    split_counters: bool = False
    """Scalar loads, samples and ray queries have counters of their own, and each counter has its `s_wait_*`."""
    replay_counter: bool = False
    """xcnt: a memory instruction may be replayed, so its sources must stay until its address is translated."""
    depctr: bool = False
    """`s_waitcnt_depctr`, later called `s_wait_alu`."""
    expert_scheduling: bool = False
    """A mode in which software waits on va_vdst and vm_vsrc, where the hardware otherwise would."""

    # What returns in order, and what an operation holds until then.
    flat_in_order: bool = False
    """A FLAT access keeps its place among the other operations of both its counters."""
    loads_write_in_order: bool = True
    """Vector loads that take the same path write their registers in the order of issue."""
    late_store_data: bool = True
    """A store reads its data after it issues, and counts on expcnt until then."""
    loads_disturb_other_lanes: bool = False
    """A returning load may change lanes that it does not load."""
    half_register_dependencies: bool = False
    """The VALU can use one half of a VGPR while a load of the other is in flight."""
    early_position_exports: bool = False
    """Pixel waves may start as soon as a position or primitive is exported."""

    # Waves and registers.
    simd: Simd
    wave_sizes: tuple[int, ...] = (64,)
    wgp_mode: bool = False
    """A workgroup may be spread over the two CUs of a WGP."""
    lds_per_cu: int = 32 << 10
    """The bytes of LDS that a CU's workgroups can share out. Each takes a multiple of `lds_granule`."""
    lds_granule: int = 256
    lds_banks: int = 32
    """Each gives one word in a cycle."""
    named_sgprs: int = 104
    """The numbers above these belong to flat_scratch and xnack_mask, where those are SGPRs."""
    reserved_sgprs: int = 4
    """What vcc and flat_scratch, with what lies between them, take of a wave's share."""
    vgprs: int = 256
    """How many a wave can name. Past 256 that takes `s_set_vgpr_msb`."""
    packed_ids: bool = False
    """A work-item starts with its ids x, y and z in v0, ten bits each, and not in v0 to v2."""
    true16: bool = False
    """Short encodings can name either half of the first 128 VGPRs."""
    null_register: bool = False

    # Timing.
    cost_model: str = "GCN"
    """Its table in `costs`."""
    memory_model: str = "GCN"
    """Its figures in `latencies`."""
    waits_traced_as_idle: bool = False
    """A thread trace gives a wait three cycles, and counts its stall as idle time of the next instruction."""
    wait_states: bool = True
    """Hazards are counted in wait states, of which one `s_nop` gives several. Otherwise they count instructions."""
    longest_nop: int = 8
    delay_alu: bool = False
    longest_clause: int = 0
    """The most instructions that ACO puts under one `s_clause`. 0 where there is none."""
    typed_clauses: bool = False
    """A clause holds only loads, only stores or only atomics. Without this, ACO clauses loads alone."""
    second_alu: bool = False
    """The halves of a wave64 can go side by side, for the opcodes that both ALUs have."""
    second_alu_compares: bool = False
    second_alu_interpolates: bool = False
    loop_prefetch: bool = False
    """ACO sets the instruction prefetch mode around short loops."""

    # Instructions and their encodings.
    aco: bool = True
    """ACO compiles for it, so that the passes apply."""
    graphics: bool = True
    """Images, exports and interpolation."""
    global_instructions: bool = False
    """`global_*` and `scratch_*`. Without them, compilers use FLAT for global memory."""
    lds_limit_in_m0: bool = True
    lds_direct_loads: bool = False
    """Attributes are loaded from LDS by instructions of their own, which count on expcnt."""
    attribute_ring: bool = False
    """Vertex attributes are stored to memory, and not exported."""
    lds_direct_waits_for_vmem: bool = False
    """Those loads have a field that waits on vm_vsrc."""
    cmpx_writes_only_exec: bool = False
    dealloc_message: bool = False
    """The second numbering of messages: with DEALLOC_VGPRS and replies, and without GS and GS_DONE."""
    export_ready_bit: bool = False
    """`s_wait_event` waits for the export when a bit is set, where earlier it did so unless one was."""
    barrier_backs_off: bool = False
    """A wave that waits at `s_barrier` can take an exception, so LLVM lets accesses stay in flight there."""
    split_barriers: bool = False
    """`s_barrier_signal` and `s_barrier_wait` in place of `s_barrier`."""
    wave_state_registers: bool = False
    """The second numbering of hardware registers, which LLVM also spells `HW_REG_WAVE_*`."""
    long_memory_encodings: bool = False
    """Vector memory instructions take three words, and a buffer's offset cannot be a constant."""
    most_nsa_words: int = 0
    """The extra words that an image instruction can have for addresses that are not neighbours."""
    smem_offsets_in_words: bool = True
    constant_bus: int = 1
    """How many different SGPRs and literals one VOP3 instruction may read."""
    vop3_literals: bool = False
    long_literals: bool = False
    """A literal can have 64 bits."""
    dual_issue: bool = False
    """VOPD: two VALU instructions of a wave32 in one."""
    dual_shares_sources: bool = False
    """Its halves may read one VGPR through the same port. In return, the first may not write what the second reads."""
    long_dual_encoding: bool = False
    """VOPD3: a pair of VALU instructions in three words, with fewer limits than in two."""
    mad_f32: bool = True
    legacy_fma_f32: bool = False
    fma_f16_opsel: bool = False
    """Without it, `v_fma_f16` is the opcode that later chips call legacy."""
    mov_modifiers: bool = False
    """`v_mov_b32` can negate its source or take its absolute value."""
    dpp: bool = False
    dpp8: bool = False
    """With it came Fetch Inactive, `row_share` and `row_xmask`, and the shifts of a whole wave went."""
    vop3_dpp: bool = False
    dpp_scalar_src1: bool = False

    # Faults that code is shaped around.
    hazard_families: tuple[str, ...] = ("gcn",)
    """The packages of `hazards` that have its rules. The last is its own."""
    vccz_bug: bool = True
    """A scalar load can corrupt the bit that says whether vcc is 0."""
    dual_parity_bug: bool = False
    """The halves of a VOPD instruction may read a stale value if one port reads two odd or two even VGPRs."""
    nsa_clause_bug: bool = False
    """An image instruction with extra address words can hang a clause."""
    branch_offset_bug: bool = False
    """A branch by exactly 0x3f words goes wrong."""

    @property
    def wave32(self) -> bool:
        return 32 in self.wave_sizes

    @property
    def wave64(self) -> bool:
        return 64 in self.wave_sizes

    @property
    def vgpr_banks(self) -> bool:
        return self.vgprs > 256


_GFX6 = Features(
    counter_bits={"expcnt": 3, "lgkmcnt": 4, "vmcnt": 4},
    waitcnt_fields={"expcnt": ((4, 3),), "lgkmcnt": ((8, 4),), "vmcnt": ((0, 4),)},
    simd=Simd(waves=10, vgprs=256, vgpr_granule=4, sgprs=512, sgpr_granule=8, per_cu=4),
)
_GFX7 = replace(_GFX6, late_store_data=False, lds_per_cu=64 << 10, lds_granule=512)
_GFX8 = replace(
    _GFX7,
    simd=_GFX7.simd._replace(sgprs=800, sgpr_granule=16),
    named_sgprs=102,
    reserved_sgprs=6,
    longest_nop=16,
    smem_offsets_in_words=False,
    vccz_bug=False,
    dpp=True,
)
_GFX9 = replace(
    _GFX8,
    counter_bits={**_GFX8.counter_bits, "vmcnt": 6},
    waitcnt_fields={**_GFX8.waitcnt_fields, "vmcnt": ((0, 4), (14, 2))},
    global_instructions=True,
    lds_limit_in_m0=False,
    fma_f16_opsel=True,
)
_GFX10 = replace(
    _GFX9,
    barrier_backs_off=True,
    hazard_families=("gcn", "rdna"),
    counter_bits={**_GFX9.counter_bits, "lgkmcnt": 6, "vscnt": 6},
    waitcnt_fields={**_GFX9.waitcnt_fields, "lgkmcnt": ((8, 6),)},
    store_counter=True,
    depctr=True,
    flat_in_order=True,
    early_position_exports=True,
    simd=Simd(waves=20, vgprs=512, vgpr_granule=4, sgprs=0, sgpr_granule=108, per_cu=2),
    wave_sizes=(32, 64),
    wgp_mode=True,
    named_sgprs=106,
    null_register=True,
    cost_model="RDNA",
    memory_model="RDNA",
    waits_traced_as_idle=True,
    wait_states=False,
    longest_clause=63,
    cmpx_writes_only_exec=True,
    most_nsa_words=3,
    constant_bus=2,
    vop3_literals=True,
    mov_modifiers=True,
    dpp8=True,
    nsa_clause_bug=True,
    branch_offset_bug=True,
)
_GFX10_3 = replace(
    _GFX10,
    simd=_GFX10.simd._replace(waves=16, vgpr_granule=8),
    lds_granule=1024,
    loop_prefetch=True,
    mad_f32=False,
    legacy_fma_f32=True,
    nsa_clause_bug=False,
    branch_offset_bug=False,
)
_GFX11 = replace(
    _GFX10_3,
    waitcnt_fields={"expcnt": ((0, 3),), "lgkmcnt": ((4, 6),), "vmcnt": ((10, 6),)},
    loads_disturb_other_lanes=True,
    packed_ids=True,
    true16=True,
    waits_traced_as_idle=False,
    delay_alu=True,
    longest_clause=32,  # half of what fits the field: longer ones are known to misbehave on these chips
    typed_clauses=True,
    second_alu=True,
    lds_direct_loads=True,
    attribute_ring=True,
    dealloc_message=True,
    most_nsa_words=1,
    vop3_dpp=True,
    dual_issue=True,
    dual_parity_bug=True,
)
_GFX11_5 = replace(
    _GFX11, second_alu_compares=True, second_alu_interpolates=True, loop_prefetch=False, dpp_scalar_src1=True
)
_GFX12 = replace(
    _GFX11_5,
    counter_bits={"expcnt": 3, "dscnt": 6, "loadcnt": 6, "storecnt": 6, "samplecnt": 6, "bvhcnt": 3, "kmcnt": 5},
    split_counters=True,
    expert_scheduling=True,
    loads_write_in_order=False,
    half_register_dependencies=True,
    cost_model="RDNA4",
    second_alu_compares=False,
    lds_direct_waits_for_vmem=True,
    export_ready_bit=True,
    split_barriers=True,
    wave_state_registers=True,
    long_memory_encodings=True,
    dual_shares_sources=True,
    dual_parity_bug=False,
)
_GFX12_5 = replace(
    _GFX12,
    lds_banks=64,
    counter_bits={"dscnt": 6, "loadcnt": 6, "storecnt": 6, "kmcnt": 5, "xcnt": 6, "asynccnt": 6, "tensorcnt": 6},
    replay_counter=True,
    simd=Simd(waves=16, vgprs=512, vgpr_granule=8, sgprs=0, sgpr_granule=108, per_cu=4),
    wave_sizes=(32,),
    wgp_mode=False,
    lds_per_cu=320 << 10,
    lds_granule=2048,
    vgprs=1024,
    cost_model="GFX12.5",
    memory_model="unmeasured",
    aco=False,
    graphics=False,
    lds_direct_loads=False,
    long_literals=True,
    long_dual_encoding=True,
    hazard_families=("gcn", "rdna", "gfx125"),
)


class Generation(IntEnum):
    has: Features

    def __new__(cls, number: int, has: Features) -> Self:
        member = int.__new__(cls, number)
        member._value_, member.has = number, has
        return member

    GFX6 = 60, _GFX6
    GFX7 = 70, _GFX7
    GFX8 = 80, _GFX8
    GFX9 = 90, _GFX9
    GFX10 = 100, _GFX10
    GFX10_3 = 103, _GFX10_3
    GFX11 = 110, _GFX11
    GFX11_5 = 115, _GFX11_5
    GFX12 = 120, _GFX12
    GFX12_5 = 125, _GFX12_5

    def __str__(self) -> str:
        return self.name.replace("_", ".")


GFX6, GFX7, GFX8, GFX9, GFX10, GFX10_3, GFX11, GFX11_5, GFX12, GFX12_5 = Generation


def first_with(feature: str) -> Generation:
    """The generation that brought a feature, for messages."""
    return next(generation for generation in Generation if getattr(generation.has, feature))
