"""Hazards: one small rule for each, which serves the pass, the checker, the bitsets and the catalogue.

docs/rules.md shows how to write one. Each built-in rule is a class here, under its name in the catalogue.
"""

from typing import Any

from acoviz.hazards.engine.choosing import built_in
from acoviz.hazards.engine.fields import Ages, Countdown, Flag, Registers, Tally
from acoviz.hazards.engine.hazard import Hazard, Link, depctr, nops, strict_only, too_close
from acoviz.hazards.engine.past import Past
from acoviz.hazards.engine.rule import Rule, checks, ends, starts
from acoviz.hazards.rule_catalogue import catalogue
from acoviz.ir import Operand, build
from acoviz.isa.registers import EXEC_MASK, M0_MASK, NULL_MASK, SCALAR_MASK, VCC_MASK, VGPR_MASK
from acoviz.isa.targets import GFX6, GFX7, GFX8, GFX9, GFX10, GFX10_3, GFX11, GFX11_5, GFX12, GFX12_5

__all__ = [
    "EXEC_MASK",
    "GFX6",
    "GFX7",
    "GFX8",
    "GFX9",
    "GFX10",
    "GFX10_3",
    "GFX11",
    "GFX11_5",
    "GFX12",
    "GFX12_5",
    "M0_MASK",
    "NULL_MASK",
    "SCALAR_MASK",
    "VCC_MASK",
    "VGPR_MASK",
    "Ages",
    "Countdown",
    "Flag",
    "Hazard",
    "Link",
    "Operand",
    "Past",
    "Registers",
    "Rule",
    "Tally",
    "build",
    "catalogue",
    "checks",
    "depctr",
    "ends",
    "nops",
    "starts",
    "strict_only",
    "too_close",
]


def __getattr__(name: str) -> Any:
    if name.islower() or name not in built_in():
        raise AttributeError(f"module 'acoviz.hazards' has no attribute {name!r}")
    return type(built_in()[name])


def __dir__() -> list[str]:
    return [*__all__, *built_in()]
