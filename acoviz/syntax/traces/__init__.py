"""Reads the thread traces that `rocprofv3 --att` records: the table of instructions, and single waves."""

from __future__ import annotations

import re

_JSON_START = re.compile(r'\ufeff?\s*\{\s*"(?:code|header|version)"\s*:', re.IGNORECASE)
CSV_START = re.compile(
    r'\ufeff?\s*+(?P<preamble>"?sep=.{1,2}\s*)?(?=[\w" \t,;]{,200}\bvaddr\b)[\w" \t]*[,;\t]', re.IGNORECASE
)
"""A spreadsheet may save it with other delimiters, a line that names them, and its columns in any order."""
START_LENGTH = 400
"""As many characters of a file tell what it is."""
_OTHER_START = re.compile(r'\s*\{\s*"(?:counter_names|gfxip|duration|wave_filenames|wave)"\s*:')


def is_trace(text: str) -> bool:
    """Whether the text starts like one of a capture's files."""
    return is_table(text) or bool(_OTHER_START.match(text))


def is_table(text: str) -> bool:
    """Whether it starts like `code.json` or the statistics CSV, and not like a capture's other files."""
    return bool(_JSON_START.match(text) or CSV_START.match(text))
