"""Finds an `s_delay_alu` that no longer fits its code.

A delay counts instructions: forwards to the one that it holds back, and from there backwards to the result that it
waits for. An edit in between makes it stall for the wrong one. That costs time, and never correctness, so it is a note.
"""

from __future__ import annotations

from collections.abc import Sequence

from acoviz.checker.reports.findings import Finding, LineEdit
from acoviz.checker.silencing import Silence
from acoviz.ir import Instruction, Program
from acoviz.isa.immediates import DELAY_NAMES, LONGEST_CLAUSE, Delay, decode_clause, decode_delay, encode_delay
from acoviz.isa.opcode_groups import Selector, select
from acoviz.isa.opcodes import opcode
from acoviz.passes.delay_alu.alu_results import SALU, TRANS, VALU, meaning_of

STALE_DELAY = "stale-delay"
RULES = (STALE_DELAY,)

_UNCERTAIN_SKIPS = "s_waitcnt_depctr", "s_set_vgpr_msb"
"""Whether a delay's skip counts these differs between chips and compilers, so a delay near one is not judged."""
_COUNTED = {TRANS: ("TRANS",), VALU: ("VALU", "VALU !TRANS")}
"""Compilers differ on whether a transcendental counts as VALU, so either count may fit."""
_FARTHEST = 64


def stale_delays(program: Program, silence: Silence) -> list[Finding]:
    if not program.target.has.delay_alu:
        return []
    delay_alu = opcode("s_delay_alu")
    return [
        finding
        for block in program.blocks
        for position, instruction in enumerate(block.instructions)
        if instruction.opcode is delay_alu and (finding := _judged(program, block.instructions, position))
        if not silence.covers(instruction, STALE_DELAY, finding.kind)
    ]


def _judged(program: Program, code: Sequence[Instruction], position: int) -> Finding | None:
    delay = code[position]
    first, skip, second = decode_delay(delay.imm)
    if any(each.name in _UNCERTAIN_SKIPS or each.is_gap for each in code[position + 1 : position + skip + 2]):
        return None
    troubles = [_trouble(first, code, position + 1), _trouble(second, code, position + 1 + skip)]
    if not any(troubles):
        return None
    kept = Delay(0 if troubles[0] else first, *((0, 0) if troubles[1] else (skip, second)))
    if kept.first or kept.second:
        edit = LineEdit("replace", delay.line, program.spell(delay.changed(imm=encode_delay(kept))).text, delay)
    elif _holds_a_place(code, position):
        return None
    else:
        edit = LineEdit("remove", delay.line, "", delay)
    message = f"The delay at {delay.where} does not fit its code: {'; '.join(filter(None, troubles))}."
    return Finding("needless-wait", "note", STALE_DELAY, f"{message} That only costs time.", delay, (), (), (edit,))


def _holds_a_place(code: Sequence[Instruction], position: int) -> bool:
    """Whether a clause counts the instruction, or it keeps a transcendental from its neighbour."""
    before = code[max(position - LONGEST_CLAUSE, 0) : position][::-1]
    in_clause = any(each.name == "s_clause" and passed < decode_clause(each.imm) for passed, each in enumerate(before))
    return in_clause or before[0].opcode.is_trans


def _trouble(field: int, code: Sequence[Instruction], held: int) -> str:
    """What is wrong with one field of a delay, which holds back the instruction at `held`."""
    meaning = meaning_of(field)
    if not meaning or meaning[0] == SALU or held >= len(code):
        return ""
    pipe, distance = meaning
    consumer, named = code[held], []
    for counted in _COUNTED[pipe]:
        producer = _counted_back(code, held, counted, distance)
        if producer is None or producer.writes & (consumer.reads | consumer.writes):
            return ""
        named.append(producer)
    return f"{DELAY_NAMES[field]} holds {consumer.where} for {named[0].where}, whose result it does not use"


def _counted_back(code: Sequence[Instruction], start: int, counted: Selector, distance: int) -> Instruction | None:
    """None where the block does not show it, or a WMMA is in the way, which chips count differently."""
    is_counted = select(counted)
    for position in range(start - 1, max(start - _FARTHEST, -1), -1):
        earlier = code[position]
        if earlier.is_gap or "wmma" in earlier.opcode.traits:
            break
        distance -= is_counted(earlier.opcode)
        if not distance:
            return earlier
    return None
