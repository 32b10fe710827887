"""Generated assembly that grows in one direction at a time."""

LOAD = "\tglobal_load_b32 v{}, v0, s[0:1]\n"
USE = "\tv_add_f32_e32 v1, v1, v{}\n"


def straight(instructions: int) -> str:
    return "".join(LOAD.format(2 + n % 8) + USE.format(2 + (n + 4) % 8) for n in range(instructions // 2))


def branching(blocks: int) -> str:
    return "".join(
        f"{LOAD.format(2)}\ts_cbranch_scc0 .L{n}\n{LOAD.format(3)}.L{n}:\n{USE.format(2)}" for n in range(blocks // 2)
    )


def nested(depth: int) -> str:
    opening = "".join(f".L{n}:\n{USE.format(2)}{LOAD.format(3)}" for n in range(depth))
    return opening + "".join(f"{USE.format(3)}{LOAD.format(2)}\ts_cbranch_scc0 .L{n}\n" for n in reversed(range(depth)))


def in_flight(registers: int) -> str:
    batch = "".join(LOAD.format(2 + n) for n in range(registers)) + "".join(USE.format(2 + n) for n in range(registers))
    return batch * 20


def log(shaders: int) -> str:
    return f"Compute Shader\ndisasm:\nBB0:\n{straight(40)}\ts_endpgm\n\n" * shaders


def functions(count: int) -> str:
    body = f"{straight(40)}\ts_setpc_b64 s[30:31]\n"
    return "".join(f"\t.type f{n},@function\nf{n}:\n{body}" for n in range(count))


DIRECTIONS = {
    "instructions": (straight, 2000),
    "blocks": (branching, 400),
    "loop depth": (nested, 10),
    "registers in flight": (in_flight, 24),
    "shaders in a log": (log, 50),
    "functions in a file": (functions, 50),
}
"""Each generator with its usual size."""
