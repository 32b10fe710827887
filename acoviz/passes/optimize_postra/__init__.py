"""Small rewrites that depend on which registers the values got.

Idea: once registers are assigned, an instruction can often take its input from an earlier place, because that register
still holds the value. Whatever made the input then has one use fewer, and goes when it has none.

State: the last writer of each register, and the uses that each value has left.

Join: one forward sweep. Scalar registers follow linear predecessors and vector registers logical ones. A register
on which they disagree has no known writer, and at a loop header none has.

Limits: ACO's print does not show which scratch register a copy was given. It is taken to be scc where that is free,
and otherwise one that no rewrite looks at. `combine_dpp` also runs on code without temporaries. There it counts uses
by register, and a move stays whenever a later block might read it.

Upstream: aco_optimizer_postRA.cpp.
"""

from acoviz.ir import Stage
from acoviz.passes.optimize_postra.dpp import CombineDpp
from acoviz.passes.optimize_postra.exec_masks import ExecRewrites
from acoviz.passes.optimize_postra.rewriter import Peephole, Refusal
from acoviz.passes.optimize_postra.scc import SccRewrites
from acoviz.passes.optimize_postra.vectors import VectorRewrites

__all__ = ["CombineDpp", "OptimizePostRA", "Peephole", "Refusal"]


class OptimizePostRA(ExecRewrites, SccRewrites, VectorRewrites, CombineDpp):
    """Makes small rewrites that depend on which registers the values got."""

    name = "optimize_postRA"
    stages = (Stage.RA,)
    rewrites = (
        ("remove_unused", "ALL"),
        ("write_exec_directly", "s_and_saveexec_b?? s_and_b?? s_andn2_b?? p_parallelcopy"),
        ("branch_on_vcc", "p_cbranch_*"),
        ("compare_scc", "s_cmp_eq_[iu]* s_cmp_lg_[iu]*"),
        ("skip_scc_compare", "ALL"),
        *CombineDpp.rewrites,
        ("park_unused_parts", "p_split_vector"),
        ("read_from_vector", "SALU VALU"),
        ("recompute_scc", "p_parallelcopy"),
        ("mark_never_taken", "p_cbranch_z"),
    )
