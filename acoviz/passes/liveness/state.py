"""The temporaries that are live at one point."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from acoviz.dataflow import Fact, State
from acoviz.ir import Instruction
from acoviz.passes.liveness.footprints import Footprint
from acoviz.passes.liveness.temporaries import Temporaries
from acoviz.passes.liveness.wording import registers


@dataclass(slots=True, eq=False, repr=False)
class Live(State):
    temporaries: Temporaries
    readers: dict[int, Instruction]
    """Each live temporary, with an instruction that reads it next."""
    vgprs: int = 0
    sgprs: int = 0
    phis: tuple[Instruction, ...] = ()
    """At the top of a block, its phis whose result is needed. Their registers still count in the demand."""
    walked: list[Footprint] = field(default_factory=list)
    """What it found at each instruction since it was copied. For the state that leaves a block, that is all of them."""

    def copy(self) -> Live:
        return Live(self.temporaries, self.readers.copy(), self.vgprs, self.sgprs, self.phis)

    def recounted(self) -> Live:
        vgprs = sgprs = 0
        for each in map(self.temporaries.__getitem__, self.readers):
            vgprs, sgprs = vgprs + each[0], sgprs + each[1]
        self.vgprs, self.sgprs = vgprs, sgprs
        return self

    def facts(self) -> Iterator[Fact]:
        yield Fact("demand", "VGPRs", str(self.vgprs), number=self.vgprs)
        yield Fact("demand", "SGPRs", str(self.sgprs), number=self.sgprs)
        for temp, reader in sorted(self.readers.items()):
            vgprs, sgprs, _, definition = self.temporaries[temp]
            group = "live in VGPRs" if vgprs else "live in SGPRs"
            causes = (definition,) if definition else ()
            yield Fact(group, f"%{temp}", f"read at {reader.where}", causes, kind=registers(vgprs, sgprs))
