"""Cuts a program down to a few lines that still show something.

It works on text, and reads each candidate again, so that the lines that it gives can be pasted into a test.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from acoviz.errors import AcovizError
from acoviz.ir import Program, Stage
from acoviz.syntax.aco.reader import TITLES
from acoviz.syntax.loading import parse


class Example(NamedTuple):
    text: str
    settings: Mapping[str, Any]
    """The keywords of `parse`."""

    def read(self) -> Program:
        return parse(self.text, **self.settings)


class _Line(NamedTuple):
    text: str
    label: str = ""
    targets: tuple[str, ...] = ()


def cut_down(program: Program, shows_it: Callable[[Program], bool]) -> Example:
    """No one line can be taken from the result. It has control flow only if that is needed."""
    settings = _settings_of(program)

    def example_of(lines: Sequence[_Line]) -> Example:
        return Example("".join(f"{line.text}\n" for line in lines), settings)

    def is_enough(lines: Sequence[_Line]) -> bool:
        try:
            candidate = example_of(lines).read()
        except AcovizError:
            return False
        try:
            return candidate.stage is program.stage and shows_it(candidate)
        except Exception:  # no compiler makes such code, so a pass need not cope with it
            return False

    for lines in _forms_of(program):
        if is_enough(lines):
            return example_of(_fewest(lines, is_enough))
    raise AcovizError(
        "the difference is gone when the program is read again from its own lines",
        hint="It may depend on what only the file says, or lie after the last instruction.",
    )


def _settings_of(program: Program) -> dict[str, Any]:
    settings = {
        "target": program.target.name,
        "wave_size": program.wave_size,
        "workgroup_size": program.workgroup_size,
        "wgp_mode": program.wgp_mode,
        "shader_stage": program.shader_stage or None,
        "part": sorted(program.part),
        "lds_size": program.lds_size,
    }
    return {keyword: value for keyword, value in settings.items() if value is not None}


def _forms_of(program: Program) -> Iterator[list[_Line]]:
    """As one straight block; with labels and branches; and with all that ACO prints of its blocks."""
    title = [_Line(TITLES[program.stage])] if program.stage in TITLES else []
    title += [_Line(line) for line in program.header.splitlines() if line.startswith("ACO shader stage")]
    code = [[_Line(program.spell(i).text, "", i.targets) for i in block.instructions] for block in program.blocks]
    straight = [line for block in program.flow.order for line in code[block] if not line.targets]
    yield title + straight

    if program.stage is Stage.ASM:
        yield list(_with_plain_labels(program))
        return
    labelled, in_full = list(title), list(title)
    for block, lines in zip(program.blocks, code, strict=True):
        labelled += [_Line(block.label, block.label), *lines]
        in_full += [_Line(block.header.strip(), block.label), *lines]
    yield labelled
    yield in_full


def _with_plain_labels(assembly: Program) -> Iterator[_Line]:
    """A disassembly has distances in place of labels, and those go wrong as lines are taken out."""
    names = {block.label: f".L{index}" for index, block in enumerate(assembly.blocks)}
    for block in assembly.blocks:
        yield _Line(f"{names[block.label]}:", names[block.label])
        for each in block.instructions:
            if not each.targets:
                yield _Line(assembly.spell(each).text)
            elif label := names.get(each.targets[0]):
                yield _Line(f"{each.mnemonic if 'branch' in each.name else 's_branch'} {label}", "", (label,))


def _fewest(lines: list[_Line], is_enough: Callable[[Sequence[_Line]], bool]) -> list[_Line]:
    """Takes out runs of lines that get ever shorter, and then single lines until none can go."""
    length = len(lines) // 2 or 1
    while True:
        start, had = 0, len(lines)
        while start < len(lines):
            fewer = lines[:start] + lines[start + length :]
            labels = {line.label for line in fewer}
            fewer = [line for line in fewer if labels.issuperset(line.targets)]  # a branch goes with its label
            if fewer and is_enough(fewer):
                lines = fewer
            else:
                start += length
        if length == 1 and len(lines) == had:
            return lines
        length = min(length, len(lines)) // 2 or 1
