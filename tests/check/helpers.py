"""Short ways to write programs, and to apply findings as a user would."""

import os
from collections import defaultdict

import pytest

import acoviz
from acoviz.syntax.tools import find_tool

LOAD = "global_load_dword v1, v[8:9], off"
LOAD_2 = "global_load_dword v2, v[8:9], off"
USE = "v_mov_b32 v5, v1"
USE_2 = "v_mov_b32 v6, v2"
IDLE = "v_mov_b32 v7, 0"

needs_llvm = pytest.mark.skipif(not find_tool("llvm-mc") and not os.environ.get("CI"), reason="needs llvm-mc on PATH")


def text_of(*lines):
    return "".join(f"{line}\n" for line in lines)


def fragment(*lines, target="gfx90a", **settings):
    return acoviz.parse(text_of(*lines), target, **settings)


def kernel_text(first, *others):
    """The lines keep their numbers."""
    return text_of(f"k: {first}", *others, "s_endpgm", ".type k,@function", ".amdhsa_kernel k", ".end_amdhsa_kernel")


def kernel(*lines, target="gfx90a", **settings):
    return acoviz.parse(kernel_text(*lines), target, **settings)


def faults(program, **options):
    return [finding for finding in acoviz.check(program, **options).findings if finding.severity != "note"]


def brief(findings):
    return [(finding.line, finding.severity, finding.rule) for finding in findings]


def edited(text, findings):
    """The text with the findings' edits made by their line numbers alone."""
    lines, inserted = dict(enumerate(text.split("\n"), 1)), defaultdict(list)
    for edit in (edit for finding in findings for edit in finding.edits):
        if edit.action == "insert":
            inserted[edit.line].append(edit.text)
        else:
            lines[edit.line] = edit.text
    return "\n".join(each for number, line in lines.items() for each in (*inserted[number], line))
