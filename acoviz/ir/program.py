"""Programs and their blocks."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple, Protocol

from acoviz.display import views
from acoviz.errors import ReadError
from acoviz.ir.flow import Flow
from acoviz.ir.instruction import Instruction, SourceLine
from acoviz.isa.registers import EXEC, RETURN_ADDRESS
from acoviz.isa.targets import Generation, Target

_new: Any = tuple.__new__  # several times faster than a named tuple's `_replace`
_text_above = attrgetter("layout.above")
_new_forms: dict[object, Instruction] = {}
"""How inserted waits and nops are spelt. Small programs use each form only once or twice, so they share them."""
_MOST_NEW_FORMS = 4096
_WQM_WRITTEN_OUT = (
    "the driver prints the writes of exec around a disable_wqm access, which its late schedulers do not see, "
    "so their order can differ from the driver's behind such an access"
)


class Stage(StrEnum):
    """How far compilation had got, earliest first."""

    SSA = "ssa"
    SPILLED = "spilled"
    RA = "ra"
    HW = "hw"
    ASM = "asm"

    @property
    def description(self) -> str:
        return {
            Stage.SSA: "ACO IR in SSA form",
            Stage.SPILLED: "ACO IR after spilling",
            Stage.RA: "ACO IR after register allocation",
            Stage.HW: "ACO IR of hardware instructions",
            Stage.ASM: "assembly",
        }[self]


STAGE_NAMES = ("ssa", "spilled", "ra", "lowered", "hw", "final", "asm")
"""`lowered` and `final` are hardware instructions too: before the late schedulers, and after all passes."""
HOW_TO_PRINT = {
    "ssa": "A log has that one with RADV_DEBUG=shaders,preoptir,nocache.",
    "spilled": "A log has that one with RADV_DEBUG=shaders,nocache ACO_DEBUG=liveinfo.",
    "ra": "A log has that one with RADV_DEBUG=shaders,nocache.",
    "lowered": "No log has that one: acoviz.compile makes it from GLSL or SPIR-V.",
    "hw": "A log has that one with RADV_DEBUG=shaders,nocache ACO_DEBUG=perfinfo.",
}


class Entry(StrEnum):
    """How a program is entered. Only a kernel or shader starts with nothing in flight."""

    KERNEL = "kernel"
    FUNCTION = "function"
    FRAGMENT = "fragment"


class Dialect(Protocol):
    """The syntax that a program was read in. Its reader supplies it."""

    @property
    def name(self) -> str:
        """`aco` or `llvm`."""

    def spell(self, instruction: Instruction, program: Program) -> Instruction:
        """Give a new or changed instruction a `text` made from its fields alone, and a `layout` that fits."""

    def brief(self, instruction: Instruction) -> str:
        """The text for a listing: without what only the compiler needs."""

    def with_newline(self, newline: str) -> Dialect:
        """The same, ending new lines with `newline`."""


class Measurement(NamedTuple):
    """What a thread trace recorded for one instruction. Cycles are summed over its executions."""

    executions: int
    latency: int
    stall: int
    idle: int


class Compilation(NamedTuple):
    """How `acoviz.compile` made a program: all that is needed to compile it again."""

    language: str
    compiler: str
    """With its version, such as `clang 22.1.8`."""
    file: str
    """The source's key in `Program.source_texts`."""
    options: tuple[str, ...] = ()
    tool: str = ""
    """The compiler or driver that the user named."""
    caveat: str = ""
    """For the program's header."""
    output: str = ""
    """What the compiler printed: assembly, or a log with all of ACO's stages."""


