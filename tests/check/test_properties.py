"""Seeded properties of generated kernels. ACOVIZ_SEEDS sets how many, for a longer run by hand."""

import os
import subprocess

import pytest

import acoviz
from acoviz.syntax.tools import find_tool
from tests.check.generator import TARGETS, generate
from tests.check.helpers import edited, faults, needs_llvm
from tests.check.simulator import stale_accesses

SEEDS = range(int(os.environ.get("ACOVIZ_SEEDS", "48")))
each_seed = pytest.mark.parametrize("seed", SEEDS)


def read(text, target):
    return acoviz.parse(text, target, wave_size=64, wgp_mode=True if target.startswith("gfx1") else None)


def generated(seed, *, waits):
    return read(*generate(seed, waits=waits))


def reread(program):
    return read(str(program), str(program.target))


def errors(program, **options):
    return [finding for finding in faults(program, **options) if finding.severity == "error"]


@each_seed
def test_the_passes_output_checks_clean_also_after_strip_and_a_second_run(seed):
    finished = reread(acoviz.run(generated(seed, waits=False)).result)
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
    assert not (faults if warnings else errors)(fixed)
    assert str(acoviz.fix(fixed, warnings=warnings).result) == str(fixed)


@each_seed
def test_the_simulator_sees_nothing_stale_in_a_program_that_checks_clean(seed):
    fixed = acoviz.fix(generated(seed, waits=True), warnings=True).result
    assert not faults(fixed)
    assert not stale_accesses(fixed)


@each_seed
def test_all_edits_of_needless_waits_together_are_safe(seed):
    fixed = reread(acoviz.fix(generated(seed, waits=True), warnings=True).result)
    relaxed = read(edited(str(fixed), acoviz.check(fixed).findings), str(fixed.target))
    assert not faults(relaxed)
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


@needs_llvm
@pytest.mark.parametrize("seed", range(len(TARGETS)))
def test_repaired_assembly_assembles(seed):
    program = generated(seed, waits=True)
    fixed = str(acoviz.fix(program, warnings=True).result)
    assert fixed != str(program)
    options = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={program.target}", "-mattr=+wavefrontsize64", "-filetype=null"]
    code = fixed.partition(".amdhsa_kernel")[0]
    done = subprocess.run([find_tool("llvm-mc"), *options], input=code, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
