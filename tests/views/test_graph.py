"""The control-flow graph."""

import pytest

import acoviz
from tests.views.samples import LOOP, traced


def ladder(count):
    return (
        "".join(f"b{n}:\nv_mov_b32 v0, {n % 9}\ns_cbranch_scc1 b{n + 1}\n" for n in range(count))
        + f"b{count}:\ns_branch b0"
    )


def test_a_loop_has_a_back_edge_and_what_is_pending_at_its_header():
    graph = traced(LOOP).cfg()
    assert "loop  lines 3-5 · loop header  -> loop (back edge), loop+1\n    on entry: v1 vmcnt(0)" in repr(graph)
    assert b"s_waitcnt vmcnt(0)" in graph.svg()
    assert "on entry" not in repr(traced(LOOP).program.cfg())


def test_linear_and_logical_edges_are_told_apart():
    program = acoviz.example("reduce")
    graph = program.cfg()
    for kind, own, other in (("linear", "linear_preds", "logical_preds"), ("logical", "logical_preds", "linear_preds")):
        only = {
            (p, i)
            for i, block in enumerate(program.blocks)
            for p in getattr(block, own)
            if p not in getattr(block, other)
        }
        assert {(edge.source, edge.target) for edge in graph.edges if edge.kind == kind} == only != set()
    assert "style=dashed" in graph.digraph().source and "style=dotted" in graph.digraph().source


def test_blocks_hold_code_or_a_summary():
    program = acoviz.example("matmul")
    assert b"ds_read" in program.cfg(detail="code").svg()
    assert b"ds_read" not in program.cfg(detail="summary").svg()


def test_a_large_graph_folds_and_keeps_the_edges_of_the_folded_parts():
    program = acoviz.parse(ladder(2000), target="gfx900")
    assert len(program.cfg().nodes) == 31
    graph = program.cfg(block="b1000")
    assert [node.name for node in graph.nodes if node.folded] == ["entry to b994", "b1006 to b2000"]
    assert "-> entry to b994 (back edge)" in repr(graph)
    assert graph.png().startswith(b"\x89PNG")


def test_an_unknown_block_lists_the_blocks():
    with pytest.raises(acoviz.AcovizError, match="The blocks: entry, loop"):
        traced(LOOP).cfg(block="nowhere")
