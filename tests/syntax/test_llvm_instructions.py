from collections import Counter

import pytest

import acoviz
from acoviz.ir import Operand, build
from acoviz.ir.waits import build_depctr, build_waits
from acoviz.isa.counters import counter_limits
from acoviz.isa.opcodes import Format
from acoviz.isa.registers import NULL, VGPR0, describe_registers, register_name
from acoviz.syntax.llvm.expressions import Symbols
from tests.syntax.llvm_samples import encodings, needs_llvm

TARGETS = ["gfx803", "gfx900", "gfx1010", "gfx1030", "gfx1100", "gfx1150", "gfx1201"]

# Target, text, ACO's name, then definitions and operands. A quote marks what is implicit.
FORMS = """
gfx803  | v_add_u32_e32 v0, vcc, v1, v2                | v_add_co_u32 v0 vcc = v1 v2
gfx900  | v_add_u32_e32 v0, v1, v2                     | v_add_u32 v0 = v1 v2
gfx1030 | v_add_co_u32 v0, s[2:3], v1, v2              | v_add_co_u32_e64 v0 s[2:3] = v1 v2
gfx1030 | v_add_co_ci_u32_e64 v0, null, v1, v2, vcc    | v_addc_co_u32 v0 null = v1 v2 vcc
gfx1100 | v_cndmask_b32_e32 v2, v0, v1                 | v_cndmask_b32 v2 = v0 v1 vcc'
gfx900  | v_cmpx_ne_u32_e32 vcc, 0, v1                 | v_cmpx_lg_u32 vcc exec' = 0 v1
gfx1100 | v_cmpx_ne_u32_e32 0, v1                      | v_cmpx_lg_u32 exec' = 0 v1
gfx900  | v_div_fmas_f32 v0, v1, v2, v3                | v_div_fmas_f32 v0 = v1 v2 v3 vcc'
gfx1100 | v_fmac_f32_e64 v0, -|v1|, 0.5 clamp mul:2    | v_fmac_f32 v0 = v1 0.5 v0'
gfx1100 | v_fmamk_f32 v0, v1, 0x40400000, v2           | v_fmamk_f32 v0 = v1 v2 0x40400000
gfx900  | v_writelane_b32 v0, s1, 3                    | v_writelane_b32_e64 v0 = s1 3 v0'
gfx900  | v_swap_b32 v0, v1                            | v_swap_b32 v0 v1' = v1 v0'
gfx950  | v_permlane32_swap_b32_e32 v0, v1             | v_permlane32_swap_b32 v0 v1' = v0' v1
gfx942  | v_smfmac_f32_16x16x32_f16 a[0:3], v[4:5], v[8:11], v1 \
                                                       | v_smfmac_f32_16x16x32_f16 a[0:3] = v[4:5] v[8:11] a[0:3]' v1
gfx942  | v_mfma_i32_16x16x32i8 a[0:3], v[0:1], v[2:3], 0 | v_mfma_i32_16x16x32_i8 a[0:3] = v[0:1] v[2:3] 0
gfx1100 | buffer_load_d16_format_x v[0:1], off, s[0:3], 0 tfe | buffer_load_format_d16_x v[0:1] = s[0:3] off 0
gfx900  | v_mov_b32_sdwa v0, v1 dst_sel:WORD_1 src0_sel:BYTE_0 | v_mov_b32 v0 = v1 v0'
gfx1030 | v_mov_b32_dpp v0, v1 row_shr:1 bank_mask:0x3 fi:1 | v_mov_b32 v0 = v1
gfx1030 | v_interp_p2_f32_e32 v0, v1, attr2.y          | v_interp_p2_f32 v0 = v1 m0' v0'
gfx1030 | v_interp_mov_f32_e32 v0, p0, attr2.y         | v_interp_mov_f32 v0 = 2 m0'
gfx900  | v_interp_p1lv_f16 v0, v1, attr0.x, v2 high   | v_interp_p1lv_f16 v0 = v1 m0' v2
gfx1100 | v_interp_p2_f32 v0, v1, v2, v3 wait_exp:7    | v_interp_p2_f32_inreg v0 = v1 v2 v3
gfx1201 | ds_param_load v0, attr0.x wait_va_vdst:3     | lds_param_load v0 = m0'
gfx1100 | lds_direct_load v0                           | lds_direct_load v0 = m0'
gfx1100 | s_and_not1_saveexec_b64 s[0:1], vcc          | s_andn2_saveexec_b64 s[0:1] scc' exec' = vcc exec'
gfx1201 | s_add_co_ci_u32 s0, s1, 0                    | s_addc_u32 s0 scc' = s1 0 scc'
gfx900  | s_addk_i32 s0, -4                            | s_addk_i32 s0 scc' = s0'
gfx1030 | s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3 | s_setreg_imm32_b32 = 3
gfx900  | s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 1)     | s_sendmsg = m0'
gfx1100 | s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)         | s_sendmsg =
gfx1100 | s_sendmsg_rtn_b64 s[0:1], sendmsg(MSG_RTN_GET_REALTIME) | s_sendmsg_rtn_b64 s[0:1] = 131
gfx900  | s_set_gpr_idx_on s0, gpr_idx(SRC0,DST)       | s_set_gpr_idx_on m0' = s0 9 m0'
gfx1201 | s_load_b64 s[0:1], s[2:3], s4 offset:0x10    | s_load_dwordx2 s[0:1] = s[2:3] 16 s4
gfx900  | s_atomic_add s0, s[2:3], 0x4 glc             | s_atomic_add s0' = s[2:3] 4 s0
gfx803  | ds_write2_b32 v0, v1, v2 offset0:1 offset1:2 | ds_write2_b32 = v0 v1 v2 m0'
gfx803  | ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,1) | ds_swizzle_b32 v0 = v1
gfx1100 | ds_load_b32 v0, v1 offset:8                  | ds_read_b32 v0 = v1
gfx900  | ds_gws_init v1 gds                           | ds_gws_init = v1 m0'
gfx1201 | buffer_store_b32 v0, off, s[4:7], null scope:SCOPE_DEV | buffer_store_dword = s[4:7] off 0 v0
gfx900  | buffer_atomic_cmpswap v[0:1], v2, s[4:7], 0 offen glc | buffer_atomic_cmpswap v0' = s[4:7] v2 0 v[0:1]
gfx942  | buffer_atomic_add v0, off, s[4:7], 0 sc1     | buffer_atomic_add = s[4:7] off 0 v0
gfx942  | buffer_atomic_add v0, off, s[4:7], 0 sc0     | buffer_atomic_add v0' = s[4:7] off 0 v0
gfx1201 | buffer_atomic_add_u32 v0, off, s[4:7], s1 th:TH_ATOMIC_RETURN | buffer_atomic_add v0' = s[4:7] off s1 v0
gfx1030 | buffer_load_dword v1, s[4:7], 0 offen lds    | buffer_load_dword = s[4:7] v1 0 m0'
gfx900  | global_load_dword v[0:1], off lds            | global_load_dword = v[0:1] off m0'
gfx950  | global_load_lds_dwordx4 v0, s[2:3] offset:-16 | global_load_lds_dwordx4 = v0 s[2:3] m0'
gfx900  | global_atomic_add v0, v1, v2, s[2:3] glc     | global_atomic_add v0 = v1 s[2:3] v2
gfx803  | flat_store_dword v[0:1], v2                  | flat_store_dword = v[0:1] off v2
gfx1100 | scratch_store_b32 off, v2, s33               | scratch_store_dword = off s33 v2
gfx1030 | image_sample v0, [v3, v1], s[8:15], s[4:7] dmask:0x1 dim:SQ_RSRC_IMG_2D \
                                                       | image_sample v0 = s[8:15] s[4:7] off v3 v1
gfx900  | image_load v[0:1], v2, s[8:15] dmask:0x1 unorm tfe | image_load v[0:1] = s[8:15] off v[0:1]' v2
gfx900  | image_atomic_add v0, v2, s[8:15] dmask:0x1 unorm glc | image_atomic_add v0' = s[8:15] off v0 v2
gfx1030 | exp mrt0 v0, v0, v1, v1 done compr vm        | exp = v0 v1 off off
gfx1201 | export pos0 v0, off, v1, off done            | exp = v0 off v1 off
"""
ROWS = [[part.strip() for part in row.split(" | ")] for row in FORMS.strip().split("\n")]


