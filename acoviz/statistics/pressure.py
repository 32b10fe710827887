"""The most registers that are live at once in SSA form, where none has been assigned yet."""

from __future__ import annotations

from collections.abc import Iterator

from acoviz.ir import Instruction, Program

_PHIS = ("p_phi", "p_linear_phi")


def peak_demand(program: Program) -> tuple[int, int]:
    """SGPRs and VGPRs. A temporary that the text does not define is taken for one VGPR."""
    definitions = {d.temp: d for each in program.instructions for d in each.definitions if d.temp}
    temps = {operand.temp for each in program.instructions for operand in each.operands if operand.temp}
    scalars = {t: d.size for t, d in definitions.items() if t and d.bank == "s"}
    vectors = {
        t: definitions[t].size if t in definitions else 1 for t in temps | definitions.keys() if t and t not in scalars
    }
    return _peak(program, scalars, logical=False), _peak(program, vectors, logical=True)


def _peak(program: Program, sizes: dict[int, int], *, logical: bool) -> int:
    """Lanes keep their values along logical edges, and the wave keeps its scalars along linear ones."""
    live_out: list[set[int]] = [set() for _ in program.blocks]
    for block in program.blocks:
        for phi in (each for each in block.instructions if each.name in _PHIS):
            preds = block.logical_preds if phi.name == "p_phi" else block.linear_preds
            for pred, operand in zip(preds, phi.operands, strict=False):
                if operand.temp in sizes:
                    live_out[pred].add(operand.temp)

    peak, stale = 0, set(range(len(program.blocks)))
    while stale:
        for index in reversed(range(len(program.blocks))):
            if index in stale:
                stale.remove(index)
                block, live = program.blocks[index], live_out[index].copy()
                peak = max(peak, *_demands(block.instructions, live, sizes))
                for pred in block.logical_preds if logical else block.linear_preds:
                    if not live <= live_out[pred]:
                        live_out[pred] |= live
                        stale.add(pred)
    return peak


def _demands(code: tuple[Instruction, ...], live: set[int], sizes: dict[int, int]) -> Iterator[int]:
    """Walks backwards, leaving in `live` what is live on entry."""
    demand = sum(sizes[temp] for temp in live)
    yield demand
    for instruction in reversed(code):
        for definition in instruction.definitions:
            if definition.temp in live:
                live.remove(definition.temp)
                demand -= sizes[definition.temp]
        for operand in () if instruction.name in _PHIS else instruction.operands:
            if operand.temp in sizes and operand.temp not in live:
                live.add(operand.temp)
                demand += sizes[operand.temp]
        yield demand
