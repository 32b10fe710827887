"""What a launch of a Triton function would compile: its constants and options, and what is known of its arguments."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, NamedTuple

from acoviz.compilers.running import CompileError


class Variant(NamedTuple):
    constants: dict[str, Any]
    options: dict[str, Any]
    label: str
    """What tells it from the other configurations."""


def is_of_triton(subject: object, class_name: str) -> bool:
    return any(kind.__name__ == class_name and kind.__module__.startswith("triton.") for kind in type(subject).__mro__)


def variants_of(function: Any, constants: Mapping[str, Any], options: Mapping[str, Any]) -> tuple[Any, list[Variant]]:
    """With the bare function. What the caller gives picks among the configurations, or overrules them."""
    known = _option_names(options)
    configurations: list[dict[str, Any]] = [{}]
    heuristics: dict[str, Any] = {}
    while not is_of_triton(function, "JITFunction"):
        if is_of_triton(function, "Autotuner"):
            configurations = [each.all_kwargs() for each in function.configs]
        elif is_of_triton(function, "Heuristics"):
            heuristics |= function.values
        function = function.fn
    given = {**constants, **options}
    fitting = [each for each in configurations if all(given.get(name, value) == value for name, value in each.items())]
    merged = [each | given for each in fitting or configurations]
    variants: dict[str, Variant] = {}
    for values in merged:
        label = ", ".join(
            f"{name}={value}" for name, value in values.items() if any(e.get(name) != value for e in merged)
        )
        for name in (each for each in heuristics if each not in values):
            values[name] = _heuristic(name, heuristics[name], values)
        own = {name: value for name, value in values.items() if name in function.arg_names or name in constants}
        variants[label] = Variant(own, {name: values[name] for name in values if name in known}, label)
    return function, list(variants.values())


def _option_names(options: Mapping[str, Any]) -> list[str]:
    """Triton ignores a name that it does not know."""
    from triton.backends.amd.compiler import HIPOptions

    known = [field.name for field in fields(HIPOptions)]
    for name in options:
        if name not in known:
            from difflib import get_close_matches

            nearest = get_close_matches(str(name), known, n=1)
            hint = f"Did you mean {nearest[0]}?" if nearest else f"Its options: {', '.join(known)}."
            raise CompileError(f"Triton has no option {name!r}", hint=hint)
    return known


def _heuristic(name: str, rule: Any, values: Mapping[str, Any]) -> Any:
    try:
        return rule(values)
    except KeyError as error:
        message = f"the heuristic for {name} needs {error}, which only a launch has"
        raise CompileError(message, hint=f"Give {name} in constants=.") from None


def specialized(function: Any, signature: Any, constants: Mapping[str, Any]) -> Any:
    """A launch finds out from the values what a type says here: `:16` for a multiple of 16, `:large` beyond 2 GiB."""
    from triton import knobs
    from triton.compiler import ASTSource

    defaults = {each.name: each.default for each in function.params if each.is_constexpr and each.has_default}
    constants = {**defaults, **constants}
    names = [each.name for each in function.params if each.name not in constants and not each.is_constexpr]
    types = [part.strip() for part in signature.split(",")] if isinstance(signature, str) else signature or []
    if not isinstance(types, Mapping) and len(types) == len(names):
        types = dict(zip(names, types, strict=True))
    unset = [each.name for each in function.params if each.is_constexpr and each.name not in constants]
    if unset or constants.keys() - set(function.arg_names):
        wanted = ", ".join(each.name for each in function.params if each.is_constexpr) or "none"
        raise CompileError(f"constants= does not fit {function.__name__}", hint=f"Its constants are: {wanted}.")
    if not isinstance(types, Mapping) or set(types) - set(constants) != set(names):
        hint = f'Give a type for each of {", ".join(names)}, as in signature="*fp16:16, *fp32, i32".'
        raise CompileError(f"signature= does not fit {function.__name__}", hint=hint)
    full: dict[str, str] = {}
    attributes: dict[tuple[int], list[list[object]]] = {}
    for index, name in enumerate(function.arg_names):
        full[name], *marks = ("constexpr" if name in constants else str(types[name])).split(":")
        if unknown := [each for each in marks if not each.isdigit() and each != "large"]:
            raise CompileError(f"the type of {name} ends in :{unknown[0]}", hint="It can end in :16 and :large.")
        own = attributes[index,] = [["tt.divisibility", int(each)] for each in marks if each.isdigit()]
        if full[name].startswith("*") and "large" not in marks and knobs.amd.use_buffer_ops:
            own.append(["tt.pointer_range", 32])
    attributes = {place: own for place, own in attributes.items() if own}
    if is_of_triton(function, "GluonJITFunction"):
        from triton.experimental.gluon._runtime import GluonASTSource

        return GluonASTSource(function, full, constants, attributes)
    return ASTSource(function, full, constants, attributes)
