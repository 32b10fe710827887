"""What the editor is given, and the answers to what it asks."""

from __future__ import annotations

from hashlib import sha256

from acoviz.compilers import source_of
from acoviz.errors import AcovizError
from acoviz.ir import Stage
from acoviz.isa.targets import TARGETS
from acoviz.views.explorer.encoding import Data, as_differences
from acoviz.views.explorer.panes.costs import describe_change
from acoviz.views.explorer.panes.meanings import title_of
from acoviz.views.explorer.scene import Scene
from acoviz.views.explorer.shader import Shader
from acoviz.views.explorer.what_if.program_text import ProgramText
from acoviz.views.explorer.what_if.rerun import rerun
from acoviz.views.explorer.what_if.settings import (
    MODES,
    Settings,
    editable_program,
    first_settings,
    own_rules,
    rules_that_ran,
    settings_of,
)
from acoviz.wording import plural

_SETTINGS = {"target": "target", "wave_size": "wave size", "without": "choice of rules"}


def _counted_from(first: int, text: str) -> list[int]:
    return as_differences(range(first, first + text.count("\n") + 1))


def editor_contents(shader: Shader) -> Data:
    """The fields as they were last run, and the choices for each. `texts` has the code, and any source code."""
    original, current = shader.originals[-1], shader.scenes[-1]
    program = editable_program(current)
    code = ProgramText(program)
    texts = {"code": {"text": code.text, "numbers": as_differences(code.line_numbers())}}
    if source := source_of(editable_program(original)):
        texts["source"] = {"text": source, "numbers": _counted_from(1, source)}
    fields = first_settings(current)._asdict() | {"editing": "source" if source else "code"} | shader.edit
    if text := fields.pop("text", None):
        texts[fields["editing"]] = {"text": text, "numbers": _counted_from(_first_line(shader, fields), text)}
    modes = list(MODES) if program.stage in (Stage.HW, Stage.ASM) else ["run"]
    return {
        "fields": fields | {"texts": texts, "wasRun": bool(shader.edit)},
        "original": sha256(str(editable_program(original)).encode(errors="replace")).hexdigest(),
        "targets": [(target.name, " ".join([repr(target), *target.chips[:1]])) for target in TARGETS],
        "modes": [(mode, words) for mode, words in MODES.items() if mode in modes],
        "rules": sorted({*rules_that_ran(current), *fields["without"], *(rule.name for rule in own_rules(original))}),
    }


def _first_line(shader: Shader, edit: Data) -> int:
    return 1 if edit["editing"] == "source" else ProgramText(editable_program(shader.originals[-1])).first_line


def _outcome(scene: Scene) -> str:
    verdict = scene.verdict()
    return verdict["text"] if verdict else plural(len(scene.trace.inserted), "inserted instruction")


def _differences(shader: Shader, settings: Settings, *, is_retyped: bool) -> str:
    """Rows are compared pass by pass, so the results can differ where no row is marked."""
    if shader.has_differences:
        return "Rows that differ are marked ≠."
    before, after = (
        {record.name for record in scene.trace.passes if record.result.instructions != record.program.instructions}
        for scene in shader.scenes
    )
    if lonely := sorted(map(title_of, before ^ after)):
        return f"They differ in {' and '.join(lonely)}, which acts on only one of them."
    original = settings_of(shader.scenes[0])
    if changed := [words for name, words in _SETTINGS.items() if getattr(original, name) != getattr(settings, name)]:
        return f"The code is the same: only the {' and the '.join(changed)} changed."
    if is_retyped and settings.mode == "strip":
        return f"No row differs once the waits are stripped. To try waits of your own, choose “{MODES['check']}”."
    return "No row differs."


def _refusal(error: AcovizError, row: int | None = None) -> Data:
    """`row` is the line at fault among the editor's, from 0."""
    message = " ".join(filter(None, [error.message + "." * (not error.message.endswith((".", "?"))), error.hint]))
    return {"error": {"row": row, "message": message}}


def apply_edit(shader: Shader, edit: Data) -> Data:
    """`edit` has the editor's settings, its `text`, and which it is `editing`. After an error nothing has changed."""
    settings = Settings(*(edit[name] for name in Settings._fields))._replace(without=sorted(edit["without"]))
    try:
        before, after = rerun(shader.originals[-1], edit["text"], settings, is_source=edit["editing"] == "source")
    except AcovizError as error:
        return _refusal(error, error.line - _first_line(shader, edit) if error.line else None)
    shader.show_edited((before, after), {"editing": edit["editing"], "text": edit["text"], **settings._asdict()})
    is_retyped = edit["editing"] == "code" and edit["text"] != ProgramText(editable_program(shader.originals[-1])).text
    sentences = [
        f"Edited: {_outcome(after)}. Original: {_outcome(before)}.",
        describe_change(before.finished_code, after.finished_code),
        _differences(shader, settings, is_retyped=is_retyped),
    ]
    return {"summary": " ".join(filter(None, sentences))}


def apply_finding(shader: Shader, side: int, number: int) -> Data:
    """Makes the edits that a finding asks for, and checks the code again."""
    scene = shader.scenes[side]
    finding = (scene.findings or ())[number]
    try:
        text = ProgramText(scene.trace.program).with_edits(finding.edits)
    except AcovizError as error:
        return _refusal(error)
    answer = apply_edit(shader, settings_of(scene)._asdict() | {"editing": "code", "text": text})
    advice = finding.advice.replace("`", "")
    return answer if "error" in answer else {"summary": f"Applied: {advice}. {answer['summary']}"}


def revert(shader: Shader) -> Data:
    shader.show_edited((), {})
    return {"summary": "Back to the original."}
