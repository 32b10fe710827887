"""The useful work of an instruction: its floating-point operations, and the bytes that it moves."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from acoviz.ir import Instruction, Program
from acoviz.isa.access_widths import access_bytes
from acoviz.isa.opcodes import Format, Opcode, matches

_SHAPE = re.compile(r"_(\d+)x(\d+)x(\d+)")
_FLOPS_OF_A_LANE = {
    "v_dot8*": 16,
    "v_dot4*": 8,
    "v_dot2*": 4,
    "v_pk_fma*_*f[136][246] v_pk_fmac_f16": 4,
    "v_fma*f[136][246] v_mad*_f[136][246] v_mac*_f[136][246] v_pk_add_*f[136][246] v_pk_mul_*f[136][246]": 2,
    "v_add_f[136][246] v_sub*_f[136][246] v_mul_f[136][246] v_mul_legacy_f32": 1,
}
"""By the first pattern that fits. A dot product of integers counts too."""


class Work(NamedTuple):
    """Of a whole wave."""

    matrix_flops: float = 0
    vector_flops: float = 0
    bytes: float = 0
    """To and from memory, without LDS and scratch."""

    @property
    def flops(self) -> float:
        """Beside matrix instructions, other arithmetic only serves them."""
        return self.matrix_flops or self.vector_flops


def total(parts: Iterable[tuple[float, Work]]) -> Work:
    """Each part so many times."""
    return Work(*map(sum, zip(*([times * each for each in work] for times, work in parts), strict=True)))


@cache
def is_matrix(code: Opcode) -> bool:
    return not code.traits.isdisjoint(("mfma", "wmma")) and _SHAPE.search(code.name) is not None


@cache
def flops_of_a_lane(code: Opcode) -> int:
    name = code.name.replace("v_dual_", "v_").removesuffix("_e64")
    return next((flops for patterns, flops in _FLOPS_OF_A_LANE.items() if matches(name, patterns)), 0)


def bytes_of_a_lane(instruction: Instruction) -> int:
    """An access of less than a word takes as long as one."""
    code = instruction.opcode
    addresses = 2 if "two_offsets" in code.traits else 1
    return 4 * instruction.writes.bit_count() or addresses * max(access_bytes(code), 4)


@cache
def moves_data(code: Opcode) -> bool:
    return (code.is_vmem or code.is_flat) and code.format is not Format.SCRATCH and "cache" not in code.traits


def work_of(code: Iterable[Instruction], program: Program) -> Work:
    matrix = lane_flops = lane_bytes = 0
    for instruction in code:
        opcode = instruction.opcode
        if instruction.dual:
            lane_flops += sum(flops_of_a_lane(half.opcode) for half in instruction.dual)
        elif flops := flops_of_a_lane(opcode):
            lane_flops += flops
        elif opcode.is_valu:
            matrix += _matrix_flops(instruction) if is_matrix(opcode) else 0
        elif moves_data(opcode):
            is_narrow = matches(opcode.name, "*byte* *short*")
            lane_bytes += (1 if "byte" in opcode.name else 2) if is_narrow else bytes_of_a_lane(instruction)
    return Work(matrix, lane_flops * program.wave_size, lane_bytes * program.wave_size)


def _matrix_flops(instruction: Instruction) -> int:
    """Some MFMAs multiply several small blocks at once, which the size of their result shows."""
    shape = _SHAPE.search(instruction.name)
    assert shape
    rows, columns, depth = map(int, shape.groups())
    results = rows * columns
    if "mfma" in instruction.opcode.traits:
        results = 64 * instruction.writes.bit_count() // (2 if "_f64" in instruction.name else 1)
    return 2 * results * depth
