"""Real schedulers and workers, on loopback."""

import os
import signal
import socket
from functools import partial

import pytest
from distributed import Client, LocalCluster
from PIL import Image
from support import Hook, cli, ffmpeg, simulated_clip, squares, tables
from test_tuning import run_search
from worker_tasks import count_up, die, die_once, log_rate_error, refuse

import shoalwatch
from shoalwatch import ShoalwatchError, UsageError
from shoalwatch.executors import dask_cluster
from shoalwatch.executors.executor import make_executor


@pytest.fixture(scope="module")
def cluster():
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **quiet) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    """The first deployment is the longest, and so is not the first to end. With one process's tables."""
    root = tmp_path_factory.mktemp("campaign")
    simulated_clip(root / "card" / "b.mp4", shoalwatch.simulate(4, 10, size=(320, 180), fps=3), 3)
    ffmpeg("-stream_loop", 7, "-i", root / "card" / "b.mp4", "-c", "copy", root / "card" / "a.mp4")
    Image.fromarray(squares(2)).save(root / "card" / "c.png")
    (root / "card" / "d.mp4").write_text("broken")
    shoalwatch.analyse(root / "card", root / "alone", detector="fast")
    return root / "card", tables(root / "alone")


def test_local_workers_give_the_tables_of_one_process(campaign, out):
    done = cli("analyse", campaign[0], "-o", out, "--detector", "fast", "--workers", 2)
    assert (done.returncode, tables(out)) == (3, campaign[1])
    assert "among 2 worker(s)" in done.stderr


def test_so_does_a_cluster_that_loses_a_worker(cluster, campaign, out):
    killed = []
    with Client(cluster, set_as_default=False) as client:

        def kill():
            killed.append(next(worker for worker, tasks in client.processing().items() if tasks))
            os.kill(client.run(os.getpid, workers=killed)[killed[0]], signal.SIGKILL)

        options = {"detector": "fast", "cluster": cluster.scheduler_address, "listener": Hook(0.6, kill)}
        shoalwatch.analyse(campaign[0], out, **options)
        client.wait_for_workers(2)
        assert killed[0] not in client.nthreads()
    assert tables(out) == campaign[1]


def test_a_run_begun_on_a_cluster_ends_alone(cluster, campaign, out):
    with pytest.raises(KeyboardInterrupt):
        shoalwatch.analyse(
            campaign[0], out, detector="fast", cluster=cluster.scheduler_address, listener=Hook(0.6)
        )
    shoalwatch.analyse(campaign[0], out, detector="fast")
    assert tables(out) == campaign[1]


@pytest.mark.parametrize("name", ["engo", "miwo"])
def test_a_search_on_a_cluster_ends_where_it_does_in_one_process(cluster, tmp_path, name):
    objective = partial(log_rate_error, tmp_path)
    shared = run_search(tmp_path / "shared", name, objective, cluster=cluster.scheduler_address)
    assert not (tmp_path / f"{os.getpid()}.worked").exists()
    assert shared == run_search(tmp_path / "alone", name, objective)


def test_a_detector_is_tuned_on_a_cluster(cluster, simulated_labels, tmp_path):
    options = {
        "method": "fast",
        "tune": "random",
        "trials": 2,
        "budget": 25,
        "cluster": cluster.scheduler_address,
    }
    shoalwatch.train_detector(simulated_labels, tmp_path / "model", **options)
    assert (tmp_path / "model" / "study.sqlite").exists()


@pytest.fixture(params=["processes", "cluster"])
def executor(request, cluster):
    executor = (
        make_executor(2) if request.param == "processes" else make_executor(cluster=cluster.scheduler_address)
    )
    with executor.start(shoalwatch.Listener()):
        yield executor


def test_a_workers_error_reaches_the_user(executor):
    with pytest.raises(UsageError, match="as it was raised"):
        list(executor.run(refuse, [1]))


def test_a_dead_workers_task_is_repeated_and_the_user_is_told(tmp_path):
    executor, listener, messages = make_executor(2), shoalwatch.Listener(), []
    listener.say = messages.append
    with executor.start(listener):
        assert list(executor.run(die_once, [tmp_path / "died"])) == ["before", "after"]
        assert "A worker died" in messages[-1]
        with pytest.raises(ShoalwatchError, match="Several workers died"):
            list(executor.run(die, [1]))


def test_workers_stop_when_the_command_does(cluster):
    executor = make_executor(cluster=cluster.scheduler_address)
    with executor.start(shoalwatch.Listener()):
        assert next(executor.run(count_up, [1, 2])) == 0
    with Client(cluster, set_as_default=False) as client:
        assert client.submit(abs, -1).result(timeout=60) == 1


def test_no_scheduler(campaign, out, monkeypatch):
    monkeypatch.setattr(dask_cluster, "CONNECT_TIMEOUT_S", 0.3)
    with socket.socket() as closed, pytest.raises(ShoalwatchError, match="No Dask scheduler answers"):
        closed.bind(("127.0.0.1", 0))
        shoalwatch.analyse(campaign[0], out, detector="fast", cluster=f"127.0.0.1:{closed.getsockname()[1]}")


@pytest.mark.parametrize(
    "options",
    [{"workers": 0}, {"cluster": "http://127.0.0.1:8787"}, {"workers": 2, "cluster": "tcp://127.0.0.1:1"}],
)
def test_wrong_options(options):
    with pytest.raises(UsageError, match=next(iter(options))):
        make_executor(**options)
