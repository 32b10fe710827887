import os
import signal

import pytest
from click.testing import CliRunner

import acoviz
from acoviz.cli import main

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},  # it serves HTTP regardless
        "worker_dashboard_address": None,
        "local_directory": str(tmp_path_factory.mktemp("dask")),
    }
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as running:
        yield running


def test_a_notebooks_rule_reaches_the_workers_and_a_killed_one_loses_nothing(cluster, with_notebook_rule, tmp_path):
    programs, mark, tester = acoviz.examples() * 12, tmp_path / "killed", os.getpid()

    def dies_once(program):
        if program.name == "reduce" and os.getpid() != tester:
            try:
                mark.touch(exist_ok=False)
            except FileExistsError:
                pass
            else:
                os.kill(os.getpid(), signal.SIGKILL)
        return with_notebook_rule(program)

    with distributed.Client(cluster) as client:
        report = acoviz.compare(programs, acoviz.run, dies_once, executor=client.get_executor())
    assert mark.exists()
    assert report.affected
    assert report == acoviz.compare(programs, acoviz.run, with_notebook_rule, jobs=1)


def test_the_command_line_takes_a_scheduler(cluster):
    command = ["stats", "--target", "gfx1100", str(acoviz.example_log())]
    with distributed.Client(cluster) as client, distributed.get_task_stream(client) as tasks:
        remote = CliRunner().invoke(main, [*command, "--scheduler", cluster.scheduler_address])
    assert tasks.data
    assert (remote.exit_code, remote.stdout) == (0, CliRunner().invoke(main, command).stdout)
