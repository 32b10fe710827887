"""What several passes need when they are set up."""

from __future__ import annotations

from acoviz.errors import PassError
from acoviz.ir import Program
from acoviz.isa.generations import first_with


def require_feature(program: Program, feature: str, pass_name: str, instruction: str) -> None:
    if not getattr(program.target.has, feature):
        raise PassError(
            f"{pass_name} cannot run on {program.target!r}: {instruction} came with {first_with(feature)}",
            file=program.file,
            hint="With no pass named, the passes that suit the target are run.",
        )


def overrides(analysis: object, built_in: type, *methods: str) -> bool:
    """Whether a subclass has its own version of one of these, so that no shortcut may assume the built-in one."""
    return any(getattr(type(analysis), name) is not getattr(built_in, name) for name in methods)
