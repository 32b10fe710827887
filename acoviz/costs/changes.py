"""A change that advice makes to a program: made safe by the checker, and put into words."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence

from acoviz.alignment import stretches
from acoviz.checker.checker import Checker
from acoviz.checker.repair.diffs import unified_diff
from acoviz.checker.repair.patching import patched
from acoviz.checker.reports.novelty import by_identity, new_faults
from acoviz.checker.reports.report import Report
from acoviz.ir import Instruction, Program
from acoviz.wording import listed, name_lines, noun_for

_MOST_ROUNDS = 3
"""One repair can need another, as when a wait is put into a clause."""


def made_safe(changed: Program, original: Report) -> Program | None:
    """With the nops and waits that its new order needs. None if a fault is left that the original lacks.

    `fix` would also repair what the original has, which is no part of the change.
    """
    checker = Checker(without=["needless-wait"])
    for _ in range(_MOST_ROUNDS):
        new = new_faults(original.findings, checker.check(changed, checkpoints=False).findings, by_identity)
        if not new:
            return changed
        if not all(finding.edits for finding in new):
            break
        changed = patched(changed, dict.fromkeys(edit for finding in new for edit in finding.edits))
    return None


def steps_between(before: Program, after: Program, moved: Collection[int] = ()) -> str:
    """All that a person has to do, in the lines of `before`. `moved` has the ids of what changes its place."""
    old = {each.id: each for each in before.instructions}
    steps = [step for block in after.blocks for step in _placings(block.instructions, old, moved)]
    changed = (each for each in after.instructions if each.id in old and each != old[each.id])
    steps += (f"change line {each.line} to `{each.text}`" for each in changed)
    steps += (f"remove line {each.line}" for each in before.instructions if each.id not in after.places)
    return "; ".join(steps)


def _placings(code: Sequence[Instruction], old: Collection[int], moved: Collection[int]) -> Iterator[str]:
    """Each is anchored on a line that stays where it is. A clause's head goes with its first member."""
    run: list[Instruction] = []
    last = None
    for position, each in enumerate(code):
        heads_moved = each.name == "s_clause" and any(e.id in moved for e in code[position + 1 : position + 2])
        if each.id in moved or each.id not in old or heads_moved:
            run.append(each)
            continue
        if run:
            yield f"{_putting(run, old)} directly above line {each.line}"
        run, last = [], each
    if run and last:
        yield f"{_putting(run, old)} directly below line {last.line}"


def _putting(run: Sequence[Instruction], old: Collection[int]) -> str:
    if all(each.id in old for each in run):
        return f"move {noun_for(len(run), 'line')} {listed(str(each.line) for each in run)} to"
    names = listed(f"line {each.line}" if each.id in old else f"`{each.text}`" for each in run)
    return f"put {names}{', in this order,' if len(run) > 1 else ''}"


def in_source(loads: Iterable[Instruction], passed: Iterable[Instruction]) -> str:
    """The same move for the author of compiled code, or nothing if the lines do not show it."""
    if not (sources := sorted({each.source for each in loads if each.source})):
        return ""
    own = sources[0]
    earlier = [each.source for each in passed if each.source and each.source.file == own.file and each.source < own]
    loaded = f"the {noun_for(len(sources), 'load')} at {own.file}, {name_lines(sources)},"
    if earlier := [each for each in earlier if each.line]:
        return f"In the source, move {loaded} above line {min(earlier).line}."
    return f"In the source, {loaded} stands early enough: the compiler has moved it down."


def diff_between(before: Program, after: Program) -> str:
    """With the line numbers of the file that the program was read from."""
    old, new = str(before), str(after)
    pairs = (zip(a, b, strict=True) for (a, b), same in stretches(old.split("\n"), new.split("\n")) if same)
    kept = ((a + 1, b + 1) for each in pairs for a, b in each)
    above = "\n" * max(_first_line(before) - 1, 0)
    shifted = ((a + len(above), b + len(above)) for a, b in kept)
    return unified_diff(before.file or "program", above + old, above + new, shifted, "utf_8").decode()


def _first_line(program: Program) -> int:
    """Of its text, in the file that it was read from."""
    first = program.instructions[0]
    text = str(program)
    return first.line - text.count("\n", 0, text.find(f"{first.layout.indent}{first.text}{first.layout.trailer}"))
