"""Each named decision has an effect when it is overridden, and none when the override only asks its base."""

import inspect
from pathlib import Path

import pytest

import acoviz
from acoviz import hazards, passes
from acoviz.dataflow import Analysis, Counter, State, build
from acoviz.passes import Event, Pipe, decisions
from acoviz.passes.pipeline import PASSES
from tests.widgets.kernel import edit

WAITS, NOPS, DELAYS = passes.InsertWaitcnt, passes.InsertNops, passes.InsertDelayAlu
CLAUSES, COMBINE = passes.FormHardClauses, passes.CombineDelayAlu
LOAD, LOAD2 = "buffer_load_dword v1, v0, s[0:3], 0 offen", "buffer_load_dword v2, v0, s[0:3], 0 offen"
USE, SET = "v_add_f32 v5, v1, v1", "v_mov_b32 v1, 0"
LDS, SCALAR = "ds_read_b32 v1, v0", "s_load_dword s4, s[0:1], 0"
STORE = "buffer_store_dword %0:s[0-3], %0:v[0], 0, %0:v[1] storage:buffer"
BARRIER = "p_barrier storage:buffer semantics:release scope:workgroup exec_scope:workgroup; s_barrier"
BRANCH = "s_cbranch_scc1 next; next:"
TRANS = "v_rcp_f32 v1, v0"
SPLIT = "v_mov_b32 v0, 1; s_mov_b64 exec, -1; v_mov_b32 v1, 2; v_nop; v_add_f32 v2, v0, v1"
TWO_DELAYS = "s_delay_alu instid0(VALU_DEP_1); v_nop; s_delay_alu instid0(VALU_DEP_2); v_nop"
VM0, LGKM0 = "s_waitcnt vmcnt(0)", "s_waitcnt lgkmcnt(0)"


def answer(value):
    return lambda self, *arguments: value


