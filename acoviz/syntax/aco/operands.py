"""ACO's operands and definitions, in and out: `v1: (precise)%7:v[2]`, `-|hi(%3:v[0])|`, `s[4-7]`."""

from __future__ import annotations

import re

from acoviz.ir import Operand
from acoviz.ir.operand import bank_of
from acoviz.isa.registers import NAMED_REGISTERS, WRITTEN_FILES, register_name, span

_OPERAND = re.compile(
    r"""
    (?:(?P<bank>s|v|lv)(?P<size>\d{1,3})(?P<in_bytes>b?):\s*)?
    (?P<vector_start>\((?![A-Za-z][\w-]*\)))?
    (?P<neg>-(?![\d.])|neg\()? (?P<abs>\|)? (?:(?P<half>hi|lo)\()?
    (?P<flags>(?:\([A-Za-z][\w-]*\))*)
    (?: (?:\s*(?P<inner_class>(?:s|v|lv)\d{1,3}b?):\s*)? (?P<undef>undef)
      | (?P<constant>0x[0-9a-fA-F]{1,16}|1/\(2\*PI\)|-?\d{1,20}(?:\.\d+)?)
      | (?=[%a-z]) (?:%(?P<temp>\d{1,9}):?)?
        (?:(?P<file>[sv])(?:(?P<only>\d{1,9})|\[(?P<first>\d{1,9})(?:[-:](?P<last>\d{1,9}))?\])
          |(?P<named>[a-z]\w*))?
        (?:\[(?P<low>\d{1,3}):(?P<high>\d{1,4})\])?
    )
    (?(half)\)) (?(abs)\|) (?:\.(?P<swizzle>[xy][xy]))? (?P<closing>\)?)
    (?P<neg_lo>\*\[-1,1\])? (?P<neg_hi>\*\[1,-1\])? (?P<neg_both>\*\[-1,-1\])?
    """,
    re.VERBOSE,
)
_PLAIN_MODS = ("neg", "abs", "neg_lo", "neg_hi", "vector_start")
_NO_SCALAR_REGISTER = (*range(128, 235), *range(240, 251))
"""These numbers are constants. Between them are the apertures and `pops_exiting_wave_id`."""
_SWIZZLES = ("xx", "yx", "yy")


def read_operand(text: str) -> Operand:
    """Raises ValueError with the cause."""
    found = _OPERAND.fullmatch(text.strip())
    if not found:
        raise ValueError(f"cannot read the operand {text.strip()!r}")
    mods = {name for name in _PLAIN_MODS if found[name]} | {found["half"], found["swizzle"]} - {None}
    if found["neg_both"]:  # later versions print a minus before the operand
        mods.add("neg")
    if found["closing"] and found["neg"] != "neg(":
        mods.add("vector_end")
    if found["inner_class"]:  # an undefined operand has its class inside any modifiers
        return read_operand(f"{found['inner_class']}: undef")._replace(mods=frozenset(mods))
    declared = int(found["size"]) * (1 if found["in_bytes"] else 4) if found["bank"] else 0
    reg, size = _read_registers(found)
    byte = int(found["low"]) // 8 if found["low"] else 0
    # Mesa 22.3 prints vcc and exec under one name for both widths, so a declared class wins.
    size = declared or (int(found["high"]) // 8 - byte if found["low"] else size)
    constant = found["constant"] or ""
    return Operand(
        temp=int(found["temp"]) if found["temp"] else None,
        reg=reg,
        bytes=size,
        byte=byte,
        mask=0 if reg is None else span(reg, max(1, (size + 3) // 4)),
        bank=found["bank"] or ("" if reg is None else bank_of(reg)),
        constant=constant,
        literal=constant.startswith("0x"),
        mods=frozenset(mods),
        flags=tuple(found["flags"][1:-1].split(")(")) if found["flags"] else (),
    )


def _read_registers(found: re.Match[str]) -> tuple[int | None, int]:
    if name := found["named"]:
        if name not in NAMED_REGISTERS:
            raise ValueError(f"there is no register {name!r}")
        first, count = NAMED_REGISTERS[name]
        return first, 4 * count
    if not found["file"]:
        return None, 0
    first = int(found["only"] or found["first"])
    last = int(found["last"] or first)
    # ACO prints any scalar register that has no name by its number, vccz and the trap temporaries too.
    if not first <= last < 256 or (found["file"] == "s" and last in _NO_SCALAR_REGISTER):
        raise ValueError(f"there is no register {found['file']}{last if first <= last else f'[{first}-{last}]'}")
    return WRITTEN_FILES[found["file"]][0] + first, 4 * (last - first + 1)


def print_class(operand: Operand) -> str:
    size = f"{operand.bytes}b" if operand.bytes % 4 else operand.size
    return f"{operand.bank or 'v'}{size or 1}: "


def _print_registers(operand: Operand, reg: int, ssa: bool) -> str:
    name = register_name(reg, operand.size)
    if name not in NAMED_REGISTERS:
        file, first = "sv"[reg >= 256], reg % 256
        last = f"-{first + operand.size - 1}" if operand.size > 1 else ""
        name = f"{file}[{first}{last}]" if ssa or last else f"{file}{first}"
    if operand.byte or operand.bytes % 4:
        name += f"[{8 * operand.byte}:{8 * (operand.byte + operand.bytes)}]"
    return name


def print_operand(operand: Operand, *, ssa: bool) -> str:
    """Without `ssa`, a temporary that has a register goes by the register alone."""
    text = f" {print_class(operand)}undef" if operand.is_undefined else operand.constant
    if operand.reg is not None:
        text = (f"%{operand.temp or 0}:" if ssa else "") + _print_registers(operand, operand.reg, ssa)
    elif operand.temp is not None:
        text = f"%{operand.temp}"
    text = "".join(f"({flag})" for flag in operand.flags) + text
    if not (mods := operand.mods):
        return text
    for half in mods & {"hi", "lo"}:
        text = f"{half}({text})"
    if "abs" in mods:
        text = f"|{text}|"
    text += "".join(f".{swizzle}" for swizzle in _SWIZZLES if swizzle in mods)
    if "neg" in mods:
        text = f"neg({text})" if operand.constant else f"-{text}"
    text += "*[-1,1]" * ("neg_lo" in mods) + "*[1,-1]" * ("neg_hi" in mods)
    return "(" * ("vector_start" in mods) + text + ")" * ("vector_end" in mods)
