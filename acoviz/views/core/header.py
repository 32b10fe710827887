"""What is said above a program: which it is, what it is for, and what had to be assumed."""

from __future__ import annotations

from acoviz.ir import Program
from acoviz.wording import plural, readable_name, shorten

_MOST_NOTES = 5


def program_name(program: Program) -> str:
    return shorten(readable_name(program.name) or program.file or "program", 100)


def describe_settings(program: Program) -> str:
    """`gfx1100 (GFX11) · wave64 · CU mode (assumed) · workgroup size 256`."""
    has = program.target.has
    # A chip with one wave size leaves nothing to assume.
    settings = {"wave_size" if len(has.wave_sizes) > 1 else "": f"wave{program.wave_size}"}
    if has.wgp_mode:
        settings["wgp_mode"] = "WGP mode" if program.wgp_mode else "CU mode"
    settings["workgroup_size"] = f"workgroup size {program.workgroup_size}"
    marked = (text + " (assumed)" * (name in program.assumed) for name, text in settings.items())
    return " · ".join([repr(program.target), *marked])


def describe_size(program: Program) -> str:
    """`assembly · 120 instructions in 4 blocks`."""
    size = f"{plural(len(program.instructions), 'instruction')} in {plural(len(program.blocks), 'block')}"
    compiled = f" · compiled by {shorten(program.compilation.compiler, 80)}" if program.compilation else ""
    return f"{program.stage.description} · {size}{compiled}"


def reader_warnings(program: Program) -> list[str]:
    """What the reader could not be sure of."""
    notes = [f"Note: {shorten(note, 400)}" for note in program.notes[:_MOST_NOTES]]
    if left_out := len(program.notes) - len(notes):
        notes.append(f"… and {plural(left_out, 'more note')} in .notes")
    return notes


def compiler_notes(program: Program) -> list[str]:
    """They come with a compilation that went well, and so must not look like a warning."""
    caveat = program.compilation.caveat if program.compilation else ""
    return [f"Note: {shorten(caveat, 400)}"] if caveat else []


def reader_notes(program: Program) -> list[str]:
    return reader_warnings(program) + compiler_notes(program)
