"""A real broker and a real RTSP server, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

PASSWORD = "s3cret-pass"
_PLACES = os.pathsep.join(
    [os.environ["PATH"], "/usr/sbin", str(Path(__file__).parents[1] / ".servers" / "bin")]
)
MOSQUITTO, MEDIAMTX, FFMPEG = (
    shutil.which(name, path=_PLACES) for name in ("mosquitto", "mediamtx", "ffmpeg")
)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def until(condition, seconds=90):
    """Waits for something to be true, and returns it. The limit is only there to end a failing test."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(*command, **options):
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*map(str, command)], **quiet | options) as process:
        try:
            yield process
        finally:
            process.kill()


class Inbox(list):
    """The topic, payload and time of every message."""

    def on(self, topic):
        return [payload for own, payload, _ in self if own.endswith(f"/{topic}")]


@contextmanager
def broker():
    port, inbox, client = free_port(), Inbox(), Client(CallbackAPIVersion.VERSION2)

    def heard(_, __, message):
        text = message.payload.decode()
        inbox.append((message.topic, json.loads(text) if text.startswith("{") else text, time.time()))

    with running(MOSQUITTO, "-p", port):  # with no configuration, it listens on loopback only
        until(lambda: listening(port))
        client.on_message = heard
        client.connect("127.0.0.1", port)
        client.subscribe("#")
        client.loop_start()
        try:
            yield f"mqtt://127.0.0.1:{port}", inbox
        finally:
            client.loop_stop()


@contextmanager
def rtsp_server(folder, port):
    """Its streams need a password."""
    user = {"user": "farm", "pass": PASSWORD, "permissions": [{"action": "publish"}, {"action": "read"}]}
    config = {
        **dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False),
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "authInternalUsers": [user],
        "paths": {"all_others": {}},
    }
    (folder / "mediamtx.yml").write_text(json.dumps(config))
    with running(MEDIAMTX, folder / "mediamtx.yml", cwd=folder):
        until(lambda: listening(port))
        yield


def camera_address(port, path="tank"):
    return f"rtsp://farm:{PASSWORD}@127.0.0.1:{port}/{path}"


def with_key_frames(clip):
    """A copy that a late listener can join within a second, as a camera's stream."""
    copy = clip.with_name(f"keyed-{clip.name}")
    options = "-force_key_frames", "expr:gte(t,n_forced)", "-preset", "veryfast", "-bf", "0"
    subprocess.run([FFMPEG, "-v", "error", "-y", "-i", clip, *options, copy], check=True)
    return copy


def streaming(clip, address):
    return running(
        FFMPEG,
        "-re",
        "-stream_loop",
        -1,
        "-i",
        clip,
        "-c",
        "copy",
        "-f",
        "rtsp",
        "-rtsp_transport",
        "tcp",
        address,
    )
