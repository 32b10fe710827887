"""The checker's CPU time beside a regex split and beside `llvm-mca`, and its growth with the input."""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from click.testing import CliRunner

import acoviz
from acoviz.cli.fix import command as fix_command
from acoviz.syntax.tools import find_tool
from benchmarks.common import REFERENCE, cpu_seconds, large_cases, parse_case, regex_split_seconds
from benchmarks.startup import ACOVIZ, least

KERNEL = REFERENCE / "llvm" / "asm" / "matmul.gfx950.256x256x128s2.amdgcn"
MCA_TARGET = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx950"]
MCA_RUNS = {
    "its default of 100 iterations": [],
    "one iteration with the full timeline": ["-iterations=1", "-timeline", "-timeline-max-cycles=0"],
    "one iteration": ["-iterations=1"],
}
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


def direct_loads(trips: int) -> acoviz.Program:
    """An unrolled loop that fills one of two buffers while it reads the other."""
    lines = [".type k,@function", "k:", "v_lshlrev_b32 v1, 2, v0", "s_nop 0", "v_readfirstlane_b32 s10, v1"]
    for trip in range(trips):
        lines += f"s_add_u32 m0, s10, {trip % 2 * 1024}", "s_nop 0", "buffer_load_dword v9, s[0:3], 0 offen lds"
        lines += f"ds_read_b32 v4, v1 offset:{(trip + 1) % 2 * 1024}", "s_waitcnt vmcnt(0) lgkmcnt(0)", "s_barrier"
    lines += "s_endpgm", ".amdhsa_kernel k", ".end_amdhsa_kernel"
    return acoviz.parse("\n".join(lines), "gfx942", workgroup_size=256)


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


def beside_llvm_mca() -> None:
    """Whole processes. The cache is off, or only the first round would check anything."""
    if not (mca := find_tool("llvm-mca")):
        raise SystemExit("the comparison needs llvm-mca on PATH")
    with tempfile.TemporaryDirectory() as folder:
        for_mca = Path(folder, "kernel.s")
        for_mca.write_text(re.sub(r".*\.amdgcn_target.*\n", "", KERNEL.read_text()))
        commands = [[mca, *MCA_TARGET, *options, str(for_mca)] for options in MCA_RUNS.values()]
        ours, *theirs = least([[*ACOVIZ, "check", "--no-cache", str(KERNEL)], *commands], 7, Path(folder))
    print(f"acoviz check on {KERNEL.name} takes {ours[0]:.2f} s. Beside {Path(mca).name}:")
    for label, (wall, _) in zip(MCA_RUNS, theirs, strict=True):
        print(f"  {label}: {wall:.2f} s, a ratio of {ours[0] / wall:.2f}")


def repeated_waits_seconds(repeats: int) -> float:
    moves = "".join(f"v_mov_b32 v{number}, 0\n" for number in (10, 11, 12))
    return seconds(acoviz.parse(f"{load(0)}s_waitcnt vmcnt(0)\n{moves}" * repeats, "gfx942"))


def diff_seconds(edits: int) -> float:
    """The whole command. Lines that repeat are the worst case for a diff that has to search."""
    text = "".join(load(number) + use(number) for number in range(edits))
    return cpu_seconds(lambda: CliRunner().invoke(fix_command, ["-", "-t", "gfx942"], text, catch_exceptions=False))


def tenfold() -> None:
    print("Time at 10 times the size, where 10 is linear growth:")
    growth = repeated_waits_seconds(2000) / repeated_waits_seconds(200)
    print(f"  check, 2,000 repeats of a load, a full wait and three moves: {growth:.1f}")
    growth = seconds(direct_loads(2000)) / seconds(direct_loads(200))
    print(f"  check, 2,000 unrolled trips with a direct load: {growth:.1f}")
    print(f"  fix, printing its diff for 3,000 edits: {diff_seconds(3000) / diff_seconds(300):.1f}")


def main() -> None:
    for case in large_cases():
        against_baseline("ACO", acoviz.run(parse_case(case)).result, case["ir"]["before insert_waitcnt"])
    smaller = min(large_cases(), key=lambda case: len(case["ir"]["before insert_waitcnt"]))
    against_baseline("ACO with no wait at all", parse_case(smaller), smaller["ir"]["before insert_waitcnt"])
    against_baseline("Triton", acoviz.load(KERNEL), KERNEL.read_text())
    print(f"Time for each instruction at {LARGE // SMALL} times the size, where 1 is linear growth:")
    for title, shape in SHAPES.items():
        small, large = (acoviz.parse(shape(size), "gfx942") for size in (SMALL, LARGE))
        print(f"  {title}: {seconds(large) / seconds(small) * SMALL / LARGE:.2f}")
    tenfold()
    beside_llvm_mca()


if __name__ == "__main__":
    main()
