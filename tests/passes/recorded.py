"""Random shaders as ACO (Mesa 26.2.6) printed them. Some were shuffled before the late passes, to meet rare cases."""

import json
import lzma
from pathlib import Path

import acoviz


def _read(name):
    return json.loads(lzma.decompress((Path(__file__).parents[1] / "data" / f"{name}.json.xz").read_bytes()))


_RANDOM = _read("random")
LATE = _read("shuffled") + _RANDOM["late"]
"""`before` and `after` the late passes."""
WITH_DPP = _RANDOM["dpp"]
"""`before` the optimizer that follows register allocation, and the temporaries that it left `swizzled`."""
SCHEDULED = _read("scheduled")
"""`before` schedule_program, with ACO's demand in front of each instruction, and `after` it."""
EARLY = _read("early")
"""`before` and `after` one `pass` that comes ahead of the late ones. Some of these shaders are packaged examples."""


def target_of(case):
    return case["settings"]["target"]


def program_of(case):
    return acoviz.parse(case["before"], **case["settings"])
