"""The control-flow graph. For a trace, with what is pending on entry to each block."""

from __future__ import annotations

from collections import Counter as Tally
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from acoviz.dataflow import Fact, FactRole, PassTrace, Trace
from acoviz.errors import AcovizError
from acoviz.ir import Instruction, Program
from acoviz.ir.waits import counts_of
from acoviz.views.code.code_rows import block_kinds, edge_kind
from acoviz.views.code.heat import Heat, HeatChoice, Warmth, heat_of
from acoviz.views.core import palette
from acoviz.views.core.graph import Graph, label_text, new_digraph
from acoviz.views.core.header import program_name
from acoviz.views.core.selection import pass_to_draw
from acoviz.views.core.tokens import brief
from acoviz.views.core.window import (
    Lines,
    block_at,
    block_name,
    block_starts,
    describe_lines,
    find_block,
    program_of,
    select,
)
from acoviz.wording import plural, shorten

_MOST_BLOCKS = 30
_MOST_ASKED = 150
_NEIGHBOURS = 5
_CODE_UP_TO = 70
_CODE_BLOCKS = 10
"""With more instructions or blocks than these, blocks are summed up."""
_ALWAYS_CODE = 1
_MOST_CODE = 40
_MOST_WAITS = 4
_MOST_PENDING = 5
_WIDTH = 64
_SHOWN_FIRST = FactRole.IN_FLIGHT, FactRole.HAZARD, FactRole.VALUE
_EDGE_STYLES = {
    "": {},
    "linear": {"style": "dashed"},
    "logical": {"style": "dotted", "penwidth": "1.6", "arrowhead": "empty", "arrowtail": "empty"},
}
_LEGEND = {
    "linear": "Only the wave takes a dashed edge (linear).",
    "logical": "Only lanes take a dotted edge (logical).",
    "back": "A back edge closes a loop.",
}


class NodeLine(NamedTuple):
    text: str
    colour: str = ""


class Node(NamedTuple):
    name: str
    about: str
    pending: Sequence[NodeLine] = ()
    body: Sequence[NodeLine] = ()
    folded: bool = False
    warmth: Warmth | None = None

    @property
    def heading(self) -> str:
        return f"{self.about} · {self.warmth.words} of the time" if self.warmth else self.about


class Edge(NamedTuple):
    """The ends are indices of nodes."""

    source: int
    target: int
    kind: str
    back: bool


@dataclass(frozen=True, repr=False)
class FlowGraph(Graph):
    title: str
    nodes: Sequence[Node]
    edges: Sequence[Edge]
    notes: Sequence[str] = ()

    def text(self) -> str:
        lines = [self.title]
        for index, node in enumerate(self.nodes):
            targets = [self._target(edge) for edge in self.edges if edge.source == index]
            lines.append(f"{node.name}  {node.heading}" + f"  -> {', '.join(targets)}" * bool(targets))
            lines += [f"    on entry: {', '.join(line.text for line in node.pending)}"] * bool(node.pending)
        return "\n".join([*lines, *self.notes])

    def _target(self, edge: Edge) -> str:
        words = ", ".join(filter(None, [edge.kind, "back edge" * edge.back]))
        return self.nodes[edge.target].name + f" ({words})" * bool(words)

    def digraph(self) -> Any:
        graph = new_digraph(
            nodesep="0.25", ranksep="0.24", labelloc="t", labeljust="l", label=f"<<b>{label_text(self.title)}</b>>"
        )
        for index, node in enumerate(self.nodes):
            graph.node(str(index), label=_label(node), shape="plain")
        for source, target, kind, back in self.edges:
            if back:  # drawn from the header, so that it does not pull the loop's end upwards
                graph.edge(
                    str(target),
                    str(source),
                    dir="back",
                    color=palette.ALERT,
                    fontcolor=palette.ALERT,
                    label=" back",
                    **_EDGE_STYLES[kind],
                )
            else:
                graph.edge(str(source), str(target), **_EDGE_STYLES[kind])
        return graph


def _tint(colour: str, opacity: float) -> str:
    return palette.on_paper(colour or palette.PAPER, opacity)


