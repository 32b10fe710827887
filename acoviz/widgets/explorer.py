"""The widget: the cursor and the selection as traits, and the kernel's side of the front end's requests."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any

import traitlets
from anywidget import AnyWidget
from IPython.display import display

from acoviz.batch import write_atomically
from acoviz.dataflow import Step, Trace
from acoviz.errors import AcovizError
from acoviz.ir import Instruction
from acoviz.views.explorer.breakpoints import check_breakpoint, moved, next_stop, registers_named
from acoviz.views.explorer.chunks import Chunks
from acoviz.views.explorer.origin import deciding_step, scheduling_of
from acoviz.views.explorer.position import Position, first_position
from acoviz.views.explorer.scene import Scene
from acoviz.views.explorer.shader import Shader, line_of
from acoviz.views.explorer.static_view import static_view
from acoviz.views.explorer.what_if import editor
from acoviz.widgets import assets
from acoviz.widgets.page import render_page
from acoviz.wording import shorten

_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
_SHARED = {"sync": True, "echo_update": False}
"""The echo of one move could arrive after the next, and undo it."""


class _Selection(traitlets.TraitType[int | None, int | Instruction | None]):
    """An instruction's id. Equal instructions are not the same one, so the trait cannot hold them itself."""

    default_value, allow_none, info_text = None, True, "an instruction, or its id"

    def validate(self, obj: Any, value: Any) -> int:
        if isinstance(value, Instruction | int):
            return value.id if isinstance(value, Instruction) else value
        raise self.error(obj, value)


