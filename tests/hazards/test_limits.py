"""Both sides of each distance and bound that the rules and their searches have."""

from dataclasses import replace

import pytest

import acoviz
from acoviz.hazards import Flag, Hazard, Rule, Tally, checks, depctr, nops, starts
from acoviz.hazards.engine.clause_lengths import with_length
from acoviz.hazards.engine.hazard import too_close, wait_states, worst
from acoviz.hazards.gfx125.wmma_spacing import spacing_after
from acoviz.ir import build
from acoviz.isa.immediates import decode_clause, decode_hwreg
from tests.hazards.cases import LONG_NSA, SALU, VALU, times
from tests.hazards.helpers import assemble, faults, insert_nops, inserted

PARAMETER = "lds_param_load v0, attr0.x wait_vdst:15"


def lines(*parts):
    return "; ".join(filter(None, parts))


@pytest.mark.parametrize("between_writes", range(4))
@pytest.mark.parametrize("before_read", range(6))
def test_partial_forwarding_reaches_two_instructions_and_then_four(between_writes, before_read):
    writes = "v_mov_b32 v0, 1", times(between_writes, VALU), "s_mov_b64 exec, -1", "v_mov_b32 v1, 2"
    code = lines(*writes, times(before_read, VALU), "v_add_f32 v2, v0, v1")
    assert len(inserted(code, "gfx1100")) == len(faults(code, "gfx1100")) == (between_writes <= 2 and before_read <= 4)


@pytest.mark.parametrize(("before_read", "count"), [(3, 1), (4, 1), (5, 0)])
def test_a_third_source_does_not_stretch_partial_forwarding(before_read, count):
    writes = "v_mov_b32 v0, 1; s_mov_b64 exec, -1; v_mov_b32 v1, 2"
    code = lines(writes, times(before_read - 1, VALU), "v_mov_b32 v3, 3", "v_fma_f32 v2, v0, v1, v3")
    assert len(faults(code, "gfx1100")) == count


@pytest.mark.parametrize(("length", "gives_up"), [(256, False), (257, True)])
def test_the_pass_gives_up_a_search_after_256_instructions(length, gives_up):
    code = lines(times(length, SALU), PARAMETER)
    assert (len(inserted(code, "gfx1100")), faults(code, "gfx1100")) == (gives_up, [])


@pytest.mark.parametrize(("blocks", "gives_up"), [(32, False), (33, True)])
def test_the_pass_gives_up_a_search_after_32_blocks(blocks, gives_up):
    code = lines(*(f"s_branch .L{n}; .L{n}:" for n in range(blocks)), PARAMETER)
    assert (len(inserted(code, "gfx1100")), faults(code, "gfx1100")) == (gives_up, [])


@pytest.mark.parametrize(("since", "waits"), [(14, True), (15, False)])
def test_before_a_jump_the_pass_looks_back_15_instructions_for_a_wait(since, waits):
    code = lines("s_waitcnt_depctr depctr_va_vdst(0)", times(since, SALU), "s_setpc_b64 s[30:31]")
    assert bool(inserted(code, "gfx1100", 32)) != waits


@pytest.mark.parametrize(("distance", "told"), [(35, True), (36, False)])
def test_a_near_miss_is_told_if_it_ended_at_most_32_instructions_back(distance, told):
    code = lines("v_readfirstlane_b32 s0, v0", times(distance, SALU), "v_readlane_b32 s1, v1, s0")
    assert ("near miss" in repr(insert_nops(code, "gfx900").why(distance + 2))) == told


@pytest.mark.parametrize(("distance", "told"), [(900, True), (1100, False)])
def test_the_purpose_of_a_wait_is_sought_for_a_thousand_instructions(distance, told):
    wait = "s_waitcnt_depctr depctr_vm_vsrc(0)"
    code = lines("global_load_dword v2, v0, s[0:1]", wait, times(distance, SALU), "s_mov_b32 s0, 0")
    assert ("VMEMtoScalarWriteHazard" in repr(insert_nops(code, "gfx1010").why(2))) == told


def test_the_purpose_of_a_wait_is_found_in_a_later_block():
    code = "v_readfirstlane_b32 s0, v0; s_nop 2; s_cbranch_scc0 .L; .L:; v_readlane_b32 s1, v1, s0"
    (reason,) = insert_nops(code, "gfx900").why(2)
    assert reason.consumer.line == 5 and str(reason).endswith("without line 2 finds 1.")


