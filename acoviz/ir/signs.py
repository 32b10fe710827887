"""Negation and absolute value, as operands carry them."""

from __future__ import annotations

from collections.abc import Set

from acoviz.ir.operand import Operand

SIGNS = frozenset({"neg", "abs"})


def signed(operand: Operand, outer: Set[str]) -> Operand:
    """`operand` with the `abs` and then the `neg` of `outer` applied on top of its own."""
    mods = operand.mods - {"neg"} | {"abs"} if "abs" in outer else operand.mods
    return operand._replace(mods=mods ^ {"neg"} if "neg" in outer else mods)
