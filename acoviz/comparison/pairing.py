"""Finds each program's other version: by the hash of its source, then by its name, then by likeness."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

from acoviz.ir import Program
from acoviz.ir.waits import is_filler

BY_HASH, BY_NAME, BY_LIKENESS, AS_ONLY_ONES = "source hash", "name", "likeness", "being the only ones"

_ALIKE = 0.55
_TELLING_SIZE = 8
"""In instructions. Shorter programs resemble each other by chance, so they need the same name too."""
_NEIGHBOURS = 100
"""How many programs of the next smaller and larger sizes are tried. Trying all would be quadratic."""
_SKETCH_BITS = 1 << 14
_COUNT_STEPS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256, 512, 1024)


class Identity(NamedTuple):
    """What pairing needs of a program. It is small, so the programs need not be kept."""

    name: str
    """Without the number that a log's second shader of a name gets."""
    source_hash: str
    digest: bytes
    """Equal for programs that would run the same."""
    size: int
    sketch: int
    """A bit for each opcode and each pair of neighbouring opcodes, and more bits for those that come often."""
    path: str = ""
    """Within a folder. Empty unless both sides are folders."""


class Pair(NamedTuple):
    old: int
    new: int
    found_by: str


def identity_of(program: Program) -> Identity:
    names = [each.name for each in program.instructions if not is_filler(each)]
    sketch = 0
    for feature, count in Counter([*names, *map(" ".join, pairwise(names))]).items():
        for step in _COUNT_STEPS[: bisect_left(_COUNT_STEPS, count + 1)]:
            sketch |= 1 << crc32(f"{step} {feature}".encode()) % _SKETCH_BITS
    return Identity(re.sub(r"#\d+$", "", program.name), program.source_hash, _digest(program), len(names), sketch)


def _digest(program: Program) -> bytes:
    """Labels and the numbers of temporaries shift with any change, and are left out."""
    starts, count = {}, 0
    for block in program.blocks:
        starts[block.label] = count
        count += len(block.instructions)
    meaning = [
        (
            each.name,
            each.dual and each.dual[1].name,
            [
                (op.temp if op.reg is None else op.reg, op.bytes, op.byte, op.constant, op.mods and sorted(op.mods))
                for op in (*each.definitions, *each.operands)
            ],
            each.modifiers,
            each.imm,
            [starts.get(label, label) for label in each.targets],
            each.is_gap and each.text,
        )
        for each in program.instructions
    ]
    return blake2b(repr(meaning).encode(), digest_size=16).digest()


def likeness(first: Identity, second: Identity) -> float:
    """From 0 to 1: the share of their bits that the sketches have in common."""
    both = first.sketch.bit_count() + second.sketch.bit_count()
    return 2 * (first.sketch & second.sketch).bit_count() / both if both else 1


def pair_up(old: Sequence[Identity], new: Sequence[Identity]) -> list[Pair]:
    """In the order of `old`."""
    pairing = _Pairing(old, new)
    # One module can hold several stages, and one shader can be compiled for several pipelines.
    pairing.match(BY_HASH, lambda each: each.source_hash and (each.source_hash, each.name, each.path), 0)
    pairing.match(BY_HASH, lambda each: each.source_hash and (each.source_hash, each.name), 0)
    # A name that several share, as a log's "fragment", does not tell which is which.
    shared = {name for side in (old, new) for name, count in Counter(map(_full_name, side)).items() if count > 1}
    pairing.match(BY_NAME, lambda each: _full_name(each) not in shared and _full_name(each), 0)
    pairing.match(BY_LIKENESS, _full_name, _ALIKE)
    if len(old) == len(new) == 1:
        pairing.match(AS_ONLY_ONES, lambda each: True, 0)
    pairing.match(BY_LIKENESS, lambda each: each.size >= _TELLING_SIZE and _kind(each), _ALIKE)
    return sorted(pairing.pairs)


def _full_name(identity: Identity) -> tuple[str, str]:
    return identity.path, identity.name


def _kind(identity: Identity) -> str:
    """A vertex shader is never another version of a fragment shader."""
    stages = "vertex", "fragment", "compute", "geometry", "tess_ctrl", "tess_eval", "task", "mesh"
    return identity.name if identity.name in stages else "named"


class _Pairing:
    def __init__(self, old: Sequence[Identity], new: Sequence[Identity]):
        self.old, self.new = dict(enumerate(old)), dict(enumerate(new))
        """Those that have no partner yet."""
        self.pairs: list[Pair] = []

    def match(self, way: str, key: Callable[[Identity], Hashable], least_likeness: float) -> None:
        """Among programs with the same key, the most alike first. Those with a false key are passed over."""
        for olds, news in self._groups(lambda each: key(each) and (key(each), each.digest)):
            self._take(zip(olds, news, strict=False), way)
        for olds, news in self._groups(key):
            ranked = sorted(self._candidates(olds, news))
            self._take(((old, new) for unlike, _, old, new in ranked if -unlike >= least_likeness), way)

    def _groups(self, key: Callable[[Identity], Hashable]) -> list[tuple[list[int], list[int]]]:
        groups: defaultdict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, unpaired in enumerate((self.old, self.new)):
            for index, identity in unpaired.items():
                groups[key(identity)][side].append(index)
        return [members for name, members in groups.items() if name and all(members)]

    def _candidates(self, olds: list[int], news: list[int]) -> Iterator[tuple[float, int, int, int]]:
        """Sorted, the most alike come first, and among equals the nearest in order."""
        news = sorted(news, key=lambda index: self.new[index].size)
        sizes = [self.new[index].size for index in news]
        for old in olds:
            middle = bisect_left(sizes, self.old[old].size)
            for new in news[max(middle - _NEIGHBOURS, 0) : middle + _NEIGHBOURS]:
                yield -likeness(self.old[old], self.new[new]), abs(old - new), old, new

    def _take(self, offers: Iterable[tuple[int, int]], way: str) -> None:
        for old, new in offers:
            if old in self.old and new in self.new:
                del self.old[old], self.new[new]
                self.pairs.append(Pair(old, new, way))