class Declared(NamedTuple):
    """What a kernel's descriptor, metadata or compiler says that it needs. None is where the text is silent."""

    vgprs: int | None = None
    """All the vector registers that a lane is allotted, with the AGPRs."""
    agprs: int | None = None
    sgprs: int | None = None
    scratch: int | None = None
    """In bytes, for one lane."""
    vgpr_spills: int | None = None
    sgpr_spills: int | None = None
    workgroup_shape: tuple[int, ...] | None = None
    """The size in x, y and z that every launch must have."""
    largest_workgroup: int | None = None
    """A launch may have fewer work-items."""
    id_dimensions: int | None = None
    """How many of its ids x, y and z a work-item is given."""
    group_size_offset: int | None = None
    """Where among its arguments the runtime puts the workgroup's size, which HIP calls `blockDim`."""


class Block(NamedTuple):
    label: str
    instructions: tuple[Instruction, ...]
    linear_preds: tuple[int, ...] = ()
    """Where the wave comes from, as indices into `Program.blocks`."""
    logical_preds: tuple[int, ...] = ()
    """Where its lanes come from. Assembly does not show that, and repeats the linear ones."""
    kinds: frozenset[str] = frozenset()
    """ACO's block kinds, such as `loop-header`."""
    header: str = ""
    """The text before the first instruction's layout, with the label if the text has one."""
    footer: str = ""
    line: int = 0


