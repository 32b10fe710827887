"""`schedule_program`: puts other work between each load and its first use, before registers are allocated.

It goes down each block and takes one load at a time in hand. First it looks above the load, nearest first, and moves
each instruction that it can to just below it. Then it finds the load's first use, looks below that, and moves what it
can to just above it. An instruction that cannot move stays, and from then on the others must cross it too. A search
ends when its window or its moves are used up, or at an obstacle that is not worth going past. Stores, position
exports and the two halves of a barrier get a search of the same kind, in one direction.

No move may raise the demand for registers above a limit, which follows from the number of waves that the pass aims for.

A step is one decision: to take a load in hand, to move or leave one candidate, or to end a search. Arithmetic that
follows a candidate and fares the same is part of its step.
ACO's file is aco_scheduler.cpp.
"""

from acoviz.ir.capacity import Registers
from acoviz.passes.schedule_program.analysis import ScheduleProgram
from acoviz.passes.schedule_program.search import Kind, Obstacle, Search

__all__ = ["Kind", "Obstacle", "Registers", "ScheduleProgram", "Search"]