class AtTheStart(Rule):
    fresh = Flag("began")

    def begin(self):
        self.fresh.set(None)

    @starts("v_mov_b32")
    def move(self, instruction):
        self.fresh.clear()

    @checks("v_nop")
    def look(self, instruction, past):
        return Hazard(nops(1)) if self.fresh else None


def test_a_rule_begins_at_the_first_block_alone():
    code = f"v_nop; {VALU}; s_cbranch_scc0 .L; v_nop; .L:; v_nop"
    assert inserted(code, "gfx900", rules=[AtTheStart]) == [(1, "s_nop 0")]


@pytest.mark.parametrize(
    "ends",
    [
        ("s_cbranch_scc0 .Linner", "s_cbranch_scc1 .Louter"),
        ("s_cbranch_scc1 .Louter", "s_cbranch_scc0 .Linner"),
    ],
    ids=["nested", "overlapping"],
)
@pytest.mark.parametrize("writer", [0, 1])
@pytest.mark.parametrize("reader", [0, 1])
def test_a_hazard_goes_round_either_of_two_loops(ends, writer, reader):
    first, last = "global_load_dword v2, v0, s[0:1]", "s_mov_b32 s0, 0"
    heads = ".Louter:", last if reader == 0 else SALU, ".Linner:", last if reader == 1 else SALU
    code = lines(*heads, first if writer == 0 else SALU, ends[0], first if writer == 1 else SALU, ends[1], "s_endpgm")
    assert faults(code, "gfx1010") == [(2 + 2 * reader, "VMEMtoScalarWriteHazard", True)]


def test_a_write_of_some_mfma_results_leaves_the_rest_pending():
    mfma = "v_mfma_f32_16x16x16_f16 a[{}], v[0:1], v[2:3], 0"
    code = lines(mfma.format("0:3"), mfma.format("4:7"), "v_accvgpr_read_b32 v4, a0")
    assert inserted(code, "gfx942") == [(3, "s_nop 5")]


@pytest.mark.parametrize(
    ("name", "formats", "gfx1250", "gfx1251"),
    [
        ("v_swmmac_i32_16x16x128_iu8", (), (4, 4), (4, 16)),
        ("v_swmmac_f32_16x16x64_f16", (), (2, 2), (2, 8)),
        ("v_wmma_i32_16x16x64_iu8", (), (8, 8), (8, 16)),
        ("v_wmma_f32_16x16x32_bf16", (), (4, 4), (4, 8)),
        ("v_wmma_f32_16x16x64_fp8_fp8", (), (1, 4), (4, 8)),
        ("v_wmma_f32_16x16x128_fp8_fp8", (), (3, 4), (4, 16)),
        *(("v_wmma_f32_16x16x128_f8f6f4", (wide, "4"), (3, 8), (8, 16)) for wide in ("0", "1", "MATRIX_FMT_BF8")),
        *(("v_wmma_f32_16x16x128_f8f6f4", ("4", six), (3, 4), (4, 16)) for six in ("2", "3", "MATRIX_FMT_FP6")),
        ("v_wmma_f32_16x16x128_f8f6f4", ("4", "MATRIX_FMT_FP4"), (1, 4), (4, 8)),
    ],
)
def test_the_least_and_the_most_spacing_after_each_kind_of_wmma(name, formats, gfx1250, gfx1251):
    modifiers = dict(zip(("matrix_a_fmt", "matrix_b_fmt"), formats, strict=False))
    assert [spacing_after(name, modifiers, chip) for chip in ("gfx1250", "gfx1251")] == [gfx1250, gfx1251]


@pytest.mark.parametrize(
    ("written", "field"), [("1, 0, 1", (1, 0, 1)), ("63, 31, 32", (63, 31, 32)), ("36, 6, 19", (36, 6, 19))]
)
def test_the_parts_of_a_hardware_register_operand(written, field):
    assert decode_hwreg(assemble(f"s_getreg_b32 s0, hwreg({written})", "gfx900").instructions[0].imm) == field


def test_a_clause_holds_from_2_to_64_instructions():
    clause = build("s_clause", imm=0x33F)
    assert decode_clause(clause.imm) == 64
    assert [(each.name, each.imm) for each in (with_length(clause, 2), with_length(clause, 1))] == [
        ("s_clause", 0x301),
        ("s_nop", 0),
    ]


