"""The temporaries that are live at one point."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from acoviz.dataflow import Fact, State
from acoviz.ir import Instruction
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

    def copy(self) -> Live:
        return replace(self, readers=self.readers.copy())

    def recounted(self) -> Live:
        sizes = [self.temporaries[temp] for temp in self.readers]
        self.vgprs, self.sgprs = sum([each.vgprs for each in sizes]), sum([each.sgprs for each in sizes])
        return self

    def facts(self) -> Iterator[Fact]:
        yield Fact("demand", "VGPRs", str(self.vgprs), number=self.vgprs)
        yield Fact("demand", "SGPRs", str(self.sgprs), number=self.sgprs)
        for temp, reader in sorted(self.readers.items()):
            vgprs, sgprs, _, definition = self.temporaries[temp]
            group = "live in VGPRs" if vgprs else "live in SGPRs"
            causes = (definition,) if definition else ()
            yield Fact(group, f"%{temp}", f"read at {reader.where}", causes, kind=registers(vgprs, sgprs))
