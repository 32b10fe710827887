"""The wait states that only CDNA chips need. ACO does not know them, so only the checker runs these rules."""

from acoviz.hazards.rule import Rule

RULES: tuple[type[Rule], ...] = ()
