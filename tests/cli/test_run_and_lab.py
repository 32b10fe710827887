from click.testing import CliRunner

import acoviz
from acoviz.cli import main
from acoviz.cli.lab import FIRST_NOTEBOOK, course_folder, jupyter_arguments

FRAGMENT = "buffer_load_dword v1, v0, s[0:3], 0 offen\nv_mov_b32 v2, v1\n"


def invoke(*arguments, text=None):
    return CliRunner().invoke(main, [str(each) for each in arguments], input=text)


def test_run_prints_the_result():
    result = invoke("run", "-", "--target", "vega10", text=FRAGMENT)
    assert (result.exit_code, result.stdout) == (0, FRAGMENT.replace("v_mov", "s_waitcnt vmcnt(0)\nv_mov"))


def test_run_explains_the_waits_of_a_log():
    result = invoke("run", acoviz.example_log(), "--target", "gfx1100", "--explain", "--index", "0")
    assert result.exit_code == 0
    assert "reads v3, loaded at line 1091" in result.stdout


def test_bad_input_is_one_message_and_status_2(tmp_path):
    for arguments, cause in [
        ((acoviz.example_log(),), "target"),
        ((acoviz.example_log(), "--target", "navy31"), "navi31"),
        ((acoviz.example_log(), "--target", "navi31", "--stage", "ra"), "cannot run on ACO IR after register"),
        ((tmp_path / "absent.s", "--target", "navi31"), "absent.s"),
    ]:
        result = invoke("run", *arguments)
        assert result.exit_code == 2
        assert cause in result.stderr
        assert "Traceback" not in result.stderr


def test_lab_copies_the_notebooks_and_overwrites_nothing(tmp_path):
    (tmp_path / "notebooks").mkdir()
    (tmp_path / FIRST_NOTEBOOK).write_text("mine")
    course_folder(tmp_path)
    assert (tmp_path / FIRST_NOTEBOOK).read_text() == "mine"
    assert (tmp_path / "notebooks" / "00-index.ipynb").exists()


def test_the_manual_is_within_what_lab_serves(tmp_path):
    for root in course_folder(None), course_folder(tmp_path):
        assert (root / "docs" / "stalls.md").exists() and (root / "docs" / "images" / "stalls.png").exists()


def test_lab_listens_on_loopback_unless_it_is_given_an_address(tmp_path):
    assert "--ip=127.0.0.1" in jupyter_arguments(tmp_path, ["--port=1"])
    assert [each for each in jupyter_arguments(tmp_path, ["--ip", "::1"]) if each.startswith("--ip")] == ["--ip"]
