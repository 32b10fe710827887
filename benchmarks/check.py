"""The checker's CPU time as a multiple of a regex split of the same text, and its growth with the input."""

from collections.abc import Callable

import acoviz
from benchmarks.common import REFERENCE, cpu_seconds, large_cases, parse_case, regex_split_seconds

KERNEL = REFERENCE / "llvm" / "asm" / "matmul.gfx950.256x256x128s2.amdgcn"
SMALL, LARGE = 300, 3000


def load(number: int, registers: int = 200) -> str:
    return f"global_load_dword v{2 + number % registers}, v[0:1], off\n"


def use(number: int, registers: int = 200) -> str:
    return f"v_add_f32 v255, v255, v{2 + number % registers}\n"


def branches(size: int) -> str:
    """A load stays in flight across all of them."""
    each = "s_and_saveexec_b64 s[0:1], vcc\ns_cbranch_execz .L{0}\nv_mov_b32 v9, 0\n.L{0}:\ns_mov_b64 exec, s[0:1]\n"
    return load(0) + "".join(map(each.format, range(size))) + use(0)


def nested_loops(size: int) -> str:
    """From 3 deep, which is usual, to 30."""
    depth = size // 100
    headers = "".join(f".L{n}:\n{load(n, 8)}{use(100) * 50}s_waitcnt vmcnt(4)\n" for n in range(depth))
    return headers + "".join(f"s_cbranch_scc1 .L{n}\n" for n in reversed(range(depth)))


SHAPES: dict[str, Callable[[int], str]] = {
    "missing waits": lambda size: "".join(load(n) + use(n) for n in range(size)),
    "needless waits": lambda size: "".join(f"{load(n)}s_waitcnt vmcnt(0)\n{use(n - 9)}" for n in range(size)),
    "hazards": lambda size: "v_rcp_f32 v1, v2\nv_mul_f32 v3, v1, v1\n" * size,
    "loads in flight": lambda size: "".join(map(load, range(size))),
    "branches": branches,
    "faults in many blocks": lambda size: "".join(
        f"{load(n)}s_cbranch_scc0 .L{n}\ns_nop 0\n.L{n}:\n{use(n)}" for n in range(size)
    ),
    "nested loops": nested_loops,
}


def seconds(program: acoviz.Program) -> float:
    return cpu_seconds(lambda: acoviz.check(program))


def against_baseline(title: str, program: acoviz.Program, text: str) -> None:
    cost, count = seconds(program), len(program.instructions)
    ratio = cost / regex_split_seconds(text)
    print(f"{title}, {count:,} instructions: {ratio:.1f} times a regex split, {count / cost:,.0f} a second")


def main() -> None:
    for case in large_cases():
        waited = acoviz.run(parse_case(case), "insert_waitcnt").result
        against_baseline("ACO", waited, case["ir"]["before insert_waitcnt"])
    against_baseline("Triton", acoviz.load(KERNEL), KERNEL.read_text())
    print(f"Time for each instruction at {LARGE // SMALL} times the size, where 1 is linear growth:")
    for title, shape in SHAPES.items():
        small, large = (acoviz.parse(shape(size), "gfx942") for size in (SMALL, LARGE))
        print(f"  {title}: {seconds(large) / seconds(small) * SMALL / LARGE:.2f}")


if __name__ == "__main__":
    main()
