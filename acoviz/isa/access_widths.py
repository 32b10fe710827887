"""How much a memory instruction moves for each lane, as its name says."""

from __future__ import annotations

import re
from functools import cache

from acoviz.isa.opcodes import Opcode

_WIDTH = re.compile(r"_(?:dwordx(?P<dwords>\d+)|[biuf](?P<bits>\d+))")


@cache
def access_bytes(code: Opcode) -> int:
    """At each of its addresses, of which the trait `two_offsets` gives it two. A dword where the name has no width."""
    found = _WIDTH.search(code.name)
    if not found:
        return 4
    return 4 * int(found["dwords"]) if found["dwords"] else int(found["bits"]) // 8
