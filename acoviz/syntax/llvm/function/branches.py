"""Finds where each branch goes: to a label, by an offset in a disassembly, or the long way through `s_setpc_b64`."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Container, Iterable
from functools import cached_property

from acoviz.errors import ReadError
from acoviz.ir import Instruction, Operand
from acoviz.isa.opcodes import local_call, opcode
from acoviz.syntax.llvm.expressions import SYMBOL
from acoviz.syntax.llvm.function.gaps import ENCODED
from acoviz.syntax.llvm.function.lines import Label, Lines
from acoviz.syntax.llvm.function.subroutines import returns_of
from acoviz.syntax.llvm.objdump import branch_destination

ADDRESS = re.compile(r"//\s*([0-9A-Fa-f]{8,16}):")
_WORDS = re.compile(r";((?: [0-9a-fA-F]{8})+)\s*$|; encoding: \[([^]]*)\]")
_OFFSET = re.compile(r"[-+]?(?:0x[0-9a-f]{1,8}|\d{1,10})", re.IGNORECASE)
_LOCAL = re.compile(r"(\d+)([bf])")
_UNKNOWN_SIZE = 1 << 32
"""No offset leads across this many bytes."""
_LONGEST_LONG_BRANCH = 16
_ADDITIONS = ("s_add_u32", "s_addc_u32", "s_add_i32", "s_add_u64")


class Branches:
    """Gives each branch the name of a label in `lines`, adding labels where the text has none."""

    def __init__(self, lines: Lines, functions: Container[str], file: str, *, whole: bool, counted: bool = False):
        """Unless the text is `whole`, a branch may leave it. With `counted`, addresses come from sizes alone."""
        self.lines = lines
        self.functions = functions
        self.file = file
        self.whole = whole
        self.counted = counted
        self.notes: list[str] = []
        self._calls: list[int] = []
        self._labels: dict[str, Label] = {}
        self._numbered: dict[str, list[Label]] = {}
        for label in lines.labels:
            if label.name.isdecimal():
                self._numbered.setdefault(label.name, []).append(label)
                label.name = f"{label.name}@{label.line}"
            if self._labels.setdefault(label.name, label) is not label:
                hint = "Give each function its `.type NAME,@function`, or read them one at a time."
                raise ReadError(f"there are two labels {label.name}", file=file, line=label.line, hint=hint)
        self._name_at = {label.position: label.name for label in lines.labels}

    def resolve(self, position: int) -> None:
        code = self.lines.instructions
        branch = code[position]
        if "call" in branch.opcode.traits:
            if (name := self._subroutine(position)) is not None and position + 1 < len(code):
                code[position] = branch._replace(opcode=local_call(branch.name), targets=(name,))
                self._calls.append(position)
            return
        name = self._direct(position) if branch.targets else self._long(position)
        if name is not None and (name,) != branch.targets:
            code[position] = branch._replace(targets=(name,))

    def link_returns(self) -> None:
        """Once all else is resolved. A subroutine that is not seen to return is left as a call of unknown code."""
        code, positions = self.lines.instructions, {label.name: label.position for label in self.lines.labels}
        found = {call: list(returns_of(code[call], code, positions)) for call in self._calls}
        for call, returns in found.items():
            if not returns:
                code[call] = code[call]._replace(opcode=opcode(code[call].name))
            for position in returns:
                name = self._label_at(call + 1, f"L_after_{code[call].line}_{call}")
                code[position] = code[position]._replace(targets=(*code[position].targets, name))

    def _subroutine(self, position: int) -> str | None:
        call = self.lines.instructions[position]
        if not call.targets:
            return self._long(position)
        written = call.targets[0].strip('"')
        if _OFFSET.fullmatch(written):
            return self._at_offset(position, branch_destination(0, int(written, 16 if "x" in written.lower() else 10)))
        return written if written in self._labels and written not in self.functions else None

    def _label_at(self, position: int, new_name: str) -> str:
        if position not in self._name_at:
            self.lines.labels.append(Label(new_name, self.lines.instructions[position].line, position, ""))
            self._name_at[position] = new_name
        return self._name_at[position]

    def _direct(self, position: int) -> str | None:
        branch = self.lines.instructions[position]
        written = branch.targets[0].strip('"')
        if written in self._labels:
            return written
        name, trouble = None, f"there is no label {written}"
        if local := _LOCAL.fullmatch(written):
            labels = self._numbered.get(local[1], [])
            index = bisect_left(labels, position + 1, key=lambda label: label.position) - (local[2] == "b")
            name = labels[index].name if 0 <= index < len(labels) else None
        elif _OFFSET.fullmatch(written):
            name = self._at_offset(position, branch_destination(0, int(written, 16 if "x" in written.lower() else 10)))
            trouble = f"the text shows no instruction at the offset {written}"
        elif encoded := ENCODED.search(branch.layout.trailer):
            # Of several labels on one address, objdump may head the code with one and branch to another.
            name = self._at_offset(position, branch_destination(0, int(encoded[2].split()[0], 16)))
        if name is None and written not in self.functions:
            if self.whole and not (_OFFSET.fullmatch(written) and (self.counted or self.lines.gaps)):
                hint = "Add the label. To read a part of a function, leave out the lines that declare it."
                raise ReadError(trouble, file=self.file, line=branch.line, text=branch.text, hint=hint)
            self.notes.append(f"line {branch.line}: {trouble}, so the branch is taken to leave the code")
        return name

    def _long(self, position: int) -> str | None:
        """An `s_setpc_b64` of what `s_getpc_b64` gave plus a distance. Any other returns, or calls a function."""
        code = self.lines.instructions
        jump = code[position]
        if jump.name == "s_add_pc_i64":
            return self._relative(position)
        earlier = range(position - 1, max(position - _LONGEST_LONG_BRANCH, -1), -1)
        origin = next(
            (p for p in earlier if code[p].name == "s_getpc_b64" and code[p].writes & jump.operand_reads), None
        )
        if origin is None:
            return None
        # Tensile puts the distance in a register, and may then test its sign and have one jump for each direction.
        has_distance = code[origin + 1].name == "s_add_i32"
        between = code[origin + 1 : origin + 2 if has_distance else position]
        if any(each.opcode.cost == "branch" for each in between):
            return None
        sums = [each for each in between if each.name in _ADDITIONS]
        constants = [operand for each in sums for operand in each.operands if operand.constant]
        if name := self._label_among(constants):
            return name
        parts = [operand.value for each in sums[:1] for operand in each.operands if operand.constant]
        if not parts or None in parts:
            return None
        return self._at_offset(origin, 4 + (sum(filter(None, parts)) + 2**31) % 2**32 - 2**31)

    def _relative(self, position: int) -> str | None:
        """A jump by a number of bytes from the next instruction."""
        jump = self.lines.instructions[position]
        distance, encoded = jump.operands[0].value, ENCODED.search(jump.layout.trailer)
        size = 4 * len(encoded[2].split()) if encoded else _size_shown(jump)
        if distance is None or not size:
            return self._label_among(jump.operands)
        return self._at_offset(position, size + (distance + 2**31) % 2**32 - 2**31)

    def _label_among(self, operands: Iterable[Operand]) -> str | None:
        symbols = (found[0] for operand in operands for found in re.finditer(SYMBOL, operand.constant))
        return next((name for name in symbols if name in self._labels and name not in self.functions), None)

    def _at_offset(self, origin: int, distance: int) -> str | None:
        start = self._addresses[origin]
        position = None if start is None else self._positions.get(start + distance)
        if start is None or position is None:
            return None
        while position and self._addresses[position - 1] is None and position not in self._name_at:
            position -= 1  # over what was inserted after the addresses were printed
        return self._label_at(position, f"L_{start + distance:x}")

    @cached_property
    def _addresses(self) -> list[int | None]:
        """As objdump prints them, or counted from encodings."""
        addresses: list[int | None] = []
        address = size = 0
        if self.counted:
            for position, instruction in enumerate(self.lines.instructions):
                words = " ".join(found[2] for found in ENCODED.finditer(instruction.layout.trailer)).split()
                after_data = position in self.lines.gaps and not self.lines.instructions[position - 1].is_gap
                addresses.append(address := address + _UNKNOWN_SIZE * after_data)
                address += 4 * len(words) or _size_shown(instruction) or _UNKNOWN_SIZE
            return addresses
        for position, instruction in enumerate(self.lines.instructions):
            if shown := ADDRESS.search(instruction.layout.trailer):
                addresses.append(int(shown[1], 16))
                continue
            address += _UNKNOWN_SIZE * (position in self.lines.gaps)
            size = _size_shown(instruction) if instruction.text else size
            addresses.append(address if size else None)
            address += size
        return addresses

    @cached_property
    def _positions(self) -> dict[int | None, int]:
        return {address: position for position, address in enumerate(self._addresses)}


def _size_shown(instruction: Instruction) -> int:
    found = _WORDS.search(instruction.layout.trailer)
    return 0 if not found else 4 * len(found[1].split()) if found[1] else found[2].count(",") + 1
