import pytest

import acoviz
from acoviz.encodings import lanes


@pytest.mark.parametrize(
    ("swizzle", "target", "sources"),
    [
        ("quad_perm:[1, 0, 3, 3]", "gfx900", {0: 1, 1: 0, 2: 3, 63: 63}),
        ("row_shl:3", "gfx900", {0: 3, 12: 15, 13: None, 16: 19}),
        ("row_shr:3", "gfx900", {2: None, 3: 0, 18: None, 31: 28}),
        ("row_ror:3", "gfx900", {2: 15, 3: 0, 16: 29}),
        ("row_mirror", "gfx900", {0: 15, 17: 30}),
        ("row_half_mirror", "gfx900", {0: 7, 9: 14}),
        ("wave_shl:1", "gfx900", {15: 16, 63: None}),
        ("wave_shr:1", "gfx900", {0: None, 16: 15}),
        ("wave_rol:1", "gfx900", {0: 1, 63: 0}),
        ("wave_ror:1", "gfx900", {0: 63, 1: 0}),
        ("row_bcast:15", "gfx900", {15: None, 16: 15, 47: 31, 48: 47}),
        ("row_bcast:31", "gfx900", {31: None, 32: 31, 63: 31}),
        ("row_share:5", "gfx1030", {0: 5, 31: 21}),
        ("row_xmask:5", "gfx1030", {0: 5, 21: 16}),
        ("dpp8:[7,0,1,2,3,4,5,6]", "gfx1030", {0: 7, 9: 8}),
    ],
)
def test_which_lane_reads_which(swizzle, target, sources):
    found = lanes(swizzle, target)
    assert {lane: found[lane].source for lane in sources} == sources
    assert found.need_fetch_inactive == ()


@pytest.mark.parametrize(
    ("swizzle", "outcome"),
    [("row_half_mirror bound_ctrl:1", "zero"), ("row_half_mirror", "unwritten"), ("dpp8:[7,6,5,4,3,2,1,0]", "zero")],
)
def test_reading_a_lane_that_is_off(swizzle, outcome):
    found = lanes(swizzle, "gfx1030", exec=0b00111111, wave_size=32)
    assert found.need_fetch_inactive == (0, 1)
    assert (found[0], found[2], found[7]) == ((7, "reads", outcome), (5, "reads", "reads"), (0, "off", "off"))


def test_fetch_inactive_does_not_reach_outside_the_row():
    assert lanes("row_shr:1 bound_ctrl:1 fi", "gfx1030")[0] == (None, "zero", "zero")


def test_row_and_bank_masks():
    found = lanes("row_mirror row_mask:0x2 bank_mask:0x4", "gfx900")
    assert [number for number, lane in enumerate(found) if lane.with_fi == "reads"] == [24, 25, 26, 27]


def test_the_picture_of_the_gfx9_bug(tmp_path):
    change = acoviz.history.changes["dpp-across-exec"]
    (folded,) = (each for each in change.before(change.example).result.instructions if each.is_dpp)
    found = lanes(folded, "gfx900", exec=0x0FFF0FFF0FFF0FFF)
    assert "16 lanes read a lane that is off. GFX9 has no Fetch Inactive" in repr(found)
    assert "without fi (this one)  Z!  Z!  Z!  Z!  11" in repr(found)
    found.save(tmp_path / "lanes.png")
    assert (tmp_path / "lanes.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("swizzle", "options", "cause"),
    [
        ("v_add_f32 v0, v1, v2", {}, "not a DPP swizzle"),
        ("row_shr:16", {}, "not a DPP swizzle"),
        ("row_mirror bound_ctl:1", {}, "not part of a swizzle"),
        ("row_mirror row_mask:0x1f", {}, "0 to 0xf"),
        ("row_xmask:1", {}, "has no row_xmask"),
        ("row_mirror", {"exec": -1}, "mask of 64 bits"),
        ("row_mirror", {"wave_size": 32}, "no wave32"),
    ],
)
def test_bad_input(swizzle, options, cause):
    with pytest.raises(acoviz.AcovizError, match=cause):
        lanes(swizzle, "gfx900", **options)
