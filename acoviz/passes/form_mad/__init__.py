"""Fuses a floating-point product into the add or subtract that uses it.

Idea: `a * b + c` is one `v_mad` or `v_fma`. Where both operands are products, the one with fewer uses is fused,
since it is the likelier to disappear. Then a vector product goes before a scalar one, then the higher temporary
id. A fusion is undone if its product turns out to be needed anyway.

State: the products that are still to be used, each with its use count and the fusions that took it so far. There
is one forward sweep and no join: a temporary has one definition, wherever it is used.

Limits: ACO does this among many other rewrites. Copies, inline constants, negations and absolute values are
looked through as it would have them folded; the rest are not made. Packed and scalar adds are left alone. The
print does not show the float mode, so RADV's default is assumed.

Upstream: `combine_instruction` and `match_and_apply_patterns` in aco_optimizer.cpp.
"""

from acoviz.passes.form_mad.analysis import Candidate, FormMad

__all__ = ["Candidate", "FormMad"]