def _label(node: Node) -> str:
    def row(text: str, colour: str) -> str:
        return f'<tr><td align="left" bgcolor="{colour}">{text}  </td></tr>'

    colour = palette.RULE if node.folded else palette.SHADE
    colour = _tint(palette.HEAT, 0.08 + 0.52 * node.warmth.level) if node.warmth else colour
    rows = [row(f"<b>{label_text(node.name)}</b>  {label_text(node.heading)}", colour)]
    rows += [row(f"<i>on entry: {label_text(text)}</i>", _tint(colour, 0.14)) for text, colour in node.pending]
    rows += [row(label_text(text), _tint(colour, 0.35)) for text, colour in node.body]
    frame = f'border="1" cellborder="0" cellspacing="0" cellpadding="1" color="{palette.MUTED}"'
    return f"<<table {frame}>{''.join(rows)}</table>>"


def cfg(
    subject: Program | Trace,
    *,
    detail: Literal["code", "summary"] | None = None,
    lines: Lines = None,
    around: int | Instruction | None = None,
    block: int | str | None = None,
    only: str | None = None,
    heat: HeatChoice = None,
) -> FlowGraph:
    """Blocks show their code, or with more than a screenful a summary and their waits; `detail` decides otherwise.

    A large graph folds. Choose the part that stays open with `lines`, or as the neighbours of `around` or `block`.
    `only` names the pass whose state is shown. `heat=True` adds what each block's waits cost.
    """
    if detail not in (None, "code", "summary"):
        raise AcovizError(f"cannot read detail={detail!r}", hint='Give "code" or "summary".')
    program = program_of(subject)
    if only is not None and not isinstance(subject, Trace):
        raise AcovizError("only= chooses a pass of a trace, and a program has none")
    record = pass_to_draw(subject, only, *_SHOWN_FIRST) if isinstance(subject, Trace) else None
    costs = heat_of(program, heat)
    starts, count = block_starts(program), len(program.blocks)
    shown = _open_blocks(program, lines, around, block)
    is_small = starts[shown.stop] - starts[shown.start] <= _CODE_UP_TO and len(shown) <= _CODE_BLOCKS
    with_code = detail == "code" if detail else is_small
    parts = [part for part in (range(shown.start), *(range(b, b + 1) for b in shown), range(shown.stop, count)) if part]
    nodes = [
        _node(program, part.start, record, costs, with_code=with_code)
        if part.start in shown
        else _folded(program, part, starts)
        for part in parts
    ]
    if costs:
        totals = [costs.total(program.instructions[starts[part.start] : starts[part.stop]]) for part in parts]
        most = max(totals, default=0)
        nodes = [node._replace(warmth=costs.warmth(total, most)) for node, total in zip(nodes, totals, strict=True)]
    node_of = [index for index, part in enumerate(parts) for _ in part]
    flow = program.flow
    edges = dict.fromkeys(
        Edge(node_of[pred], node_of[index], edge_kind(program, pred, index), (pred, index) in flow.back_edges)
        for index in range(count)
        for pred in flow.preds[index]
        if node_of[pred] != node_of[index] or index in shown
    )
    kinds = {edge.kind for edge in edges} | {"back" for edge in edges if edge.back}
    legend = [words for kind, words in _LEGEND.items() if kind in kinds]
    notes = [" ".join(legend)] * bool(legend) + ([f"{costs.legend}."] if costs else [])
    if len(shown) < count:
        folded = f"{count - len(shown):,} of {count:,} blocks are folded."
        notes.append(f'{folded} Open others with block="label", around=line or lines=(first, last).')
    return FlowGraph(f"{program_name(program)} on {program.target}", nodes, list(edges), notes)


def _open_blocks(program: Program, lines: Lines, around: int | Instruction | None, block: int | str | None) -> range:
    starts, count = block_starts(program), len(program.blocks)
    start, stop, asked = select(program, lines, around, block, margin=0)
    if around is not None or block is not None:
        middle = block_at(starts, start) if block is None else find_block(program, block)
        return range(max(middle - _NEIGHBOURS, 0), min(middle + _NEIGHBOURS + 1, count))
    first = block_at(starts, start) if start else 0
    end = block_at(starts, stop - 1) + 1 if stop < starts[-1] else count
    return range(first, min(end, first + (_MOST_ASKED if asked else _MOST_BLOCKS)))


