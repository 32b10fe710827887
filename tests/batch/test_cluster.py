import os
import signal

import pytest
from click.testing import CliRunner

import acoviz
from acoviz.batch.executors import dask_cluster
from acoviz.cli import main

distributed = pytest.importorskip("distributed")


def loopback_cluster(folder, workers):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        memory_limit=None,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},  # it serves HTTP regardless
        worker_dashboard_address=None,
        local_directory=str(folder),
    )


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with loopback_cluster(tmp_path_factory.mktemp("dask"), workers=2) as running:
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
        client.wait_for_workers(2, timeout=300)  # a worker that is still starting can stall the cluster's shutdown
    assert mark.exists()
    assert report.affected
    assert report == acoviz.compare(programs, acoviz.run, with_notebook_rule, jobs=1)


def test_the_command_line_takes_a_scheduler(cluster):
    command, tasks = ["stats", "--target", "gfx1100", str(acoviz.example_log())], cluster.scheduler.n_tasks
    remote = CliRunner().invoke(main, [*command, "--scheduler", cluster.scheduler_address])
    assert cluster.scheduler.n_tasks > tasks
    assert (remote.exit_code, remote.stdout) == (0, CliRunner().invoke(main, command).stdout)


def test_a_scheduler_without_workers_is_not_waited_for_in_silence(tmp_path):
    with (
        loopback_cluster(tmp_path, workers=0) as empty,
        pytest.warns(acoviz.AcovizWarning, match="no workers yet"),
        dask_cluster(empty.scheduler_address) as (_, threads),
    ):
        assert threads is None
