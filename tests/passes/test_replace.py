"""`replace=` puts a subclass in the place of the pass or rule that it extends."""

import subprocess
import sys

import pytest

import acoviz
from acoviz import hazards, passes
from acoviz.passes.pipeline import PASSES

MASK_WRITE = "v_cndmask_b32 v0, 0, 0, s[0:1]\ns_mov_b32 s1, 0\ns_mov_b32 s2, s1\n"


class NoWaits(passes.InsertWaitcnt):
    def transfer(self, state, instruction, site):
        pass


class Never(hazards.VALUMaskWriteHazard):
    wave_sizes = ()


class Unchanged(hazards.VALUMaskWriteHazard):
    pass


def mask_write():
    return acoviz.parse(MASK_WRITE, target="gfx1100", wave_size=64)


def test_each_pass_is_a_public_class_with_its_name():
    assert [getattr(passes, row.analysis).name for row in PASSES.values()] == list(PASSES)
    assert all(getattr(passes, name) is not None for name in passes.__all__)


def test_the_namespace_loads_no_pass_until_one_is_used():
    work = "import acoviz, sys; acoviz.passes; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", work], capture_output=True, text=True, check=True).stdout.split()
    assert not [name for name in loaded if name.startswith("acoviz.passes.")]


def test_a_subclass_takes_the_place_of_its_pass():
    program = acoviz.example("saxpy")
    trace = acoviz.run(program, replace=[NoWaits])
    assert [each.name for each in trace.passes] == [each.name for each in acoviz.run(program).passes]
    assert type(trace["insert_waitcnt"].analysis) is NoWaits
    assert "s_waitcnt " not in str(trace.result)


def test_a_subclass_of_a_rule_takes_its_place_and_its_name():
    assert not acoviz.run(mask_write(), "insert_NOPs", replace=[Unchanged]).notes
    trace = acoviz.run(mask_write(), "insert_NOPs", replace=Unchanged)
    assert [reason.rule for reason in trace.why(trace.inserted[0])] == ["VALUMaskWriteHazard"]
    with pytest.warns(acoviz.AcovizWarning, match="was not run"):
        assert not acoviz.run(mask_write(), "insert_NOPs", replace=[Never]).inserted


def test_a_subclass_of_the_hazard_pass_still_takes_rules():
    class Mine(passes.InsertNops):
        pass

    assert acoviz.run(mask_write(), Mine).inserted
    assert not acoviz.run(mask_write(), Mine, without=["VALUMaskWriteHazard"]).inserted
    assert not acoviz.run(mask_write(), "insert_NOPs", replace=[Mine], without=["VALUMaskWriteHazard"]).inserted


def test_compare_checks_a_replacement_even_on_workers():
    class Local(NoWaits):
        pass

    comparison = acoviz.compare(acoviz.examples()[:2], acoviz.Pipeline(), acoviz.Pipeline(replace=[Local]), jobs=2)
    assert len(comparison.affected) == 2
    assert "a gain may not be real" in repr(comparison)


def test_a_replacement_that_the_chip_does_not_run_is_reported():
    class Mine(passes.InsertDelayAlu):
        pass

    program = acoviz.example("saxpy", "gfx900")
    with pytest.warns(acoviz.AcovizWarning, match="Replacing insert_delay_alu changes nothing"):
        acoviz.run(program, replace=[Mine])
    assert "changes nothing" in repr(acoviz.compare([program], acoviz.Pipeline(), acoviz.Pipeline(replace=[Mine])))


class Fuser(passes.FormMad):
    pass


class NewRule(hazards.Rule):
    @hazards.checks("VALU")
    def look(self, instruction, past):
        return None


@pytest.mark.parametrize(
    ("named", "replace", "message"),
    [
        ((), [NoWaits, passes.InsertWaitcnt], "two classes replace insert_waitcnt"),
        ((), [Never, Unchanged], "two rules"),
        ((), [Fuser], "form_mad is to be replaced, but is not among the passes"),
        (("insert_NOPs",), [NoWaits], "not among the passes"),
        ((), [int], "int extends no built-in pass"),
        ((), ["insert_waitcnt"], "extends no built-in pass"),
        ((), [NewRule], "NewRule extends no built-in rule"),
    ],
)
def test_what_can_replace_nothing_is_refused(named, replace, message):
    with pytest.raises(acoviz.AcovizError, match=message):
        acoviz.run(mask_write(), *named, replace=replace)
