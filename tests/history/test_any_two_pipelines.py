"""`history.replay` on pipelines of one's own: finding an example, cutting it down, and writing it as a test."""

import ast
from pathlib import Path

import pytest

import acoviz
from acoviz import Pipeline, passes
from acoviz.dataflow import Counter
from acoviz.history import changes, replay

EXAMPLES = acoviz.examples("gfx1100")
LOOP = """
top:
    v_add_f32 v2, v1, v1
    v_mov_b32 v9, 0
    buffer_load_b32 v1, v0, s[0:3], 0 offen
    s_add_u32 s8, s8, 1
    s_cbranch_scc1 top
    s_endpgm
"""


class OrderedScalarLoads(passes.InsertWaitcnt):
    unordered_events = 0


class NoBackEdges(passes.InsertWaitcnt):
    def predecessors(self, block):
        return (), ()


class DrainsInLoops(passes.InsertWaitcnt):
    def waits_at_end(self, state, block):
        return {Counter.VM: 0} if "loop-header" in block.kinds else {}


class Same(passes.InsertWaitcnt):
    pass


def replacing(kind, programs=EXAMPLES):
    return replay(programs, Pipeline(), Pipeline(replace=[kind]))


def test_of_several_programs_it_takes_the_first_that_differs():
    found = replacing(OrderedScalarLoads)
    differing = acoviz.compare(EXAMPLES, *found.pipelines, check=False).affected
    assert found.differs and found.after.program.name == differing[0].name != EXAMPLES[0].name
    assert found.first_difference < found.first_edit
    assert "is the first program whose code differs" in repr(found)


def test_it_says_so_if_none_differs():
    found = replacing(Same)
    assert (found.differs, found.first_difference) == (False, None)
    assert f"the same in all {len(EXAMPLES)} programs" in repr(found)
    for action in found.reduced, found.as_test:
        with pytest.raises(acoviz.AcovizError, match="the same code"):
            action()


def test_files_are_read_with_the_readers_keywords(tmp_path):
    (tmp_path / "loop.s").write_text(LOOP)
    assert replay(tmp_path, [], ["insert_waitcnt"], target="gfx1100").differs


def test_an_example_is_cut_down_to_the_lines_that_matter():
    small = replacing(OrderedScalarLoads).reduced()
    assert [each.opcode.is_smem for each in small.after.program.instructions] == [True, True, False]
    assert small.differs


def test_control_flow_stays_only_where_it_is_needed():
    small = replacing(NoBackEdges, acoviz.parse(LOOP, "gfx1100")).reduced().after.program
    assert [each.name for each in small.instructions] == ["v_add_f32", "buffer_load_dword", "s_cbranch_scc1"]


def test_keep_chooses_what_the_example_must_still_show():
    def has_two_waits(before, after):
        return sum(each.opcode.is_counter_wait for each in after.instructions) > 1

    small = replacing(OrderedScalarLoads).reduced(has_two_waits)
    assert has_two_waits(None, small.after.result) and len(small.after.program.instructions) <= 6
    with pytest.raises(acoviz.AcovizError, match="nothing to keep"):
        small.reduced(lambda before, after: False)


@pytest.mark.parametrize(
    "make",
    [
        lambda: replacing(OrderedScalarLoads),
        lambda: replacing(DrainsInLoops),
        lambda: replacing(NoBackEdges, acoviz.parse(LOOP, "gfx1100")),
        lambda: replay(EXAMPLES, ["insert_waitcnt"], acoviz.run),
        *(lambda change=change: change.replay(change.shader) for change in changes.values()),
    ],
)
def test_the_written_test_passes_after_the_change_and_fails_before(make):
    found = make()
    source, (before, after) = found.as_test("test_it"), found.pipelines
    assert source.count("\n") < 30
    names = dict(globals())
    exec(source, names)
    names["test_it"]()
    exec(source.replace(f"pipeline={after!r}", f"pipeline={before!r}"), names)
    with pytest.raises(acoviz.testing.Mismatch):
        names["test_it"]()


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize("others", [["insert_waitcnt"], ["insert_delay_alu"]])
def test_a_pass_that_only_one_side_has(swap, others):
    program = acoviz.parse("v_rcp_f32 v0, v1\nv_mul_f32 v2, v0, v0\n", "gfx1100")
    sides = [others, [*others, "insert_NOPs"] if "insert_waitcnt" in others else ["insert_NOPs", *others]]
    found = replay(program, *(sides[::-1] if swap else sides))
    old, new = found.steps(found.first_edit)
    assert new.instruction.line == 2 and (old if swap else new).pass_name == "insert_NOPs"
    assert "va_vdst(0)" in repr(found.at(found.first_edit))


def test_a_class_is_no_pipeline_and_the_error_says_what_is():
    with pytest.raises(acoviz.AcovizError, match=r"Pipeline\(replace=\[Same\]\)"):
        replay(EXAMPLES, Pipeline(), Same)


def test_compare_gives_the_figures_that_early_ir_has():
    report = acoviz.compare(acoviz.examples("gfx1100", stage="ra"), [], ["optimize_postRA"])
    assert list(report.totals) == ["Instrs", "SGPRs", "VGPRs", "MaxWaves"]
    assert "has no CodeSize, Latency or InvThroughput" in repr(report)


def test_the_five_changes_use_public_names_alone():
    folder = Path(acoviz.history.__file__).parent
    variants = [path for path in folder.glob("*.py") if "CHANGE = " in path.read_text()]
    assert len(variants) == len(changes)
    for path in *variants, folder / "shared_entries.py":
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("acoviz") and ".history." not in node.module:
                public = __import__(node.module, fromlist=["__all__"]).__all__ if node.module.count(".") < 2 else ()
                assert {alias.name for alias in node.names} <= set(public), path.name
            if isinstance(node, ast.Attribute) and node.attr != "_replace":  # that is a named tuple's
                assert not node.attr.startswith("_"), path.name