def test_wait_states():
    code = build("s_nop", imm=0), build("s_nop", imm=15), build("s_nop", imm=0x11), build("v_nop"), build("p_barrier")
    assert list(map(wait_states, code)) == [1, 16, 2, 1, 0]
    with pytest.raises(ValueError, match="at least 1"):
        nops(0)


def test_the_worst_hazard_lacks_the_most():
    assert too_close(3, 3, ()) is None and worst([None]) is None
    assert worst([too_close(9, 8, ()), None, too_close(3, 1, ())]).distance == (3, 1)
    assert Hazard(nops(1)).lacks == 0


def test_the_catalogue_names_runs_of_generations_and_single_chips():
    catalogue = acoviz.hazards.catalogue()
    names = "VALUWriteSGPRThenVMEM", "VALUWriteExecThenDPP", "VALUMaskWriteHazard", "Shift64HighRegBug"
    assert [catalogue[name].generations for name in names] == [
        "GFX6 to GFX9",
        "GFX8, GFX9",
        "GFX11, GFX11.5; wave64",
        "gfx90a",
    ]


@pytest.mark.parametrize(
    ("wait", "ended"), [("depctr_va_vdst(0)", True), ("depctr_va_vdst(1)", False), ("depctr_sa_sdst(0)", False)]
)
def test_a_wait_for_all_of_the_valu_covers_its_write_of_a_lane_mask(wait, ended):
    rewritten = "v_cndmask_b32 v0, 0, 1, s[0:1]; v_cmp_eq_u32_e64 s[0:1], 0, v1"
    assert (
        bool(faults(lines(rewritten, f"s_waitcnt_depctr {wait}", "v_mov_b32 v2, s1"), "gfx1100", strict=False)) != ended
    )


@pytest.mark.parametrize("behind", [False, True])
@pytest.mark.parametrize(
    "fix", [depctr(sa_sdst=0), build("s_sleep"), (build("s_sleep"), build("s_setprio"))], ids=["wait", "one", "two"]
)
def test_a_rule_that_does_not_notice_its_repair_gets_it_once_in_a_loop(fix, behind):
    class Insistent(Rule):
        @checks("v_nop")
        def look(self, instruction, past):
            return Hazard(fix, behind=behind)

    code = ".L:; v_nop; global_load_dword v2, v0, s[0:1]; s_cbranch_scc0 .L; s_endpgm"
    trace = insert_nops(code, "gfx1010", rules=[Insistent])
    assert max(step.round for step in trace.steps) > 1
    assert [each.name for each in trace.inserted] == [each.name for each in Hazard(fix).fixes]


def test_a_rule_that_says_where_it_applies_runs_there_whatever_its_generations():
    class Elsewhere(AtTheStart):
        generations = (acoviz.hazards.GFX11,)

        def applies(self):
            return True

    assert inserted("v_nop", "gfx900", rules=[Elsewhere]) == [(1, "s_nop 0")]


@pytest.mark.parametrize("offset", range(9))
def test_only_bits_1_and_2_of_a_buffers_offset_matter_after_nsa(offset):
    code = f"{LONG_NSA}; buffer_load_dword v16, v1, s[12:15], 0 offen offset:{offset}"
    assert len(faults(code, "gfx1010", strict=False)) == (2 <= offset <= 7)


@pytest.mark.parametrize(("field", "most"), [("va_vdst", 15), ("vm_vsrc", 7), ("sa_sdst", 1)])
def test_a_field_of_depctr_takes_the_counts_that_fit_it(field, most):
    assert depctr(**{field: most}).imm == 0xFFFF != depctr(**{field: 0}).imm
    for count in -1, most + 1:
        with pytest.raises(ValueError, match=f"from 0 to {most}, not {count}"):
            depctr(**{field: count})


def test_the_hint_is_for_the_unknown_rule_that_the_error_names():
    with pytest.raises(acoviz.AcovizError, match=r"(?s)'StaleVCC'.*The nearest: StaleVCCZ"):
        insert_nops("v_nop", "gfx900", without=["StaleVCC", "WMMAHazard"])


def test_the_checker_keeps_a_rule_that_only_sets_itself():
    class OnlyBegins(Rule):
        fresh = Flag("began")
        begin, look = AtTheStart.begin, AtTheStart.look

    assert faults("v_nop", "gfx900", rules=[OnlyBegins]) == [(1, "OnlyBegins", True)]


