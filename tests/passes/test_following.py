"""One load through the stages, and the comparison of a schedule with the driver's."""

import pytest

import acoviz
from acoviz.dataflow.moves import is_load


@pytest.mark.parametrize("target", ["gfx900", "gfx1100", "gfx1201"])
def test_a_load_is_the_same_from_whichever_stage_it_is_followed(target):
    finished = acoviz.example("skinning", target, stage="asm")
    for load in list(filter(is_load, finished.instructions))[::5]:
        legs = acoviz.follow(finished, load).legs
        assert len({leg.load.definitions[0].temp for leg in legs if leg.stage != "asm"}) == 1
        assert len({leg.load.writes for leg in legs if leg.stage not in ("ssa", "spilled")}) == 1
        early = next(leg.load for leg in legs if leg.stage == "spilled")
        assert acoviz.follow(finished.at_stage("spilled"), early.line).legs[-1].load.line == load.line


def test_it_names_the_pass_that_moved_the_load_and_where_the_answer_ends():
    journey = acoviz.follow(acoviz.example("matmul", "gfx1100", stage="spilled"), 57)
    before, after = (leg for leg in journey.legs if leg.stage == "spilled")
    assert after.made_by == "schedule_program" and after.distance > before.distance and "search ended" in after.reason
    assert "agrees" in journey._repr_html_()
    assert "the question ends here" in repr(acoviz.follow(acoviz.example("lighting", "gfx1100", stage="asm"), 20))


def test_a_changed_scheduler_is_said_to_differ_from_the_driver():
    class Idle(acoviz.passes.ScheduleProgram):
        def most_moves(self, kind, load):
            return 0

    spilled = acoviz.example("matmul", stage="spilled")
    assert "(After RA) agrees" in repr(acoviz.run(spilled, "schedule_program").listing())
    assert "(After RA) differs" in repr(acoviz.run(spilled, Idle).listing())


def test_what_is_no_load_is_refused():
    program = acoviz.parse("v_mov_b32 v1, 0\nglobal_load_dword v1, v[2:3], off", "gfx900")
    with pytest.raises(acoviz.AcovizError, match="takes a load"):
        acoviz.follow(program, 1)
    assert "ACO_DEBUG=liveinfo" in repr(acoviz.follow(program, 2))


@pytest.mark.parametrize("target", ["gfx900", "gfx1100", "gfx1201"])
def test_the_late_schedulers_lead_from_lowered_to_hw_unless_a_note_says_otherwise(target):
    for finished in acoviz.examples(target):
        lowered = finished.at_stage("lowered")
        result = acoviz.run(lowered, lowered.skipped_passes).result
        is_same = [each.text for each in result.instructions] == [each.text for each in finished.instructions]
        assert is_same or "disable_wqm" in lowered.notes[-1]


def test_a_listing_has_the_demand_as_a_column():
    spilled = acoviz.example("saxpy", stage="spilled")
    highest = acoviz.demand(spilled).highest
    assert f"v{highest.vgprs} s{highest.sgprs} {highest.instruction.line}" in repr(spilled.listing(demand=True))
