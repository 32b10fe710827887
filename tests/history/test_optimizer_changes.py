import pytest

from acoviz.history import changes
from acoviz.testing import expect

DPP = changes["dpp-across-exec"]
MAD = changes["mad-tiebreak"]
REGISTERS = [(0, 2), (17, 40)]


def fold_case(source, moved, between, fi=""):
    return f"""
        //~kept! v1: %1:v[{moved}] = v_mov_b32 %10:v[{source}] row_mirror bound_ctrl:1{fi}
        //! {between}
        //~kept! v1: %2:v[5] = v_add_f32 %1:v[{moved}], %11:v[1]
        //~folded! v1: %2:v[5] = v_add_f32 %10:v[{source}], %11:v[1] row_mirror bound_ctrl:1
        //~fetching! v1: %2:v[5] = v_add_f32 %10:v[{source}], %11:v[1] row_mirror bound_ctrl:1 fi
        v1: %1:v[{moved}] = v_mov_b32 %10:v[{source}] row_mirror bound_ctrl:1{fi}
        {between}
        v1: %2:v[5] = v_add_f32 %1:v[{moved}], %11:v[1]
        p_unit_test 0, %2:v[5]
    """


@pytest.mark.parametrize(("source", "moved"), REGISTERS)
@pytest.mark.parametrize(
    ("target", "fi", "outcomes"),
    [
        ("gfx803", "", ["folded", "kept", "kept"]),
        ("gfx900", "", ["folded", "kept", "kept"]),
        ("gfx1010", "", ["fetching", "fetching", "kept"]),
        ("gfx1100", " fi", ["fetching", "fetching", "fetching"]),
    ],
)
def test_dpp_across_a_write_of_exec(source, moved, target, fi, outcomes):
    text = fold_case(source, moved, "s2: %0:exec,  s1: %0:scc = s_not_b64 %0:exec", fi)
    for behaviour, outcome in zip((DPP.before, DPP.after, DPP.today), outcomes, strict=True):
        expect(text, pipeline=behaviour, target=target, variant=outcome)


@pytest.mark.parametrize(("source", "moved"), REGISTERS)
@pytest.mark.parametrize("behaviour", [DPP.before, DPP.after, DPP.today])
def test_dpp_near_misses(source, moved, behaviour):
    reads_exec = fold_case(source, moved, "s2: %3:s[0-1] = s_mov_b64 %0:exec")
    expect(reads_exec, pipeline=behaviour, target="gfx900", variant="folded")
    overwrites = fold_case(source, moved, f"v1: %3:v[{source}] = v_mov_b32 0")
    expect(overwrites, pipeline=behaviour, target="gfx900", variant="kept")


def mad_case(low, high, operands, extra=""):
    return f"""
        v1: %{low} = v_mul_f32 %1, %2
        v1: %{high} = v_mul_f32 %3, %4
        v1: %99 = v_add_f32 %{operands[0]}, %{operands[1]}
        p_unit_test 0, %99{extra}
        //~low>> v1: %99 = $_ %1, %2, %{high}
        //~high>> v1: %99 = $_ %3, %4, %{low}
    """


@pytest.mark.parametrize("target", ["gfx900", "gfx1030"])
@pytest.mark.parametrize(("low", "high"), [(5, 6), (9, 70)])
def test_a_tie(target, low, high):
    for operands, first in ((low, high), "low"), ((high, low), "high"):
        text = mad_case(low, high, operands)
        expect(text, pipeline=MAD.before, target=target, variant=first)
        expect(text, pipeline=MAD.after, target=target, variant="high")
        expect(text, pipeline=MAD.today, target=target, variant="high")


@pytest.mark.parametrize("behaviour", [MAD.before, MAD.after])
@pytest.mark.parametrize("operands", [(5, 6), (6, 5)])
def test_fewer_uses_win_before_and_after(behaviour, operands):
    expect(mad_case(5, 6, operands, ", %6"), pipeline=behaviour, target="gfx1030", variant="low")
    expect(mad_case(5, 6, operands, ", %5"), pipeline=behaviour, target="gfx1030", variant="high")


@pytest.mark.parametrize("behaviour", [MAD.before, MAD.after])
@pytest.mark.parametrize(
    "spoil",
    [
        ("%{} = v_mul", "(precise)%{} = v_mul"),
        ("%{} = v_mul_f32 %a, %b", "%{} = v_mul_f32 %a, %b clamp"),
        ("%{} = v_mul_f32 %a, %b", "%{} = v_mul_f32 %a, %b *2"),
        ("%{} = v_mul_f32 %a, %b", "%{} = v_mul_f32 %a, %b row_mirror"),
        ("%{} = v_mul_f32 %a, %b", "%{} = v_mul_f32 %a, %b dst_sel:dword src0_sel:uword1 src1_sel:dword"),
        ("%{} = v_mul_f32 %a, %b", "%{} = v_mul_f32 0x40490fdb, 0x402df854"),
    ],
)
def test_a_product_that_cannot_be_fused_is_in_no_tie(behaviour, spoil):
    for temp, a, b, winner in (5, "%1", "%2", "high"), (6, "%3", "%4", "low"):
        old, new = (part.format(temp).replace("%a", a).replace("%b", b) for part in spoil)
        expect(mad_case(5, 6, (5, 6)).replace(old, new), pipeline=behaviour, target="gfx1030", variant=winner)
