import pickle

import pytest

import acoviz
from acoviz.dataflow import solver


def rows(state):
    return [(fact.key, fact.value) for fact in state.facts()]


@pytest.mark.parametrize("name", ["reduce", "matmul"])
def test_a_replayed_state_is_the_one_the_pass_had(name, monkeypatch):
    program = acoviz.example(name)
    replayed = acoviz.run(program)
    monkeypatch.setattr(solver, "CHECKPOINT_SPACING", 1)
    recorded = acoviz.run(program)
    assert len(replayed.steps) == len(recorded.steps)
    for ours, theirs in zip(replayed.steps, recorded.steps, strict=True):
        assert rows(ours.state) == rows(theirs.state), (ours.pass_name, ours.number)


def test_replaying_a_visit_gives_each_steps_state():
    record = acoviz.run(acoviz.example("matmul"), "insert_waitcnt").passes[0]
    visit = record.visits[0]
    replayed = [rows(state) for _, state in record.replay(visit)]
    assert replayed == [rows(record.step_at(visit, position).state) for position in range(len(visit.code))]


def test_instructions_keep_their_identity_and_the_input_is_unchanged():
    program = acoviz.example("edges")
    text = str(program)
    trace = acoviz.run(program)
    assert str(program) == text
    assert [i.id for i in trace.result.instructions if not i.inserted_by] == [i.id for i in program.instructions]
    assert len({each.id for each in trace.result.instructions}) == len(trace.result.instructions)


def test_every_inserted_instruction_explains_itself():
    for target in ("GFX6", "GFX10", "GFX11_5", "GFX12"):
        for program in acoviz.examples(target):
            trace = acoviz.run(program)
            for inserted in trace.inserted:
                assert "nothing" not in [reason.rule for reason in trace.why(inserted)], (target, inserted)


def test_a_join_knows_what_each_predecessor_brought():
    trace = acoviz.run(acoviz.example("histogram"), "insert_waitcnt")
    last_join = [step for step in trace.steps if step.is_join][-1]
    assert sorted(last_join.incoming) == [0, 1]


def test_why_refuses_what_is_not_in_the_trace():
    trace = acoviz.run(acoviz.example("saxpy"))
    with pytest.raises(acoviz.AcovizError, match="line 1 holds no instruction"):
        trace.why(1)
    with pytest.raises(acoviz.AcovizError, match="not from this trace"):
        trace.why(acoviz.example("matmul").instructions[40])


def test_programs_survive_pickling():
    program = acoviz.run(acoviz.example("reduce")).result
    assert pickle.loads(pickle.dumps(program)).instructions == program.instructions
