"""What only a compiler guards against is counted by default, and reported in strict mode."""

import json

import pytest
from click.testing import CliRunner

import acoviz
from acoviz.cli.check import command as check_command
from acoviz.cli.fix import command as fix_command
from tests.hazards.helpers import assemble, found

SELECT = "v_cmp_eq_u32 vcc, 0, v0; v_cndmask_b32 v1, v2, v3, vcc"
ONLY_COMPILERS = [
    ("VALUWriteSGPRThenVALU", "gfx942", SELECT),
    ("VALUWriteSGPRThenCarryIn", "gfx942", "v_add_co_u32 v0, vcc, v0, v2; v_addc_co_u32 v1, vcc, v1, v3, vcc"),
    ("SALUWriteM0ThenLDS", "gfx950", "s_mov_b32 m0, 0; buffer_load_dword v0, s[4:7], 0 offen lds"),
]


@pytest.mark.parametrize(("rule", "target", "code"), ONLY_COMPILERS)
def test_it_is_counted_by_default_and_a_warning_in_strict_mode(rule, target, code):
    program = assemble(code, target)
    report, strict = acoviz.check(program), acoviz.check(program, strict=True)
    assert (report.findings, report.left_out, strict.left_out) == ((), 1, 0)
    assert "Left out: 1 place where only a compiler" in repr(report)
    assert [(each.rule, each.severity, each.strict) for each in strict.findings] == [(rule, "warning", True)]
    assert str(acoviz.fix(program, warnings=True).result) == str(program)
    assert not acoviz.check(acoviz.fix(program, strict=True).result, strict=True).findings


def test_it_does_not_hide_an_error_at_the_same_instruction():
    code = "v_rcp_f32 v2, v0; v_cmp_eq_u32 vcc, 0, v0; v_rcp_f32 v3, v0; v_cndmask_b32 v1, v2, v3, vcc"
    assert found(code, "gfx942") == found(code, "gfx942", strict=False) == [(4, "error", "TransWriteThenVALU")]


def test_advice_keeps_a_wait_that_is_also_a_compilers_wait_state():
    code = SELECT.replace(";", "; s_nop 0; s_waitcnt vmcnt(0);")
    assert found(f"s_waitcnt 0; {code}; s_endpgm", "gfx942", strict=False) == found(
        f"s_waitcnt 0; {code}; s_endpgm", "gfx942"
    )
    assert 4 not in [line for line, *_ in found(f"s_waitcnt 0; {code}; s_endpgm", "gfx942", strict=False)]


def test_the_command_line_and_its_cache(tmp_path):
    path = tmp_path / "select.s"
    path.write_text(SELECT.replace(";", "\n") + "\n")
    options = [str(path), "--target", "gfx942"]

    def check(*more):
        return CliRunner().invoke(check_command, [*options, "--cache-dir", str(tmp_path / "cache"), *more]).stdout

    assert "Left out: 1 place where only a compiler would add a wait or a nop. See --strict." in check()
    assert json.loads(check("--format", "json"))["left_out"] == 1
    assert "[VALUWriteSGPRThenVALU]" in check("--strict")
    assert "s_nop 1" in CliRunner().invoke(fix_command, [*options, "--strict"]).stdout
