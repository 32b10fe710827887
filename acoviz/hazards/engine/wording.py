"""Hazards as sentences."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

from acoviz.dataflow import Evidence, Reason
from acoviz.hazards.engine.hazard import Hazard, Link
from acoviz.ir import Instruction, Program
from acoviz.isa.immediates import describe_depctr
from acoviz.isa.registers import RegisterMask, register_name, register_ranges, span
from acoviz.wording import capitalized, plural

_instruction_of = attrgetter("instruction")


@dataclass(frozen=True, slots=True)
class Doubt(Evidence):
    """The fault depends on what the text does not show, or only a compiler guards against it."""

    why: str
    strict: bool


def reason_for(rule: str, hazard: Hazard, consumer: Instruction, program: Program) -> Reason:
    words = partial(_sentence, rule, hazard, consumer, program)
    evidence = Doubt(hazard.doubt, hazard.strict) if hazard.doubt else None
    return Reason(rule, words, consumer, causes_of(hazard), hazard.registers, None, evidence)


def causes_of(hazard: Hazard) -> tuple[Instruction, ...]:
    return tuple(map(_instruction_of, hazard.chain))


def _sentence(rule: str, hazard: Hazard, consumer: Instruction, program: Program) -> str:
    if hazard.distance:
        needs, has = hazard.distance
        need = f"{rule} needs {name_distance(needs, hazard)} between them, and finds {has or 'none'}"
    elif not hazard.fixes:
        need = f"{rule} has no repair that is safe to make for you"
    else:
        need = f"{rule} needs {name_fix(hazard, consumer, program)}"
    doubt = f" This is not certain: {hazard.doubt}." if hazard.doubt else ""
    return f"{capitalized(story(hazard, consumer))}{hazard.detail}. {need}.{doubt}"


def name_distance(count: int, hazard: Hazard) -> str:
    """`2 wait states`, or `4 VALU instructions`."""
    return plural(count, f"{hazard.counts} instruction" if hazard.counts else "wait state")


def story(hazard: Hazard, consumer: Instruction) -> str:
    """`line 4 read s[0:1] as a lane mask, line 5 wrote s1, line 6 reads it`."""
    parts, last = [], ""
    for link in (*hazard.chain, Link(consumer, hazard.does, hazard.registers)):
        registers = _name_registers(link.registers, hazard.registers)
        parts.append(f"{link.instruction.where} {link.did.replace('{}', 'it' if registers == last else registers)}")
        last = registers if "{}" in link.did else last
    return ", ".join(parts)


def _name_registers(registers: RegisterMask, involved: RegisterMask) -> str:
    """Of an instruction's registers, the ranges that take part."""
    ranges = register_ranges(registers)
    ranges = [each for each in ranges if span(*each) & involved] or ranges
    return " and ".join(register_name(*each) for each in ranges) or "a register"


def name_fix(hazard: Hazard, consumer: Instruction, program: Program) -> str:
    """`sa_sdst(0) first`, or `wait_vdst:2 on it`."""
    before, rewritten, behind = hazard.parts(consumer)
    needs = [f"{_name_instructions(before, program)} first"] if before else []
    if rewritten and rewritten != consumer:
        needs.append(_name_rewrite(consumer, rewritten, program))
    if behind:
        needs.append(f"{_name_instructions(behind, program)} after it")
    return ", and ".join(needs) or "another form of it"


def _name_rewrite(old: Instruction, new: Instruction, program: Program) -> str:
    before, after = program.dialect.brief(old).split(), program.dialect.brief(program.spell(new))
    changes = [word for word in after.split() if word not in before]
    return f"{' '.join(changes)} on it" if new.modifiers != old.modifiers and changes else f"it changed to {after}"


def _name_instructions(fixes: Iterable[Instruction], program: Program) -> str:
    return ", ".join(_name_instruction(fix, program) for fix in fixes)


def _name_instruction(fix: Instruction, program: Program) -> str:
    if fix.name == "s_waitcnt_depctr" and fix.imm:
        return describe_depctr(fix.imm)
    if fix.name == "s_nop" and fix.imm >= 8:  # it may be split
        return plural(fix.imm + 1, "wait state")
    return program.dialect.brief(program.spell(fix))
