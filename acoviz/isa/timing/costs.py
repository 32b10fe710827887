"""How long each class of instruction takes, and which units it keeps busy: ACO's figures, not measurements."""

from __future__ import annotations

from enum import IntEnum
from functools import cache
from typing import NamedTuple

from acoviz.errors import TargetError
from acoviz.isa.opcodes import Opcode, matches
from acoviz.isa.targets import Target


class Unit(IntEnum):
    SCALAR = 0
    BRANCH = 1
    VALU = 2
    VALU_COMPLEX = 3
    LDS = 4
    EXPORT = 5
    VMEM = 6


SCALAR, BRANCH, VALU, VALU_COMPLEX, LDS, EXPORT, VMEM = Unit


class Cost(NamedTuple):
    latency: int
    """Cycles until an ALU result can be read. Before GFX10, also until the wave's next instruction starts."""
    uses: tuple[tuple[Unit, int], ...] = ()
    """The cycles that it keeps each unit busy."""

    @property
    def issue_cycles(self) -> int:
        return max((cycles for _, cycles in self.uses), default=0)


def _table(rows: dict[str, Cost]) -> dict[str, Cost]:
    return {name: cost for names, cost in rows.items() for name in names.split()}


def _in_order(unit: Unit, cycles: int) -> Cost:
    return Cost(cycles, ((unit, cycles),))


_GCN = _table(
    {
        "valu32 valu_fma": _in_order(VALU, 4),
        "valu64": _in_order(VALU, 8),
        "valu_convert32 valu_quarter_rate32 valu_transcendental32 valu_double_convert": _in_order(VALU, 16),
        "valu_double_add": _in_order(VALU, 32),
        "valu_double valu_double_transcendental": _in_order(VALU, 64),
        "salu smem": _in_order(SCALAR, 4),
        "branch": _in_order(BRANCH, 4),
        "ds": _in_order(LDS, 4),
        "exp": _in_order(EXPORT, 16),
        "vmem": _in_order(VMEM, 4),
    }
)
_RDNA = _table(
    {
        "valu32 valu_convert32 valu_fma": Cost(5, ((VALU, 1),)),
        "valu64": Cost(6, ((VALU, 2), (VALU_COMPLEX, 2))),
        "valu_pseudo_scalar_trans": Cost(7, ((VALU, 1), (VALU_COMPLEX, 1))),
        "valu_quarter_rate32": Cost(8, ((VALU, 4), (VALU_COMPLEX, 4))),
        "valu_transcendental32": Cost(10, ((VALU, 1), (VALU_COMPLEX, 4))),
        "valu_double valu_double_add valu_double_convert": Cost(22, ((VALU, 16), (VALU_COMPLEX, 16))),
        "valu_double_transcendental": Cost(24, ((VALU, 16), (VALU_COMPLEX, 16))),
        "salu": Cost(2, ((SCALAR, 1),)),
        "sfpu": Cost(4, ((SCALAR, 1),)),
        "smem": Cost(0, ((SCALAR, 1),)),
        "branch sendmsg": Cost(0, ((BRANCH, 3),)),
        "ds": Cost(0, ((LDS, 1),)),
        "exp": Cost(0, ((EXPORT, 1),)),
        "vmem": Cost(0, ((VMEM, 1),)),
    }
)
_GFX1250 = _table(
    {
        "valu64": Cost(7, ((VALU, 2), (VALU_COMPLEX, 2))),
        "valu_quarter_rate32": Cost(11, ((VALU, 4), (VALU_COMPLEX, 4))),
        "valu_transcendental32": Cost(7, ((VALU, 1), (VALU_COMPLEX, 4))),
        "valu_double valu_double_add valu_double_convert": Cost(32, ((VALU, 16), (VALU_COMPLEX, 16))),
        "valu_double_transcendental": Cost(38, ((VALU, 16), (VALU_COMPLEX, 16))),
    }
)
"""ACO has no figures for it. These latencies are those of LLVM's scheduling model, on RDNA's units."""

