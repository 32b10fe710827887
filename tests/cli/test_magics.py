import re

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import acoviz
from tests.syntax.llvm_samples import needs_llvm

CELL = "buffer_load_dword v1, v0, s[0:3], 0 offen\nv_mov_b32 v2, v1\n"


@pytest.fixture
def shell(tmp_path):
    shell = InteractiveShell.instance(ipython_dir=str(tmp_path), config=Config({"HistoryManager": {"enabled": False}}))
    shell.run_line_magic("load_ext", "acoviz")
    yield shell
    InteractiveShell.clear_instance()


def test_aco_runs_the_passes_with_the_editors_line_numbers(shell):
    trace = shell.run_cell_magic("aco", "gfx1100 wave32 insert_waitcnt", CELL)
    assert [(each.line, str(each)) for each in trace.inserted] == [(3, "s_waitcnt vmcnt(0)")]
    assert (trace.program.wave_size, len(trace.passes)) == (32, 1)


def test_aco_check_reports(shell):
    assert [(f.kind, f.line) for f in shell.run_cell_magic("aco_check", "gfx900", CELL).findings] == [
        ("missing-wait", 3)
    ]


def test_a_stray_word_is_named(shell):
    with pytest.raises(acoviz.AcovizError, match="wave33"):
        shell.run_cell_magic("aco", "gfx1100 wave33", CELL)


@pytest.mark.parametrize("line", ['target="gfx1030"', "target=navi21,", "--target gfx1030", "-t gfx1030", "GFX1030"])
def test_the_target_can_be_given_as_the_error_suggests(shell, line):
    with pytest.raises(acoviz.AcovizError, match=r"Pass target=.*--target"):
        shell.run_cell_magic("aco", "", CELL)
    assert shell.run_cell_magic("aco", line, CELL).program.target.name == "gfx1030"


@needs_llvm
@pytest.mark.parametrize("folder", ["-I {}", "-I{}", "--include-dir={}"])
def test_symbols_and_folders_can_be_given_as_the_errors_suggest(shell, tmp_path, folder):
    (tmp_path / "nop.inc").write_text("s_nop 0\n")
    cell = '.rept N\n.include "nop.inc"\n.endr\n'
    with pytest.raises(acoviz.AcovizError, match="--defsym NAME=VALUE"):
        shell.run_cell_magic("aco_check", "gfx900", ".rept N\ns_nop 0\n.endr\n")
    report = shell.run_cell_magic("aco_check", f"gfx900 --defsym N=3 {folder.format(tmp_path)}", cell)
    assert len(report.program.instructions) == 3


def test_a_pass_is_known_in_any_letter_case(shell):
    assert [each.name for each in shell.run_cell_magic("aco", "gfx900 insert_nops", CELL).passes] == ["insert_NOPs"]


def test_a_barrier_that_the_passes_leave_unguarded_is_explained(shell):
    shown = repr(shell.run_cell_magic("aco", "gfx1030", "ds_write_b32 v0, v1\ns_barrier\n"))
    assert "a wait may be missing before the barrier at line 3" in shown
    assert "`fix` repairs them" in shown


def test_a_plainly_missing_wait_gets_no_excuse(shell):
    shown = " ".join(repr(shell.run_cell_magic("aco", "gfx1030", f"{CELL}s_waitcnt vmcnt(0)\n")).split())
    assert "line 3 reads v1, loaded at line 2" in shown
    assert not re.search(r"\blog\b|knew", shown)


def test_a_chip_without_aco_leads_to_the_magic_that_works(shell):
    cell = "global_load_b32 v1, v0, s[0:1]\nv_mov_b32 v2, v1\n"
    with pytest.raises(acoviz.AcovizError, match="%%aco_check"):
        shell.run_cell_magic("aco", "gfx1250", cell)
    assert "s_wait_loadcnt" in repr(shell.run_cell_magic("aco_check", "gfx1250", cell))
