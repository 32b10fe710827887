"""One program's share of a text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import TYPE_CHECKING

from acoviz.ir import Instruction, Layout, Program
from acoviz.syntax.limits import check_instruction_count
from acoviz.syntax.settings import Settings
from acoviz.syntax.text import line_end, restored

if TYPE_CHECKING:
    from acoviz.syntax.llvm.function.reader import FunctionContext


@dataclass(frozen=True)
class Piece:
    """All that is needed to read one program. It can be sent to another process."""

    text: str
    code: str
    """The text with what is not for the reader hidden."""
    settings: Settings
    surroundings: FunctionContext | None = None
    """None for ACO's IR."""
    start: int = 0
    """The offset in the whole text, as `first_line` is the line."""
    first_line: int = 1
    lines: Sequence[int] = ()
    """The line of the file for each of its own, where macros made it."""
    prints: Mapping[str, Callable[[], Program]] | None = None
    """For a shader of a log: see `Program.prints`."""

    @property
    def name(self) -> str:
        return self.settings.name

    def read(self) -> Program:
        return replace(self._read(), prints=self.prints) if self.prints else self._read()

    def _read(self) -> Program:
        """Only the reader that is needed is imported."""
        check_instruction_count(self.code, self.settings.file, self.first_line)
        if self.surroundings is None:
            from acoviz.syntax.aco.reader import read_program

            return self._as_written(read_program(self.code, self.settings, self.first_line), ())
        return self._read_assembly(self.surroundings)[0]

    def read_with_originals(self) -> tuple[Program, Mapping[str, str] | None]:
        """The program, and for each line that was decoded from numbers the line that it stands for.

        That is None where the lines do not pair up, or where a branch is among the numbers.
        """
        return (self.read(), {}) if self.surroundings is None else self._read_assembly(self.surroundings)

    def _read_assembly(
        self, around: FunctionContext, *, decode_words: bool = True
    ) -> tuple[Program, Mapping[str, str] | None]:
        from acoviz.syntax.llvm.file.hiding import long_comments
        from acoviz.syntax.llvm.function.gaps import lines_of_words
        from acoviz.syntax.llvm.function.reader import read_program

        program = read_program(self.code, self.settings, self.lines or count(self.first_line), around)
        if decode_words and program.notes and (gaps := lines_of_words(program)):
            from acoviz.syntax.llvm.assembler.decoding import decode

            numbers = self.lines or range(self.first_line, self.first_line + self.code.count("\n") + 1)
            if decoded := decode(self.text, self.code, numbers, gaps, around.symbols, self.settings):
                piece = replace(self, text=decoded.text, code=decoded.code, lines=decoded.lines)
                return piece._read_assembly(around._replace(decoded=True), decode_words=False)[0], decoded.written
        program = self._as_written(program, long_comments(self.text))
        return _with_shared_lines_marked(program) if self.lines else program, {}

    def _as_written(self, program: Program, unbroken: Iterable[tuple[int, int]]) -> Program:
        if self.code == self.text:
            return program
        dialect = program.dialect.with_newline(line_end(self.text))
        return restored(replace(program, dialect=dialect), self.code, self.text, list(unbroken))


def with_layouts(program: Program, layout_of: Callable[[Instruction], Layout]) -> Program:
    blocks = (
        block._replace(instructions=tuple(each._replace(layout=layout_of(each)) for each in block.instructions))
        for block in program.blocks
    )
    return replace(program, blocks=tuple(blocks))


def _with_shared_lines_marked(program: Program) -> Program:
    made = Counter(each.line for each in program.instructions if not each.is_gap)
    if not (shared := {line for line, times in made.items() if times > 1}):
        return program
    return with_layouts(program, lambda each: each.layout._replace(shares_line=each.line in shared))
