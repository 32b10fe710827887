"""What an estimate needs beside the code. An edit of a few lines leaves all of it as it is."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from acoviz.clock.banks import bank_conflicts
from acoviz.clock.frequencies import Trips
from acoviz.clock.resources import Resources, resources_of
from acoviz.clock.typical import Typical, typical_launch
from acoviz.ir import Measurement, Program
from acoviz.isa.timing.latencies import Latencies, latencies_of
from acoviz.paths.workgroup import Workgroup


class Assumptions(NamedTuple):
    latencies: Latencies
    resources: Resources
    typical: Typical = Typical()
    conflicts: Mapping[int, float] = {}
    """By the id of each LDS access with a bank conflict: how many times as long it takes."""
    unknown_addresses: int = 0
    """How many LDS accesses could not be looked at for that."""
    trips: Trips = None
    hits: Mapping[int, Measurement] | None = None
    """By instruction id. They give the trips of each loop and the way of each branch."""


def assumptions_for(program: Program, workgroup: Workgroup | None = None) -> Assumptions:
    """A caller that has run the workgroup passes it on."""
    conflicts: Mapping[int, float] = {}
    lds_in_use = unknown = 0
    if any(each.opcode.is_ds for each in program.instructions):
        workgroup = workgroup or Workgroup(program)
        unknown = sum(each.opcode.is_ds and each.id not in workgroup.typical for each in workgroup.code.accesses)
        conflicts, lds_in_use = bank_conflicts(workgroup), workgroup.lds_in_use()
    resources = resources_of(program, lds_in_use)
    typical = typical_launch(resources.capacity.program)
    return Assumptions(latencies_of(program.target), resources, typical, conflicts, unknown)
