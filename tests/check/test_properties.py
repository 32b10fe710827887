"""Seeded properties of generated kernels. ACOVIZ_SEEDS sets how many, for a longer run by hand."""

import os
import subprocess

import pytest

import acoviz
from acoviz.isa.targets import find_target
from acoviz.syntax.tools import find_tool
from tests.check.generator import ACO_TARGETS, TARGETS, generate, wave_size_for
from tests.check.helpers import edited, faults, needs_llvm
from tests.check.pipeline_generator import generate_pipeline
from tests.check.simulator import lds_races, stale_accesses

SEEDS = range(int(os.environ.get("ACOVIZ_SEEDS", "48")))
each_seed = pytest.mark.parametrize("seed", SEEDS)


def read(text, target):
    return acoviz.parse(
        text, target, wave_size=wave_size_for(target), wgp_mode=find_target(target).has.wgp_mode or None
    )


def generated(seed, **options):
    return read(*generate(seed, **options))


def reread(program):
    return read(str(program), str(program.target))


def repairable(program, **options):
    """Without the races for which there is no place that every wave reaches."""
    return [each for each in faults(program, **options) if each.edits or each.rule != "missing-barrier"]


def errors(program, **options):
    return [finding for finding in repairable(program, **options) if finding.severity == "error"]


@each_seed
def test_the_passes_output_checks_clean_also_after_strip_and_a_second_run(seed):
    finished = reread(acoviz.run(generated(seed, waits=False, targets=ACO_TARGETS)).result)
    for program in finished, acoviz.run(acoviz.strip(finished)).result:
        # Without `p_barrier`, the passes cannot know that a barrier orders LDS.
        assert not errors(program, without=["lds-write-at-barrier"])


@pytest.mark.parametrize("target", ["gfx601", "gfx803", "gfx900", "gfx1010", "gfx1030", "gfx1100", "gfx1201"])
def test_the_passes_output_on_real_shaders_checks_clean(target):
    for program in acoviz.examples(target):
        assert faults(program)
        assert not faults(acoviz.run(program).result)


@each_seed
@pytest.mark.parametrize("warnings", [False, True])
def test_a_fixed_program_checks_clean_and_fixing_twice_changes_nothing(seed, warnings):
    fixed = reread(acoviz.fix(generated(seed, waits=True), warnings=warnings).result)
    assert not (repairable if warnings else errors)(fixed)
    assert str(acoviz.fix(fixed, warnings=warnings).result) == str(fixed)


@each_seed
def test_the_simulator_sees_nothing_stale_in_a_program_that_checks_clean(seed):
    fixed = acoviz.fix(generated(seed, waits=True), warnings=True).result
    assert not repairable(fixed)
    assert not stale_accesses(fixed)


@each_seed
def test_all_edits_of_needless_waits_together_are_safe(seed):
    fixed = reread(acoviz.fix(generated(seed, waits=True), warnings=True).result)
    relaxed = read(edited(str(fixed), acoviz.check(fixed).findings), str(fixed.target))
    assert not repairable(relaxed)
    assert not stale_accesses(relaxed)


@each_seed
def test_the_edits_that_findings_give_repair_the_errors(seed):
    text, target = generate(seed, waits=True)
    findings = [finding for finding in acoviz.check(read(text, target)).findings if finding.severity != "warning"]
    assert not errors(read(edited(text, findings), target))


def test_the_simulator_meets_the_faults_that_the_checker_finds():
    """So the two tests above can fail, and the checker's errors are not made up."""
    met = tried = 0
    for seed in range(24):
        fixed = reread(acoviz.fix(generated(seed, waits=False), warnings=True).result)
        for wait in [each for each in fixed.instructions if each.opcode.is_counter_wait][::5]:
            lines = str(fixed).split("\n")
            lines[wait.line - 1] = ""
            broken = read("\n".join(lines), str(fixed.target))
            if any(each.kind == "missing-wait" and each.severity == "error" for each in faults(broken)):
                tried += 1
                met += bool(stale_accesses(broken) or stale_accesses(broken, runs=200))
    assert tried > 40
    assert met >= 0.95 * tried


def pipeline(seed, text=None):
    original, target, threads = generate_pipeline(seed)
    return acoviz.parse(text or original, target, workgroup_size=threads)


@each_seed
def test_two_waves_do_not_race_through_lds_once_repaired_or_after_the_advice_of_notes(seed):
    fixed = pipeline(seed, str(acoviz.fix(pipeline(seed), warnings=True).result))
    report = acoviz.check(fixed)
    assert not report.notes
    assert {finding.rule for finding in faults(fixed)} <= {"missing-barrier"}
    if not faults(fixed):
        assert not lds_races(fixed)
        assert not lds_races(pipeline(seed, edited(str(fixed), report.findings)))


def test_two_waves_race_where_the_checker_says_and_nowhere_else():
    verdicts = []
    for seed in range(60):
        program = pipeline(seed)
        if seed % 5 == 0:  # few are right as they come
            program = pipeline(seed, str(acoviz.fix(program, warnings=True).result))
        found = any(
            "lds" in each.rule or each.rule in ("refill-under-read", "missing-barrier") for each in faults(program)
        )
        verdicts.append((found, bool(lds_races(program) or lds_races(program, runs=30 * found))))
    assert (False, True) not in verdicts
    assert verdicts.count((False, False)) >= 5
    assert verdicts.count((True, True)) >= 10 * verdicts.count((True, False)) + 20


@needs_llvm
@pytest.mark.parametrize("seed", range(len(TARGETS)))
def test_repaired_assembly_assembles(seed):
    program = generated(seed, waits=True)
    fixed = str(acoviz.fix(program, warnings=True).result)
    assert fixed != str(program)
    options = [
        "-triple=amdgcn-amd-amdhsa",
        f"-mcpu={program.target}",
        f"-mattr=+wavefrontsize{program.wave_size}",
        "-filetype=null",
    ]
    code = fixed.partition(".amdhsa_kernel")[0]
    done = subprocess.run([find_tool("llvm-mc"), *options], input=code, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
