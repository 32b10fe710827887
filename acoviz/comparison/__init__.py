"""What a change does to many programs: a change of the passes (`pipelines`), or of the programs (`versions`)."""

from acoviz.comparison.api import compare
from acoviz.comparison.totals import Comparison, Shader, Total

__all__ = ["Comparison", "Shader", "Total", "compare"]
