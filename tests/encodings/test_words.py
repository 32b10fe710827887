import re

import pytest

import acoviz
from acoviz.encodings import decode, encode

TARGETS = ["gfx803", "gfx900", "gfx1010", "gfx1030", "gfx1100", "gfx1150", "gfx1201"]


@pytest.mark.parametrize("target", TARGETS)
def test_encodings_in_the_disassembly_of_the_examples(target):
    """The assembler's words are in the comments. ACO also sets bits that the target does not use."""
    checked = set()
    for name in "reduce", "edges", "skinning", "histogram":
        for instruction in acoviz.example(name, target=target, stage="asm").instructions:
            if instruction.is_dpp or instruction.name.startswith(("s_wait", "s_delay")):
                word = int(re.findall(r"\b[0-9a-f]{8}\b", instruction.layout.trailer)[-1], 16)
                ours = encode(instruction, target)
                theirs = decode(ours.kind, word % (1 << ours.width), target)
                assert (ours.text, ours.fields) == (theirs.text, theirs.fields), instruction
                checked.add(ours.kind)
    assert "dpp16" in checked and len(checked) > 1


@pytest.mark.parametrize(
    ("text", "target", "word"),
    [
        ("s_waitcnt vmcnt(3) expcnt(1) lgkmcnt(2)", "gfx601", 0x0213),
        ("s_waitcnt vmcnt(3)", "gfx704", 0x0F73),
        ("s_waitcnt vmcnt(35)", "gfx900", 0x8F73),
        ("s_waitcnt vmcnt(35) lgkmcnt(33)", "gfx1030", 0xA173),
        ("s_waitcnt vmcnt(35) expcnt(1) lgkmcnt(33)", "gfx1100", 0x8E11),
        ("s_waitcnt_vscnt null, 5", "gfx1010", 0x0005),
        ("s_wait_storecnt_dscnt 0x201", "gfx1201", 0x0201),
        ("s_wait_kmcnt 0x3", "gfx1201", 0x0003),
        ("s_waitcnt_depctr sa_sdst(0)", "gfx1100", 0xFFFE),
        ("s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_2) | instid1(TRANS32_DEP_1)", "gfx1100", 0x02B1),
        ("s_delay_alu salu_cycle_1 next valu_dep_1", "gfx1100", 0x0099),
        ("v_add_f32_dpp v31, v31, v31 row_bcast:31 row_mask:0xc bank_mask:0xf", "gfx803", 0xCF01431F),
        ("v_max_f32_dpp v5, -v5, v5 row_half_mirror bound_ctrl:1 fi:1", "gfx1010", 0xFF1D4105),
        ("v1: %2:v[2] = v_add_f32 %1:v[0], |%3:v[1]| row_mirror bound_ctrl:1", "gfx900", 0xFF894000),
        ("v_add_f32_dpp v6, v21, v15 dpp8:[4,5,6,7,0,1,2,3] fi:1", "gfx1030", 0x688FAC15),
        ("v_fma_f32_e64_dpp v1, -v12, v7, v8 row_xmask:4", "gfx1100", 0xFF01640C),
        ("v_mov_b32_dpp v1, v2 row_newbcast:3", "gfx90a", 0xFF015302),
    ],
)
def test_encode(text, target, word):
    encoding = encode(text, target)
    assert int(encoding) == word
    assert decode(encoding.kind, word, target) == encoding


def test_the_same_bits_mean_other_waits_on_another_generation():
    texts = [decode("s_waitcnt", 0x3F70, target).text for target in ("gfx1010", "gfx1100")]
    assert texts == ["s_waitcnt vmcnt(0)", "s_waitcnt expcnt(0) lgkmcnt(55) vmcnt(15)"]


def test_fetch_inactive_is_bit_18_from_gfx10():
    bits = {field.name: field.bits for field in decode("dpp16", 0xFF0D4000, "gfx1010").fields}
    assert (bits["fi"], bits["bound_ctrl"], bits["dpp_ctrl"]) == ("18", "19", "16:8")
    assert decode("dpp16", 0xFF0D4000, "gfx1010")["fi"] == 1
    with pytest.raises(acoviz.AcovizError, match="no field 'fi'"):
        decode("dpp16", 0xFF0D4000, "gfx900")["fi"]


def test_the_view_labels_both_pieces_of_vmcnt():
    encoding = decode("s_waitcnt", 0x8F73, "gfx900")
    places, digits, names = ([cell.strip() for cell in line.split("|")] for line in repr(encoding).splitlines()[1:4])
    assert list(zip(places, digits, names, strict=True))[::5] == [("15:14", "10", "vmcnt"), ("3:0", "0011", "vmcnt")]
    assert "wait for all operations but 35" in encoding._repr_html_()


def test_reserved_delays_are_named_so():
    assert [field.meaning for field in decode("s_delay_alu", 0x07FF, "gfx1100").fields] == ["reserved"] * 3


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: decode("s_waitcnt", 0xBF8C3F70, "gfx1010"), "low half: 0x3f70"),
        (lambda: decode("s_waitcnt", -1, "gfx1010"), "does not fit"),
        (lambda: decode("s_waitcnt", "0x3f70", "gfx1010"), "must be an integer"),
        (lambda: decode("s_delay_alu", 1, "gfx1030"), "no encoding of s_delay_alu"),
        (lambda: decode("dpp8", 1, "gfx900"), "no encoding of dpp8"),
        (lambda: decode("dpp16", 0xFF01431F, "gfx1030"), "0x143 is no swizzle"),
        (lambda: encode("s_nop 0", "gfx900"), "no encoding of s_nop"),
        (lambda: encode("s_nop 0\ns_nop 0", "gfx900"), "one instruction"),
        (lambda: encode(0x3F70, "gfx900"), "use decode"),
        (lambda: encode("v1: %1:v[1] = v_mov_b32 %2:v[2] row_mirror fi", "gfx900"), "no Fetch Inactive"),
        (lambda: encode("v1: %1 = v_mov_b32 %2 row_mirror", "gfx900"), "must be a VGPR"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(acoviz.AcovizError, match=cause):
        call()
