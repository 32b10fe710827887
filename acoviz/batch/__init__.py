"""Many programs at once: one ordered, streaming map over any executor, and the export of its results."""

from acoviz.batch.export import Exportable
from acoviz.batch.mapping import ItemOutcome, map_programs
from acoviz.batch.sources import Source
from acoviz.batch.writing import write_atomically

__all__ = ["Exportable", "ItemOutcome", "Source", "map_programs", "write_atomically"]
