"""Tells whether two stores write the same, as the waves of a replicated layout do.

Data has no numbers, so it gets checksums: what is loaded from one address, or computed in one way from equal sources,
has the same one.
"""

from __future__ import annotations

from acoviz.isa.opcodes import matches
from acoviz.isa.queues import STORES_HIGH_HALF
from acoviz.isa.registers import VECTOR_MASK
from acoviz.paths.workgroup.accesses import AccessKind
from acoviz.paths.workgroup.code import AddressCode
from acoviz.paths.workgroup.numbers import Number
from acoviz.paths.workgroup.run import Access, Run, Track, machine_for


class StoredValues:
    def __init__(self, code: AddressCode):
        self._code = AddressCode(code.program, code.inputs, with_data=True)
        self._skips = code.skips
        self._replays: dict[Track, dict[Access, list[Number]]] = {}

    def differ(self, run: Run, one: Access, other: Access) -> bool:
        """Whether two waves leave different values at some address."""
        first, second = self._written(run, one), self._written(run, other)
        shared = first.keys() & second.keys()
        pairs = ((a, b) for address in shared for a in first[address] for b in second[address])
        return not shared or any(wave != other_wave and a != b for (wave, a), (other_wave, b) in pairs)

    def _written(self, run: Run, store: Access) -> dict[int, set[tuple[int, int]]]:
        """By address: the waves that write there, each with its value."""
        track = next(each for each in run.tracks if each.items & store.lanes)
        if track not in self._replays:
            self._replays[track] = self._replay(run, track)
        m, (_, _, offsets, size) = run.numbers, store.addressing
        shift = 16 if matches(store.instruction.name, STORES_HIGH_HALF) else 0
        places = [offset + within for offset in offsets for within in range(0, size, 4)]
        found: dict[int, set[tuple[int, int]]] = {}
        for place, data in zip(places, self._replays[track][store], strict=False):
            for item, (address, value) in enumerate(zip(m.by_lane(store.address), m.by_lane(data), strict=True)):
                if store.lanes >> item & 1:
                    entry = item // m.wave_size, value >> shift & (1 << 8 * size) - 1
                    found.setdefault(address + place, set()).add(entry)
        return found

    def _replay(self, run: Run, track: Track) -> dict[Access, list[Number]]:
        machine, stores = machine_for(self._code, run.launch), {each.moment: each for each in track.accesses}
        found = {}
        for visit, block in enumerate(track.blocks):
            for step in self._code.steps[block]:
                if (store := stores.get((visit, step.position))) and store.kind is AccessKind.WRITE:
                    operands = [each for each in step.instruction.operands if each.mask & VECTOR_MASK]
                    data = operands[1:] or operands
                    words = [(each.reg or 0) + word for each in data for word in range(each.size)]
                    found[store] = [machine.registers[word].number for word in words]
                machine.run(step.assignments)
            for step in self._code.steps[block + 1] if block in self._skips else ():  # it may load the data
                machine.run(step.assignments)
        return found
