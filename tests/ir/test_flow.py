from hypothesis import given, settings
from hypothesis import strategies as st

from acoviz.ir.flow import Flow


def flow(preds):
    return Flow(preds, preds, sorted_already=False)


def test_a_latch_laid_out_before_its_header_comes_after_it():
    rotated = flow([[], [2], [0, 1], [2]])
    assert rotated.back_edges == {(1, 2)}
    assert rotated.loops == {2: {1, 2}}
    assert rotated.order == [0, 2, 1, 3]


def test_nested_loops_have_depths():
    assert flow([[], [0, 3], [1, 2], [2], [3]]).loop_depths == [0, 1, 2, 1, 0]
    assert flow([[], [0, 6], [1, 3], [2], [3, 4], [4], [5], [6]]).loop_depths == [0, 1, 2, 2, 2, 1, 1, 0]


graphs = st.integers(1, 9).flatmap(
    lambda n: st.lists(st.lists(st.integers(0, n - 1), max_size=3), min_size=n, max_size=n)
)


@settings(derandomize=True, deadline=None)
@given(graphs)
def test_the_order_is_forward_in_any_graph(preds):
    graph = flow(preds)
    assert sorted(graph.order) == list(range(len(preds)))
    for block, sources in enumerate(preds):
        for source in sources:
            assert (source, block) in graph.back_edges or graph.order.index(source) < graph.order.index(block)


def test_a_worklist_goes_in_order_and_holds_each_block_once():
    preds = [[], [2], [0, 1], [2]]
    flow = Flow(preds, preds, sorted_already=False)
    work, visited = flow.worklist([3, 0, 3]), []
    for block in work:
        visited.append(block)
        work.add(*[each for each in flow.succs[block] if each not in visited])
    assert visited == flow.order == [0, 2, 1, 3]
    assert list(flow.worklist(range(4), backward=True)) == [3, 1, 2, 0]
