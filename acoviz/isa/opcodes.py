"""Opcodes, under ACO's names, with the facts of table/opcodes.txt."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import cache

from acoviz.isa.counters import COUNTER_WAITS
from acoviz.isa.registers import EXEC_MASK, RegisterMask
from acoviz.isa.table import chip_sets
from acoviz.isa.table.rows import rows
from acoviz.isa.table.traits import IMPLICIT_READS
from acoviz.isa.targets import Target


class Format(StrEnum):
    """An opcode's shortest encoding."""

    SOP1 = "SOP1"
    SOP2 = "SOP2"
    SOPC = "SOPC"
    SOPK = "SOPK"
    SOPP = "SOPP"
    SMEM = "SMEM"
    VOP1 = "VOP1"
    VOP2 = "VOP2"
    VOPC = "VOPC"
    VOP3 = "VOP3"
    VOP3P = "VOP3P"
    VOPD = "VOPD"
    VINTRP = "VINTRP"
    VINTERP_INREG = "VINTERP_INREG"
    DS = "DS"
    LDSDIR = "LDSDIR"
    MUBUF = "MUBUF"
    MTBUF = "MTBUF"
    MIMG = "MIMG"
    TENSOR = "TENSOR"
    FLAT = "FLAT"
    GLOBAL = "GLOBAL"
    SCRATCH = "SCRATCH"
    EXP = "EXP"
    PSEUDO = "PSEUDO"
    PSEUDO_BRANCH = "PSEUDO_BRANCH"
    PSEUDO_BARRIER = "PSEUDO_BARRIER"


_SALU = {Format.SOP1, Format.SOP2, Format.SOPC, Format.SOPK, Format.SOPP}
_VALU = {Format.VOP1, Format.VOP2, Format.VOPC, Format.VOP3, Format.VOP3P, Format.VOPD, Format.VINTERP_INREG}
_VMEM = {Format.MUBUF, Format.MTBUF, Format.MIMG, Format.TENSOR}
_FLAT = {Format.FLAT, Format.GLOBAL, Format.SCRATCH}
_PSEUDO = {Format.PSEUDO, Format.PSEUDO_BRANCH, Format.PSEUDO_BARRIER}
_TRANSCENDENTAL = {"valu_transcendental32", "valu_double_transcendental", "valu_pseudo_scalar_trans"}


@dataclass(frozen=True, slots=True, eq=False)
class Opcode:
    """There is one object for each name. The `is_` flags divide opcodes as ACO does."""

    name: str
    format: Format
    cost: str
    """ACO's instruction class, such as `valu32` or `branch`."""
    traits: frozenset[str]
    known: bool
    """False where the facts are guessed from the name. Readers must tell the user."""
    chips: str
    """As `chip_sets` writes them. Ask `exists_on`."""
    signature: str
    """How LLVM's written operands become definitions and operands: see table/opcodes.txt."""
    implicit_reads: RegisterMask
    is_salu: bool
    """Includes waits, nops and branches."""
    is_valu: bool
    """Excludes VINTRP."""
    is_trans: bool
    is_smem: bool
    is_vmem: bool
    """Buffer, image and tensor instructions; FLAT, GLOBAL and SCRATCH are `is_flat`."""
    is_flat: bool
    is_ds: bool
    is_export: bool
    is_pseudo: bool
    is_counter_wait: bool

    def exists_on(self, target: Target) -> bool:
        return chip_sets.has_mnemonic(self.name, self.chips, target)

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return local_call if "local_call" in self.traits else opcode, (self.name,)


@cache
def _with_literals(patterns: str) -> list[tuple[str, str]]:
    """Each pattern with its longest fixed part. Testing that first saves compiling most patterns at start-up."""
    return [(pattern, max(re.split(r"[*?]|\[.*\]", pattern), key=len)) for pattern in patterns.split()]