_ONE_PASS_IN_WAVE64 = (
    "v_fma_f32 v_fma_f16 v_fma[ac]*_f32 v_fma[ac]*_f16 v_fmamk_f?? v_fma_legacy_f32 v_mul_legacy_f32 "
    "v_add_f32 v_add_f16 v_sub_f32 v_sub_f16 v_subrev_f?? v_mul_f32 v_mul_f16 "
    "v_min_f32 v_max_f32 v_min_?16* v_max_?16* v_mov_b32 v_mov_b16 v_movrel* v_cndmask_b?? v_writelane_b32* "
    "v_add_[iu]16* v_sub_[iu]16* v_mad_[iu]16 v_mul_lo_u16* v_not_b16 v_and_b16 v_or_b16 v_xor_b16 v_?sh?rev_?16* "
    "v_dot2_*f16 v_dot2c_f32_f16"
)


class _Model(NamedTuple):
    costs: dict[str, Cost]
    """By cost class."""
    matrix_cycles: dict[str, int]
    """By the first pattern that fits. Empty where a matrix instruction is taken for an ordinary one."""
    in_order: bool = False
    """A wave's next instruction starts only when the last one is done."""


_MODELS = {
    "GCN": _Model(_GCN, {}, in_order=True),
    "RDNA": _Model(_RDNA, {"*_iu4": 16, "*": 32}),
    "RDNA4": _Model(_RDNA, {"*f16": 16, "*": 8}),
    "GFX12.5": _Model(_RDNA | _GFX1250, {"*_iu8 *_f8f6f4 *_16x16x4_f32": 16, "*": 8}),
}


def _model_of(target: Target) -> _Model:
    if target.has.cost_model not in _MODELS:
        raise TargetError(
            f"there are no instruction costs for {target!r}", hint="Add them to acoviz/isa/timing/costs.py."
        )
    return _MODELS[target.has.cost_model]


def issues_in_order(target: Target) -> bool:
    return _model_of(target).in_order


@cache
def cost_of(code: Opcode, target: Target) -> Cost:
    model = _model_of(target)
    if code.cost == "wmma" and model.matrix_cycles:
        cycles = next(cycles for patterns, cycles in model.matrix_cycles.items() if matches(code.name, patterns))
        return Cost(cycles + 4, ((VALU, cycles),))
    if not model.in_order:
        return model.costs.get(code.cost, Cost(0))
    if code.cost == "valu_fma" and not target.fast_fma32:
        return _in_order(VALU, 16)
    return model.costs.get(code.cost, model.costs["valu32"] if code.is_valu else Cost(4))


def has_second_alu(code: Opcode) -> bool:
    """From GFX11, whether both of a SIMD's ALUs can do it, so that the halves of a wave64 go side by side."""
    return matches(code.name, _ONE_PASS_IN_WAVE64)


def vector_peak(code: Opcode, flops_of_a_lane: int, target: Target) -> float:
    """The flops that a SIMD can do in a cycle on such numbers as the opcode's, with fused and packed instructions."""
    lanes = 16 if issues_in_order(target) else 32
    if code.name.endswith("f64"):
        return 2 * lanes / {0: 16, 1: 2}.get(target.cdna, 1)
    is_doubled = target.has.dual_issue or target.has_packed_f32 or code.name.endswith("f16")
    return lanes * max(flops_of_a_lane, 4 if is_doubled else 2)


_ON_CDNA = {
    "valu_double": (8, 4, 4, 4),
    "valu_double_add": (8, 4, 4, 4),
    "valu64": (8, 4, 4, 4),
    "valu_quarter_rate32": (16, 4, 4, 4),
    "valu_transcendental32": (16, 16, 16, 8),
}
"""On CDNA1 to CDNA4: from LLVM's scheduling models, and for CDNA4 from thread traces."""


def cycles_on_cdna(code: Opcode, target: Target) -> int | None:
    """Where they are fewer than on the graphics chips that ACO's figures are for."""
    return _ON_CDNA[code.cost][target.cdna - 1] if target.cdna and code.cost in _ON_CDNA else None