def read(text, target, wave_size=64):
    (instruction,) = acoviz.parse(f"{text} // one\n", target, wave_size=wave_size).instructions
    return instruction


def shape(instruction):
    def name(each):
        return (
            each.constant or "off" if each.reg is None else register_name(each.reg, each.size)
        ) + "'" * each.implicit

    return " ".join([instruction.name, *map(name, instruction.definitions), "=", *map(name, instruction.operands)])


def from_fields(program, instruction):
    dual = tuple(half._replace(spelling="") for half in instruction.dual)
    return program.spell(instruction._replace(text="", spelling="", dual=dual)).text


@pytest.mark.parametrize(("target", "text", "expected"), ROWS, ids=[row[1] for row in ROWS])
def test_operands_stand_in_acos_order_and_print_back(target, text, expected):
    program = acoviz.parse(text, target, wave_size=64)
    (instruction,) = program.instructions
    assert shape(instruction) == expected
    assert instruction.opcode.known
    assert read(from_fields(program, instruction), target) == instruction


@needs_llvm
@pytest.mark.parametrize("target", sorted({row[0] for row in ROWS}))
def test_what_is_printed_assembles_to_the_same_bytes(target):
    texts = [text for chip, text, _ in ROWS if chip == target]
    program = acoviz.parse("\n".join(texts), target, wave_size=64)
    printed = [from_fields(program, each) for each in program.instructions]
    assert encodings(printed, target, 64) == encodings(texts, target, 64)