@dataclass(frozen=True, eq=False, repr=False)
class Program:
    """One shader or function."""

    blocks: tuple[Block, ...]
    target: Target
    dialect: Dialect
    stage: Stage
    wave_size: int = 64
    workgroup_size: int = 1024
    wgp_mode: bool = False
    name: str = ""
    file: str = ""
    shader_stage: str = ""
    """ACO's hardware stage, such as `PIXEL_SHADER`, where the text or the caller says it."""
    part: frozenset[str] = frozenset()
    """Of a shader that is compiled in parts: what the reader's `part=` said of this one, such as `epilog`."""
    entry: Entry = Entry.KERNEL
    assumed: frozenset[str] = frozenset()
    """Which of `wave_size`, `workgroup_size` and `wgp_mode` neither the caller nor the text gave."""
    notes: tuple[str, ...] = ()
    """What the reader wants the user to know, such as opcodes it did not know."""
    header: str = ""
    footer: str = ""
    source: str = ""
    """The GLSL of a packaged example."""
    unfinished: Program | None = None
    """On a trace's result, the program before the late passes: what `strip` gives back."""
    finished: Program | None = None
    """On what `strip` made of a text, the program as it was read."""
    spent_ids: int = 0
    """No new instruction gets an id below this, so none takes the identity of a removed one."""
    xnack: bool | None = None
    """Whether it was built for memory instructions that are replayed (`:xnack+`) or not. None is either, or unknown."""
    memory_ordered: bool = True
    """From GFX10: whether loads that use the sampler and loads that do not return in one order."""
    tgsplit: bool = False
    """From gfx90a: whether the waves of a workgroup may run on different compute units."""
    lds_size: int | None = None
    """The bytes of LDS that the kernel declares. A launch may add more."""
    declared: Declared = field(default_factory=Declared)
    source_texts: Mapping[str, str] = field(default_factory=dict)
    """The text of source files, by the name that `Instruction.source` has for them."""
    measurements: Mapping[int, Measurement] | None = None
    """By instruction id, if the program was read from a thread trace."""
    compilation: Compilation | None = None
    source_hash: str = ""
    """From NIR's header in a log. It tells the same shader in two logs."""
    prints: Mapping[str, Callable[[], Program]] = field(default_factory=dict)
    """By name, how to read each stage of the same shader that its log has. Use `stages` and `at_stage`."""
    skipped_passes: tuple[str, ...] = ()
    """The late schedulers that it has yet to go through. `run` starts with them."""

    @property
    def stages(self) -> tuple[str, ...]:
        """Those that `at_stage` can give, earliest first."""
        return tuple(sorted(self.prints or [self.stage.value], key=STAGE_NAMES.index))

    def at_stage(self, stage: str) -> Program:
        """The same shader as its log, or the example, has it at another stage."""
        if (name := str(stage).lower()) not in self.stages:
            hint = f"It has: {', '.join(self.stages)}. {HOW_TO_PRINT.get(name, '')}"
            raise ReadError(f"this program has no stage {stage!r}", file=self.file, hint=hint.strip())
        if not self.prints:
            return self
        other = self.prints[name]()
        # A print may lack the evidence that this one had.
        known = {each: getattr(self, each) for each in other.assumed - self.assumed}
        kept = {each: getattr(self, each) for each in ("name", "source", "source_texts", "prints")}
        compilation = other.compilation or self.compilation
        return replace(other, **kept, **known, assumed=other.assumed & self.assumed, compilation=compilation)

    def before_late_schedulers(self) -> Program:
        """For code of hardware instructions that they have not seen."""
        pairs = ("schedule_vopd",) if self.target.has.dual_issue and self.wave_size == 32 else ()
        writes_exec = [each.name.startswith("s_mov_") and each.writes >> EXEC & 1 for each in self.instructions]
        triples = zip(writes_exec, self.instructions[1:], writes_exec[2:], strict=False)
        is_late_print = any(before and after and not each.opcode.is_salu for before, each, after in triples)
        notes = (*self.notes, _WQM_WRITTEN_OUT) if is_late_print and self.shader_stage == "PIXEL_SHADER" else self.notes
        return replace(self, skipped_passes=(*pairs, "schedule_ilp"), notes=notes)

    @cached_property
    def returns(self) -> dict[tuple[int, int], Instruction]:
        """By each edge on which a subroutine of this program returns: the call that it returns from."""
        found = {}
        for index, block in enumerate(self.blocks[:-1]):
            if block.instructions and "local_call" in (call := block.instructions[-1]).opcode.traits:
                for pred in self.blocks[index + 1].linear_preds:
                    if any(each.operand_reads == call.writes for each in self.blocks[pred].instructions[-1:]):
                        found[pred, index + 1] = call
        return found

    @cached_property
    def unknown_jumps(self) -> list[Instruction]:
        """Those that may land anywhere in it. A function's own go to its caller, or to another function."""
        ends = (each for block in self.blocks for each in block.instructions[-1:] if not each.targets)
        jumps = (each for each in ends if "indirect_jump" in each.opcode.traits)
        return [each for each in jumps if self.entry is not Entry.FUNCTION and each.operand_reads != RETURN_ADDRESS]

    @property
    def generation(self) -> Generation:
        return self.target.generation

    @property
    def follows_another_part(self) -> bool:
        return not self.part.isdisjoint(("epilog", "has_prolog", "second_half"))

    @cached_property
    def instructions(self) -> tuple[Instruction, ...]:
        return tuple(chain.from_iterable(block.instructions for block in self.blocks))

    @cached_property
    def next_id(self) -> int:
        return max(self.spent_ids, max((instruction.id + 1 for instruction in self.instructions), default=0))

    @cached_property
    def flow(self) -> Flow:
        return Flow(
            [block.linear_preds for block in self.blocks],
            [block.logical_preds for block in self.blocks],
            sorted_already=self.stage is not Stage.ASM,
        )

    @cached_property
    def places(self) -> dict[int, tuple[int, int]]:
        """The block and position of each instruction, by id."""
        return {
            instruction.id: (index, position)
            for index, block in enumerate(self.blocks)
            for position, instruction in enumerate(block.instructions)
        }

    def source_text_at(self, place: SourceLine | None) -> str:
        """What a line of source code holds, or nothing if the program lacks that file."""
        lines = self._source_lines.get(place.file, [])[place.line - 1 : place.line] if place else []
        return "".join(lines).strip()

    @cached_property
    def _source_lines(self) -> dict[str, list[str]]:
        return {file: text.split("\n") for file, text in self.source_texts.items()}

    def spell(self, instruction: Instruction) -> Instruction:
        """Complete a built or changed instruction: its masks, and its text in this program's syntax."""
        if instruction.operands or instruction.definitions or instruction.modifiers or instruction.targets:
            return self.dialect.spell(instruction.with_masks(self.wave_size), self)
        return self.spell_bare(instruction, instruction.id, instruction.line, instruction.inserted_by)

    def spell_bare(self, instruction: Instruction, number: int, line: int, inserted_by: str) -> Instruction:
        """`spell` for an opcode with only an immediate. Passes make thousands of these, of a few forms."""
        key = instruction.opcode, instruction.imm, instruction.text and (instruction.layout, instruction.spelling)
        if (form := self._bare_forms.get(key)) is None:
            form = self._bare_forms[key] = self._bare_form(instruction, key)
        spelled: Instruction = _new(Instruction, (*form[:10], number, line, *form[12:15], inserted_by))
        return spelled

    def _bare_form(self, instruction: Instruction, own_key: object) -> Instruction:
        key = self.dialect, self.target, self.wave_size, own_key
        if (form := _new_forms.get(key)) is None:
            if len(_new_forms) >= _MOST_NEW_FORMS:
                _new_forms.clear()
            form = _new_forms[key] = self.dialect.spell(instruction.with_masks(self.wave_size), self)
        return form

    @cached_property
    def _bare_forms(self) -> dict[object, Instruction]:
        return {}

    def with_code(
        self, code: Sequence[Sequence[Instruction]], unfinished: Program | None = None, *, next_id: int = 0
    ) -> Program:
        """Other instructions in the same blocks. Comments above a removed instruction stay.

        A caller that numbered the new instructions gives `next_id`, which saves a search for it.
        """
        pairs = zip(self.blocks, code, strict=True)
        blocks = tuple([old if new is old.instructions else _with_instructions(old, new) for old, new in pairs])
        measured = self.measurements if self.measurements and blocks == self.blocks else None
        program = replace(
            self, blocks=blocks, measurements=measured, unfinished=unfinished, spent_ids=next_id or self.next_id
        )
        vars(program)["flow"] = self.flow
        if next_id:
            vars(program)["next_id"] = next_id
        return program

    def __str__(self) -> str:
        parts = [self.header]
        for block in self.blocks:
            parts.append(block.header)
            for instruction in block.instructions:
                layout = instruction.layout
                parts += layout.above, layout.indent, instruction.text, layout.trailer
            parts.append(block.footer)
        return "".join(parts) + self.footer

    def __repr__(self) -> str:
        return repr(self.listing())

    def _repr_html_(self) -> str:
        return str(self.listing()._repr_html_())

    def listing(self, *arguments: Any, **options: Any) -> Any:
        """The program with line numbers, or a window of it. See `acoviz.views.listing`."""
        return views().listing(self, *arguments, **options)

    def beside_source(self, *arguments: Any, **options: Any) -> Any:
        """The source code and the assembly side by side. See `acoviz.views.source_view`."""
        return views().source_view(self, *arguments, **options)

    def cfg(self, **options: Any) -> Any:
        """The control-flow graph. See `acoviz.views.cfg`."""
        return views().cfg(self, **options)


def _with_instructions(block: Block, instructions: Sequence[Instruction]) -> Block:
    if not any(map(_text_above, block.instructions)):
        plain: Block = _new(Block, (block.label, tuple(instructions), *block[2:]))
        return plain
    kept = {instruction.id for instruction in instructions}
    orphans, carried = {}, ""
    for old in block.instructions:
        if old.id not in kept:
            carried += old.layout.above
        elif carried:
            orphans[old.id], carried = carried, ""
    if orphans:
        instructions = [
            i._replace(layout=i.layout._replace(above=orphans[i.id] + i.layout.above)) if i.id in orphans else i
            for i in instructions
        ]
    return block._replace(instructions=tuple(instructions), footer=carried + block.footer)
