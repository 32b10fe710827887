"""ACO's `insert_waitcnt` (aco_insert_waitcnt.cpp in Mesa 26.2).

Idea: a memory instruction raises a counter, which falls when it finishes. Operations of one kind finish in
order, so a register is ready once the counter is down to the number of such operations issued after its own.

State: an entry for each register in flight, with that number (`entries`), and the like for each class of
memory that a barrier may have to wait for (`barriers`).

Join: the smallest count wins. Entries follow the wave over linear edges, or the lanes over logical ones where
the two part. A loop is walked again until its header learns nothing, and waits of earlier rounds stay.

Each choice that it makes is a method of `decisions`, which a subclass may override.

Limits: the print does not show what a prolog or an earlier merged stage left in flight. Assembly shows
neither logical edges nor barriers, so there the pass may wait more for registers, and never for memory order.
As in ACO, a `p_barrier` is gone after the first round, so it does not wait for what only the trip before has issued.
"""

from acoviz.passes.insert_waitcnt.analysis import InsertWaitcnt
from acoviz.passes.insert_waitcnt.barriers import Scope, Sync
from acoviz.passes.insert_waitcnt.entries import PendingRegisters
from acoviz.passes.insert_waitcnt.events import Event, Issue
from acoviz.passes.insert_waitcnt.state import Demand, WaitState

__all__ = ["Demand", "Event", "InsertWaitcnt", "Issue", "PendingRegisters", "Scope", "Sync", "WaitState"]
