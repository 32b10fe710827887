"""How far `insert_waitcnt` on a disassembly, which has no logical edges, is from the waits that ACO wrote there."""

import json
import lzma

import acoviz
from benchmarks.common import REFERENCE


def main() -> None:
    programs = differing = logged = added = stripped = 0
    for path in sorted((REFERENCE / "aco").glob("*.jsonl.xz")):
        with lzma.open(path, "rt") as file:
            cases = [case for case in map(json.loads, file) if case.get("disassembly") and case["kind"] != "shuffled"]
        for case in cases:
            settings = {name: case[name] for name in ("target", "wave_size", "workgroup_size")}
            program = acoviz.parse(case["disassembly"], wgp_mode=bool(case["wgp_mode"]), **settings)
            new = count_waits(acoviz.run(program, "insert_waitcnt").inserted)
            programs, differing, added = programs + 1, differing + bool(new), added + new
            logged += count_waits(program.instructions)
            stripped += count_waits(program.instructions) - count_waits(acoviz.strip(program).instructions)
    print(f"{programs} disassemblies hold {logged:,} waits, of which strip takes out {stripped:,}.")
    print(f"The pass adds {added:,} more, in {differing} programs.")


def count_waits(instructions) -> int:
    return sum(instruction.opcode.is_counter_wait for instruction in instructions)


if __name__ == "__main__":
    main()
