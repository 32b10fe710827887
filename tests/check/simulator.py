"""Runs a generated kernel on one random path, and finishes its memory operations in a random legal order.

It takes only decoded instructions from acoviz, and nothing of the checker's model.
"""

import random
import re
from dataclasses import dataclass

from acoviz.ir.waits import counts_of
from acoviz.isa.counters import KM, LGKM, VM, VS, counter_limits
from acoviz.isa.registers import VECTOR_MASK
from acoviz.isa.targets import GFX10, GFX12

ALL_LANES = 0b111
MOST_STEPS = 400


@dataclass(eq=False)
class Request:
    counter: object
    order: str
    """Requests of one counter and one order finish as they were issued. Empty for those that finish at any time."""
    instruction: object
    lanes: int


class Wave:
    def __init__(self, program, seed):
        self.program = program
        self.random = random.Random(seed)
        self.in_flight = []
        self.exec = ALL_LANES
        self.saved = {}

    def routes(self, name):
        """The counters that an instruction counts on, each with its order."""
        generation = self.program.generation
        if name.startswith("flat_load"):
            return [(VM, "memory"), (LGKM, "lds")] if generation >= GFX10 else [(VM, ""), (LGKM, "")]
        if name.startswith("buffer_"):
            return [(VS if "store" in name and generation >= GFX10 else VM, "memory")]
        if name.startswith("s_load"):
            return [(KM if generation >= GFX12 else LGKM, "")]
        return [(LGKM, "lds")] if name.startswith("ds_") else []

    def drain(self, counter, most):
        while len(counted := [each for each in self.in_flight if each.counter == counter]) > most:
            oldest = {each.order: each for each in reversed(counted)}
            self.in_flight.remove(self.random.choice([e for e in counted if not e.order or oldest[e.order] is e]))

    def overtakes(self, instruction, request):
        """Whether a write may land before that of a request in flight."""
        writes_in_order = request.order == "lds" or (request.order and self.program.generation < GFX12)
        return not (writes_in_order and self.routes(instruction.name) == [(request.counter, request.order)])

    def is_early(self, instruction):
        lanes = ALL_LANES if instruction.name.startswith("v_readlane") else self.exec
        for request in self.in_flight:
            touched = instruction.reads | instruction.writes * self.overtakes(instruction, request)
            if (shared := touched & request.instruction.writes) and (shared & ~VECTOR_MASK or lanes & request.lanes):
                return True
            if instruction.name.startswith("s_barrier") and request.instruction.name.startswith("ds_write"):
                return True
        return False

    def move_exec(self, instruction):
        saved = re.search(r"s\[\d+", instruction.text)
        if "saveexec" in instruction.name:
            self.saved[saved[0]] = self.exec
            self.exec &= self.random.randint(0, ALL_LANES)
        elif " exec, s[" in instruction.text:
            self.exec = self.saved[saved[0]] & ~(self.exec if instruction.name == "s_andn2_b64" else 0)

    def branches(self, instruction):
        if instruction.name == "s_cbranch_execz":
            return not self.exec
        return instruction.name == "s_branch" or self.random.random() < 0.5

    def run(self):
        code, starts, position = [], {}, 0
        for block in self.program.blocks:
            starts[block.label] = len(code)
            code += block.instructions
        for _ in range(MOST_STEPS):
            instruction, position = code[position], position + 1
            if instruction.name == "s_endpgm":
                break
            for counter, most in (counts_of(instruction, self.program.generation) or {}).items():
                self.drain(counter, most)
            if self.is_early(instruction):
                return instruction
            for counter, order in self.routes(instruction.name):
                self.drain(counter, counter_limits(self.program.generation)[counter] - 1)
                self.in_flight.append(Request(counter, order, instruction, self.exec))
            self.move_exec(instruction)
            if instruction.targets and self.branches(instruction):
                position = starts[instruction.targets[0]]
        return None


def stale_accesses(program, runs=12):
    """Of each run, the first instruction that meets a register or a barrier too early."""
    return [instruction for seed in range(runs) if (instruction := Wave(program, seed).run())]
