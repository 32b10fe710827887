"""ACO's `insert_NOPs`: separates the pairs of instructions that the hardware does not interlock.

Each hazard is a rule in `acoviz.hazards`, and the state is the fields of those rules. The behaviour is that of
aco_insert_NOPs.cpp in Mesa 26.2.
"""

from __future__ import annotations

from collections.abc import Iterable

from acoviz.hazards.analysis import HazardAnalysis
from acoviz.hazards.choosing import choose_rules
from acoviz.hazards.rule import Rule
from acoviz.ir import Program


class InsertNops(HazardAnalysis):
    name = "insert_NOPs"
    hardware = False

    def __init__(self, program: Program, rules: Iterable[Rule | type[Rule]] = (), without: Iterable[str] = ()):
        super().__init__(program, [rule for rule in choose_rules(rules, without) if rule.in_pass])
