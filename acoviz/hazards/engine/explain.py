"""What a nop or wait in the input is for, and why an instruction needed none.

Both are found by asking the rules about code that differs a little, so a rule needs no code of its own for them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from acoviz.dataflow import PassTrace, Reason
from acoviz.hazards.engine.hazard import Hazard
from acoviz.hazards.engine.what_if import WhatIf
from acoviz.hazards.engine.wording import Doubt, causes_of, name_distance, name_fix, story
from acoviz.ir import Instruction, Program
from acoviz.isa.opcode_groups import select
from acoviz.isa.opcodes import Format
from acoviz.isa.registers import NULL_MASK
from acoviz.wording import capitalized

NEAR = 32
"""How many instructions back a hazard that has ended is still a near miss."""
_MOST_PATHS = 4
_MOST_EFFECTS = 3
_LOOK_AHEAD = 1000
_LONGEST_FIX = 5

is_padding = select("s_nop v_nop s_waitcnt_depctr")
_may_be_a_fix = select("s_nop v_nop s_waitcnt_depctr s_setprio WAITCNT")


def _has_no_effect(instruction: Instruction) -> bool:
    if instruction.name == "v_mov_b32":
        return instruction.writes == instruction.operand_reads and not instruction.modifiers
    return _may_be_a_fix(instruction.opcode) or (instruction.name == "s_mov_b32" and instruction.writes == NULL_MASK)


def purposes(trace: PassTrace, instruction: Instruction) -> list[Reason]:
    """The hazards that there would be without an instruction that does nothing else, or without its wait fields."""
    block, position = trace.result.places[instruction.id]
    if instruction.opcode.format is Format.LDSDIR:
        modifiers = {name: value for name, value in instruction.modifiers.items() if not name.startswith("wait_")}
        bare = trace.result.spell(instruction.changed(modifiers=modifiers))
        found = WhatIf(trace, block, position).hazards([bare])
        return [_served(rule, h, bare, instruction, trace.result) for rule, h in found if h.parts(bare).rewritten]
    if not _has_no_effect(instruction):
        return []
    hazards = _hazards_without(trace, instruction, block, max(0, position - _LONGEST_FIX))
    reasons = (_served(rule, hazard, consumer, instruction, trace.result) for rule, hazard, consumer in hazards)
    return list({str(reason): reason for reason in reasons}.values())


def _hazards_without(
    trace: PassTrace, omitted: Instruction, block: int, start: int
) -> Iterator[tuple[str, Hazard, Instruction]]:
    """Runs on with and without it, side by side, until the first new hazard on each path or until the two agree."""
    program, origin = trace.result, WhatIf(trace, block, start)
    work, entered, budget = [(block, start, origin, origin.fork(), 0)], set(), _LOOK_AHEAD
    while work:
        block, start, real, without, length = work.pop()
        code = program.blocks[block].instructions
        shorter = [instruction for instruction in code if instruction.id != omitted.id]
        skipped = 0
        for position in range(start, len(code)):
            instruction, length, budget = code[position], length + 1, budget - 1
            if budget < 0 or (length > NEAR and real.state == without.state):
                break
            if instruction.id == omitted.id:
                skipped = 1
            elif found := without.hazards(shorter, position - skipped):
                anyway = {rule for rule, _ in real.hazards(code, position)}
                if new := [(rule, hazard, instruction) for rule, hazard in found if rule not in anyway]:
                    yield from new
                    break
            real.run(instruction)
            if instruction.id != omitted.id:
                without.run(instruction)
        else:
            successors = [each for each in program.flow.linear_succs[block] if each not in entered]
            entered.update(successors)
            work += [(each, 0, real.fork(), without.fork(), length) for each in reversed(successors)]


def _served(rule: str, hazard: Hazard, consumer: Instruction, fix: Instruction, program: Program) -> Reason:
    if hazard.distance:
        needs, has = hazard.distance
        spare = has + hazard.worth(fix) - needs
        need = f"{name_distance(needs, hazard)} between them, and without {fix.where} finds {has or 'none'}"
        need += f"; it has {spare} to spare" if spare > 0 else ""
    else:
        need = name_fix(hazard, consumer, program)
        need += f", and {fix.where} sees to that" if fix.id != consumer.id else ""
    words = f"{capitalized(story(hazard, consumer))}{hazard.detail}. {rule} needs {need}."
    evidence = Doubt(hazard.doubt, strict=True) if hazard.strict else None
    return Reason(rule, words, consumer, causes_of(hazard), hazard.registers, evidence=evidence)


def effects(trace: PassTrace) -> dict[int, list[Reason]]:
    """By an instruction's id, the first few repaired hazards whose chains it is part of."""
    found: dict[int, dict[tuple[str, int], Reason]] = {}
    for _, edit in trace.edits():
        for reason in edit.reasons:
            consumer = (reason.consumer or edit.instruction).id
            for cause in reason.causes:
                if cause.id != consumer and len(own := found.setdefault(cause.id, {})) < _MOST_EFFECTS:
                    own.setdefault((reason.rule, consumer), reason)
    return {cause: list(own.values()) for cause, own in found.items()}


