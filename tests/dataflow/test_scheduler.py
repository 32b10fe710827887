"""A pass that reorders makes one decision a step, and gets the views of any other pass."""

import json
from itertools import combinations, permutations

import pytest

import acoviz
from acoviz.dataflow import Fact, Reason, Scheduler, State
from acoviz.dataflow.moves import moved_ids
from acoviz.views.explorer.chunks import Chunks
from acoviz.views.explorer.subjects import shaders_of


class Stack(State):
    def __init__(self, waiting, placed=()):
        self.waiting, self.placed = list(waiting), list(placed)

    def copy(self):
        return Stack(self.waiting, self.placed)

    def facts(self):
        return [Fact("block", "placed", str(len(self.placed)))]


class Reverse(Scheduler):
    def begin(self, block, previous):
        return Stack(self.program.blocks[block].instructions)

    def decide(self, state, decision):
        if not state.waiting:
            return None
        state.placed.append(picked := state.waiting.pop())
        decision.move(picked, Reason("last", "It was the last.", picked))
        return picked

    def order(self, state):
        return state.placed


def movs(count):
    return acoviz.parse("\n".join(f"v_mov_b32 v{n % 200}, 0" for n in range(count)), target="gfx1030")


def test_steps_are_at_the_instructions_that_were_decided_on():
    trace = acoviz.run(movs(3), Reverse)
    assert [step.instruction.line for step in trace.steps] == [3, 2, 1]
    assert [step.number for step in trace["Reverse"].steps_of(trace.at_line(1))] == [2]
    assert str(trace.result).split("\n")[:3] == ["v_mov_b32 v2, 0", "v_mov_b32 v1, 0", "v_mov_b32 v0, 0"]
    assert str(trace.why(2)) == "It was the last."
    assert "2 moved" in repr(trace.diff())
    assert "3 > v_mov_b32 v2" in repr(trace.steps[0])


def test_states_are_replayed_from_checkpoints():
    trace = acoviz.run(movs(600), Reverse)
    assert [len(trace.steps[n].state.placed) for n in (0, 255, 256, 300, 599)] == [1, 256, 257, 301, 600]


def test_two_instructions_may_be_merged():
    class Merge(Reverse):
        def decide(self, state, decision):
            if not state.waiting:
                return None
            kept, gone = state.waiting.pop(), state.waiting.pop()
            state.placed.append(decision.replace(kept, kept.changed(definitions=gone.definitions)))
            decision.remove(gone, Reason("merged", "It is part of the other.", gone))
            return gone

    trace = acoviz.run(movs(2), Merge)
    assert [(each.line, str(each)) for each in trace.result.instructions] == [(2, "v_mov_b32 v0, 0")]
    assert str(trace.why(1)) == "It is part of the other."


def test_losing_an_instruction_and_never_ending_are_errors():
    class Losing(Reverse):
        def order(self, state):
            return state.placed[1:]

    class Endless(Reverse):
        def decide(self, state, decision):
            return state.waiting[0]

    with pytest.raises(acoviz.AcovizError, match="Losing lost or repeated"):
        acoviz.run(movs(2), Losing)
    with pytest.raises(acoviz.AcovizError, match="Endless is not done after"):
        acoviz.run(movs(2), Endless)


def test_the_explorer_has_every_chunk():
    chunks = Chunks(shaders_of(acoviz.run(movs(40), Reverse)))
    made = {key: json.loads(chunks.json(key)) for key in (*chunks.other_keys(), *chunks.step_keys())}
    assert not [key for key, chunk in made.items() if "failure" in chunk]
    assert made["0/0/steps/0/0"]["steps"][0]["edits"][0]["action"] == "move"


def test_the_fewest_instructions_count_as_moved():
    code = movs(5).instructions
    for order in permutations(code):
        ids = [each.id for each in order]
        kept = [each for each in ids if each not in moved_ids(code, order)]
        assert kept == sorted(kept)
        assert not any(list(more) == sorted(more) for more in combinations(ids, len(kept) + 1))
