"""A visit to a block: what the transfer function sees of it, and what is kept of it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from acoviz.dataflow.reasons import Edit, Reason
from acoviz.dataflow.state import State
from acoviz.ir import Instruction, Program

_new: Any = tuple.__new__  # several times faster than a named tuple's own constructor


class Checkpoint(NamedTuple):
    """All that a replay needs to start before the instruction at `position`."""

    position: int
    state: State
    output_length: int
    next_id: int


@dataclass(slots=True, eq=False)
class Visit:
    index: int
    block: int
    round: int
    """1 for the block's first visit."""
    first_step: int
    code: Sequence[Instruction]
    """The block as the visit found it, with what earlier rounds put in. A backward pass has it reversed.

    For a scheduler, the instruction that each decision was about.
    """
    entry: State
    exit: State
    first_id: int
    """Of what it inserts."""
    edits: Mapping[int, Sequence[Edit]]
    """By position in `code`."""
    settled: bool = False
    """The join brought nothing new, so the visit is only its join step."""
    output: Sequence[Instruction] = ()
    checkpoints: tuple[Checkpoint, ...] = ()
    """Those after `entry`, in a long block."""

    def checkpoint_before(self, position: int) -> Checkpoint:
        passed = bisect_right(self.checkpoints, position, key=lambda checkpoint: checkpoint.position)
        return self.checkpoints[passed - 1] if passed else Checkpoint(0, self.entry, 0, self.first_id)


class Site:
    """Where the transfer function is. The current instruction is kept unless it is removed or replaced.

    `code`, `output` and "before" follow the walk, so in a backward pass they run against the program's order.
    """

    reordered = False
    """Whether `output` may differ from `code` in a way that no edit records."""

    def __init__(self, program: Program, by: str, history: Sequence[Sequence[Visit]], visit: Visit, next_id: int):
        self.program = program
        self.block = visit.block
        self.code = visit.code
        self.position = 0
        self.current: Instruction | None = None
        self.output: list[Instruction] = []
        """The block so far, edits included. Read it; only the site adds to it."""
        self.next_id = next_id
        self.edits: dict[int, list[Edit]] = {}
        self.revisions: dict[int, Instruction | None] = {}
        self._by = by
        self._history = history
        self._visit = visit

    def code_of(self, block: int) -> Sequence[Instruction]:
        """A block as the pass had left it when this visit began; the visit's own block as it is now."""
        if block == self.block:
            return [*self.output, *self.code[self.position :]]
        visits = self._history[block]
        if visits and visits[-1].index < self._visit.index:  # always, but in a replay
            return visits[-1].output
        earlier = bisect_left(visits, self._visit.index, key=lambda visit: visit.index)
        return visits[earlier - 1].output if earlier else self.program.blocks[block].instructions

    def insert(self, instruction: Instruction, *reasons: Reason) -> Instruction:
        """Put a built instruction before the current one (in `leave`, at the end of the block)."""
        code, output = self.code, self.output
        line = code[self.position].line if code else self.program.blocks[self.block].line
        if instruction.operands or instruction.definitions:
            new = self.program.spell(instruction._replace(id=self.next_id, line=line, inserted_by=self._by))
        else:
            new = self.program.spell_bare(instruction, self.next_id, line, self._by)
        if output and output[-1].layout.trailer[-1:] not in ("\n", "\r") and line >= output[-1].line:
            # It follows the text's last line, which has no line end.
            new = new._replace(layout=new.layout._replace(above=new.layout.trailer))
        self.next_id += 1
        output.append(new)
        self.edits.setdefault(self.position, []).append(_new(Edit, ("insert", new, reasons, None)))
        return new

    def replace(self, changed: Instruction, *reasons: Reason) -> Instruction:
        """Rewrite the current instruction. `changed` comes from its `changed` method, so it keeps its identity."""
        new = self.program.spell(changed)
        self.record(Edit("replace", new, reasons, self.current))
        self.current = new
        return new

    def remove(self, *reasons: Reason) -> None:
        self.record(Edit("remove", self.code[self.position], reasons))
        self.current = None

    def hold(self) -> None:
        """Take the current instruction out with no record, to `put` it back further on."""
        self.current, self.reordered = None, True

    def put(self, instruction: Instruction) -> None:
        self.reordered = True
        self.output.append(instruction)

    def move_before(self, earlier: Instruction, changed: Instruction, *reasons: Reason) -> Instruction:
        """Rewrite the current instruction, and put it before one of its block that the pass has gone past."""
        new, output = self.replace(changed, *reasons), self.output
        self.hold()
        # A replay starts from part of the finished output, which may lack it. Its output is not kept.
        place = next((n for n in reversed(range(len(output))) if output[n].id == earlier.id), len(output))
        output.insert(place, new)
        return new

    def revise(self, old: Instruction, changed: Instruction | None, *reasons: Reason) -> Instruction | None:
        """Rewrite or remove an instruction that the pass has gone past. `output` shows it when the pass ends."""
        new = self.revisions[old.id] = changed and self.program.spell(changed)
        self.record(Edit("replace", new, reasons, old) if new else Edit("remove", old, reasons))
        return new

    def note(self, *reasons: Reason) -> None:
        """Record something about the current instruction without changing it: a near miss, a refusal."""
        self.record(Edit("note", self.code[self.position], reasons))

    def record(self, edit: Edit) -> None:
        self.edits.setdefault(self.position, []).append(edit)
