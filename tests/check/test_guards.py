"""Faults of order with no register involved, and faults behind calls and jumps."""

import pytest

import acoviz
from tests.check.helpers import LOAD, LOAD_2, USE, USE_2, brief, faults, kernel, kernel_text

FLAG = "global_load_dword v1, v[8:9], off sc1"
SCALAR_LOAD = "s_load_dword s8, s[0:1], 0x10"
STORE = "global_store_dword v0, v2, s[0:1]"
ORDERS = [
    ("flag-in-flight", "gfx942", "error", [FLAG, "buffer_inv sc1"]),
    ("store-under-scalar-load", "gfx90a", "warning", ["v_mov_b32 v0, 16", SCALAR_LOAD, STORE]),
    ("store-at-writeback", "gfx900", "warning", ["s_store_dword s4, s[0:1], 0x0", "s_dcache_wb"]),
    ("store-at-message", "gfx1100", "error", ["scratch_store_b32 off, v1, s2", "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)"]),
    ("store-at-message", "gfx900", "warning", [STORE, "s_sendmsg sendmsg(MSG_GS_DONE, GS_OP_NOP)"]),
]


@pytest.mark.parametrize(("rule", "target", "severity", "lines"), ORDERS)
def test_the_fault_is_found_and_fix_ends_it(rule, target, severity, lines):
    program = kernel(*lines, target=target)
    assert (len(lines), severity, rule) in brief(faults(program))
    assert not faults(acoviz.fix(program, warnings=True).result)


def test_a_store_beside_what_a_scalar_load_reads_is_no_fault():
    assert not faults(kernel("v_mov_b32 v0, 20", SCALAR_LOAD, "global_store_dword v0, v2, s[0:1]"))


@pytest.mark.parametrize(("body", "found"), [("s_nop 0", [3]), ("s_waitcnt vmcnt(0)", [])])
def test_a_subroutine_in_the_same_text_is_followed(body, found):
    lines = LOAD, "s_call_b64 s[30:31], helper", USE, "s_endpgm", "helper:", body, "s_setpc_b64 s[30:31]"
    assert [each.line for each in faults(kernel(*lines))] == found


def test_a_fault_inside_a_subroutine_is_found():
    lines = LOAD, "s_call_b64 s[30:31], helper", "s_endpgm", "helper:", USE, "s_setpc_b64 s[30:31]"
    assert brief(faults(kernel(*lines))) == [(5, "error", "read-after-load")]


def test_a_fault_behind_a_jump_to_an_unknown_place_is_not_dropped():
    (finding,) = faults(kernel(LOAD, "s_setpc_b64 s[4:5]", "there:", USE))
    assert (finding.line, finding.severity, finding.causes[0].line) == (2, "warning", 1)


def test_a_wait_that_is_repeated_because_the_first_can_be_skipped():
    def optional(end):
        return f"s_cbranch_execz {end}", "s_waitcnt vmcnt(0)", "global_store_dword v1, v2, s[0:1]", f"{end}:"

    (finding,) = acoviz.check(kernel(LOAD, *optional("a"), *optional("b"))).findings
    assert finding.rule == "wait-repeated" and "insert `s_waitcnt vmcnt(0)` before line 2" in finding.advice


def test_a_known_error_does_not_hide_a_wait_that_was_deleted_behind_it(tmp_path):
    path, target = tmp_path / "k.s", "// target: gfx90a\n"
    path.write_text(kernel_text(LOAD_2, LOAD, USE, "s_waitcnt vmcnt(0)", USE_2) + target)
    acoviz.check([path]).save(tmp_path / "known.json")
    assert not [each for report in acoviz.check([path], baseline=tmp_path / "known.json") for each in report.findings]
    path.write_text(kernel_text(LOAD_2, LOAD, USE, USE_2) + target)
    (report,) = acoviz.check([path], baseline=tmp_path / "known.json")
    assert brief(report.findings) == [(4, "error", "read-after-load")]
