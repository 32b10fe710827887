"""The workgroup to run a program with, where its text may not say, and how many waves its LDS has room for."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from itertools import groupby
from math import prod
from operator import or_

from acoviz.ir import Program
from acoviz.paths.workgroup.accesses import AccessKind, LdsFootprint
from acoviz.paths.workgroup.code import AddressCode
from acoviz.paths.workgroup.run import Access, Run
from acoviz.paths.workgroup.start import Shape, dimensions_used

_LARGEST_WORKGROUP = 1024
_USUAL_WIDTHS = 16, 32, 8, 64, 4, 128
_USUAL_SIZES = 256, 1024, 512, 128, 64


def is_exact(program: Program) -> bool:
    """Whether every launch has `workgroup_size` work-items. Otherwise that is only the most."""
    declared = program.declared
    is_bound = "workgroup_size" in program.assumed or declared.largest_workgroup == program.workgroup_size
    return not is_bound or declared.workgroup_shape is not None


def is_known_size(program: Program) -> bool:
    """Whether the kernel is meant for `workgroup_size` work-items. The largest of all is only a default."""
    return is_exact(program) or program.workgroup_size < _LARGEST_WORKGROUP


def shapes_to_try(code: AddressCode) -> list[Shape]:
    """One, if the text says it or the code uses only x. Otherwise the usual ones, likeliest first."""
    program = code.program
    size, declared = program.workgroup_size, program.declared.workgroup_shape
    if declared and prod(declared) == size:
        x, y, z, *_ = *declared, 1, 1
        return [(x, y, z)]
    if dimensions_used(code) == 1:
        return [(size, 1, 1)]
    # One wave would suit any layout, and could race with no other.
    sizes = [size] if is_known_size(program) else [each for each in _USUAL_SIZES if each > program.wave_size]
    shapes = [(width, each // width, 1) for each in sizes for width in _USUAL_WIDTHS if each % width == 0]
    return [*shapes, (size, 1, 1)]


def _fixed(code: AddressCode, run: Run) -> Iterator[Access]:
    """The accesses whose bytes depend on the ids alone."""
    others = ~code.inputs.ids
    return (each for each in run.accesses if each.footprint and not (each.address_inputs | each.lane_inputs) & others)


def waves_with_room(code: AddressCode, run: Run) -> int:
    """How many waves fit: one more would leave the declared LDS, or store on top of another's array."""
    waves, end = run.numbers.waves, code.program.lds_size
    accesses = list(_fixed(code, run))
    footprints = {each.footprint for each in accesses if each.footprint}
    if end and all(each.of_wave(0).bit_length() <= end for each in footprints):
        outside = (each for each in footprints if each.end > end)
        waves = min((wave for each in outside for wave in range(waves) if each.of_wave(wave) >> end), default=waves)
    for stores in _batches_of_stores(accesses):
        firsts = reduce(or_, (each.of_wave(0) for each in stores), 0)
        for each in stores:
            first = each.of_wave(0)
            if first and each.bytes & (others := firsts ^ first):
                waves = min(waves, next(wave for wave in range(run.numbers.waves) if each.of_wave(wave) & others))
    fewest = 2 if any(track.arrivals for track in run.tracks) else 1
    return min(max(waves, fewest), run.numbers.waves)


def _batches_of_stores(accesses: list[Access]) -> set[frozenset[LdsFootprint]]:
    """Those with no read or barrier between them."""
    return {
        frozenset(each.footprint for each in batch if each.footprint and each.kind is not AccessKind.ATOMIC)
        for (_, reads), batch in groupby(accesses, key=lambda each: (each.arrived, each.kind.reads))
        if not reads
    }


def misfit(code: AddressCode, run: Run) -> tuple[bool, bool, int]:
    """How badly a shape suits the code: waves with no room, stores on top of each other, and bytes read unwritten."""
    accesses = [(each.kind, each.footprint) for each in run.accesses if each.footprint]
    written = reduce(or_, (footprint.bytes for kind, footprint in accesses if not kind.reads), 0)
    read = reduce(or_, (footprint.bytes for kind, footprint in accesses if kind.reads), 0)
    end = code.program.lds_size
    overflows = waves_with_room(code, run) < run.numbers.waves or bool(end and (read | written) >> end)
    overlaps = any(kind is AccessKind.WRITE and footprint.pattern.is_replicated for kind, footprint in accesses)
    return overflows, overlaps, (read & ~written).bit_count()
