"""Hand-written sources that need the assembler: its options, its older directives, and its limits."""

import pytest

import acoviz
from acoviz.ir import Entry, SourceLine
from acoviz.syntax import limits
from acoviz.syntax.llvm.assembler import running
from tests.syntax.llvm_samples import needs_llvm

pytestmark = needs_llvm


def names(program):
    return [each.name for each in program.instructions]


def test_included_files_are_found_in_the_folders_given_and_have_the_line_of_the_include(tmp_path):
    (tmp_path / "body.inc").write_text("\n\n\n.rept N\nv_nop\n.endr\n")
    text = 's_nop 0\n.include "body.inc"\ns_endpgm\n'
    program = acoviz.parse(text, "gfx900", include_dirs=[tmp_path], defsyms={"N": "0x2"})
    assert [each.line for each in program.instructions] == [1, 2, 2, 3]
    with pytest.raises(acoviz.AcovizError, match=r":2: cannot find the included file body.inc\n.*-I"):
        acoviz.parse(text, "gfx900")
    with pytest.raises(acoviz.AcovizError, match=r"(?s):2: .*body.inc, line 4.*--defsym"):
        acoviz.parse(text, "gfx900", include_dirs=tmp_path)


def test_defined_symbols_count_without_macros_too():
    assert acoviz.parse("s_nop N + 1", "gfx900", defsyms={"N": 2}).instructions[0].imm == 3
    with pytest.raises(acoviz.AcovizError, match="whole numbers"):
        acoviz.parse("s_nop N", "gfx900", defsyms={"N": "many"})


@pytest.mark.parametrize(("directive", "end", "count"), [(".if 0", ".endif", 0), (".rept 2", ".endr", 2)])
def test_a_directive_after_a_label_is_carried_out(directive, end, count):
    assert names(acoviz.parse(f"L: {directive}\nv_nop\n{end}\ns_endpgm\n", "gfx900")) == ["v_nop"] * count + [
        "s_endpgm"
    ]


def test_a_count_may_depend_on_the_address():
    text = "start:\nv_mov_b32 v0, 0x1234\n.rept (20 - (. - start)) / 4\ns_nop 0\n.endr\ns_endpgm\n"
    assert names(acoviz.parse(text, "gfx900")).count("s_nop") == 3


@pytest.mark.parametrize("start", ["", ".if 1\n.endif\n"])
def test_a_branch_by_a_number_is_followed_over_instructions_and_words(start):
    text = ".type k,@function\nk:\ns_cbranch_scc0 4\nv_mov_b32 v0, 0x1234\n.long 0xD86C0000, 0x01000000\ns_endpgm\n"
    program = acoviz.parse(start + text, "gfx900")
    assert (program.blocks[-1].linear_preds, len(program.blocks[-1].instructions), program.notes) == ((0, 1), 1, ())


def test_the_directives_of_older_code_objects_are_taken():
    text = (
        '.hsa_code_object_version 2,1\n.hsa_code_object_isa 8,0,3,"AMD","AMDGPU"\n'
        ".hsatext\n.amdgpu_hsa_kernel old\nold:\n"
        ".amd_kernel_code_t\n is_ptr64 = 1\n.end_amd_kernel_code_t\n"
        ".if .option.machine_version_major == 8\nv_nop\n.endif\ns_endpgm\n"
    )
    program = acoviz.parse(text)
    assert (program.name, program.target.name, program.entry) == ("old", "gfx803", Entry.KERNEL)
    assert names(program) == ["v_nop", "s_endpgm"]


@pytest.mark.parametrize(("mask", "wave_size"), [("s4", 32), ("s[4:5]", 64)])
def test_a_source_that_does_not_say_its_wave_size_gets_the_one_that_assembles(mask, wave_size):
    text = f".if 0\ns_and_saveexec_b64 s[0:1], vcc\n.endif\n.macro CMP m\nv_cmp_eq_u32 \\m, 0, v0\n.endm\nCMP {mask}\n"
    assert acoviz.parse(text, "gfx1030").wave_size == wave_size