@pytest.mark.parametrize("target", TARGETS)
def test_every_instruction_of_the_examples_prints_from_its_fields(target):
    for program in acoviz.examples(target, stage="asm"):
        text = "\n".join(from_fields(program, each) for each in program.instructions)
        assert acoviz.parse(text, target, wave_size=program.wave_size).instructions == program.instructions


@pytest.mark.parametrize("target", TARGETS)
def test_disassembly_and_acos_ir_give_the_same_instructions(target):
    """The assembler moves blocks and adds padding, so order and nops aside."""

    def summary(program):
        return Counter(
            (
                *(i.name, i.imm, tuple(each.reg for each in i.definitions), i.writes, i.reads),
                *(each.reg for each in i.operands if each.reg is not None),
                *map(i.modifiers.get, ("wait_exp", "wait_vdst", "wait_vsrc", "en", "omod", "offset1")),
            )
            for i in program.instructions
            if i.name not in ("s_nop", "s_inst_prefetch") and i.opcode.format is not Format.MIMG
            if "dst_preserve" not in i.modifiers
        )

    for ir, assembly in zip(acoviz.examples(target, stage="final"), acoviz.examples(target, stage="asm"), strict=True):
        assert summary(assembly) == summary(ir)


@needs_llvm
@pytest.mark.parametrize("target", [*TARGETS, "gfx942"])
def test_what_passes_insert_assembles(target):
    program = acoviz.parse("s_endpgm", target)
    v1 = Operand.register(VGPR0 + 1)
    built = [build("s_nop", imm=3), build("v_nop"), build("v_mov_b32", [v1], [v1]), build("s_setprio", imm=2)]
    built += build_waits(dict.fromkeys(counter_limits(program.generation), 1), program.generation)
    if program.generation >= 100:
        built += build_depctr(vm_vsrc=0), build("s_mov_b32", [Operand.register(NULL)], [Operand.integer(0)])
        built.append(build("s_clause", imm=2))
    if program.generation >= 110:
        built += build("s_delay_alu", imm=0x91), build("s_sendmsg", imm=3)
    texts = [program.spell(each).text for each in built]
    assert len(encodings(texts, target, 64)) == len(built)
    assert [read(text, target) for text in texts] == built


