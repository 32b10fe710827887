"""Groups of findings in a bounded space: the most urgent in full, the next in a line each, and the rest counted."""

from __future__ import annotations

from collections import Counter as Tally
from collections.abc import Callable, Sequence

from acoviz.checker.reports.groups import Group
from acoviz.wording import plural, shorten

_LINES_FOR_GROUPS = 135
"""With the heading and the summary, a report then fits in 150."""
_LINES_IN_FULL = 110
_NOTES_IN_FULL = 3
_LINES_OF_A_SHORT_NOTE = 15
_RULES_COUNTED = 8


def group_line(group: Group) -> str:
    """`28 times v_mfma_f32 after ds_read_b128, may fail at once [read-after-load]`."""
    example = group.example
    causes = example.causes[-1:] if group.kind == "needless-wait" else example.causes
    after = " after " * bool(causes) + ", ".join(dict.fromkeys(cause.mnemonic for cause in causes))
    times = f"{len(group.findings):,} times " * (len(group.findings) > 1)
    fails = f", may fail {example.exposure.fails}" if example.exposure else ""
    gains = f", gains up to {plural(example.gain, 'instruction')}" * bool(example.gain)
    return f"{times}{shorten(example.instruction.mnemonic + after, 120)}{fails}{gains} [{group.rule}]"


def fit_groups(
    groups: Sequence[Group], in_full: Callable[[int], list[str]], in_brief: Callable[[int], str]
) -> list[str]:
    """At most `_LINES_FOR_GROUPS` lines. `in_full` and `in_brief` give the forms of the group at an index."""
    blocks = _blocks(groups, in_full)
    others = [index for index in range(len(groups)) if index not in blocks]
    room = _LINES_FOR_GROUPS - sum(len(block) + 2 for block in blocks.values()) - 1
    lines: list[str] = []
    for index in sorted([*blocks, *others[:room]]):
        gap = [""] * bool(lines and lines[-1])
        lines += [*gap, *blocks[index], ""] if index in blocks else [in_brief(index)]
    return [*lines, *count_left_out([groups[index] for index in others[room:]])]


def _blocks(groups: Sequence[Group], in_full: Callable[[int], list[str]]) -> dict[int, list[str]]:
    """The groups that are shown in full, by their index. Each rule gets its turn before one gets a second."""
    faults = [index for index, group in enumerate(groups) if group.severity != "note"]
    notes = range(len(faults), len(groups))[:_NOTES_IN_FULL]
    firsts = {(groups[index].severity, groups[index].rule): index for index in reversed(faults)}
    blocks: dict[int, list[str]] = {}
    room = _LINES_IN_FULL
    for index in dict.fromkeys([*sorted(firsts.values()), *faults, *notes]):
        block = in_full(index)
        room -= len(block) + 2
        if room < 0 or (faults and index in notes and len(block) > _LINES_OF_A_SHORT_NOTE):
            break  # a long note would push the faults off the screen
        blocks[index] = block
    return blocks


def count_left_out(groups: Sequence[Group]) -> list[str]:
    """One line, or none."""
    tally: Tally[tuple[str, str]] = Tally()
    for group in groups:
        tally[group.severity, group.rule] += len(group.findings)
    counts = [f"{plural(count, severity)} of {rule}" for (severity, rule), count in tally.items()]
    listed = ", ".join(counts[:_RULES_COUNTED] + ["..."] * (len(counts) > _RULES_COUNTED))
    return [f"... and {plural(len(groups), 'more group')}: {listed}"] * bool(groups)