@cache
def matches(name: str, patterns: str) -> bool:
    """Whether a name fits one of the space-separated shell patterns, as the tables in `isa` have them."""
    return any(literal in name and fnmatchcase(name, pattern) for pattern, literal in _with_literals(patterns))


_STAND_INS = {
    "s_load_* s_buffer_load_*": "s_load_dword",
    "s_store_* s_buffer_store_*": "s_store_dword",
    "s_atomic_* s_buffer_atomic_*": "s_atomic_add",
    "s_dcache_*": "s_dcache_inv",
    "s_prefetch_* s_buffer_*": "s_prefetch_data",
    "s_*": "s_mul_i32",
    "v_dual_*": "v_dual_add_f32",
    "v_cmp*": "v_cmp_eq_f32",
    "v_mfma_* v_smfmac_*": "v_mfma_f32_32x32x8_f16",
    "v_wmma_*": "v_wmma_f32_16x16x16_f16",
    "v_swmmac_*": "v_swmmac_f32_16x16x32_f16",
    "v_*mac_*": "v_fmac_f32",
    "v_*": "v_add3_u32",
    "ds_read* ds_load*": "ds_read_b32",
    "ds_write* ds_store*": "ds_write_b32",
    "ds_*_rtn*": "ds_add_rtn_u32",
    "ds_*": "ds_add_u32",
    "image_sample* image_gather*": "image_sample_b",
    "tensor_*": "tensor_load_to_lds",
    "buffer_load_lds_*": "buffer_load_lds_b32",
    "global_load_lds_*": "global_load_lds_dword",
    "global_load_async_*": "global_load_async_to_lds_b32",
    **{f"{space}_store*": f"{space}_store_dword" for space in ("buffer", "flat", "global", "scratch")},
    **{f"{space}_atomic_*": f"{space}_atomic_add" for space in ("buffer", "flat", "global", "image")},
    "buffer_inv* buffer_wb*": "buffer_wbinvl1",
    "global_inv* global_wb*": "global_inv",
    **{f"{space}_*": f"{space}_load_dword" for space in ("buffer", "flat", "global", "scratch")},
    "cluster_*": "cluster_load_b32",
    "tbuffer_store*": "tbuffer_store_format_x",
    "tbuffer_*": "tbuffer_load_format_x",
    "image_store*": "image_store",
    "image_*": "image_load",
    "p_*": "p_parallelcopy",
}
"""An unknown opcode takes the row of the first of these that fits."""


def known_names() -> Collection[str]:
    return rows().keys()


def is_known(name: str) -> bool:
    return name in rows()


@cache
def opcode(name: str) -> Opcode:
    """Raises KeyError for a name that belongs to no family of opcodes."""
    known = is_known(name)
    row = rows()[name if known else next((like for p, like in _STAND_INS.items() if matches(name, p)), name)]
    encoding, cost, traits = Format(row.section.encoding), row.section.cost, row.traits
    per_lane = encoding not in {*_SALU, *_PSEUDO, Format.SMEM} and "ignores_exec" not in traits
    implicit = sum(IMPLICIT_READS.get(trait, 0) for trait in traits)
    return Opcode(
        name,
        encoding,
        cost,
        traits,
        known=known,
        chips=row.chips if known else chip_sets.UNKNOWN,
        signature=row.section.signature,
        implicit_reads=implicit | (EXEC_MASK if per_lane else 0),
        is_salu=encoding in _SALU,
        is_valu=encoding in _VALU,
        is_trans=cost in _TRANSCENDENTAL,
        is_smem=encoding is Format.SMEM,
        is_vmem=encoding in _VMEM,
        is_flat=encoding in _FLAT,
        is_ds=encoding is Format.DS,
        is_export=encoding is Format.EXP,
        is_pseudo=encoding in _PSEUDO,
        is_counter_wait=name in COUNTER_WAITS,
    )


@cache
def local_call(name: str) -> Opcode:
    """A call whose subroutine is part of the same program. It is then a jump, and the return is one too."""
    return replace(opcode(name), traits=frozenset({"jump", "local_call"}))
