"""Lends the checker's account of a wait to the traces of passes, which stand below the checker."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from acoviz.checker.model.queues import WaitRules, check_waits
from acoviz.dataflow import Reason
from acoviz.ir import Instruction, Program


def checked_reasons(program: Program) -> Callable[[Instruction], Sequence[Reason]]:
    record = check_waits(program, WaitRules(), checkpoints=False)
    return partial(record.analysis.explain, record)
