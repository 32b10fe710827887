"""Terms and the machine, each against plain arithmetic on numbers."""

import random

import pytest

from acoviz.isa.registers import EXEC, SCC, VGPR0, describe_registers, span
from acoviz.paths.machine import Machine, is_followed, registers_at_entry
from acoviz.paths.slices import Slice
from acoviz.paths.terms import FUNCTIONS, ONES, SIGN, apply, evaluate, is_uniform, unknown
from tests.check.helpers import fragment

X, Y, Z = (unknown(name, uniform=True) for name in "xyz")
NUMBERS = 0, 1, 2, 5, 31, 32, 33, SIGN - 1, SIGN, ONES - 1, ONES


def arity(kind):
    return 3 if kind == "select" else 1 if kind in ("reverse bits", "count bits", "first lane") else 2


@pytest.mark.parametrize(
    ("kind", "arguments", "result"),
    [
        ("add", (ONES, 3), 2),
        ("multiply", (SIGN + 1, 6), 6),
        ("multiply high", (SIGN, 6), 3),
        ("shift left", (3, 63), SIGN),
        ("shift right", (SIGN, 63), 1),
        ("shift right signed", (SIGN, 62), ONES - 1),
        ("reverse bits", (6,), 3 << 29),
        ("less", (3, 3), 0),
        ("less signed", (3, 3), 0),
        ("less signed", (ONES, 0), 1),
    ],
)
def test_numbers_have_32_bits(kind, arguments, result):
    assert apply(kind, *arguments) == result


@pytest.mark.parametrize("seed", range(6))
def test_a_term_stands_for_the_number_that_the_same_steps_give(seed):
    pick = random.Random(seed)
    for _ in range(60):
        numbers = {each: pick.choice(NUMBERS) for each in (X, Y)}
        pairs = [*numbers.items(), *((each, each) for each in pick.sample(NUMBERS, 2))]
        for _ in range(6):
            kind = pick.choice(sorted(FUNCTIONS))
            terms, plain = zip(*pick.choices(pairs, k=arity(kind)), strict=True)
            pairs.append((apply(kind, *terms), FUNCTIONS[kind](*plain)))
        assert [evaluate(term, numbers.get) for term, _ in pairs] == [number for _, number in pairs]


def test_equal_values_have_one_form():
    assert apply("add", apply("add", X, 4), -4 & ONES) == X == apply("multiply", X, 1) == apply("shift left", X, 32)
    assert apply("xor", apply("xor", X, 0x4000), 0x4000) == X == apply("and", X, X) == apply("or", 0, X)
    assert apply("or", apply("and", X, Y), apply("and", X, apply("xor", Y, ONES))) == X
    assert apply("add", X, X) == apply("shift left", X, 1) == apply("multiply", 2, X) != X
    assert (apply("equal", X, X), apply("less", X, X), apply("select", X, 7, 7), apply("select", 0, X, Y)) == (
        1,
        0,
        7,
        Y,
    )
    assert apply("multiply", apply("add", X, 3), 2) == apply("add", apply("add", X, X), 6)
    assert apply("add", X, Y) == apply("add", Y, X) != apply("add", X, Z)


def test_arithmetic_goes_into_a_choice_and_a_select_keeps_its_own_condition():
    by_x, by_y = apply("select", X, 3, 4), apply("select", Y, 1, 0)
    assert apply("add", 1, by_x) == apply("select", X, 4, 5) == apply("add", by_x, 1)
    assert apply("select", by_y, by_x, 9) == apply("select", Y, by_x, 9)


def test_a_term_knows_its_unknowns_its_size_and_whether_lanes_differ():
    lanes = unknown("lanes", uniform=False)
    term = apply("multiply high", X, apply("multiply high", Y, 3))
    assert (term.unknowns, term.size, term.uniform, X.size) == ({"x", "y"}, 4, True, 1)
    assert not is_uniform(apply("add", X, lanes))


def machine_after(*lines):
    registers = registers_at_entry(span(0, 128) | span(VGPR0, 16) | span(SCC)) | {EXEC: ONES, EXEC + 1: ONES}
    machine = Machine(registers, 64, unknown("lane", uniform=False), 0)
    for instruction in fragment(*lines, target="gfx950").instructions:
        machine.run(instruction, instruction.writes, follow=is_followed(instruction))
    return machine


def test_a_uniform_comparison_selects_as_its_scalar_twin_does():
    by_lanes = machine_after("v_cmp_eq_u32 vcc, s4, 0", "v_cndmask_b32 v1, 3, 4, vcc").value(VGPR0 + 1)
    assert by_lanes == machine_after("s_cmp_eq_u32 s4, 0", "s_cselect_b32 s1, 4, 3").value(1)


@pytest.mark.parametrize("mask", ["s_nop 0", "s_cselect_b32 s2, -1, 0", "s_cselect_b32 s3, -1, 0", "s_mov_b32 s3, -1"])
def test_a_mask_of_which_a_half_is_unknown_selects_by_lane(mask):
    assert not is_uniform(machine_after(mask, "v_cndmask_b32 v1, 3, 4, s[2:3]").value(VGPR0 + 1))


def test_a_term_that_grows_too_large_keeps_only_its_unknowns():
    sizes = [machine_after(*["s_mul_hi_u32 s1, s1, 3"] * count).value(1).size for count in (47, 48)]
    assert sizes == [48, 3]


@pytest.mark.parametrize(
    ("line", "followed"),
    [
        ("v_add_u32_e64 v1, v2, v3", True),
        ("v_add_u32_e64 v1, v2, v3 clamp", False),
        ("v_cndmask_b32_e64 v1, -v2, v3, vcc", False),
        ("v_add_f32 v1, v2, v3", False),
        ("s_mov_b32 s1, vccz", False),
        ("s_mov_b32 s1, here@rel32@lo", False),
        ("s_mov_b64 s[2:3], 1.0", False),
        ("s_mov_b64 s[2:3], -16", True),
        ("s_mov_b64 s[2:3], 0x7fffffff", True),
        ("s_mov_b64 s[2:3], 0x80000000", False),
        ("s_wqm_b64 s[2:3], s[2:3]", False),
    ],
)
def test_what_is_followed(line, followed):
    assert is_followed(fragment(line).instructions[0]) == followed


@pytest.mark.parametrize(
    ("code", "live", "kept"),
    [
        ("v_mov_b32 v2, 0; v_add_u32 v1, s4, v3; v_mov_b32 v5, v6", "s4, exec, v3", [2]),
        ("v_mov_b32 v3, v4; v_add_u32 v1, s4, v3", "s4, exec, v4", [1, 2]),
        ("v_mov_b32 v3, v4; v_add_f32 v1, s4, v3", "", [2]),
        ("v_mov_b32 v1, v4; s_swappc_b64 s[30:31], s[4:5]", "", [2]),
        ("s_set_gpr_idx_on s0, gpr_idx(DST); v_mov_b32 v1, v4", "", []),
    ],
)
def test_a_slice_has_only_what_a_value_comes_from(code, live, kept):
    program = fragment(*code.split("; "), "s_branch a", "a:", "ds_read_b32 v9, v1")
    found = Slice(program, {program.instructions[-1].id: span(VGPR0 + 1)})
    assert (describe_registers(found.live[0]), [each.line for each, _ in found.code[0]]) == (live, kept)


def test_a_write_of_half_a_register_is_not_followed():
    program = fragment("v2b: %1:v[1][0:16] = v_mov_b32 0", "v1: %2:v[1] = v_mov_b32 0")
    assert list(map(is_followed, program.instructions)) == [False, True]
