import copy
import pickle
import shutil
import subprocess
from dataclasses import replace

import pytest

import acoviz
from acoviz.isa.targets import GFX11, TARGETS, Target, chips_of_generic, find_target, target_of_machine

LLVM_MC = shutil.which("llvm-mc-22")


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("NAVI31", "gfx1100"),
        ("mi300", "gfx942"),
        ("GFX10_3", "gfx1030"),
        ("gfx10.3", "gfx1030"),
        ("gfx10_1", "gfx1010"),
        ("gfx90a:xnack-", "gfx90a"),
        ("rx9070xt", "gfx1201"),
        ("AMD Radeon RX 7900 XTX", "gfx1100"),
        ("Steam Deck", "gfx1033"),
        ("Instinct MI300X", "gfx942"),
        ("Radeon VII", "gfx906"),
        ("gfx9-4-generic", "gfx942"),
        ("gfx10-1-generic", "gfx1010"),
        ("gfx12-generic", "gfx1201"),
    ],
)
def test_targets_go_by_several_names(name, target):
    assert find_target(name).name == target


def test_no_two_chips_share_a_name_or_a_machine():
    for target in TARGETS:
        names = target.name, *target.chips, *map(str.upper, target.chips), target_of_machine(target.machine)
        assert {find_target(name) for name in names} == {target}


def test_a_generic_target_names_its_chips():
    assert [chip.name for chip in chips_of_generic("gfx9-4-generic:xnack+")] == ["gfx942", "gfx950"]
    assert chips_of_generic("gfx942") == ()
    assert target_of_machine(0x54) == "gfx11-generic"


@pytest.mark.parametrize(("typed", "meant"), [("navy31", "navi31"), ("1100", "gfx1100"), ("gxf942", "gfx942")])
def test_a_misspelt_target_is_met_with_its_spelling(typed, meant):
    with pytest.raises(acoviz.AcovizError, match=rf"(?s)unknown target '{typed}'.*Did you mean {meant}\?"):
        find_target(typed)


@pytest.mark.parametrize("name", ["gfx1173", "gfx1310", "gfx90b", "gfx951", "navi41", "rx9090xt", "gfx13", ""])
def test_an_unknown_chip_is_not_met_with_another_chip(name):
    with pytest.raises(acoviz.AcovizError) as caught:
        find_target(name)
    assert "Did you mean" not in str(caught.value)


def test_a_target_survives_pickling_as_the_same_object():
    target = find_target("navi31")
    assert pickle.loads(pickle.dumps(target)) is target is copy.deepcopy(target)


def test_a_chip_of_a_known_generation_is_one_row():
    new, sibling = Target("gfx1109", GFX11, 0xFF, "navi39"), find_target("gfx1102")
    text = str(acoviz.example("matmul", sibling))
    ours, theirs = (acoviz.run(acoviz.parse(text, target=chip)).result for chip in (new, sibling))
    assert ours.target is new
    assert str(ours) == str(theirs) != text
    assert dict(acoviz.stats(ours)) == dict(acoviz.stats(theirs))
    racy = "global_load_b32 v0, v0, s[0:1]\nv_rcp_f32 v1, v0\nv_add_f32 v2, v1, v1\ns_endpgm\n"
    assert {finding.kind for finding in acoviz.check(acoviz.parse(racy, target=new)).findings} == {
        "missing-wait",
        "hazard",
    }


@pytest.mark.parametrize("name", ["gfx803", "gfx906", "gfx942", "gfx1012", "gfx1031", "gfx1152", "gfx1200", "gfx1250"])
def test_a_new_row_is_checked_repaired_and_costed_as_its_sibling(name):
    racy = "flat_load_dword v0, v[2:3]\nv_readfirstlane_b32 s4, v0\nv_readlane_b32 s5, v1, s4\ns_endpgm\n"

    def results(chip):
        program = acoviz.parse(racy, target=chip)
        fixed = acoviz.fix(program).result
        findings = [(finding.rule, finding.line) for finding in acoviz.check(program).findings]
        return findings, str(fixed), dict(acoviz.stats(fixed)), [row.cycles for row in acoviz.stalls(fixed)]

    sibling = find_target(name)
    ours = results(replace(sibling, name="gfx_new", machine=0xFF, aliases=""))
    assert ours == results(sibling)
    assert all(ours)


@pytest.mark.parametrize(
    ("changed", "question", "lacking"),
    [
        ({"cost_model": "RDNA9"}, acoviz.stats, "instruction costs"),
        ({"cost_model": "RDNA9"}, acoviz.stalls, "instruction costs"),
        ({"memory_model": "RDNA9"}, acoviz.stalls, "memory latencies"),
    ],
)
def test_a_generation_without_figures_fails_loudly(monkeypatch, changed, question, lacking):
    with monkeypatch.context() as patch:
        patch.setattr(GFX11, "has", replace(GFX11.has, **changed))
        chip = Target("gfx1900", GFX11, 0xFF)
    with pytest.raises(acoviz.AcovizError, match=f"no {lacking} for gfx1900"):
        question(acoviz.parse("v_add_f32 v0, v1, v2", target=chip))


@pytest.mark.skipif(not LLVM_MC, reason="needs llvm-mc-22")
def test_elf_machines_are_those_that_llvm_writes():
    after_llvm_22 = "gfx12-5-generic", "gfx1154", "gfx1170", "gfx1171", "gfx1172"
    for machine in range(0x100):
        name = target_of_machine(machine)
        if name and not find_target(name).stepping_of and name not in after_llvm_22:
            command = [LLVM_MC, "-triple=amdgcn-amd-amdhsa", f"-mcpu={name}", "-filetype=obj"]
            assert subprocess.run(command, input=b"", capture_output=True, check=True).stdout[48] == machine


@pytest.mark.parametrize(("chip", "has_them"), [("gfx1154", False), ("gfx1170", True), ("gfx1172", True)])
def test_gfx117x_has_the_counters_of_gfx11_and_some_arithmetic_of_gfx12(chip, has_them):
    for line in "v_cvt_f32_fp8 v0, v1", "v_max_num_f32 v0, v1, v2", "v_minimum_f32 v0, v1, v2":
        assert bool(acoviz.parse(line, target=chip).notes) != has_them
    assert acoviz.parse("s_wait_loadcnt 0", target=chip).notes
    assert ("RequiredExportPriority" in acoviz.hazards.catalogue(chip)) != has_them
