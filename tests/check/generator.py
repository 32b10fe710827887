"""Random kernels with loops and with uniform and divergent branches. Few registers, so that they often clash."""

import random
from itertools import count

from acoviz.isa.targets import GFX9, GFX10, GFX11, GFX12, find_target

TARGETS = ["gfx803", "gfx900", "gfx90a", "gfx942", "gfx1010", "gfx1030", "gfx1100", "gfx1201"]
SAVED_MASKS = 40
"""From this SGPR on, a pair for each level of divergent branches."""


class Generator:
    def __init__(self, seed, target, waits):
        self.random = random.Random(seed)
        self.generation = find_target(target).generation
        self.waits = waits
        self.labels = (f".L{number}" for number in count())

    def wait(self):
        number = self.random.choice([0, 0, 0, 1, 2, 3])
        if self.generation >= GFX12:
            return f"s_wait_{self.random.choice(['loadcnt', 'loadcnt', 'dscnt', 'kmcnt'])} {number}"
        return f"s_waitcnt {self.random.choice(['vmcnt', 'lgkmcnt'])}({number})"

    def instruction(self):
        a, b, c = (f"v{self.random.randrange(1, 9)}" for _ in range(3))
        s, t = (f"s{self.random.randrange(8, 12)}" for _ in range(2))
        pair = self.random.randrange(2, 8, 2)
        word, words = ("b32", "b64") if self.generation >= GFX11 else ("dword", "dwordx2")
        read, write = ("load", "store") if self.generation >= GFX11 else ("read", "write")
        offset = "null" if self.generation >= GFX10 else "0"
        menu = {
            f"buffer_load_{word} {a}, v0, s[0:3], {offset} offen": 6,
            f"buffer_load_{words} v[{pair}:{pair + 1}], {a}, s[0:3], {offset} offen": 2,
            f"buffer_store_{word} {a}, v0, s[0:3], {offset} offen": 1,
            f"flat_load_{word} {a}, v[10:11]": self.generation >= GFX9,
            f"ds_{read}_b32 {a}, v0": 3,
            f"ds_{write}_b32 v0, {a}": 1,
            f"s_load_{word} {s}, s[4:5], 0x10": 2,
            f"v_add_f32 {a}, {b}, {c}": 4,
            f"v_mul_f32 v12, {s}, {a}": 2,
            f"v_rcp_f32 {a}, {b}": 1,
            "v_add_f32 v12, v12, v0": 4,
            f"v_readlane_b32 {s}, {a}, 1": 1,
            f"s_xor_b32 {s}, {t}, 1": 1,
            "s_barrier_signal -1" if self.generation >= GFX12 else "s_barrier": 0.5,
            self.wait(): 8 * self.waits,
        }
        return self.random.choices(list(menu), list(menu.values()))[0]

    def statements(self, size, depth):
        while size > 0:
            inner = self.random.randint(2, 12) if depth < 3 and self.random.random() < 0.15 else 0
            shape = self.random.choice([self.loop, self.uniform_branch, self.divergent_branch])
            yield from shape(inner, depth + 1) if inner else [self.instruction()]
            size -= inner + 1

    def loop(self, size, depth):
        top, out = next(self.labels), next(self.labels)
        yield f"{top}:"
        yield from self.statements(size // 2, depth)
        yield from [f"s_cbranch_vccz {out}"] * self.random.randrange(2)
        yield from self.statements(size // 2, depth)
        yield from (f"s_cbranch_scc1 {top}", f"{out}:")

    def uniform_branch(self, size, depth):
        other, end = next(self.labels), next(self.labels)
        yield f"s_cbranch_scc0 {other}"
        yield from self.statements(size // 2, depth)
        yield from (f"s_branch {end}", f"{other}:")
        yield from self.statements(self.random.randrange(size), depth)
        yield f"{end}:"

    def divergent_branch(self, size, depth):
        saved = f"s[{SAVED_MASKS + 2 * depth}:{SAVED_MASKS + 2 * depth + 1}]"
        yield from ("v_cmp_lt_f32 vcc, 0, v12", f"s_and_saveexec_b64 {saved}, vcc")
        yield from self.side(size // 2, depth)
        if self.random.randrange(3):
            yield f"s_{'and_not1' if self.generation >= GFX11 else 'andn2'}_b64 exec, {saved}, exec"
            yield from self.side(size // 2, depth)
        yield f"s_mov_b64 exec, {saved}"

    def side(self, size, depth):
        """As in compilers' code, only a side without branches may run with no lane active."""
        if not self.random.randrange(4):
            return [self.instruction() for _ in range(size)]
        end = next(self.labels)
        return [f"s_cbranch_execz {end}", *self.statements(size, depth), f"{end}:"]


def generate(seed, *, waits, size=45):
    """The text and its target, for wave64. With `waits`, it has some, at random."""
    target = TARGETS[seed % len(TARGETS)]
    body = Generator(seed, target, waits).statements(size, 0)
    lines = [".type k,@function", "k:", *(line if line.endswith(":") else f"\t{line}" for line in body), "\ts_endpgm"]
    return "\n".join([*lines, ".amdhsa_kernel k", ".end_amdhsa_kernel", ""]), target
