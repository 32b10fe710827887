import pytest
from IPython.core.interactiveshell import InteractiveShell

import acoviz

CELL = "buffer_load_dword v1, v0, s[0:3], 0 offen\nv_mov_b32 v2, v1\n"


@pytest.fixture
def shell(tmp_path):
    shell = InteractiveShell.instance(ipython_dir=str(tmp_path))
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
