"""What the rules of gfx1250 and gfx1251 share."""

from acoviz.hazards.engine.rule import Rule
from acoviz.isa.targets import GFX12_5


class Gfx125Rule(Rule):
    generations = (GFX12_5,)
    in_pass = False
