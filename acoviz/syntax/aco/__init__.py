"""ACO's printed IR, at every stage, from Mesa 22.3 to 26.2."""

from acoviz.syntax.aco.reader import read_program, stage_of

__all__ = ["read_program", "stage_of"]
