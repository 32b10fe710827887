"""Whether a path can run, against running the program on every input. ACOVIZ_SEEDS sets how many programs."""

import operator
import os
import random
from collections import Counter
from itertools import count, product

import pytest

import acoviz
from acoviz.paths.loops import trip_counts
from tests.check.helpers import LOAD, LOAD_2, USE, brief, faults, kernel

INPUTS = "s4", "s5"
OPERATIONS = {"add_u32": operator.add, "xor_b32": operator.xor, "and_b32": operator.and_}
RELATIONS = {"eq": operator.eq, "lg": operator.ne, "lt": operator.lt, "ge": operator.ge}
WAIT = "s_waitcnt vmcnt(0)"


def statements(pick, size, labels, counters, exits):
    """Each loop has a counter of its own, so that it ends."""
    while size > 0:
        names = [*INPUTS, "s6", "s7", *counters]
        test = f"s_cmp_{pick.choice(list(RELATIONS))}_u32 {pick.choice(names)}, {pick.choice([*names, 0, 1, 2, 3])}"
        shape, inner, label = pick.randrange(10), pick.randint(1, 5), next(labels)
        if shape < 3:
            yield from (test, f"s_cbranch_scc1 {label}")
            yield from statements(pick, inner, labels, counters, [*exits, label])
            yield f"{label}:"
        elif shape == 3 and len(counters) < 2:
            counter = f"s{10 + len(counters)}"
            yield from (f"s_mov_b32 {counter}, 0", f"{label}:")
            yield from statements(pick, inner, labels, [*counters, counter], exits)
            yield f"s_add_u32 {counter}, {counter}, {pick.randint(1, 2)}"
            yield from (f"s_cmp_lt_u32 {counter}, {pick.choice([*INPUTS, 2, 6])}", f"s_cbranch_scc1 {label}")
        elif shape == 4:
            yield from (test, f"s_cbranch_scc1 {pick.choice(exits)}")
        elif shape < 7:
            yield f"s_{pick.choice(list(OPERATIONS))} s{pick.randint(6, 7)}, {pick.choice(names)}, {pick.randint(0, 3)}"
        else:
            yield pick.choice([LOAD_2, WAIT, "s_waitcnt vmcnt(2)", "s_nop 0"])
        size -= 1 + inner * (shape < 4)


