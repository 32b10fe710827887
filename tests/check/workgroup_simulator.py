"""Generates kernels that share LDS, and runs them work-item by work-item from their text. It uses nothing of acoviz."""

import operator
import random
from collections import defaultdict
from itertools import combinations
from typing import NamedTuple

WAVE = 64
OPERATIONS = {
    "v_add_u32": operator.add,
    "v_xor_b32": operator.xor,
    "v_and_b32": operator.and_,
    "v_lshlrev_b32": lambda amount, value: value << amount,
    "v_mov_b32": lambda value: value,
    "s_mov_b32": lambda value: value,
    "s_add_u32": operator.add,
    "s_xor_b32": operator.xor,
}
VERBS = {"ds_read_b32": "read", "ds_write_b32": "write", "ds_add_u32": "update"}


class Touch(NamedTuple):
    stretch: int
    """How many barriers its wave has passed."""
    word: int
    item: int
    verb: str
    line: int


def _access(pick):
    """v1 is four times the work-item's id, and s8 the start of a buffer that a loop swaps."""
    operation, number = pick.choice([("v_add_u32", 0)] * 4 + [("v_xor_b32", 4), ("v_xor_b32", 256), ("v_add_u32", 4)])
    lines = [f"{operation} v2, {number}, v1", *pick.choice([[], ["v_add_u32 v2, s8, v2"]])]
    offset = f"offset:{2048 * pick.randrange(3)}"
    lines += [pick.choice(["ds_read_b32 v3, v2", "ds_read_b32 v3, v2", "ds_write_b32 v2, v0", "ds_add_u32 v2, v0"])]
    lines[-1] += f" {offset}"
    lines.append("s_waitcnt lgkmcnt(0)")
    if pick.randrange(4):
        return lines
    guard = f"v_cmp_gt_u32 vcc, {pick.choice([1, 64, 65, 100])}, v0", "s_and_saveexec_b64 s[10:11], vcc"
    return [*guard, *lines, "s_mov_b64 exec, s[10:11]"]


def _stretches(pick, count):
    return [line for _ in range(count) for line in (*_access(pick), *pick.choice([[], ["s_barrier"]]))]


def generate_sharing(seed):
    """The lines, and the work-items of a workgroup."""
    pick = random.Random(seed)
    start = "v_lshlrev_b32 v1, 2, v0", "s_mov_b32 s8, 0", "s_mov_b32 s9, 0"
    again = (
        "s_xor_b32 s8, s8, 2048",
        "s_add_u32 s9, s9, 1",
        f"s_cmp_lt_u32 s9, {pick.randint(1, 4)}",
        "s_cbranch_scc1 top",
    )
    lines = [*start, *_stretches(pick, 1), "top:", *_stretches(pick, 3), *again, *_stretches(pick, 1)]
    return lines, pick.choice([64, 128, 192, 256])


def touches_of(lines, item):
    """No branch depends on the work-item, so each can run by itself."""
    values, at, stretch, is_active = {"v0": item}, 0, 0, True
    while at < len(lines):
        name, *words = lines[at].replace(",", "").split() or [""]
        at += 1
        numbers = [int(word) if word.isdigit() else values.get(word) for word in words]
        if name in OPERATIONS and (is_active or name.startswith("s_")):
            values[words[0]] = OPERATIONS[name](*numbers[1:])
        elif name in VERBS and is_active:
            address = numbers[name == "ds_read_b32"] + int(words[-1].removeprefix("offset:"))
            yield Touch(stretch, address // 4, item, VERBS[name], at)
        elif name in ("v_cmp_gt_u32", "s_cmp_lt_u32"):
            values["condition"] = numbers[1] > numbers[2] if name.startswith("v_") else numbers[0] < numbers[1]
        elif name in ("s_and_saveexec_b64", "s_mov_b64"):
            is_active = name == "s_mov_b64" or values["condition"]
        elif name == "s_cbranch_scc1" and values["condition"]:
            at = lines.index(f"{words[0]}:")
        stretch += name == "s_barrier"


def races(lines, items):
    """The pairs of touches that no barrier orders."""
    by_place = defaultdict(list)
    for touch in (each for item in range(items) for each in touches_of(lines, item)):
        by_place[touch.stretch, touch.word].append(touch)
    return [
        (one, other)
        for touches in by_place.values()
        for one, other in combinations(touches, 2)
        if one.item // WAVE != other.item // WAVE and {one.verb, other.verb} not in ({"read"}, {"update"})
    ]
