"""What is particular to the output of `llvm-objdump`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from acoviz.syntax.text import blank

_LABEL = r"\n(?:[0-9a-fA-F]+ )?<([^\n]+)>:(?=[ \t]*\n)"
_BRANCH_TARGET = r"(?i)s_c?branch\w*[ \t]+(\S+)(?:[^\n<]*<([^\n+]+)>)?"
_ENDED = r"(?i)\s*(?:s_endpgm|s_setpc|s_branch|s_trap|s_code_end|\.\.\.)"
_PARTS = r"(?m)^(?=Disassembly of section |[^\n]*:\s+file format )"
_NO_CODE = (
    r"[^\n]*:\s+file format |Disassembly of section "
    r"\.(?:note|dyn|hash|gnu|rodata|data|bss|comment|symtab|(?:sh)?strtab|rel|debug|eh_frame|got|llvm|AMDGPU)"
)
_DESCRIPTOR_LINE = r"\s*\.(?:end_)?amdhsa_"


def only_code(text: str) -> str:
    """Blanks the tables that options such as `-t` and `-x` add, and the data that `-D` prints as instructions."""
    if "Disassembly of section " not in text:
        return text

    def blanked(part: str) -> str:
        return "\n".join(line if re.match(_DESCRIPTOR_LINE, line) else blank(line) for line in part.split("\n"))

    return "".join(blanked(part) if re.match(_NO_CODE, part) else part for part in re.split(_PARTS, text))


def function_starts(text: str) -> Iterator[tuple[str, int]]:
    """objdump heads functions and labels alike. A label is branched to, or the code before it runs into it."""
    targets = {name for found in re.findall(_BRANCH_TARGET, text) for name in found}
    start = None
    for found in re.finditer(_LABEL, text):
        before = reversed(text[start or 0 : found.start()].split("\n"))
        last = next((line for line in before if line[:1].isspace() and line.split()[:1] not in ([], ["s_nop"])), "")
        is_local = re.fullmatch(r"L\d+", found[1]) or (start is not None and found[1] in targets)
        if not is_local and (start is None or re.match(_ENDED, last)):
            yield found[1], found.start()
        start = found.start()
