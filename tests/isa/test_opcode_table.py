import os
import re
import shutil
import subprocess

import pytest

import acoviz
from acoviz.isa.llvm.names import aco_names, llvm_names
from acoviz.isa.opcodes import Format, known_names, opcode
from acoviz.isa.table import chip_sets
from acoviz.isa.table.ask_llvm import LLVM_MC, opcodes_on, with_chips
from acoviz.isa.table.rows import TABLE, rows
from acoviz.isa.table.traits import TRAITS
from acoviz.isa.targets import GFX11, TARGETS, TYPICAL_TARGET, Target, find_target

needs_llvm = pytest.mark.skipif(not shutil.which(LLVM_MC) and not os.environ.get("CI"), reason=f"needs {LLVM_MC}")
ODD_CHIPS = "gfx904", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1012", "gfx1013", "gfx1250"


def test_an_opcode_has_one_row_and_only_known_traits():
    names = re.findall(r"^\w+", TABLE.read_text(), re.MULTILINE)
    assert len(names) == len(rows())
    assert {trait for name in names for trait in opcode(name).traits} == set(TRAITS) - {"local_call"}  # readers give it


def test_no_mnemonic_means_two_opcodes_on_one_chip():
    spellings = [each for row in rows().values() for each in row.spellings]
    for target in TARGETS:
        assert sum(chip_sets.has_mnemonic(each.mnemonic, each.chips, target) for each in spellings) == len(
            aco_names(target)
        )
        assert all(aco_names(target)[mnemonic] == name for name, mnemonic in llvm_names(target).items())


@needs_llvm
@pytest.mark.parametrize("chip", [*TYPICAL_TARGET.values(), *ODD_CHIPS])
def test_the_table_agrees_with_the_assembler(chip):
    target = find_target(chip)
    listed = {name for name in known_names() if opcode(name).exists_on(target) and opcode(name).chips != "?"}
    assert listed == opcodes_on(target, LLVM_MC)


@needs_llvm
@pytest.mark.parametrize("chip", ["gfx601", "gfx900", "gfx90a", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250"])
def test_a_note_appears_where_the_assembler_refuses_a_whole_instruction(chip):
    lines = [
        *("s_add_f32 s0, s1, s2", "v_mac_f32 v0, v1, v2", "v_fmac_f32 v0, v1, v2", "s_memtime s[0:1]", "s_clause 1"),
        *("v_pk_add_f32 v[0:1], v[2:3], v[4:5]", "s_store_dword s0, s[2:3], 0", "v_tanh_f32 v0, v1", "s_waitcnt 0"),
        *("v_dot4_u32_u8 v0, v1, v2, v3", "s_wait_xcnt 0", "v_prng_b32 v0, v1", "v_log_clamp_f32 v0, v1", "s_barrier"),
    ]
    command = [LLVM_MC, "-triple=amdgcn", f"-mcpu={chip}"]
    errors = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True, check=False).stderr
    refused = {line for number, line in enumerate(lines, 1) if f"<stdin>:{number}:" in errors}
    assert {line for line in lines if acoviz.parse(line, target=chip).notes} == refused


def test_an_opcode_that_the_target_lacks_gets_a_note():
    (note,) = acoviz.parse("s_add_f32 s0, s1, s2", target="gfx900").notes
    assert "s_add_f32 is not an instruction of gfx900" in note
    assert not acoviz.parse("s_add_f32 s0, s1, s2", target="gfx1150").notes


def test_a_new_chip_has_the_opcodes_of_its_generation():
    new, sibling = Target("gfx1109", GFX11, 0xFF), find_target("gfx1102")
    assert all(opcode(name).exists_on(new) == opcode(name).exists_on(sibling) for name in known_names())


def test_sets_of_chips_are_written_by_family_and_read_back():
    chosen = {each for each in TARGETS if each.cdna >= 2 or each.generation == GFX11} - {find_target("gfx1103")}
    chosen.add(find_target("gfx1013"))
    text = chip_sets.written(chosen, TARGETS)
    assert text == "CDNA2-CDNA4,GFX11,gfx1013,!gfx1103"
    assert {each for each in TARGETS if chip_sets.contains(text, each)} == chosen


def test_the_script_rewrites_only_the_chips():
    table = TABLE.read_text()
    chips = {name: row.chips for name, row in rows().items()}
    assert with_chips(table, chips) == table
    assert with_chips("[DS ds] a\nds_nop ? load\n", chips).split() == [
        "[DS",
        "ds]",
        "a",
        "ds_nop",
        chips["ds_nop"],
        "load",
    ]


@pytest.mark.parametrize(
    ("name", "encoding", "traits"),
    [
        ("global_load_b512", Format.GLOBAL, {"load"}),
        ("flat_store_b512", Format.FLAT, {"store"}),
        ("ds_load_b256", Format.DS, {"load"}),
        ("v_frobnicate_f32", Format.VOP3, set()),
    ],
)
def test_an_unknown_opcode_behaves_as_its_family(name, encoding, traits):
    code = opcode(name)
    assert (code.known, code.format, code.traits) == (False, encoding, traits)