@pytest.mark.parametrize(
    ("target", "text", "imm"),
    [
        ("gfx900", "s_waitcnt vmcnt(17)", 0x4F71),
        ("gfx900", "s_waitcnt 0", 0),
        ("gfx900", "s_waitcnt(112)", 112),
        ("gfx900", "s_waitcnt vmcnt(17) # a comment", 0x4F71),
        ("gfx900", "s_waitcnt vmcnt(0) & lgkmcnt(1)", 0x0170),
        ("gfx900", "s_waitcnt vmcnt(0), lgkmcnt (2 - 1)", 0x0170),
        ("gfx803", "s_waitcnt vmcnt_sat(99) expcnt(0)", 0x0F0F),
        ("gfx1100", "s_waitcnt vmcnt(1)", 0x07F7),
        ("gfx1100", "s_waitcnt_depctr 0xfff", 0x0FFF),
        ("gfx1201", "s_wait_alu depctr_va_vdst(0) depctr_sa_sdst(0)", 0x0FFE),
        ("gfx1100", "s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(SALU_CYCLE_1)", 0x491),
        ("gfx1030", "s_getreg_b32 s0, hwreg(HW_REG_FLAT_SCR_HI)", 0xF815),
        ("gfx1201", "s_barrier_wait -1", 0xFFFF),
    ],
)
def test_immediates_are_encoded(target, text, imm):
    assert read(text, target).imm == imm


@pytest.mark.parametrize(
    ("target", "text", "modifiers"),
    [
        ("gfx1100", "v_interp_p10_f32 v0, v1, v2, v3", {"wait_exp": "0"}),
        ("gfx1201", "ds_param_load v0, attr0.x wait_va_vdst:15 wait_vm_vsrc:0", {"attr0.x": "", "wait_vsrc": "0"}),
        ("gfx1100", "v_mul_f32_e64 v0, v1, v2 div:2", {"omod": "*0.5", "e64": ""}),
        ("gfx900", "v_mov_b32_dpp v0, v1 row_shr:1 row_mask:0xf bound_ctrl:0", {"row_shr": "1", "bound_ctrl": "1"}),
        ("gfx942", "global_load_lds_dword v[0:1], off", {"lds": ""}),
        ("gfx1100", "exp mrtz v0, off, off, off", {"en": "r***", "mrtz": ""}),
        ("gfx1100", "image_load v0, [v1, v2], s[0:7] dmask:1", {"dmask": "0x1", "nsa": ""}),
    ],
)
def test_modifiers_have_acos_names_and_defaults(target, text, modifiers):
    assert read(text, target).modifiers == modifiers


@pytest.mark.parametrize(
    ("text", "byte"), [("v_mov_b16_e32 v3.h, v1.l", 2), ("ds_load_u16_d16 v3, v0", 0), ("ds_load_u8_d16_hi v3, v0", 2)]
)
def test_half_registers(text, byte):
    (result,) = read(text, "gfx1100").definitions
    assert (result.reg, result.bytes, result.byte) == (VGPR0 + 3, 2, byte)


def test_a_dual_instruction_has_the_operands_of_both_halves():
    both = read("v_dual_fmac_f32 v0, s1, v2 :: v_dual_cndmask_b32 v3, v4, v5", "gfx1100", 32)
    assert [shape(half) for half in both.dual] == [
        "v_dual_fmac_f32 v0 = s1 v2 v0'",
        "v_dual_cndmask_b32 v3 = v4 v5 vcc_lo'",
    ]
    assert describe_registers(both.reads) == "s1, vcc_lo, exec_lo, v0, v2, v[4:5]"


@pytest.mark.parametrize(
    ("text", "literal"),
    [
        ("64", False),
        ("65", True),
        ("0x3f800000", False),
        ("3.0", True),
        ("-4.0", False),
        ("f@rel32@lo+4", True),
        ("lit(1)", True),
    ],
)
def test_literals_are_told_from_inline_constants(text, literal):
    assert read(f"s_mov_b32 s0, {text}", "gfx1100").operands[0].literal == literal


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 + 2 * 3", 7),
        ("1 + 1 << 2", 5),
        ("2 + 1 & 1", 3),
        ("-7 / 2", -3),
        ("010 + 0b11", 11),
        ("~0", -1),
        ("1 < 2", -1),
        ("max(1, 5, 2)", 5),
    ],
)
def test_expressions_follow_the_assembler(text, value):
    assert Symbols().evaluate(text) == value


