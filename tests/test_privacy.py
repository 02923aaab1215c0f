"""The kernel's own account of a run: it opens no network socket and leaves no identifier behind."""

import os
import re
import socket
import subprocess
import sys

from support import program, shoalwatch_command

import shoalwatch

NETWORK = re.compile(r"AF_INET|AF_PACKET")


def traced(command, folder, **variables):
    """The network calls of a command and all its threads, with nothing in the environment to quieten it."""
    home, log = folder / "home", folder / "calls.log"
    home.mkdir()
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), **variables}
    tracer = (
        program("strace"),
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=connect,sendto,sendmsg,sendmmsg",
        "-o",
        log,
    )
    subprocess.run([*tracer, *command], env=environment, check=True, capture_output=True)
    calls = [line for line in log.read_text().splitlines() if NETWORK.search(line)]
    files = [
        path for path in home.rglob("*") if path.is_file() and not path.match("matplotlib/fontlist-*.json")
    ]
    return calls, files


def test_the_tracer_would_see_a_connection(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f"import socket; socket.create_connection({server.getsockname()})"
        calls, _ = traced([sys.executable, "-c", script], tmp_path)
    assert len(calls) == 1


def test_analysis_sends_nothing(tmp_path):
    from huggingface_hub import constants

    shoalwatch.fetch(tmp_path / "backbone")  # fills the cache
    command = shoalwatch_command("demo", "-o", tmp_path / "out")
    assert traced(command, tmp_path, HF_HUB_CACHE=constants.HF_HUB_CACHE) == ([], [])


def test_training_sends_nothing(tmp_path, simulated_labels):
    options = "--method", "fast", "--budget", "20s", "-o", tmp_path / "model"
    calls, _ = traced(shoalwatch_command("train", "detector", simulated_labels, *options), tmp_path)
    assert calls == []