def test_macros_fill_in_descriptors_and_metadata():
    text = (
        ".macro DESCRIBE name, size\n.amdhsa_kernel \\name\n.amdhsa_group_segment_fixed_size 4 * \\size\n"
        ".end_amdhsa_kernel\n.amdgpu_metadata\namdhsa.kernels:\n  - .symbol: \\name\\().kd\n"
        "    .max_flat_workgroup_size: \\size\n.end_amdgpu_metadata\n.endm\nk:\ns_endpgm\nDESCRIBE k, 128\n"
    )
    program = acoviz.parse(text, "gfx941")
    assert (program.name, program.workgroup_size, program.lds_size) == ("k", 128, 512)


@pytest.mark.parametrize(
    ("text", "most", "cause"),
    [
        (".rept 1000\n.rept 1000\n.rept 1000\nv_nop\n.endr\n.endr\n.endr\n", {"output": 1000}, "printed more than"),
        ("v_nop\n.rept 9999\n.rept 9999\n.rept 9999\ni = 1\n.endr\n.endr\n.endr\n", {"seconds": 0.1}, "did not finish"),
        (".rept 20\nv_nop\n.endr\n", {}, "more than 10 instructions"),
    ],
)
def test_too_many_repetitions_are_refused(monkeypatch, text, most, cause):
    monkeypatch.setattr(running, "ASSEMBLER_LIMITS", limits.ASSEMBLER_LIMITS._replace(**most))
    monkeypatch.setattr(limits, "MOST_INSTRUCTIONS", 10)
    with pytest.raises(acoviz.AcovizError, match=cause):
        acoviz.parse(text, "gfx900")


def test_the_symbols_that_the_build_must_define_are_named():
    text = "known = 2\n.set lines, HEIGHT / known\ntiles = lines * WIDTH // rounded\n.rept tiles\nv_nop\n.endr\n"
    with pytest.raises(acoviz.AcovizError, match="It depends on HEIGHT, WIDTH, which"):
        acoviz.parse(text, "gfx900")


def test_a_macro_may_look_like_a_directive_and_have_capitals():
    text = ".MACRO .ALLOC_BEGIN\nv_nop\n.ENDM\n.ALLOC_BEGIN\n.IF 1\n.REPT 2\n.ALLOC_BEGIN\n.ENDR\n.ENDIF\n"
    assert names(acoviz.parse(text, "gfx900")) == ["v_nop"] * 3


def test_the_source_may_assign_a_defined_symbol_again():
    text = ".rept N\nv_nop\n.endr\nN = 1\n.rept N\ns_nop 0\n.endr\n"
    assert names(acoviz.parse(text, "gfx900", defsyms={"N": 2})) == ["v_nop", "v_nop", "s_nop"]


def test_a_parameter_may_have_the_name_of_a_counter():
    text = ".altmacro\n.macro s_wait vmcnt=15\ns_waitcnt vmcnt(\\vmcnt)\n.endm\ns_wait 3\ns_waitcnt vmcnt(1)\n"
    assert [each.text for each in acoviz.parse(text, "gfx900").instructions] == [
        f"s_waitcnt vmcnt({n})" for n in (3, 1)
    ]


def test_included_code_has_its_own_file_and_line_as_its_source(tmp_path):
    (tmp_path / "bödy.inc").write_text("\nv_nop\n\nv_nop\n")
    program = acoviz.parse('s_nop 0\n.include "bödy.inc"\ns_endpgm\n', "gfx900", include_dirs=[tmp_path])
    inside = [(2, SourceLine(str(tmp_path / "bödy.inc"), line)) for line in (2, 4)]
    assert [(each.line, each.source) for each in program.instructions] == [(1, None), *inside, (3, None)]


def test_a_repetition_in_inline_assembly_loses_no_source_line():
    text = '.file 1 "k.hip"\n.loc 1 7 2\ns_nop 0\n.loc 1 8\n;;#ASMSTART\n.rept 2\nv_nop\n.endr\n;;#ASMEND\ns_endpgm\n'
    found = [(each.source.line, each.is_inline_assembly) for each in acoviz.parse(text, "gfx900").instructions]
    assert found == [(7, False), (8, True), (8, True), (8, False)]


