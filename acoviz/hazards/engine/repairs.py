"""Turns what several rules want at one instruction into the edits that satisfy them all."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeAlias

from acoviz.dataflow import Reason, Site
from acoviz.hazards.engine.clause_lengths import with_length
from acoviz.hazards.engine.hazard import Hazard, depctr, nops
from acoviz.ir import Instruction
from acoviz.isa.immediates import LONGEST_CLAUSE, decode_clause, decode_depctr

_DEPCTR = depctr().opcode


class _Insertion(NamedTuple):
    instruction: Instruction
    reasons: tuple[Reason, ...]
    """The one that decided the repair comes first."""
    rules: tuple[int, ...]
    """The places of the rules that asked for it."""


Made: TypeAlias = tuple[Instruction, tuple[int, ...]]
"""An instruction that went in before the checked one, and the places of the rules that asked for it."""


def make_repairs(
    site: Site, found: Sequence[tuple[int, Hazard, Reason]], *, one_depctr: bool, ends_clauses: bool
) -> Iterable[Made]:
    """Edits the site for hazards, given with their rules' places.

    With `ends_clauses`, a hard clause ends before what is inserted. The pass runs before clauses are formed.
    """
    if len(found) == 1 and not ends_clauses:  # nearly always, and mostly it is one wait
        rule, hazard, reason = found[0]
        fix = hazard.fix
        if type(fix) is Instruction and fix.opcode is _DEPCTR and fix.id < 0 and not hazard.behind:
            return () if _made_earlier(fix, site, -1) else ((site.insert(fix, reason), (rule,)),)
    return _merged_repairs(site, found, one_depctr, ends_clauses)


def _merged_repairs(
    site: Site, found: Sequence[tuple[int, Hazard, Reason]], one_depctr: bool, ends_clauses: bool
) -> Iterator[Made]:
    original = current = site.code[site.position]
    before: list[_Insertion] = []
    behind: list[_Insertion] = []
    for rule, hazard, reason in found:
        parts = hazard.parts(original)
        if not hazard.fixes:
            site.note(reason)
        if parts.rewritten and parts.rewritten != current:
            current = site.replace(_rewritten(current, original, parts.rewritten), reason)
        for repairs, fixes, direction in (before, parts.before, -1), (behind, parts.behind, 1):
            # What is counted adds up, so an earlier round's repair does not stand for this one.
            if fixes and (hazard.distance or not _made_earlier(fixes[0], site, direction)):
                _merge(repairs, _Insertion(fixes[0], (reason,), (rule,)), one_depctr)
                repairs.extend(_Insertion(fix, (reason,), (rule,)) for fix in fixes[1:])
    if before and ends_clauses and site.program.target.has.longest_clause:
        _end_open_clause(site, before[0].reasons)
    longest = site.program.target.has.longest_nop
    for fix, reasons, rules in before:
        while fix.name == "s_nop" and fix.imm >= longest:
            yield site.insert(nops(longest), *reasons), rules
            fix = nops(fix.imm + 1 - longest)
        yield site.insert(fix, *reasons), rules
    if behind:
        site.hold()
        site.put(current)
        for repair in behind:
            site.insert(repair.instruction, *repair.reasons)


def _end_open_clause(site: Site, reasons: Sequence[Reason]) -> None:
    for passed, earlier in enumerate(islice(reversed(site.output), LONGEST_CLAUSE)):
        if earlier.id >= site.program.next_id:  # an earlier repair has ended it
            return
        if earlier.name == "s_clause":
            if passed < decode_clause(earlier.imm):
                site.revise(earlier, with_length(earlier, passed), *reasons)
            return


def _merge(repairs: list[_Insertion], new: _Insertion, one_depctr: bool) -> None:
    """Nops merge into the longest, and equal instructions into one."""
    for index, old in enumerate(repairs):
        a, b = old.instruction, new.instruction
        if a.name == b.name == "s_nop" and b.imm > a.imm:
            repairs[index] = _Insertion(b, new.reasons + old.reasons, old.rules + new.rules)
            return
        if one_depctr and a.name == b.name == "s_waitcnt_depctr":
            x, y = decode_depctr(a.imm), decode_depctr(b.imm)
            a = b = depctr(**{field: min(x.get(field, 15), y.get(field, 15)) for field in {**x, **y}})
        if a == b or a.name == b.name == "s_nop":
            repairs[index] = _Insertion(a, old.reasons + new.reasons, old.rules + new.rules)
            return
    repairs.append(new)


def _made_earlier(fix: Instruction, site: Site, direction: int) -> bool:
    """Whether an earlier round put this fix before (-1) or behind (1) the instruction, and its rule does not notice."""
    position = site.position + direction
    while 0 <= position < len(site.code) and site.code[position].id >= site.program.next_id:
        if site.code[position] == fix:
            return True
        position += direction
    return False


def _rewritten(current: Instruction, original: Instruction, wanted: Instruction) -> Instruction:
    """`wanted`, with the modifiers that another rule has already changed."""
    if current.modifiers == original.modifiers:
        return wanted
    own = {name: value for name, value in wanted.modifiers.items() if original.modifiers.get(name) != value}
    return wanted.changed(modifiers={**current.modifiers, **own})
