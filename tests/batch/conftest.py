import pytest

import acoviz

CELL = """
from acoviz.hazards import Flag, Hazard, Rule, checks, ends, nops, starts

class NopAfterSalu(Rule):
    "VALU must not come straight after SALU."

    after_salu = Flag()

    @starts("SALU !SOPP")
    def salu(self, instruction):
        self.after_salu.set(instruction)

    @ends("ALL")
    def other(self, instruction):
        self.after_salu.clear()

    @checks("VALU")
    def valu(self, instruction, past):
        if self.after_salu.value:
            return Hazard(nops(1), self.after_salu.chain(), "is VALU")
"""


@pytest.fixture
def with_notebook_rule():
    """A pipeline whose rule, like one from a notebook's cell, cannot be imported by a worker."""
    namespace = {"__name__": "__main__"}
    exec(CELL, namespace)
    return acoviz.Pipeline(rules=[namespace["NopAfterSalu"]])