class Explorer(AnyWidget):
    """What `acoviz.explore` returns. Its traits can be read, set, observed and linked."""

    _esm = assets.script('export default lazyWidget(SOURCES, "hosts/notebook.js");')
    _css = assets.style_sheet()

    step = traitlets.Int(help="The cursor, as an index into `trace.steps`.").tag(**_SHARED)
    selection = _Selection(help="The id of the selected instruction. It can be set to an instruction.").tag(**_SHARED)
    register = traitlets.Unicode(help='The register that is followed, such as "v1".').tag(**_SHARED)
    shader = traitlets.Int(help="Which of several programs is shown.").tag(**_SHARED)
    side = traitlets.Int(help="Which trace of a pair is shown: 0 for before, 1 for after.").tag(**_SHARED)
    breakpoints = traitlets.List(traitlets.Dict(), help="Set it to [] to remove them all.").tag(**_SHARED)
    _seed = traitlets.Dict().tag(sync=True)
    _opens_picker = traitlets.Bool(help="Whether no program has been chosen yet.").tag(**_SHARED)
    _drafts = traitlets.Dict(help="By shader, what the editor holds. Here it outlasts a reload.").tag(**_SHARED)
    _static_class = traitlets.Unicode(help="The class of the static view that a live widget hides.").tag(sync=True)
    _is_open = False

    def __init__(self, shaders: Sequence[Shader], *, line: int | None = None, step: int | None = None):
        self._chunks = Chunks(shaders)
        self._shown = position = first_position(shaders, line, step)
        self._edits = 0
        opens_picker = len(shaders) > 1 and line is None and step is None
        seed = self._chunks.first_screen(*position[:3])
        super().__init__(**position._asdict(), _seed=seed, _opens_picker=opens_picker)
        self._static_class = f"av-static-{self.model_id}"
        self._is_open = True
        self.on_msg(self._answer)
        self.observe(self._keep_consistent, ["shader", "side", "step", "selection"])

    @property
    def _scene(self) -> Scene:
        scenes = self._chunks.shaders[self.shader].scenes
        return scenes[min(self.side, len(scenes) - 1)]

    @property
    def trace(self) -> Trace:
        """The one that is shown. After a what-if, that of the edited program."""
        return self._scene.trace

    @property
    def current(self) -> Step:
        return self.trace.steps[self.step]

    @property
    def selected(self) -> Instruction | None:
        return None if self.selection is None else self._scene.instructions[self.selection]

    def break_at(self, line: int | None = None, *, register: str | None = None, rule: str | None = None) -> None:
        """Stop at a line, at each instruction that reads or writes a register, or wherever a rule acts."""
        given = {"line": line, "register": register, "rule": rule}
        points = [{kind: value} for kind, value in given.items() if value is not None]
        if not points:
            raise AcovizError("break_at needs line=, register= or rule=")
        if line is not None:
            self.trace.at_line(line)
        if rule is not None and rule not in (rules := self._scene.rules):
            raise AcovizError(f"no rule {rule!r} acts in this trace", hint=f"These do: {', '.join(rules) or 'none'}.")
        self.breakpoints = [*self.breakpoints, *(point for point in points if point not in self.breakpoints)]

    def break_when(self, predicate: Callable[[Step], object], name: str = "") -> None:
        """Stop at each step for which `predicate(step)` is true. `name` is what the screen calls it."""
        if not callable(predicate):
            raise AcovizError(f"break_when takes a function of a step, not {type(predicate).__name__}")
        number = len(self._chunks.predicates)
        self._chunks.predicates.append(predicate)
        own_name = getattr(predicate, "__name__", "")
        label = name or (own_name if own_name.isidentifier() else f"predicate {number + 1}")
        self.breakpoints = [*self.breakpoints, {"predicate": shorten(label, 40), "number": number}]

    def resume(self) -> Step | None:
        """Go on to the next breakpoint. With none ahead, stay and return None."""
        return self._run_to_breakpoint(1)

    def reverse(self) -> Step | None:
        """Go back to the last breakpoint. With none behind, stay and return None."""
        return self._run_to_breakpoint(-1)

    def _run_to_breakpoint(self, direction: int) -> Step | None:
        stop = next_stop(self._chunks, self.shader, self.side, self.breakpoints, self.step, direction)
        if stop is None:
            return None
        self.step = stop
        return self.current

    def save(self, path: str | PathLike[str], *, complete: bool = False) -> None:
        """Write one self-contained page that opens where the explorer now is.

        In a large program it leaves out why an instruction needs no wait, unless it is to be `complete`.
        """
        traits = {name: getattr(self, name) for name in ("register", "breakpoints", "_opens_picker")}
        write_atomically(path, render_page(self._chunks, self._position, traits, complete=complete))

    def __repr__(self) -> str:
        return repr(static_view(self._scene, self.step))

    def _repr_mimebundle_(self, **options: Any) -> Any:
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        static = static_view(self._scene, self.step)
        return data | {"text/plain": repr(static), "text/html": static._repr_html_()}, metadata

    def _ipython_display_(self) -> None:
        """Two outputs, since JupyterLab shows only an error for one whose widget is gone with its kernel."""
        data, metadata = self._repr_mimebundle_()
        display({_WIDGET_VIEW: data.pop(_WIDGET_VIEW)}, metadata=metadata, raw=True)  # type: ignore[no-untyped-call]
        html = assets.template("static_view.html").render(name=self._static_class, view=data["text/html"])
        display(data | {"text/html": html}, raw=True)  # type: ignore[no-untyped-call]

    @property
    def _position(self) -> Position:
        return Position(self.shader, self.side, self.step, self.selection)

    def _go_to(self, position: Position) -> None:
        self._shown = position
        with self.hold_sync(), self.hold_trait_notifications():
            self.shader, self.side, self.step, self.selection = position

    @traitlets.validate("shader", "side", "step", "selection", "register", "breakpoints")
    def _validate(self, proposal: Any) -> Any:
        name, value = proposal.trait.name, proposal.value
        if name == "step":
            # A linked slider, or another explorer, may have a longer range.
            value = min(value, len(self.trace.steps) - 1) if value >= 0 else self._scene.checked_step(value)
        if name == "selection" and value is not None and value not in self._scene.instructions:
            raise AcovizError(
                f"this trace has no instruction with id {value}", hint="Get one from trace.at_line(line)."
            )
        if name == "register" and value:
            registers_named(value, self.trace.program.target)
        for point in value if name == "breakpoints" else ():
            target = None if point in self.breakpoints else self.trace.program.target  # a what-if may have changed it
            check_breakpoint(point, len(self._chunks.predicates), target)
        if name in ("shader", "side"):
            choices = self._chunks.shaders if name == "shader" else self._chunks.shaders[self.shader].scenes
            if not 0 <= value < len(choices):
                raise AcovizError(f"there is no {name} {value}", hint=f"They go from 0 to {len(choices) - 1}.")
        if self._is_open and name in Position._fields:
            self._opens_picker = False  # here, since choosing the shader that is already shown notifies nobody
        return value

    def _keep_consistent(self, _: Any) -> None:
        """When Python sets one trait alone, the others follow: a selection is always at the cursor."""
        was, now = self._shown, self._position
        scene, shader = self._scene, self._chunks.shaders[now.shader]
        has_moved = (now.step, now.selection) != (was.step, was.selection)
        if now.shader == was.shader and now.side != was.side:
            self.breakpoints = moved(self.breakpoints, shader.scenes[was.side].trace.program, scene.trace.program)
        if now.shader != was.shader and not has_moved:
            now = Position(now.shader, len(shader.scenes) - 1, *shader.opening())
        elif now.side != was.side and not has_moved:
            now = Position(now.shader, now.side, shader.step_across(was.side, was.step))
        elif now != was and (selected := self.selected) and not scene.is_at(now.step, selected):
            if now.selection == was.selection:
                now = now._replace(selection=None)
            elif (step := scene.step_of(selected, near=now.step)) is not None:
                now = now._replace(step=step)
        self._shown = now
        if now != self._position:
            self._go_to(now)

    def _answer(self, _: Any, request: dict[str, Any], __: Any) -> None:
        answer = {"ticket": request["ticket"]}
        buffers: list[bytes] = []
        try:
            if "keys" in request:
                buffers += (self._chunks.json(key).encode() for key in request["keys"])
            elif "origin" in request:
                answer |= self._go_to_scheduler(request["origin"])
            else:
                answer |= self._what_if(request)
        except Exception as error:
            # The front end waits for an answer. The traceback goes to JupyterLab's log.
            answer["error"] = {"row": None, "message": f"acoviz failed with {error!r}"}
            raise
        finally:
            self.send(answer, buffers)

    def _what_if(self, request: dict[str, Any]) -> dict[str, Any]:
        """It has the editor's fields as `edit` (None to go back), or the number of a finding to `apply`."""
        shader, step, program = self._chunks.shaders[self.shader], self.current, self.trace.program
        if "apply" in request:
            outcome = editor.apply_finding(shader, self.side, request["apply"])
        else:
            outcome = editor.apply_edit(shader, request["edit"]) if request["edit"] else editor.revert(shader)
        if "error" not in outcome:
            at = shader.step_at_difference(step.pass_name, line_of(step))
            position = Position(self.shader, len(shader.scenes) - 1, at)
            with self.hold_sync():
                self._start_again_at(position)
                self.breakpoints = moved(self.breakpoints, program, self.trace.program)
        return outcome

    def _go_to_scheduler(self, instruction_id: int) -> dict[str, Any]:
        shaders, instruction = self._chunks.shaders, self._scene.instructions[instruction_id]
        try:
            number, load = scheduling_of(shaders, self.shader, self._scene, instruction)
        except AcovizError as error:
            return {"error": {"row": None, "message": error.message}}
        step = deciding_step(shaders[number].scenes[-1], load)
        with self.hold_sync():
            self._start_again_at(Position(number, len(shaders[number].scenes) - 1, step, load.id))
        return {}

    def _start_again_at(self, position: Position) -> None:
        """A new seed makes the front end forget its chunks, so it must differ from the last one."""
        self._edits += 1
        self._go_to(position)
        self._seed = self._chunks.first_screen(*position[:3]) | {"edits": json.dumps([self._edits])}
