"""Publish to an MQTT broker. A broker that is away never holds up the camera."""

import json
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from shoalwatch.core.errors import UsageError
from shoalwatch.core.listener import Listener

PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEP_ALIVE_S = 5
"""The broker sends the last will after one and a half times this much silence."""
MAX_QUEUED = 200


def iso_time(time_s: float) -> str:
    """Seconds since 1970, in ISO 8601."""
    return datetime.fromtimestamp(time_s, UTC).isoformat(timespec="milliseconds")


class Broker:
    def __init__(self, address: str, camera: str) -> None:
        try:
            self._url = url = urlsplit(address)
            self.host, self.port = url.hostname or "", url.port or PORTS[url.scheme]
        except (ValueError, KeyError):
            self.host = ""
        if (
            not self.host
            or url.scheme not in PORTS
            or set(url.path) & set("+#@")
            or url.fragment
            or url.query
        ):
            raise UsageError(  # the address is not repeated: it may hold a password
                "--mqtt takes mqtt://[USER:PASSWORD@]HOST[:PORT][/TOPIC], or mqtts://. "
                "Write a password's / # ? and @ as %2F %23 %3F and %40."
            )
        self.root = f"{url.path.strip('/') or 'shoalwatch'}/{camera}"

    def client(self) -> Client:
        client = Client(CallbackAPIVersion.VERSION2)
        if self._url.username:
            client.username_pw_set(unquote(self._url.username), unquote(self._url.password or ""))
        if self._url.scheme == "mqtts":
            client.tls_set()
        client.reconnect_delay_set(1, 5)
        client.max_queued_messages_set(MAX_QUEUED)
        return client


class MqttConnection:
    """One connection, with its last will: what the broker says on `topic` if we die."""

    def __init__(
        self,
        broker: Broker,
        topic: str,
        will: dict[str, Any] | str,
        listener: Listener,
        retained: bool = False,
        announcements: dict[str, dict[str, Any]] | None = None,
    ) -> None:
        """`announcements` are retained under topics of their own, and renewed at each reconnection."""
        self._announcements = announcements or {}
        self._broker, self._topic, self._will, self._retained = broker, topic, will, retained
        self._listener, self._last_message, self._status = listener, "", None if retained else will
        self._client = client = broker.client()
        client.will_set(f"{broker.root}/{topic}", _payload(will), 1, retained)
        client.on_connect = lambda _, __, ___, reason, ____: self._connected(reason)
        client.on_connect_fail = lambda *_: self._say("cannot be reached; trying again")
        client.connect_async(broker.host, broker.port, KEEP_ALIVE_S)
        client.loop_start()

    def send(self, topic: str, message: dict[str, Any], reliable: bool = False) -> None:
        """A `reliable` message waits for a broker that is away. Others would be stale, and are dropped."""
        self._client.publish(f"{self._broker.root}/{topic}", _payload(message), int(reliable))

    def set_status(self, message: dict[str, Any] | str) -> None:
        """What holds on the will's topic from now on. It is said again after every reconnection."""
        if message != self._status:
            self._status = message
            self._send_status()

    def close(self) -> None:
        self._status = self._will
        self._send_status()
        self._client.disconnect()
        self._client.loop_stop()

    def _send_status(self) -> None:
        if self._status is not None:
            self._client.publish(
                f"{self._broker.root}/{self._topic}", _payload(self._status), 0, self._retained
            )

    def _connected(self, reason: Any) -> None:
        self._say(
            f"refused us: {reason}" if reason.is_failure else f"takes our messages under {self._broker.root}/"
        )
        for topic, message in self._announcements.items():
            self._client.publish(topic, _payload(message), retain=True)
        self._send_status()

    def _say(self, message: str) -> None:
        if message != self._last_message:
            self._listener.say(f"The broker at {self._broker.host}:{self._broker.port} {message}.")
        self._last_message = message


def _payload(message: dict[str, Any] | str) -> str:
    return message if isinstance(message, str) else json.dumps(message, allow_nan=False)