def program_lines(seed):
    pick = random.Random(seed)
    lines = list(statements(pick, 16, (f"L{n}" for n in count()), [], ["end"]))
    for each in LOAD, USE:
        lines.insert(pick.randint(0, len(lines) // (2 if each is LOAD else 1)), each)
    start = [f"s_and_b32 {each}, {each}, 7" for each in INPUTS] + ["s_mov_b32 s6, 0", "s_mov_b32 s7, 1"]
    return [*start, *lines, "end:"]


def uses_too_early(lines, inputs):
    registers, age, at, scc = dict(zip(INPUTS, inputs, strict=True)), None, 0, False
    while at < len(lines):
        line, at = lines[at], at + 1
        name, *words = line.replace(",", "").split()
        values = [int(word) if word.isdigit() else registers.get(word) for word in words]
        if line == USE and age is not None:
            return True
        if line in (LOAD, LOAD_2):
            age = 0 if line == LOAD else age if age is None else age + 1
        elif name == "s_waitcnt":
            age = None if age is None or age >= int(line[-2]) else age
        elif name == "s_cbranch_scc1":
            at = lines.index(f"{words[0]}:") if scc else at
        elif name.startswith("s_cmp"):
            scc = RELATIONS[name.split("_")[2]](*values)
        elif name == "s_mov_b32":
            registers[words[0]] = values[1]
        elif name[2:] in OPERATIONS:
            registers[words[0]] = OPERATIONS[name[2:]](*values[1:])
    return False


def test_an_error_happens_for_some_input_and_silence_for_none():
    seen = Counter()
    for seed in range(int(os.environ.get("ACOVIZ_SEEDS", "100"))):
        lines = program_lines(seed)
        happens = any(uses_too_early(lines, inputs) for inputs in product(range(8), repeat=2))
        severity = next((each.severity for each in faults(kernel(*lines))), None)
        assert severity in ("warning", "error" if happens else None), seed
        seen[severity] += 1
    assert min(seen["error"], seen[None]) > 5 * seen["warning"] + 5


def test_a_tail_that_is_picked_by_the_parity_of_the_count_is_right():
    def half(load, exit):
        return WAIT, load, "s_addk_i32 s4, 1", "s_cmp_lt_i32 s4, s5", exit

    def found(odd_goes):
        loop = "a:", *half(LOAD, "s_cbranch_scc0 b"), *half(LOAD_2, "s_cbranch_scc1 a"), "b:"
        tail = "s_bitcmp1_b32 s5, 0", f"s_cbranch_scc{odd_goes} c", USE, "c:"
        return [each.severity for each in faults(kernel("s_max_i32 s5, s5, 1", "s_mov_b32 s4, 0", *loop, *tail))]

    assert (found(1), found(0)) == ([], ["error"])


def test_any_two_flags_of_one_word_are_independent():
    for first, second in (16, 17), (31, 3), (9, 9):
        tests = f"s_bitcmp1_b32 s4, {first}", "s_cbranch_scc0 a", LOAD, "a:", f"s_bitcmp1_b32 s4, {second}"
        found = brief(faults(kernel(*tests, "s_cbranch_scc1 b", USE, "b:")))
        assert found == ([] if first == second else [(7, "error", "read-after-load")])


@pytest.mark.parametrize(("use_if", "severities"), [("scc0", []), ("scc1", ["error"])])
def test_branches_between_that_are_tangled_with_each_other_change_nothing(use_if, severities):
    between = [
        line
        for n in range(60)
        for line in (f"s_cmp_eq_u32 s{8 + n % 30}, {n}", f"s_cbranch_scc1 p{n}", LOAD_2, f"p{n}:")
    ]
    test = "s_cmp_eq_u32 s4, 0"
    lines = test, "s_cbranch_scc1 a", LOAD, "a:", *between, test, f"s_cbranch_{use_if} b", USE, "b:"
    assert [each.severity for each in faults(kernel(*lines))] == severities


def test_giving_up_is_a_warning_that_says_so(monkeypatch):
    monkeypatch.setattr("acoviz.paths.routes._STEPS", 0)
    monkeypatch.setattr("acoviz.paths.routes._STEPS_PER_INSTRUCTION", 0)
    (finding,) = faults(kernel(LOAD, "s_cmp_eq_u32 s4, 0", "s_cbranch_scc1 b", USE, "b:"))
    assert finding.severity == "warning" and "was not worked out" in finding.message


@pytest.mark.parametrize(
    ("use", "restored", "found"),
    [("v_mov_b32 v5, v1", True, 1), ("v_mov_b32 v5, v1", False, 0), ("s_mov_b32 s9, s30", False, 1)],
)
def test_an_empty_exec_skips_a_wait_behind_a_branch_on_vcc(use, restored, found):
    some_lanes = "v_cmp_gt_u32 vcc, s4, v0", "s_and_saveexec_b64 s[6:7], vcc"
    wait = "s_and_b64 vcc, exec, -1", "s_cbranch_vccz a", "s_waitcnt 0", "a:"
    restore = ["s_mov_b64 exec, s[6:7]"] if restored else []
    loads = LOAD, "s_load_dword s30, s[0:1], 0"
    assert len(faults(kernel(*loads, *some_lanes, *wait, *restore, use))) == found
    assert not faults(kernel(*loads, *some_lanes, "s_cbranch_execz b", *wait, *restore, use, "b:"))


@pytest.mark.parametrize(
    ("first", "step", "goes_on", "trips"),
    [
        (0, "s_add_u32 s4, s4, 16", "s_cmp_lt_u32 s4, 256", 16),
        (128, "s_lshr_b32 s4, s4, 1", "s_cmp_lg_u32 s4, 0", 8),
        (0, "s_add_u32 s4, s4, 1", "s_cmp_lt_u32 s4, s5", None),
        ("s5", "s_sub_u32 s4, s4, 1", "s_cmp_lg_u32 s4, 0", None),
    ],
)
def test_a_loop_that_counts_from_a_constant_shows_its_trips(first, step, goes_on, trips):
    assert trip_counts(kernel(f"s_mov_b32 s4, {first}", "a:", step, goes_on, "s_cbranch_scc1 a")).get(1) == trips


def test_a_covered_fault_whose_path_is_too_hard_is_kept_as_a_warning(monkeypatch):
    program = kernel(LOAD, LOAD_2, "v_mov_b32 v9, v2", "s_cmp_eq_u32 s4, 0", "s_cbranch_scc1 b", USE, "b:")
    assert [each.severity for each in acoviz.check(program).covered] == ["error"]
    monkeypatch.setattr("acoviz.paths.routes._STEPS", 0)
    monkeypatch.setattr("acoviz.paths.routes._STEPS_PER_INSTRUCTION", 0)
    assert [each.severity for each in acoviz.check(program).covered] == ["warning"]
