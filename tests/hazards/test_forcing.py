"""Padding and splitting in a range of lines, to find a hazard that no rule knows."""

import subprocess

import pytest

import acoviz
from acoviz.isa.opcodes import Format, known_names, opcode
from acoviz.isa.table.ask_llvm import LLVM_MC
from acoviz.isa.valu.dual import single_name
from tests.hazards.helpers import assemble
from tests.syntax.llvm_samples import needs_llvm


def forced(code, target, lines, **options):
    repair = acoviz.fix(assemble(code, target, 32 if "v_dual" in code else 64), force_waits=lines, **options)
    return [each.text for each in repair.result.instructions if not each.opcode.is_counter_wait], repair.notes


def test_each_alu_instruction_in_the_range_is_padded():
    moves = [f"v_mov_b32 v{n}, 0" for n in range(5)]
    result, _ = forced("; ".join(moves), "gfx900", (2, 3), pad_alu=True)
    assert result == [moves[0], "s_nop 15", moves[1], "s_nop 15", moves[2], "s_nop 15", *moves[3:]]


def test_the_padding_outlasts_the_longest_mfma():
    code = "v_mfma_f32_32x32x4_2b_f16 a[0:31], v[0:1], v[2:3], 0; v_mov_b32 v9, 0"
    assert forced(code, "gfx950", (1, 1), pad_alu=True)[0][2:4] == ["s_nop 15", "s_nop 15"]


@pytest.mark.parametrize(
    ("pair", "singles"),
    [
        ("v_dual_mov_b32 v0, v2 :: v_dual_mov_b32 v1, v3", ["v_mov_b32 v0, v2", "v_mov_b32 v1, v3"]),
        ("v_dual_mov_b32 v0, v2 :: v_dual_mov_b32 v1, v0", ["v_mov_b32 v1, v0", "v_mov_b32 v0, v2"]),
        ("v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v0", None),
    ],
)
def test_a_pair_is_split_in_an_order_that_keeps_its_meaning(pair, singles):
    result, notes = forced(f"{pair}; {pair}", "gfx1201", (1, 1), split_vopd=True)
    assert result == [*(singles or [pair]), pair]
    assert any("not split at line 1" in note for note in notes) == (not singles)


@needs_llvm
@pytest.mark.parametrize("target", ["gfx1100", "gfx1201"])
def test_what_is_split_assembles(target):
    sources = {"mov_b32": "v5", "fmaak_f32": "v5, v6, 0x1234", "fmamk_f32": "v5, 0x1234, v6"}
    chip = acoviz.parse("s_endpgm", target=target).target
    halves = [name for name in known_names() if opcode(name).format is Format.VOPD and opcode(name).exists_on(chip)]
    halves = [name for name in halves if opcode(single_name(name)).known and opcode(single_name(name)).exists_on(chip)]
    code = [f"v_dual_mov_b32 v0, v2 :: {name} v1, {sources.get(name[7:], 'v5, v6')}" for name in halves]
    result, _ = forced("; ".join(code), target, (1, len(code)), split_vopd=True, pad_alu=True)
    assert len(halves) > 12 and not any("v_dual" in line for line in result)
    command = [LLVM_MC, "-triple=amdgcn", f"-mcpu={target}"]
    assert subprocess.run(command, input="\n".join(result), capture_output=True, text=True, check=False).stderr == ""


def test_they_need_a_range():
    with pytest.raises(acoviz.AcovizError, match="need a range of lines"):
        acoviz.fix(assemble("s_endpgm", "gfx900"), pad_alu=True)
