"""Events: the kinds of operation that raise a counter."""

from __future__ import annotations

from enum import IntFlag, auto
from typing import NamedTuple

from acoviz.ir import Instruction
from acoviz.isa.registers import EVERY_REGISTER, RegisterMask


class Event(IntFlag):
    """ACO's `wait_event`. Each is one bit, so a set of events is an integer."""

    SMEM = auto()
    MESSAGE = auto()
    MESSAGE_REPLY = auto()
    LDS = auto()
    GDS = auto()
    VMEM = auto()
    VMEM_STORE = auto()
    """From GFX10. Before that, a store is VMEM."""
    VMEM_SAMPLE = auto()
    """From GFX12, as is VMEM_BVH."""
    VMEM_BVH = auto()
    LDS_DIRECT = auto()
    EXPORT_COLOUR = auto()
    EXPORT_POSITION = auto()
    EXPORT_PRIMITIVE = auto()
    EXPORT_BLEND = auto()
    EXPORT_PARAMETER = auto()
    GDS_LOCK = auto()
    """A GDS access has yet to read its sources."""
    VMEM_LOCK = auto()
    """A store has yet to read its data."""


# The same as plain integers, whose arithmetic is many times faster.
(
    SMEM, MESSAGE, MESSAGE_REPLY, LDS, GDS, VMEM, VMEM_STORE, VMEM_SAMPLE, VMEM_BVH, LDS_DIRECT,
    EXPORT_COLOUR, EXPORT_POSITION, EXPORT_PRIMITIVE, EXPORT_BLEND, EXPORT_PARAMETER, GDS_LOCK, VMEM_LOCK,
) = EVENTS = tuple(map(int, Event))  # fmt: skip

EXPORTS = EXPORT_COLOUR | EXPORT_POSITION | EXPORT_PRIMITIVE | EXPORT_BLEND | EXPORT_PARAMETER
READS_LATE = EXPORTS | GDS_LOCK | VMEM_LOCK
"""These read their registers after they issue, so a write must wait for them and a read need not."""

NOUNS = {
    SMEM: "scalar load",
    MESSAGE: "message",
    MESSAGE_REPLY: "message reply",
    LDS: "LDS access",
    GDS: "GDS access",
    VMEM: "load",
    VMEM_STORE: "store",
    VMEM_SAMPLE: "sample",
    VMEM_BVH: "BVH query",
    LDS_DIRECT: "parameter load",
    EXPORT_COLOUR: "export",
    EXPORT_POSITION: "position export",
    EXPORT_PRIMITIVE: "primitive export",
    EXPORT_BLEND: "blend export",
    EXPORT_PARAMETER: "parameter export",
    GDS_LOCK: "GDS access",
    VMEM_LOCK: "store",
}

_EXPORT_EVENTS = {"pos": EXPORT_POSITION, "prim": EXPORT_PRIMITIVE, "param": EXPORT_PARAMETER}
_EXPORT_EVENTS |= {"mrt": EXPORT_COLOUR, "mrtz": EXPORT_COLOUR, "null": EXPORT_COLOUR}


class Issue(NamedTuple):
    """One event that an instruction starts, and the registers that it holds until it finishes."""

    event: int
    registers: RegisterMask = 0
    paths: int = 0
    """For vector memory: the paths through the hardware that it may take, one bit for each."""
    low_halves: RegisterMask = EVERY_REGISTER
    """The registers whose low half it may write, as `high_halves` is for the high."""
    high_halves: RegisterMask = EVERY_REGISTER


def export_event(export: Instruction) -> int:
    found = (_EXPORT_EVENTS.get(name.rstrip("0123456789")) for name in export.modifiers)
    return next(filter(None, found), EXPORT_BLEND)  # the one target that ACO prints no name for


def exported_registers(export: Instruction) -> RegisterMask:
    packed = "compr" in export.modifiers
    registers = 0
    for channel, letter in enumerate(export.modifiers.get("en", "rgba")):
        for operand in export.operands[channel >> packed :][:1] if letter != "*" else ():
            registers |= operand.mask
    return registers


def noun(events: int) -> str:
    return " or ".join(dict.fromkeys(name for event, name in NOUNS.items() if event & events))