# The class, a decision and its new value, the target, the code, and what goes in before and after the change.
CASES = [
    (WAITS, "unordered_events", Event.VMEM, "gfx900", f"{LOAD}; {LOAD2}; {USE}", ["s_waitcnt vmcnt(1)"], [VM0]),
    (WAITS, "counter_of", answer(Counter.VM), "gfx900", f"{LDS}; {USE}", [LGKM0], [VM0]),
    (
        WAITS,
        "counter_limits",
        answer({Counter.VM: 1}),
        "gfx900",
        f"{LOAD}; {LOAD2}; {USE}",
        ["s_waitcnt vmcnt(1)"],
        [VM0],
    ),
    (WAITS, "waits_in", answer({}), "gfx900", f"{LOAD}; {VM0}; {USE}", [], [VM0]),
    (WAITS, "loading_at_start", hazards.VGPR_MASK, "gfx900", USE, [], [VM0]),
    (WAITS, "starts", answer(()), "gfx900", f"{LOAD}; {USE}", [VM0], []),
    (WAITS, "reads_late", answer(0), "gfx900", f"exp mrt0 v1, off, off, off; {SET}", ["s_waitcnt expcnt(0)"], []),
    (WAITS, "paths_of", answer(0), "gfx900", f"{LOAD}; {LOAD}", [], [VM0]),
    (WAITS, "conflicts", lambda _, __, ___, entry: entry.registers, "gfx900", f"{LOAD}; v_nop", [], [VM0]),
    (WAITS, "may_overwrite", answer(-1), "gfx900", f"{LOAD}; {SET}", [VM0], []),
    (WAITS, "writes_in_order", answer(False), "gfx900", f"{LDS}; {LDS}", [], [LGKM0]),
    (WAITS, "leaves_program", answer(False), "gfx900", f"{LOAD}; s_setpc_b64 s[8:9]", [VM0], []),
    (WAITS, "also_waits_for", answer({Counter.VM: 0}), "gfx900", f"v_nop; {LOAD}; v_nop; v_nop", [], [VM0]),
    (WAITS, "waits_at_end", answer({Counter.VM: 0}), "gfx900", f"{LOAD}; {BRANCH}; {LOAD}; s_endpgm", [], [VM0, VM0]),
    (WAITS, "sync_of", answer(passes.Sync()), "gfx1030", f"{STORE}; {BARRIER}", ["s_waitcnt_vscnt %0:null imm:0"], []),
    (WAITS, "fence_waits_for", answer(False), "gfx1030", f"{STORE}; {BARRIER}", ["s_waitcnt_vscnt %0:null imm:0"], []),
    (WAITS, "signals", answer(()), "gfx1030", f"{STORE}; {BARRIER}", ["s_waitcnt_vscnt %0:null imm:0"], []),
    (WAITS, "kept_in_order", answer(0), "gfx900", f"{STORE}; {BARRIER}", [], [VM0]),
    (WAITS, "predecessors", answer(((), ())), "gfx900", f"{LOAD}; {BRANCH}; {USE}", [VM0], []),
    (
        WAITS,
        "build_waits",
        answer([build("s_waitcnt")]),
        "gfx900",
        f"{LOAD}; {USE}",
        [VM0],
        ["s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)"],
    ),
    (WAITS, "frees_vgprs_early", answer(True), "gfx1100", "s_endpgm", [], ["s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)"]),
    (WAITS, "needs", answer([]), "gfx900", f"{LOAD}; {USE}", [VM0], []),
    (NOPS, "wait_states", answer(9), "gfx900", f"v_readfirstlane_b32 s0, v0; v_nop; {LOAD}", ["s_nop 3"], []),
    (NOPS, "wait_states", answer(0), "gfx900", "s_mov_b32 m0, 0; v_nop; s_movrels_b32 s1, s2", [], ["s_nop 0"]),
    (NOPS, "predecessors", answer(()), "gfx1100", f"{TRANS}; {BRANCH}; {USE}", ["s_waitcnt_depctr 0xfff"], []),
    (NOPS, "leaves_program", answer(False), "gfx900", f"{SET}; s_setpc_b64 s[8:9]", ["s_nop 0"], []),
    (
        hazards.VALUTransUseHazard,
        "fix_for",
        answer(build("v_nop")),
        "gfx1100",
        f"{TRANS}; {USE}",
        ["s_waitcnt_depctr 0xfff"],
        ["v_nop"],
    ),
    (
        hazards.VALUTransUseHazard,
        "waits_for_valu",
        answer(False),
        "gfx1100",
        f"{TRANS}; ds_nop; {USE}",
        [],
        ["s_waitcnt_depctr 0xfff"],
    ),
    (hazards.VALUPartialForwardingHazard, "most_to_read", 0, "gfx1100", SPLIT, ["s_waitcnt_depctr 0xfff"], []),
    (
        hazards.VALUPartialForwardingHazard,
        "search_limit",
        (1, 1),
        "gfx1100",
        "s_nop 0; s_nop 0; v_add_f32 v2, v0, v1",
        [],
        ["s_waitcnt_depctr 0xfff"],
    ),
    (DELAYS, "reach", (3, 1, 3), "gfx1100", f"{SET}; v_nop; {USE}", ["s_delay_alu instid0(VALU_DEP_2)"], []),
    (
        DELAYS,
        "pipe_of",
        answer(Pipe.VALU),
        "gfx1100",
        f"{TRANS}; {USE}",
        ["s_delay_alu instid0(TRANS32_DEP_1)"],
        ["s_delay_alu instid0(VALU_DEP_1)"],
    ),
    *(
        (DELAYS, name, answer(value), "gfx1100", f"{SET}; {BRANCH}; {USE}", ["s_delay_alu instid0(VALU_DEP_1)"], [])
        for name, value in {
            "latency_of": 1,
            "issue_cycles_of": 9,
            "hardware_waits": {"va_vdst": 0},
            "forgets_results": True,
            "reads_of": 0,
            "results_to_name": (),
            "outlasts_results": True,
            "continues_from": (),
        }.items()
    ),
    *(
        (
            DELAYS,
            name,
            answer(0),
            "gfx1100",
            "v_cmp_eq_u32 vcc, 0, v0; v_cndmask_b32 v1, 0, v2, vcc",
            [],
            ["s_delay_alu instid0(VALU_DEP_1)"],
        )
        for name in ("is_forwarded", "lane_mask_of")
    ),
    (CLAUSES, "shortest_clause", 3, "gfx1030", f"{LOAD}; {LOAD2}", ["s_clause 0x1"], []),
    (CLAUSES, "longest_clause", answer(2), "gfx1030", f"{LOAD}; {LOAD2}; {LOAD}", ["s_clause 0x2"], ["s_clause 0x1"]),
    (CLAUSES, "kind_of", answer("LDS"), "gfx1030", f"{LDS}; {LDS}", [], ["s_clause 0x1"]),
    (CLAUSES, "may_share_clause", answer(False), "gfx1030", f"{LOAD}; {LOAD2}", ["s_clause 0x1"], []),
]


def parse(code, target):
    return acoviz.parse(code.replace("; ", "\n") + "\n", target, wave_size=64)


def changed(kind, **overrides):
    return type("Mine", (kind,), overrides)


