"""`check`, `why` and `stalls` agree about each wait of random kernels, and a simulator agrees with them."""

import pytest

import acoviz
from acoviz.checker.accounts.fates import Outcome
from acoviz.isa.counters import counter_limits, encode_wait
from tests.check.generator import ACO_TARGETS, Generator, as_kernel, generate, wave_size_for
from tests.check.helpers import faults
from tests.check.simulator import stale_accesses

SEEDS = range(24)


def repaired(seed, *, branches=True):
    text, target = generate(seed, waits=True, size=30, targets=ACO_TARGETS)
    if not branches:
        generator = Generator(seed, target, waits=True, expert=False)
        text = as_kernel([generator.instruction() for _ in range(30)])
    program = acoviz.parse(text, target, wave_size=wave_size_for(target))
    text = str(acoviz.fix(program, warnings=True).result)
    return acoviz.parse(text, target, wave_size=program.wave_size)


def accounts(program):
    report = acoviz.check(program)
    for wait in (each for each in program.instructions if each.opcode.is_counter_wait):
        first = next(iter(report.why(wait)))
        if first.evidence:
            yield wait, first, first.evidence


def with_counts(program, wait, counts):
    changed = wait.changed(imm=encode_wait(wait.name, counts, program.generation))
    code = [[changed if each is wait else each for each in block.instructions] for block in program.blocks]
    return program.with_code(code)


def missing_waits(program):
    return [each for each in faults(program, without=["missing-barrier"]) if each.kind == "missing-wait"]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_first_reason_names_what_check_finds_without_the_wait(seed):
    program = repaired(seed)
    rows = {row.instruction.id: row for row in acoviz.stalls(program)}
    for wait, first, account in accounts(program):
        broken = {finding.line for finding in missing_waits(with_counts(program, wait, {}))}
        is_needed = any(fate.outcome is Outcome.FAULT for share in account.shares for fate in share.fates)
        assert is_needed == bool(broken), wait.line
        assert not broken or first.consumer.line in broken, wait.line
        row = rows[wait.id]
        assert {each.id for each in first.causes if each} <= {each.id for each in row.operations}
        assert row.decider is None or row.decider in row.operations
        assert row.operations or first.role.name == "IDLE" or first.rule == "covered", wait.line


@pytest.mark.parametrize("seed", SEEDS)
def test_the_safe_count_breaks_nothing_and_one_more_does(seed):
    program = repaired(seed)
    for wait, _, account in accounts(program):
        weakest = with_counts(program, wait, account.safe)
        assert not missing_waits(weakest), wait.line
        assert not stale_accesses(weakest, runs=3), wait.line
        for share in account.shares:
            is_largest = share.safe == counter_limits(program.generation)[share.counter] - 1
            if share.decider and share.decider.outcome is Outcome.FAULT and not is_largest:
                assert missing_waits(with_counts(program, wait, {**account.safe, share.counter: share.safe + 1}))


def test_the_simulator_meets_the_fault_that_one_more_brings():
    """Its runs are random, and some paths are rare. So only code without branches is sure to show the fault."""
    shown = 0
    for program in (repaired(seed, branches=False) for seed in range(8)):
        for wait, _, account in accounts(program):
            for share in account.shares:
                if share.decider and share.decider.conflict and not share.decider.conflict.doubt:
                    weaker = with_counts(program, wait, {**account.safe, share.counter: share.safe + 1})
                    assert stale_accesses(weaker, runs=40), wait.line
                    shown += 1
    assert shown > 20


def test_a_note_that_builds_on_another_does_not_contradict_the_account():
    wait, loads = "s_waitcnt vmcnt(0)", [f"global_load_dword v{n}, v0, s[0:1]" for n in (1, 2, 1)]
    lines = *loads[:2], wait, "ds_write_b32 v9, v1", loads[2], wait, "ds_write_b32 v9, v2", wait, "v_mov_b32 v5, v1"
    report = acoviz.check(acoviz.parse("\n".join(lines), "gfx90a", workgroup_size=64))
    assert "change line 6 to `s_waitcnt vmcnt(1)`" in [each.advice for each in report.findings]
    assert "may have to finish" not in str(report.why(6))
