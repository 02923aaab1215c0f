"""Real servers on loopback: a broker, cameras, a webhook and a mail server."""

import email
import email.policy
import json
import os
import shutil
import socket
import socketserver
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from support import squares

from shoalwatch.imaging.drawing import to_jpeg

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
def subscribed(port):
    """All that a broker sends from now on, with what it has retained."""
    inbox, client = Inbox(), Client(CallbackAPIVersion.VERSION2)

    def heard(_, __, message):
        text = message.payload.decode()
        inbox.append((message.topic, json.loads(text) if text.startswith("{") else text, time.time()))

    until(lambda: listening(port))
    client.on_message = heard
    client.connect("127.0.0.1", port)
    client.subscribe("#")
    client.loop_start()
    try:
        yield inbox
    finally:
        client.disconnect()
        client.loop_stop()


@contextmanager
def broker():
    """With no configuration, it listens on loopback only."""
    port = free_port()
    with running(MOSQUITTO, "-p", port), subscribed(port) as inbox:
        yield f"mqtt://127.0.0.1:{port}", inbox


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


@contextmanager
def serving(handler, port=0):
    with ThreadingHTTPServer(("127.0.0.1", port), handler) as server:
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


class QuietHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def http_camera(picture, fps=20, port=0):
    """Motion JPEG, until the block ends. `picture` is asked for each, by its number."""

    class Handler(QuietHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            start_s = time.monotonic()
            for number in count():
                jpeg = to_jpeg(picture(number))
                head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
                self.wfile.write(head + jpeg + b"\r\n")
                if ended.wait(start_s + (number + 1) / fps - time.monotonic()):
                    return

    ended = threading.Event()
    with serving(Handler, port) as own_port:
        try:
            yield f"http://127.0.0.1:{own_port}/video?password={PASSWORD}"
        finally:
            ended.set()


def lively(number, fish=2):
    """Squares, and a dim mark that moves."""
    image = squares(fish)
    image[120:150, number * 7 % 280 :][:, :30] = 90
    return image


@contextmanager
def webhook(port=0, status=lambda _: 200):
    """Its address, and what is posted to it and taken, each with its `path` and the time it was `heard`."""
    posts = []

    class Handler(QuietHandler):
        def do_POST(self):
            post = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if (code := status(post)) == 200:
                posts.append(post | {"path": self.path, "heard": time.time()})
            self.send_response(code)
            self.end_headers()

    with serving(Handler, port) as own_port:
        yield f"http://127.0.0.1:{own_port}/hook/{PASSWORD}", posts


def mail_address(port):
    return f"mailto://127.0.0.1:{port}?from=farm@example.com&to=me@example.com&mode=insecure"


@contextmanager
def mail_server(port=0):
    """Its address, and the messages that it has taken."""
    mails = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"220 ready\r\n")
            for line in self.rfile:
                if line.upper().startswith(b"DATA"):
                    self.wfile.write(b"354 go on\r\n")
                    data = b"".join(iter(self.rfile.readline, b".\r\n"))
                    mails.append(email.message_from_bytes(data, policy=email.policy.default))
                self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")

    with serving(Handler, port) as own_port:
        yield mail_address(own_port), mails


@contextmanager
def hanging_server(port=0):
    """The port of one that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", port)) as server:
        yield server.getsockname()[1]