@pytest.mark.parametrize(("kind", "name", "value", "target", "code", "before", "after"), CASES)
def test_an_override_changes_what_goes_in(kind, name, value, target, code, before, after):
    program, pass_name = parse(code, target), kind.name if issubclass(kind, Analysis) else "insert_NOPs"
    assert [each.text for each in acoviz.run(program, pass_name).inserted] == before
    trace = acoviz.run(program, pass_name, replace=[changed(kind, **{name: value})])
    assert [each.text for each in trace.inserted] == after
    assert all(repr(trace.why(each)) for each in trace.result.instructions)


@pytest.mark.parametrize("overrides", [{"longest_skip": 0}, {"may_combine": answer(False)}])
def test_two_delays_can_be_kept_apart(overrides):
    program = parse(TWO_DELAYS, "gfx1100")
    assert len(acoviz.run(program, COMBINE).result.instructions) == 3
    assert len(acoviz.run(program, changed(COMBINE, **overrides)).result.instructions) == 4


def test_results_of_several_blocks_are_joined():
    code = f"{SET}; s_cbranch_scc1 next; v_nop; v_nop; v_nop; v_nop; v_nop; next:; {USE}"
    joining = changed(DELAYS, continues_from=lambda self, block: self.program.blocks[block].linear_preds)
    assert not acoviz.run(parse(code, "gfx1100"), DELAYS).inserted
    assert acoviz.run(parse(code, "gfx1100"), joining).inserted[0].text == "s_delay_alu instid0(VALU_DEP_1)"


@pytest.mark.parametrize("target", ["gfx900", "gfx1100", "gfx1200"])
def test_overrides_that_only_ask_their_base_change_nothing(target):
    """Some decisions are asked of every instruction only once they are overridden."""

    def asking(method):
        return lambda self, *arguments: method.__get__(self)(*arguments)

    subclasses = []
    for kind in WAITS, NOPS, DELAYS, CLAUSES, COMBINE:
        methods = [name.partition("(")[0] for name in decisions(kind) if "(" in name]
        subclasses.append(changed(kind, **{name: asking(inspect.getattr_static(kind, name)) for name in methods}))
    for program in acoviz.examples(target):
        assert str(acoviz.Pipeline(replace=subclasses).result(program)) == str(acoviz.run(program).result)


@pytest.mark.parametrize("row", PASSES.values(), ids=PASSES)
def test_the_manual_lists_the_decisions_of_each_pass(row):
    manual = "".join(page.read_text() for page in (Path(__file__).parents[2] / "docs").glob("*.md"))
    names = [name.partition("(")[0] for name in decisions(getattr(passes, row.analysis))]
    assert names and not [name for name in names if f"`{name}" not in manual]


def test_a_rule_lists_its_marked_methods_and_fields():
    listed = decisions(hazards.VALUTransUseHazard)
    assert listed["read(instruction, past)"] == "@checks('VALU')" and "Ages" in listed["valu_since_wr_by_trans"]
    assert "fix_for" in listed._repr_html_()


def test_a_misspelt_override_is_reported_but_a_helper_is_not():
    class Mine(WAITS):
        unordered_event = 0

        def starts_with(self):
            return ()

        def starts(self, instruction):
            return self.starts_with()

    with pytest.warns(acoviz.AcovizWarning) as warned:
        acoviz.run(parse(USE, "gfx900"), replace=[Mine])
    assert [str(each.message) for each in warned] == [
        "Mine.unordered_event overrides nothing, so it changes nothing. Did you mean unordered_events?"
    ]


def test_a_replacement_lasts_through_an_edit_in_the_explorer_even_under_its_bases_name():
    mine = type("InsertWaitcnt", (WAITS,), {"needs": answer([])})
    explorer = acoviz.explore(acoviz.run(parse(f"{LOAD}; {USE}", "gfx1100"), replace=[mine]))
    assert "error" not in edit(explorer, target="gfx900")
    assert type(explorer.trace.passes[0].analysis) is mine and explorer.trace.program.target.name == "gfx900"


class Nothing(State):
    def copy(self):
        return self

    def facts(self):
        return ()


class Idle(Analysis):
    def initial(self):
        return Nothing()

    def transfer(self, state, instruction, site):
        pass


@pytest.mark.parametrize("stage", ["ssa", "ra"])
def test_a_pass_of_ones_own_names_its_stages(stage):
    program = acoviz.example("saxpy", stage=stage)
    with pytest.raises(acoviz.AcovizError, match=rf'stages = \("{stage}",\)'):
        acoviz.run(program, Idle)
    assert acoviz.run(program, changed(Idle, stages=(stage,))).steps
    with pytest.raises(acoviz.AcovizError, match="The stages: ssa"):
        acoviz.run(program, changed(Idle, stages=("final",)))
