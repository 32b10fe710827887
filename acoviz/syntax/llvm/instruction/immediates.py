"""LLVM's scalar immediates, in and out: counts, delays, messages and hardware registers."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping

from acoviz.isa.counters import (
    COUNTER_BY_NAME,
    EXP,
    LGKM,
    VM,
    counter_limits,
    decode_wait,
    encode_wait,
)
from acoviz.isa.immediates import (
    DELAY_NAMES,
    DEPCTR_FIELDS,
    SKIP_NAMES,
    Delay,
    RegisterField,
    decode_delay,
    decode_depctr,
    decode_hwreg,
    encode_delay,
    encode_depctr,
    encode_hwreg,
)
from acoviz.isa.llvm.constants import GPR_INDEX_MODES, MESSAGE_OPERATIONS, VERSIONS, hardware_registers, messages
from acoviz.isa.opcodes import Format, Opcode
from acoviz.isa.targets import Generation
from acoviz.syntax.llvm.expressions import Symbols
from acoviz.syntax.mistakes import NotOnTarget

_FIELD = re.compile(r"\s*(\w+)\s*\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)\s*[&,|]?")
_CALL = re.compile(r"(\w+)\s*\((.*)\)")
_DELAY_FIELDS = {"instid0": DELAY_NAMES, "instskip": SKIP_NAMES, "instid1": DELAY_NAMES}
_WAITCNT_FIELDS = {VM: "vmcnt", EXP: "expcnt", LGKM: "lgkmcnt"}
_DECIMAL = ("s_nop", "s_setprio", "s_sleep", "s_trap", "s_endpgm")


def _fields(text: str) -> list[tuple[str, str]]:
    fields, position = [], 0
    while position < len(text):
        if not (found := _FIELD.match(text, position)):
            raise ValueError(f"cannot read {text[position:].strip()[:40]!r} as a field, such as vmcnt(0)")
        fields.append((found[1].lower(), found[2].strip()))
        position = found.end()
    return fields


def _read_counts(text: str, generation: Generation, symbols: Symbols) -> int:
    counts, limits = {}, counter_limits(generation)
    for field, value in _fields(text):
        name = field.removesuffix("_sat")
        if name not in _WAITCNT_FIELDS.values():
            raise ValueError(f"s_waitcnt has no {field}")
        counter, count = COUNTER_BY_NAME[name], symbols.evaluate(value)
        if count < 0 or (count > limits[counter] and name == field):
            raise NotOnTarget(f"{name} counts only to {limits[counter]} on {generation}")
        counts[counter] = min(count, limits[counter])
    return encode_wait("s_waitcnt", counts, generation)


def _read_depctr(text: str, generation: Generation, symbols: Symbols) -> int:
    fields = {name.removeprefix("depctr_"): symbols.evaluate(value) for name, value in _fields(text)}
    for name, count in fields.items():
        if name not in DEPCTR_FIELDS or count >> DEPCTR_FIELDS[name][1]:
            raise ValueError(f"there is no depctr_{name}({count})")
    return encode_depctr(fields)


def _read_delay(text: str, generation: Generation, symbols: Symbols) -> int:
    indices = dict.fromkeys(_DELAY_FIELDS, 0)
    for name, value in _fields(text):
        if value.lower() not in _DELAY_FIELDS.get(name, ()):
            raise ValueError(f"s_delay_alu has no {name}({value})")
        indices[name] = _DELAY_FIELDS[name].index(value.lower())
    return encode_delay(Delay(*indices.values()))


_FIELD_READERS: dict[str, Callable[[str, Generation, Symbols], int]] = {
    "s_waitcnt": _read_counts,
    "s_waitcnt_depctr": _read_depctr,
    "s_delay_alu": _read_delay,
}


def _read_call(name: str, arguments: list[str], generation: Generation, symbols: Symbols) -> int | None:
    def value(index: int, names: Mapping[str, int], default: int = 0) -> int:
        if index >= len(arguments):
            return default
        known = names.get(word := arguments[index].upper())
        if known is None and word.startswith(("MSG_", "HW_REG_")) and symbols.value(arguments[index]) is None:
            raise NotOnTarget(f"{generation} has no {word}")
        return symbols.evaluate(arguments[index]) if known is None else known

    if name == "sendmsg":
        return value(0, messages(generation)) | value(1, MESSAGE_OPERATIONS) << 4 | value(2, {}) << 8
    if name == "hwreg":
        return encode_hwreg(RegisterField(value(0, hardware_registers(generation)), value(1, {}), value(2, {}, 32)))
    if name == "gpr_idx":
        return sum(value(index, GPR_INDEX_MODES) for index, word in enumerate(arguments) if word)
    return None


def read_immediate(code: Opcode, text: str, generation: Generation, symbols: Symbols) -> int:
    """Raises ValueError with the cause."""
    value = None
    call = _CALL.match(text)
    if call and code.name in _FIELD_READERS:
        value = _FIELD_READERS[code.name](text, generation, symbols)
    elif call and call.end() == len(text):
        value = _read_call(call[1].lower(), [word.strip() for word in call[2].split(",")], generation, symbols)
    elif code.name == "s_version":
        text = re.sub(r"UC_VERSION_\w+", lambda found: str(VERSIONS.get(found[0], found[0])), text)
    if value is None:
        value = symbols.evaluate(text)
    if not -0x8000 <= value <= 0xFFFF:
        raise ValueError(f"{text} does not fit in 16 bits")
    return value & 0xFFFF


def _print_counts(imm: int, generation: Generation) -> str:
    counts = decode_wait("s_waitcnt", imm, generation)
    names = {counter: name for counter, name in _WAITCNT_FIELDS.items() if counter in counts}
    exact = encode_wait("s_waitcnt", counts, generation) == imm
    return " ".join(f"{name}({counts[counter]})" for counter, name in names.items()) if exact else ""


def _print_delay(imm: int) -> str:
    parts = list(zip(_DELAY_FIELDS.items(), decode_delay(imm), strict=True))
    if encode_delay(decode_delay(imm)) != imm or any(index >= len(names) for (_, names), index in parts):
        return ""
    return " | ".join(f"{field}({names[index].upper()})" for (field, names), index in parts if index)


def _print_message(imm: int, generation: Generation) -> str:
    # Before GFX11, messages 2, 3 and 15 need an operation, and keep their numbers.
    name = next((name for name, number in messages(generation).items() if number == imm), "")
    return f"sendmsg({name})" if name and (generation.has.dealloc_message or imm not in (2, 3, 15)) else ""


def _print_depctr(imm: int) -> str:
    fields = decode_depctr(imm)
    return " ".join(f"depctr_{name}({count})" for name, count in fields.items()) if encode_depctr(fields) == imm else ""


def print_immediate(code: Opcode, imm: int, generation: Generation, mnemonic: str = "") -> str:
    """`s_waitcnt_depctr` gets a number, since old assemblers do not take its fields. All that know `s_wait_alu` do."""
    name, text = code.name, ""
    if name == "s_waitcnt":
        text = _print_counts(imm, generation)
    elif mnemonic == "s_wait_alu":
        text = _print_depctr(imm)
    elif name == "s_delay_alu":
        text = _print_delay(imm)
    elif "message" in code.traits:
        text = _print_message(imm, generation)
    elif code.format is Format.SOPK and "etreg" in name:
        text = "hwreg({}, {}, {})".format(*decode_hwreg(imm))
    elif name in _DECIMAL or (name == "s_barrier_wait" and generation.has.split_barriers):
        text = str(-1 if imm == 0xFFFF and name == "s_barrier_wait" else imm)
    return text or hex(imm)
