"""What can be changed besides the text, and how a scene had it."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from typing import Any, Literal, NamedTuple, TypeAlias, cast

from acoviz.checker.model.queues import CheckWaits
from acoviz.dataflow import Analysis
from acoviz.hazards import Rule
from acoviz.hazards.engine.analysis import HazardAnalysis
from acoviz.hazards.engine.choosing import built_in
from acoviz.hazards.engine.rule import declared_fields
from acoviz.ir import Program
from acoviz.passes.pipeline import Pass, Replacement, built_in_class, late_pipeline, pass_name_of
from acoviz.views.explorer.scene import Scene

Mode: TypeAlias = Literal["run", "check", "strip"]
MODES: dict[Mode, str] = {
    "run": "run the passes",
    "check": "check it as it is",
    "strip": "strip its waits, run the passes",
}


class Settings(NamedTuple):
    target: str
    wave_size: int
    mode: Mode
    without: Sequence[str]
    """The rules, and kinds of finding, that are switched off."""


def _is_check(scene: Scene) -> bool:
    """The trace of `fix` is one too."""
    return any(isinstance(record.analysis, CheckWaits) for record in scene.trace.passes)


def editable_program(scene: Scene) -> Program:
    """For the passes' run on stripped code, that code as it was read, whose lines the listing has."""
    program = scene.trace.program
    return program.finished if program.finished and not program.unfinished and not _is_check(scene) else program


def _hazard_analyses(scene: Scene) -> list[HazardAnalysis]:
    return [record.analysis for record in scene.trace.passes if isinstance(record.analysis, HazardAnalysis)]


def _unbound(rule: Rule) -> Rule:
    """As the user gave it, without what a run added."""
    fresh = copy(rule)
    for name in ("program", "hardware", "wait_states", *declared_fields(type(rule))):
        vars(fresh).pop(name, None)
    return fresh


def own_rules(scene: Scene) -> list[Rule]:
    rules = [rule for analysis in _hazard_analyses(scene) for rule in analysis.rules]
    return [_unbound(rule) for rule in rules if type(rule) is not type(built_in().get(rule.name))]


def rules_that_ran(scene: Scene) -> set[str]:
    return {rule.name for analysis in _hazard_analyses(scene) for rule in analysis.rules}


def settings_of(scene: Scene) -> Settings:
    program = scene.trace.program
    usual = {rule.name for each in _hazard_analyses(scene) for rule in type(each)(each.program, ()).rules}
    mode: Mode = "check" if _is_check(scene) else "run" if editable_program(scene) is program else "strip"
    without = {*(usual - rules_that_ran(scene)), *scene.options.without}
    return Settings(program.target.name, program.wave_size, mode, sorted(without))


def first_settings(scene: Scene) -> Settings:
    """What the editor starts with. ACO would give other code other waits, but a fault is mended where it is."""
    settings, program = settings_of(scene), scene.trace.program
    is_acos = program.target.has.aco and (program.dialect.name == "aco" or program.blocks[0].label == "BB0")
    is_sound = scene.findings is not None and all(finding.severity != "error" for finding in scene.findings)
    return settings._replace(mode="strip") if is_acos and is_sound else settings


def chosen_passes(scene: Scene) -> tuple[Sequence[Pass], Sequence[Replacement]]:
    """The passes and `replace=` of its run. The whole pipeline goes unnamed: it may be another on another target."""
    if _is_check(scene):
        return (), ()
    kinds = [cast(type[Analysis[Any]], type(record.analysis)) for record in scene.trace.passes]
    names = tuple(map(pass_name_of, kinds))
    if names != late_pipeline(scene.trace.program):
        return kinds, ()
    return (), [kind for kind, name in zip(kinds, names, strict=True) if kind is not built_in_class(str(name))]
