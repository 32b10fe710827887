"""What is told of a change, and the table of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from inspect import cleandoc
from typing import NamedTuple

from acoviz.display import views
from acoviz.errors import AcovizError
from acoviz.history.replays import Replay
from acoviz.ir import Program
from acoviz.passes.pipeline import Pipeline
from acoviz.syntax.loading import parse


class Story(NamedTuple):
    problem: str
    before: str
    after: str
    today: str
    correction: str = ""
    """What Mesa later found wrong with the change."""

    def __str__(self) -> str:
        return "\n".join(f"{part.capitalize()}: {text}" for part, text in self._asdict().items() if text)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Change:
    """`before`, `after` and `today` are pipelines: each takes a program and gives its trace."""

    key: str
    title: str
    date: str
    merge_request: int
    affects: str
    story: Story
    figures: str
    """Mesa's own, from its fossil-db shader set. They are not measured by acoviz."""
    pass_name: str
    """The pass that changed."""
    before: Pipeline
    after: Pipeline
    today: Pipeline
    example_text: str
    example_target: str
    load_shader: Callable[[], Program]

    @property
    def url(self) -> str:
        return f"https://gitlab.freedesktop.org/mesa/mesa/-/merge_requests/{self.merge_request}"

    @cached_property
    def example(self) -> Program:
        """The least code that the change affects."""
        return self.parse(self.example_text)

    @cached_property
    def shader(self) -> Program:
        """Real compiler output that the change affects, with its GLSL in `.source`."""
        return self.load_shader()

    def parse(self, text: str) -> Program:
        """Read a fragment for the example's target, in wave64."""
        return parse(cleandoc(text) + "\n", target=self.example_target, wave_size=64)

    def replay(self, program: Program | str | None = None) -> Replay:
        """Both traces of a program or a fragment, by default of the example."""
        program = self.example if program is None else self.parse(program) if isinstance(program, str) else program
        return Replay.of(self.title, program, self.before, self.after)

    def __repr__(self) -> str:
        return repr(views().change_story(self))

    def _repr_html_(self) -> str:
        return str(views().change_story(self)._repr_html_())


class UnknownChange(AcovizError, KeyError):
    """A KeyError too, as a mapping's must be."""


class Changes(Mapping[str, Change]):
    def __init__(self, *changes: Change):
        self._by_key = {change.key: change for change in changes}

    def __getitem__(self, key: str) -> Change:
        if not isinstance(key, str) or key not in self._by_key:
            raise UnknownChange(f"there is no change {key!r}", hint=f"The changes: {', '.join(self)}.")
        return self._by_key[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_key)

    def __len__(self) -> int:
        return len(self._by_key)

    def _ipython_key_completions_(self) -> list[str]:
        return list(self)

    def __repr__(self) -> str:
        return repr(views().change_list(self))

    def _repr_html_(self) -> str:
        return str(views().change_list(self)._repr_html_())
