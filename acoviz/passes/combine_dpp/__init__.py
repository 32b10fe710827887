"""Folds a `v_mov_b32` with a DPP swizzle into the instruction that uses it.

Idea: `v2 = mov v0 row_mirror; v3 = add v2, v1` can be `v3 = add v0, v1 row_mirror`, if v0 still holds the same
value there, and the same lanes of it can be read.

State: the last writer of each register, and the uses that each DPP move has left.

Join: one forward sweep. Scalar registers follow linear predecessors and vector registers logical ones. A register
on which they disagree has no known writer, and at a loop header none has.

Limits: ACO's other rewrites after register allocation are not made. Code without temporaries has its uses counted
by register, and a move stays whenever a later block might read it.

Upstream: `try_combine_dpp` in aco_optimizer_postRA.cpp.
"""

from acoviz.passes.combine_dpp.analysis import CombineDpp

__all__ = ["CombineDpp"]
