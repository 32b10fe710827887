"""A pass that knows several things of one register, and has numbers as its facts' values."""

from acoviz.dataflow import Fact, ForwardAnalysis, State
from acoviz.isa.registers import describe_registers

TWO_DEFINITIONS = """\
  s_cbranch_scc1 other
  v_mov_b32 v0, 1
  s_branch both
other:
  v_mov_b32 v0, 2
both:
  v_mov_b32 v1, v0
  s_endpgm
"""


class Definitions(State):
    def __init__(self, writers=()):
        self.writers = dict(writers)

    def copy(self):
        return Definitions(self.writers)

    def facts(self):
        for line, each in sorted(self.writers.items()):
            yield Fact("definitions", describe_registers(each.writes), line, [each], each.writes)


class Reaching(ForwardAnalysis):
    """Finds the definitions that reach each instruction."""

    def initial(self):
        return Definitions()

    def join(self, one, other):
        return Definitions(one.writers | other.writers)

    def transfer(self, state, instruction, site):
        if instruction.writes:
            kept = {line: each for line, each in state.writers.items() if not each.writes & instruction.writes}
            state.writers = kept | {instruction.line: instruction}
