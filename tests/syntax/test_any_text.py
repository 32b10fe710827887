"""Any text gives a program or an AcovizError."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.syntax.fuzz import TARGETS, read_anything, seeds

SEEDS = [re.findall(r"\w+|\W", text) for text in seeds()]
WORDS = sorted({word for seed in SEEDS for word in seed})
FOUND_BY_FUZZING = [
    "\t v1: %1:v[0] = v_mov_b32 0\t\n\ts_endpgm\n",
    "s_buffer_lgad_dwordx2 s[0:1], t, off, s[0:4], s0\n",
]
EDITS = st.lists(
    st.tuples(st.integers(0, 999), st.integers(0, 3), st.sampled_from(WORDS) | st.text(max_size=2)), max_size=3
)


@settings(max_examples=600, derandomize=True, deadline=None)
@given(st.sampled_from(SEEDS[:8]) | st.sampled_from(SEEDS), EDITS, st.sampled_from(TARGETS))
def test_damaged_programs(seed, edits, target):
    words = list(seed)
    for place, length, word in edits:
        start = place % len(words)
        words[start : start + length] = [word]
    read_anything("".join(words), target)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.sampled_from(["", "v_mov_b32 ", "s_waitcnt ", "v1: %1 = "]), st.text())
def test_any_characters(start, text):
    read_anything(start + text, "gfx1100")


@pytest.mark.parametrize("text", FOUND_BY_FUZZING)
def test_what_fuzzing_found(text):
    read_anything(text, "gfx1100")