def _folded(program: Program, blocks: range, starts: Sequence[int]) -> Node:
    name = " to ".join(dict.fromkeys(block_name(program, block) for block in (blocks[0], blocks[-1])))
    size = f"{plural(len(blocks), 'block')}, {plural(starts[blocks.stop] - starts[blocks.start], 'instruction')}"
    return Node(name, f"folded: {size}", folded=True)


def _node(program: Program, block: int, record: PassTrace | None, heat: Heat | None, *, with_code: bool) -> Node:
    code = program.blocks[block].instructions
    about = [describe_lines(code[0].line, code[-1].line) if code else "empty", *block_kinds(program, block)]
    visits = record.history[block] if record else []
    backward = record is not None and record.analysis.backward
    pending = list(_pending(list((visits[-1].exit if backward else visits[-1].entry).facts()))) if visits else []
    body = (
        _bounded([_code_line(each, program, heat) for each in code[:_MOST_CODE]], len(code), "line")
        if with_code
        else _summary(code, program, heat)
    )
    return Node(block_name(program, block), shorten(" · ".join(about), _WIDTH), pending, body)


def _bounded(lines: list[NodeLine], total: int, noun: str) -> list[NodeLine]:
    return lines + [NodeLine(f"… {plural(total - len(lines), 'more ' + noun)}")] * (total > len(lines))


def _pending(facts: Sequence[Fact]) -> Iterator[NodeLine]:
    """Of several rows about one memory access, the first is enough here."""
    distinct: dict[object, Fact] = {}
    for fact in facts:
        if fact.causes or fact.registers or fact.role is FactRole.VALUE:
            distinct.setdefault(fact.key[2:] if fact.counter is not None and not fact.registers else fact.key, fact)
    facts = list(distinct.values())
    for fact in facts[:_MOST_PENDING]:
        colour = palette.HAZARD if fact.counter is None else palette.COUNTER_COLOURS[fact.counter]
        rule = f"{fact.group} " * (fact.role is FactRole.HAZARD)
        link = " = " if fact.role is FactRole.VALUE else " "
        yield NodeLine(shorten(f"{rule}{fact.label or fact.subject}{link}{fact.value}", _WIDTH), colour)
    if len(facts) > _MOST_PENDING:
        yield NodeLine(f"… {len(facts) - _MOST_PENDING} more")


def _code_line(instruction: Instruction, program: Program, heat: Heat | None) -> NodeLine:
    counts = counts_of(instruction, program.generation) or {}
    colour = palette.COUNTER_COLOURS[next(iter(counts))] if len(counts) == 1 else palette.MUTED * bool(counts)
    line = "+" if instruction.inserted_by else str(instruction.line)
    digits = len(str(instruction.line))
    text = f"{line:>{digits}} {' '.join(brief(instruction, program).split())}"
    if heat:
        warmth = heat.at(instruction)
        text = f"{warmth.words if warmth else '':>6} {text}"
    return NodeLine(shorten(text, _WIDTH), colour)


def _summary(code: Sequence[Instruction], program: Program, heat: Heat | None) -> list[NodeLine]:
    if len(code) <= _ALWAYS_CODE:
        return [_code_line(each, program, heat) for each in code]
    waits = [each for each in code if each.opcode.is_counter_wait]
    if heat:
        warm = sorted((each for each in code if heat.at(each)), key=lambda each: -heat.shares[each.id])
        waits = warm + [each for each in waits if not heat.at(each)]
    traits = Tally(trait for each in code for trait in ("load", "store", "atomic") if trait in each.opcode.traits)
    sizes = [plural(len(code), "instruction"), *(plural(number, trait) for trait, number in traits.items())]
    lines = []
    for wait in waits[:_MOST_WAITS]:
        text, colour = _code_line(wait, program, heat)
        lines.append(NodeLine(text + f" at {wait.line}" * bool(wait.inserted_by), colour))
    return [NodeLine(", ".join(sizes)), *_bounded(lines, len(waits), "wait")]