@pytest.mark.parametrize(
    ("hazard", "sure"),
    [
        (lambda chain: too_close(4, 1, chain), False),
        (lambda chain: too_close(4, 1, ()), True),
        (lambda chain: Hazard(build("v_nop"), chain, distance=(1, 0), counts="VALU"), True),
    ],
    ids=["wait states", "no chain", "VALU instructions"],
)
def test_a_barrier_in_between_casts_doubt_only_on_a_count_of_wait_states(hazard, sure):
    class AfterAMove(Rule):
        moved = Flag("moved")

        @starts("v_mov_b32")
        def move(self, instruction):
            self.moved.set(instruction)

        @checks("s_sleep")
        def look(self, instruction, past):
            return hazard(self.moved.chain()) if self.moved else None

    assert faults(f"{VALU}; s_barrier; s_sleep 1", "gfx900", rules=[AfterAMove]) == [(3, "AfterAMove", sure)]


def test_a_doubt_names_the_first_branch_that_is_taken():
    jumps = "s_branch .A; s_endpgm; .A:; s_branch .B; s_endpgm; .B:"
    code = f"v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0; {jumps}; v_accvgpr_read_b32 v4, a0"
    (finding,) = acoviz.check(assemble(code, "gfx942")).findings
    assert "the branch at line 2 " in finding.message


@pytest.mark.parametrize(("since", "waits"), [(250, 0), (256, 0), (257, 1)])
def test_a_search_that_is_too_long_still_covers_its_first_257_instructions(since, waits):
    code = lines(times(20, SALU), "s_waitcnt_depctr depctr_va_vdst(0)", times(since, SALU), PARAMETER)
    assert len(inserted(code, "gfx1100")) == waits


def test_only_a_loops_own_blocks_are_walked_again():
    loop = ".L:; s_nop 0; s_branch .A; .A:; global_load_dword v2, v0, s[0:1]; s_cbranch_scc0 .L"
    trace = insert_nops(lines(SALU, loop, "s_branch .M; .M:; s_endpgm"), "gfx1010")
    assert [visit.block for visit in trace.passes[0].visits] == [0, 1, 2, 1, 2, 3, 4]


def test_a_store_and_then_other_code_leave_no_clause_to_replay():
    store, load = "global_store_dword v[0:1], v4, off", "global_load_dword v{}, v[2:3], off"
    code = lines(store, SALU, load.format(5), load.format(0))
    assert faults(code, "gfx942:xnack+") == []


def test_aco_forgets_a_register_only_with_those_above_it_in_the_operand():
    def nops_after(overwritten):
        code = f"v_cmp_eq_u32_e64 s[2:3], 0, v0; s_mov_b32 {overwritten}, 0; s_mov_b32 s3, 0"
        return len(inserted(f"{code}; buffer_load_dword v1, v0, s[0:3], 0 offen", "gfx900"))

    assert (nops_after("s2"), nops_after("s9")) == (0, 1)


@pytest.mark.parametrize(("between", "sure"), [(SALU, True), (f".long 0xffffffff; {SALU}", False)])
def test_code_that_could_not_be_read_casts_doubt_on_a_hazard_across_it(between, sure):
    code = lines(".long 0xffffffff", "v_readfirstlane_b32 s0, v0", between, "v_readlane_b32 s1, v1, s0")
    assert [each[2] for each in faults(code, "gfx900")] == [sure]


def test_up_to_three_rules_are_offered_for_a_misspelt_one():
    with pytest.raises(acoviz.AcovizError, match=r"The nearest: \w+, \w+, \w+\."):
        insert_nops("v_nop", "gfx900", without=["VALUWriteExec"])


def test_a_rule_that_fails_before_any_instruction_has_no_line():
    class Broken(AtTheStart):
        def begin(self):
            raise ValueError("no")

    with pytest.raises(acoviz.AcovizError, match="raised ValueError") as caught:
        insert_nops("v_nop", "gfx900", rules=[Broken])
    assert caught.value.line == 0


def test_a_rule_that_never_settles_is_told_with_the_programs_file():
    class Counting(Rule):
        count = Tally()

        @starts("v_nop")
        def add(self, instruction):
            self.count.add(instruction)

        @checks("v_nop")
        def look(self, instruction, past):
            return None

    program = replace(assemble(".L:; v_nop; s_cbranch_scc0 .L; s_endpgm", "gfx900"), file="k.s", name="k")
    with pytest.raises(acoviz.AcovizError, match="never settles") as caught:
        acoviz.run(program, "insert_NOPs", rules=[Counting])
    assert (caught.value.file, caught.value.line) == ("k.s", 2)
