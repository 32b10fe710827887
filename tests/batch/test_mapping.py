import gzip
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import psutil
import pytest

import acoviz
from acoviz.batch import map_programs

STUCK = """
import os, pathlib, sys, time
import acoviz
from acoviz.batch import map_programs

def work(program):
    pathlib.Path(sys.argv[1], str(os.getpid())).touch()
    time.sleep(600)

list(map_programs(work, acoviz.examples() * 40, jobs=2))
"""


def eventually(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_results_are_the_same_however_the_work_is_split(tmp_path, with_notebook_rule):
    (tmp_path / "prose.txt").write_text("Not a shader at all.")
    sources = [*acoviz.examples() * 6, tmp_path, acoviz.example_log()]

    def report(**workers):
        result = acoviz.compare(sources, acoviz.run, with_notebook_rule, target="gfx1100", **workers)
        return result.count, result.affected, list(map(str, result.errors))

    alone = report(jobs=1)
    assert (alone[0], bool(alone[1]), len(alone[2])) == (45, True, 1)
    assert report(jobs=2) == alone
    with ThreadPoolExecutor(3) as threads:
        assert report(executor=threads) == alone


def test_a_function_that_names_the_package_can_be_sent():
    def stripped(program):
        return acoviz.strip(program)

    assert acoviz.compare(acoviz.examples(stage="final"), [], stripped, jobs=2).affected


def test_little_work_starts_no_process():
    assert {each.value for each in map_programs(lambda _: os.getpid(), acoviz.examples())} == {os.getpid()}


def test_the_input_is_streamed():
    program, taken = acoviz.example("matmul"), count()
    endless = (program for _ in taken)
    with ThreadPoolExecutor(1) as threads:
        outcomes = map_programs(lambda each: each.name, endless, executor=threads, jobs=1)
        assert [each.value for each in islice(outcomes, 3)] == ["matmul"] * 3
        outcomes.close()
    assert next(taken) < 1000


def test_a_failure_costs_only_its_own_program():
    def work(program):
        return {"saxpy": 1}[program.name]

    bad, good = map_programs(work, [acoviz.example("matmul"), acoviz.example("saxpy")])
    assert (bad.value, good.value, good.error) == (None, 1, None)
    assert "KeyError on matmul" in str(bad.error)


def test_folders_are_sorted_and_searched_by_suffix(tmp_path):
    for name in "b.S", "a/c.s", ".git/d.s", "README.md", "kernel.gcn":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("s_endpgm\n")
    (tmp_path / "empty").mkdir()
    (tmp_path / "c.log.gz").write_bytes(gzip.compress(b"s_endpgm\n"))
    sources = [tmp_path, tmp_path / "kernel.gcn", tmp_path / "empty"]
    outcomes = list(map_programs(str, sources, reading={"target": "gfx900"}))
    assert [os.path.relpath(each.file, tmp_path) for each in outcomes] == [
        "a/c.s",
        "b.S",
        "c.log.gz",
        "kernel.gcn",
        "empty",
    ]
    assert "no files" in str(outcomes[-1].error)


def test_work_that_cannot_be_sent_says_so():
    lock = threading.Lock()
    with ThreadPoolExecutor(1) as threads, pytest.raises(acoviz.AcovizError, match="cannot be sent"):
        list(map_programs(lambda _: lock.locked(), acoviz.example("saxpy"), executor=threads))


def test_a_dead_worker_is_an_error_and_no_hang():
    with pytest.raises(acoviz.AcovizError, match="a worker failed"):
        list(map_programs(lambda _: os._exit(1), acoviz.examples(), jobs=2))


def test_the_bar_shows_only_when_asked_or_on_a_terminal(capsys):
    list(map_programs(str, acoviz.examples()))
    assert not capsys.readouterr().err
    list(map_programs(str, acoviz.examples(), progress=True))
    assert "0/7" in capsys.readouterr().err


@pytest.mark.parametrize("stop", [lambda pid: os.killpg(pid, signal.SIGINT), lambda pid: os.kill(pid, signal.SIGKILL)])
def test_no_worker_outlives_ctrl_c_or_a_kill(tmp_path, stop):
    def hear_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs inherit it ignored

    command = [sys.executable, "-c", STUCK, str(tmp_path)]
    parent = subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True, preexec_fn=hear_ctrl_c)
    try:
        assert eventually(lambda: len(list(tmp_path.iterdir())) == 2)
        children = psutil.Process(parent.pid).children(recursive=True)
        stop(parent.pid)
        assert parent.wait(60)
        assert eventually(lambda: all(map(has_ended, children)))
    finally:
        parent.kill()
