"""A hazard counts only on a path that can run."""

import random
from itertools import product

import pytest

import acoviz
from acoviz.hazards import Hazard, Rule, Tally, checks, ends, nops, starts
from tests.hazards.helpers import assemble, faults

MFMA, USE = "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0", "v_mov_b32 v20, v4"
TEST = "s_cmp_eq_u32 s0, 0"
STORE, REWRITE = "buffer_store_dword v0, v1, s[4:7], 0 offen", "s_mov_b32 s4, 0"
VM_VSRC = "s_waitcnt_depctr 0xffe3"


def only_if(condition, code, label):
    return f"s_cbranch_scc{1 - condition} .L{label}; {code}; .L{label}:"


def hazards(code, target="gfx942", **options):
    return [each for each in acoviz.check(assemble(code, target), **options).findings if each.kind == "hazard"]


@pytest.mark.parametrize(("target", "first", "second"), [("gfx942", MFMA, USE), ("gfx1010", STORE, REWRITE)])
def test_the_two_stand_under_opposite_conditions(target, first, second):
    code = f"{TEST}; {only_if(1, first, 1)}; {only_if(0, second, 2)}; s_endpgm"
    (finding,) = hazards(code, target)
    assert finding.severity == "warning"
    assert "the branches rule out" in finding.message
    assert str(acoviz.fix(assemble(code, target)).result) == str(assemble(code, target))


@pytest.mark.parametrize(
    ("target", "first", "cure", "second"), [("gfx942", MFMA, "s_nop 7", USE), ("gfx1010", STORE, VM_VSRC, REWRITE)]
)
def test_the_cure_stands_under_the_same_condition_as_the_user(target, first, cure, second):
    code = f"{TEST}; {first}; {only_if(1, cure, 1)}; {only_if(1, second, 2)}; s_endpgm"
    assert [each.severity for each in hazards(code, target)] == ["warning"]
    (finding,) = hazards(code.replace(".L1:", ".L1:; s_cmp_eq_u32 s1, 0"), target)
    assert "rule out" not in finding.message


def test_an_impossible_producer_does_not_hide_another():
    code = f"{TEST}; {STORE}; {only_if(1, STORE, 1)}; {only_if(0, REWRITE, 2)}; s_endpgm"
    assert [each.line for each in hazards(code, "gfx1010")] == [7]


def test_a_doubt_about_other_blocks_holds_on_a_single_path():
    writes = "v_mov_b32 v0, 0; s_mov_b64 exec, s[2:3]; v_mov_b32 v1, 0"
    (finding,) = hazards(f"{writes}; {only_if(1, 'v_add_f32 v2, v0, v1', 1)}; s_endpgm", "gfx1100")
    assert (finding.rule, finding.severity) == ("VALUPartialForwardingHazard", "warning")


def test_code_that_a_constant_skips():
    assert hazards(f"s_mov_b32 s0, 0; {TEST}; {only_if(0, f'{MFMA}; {USE}', 1)}; s_endpgm") == []
    assert hazards(f"s_mov_b32 s0, 1; {TEST}; {only_if(0, f'{MFMA}; {USE}', 1)}; s_endpgm")


def test_a_hazard_round_a_loop_is_repaired_once():
    code = f".L:; {USE}; s_add_u32 s0, s0, 1; {MFMA}; {TEST}; s_cbranch_scc0 .L; s_endpgm"
    (finding,) = hazards(code)
    assert finding.advice == "insert `s_nop 4` before line 2"


def test_a_count_that_only_its_repair_bounds():
    class ThreeMoves(Rule):
        moves = Tally("moved")

        @starts("v_mov_b32")
        def move(self, instruction):
            self.moves.add(instruction)

        @ends("s_nop")
        def rest(self, instruction):
            self.moves.clear()

        @checks("v_add_f32")
        def add(self, instruction, past):
            return Hazard(nops(1), self.moves.chain())

    code = f".L:; v_add_f32 v1, v2, v3; {USE}; s_add_u32 s0, s0, 1; s_cbranch_scc0 .L; s_endpgm"
    assert [each.rule for each in hazards(code, rules=[ThreeMoves])] == ["ThreeMoves"]


@pytest.mark.parametrize(
    ("target", "lines"), [("gfx942", [MFMA, USE, "s_nop 1"]), ("gfx1010", [STORE, REWRITE, VM_VSRC])]
)
def test_against_every_run_of_generated_code(target, lines):
    """Each run is written out as straight code, with a nop for each comparison and branch."""
    for seed in range(40):
        choose = random.Random(seed).choice
        parts = [(choose([0, 1]), choose([0, 1]), choose(lines)) for _ in range(5)]
        code = [f"s_cmp_eq_u32 s{s}, 0; {only_if(way, line, n)}" for n, (s, way, line) in enumerate(parts)]
        program = assemble("; ".join([*code, "s_endpgm"]), target)
        runs = [
            "; ".join("s_nop 1" + f"; {line}" * (values[s] == way) for s, way, line in parts)
            for values in product([0, 1], repeat=2)
        ]
        report = acoviz.check(program)
        severities = {each.severity for each in report.findings if each.kind == "hazard"}
        assert severities if any(faults(run, target) for run in runs) else "error" not in severities, seed
        again = acoviz.check(acoviz.fix(program, warnings=True).result)
        assert not any(each.kind == "hazard" for each in again.findings), seed


def test_advice_is_tried_as_far_as_a_rule_searches():
    class LongWay(Rule):
        @checks("v_rcp_f32")
        def read(self, instruction, past):
            return past.needs(101, instruction.operand_reads, "VALU")

    def noted(count):
        filler = "; ".join(f"s_mov_b32 s0, {n}; .L{n}:; s_cbranch_scc0 .L{n}" for n in range(50))
        code = f"s_waitcnt 0; v_mov_b32 v0, 0; s_waitcnt vmcnt(0); {filler}; {'s_nop 0; ' * count} v_rcp_f32 v1, v0"
        return [each.line for each in acoviz.check(assemble(code, "gfx900"), rules=[LongWay]).findings]

    assert (3 in noted(0), 3 in noted(1)) == (False, True)


@pytest.mark.parametrize(("others", "severity", "noted"), [(499, "warning", False), (500, "error", True)])
def test_code_with_very_many_errors_keeps_them_all_and_says_that_no_path_was_followed(others, severity, noted):
    unpadded = "v_rcp_f32 v30, v31; v_mul_f32 v32, v30, v30; " * others
    code = f"{unpadded}{TEST}; {only_if(1, MFMA, 1)}; {only_if(0, USE, 2)}; s_endpgm"
    report = acoviz.check(assemble(code, "gfx942"))
    assert [each.severity for each in report.findings] == ["error"] * others + [severity]
    assert any("too many to follow" in note for note in report.notes) == noted
