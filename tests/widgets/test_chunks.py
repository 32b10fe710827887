"""What the front end is sent is what the passes recorded."""

import re
from itertools import pairwise

import pytest

import acoviz
from tests.widgets.kernel import chunk, rows, text_of
from tests.widgets.samples import RACE, TWO_LOADS


@pytest.mark.parametrize(("name", "target"), [("histogram", "gfx1201"), ("reduce", "gfx900")])
def test_each_step_has_the_state_of_the_trace(name, target):
    explorer = acoviz.explore(acoviz.example(name, target=target))
    for index, record in enumerate(explorer.trace.passes):
        sent = []
        while len(sent) < record.step_count:
            part = chunk(explorer, f"steps/{index}/{len(sent) // 32}")
            for step in part["steps"]:
                facts = (part["facts"][number] for number in part["states"][step["states"][1]])
                sent.append([(part["entries"][entry][1], value) for entry, value, _ in facts])
        states = (record.step(number).state for number in range(record.step_count))
        assert sent == [[(fact.subject, fact.value) for fact in state.facts()] for state in states]


def notes(explorer, index):
    return {text_of(row): row["note"] for row in rows(explorer, index) if "note" in row}


def test_a_wait_is_noted_with_what_it_is_for_and_not_with_all_that_it_finishes():
    explorer = acoviz.explore(TWO_LOADS.replace("s3, v1", "s3, v2"), target="gfx900")
    assert notes(explorer, 0) == notes(explorer, 1) == {"s_waitcnt vmcnt(0)": "for v2 from line 2"}
    assert notes(acoviz.explore(RACE, target="gfx900"), 0) == {"s_waitcnt vmcnt(1)": "for v1 from line 1"}


def test_a_wait_that_is_too_weak_is_not_credited_with_its_repair():
    explorer = acoviz.explore(TWO_LOADS.replace("v_mov_b32 v4, 1.0", "s_waitcnt vmcnt(2)"), target="gfx900")
    assert notes(explorer, 0) == {}


def test_a_join_names_the_path_and_the_rule_behind_a_hazard():
    loop = ".L:\ns_mov_b32 s5, 0\nv_cndmask_b32 v0, 0, 1, s[4:5]\ns_cbranch_scc1 .L\ns_endpgm"
    explorer = acoviz.explore(f"s_nop 0\n{loop}", target="gfx1100", wave_size=64)
    steps = chunk(explorer, "steps/1/0")
    join = next(step["join"] for step in steps["steps"] if step.get("join", {}).get("looped"))
    rows = [steps["joinRows"][number] for number in join["rows"]]
    assert "The path from .L forces s[4:5] (VALUMaskWriteHazard)" in join["sentences"][1]
    assert [(row["subject"], row["incoming"]) for row in rows] == [("s[4:5]", ["", "set"])]


def test_every_built_in_pass_says_what_it_does():
    subjects = [acoviz.example("saxpy", stage=stage) for stage in ("ssa", "ra", "hw")]
    for subject in (*subjects, acoviz.parse(RACE, target="gfx900")):
        assert all(each["meaning"] for each in chunk(acoviz.explore(subject), "scene")["passes"])


@pytest.mark.parametrize(("name", "target"), [("lighting", "gfx1100"), ("matmul", "gfx900")])
def test_a_steps_changes_lead_from_the_state_before_it_to_the_one_after(name, target):
    explorer = acoviz.explore(acoviz.example(name, target=target))
    statuses = set()
    for index, record in enumerate(explorer.trace.passes):
        for number in range(0, record.step_count, 32):
            part = chunk(explorer, f"steps/{index}/{number // 32}")
            for step in part["steps"]:
                before, after = (set(part["states"][state]) for state in step["states"])
                changes = step.get("changes", [])
                now = [fact for status, fact, _ in changes if status != "removed"]
                old = [fact for _, _, fact in changes if fact is not None]
                assert (slots(part, now), slots(part, old)) == (
                    slots(part, after - before),
                    slots(part, before - after),
                )
                statuses.update(status for status, _, _ in changes)
    assert statuses >= {"added", "changed", "removed"}


def slots(part, facts):
    """Each group, counter and register that the facts speak of."""
    entries = [part["entries"][part["facts"][fact][0]] for fact in facts]
    return {
        (group, counter, register)
        for group, subject, counter, *_, ranges in entries
        for register in [first + n for first, count in ranges for n in range(count)] or [subject]
    }


def test_a_graph_of_many_blocks_is_a_column_in_which_no_two_edges_share_a_track():
    text = "".join(f"L{n}:\ns_cbranch_scc0 L{n + 3}\ns_cbranch_vccz L{max(n - 2, 0)}\n" for n in range(120))
    explorer = acoviz.explore(f"{text}L120:\nL121:\nL122:\ns_endpgm", target="gfx900")
    graph, flow = chunk(explorer, "graph/2"), explorer.trace.program.flow
    assert len({node["x"] for node in graph["nodes"]}) == 1
    assert sorted(graph["nodes"], key=lambda node: node["y"]) == sorted(graph["nodes"], key=lambda node: node["block"])
    drawn = {(edge["from"], edge["to"]) for edge in graph["edges"]}
    assert drawn >= {(pred, block) for block in range(48, 72) for pred in flow.preds[block]}
    corners = [list(map(int, re.findall(r"\d+", edge["path"]))) for edge in graph["edges"]]
    runs = sorted(
        (x, min(y, other), max(y, other)) for _, _, x, y, _, other, _, _ in (c for c in corners if len(c) == 8)
    )
    assert runs[0][0] > 0 and runs[-1][0] < graph["width"]
    assert all(x != next_x or bottom < top for (x, _, bottom), (next_x, top, _) in pairwise(runs))


def test_a_race_opens_where_the_waits_are_checked_and_not_in_their_repair():
    code = "v_lshlrev_b32 v1, 2, v0\nv_xor_b32 v2, 256, v1\nds_write_b32 v1, v0\nds_read_b32 v3, v2\ns_endpgm"
    explorer = acoviz.explore(acoviz.check(acoviz.parse(code, "gfx900", workgroup_size=128)))
    step = explorer.trace.steps[explorer.step]
    assert (step.pass_name, step.instruction.line) == ("check_waits", 4)