def near_misses(trace: PassTrace, consumer: Instruction, skip: set[str]) -> list[Reason]:
    """For each rule not in `skip`, a hazard that the instruction just avoids, and what ended it."""
    misses: dict[str, Reason] = {}
    for block, start, path in _paths_to(trace.result, *trace.result.places[consumer.id]):
        here, ended = WhatIf(trace, block, start), {}
        for index, instruction in enumerate(path):
            # The consumer could have come too early, or this instruction could have been left out.
            before = here.state.copy()
            found = here.hazards([consumer])
            here.run(instruction)
            if not found and here.state.has_lost(before, consumer.reads | consumer.writes):
                found = _hazards_after(here.rewound(before), path[index + 1 :], consumer)
            for rule, hazard in found:
                if hazard.chain and rule not in skip:
                    ended[rule] = hazard, index
        standing = {rule for rule, _ in here.hazards([consumer])}
        for rule, (hazard, index) in ended.items():
            if rule not in standing:
                misses.setdefault(rule, _missed(rule, hazard, consumer, path, index))
    return list(misses.values())


def _hazards_after(here: WhatIf, path: Sequence[Instruction], consumer: Instruction) -> list[tuple[str, Hazard]]:
    """Only hazards of several steps, which can end before their last step is there."""
    for instruction in path:
        here.run(instruction)
    return [(rule, hazard) for rule, hazard in here.hazards([consumer]) if len(hazard.chain) > 1]


def _paths_to(program: Program, block: int, position: int) -> Iterator[tuple[int, int, tuple[Instruction, ...]]]:
    """A few of the paths of NEAR instructions that lead to a place, each with the place where it starts."""
    work: list[tuple[int, int, tuple[Instruction, ...], int]] = [(block, position, (), 0)]
    count = 0
    while work and count < _MOST_PATHS:
        block, stop, path, depth = work.pop()
        start, preds = max(0, stop + len(path) - NEAR), program.blocks[block].linear_preds
        path = program.blocks[block].instructions[start:stop] + path
        if len(path) == NEAR or not preds or depth == NEAR:
            count += 1
            yield block, start, path
        else:
            work += [(pred, len(program.blocks[pred].instructions), path, depth + 1) for pred in reversed(preds)]


def _missed(rule: str, hazard: Hazard, consumer: Instruction, path: Sequence[Instruction], index: int) -> Reason:
    ender = path[index]
    if hazard.distance and hazard.distance[1] + hazard.worth(ender) >= hazard.distance[0]:
        needs, has = hazard.distance
        has += sum(map(hazard.worth, path[index:]))
        end = f"they are {name_distance(has, hazard)} apart, and {ender.where} completed the {needs} needed"
    else:
        did = "wrote it anew" if ender.writes & hazard.registers else "ended the hazard"
        end = f"{ender.where} {did}" if ender.inserted_by else f"{ender.where} ({ender.mnemonic}) {did}"
    words = f"A near miss of {rule}: {story(hazard, consumer)}, but {end}."
    return Reason(rule, words, consumer, (*causes_of(hazard), ender), hazard.registers)
