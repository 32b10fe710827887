import pytest

import acoviz

SAMPLE = "image_sample v[{0}:{1}], {2}, s[0:7], s[8:11] dmask:0x3 dim:SQ_RSRC_IMG_2D"


def run(lines, target):
    return acoviz.run(acoviz.parse("\n".join(lines), target=target, wave_size=32), "form_hard_clauses")


def clauses(*lines, target="gfx1100"):
    """The first line and the length of each."""
    return [(clause.line, clause.imm + 1) for clause in run(lines, target).inserted]


def loads(count, descriptor="s[0:3]"):
    return [f"buffer_load_dword v{n + 1}, v0, {descriptor}, 0 offen" for n in range(count)]


@pytest.mark.parametrize("target", ["gfx1010", "gfx1030"])
def test_examples_end_as_aco_ends_them(target):
    for bare, final in zip(acoviz.examples(target), acoviz.examples(target, stage="final"), strict=True):
        assert list(map(str, acoviz.run(bare).result.instructions)) == list(map(str, final.instructions))


def test_a_clause_ends_at_another_descriptor_or_instruction():
    assert clauses(*loads(2), *loads(3, "s[4:7]"), "s_nop 0", *loads(1, "s[4:7]")) == [(1, 2), (3, 3)]


@pytest.mark.parametrize(("target", "expected"), [("gfx1030", [(1, 63), (64, 2)]), ("gfx1100", [(1, 32), (33, 32)])])
def test_the_longest_clause(target, expected):
    assert clauses(*loads(65), target=target) == expected


@pytest.mark.parametrize(("target", "expected"), [("gfx1030", []), ("gfx1100", [(1, 2)])])
def test_stores_form_clauses_from_gfx11(target, expected):
    assert clauses(*["global_store_dword v[0:1], v2, off"] * 2, target=target) == expected


@pytest.mark.parametrize(("target", "expected"), [("gfx1010", []), ("gfx1030", [(1, 2)])])
def test_scattered_addresses_stay_out_on_gfx10_1(target, expected):
    assert clauses(SAMPLE.format(4, 5, "[v0, v2]"), SAMPLE.format(6, 7, "[v0, v2]"), target=target) == expected


@pytest.mark.parametrize(("target", "expected"), [("gfx1100", [(1, 2)]), ("gfx1150", [])])
def test_samples_that_may_become_loads_stay_out(target, expected):
    assert clauses(SAMPLE.format(4, 5, "v[0:1]"), SAMPLE.format(6, 7, "v[0:1]"), target=target) == expected


def test_state_and_reason_name_the_members():
    trace = run([*loads(3), "s_endpgm"], "gfx1100")
    assert [[fact.value for fact in step.state.facts()] for step in trace.steps] == [
        ["2 of 3 to come"],
        ["1 of 3 to come"],
        [],
        [],
    ]
    (reason,) = trace.why(trace.inserted[0])
    assert [cause.line for cause in reason.causes] == [1, 2, 3]
    assert "s_endpgm" in str(reason)


def test_a_clause_in_the_input_is_explained_and_kept():
    trace = run(["s_clause 0x1", *loads(4)], "gfx1100")
    assert [(clause.line, clause.imm) for clause in trace.inserted] == [(4, 1)]
    assert "lines 2 to 3" in repr(trace.why(1))
