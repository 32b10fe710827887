"""`%load_ext acoviz` gives the cell magics `%%aco` and `%%aco_check`."""

from __future__ import annotations

from typing import Any

from acoviz.check import check
from acoviz.errors import AcovizError
from acoviz.ir import Program
from acoviz.passes.pipeline import PASSES, run
from acoviz.syntax.loading import parse

_SETTINGS: dict[str, dict[str, Any]] = {
    "wave32": {"wave_size": 32},
    "wave64": {"wave_size": 64},
    "wgp": {"wgp_mode": True},
    "cu": {"wgp_mode": False},
}


def _read(words: list[str], cell: str) -> Program:
    """Line numbers count the magic's own line, so that they are the editor's."""
    settings = {name: value for word in words for name, value in _SETTINGS.get(word.lower(), {}).items()}
    targets = [word for word in words if word.lower() not in _SETTINGS]
    if len(targets) > 1:
        hint = f"Give one target, any of {', '.join(_SETTINGS)}, and to %%aco any of {', '.join(PASSES)}."
        raise AcovizError(f"cannot read {' '.join(targets)!r}", hint=hint)
    return parse(f"\n{cell}", target=targets[0] if targets else None, **settings)


def aco(line: str, cell: str) -> object:
    """`%%aco TARGET [wave32|wave64] [wgp|cu] [PASS...]` runs the late passes on the cell, and gives the trace."""
    words = line.split()
    return run(_read([word for word in words if word not in PASSES], cell), *(word for word in words if word in PASSES))


def aco_check(line: str, cell: str) -> object:
    """`%%aco_check [TARGET] [wave32|wave64] [wgp|cu]` checks the cell, and gives the report."""
    return check(_read(line.split(), cell))


def load_ipython_extension(shell: Any) -> None:
    for magic in (aco, aco_check):
        shell.register_magic_function(magic, "cell")
