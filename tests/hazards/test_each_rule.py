import pytest

from acoviz.dataflow import solve
from acoviz.hazards import gfx125
from acoviz.hazards.engine.checking import CheckHazards
from acoviz.hazards.engine.choosing import built_in
from acoviz.passes.insert_nops import InsertNops
from tests.hazards import cases, cdna_cases
from tests.hazards.helpers import assemble, insert_nops
from tests.hazards.test_strict import ONLY_COMPILERS

CASES = cases.CASES + cdna_cases.CASES
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.rule}-{case.target}")
MODES = [(case, InsertNops) for case in CASES] + [
    (case._replace(fix=case.checker_fix or case.fix), CheckHazards) for case in CASES
]
in_both_modes = pytest.mark.parametrize(
    ("case", "analysis"), MODES, ids=[f"{case.rule}-{case.target}-{analysis.name}" for case, analysis in MODES]
)


def fixes(analysis, case, code):
    """What the case's rule put before, or made of, the instruction marked `>`."""
    line = next(number for number, text in enumerate(code.split(";"), 1) if text.strip().startswith(">"))
    record = solve(analysis(assemble(f"{code.replace('>', '')}; .Lend:; s_endpgm", case.target, case.wave_size)))
    edits = [edit for _, edit in record.edits() if edit.instruction.line == line]
    return [edit.instruction for edit in edits if any(reason.rule == case.rule for reason in edit.reasons)]


def instructions(case, code):
    return list(assemble(code, case.target, case.wave_size).instructions)


def test_every_rule_has_a_case():
    with_tests_of_their_own = {
        *("DeallocVGPRsHazard", "RequiredExportPriority", "GWSWithoutWait", "ClauseOverrun", "NSAClauseBug"),
        *("SMEMCorruptsVCCZ", "StaleVCCZ", "Shift64HighRegBug", "VOPDInterlockHazard"),
        *(rule for rule, *_ in ONLY_COMPILERS),
        *(rule.name for rule in gfx125.RULES),
    }
    assert {case.rule for case in CASES} | with_tests_of_their_own == built_in().keys()


@in_both_modes
def test_trigger(case, analysis):
    assert fixes(analysis, case, f"{case.first}; >{case.last}") == instructions(case, case.fix)


@in_both_modes
def test_mitigations(case, analysis):
    rewrites = case.fix.split()[0] == case.last.split()[0]
    for ender in case.enders + (case.fix,) * (not rewrites):
        assert fixes(analysis, case, f"{case.first}; {ender}; >{case.last}") == [], ender


@pytest.mark.parametrize(
    ("case", "analysis", "run"), [(*mode, ender) for mode in MODES for ender in mode[0].enders if ";" in ender]
)
def test_a_run_of_instructions_that_is_one_short_does_not_mitigate(case, run, analysis):
    assert fixes(analysis, case, f"{case.first}; {run.partition(';')[2]}; >{case.last}")


@in_both_modes
def test_lookalikes(case, analysis):
    assert case.harmless
    for last in case.harmless:
        assert fixes(analysis, case, f"{case.first}; >{last}") == [], last


@in_both_modes
def test_hazard_on_one_side_of_a_branch(case, analysis):
    code = f"s_cbranch_execz .Ljoin; {case.first}; .Ljoin:; >{case.last}"
    assert fixes(analysis, case, code) == instructions(case, case.fix)


@in_both_modes
def test_hazard_over_a_back_edge(case, analysis):
    code = f".Lloop:; >{case.last}; s_nop 7; {case.first}; s_cbranch_execnz .Lloop"
    expected = [] if case.over_back_edge is None else instructions(case, case.over_back_edge or case.fix)
    if analysis is InsertNops and case.fix == "s_wait_alu depctr_va_sdst(0)":
        code = code.replace("s_nop 7", "s_nop 7; v_mov_b32 v9, s9")  # ACO needs another change to go round again
    assert fixes(analysis, case, code) == expected


@each_case
def test_why_names_what_ended_a_near_miss(case):
    for ender in case.enders:
        code = f"{case.first}; {ender}; {case.last}; .Lend:; s_endpgm"
        last = code.count(";") - 1
        (reason,) = (r for r in insert_nops(code, case.target, case.wave_size).why(last) if r.rule == case.rule)
        assert str(reason).startswith(f"A near miss of {case.rule}: line 1 "), ender
        assert reason.causes[-1].line == last - 1, ender


@each_case
def test_why_explains_a_repair_that_is_already_in_the_input(case):
    trace = insert_nops(f"{case.first}; {case.last}; .Lend:; s_endpgm", case.target, case.wave_size)
    again = insert_nops(str(trace.result).replace("\n", ";"), case.target, case.wave_size)
    assert not list(again["insert_NOPs"].edits())
    reason = again.why(case.first.count(";") + 2).reasons[0]
    assert (reason.rule, reason.causes[0].line) == (case.rule, 1)
    assert "near miss" not in str(reason)
