"""A comparison says first when its figures cannot be taken at their word."""

import json

import pytest

import acoviz
from acoviz.errors import AcovizWarning
from acoviz.hazards import GFX11, Hazard, Rule, checks, depctr
from acoviz.passes.insert_waitcnt import InsertWaitcnt
from tests.comparison.files import command, kernels

LOAD, WAIT, USE = "global_load_dword v1, v0, s[0:1]\n", "s_waitcnt vmcnt(0)\n", "v_add_f32 v2, v1, v1\n"


class BeforeEveryLoad(Rule):
    generations = (GFX11,)

    @checks("VMEM")
    def load(self, instruction, past):
        return Hazard(depctr(va_sdst=0), (), "is a load")


def test_dropping_the_waits_is_no_gain():
    report = acoviz.compare(acoviz.examples()[:2], acoviz.Pipeline(), ["insert_NOPs"])
    assert repr(report).startswith("Warning: The new code has faults that the old has not")
    html = report._repr_html_()
    assert html.index("has faults") < html.index("Totals from")
    assert [each.name for each in report.faulty] == ["edges", "histogram"]
    with pytest.warns(AcovizWarning, match="has faults"):
        assert str(report).startswith("Totals from 2 (100.00% of 2) affected shaders:\nInstrs: ")


def test_an_old_fault_excuses_only_one_like_it_wherever_it_moved(tmp_path):
    old = kernels(tmp_path / "old.s", k=LOAD + USE + WAIT + LOAD + WAIT + USE)
    moved = kernels(tmp_path / "moved.s", k="v_nop\n" + LOAD + USE + WAIT + LOAD + WAIT + USE)
    twice = kernels(tmp_path / "twice.s", k=LOAD + USE + WAIT + LOAD + USE)
    assert "No affected shader has a new fault." in repr(acoviz.compare(old, moved))
    assert acoviz.compare(old, twice).warnings[0].endswith("1 error in 1 shader.")


def test_a_file_and_the_terminal_get_the_warning_too(tmp_path):
    old, new = kernels(tmp_path / "old.s", k=LOAD + WAIT + USE), kernels(tmp_path / "new.s", k=LOAD + USE)
    done = command(old, new, "--format", "json")
    stored = json.loads(done.stdout)
    assert ("has faults" in stored["warnings"][0], stored["paired_by"]) == (True, {"name": 1})
    assert "has faults" in done.stderr
    assert "has faults" in command(old, new, "--format", "csv").stderr


def test_what_was_not_checked_is_not_called_sound(tmp_path):
    old, new = kernels(tmp_path / "old.s", k=LOAD + WAIT + USE), kernels(tmp_path / "new.s", k=LOAD + USE)
    assert "Not checked for new faults: 1 affected shader." in command(old, new, "--no-check").stdout
    programs = acoviz.examples()[:1]
    assert "To check it too: check=True." in repr(acoviz.compare(programs, ["insert_waitcnt"], acoviz.Pipeline()))
    checked = acoviz.compare(programs, ["insert_waitcnt"], acoviz.Pipeline(), check=True)
    assert repr(checked).endswith("No affected shader has a new fault.")


@pytest.mark.parametrize(
    "changed",
    [
        acoviz.Pipeline(rules=[BeforeEveryLoad]),
        pytest.param(
            lambda program: acoviz.run(program, rules=[BeforeEveryLoad]),
            marks=pytest.mark.filterwarnings("ignore::acoviz.errors.AcovizWarning"),
        ),
    ],
)
def test_a_rule_that_did_not_apply_is_not_said_to_cost_nothing(changed):
    programs = [acoviz.example("saxpy", target) for target in ("gfx900", "gfx1030", "gfx1100")]
    report = acoviz.compare(programs, acoviz.Pipeline(), changed)
    assert len(report.affected) == 1
    assert len(report.warnings) == 2
    assert all("BeforeEveryLoad" in each and "(1 of 3 programs)" in each for each in report.warnings)
    assert repr(report).startswith("Warning: ")
    assert not acoviz.compare(programs[2:], acoviz.Pipeline(), changed).warnings


def test_switching_off_a_rule_that_the_chip_lacks_is_said():
    without = acoviz.Pipeline(without=["VMEMtoScalarWriteHazard"])
    (warning,) = acoviz.compare(acoviz.examples("gfx1100")[:1], without, acoviz.Pipeline()).warnings
    assert "does not apply to gfx1100" in warning


def test_code_that_was_left_out_is_not_said_to_be_the_same():
    paste = acoviz.parse(f"{LOAD}...\n{WAIT}", target="gfx900")
    assert repr(acoviz.compare(paste, paste)).startswith("Warning: Code that is left out")


def test_the_passes_that_both_sides_start_with_run_once(monkeypatch):
    runs, schedule = [], InsertWaitcnt.schedule
    monkeypatch.setattr(InsertWaitcnt, "schedule", lambda *given: runs.append(schedule(*given)))
    assert acoviz.compare(acoviz.examples()[:2], ["insert_waitcnt"], acoviz.Pipeline(), jobs=1).affected
    assert len(runs) == 2