def test_a_changed_instruction_loses_its_encoding_and_keeps_its_comment():
    text = "  s_nop 0 // why\n  s_nop 0    ; bf800000\n  s_nop 0 ; encoding: [0x00,0x00,0x80,0xbf]\n"
    program = acoviz.parse(text + "  s_nop 0 // 000000001C00: BF800000\n", "gfx900")
    changed = program.with_code([[program.spell(each.changed(imm=1)) for each in program.instructions]])
    assert str(changed) == "  s_nop 1 // why\n  s_nop 1\n  s_nop 1\n  s_nop 1 // 000000001C00:\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("v_mov_b32 v256, 0", "there is no register v256"),
        ("v_mov_b32 v0, v99999999999", "there is no register v99999999999"),
        ("s_mov_b32 s102, 0", "gfx900 has s0 to s101"),
        ("v_add_u32 v0, vcc, v0, v1", "takes 3 operands, not 4"),
        ("v_mov_b32 v0, %1", "in inline assembly"),
        pytest.param("v_mov_b32 v0, " + "[ " * 2000 + "v0" + "]" * 2000, "cannot read", id="lists in lists"),
        ("s_mov_b64 s[3:2], 0", "there is no register s[3:2]"),
        ("v_mov_b32 v[base+1], 0", "the symbol 'base' has no value"),
        ("v_mov_b32 a0, 0", "gfx900 has no accumulation registers"),
        ("v_mov_b32 1, v0", "the result must go to a register"),
        ("v_mov_b32 v[0, v1", "a bracket is not closed"),
        ("global_load_dword v0, v[0:1]", "takes 3 operands, not 2"),
        ("s_waitcnt lgkmcnt(16)", "lgkmcnt counts only to 15"),
        ("s_waitcnt vscnt(0)", "s_waitcnt has no vscnt"),
        ("s_nop 1 / 0", "division by zero"),
        ("s_nop " + "(" * 101 + "0" + ")" * 101, "nested more than 100"),
        ("mov eax, ebx", "'mov' is not an instruction"),
    ],
)
def test_bad_lines_are_named(text, cause):
    with pytest.raises(acoviz.AcovizError) as raised:
        acoviz.parse(f"v_nop\n{text}\n", "gfx900")
    assert cause in raised.value.message
    assert raised.value.line == 2


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("v_frobnicate_f32 v0, v1", "line 1: v_frobnicate_f32 is not a known opcode"),
        ("global_load_b32 v0, v[0:1], off", "line 1: global_load_b32 is not an instruction of gfx900"),
        ("s_wait_loadcnt 0", "line 1: s_wait_loadcnt is not an instruction of gfx900"),
        ("v_mov_b32 v0, vO", "line 1: vO is not a register and has no value"),
        (".set tmp, v4\nv_mov_b32 v0, tmp", "line 2: tmp is not a register and has no value"),
        ("v_nop\n[...]\nv_nop", "line 2: code is left out"),
        (".fill 2, 4, 0xbf800000\nv_nop", "line 1: code is left out or could not be decoded"),
        ("s_movrels_b32 s0, s1", "line 1: s_movrels_b32 picks registers by m0"),
        ("v_nop\n.long 0xffffffff\nv_nop", "line 2: code is left out or could not be decoded"),
        ("v_nop\n(invalid instruction) ; f4281a0e\nv_nop", "line 2: code is left out or could not be decoded"),
    ],
)
def test_doubts_are_noted(text, note):
    (found,) = acoviz.parse(text, "gfx900").notes
    assert found.startswith(note)


@pytest.mark.parametrize(
    "text",
    ["v_mad_f32 v0, v1, v2", "v_mul_lo_u32 v0, v1, v2, v3", "ds_write_b32 v0", "v0 = v_mad_f32 v1, v2"],
)
def test_each_opcode_takes_its_own_number_of_operands(text):
    with pytest.raises(acoviz.AcovizError, match="operands, not"):
        acoviz.parse(text, target="gfx900")