def test_the_assembler_settles_the_wave_size_where_the_masks_disagree():
    text = ".if 1\nv_cmp_lt_u32 vcc_lo, v0, v1\n.endif\ns_and_b64 exec, exec, vcc\n"
    program = acoviz.parse(text, "gfx1030")
    assert (program.wave_size, "wave_size" in program.assumed) == (32, False)


def test_a_paste_from_inside_a_condition_is_not_read_as_both_of_its_arms():
    with pytest.raises(acoviz.AcovizError, match=r":2: .*\.else"):
        acoviz.parse("v_nop\n.else\ns_nop 0\n.endif\n", "gfx900")


def test_a_file_may_include_itself_only_behind_a_guard(tmp_path):
    (tmp_path / "k.s").write_text('v_nop\n.include "k.s"\n.include "k.s"\n')
    with pytest.raises(acoviz.AcovizError, match=r"k\.s includes itself"):
        acoviz.load(tmp_path / "k.s", target="gfx900")
    (tmp_path / "k.s").write_text('.ifndef ONCE\nONCE = 1\nv_nop\n.include "k.s"\n.endif\n')
    assert names(acoviz.load(tmp_path / "k.s", target="gfx900")) == ["v_nop"]


def test_a_macro_that_calls_itself_twice_is_stopped_at_its_first_error():
    with pytest.raises(acoviz.AcovizError, match="nested more than"):
        acoviz.parse(".macro M\nv_nop\nM\nM\nM\n.endm\nM\n", "gfx900")


UNROLLED = """\
.macro USE r
v_add_f32 v9, v9, v[\\r]
.endm
.macro WAIT
s_waitcnt vmcnt(0)
.endm
WAIT
i = 1
.rept 2
ds_read_b32 v[i], v0
USE i
i = i + 1
.endr
s_endpgm
"""


def test_the_instructions_that_one_line_makes_have_their_own_lines_as_sources(tmp_path):
    (path := tmp_path / "k.s").write_text(UNROLLED)
    code = acoviz.load(path, target="gfx900").instructions
    assert [each.line for each in code] == [7, 9, 9, 9, 9, 14]
    read, use = SourceLine(str(path), 10), SourceLine(str(path), 2)
    assert [each.source for each in code] == [None, read, use, read, use, None]


def test_a_macro_of_an_included_file_has_that_file_as_its_source(tmp_path):
    (tmp_path / "m.inc").write_text(".macro TWO\nv_nop\nv_nop\n.endm\n")
    code = acoviz.parse('.include "m.inc"\nTWO\ns_endpgm\n', "gfx900", include_dirs=[tmp_path]).instructions
    assert [each.source for each in code] == [*(SourceLine(str(tmp_path / "m.inc"), n) for n in (2, 3)), None]


def test_the_source_line_that_a_compiler_gave_holds_inside_a_repetition():
    code = acoviz.parse('.file 1 "k.hip"\n.loc 1 7\n.rept 2\nv_nop\n.endr\n', "gfx900").instructions
    assert [each.source for each in code] == [SourceLine("k.hip", 7)] * 2


def test_advice_inside_an_expansion_names_the_instruction_since_a_wait_before_the_line_would_not_help():
    report = acoviz.check(acoviz.parse(UNROLLED, "gfx900"), without="needless-wait")
    assert [finding.advice for finding in report.findings] == [
        f"insert `s_waitcnt lgkmcnt(0)` before `v_add_f32_e32 v9, v9, v{n}` in the expansion of line 9" for n in (1, 2)
    ]
    assert "the ds_read_b32 of line 9 is from <text>:10" in repr(report)


def test_the_address_pair_of_older_assemblers_gets_a_hint():
    with pytest.raises(acoviz.AcovizError, match="Older assemblers took a pair"):
        acoviz.parse(".rept 2\nglobal_load_dword v0, v[2:3], s[0:1]\n.endr\n", "gfx900")
