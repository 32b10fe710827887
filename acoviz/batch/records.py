"""Results as plain JSON, and back. Reading builds nothing but containers and the records that the caller names.

The JSON is a list of rows, each a type's name and its fields. A field that is no plain value is `[n]`, the value of an
earlier row, so what many results share is stored once.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass
from typing import Any

from acoviz.isa.opcodes import Opcode, opcode

_PLAIN = str, int, float, bool, type(None)


def dump_records(result: object, types: Iterable[type]) -> str:
    """Raises TypeError for a value of another type."""
    allowed = {tuple, list, frozenset, dict, Opcode, *types}
    rows: list[list[Any]] = []
    numbers: dict[int, int] = {}

    def stored(value: Any) -> Any:
        kind = type(value)
        if kind in _PLAIN:
            return value
        if kind not in allowed:
            raise TypeError(f"a {kind.__name__} cannot be stored")
        if id(value) not in numbers:
            rows.append([kind.__name__, *map(stored, _parts_of(value))])
            numbers[id(value)] = len(rows) - 1
        return [numbers[id(value)]]

    stored(result)
    return json.dumps(rows, separators=(",", ":"))


def _parts_of(value: Any) -> Iterable[Any]:
    if isinstance(value, Opcode):
        return [value.name]
    if isinstance(value, dict):
        return [*value, *value.values()]
    return [getattr(value, field.name) for field in fields(value)] if is_dataclass(value) else list(value)


def load_records(text: str | bytes, types: Iterable[type]) -> Any:
    """Raises ValueError for anything that `dump_records` did not write."""
    builders: dict[str, Callable[[list[Any]], Any]] = {
        "tuple": tuple,
        "list": list,
        "frozenset": frozenset,
        "dict": lambda parts: dict(zip(parts, parts[len(parts) // 2 :], strict=False)),
        "Opcode": lambda parts: opcode(*parts),
        **{kind.__name__: _builder_of(kind) for kind in types},
    }
    values: list[Any] = []
    try:
        for name, *parts in json.loads(text):
            values.append(builders[name]([values[part[0]] if type(part) is list else part for part in parts]))
        return values[-1]
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(error) from None


def _builder_of(kind: type) -> Callable[[list[Any]], Any]:
    if not is_dataclass(kind):
        return lambda parts: kind(*parts)
    names = [field.name for field in fields(kind)]
    return lambda parts: kind(**dict(zip(names, parts, strict=True)))
