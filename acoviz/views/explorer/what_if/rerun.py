"""Runs an edited program, and the original in the same way to set it against."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import acoviz
from acoviz.errors import AcovizError
from acoviz.hazards.engine.choosing import built_in
from acoviz.ir import Instruction, Program
from acoviz.ir.waits import is_filler
from acoviz.passes.pipeline import pass_name_of
from acoviz.views.explorer.labels import with_labels
from acoviz.views.explorer.matching import unchanged
from acoviz.views.explorer.scene import Scene, checked_scene
from acoviz.views.explorer.what_if.program_text import ProgramText
from acoviz.views.explorer.what_if.settings import Settings, chosen_passes, editable_program, own_rules, settings_of


def _needless_waits(program: Program) -> set[int]:
    notes = [finding for finding in acoviz.check(program).findings if finding.kind == "needless-wait"]
    return {note.instruction.id for note in notes if [edit.action for edit in note.edits] == ["remove"]}


def _stripped_like(original: Program, bare: Program, edited: Program) -> Program:
    """The edited program without the waits that `strip` took out of the original to make `bare`.

    `strip` itself keeps whatever the passes do not put back, and so would keep each wait that the edit made needless.
    Of the waits that it kept in the original, such as an older compiler's, those go that the check now finds needless.
    """
    kept = {instruction.id: instruction for instruction in bare.instructions}
    fates: dict[int, Instruction | None] = {}
    has_kept_waits = any(each.opcode.is_counter_wait for each in bare.instructions)
    needless = _needless_waits(edited) if has_kept_waits else set()
    were_needless = _needless_waits(original) if needless else set()
    for old, new in unchanged(with_labels(original), edited):
        if old.id not in kept or (new.id in needless and old.id not in were_needless):
            fates[new.id] = None
        elif (modifiers := kept[old.id].modifiers) != old.modifiers:
            fates[new.id] = edited.spell(new.changed(modifiers=modifiers))
        else:
            fates[new.id] = new
    code = [[left for each in block.instructions if (left := fates.get(each.id, each))] for block in edited.blocks]
    program = replace(edited.with_code(code), finished=edited)
    has_new_waits = any(is_filler(each) for each in edited.instructions if each.id not in fates)
    return acoviz.strip(program) if has_new_waits else program


def _scene(original: Scene, program: Program, settings: Settings, label: str) -> Scene:
    if not program.instructions:
        raise AcovizError("nothing is left of this text once its waits are stripped")
    (passes, replacements), own = chosen_passes(original), own_rules(original)
    rules: dict[str, Any] = {"rules": [rule for rule in own if rule.name not in settings.without]}
    without = [name for name in settings.without if name not in {rule.name for rule in own} - built_in().keys()]
    if settings.mode == "check":
        return checked_scene(acoviz.check(program, **rules, without=without, strict=original.options.strict), label)
    rules["without"] = [name for name in without if name in built_in()]
    if passes and "insert_NOPs" not in map(pass_name_of, passes):
        rules = {}
    return Scene(acoviz.run(program, *passes, replace=replacements, **rules), label=label)


def _baseline(original: Scene, settings: Settings) -> Scene:
    """Rows can only be compared between two runs of one kind, so the original is run in the edit's mode."""
    own = settings_of(original)
    if own.mode == settings.mode and (own.mode == "check") == (original.findings is not None):
        return original
    program = editable_program(original)
    if settings.mode == "strip":
        program = acoviz.strip(replace(program, unfinished=None))  # the text, as for the edited program
    return _scene(original, program, own._replace(mode=settings.mode), "original")


def rerun(original: Scene, text: str, settings: Settings, *, is_source: bool) -> tuple[Scene, Scene]:
    """The scenes to compare. `text` is the program, or the source code that it is compiled from."""
    unedited = editable_program(original)
    if is_source:
        from acoviz.compilers import recompile

        program = recompile(unedited, text, settings.target)
    else:
        program = ProgramText(unedited).read(text, settings.target, settings.wave_size)
    before = _baseline(original, settings)
    if settings.mode == "strip":
        program = acoviz.strip(program) if is_source else _stripped_like(unedited, before.trace.program, program)
    return before, _scene(original, program, settings, "edited")
