"""Send messages through Apprise. An address may hold a secret, so only its number and service are shown."""

import logging
import threading
from collections import deque
from typing import TYPE_CHECKING, Literal, NamedTuple

from shoalwatch.core.errors import UsageError
from shoalwatch.core.listener import Listener

if TYPE_CHECKING:
    from apprise import Apprise

RETRY_S = 2, 5, 15, 30, 60, 60, 120, *[300] * 72
"""The pauses between tries. After the last, about six hours on, the message is given up."""
MAX_WAITING = 100
PICTURE_TRIES = 3
"""After this many, a try without the picture follows each one, as some servers take no attachments."""


class Message(NamedTuple):
    title: str
    body: str
    tone: Literal["info", "success", "warning"]
    picture: bytes | None


class Destination:
    """One address, with a thread of its own, so that one that is down or hangs delays no other."""

    def __init__(self, address: str, number: int, listener: Listener) -> None:
        self._apprise, self._listener = _connect(address.strip(), number), listener
        self.name = f"Address {number} ({self._apprise[0].service_name})"
        self.failing = False
        self._waiting: deque[Message] = deque(maxlen=MAX_WAITING)
        self._changed, self._closing = threading.Condition(), threading.Event()
        self._thread: threading.Thread | None = None

    def send(self, message: Message) -> None:
        """It returns at once. Messages keep their order, and are tried until they are taken."""
        with self._changed:
            self._waiting.append(message)
            self._changed.notify()
            if not self._thread:
                self._thread = threading.Thread(target=self._run, name="alerts", daemon=True)
                self._thread.start()

    def deliver(self, message: Message) -> bool:
        """One try, which waits for the answer."""
        from apprise.attachment.memory import AttachMemory

        picture = AttachMemory(message.picture, "camera.jpg", "image/jpeg") if message.picture else None
        taken = self._apprise.notify(
            message.body, message.title, message.tone, body_format="text", attach=picture
        )
        if self.failing == bool(taken):
            self._listener.say(f"{self.name} {'takes alerts again' if taken else 'did not take an alert'}.")
        self.failing = not taken
        return bool(taken)

    def close(self, timeout_s: float) -> None:
        with self._changed:
            self._closing.set()
            self._changed.notify()
        if self._thread:
            self._thread.join(max(timeout_s, 0))

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closing.is_set())
                if not self._waiting:
                    return
                message = self._waiting.popleft()
            self._keep_trying(message)

    def _keep_trying(self, message: Message) -> None:
        for tries, pause_s in enumerate(RETRY_S, 1):
            plain = message._replace(picture=None) if message.picture and tries >= PICTURE_TRIES else None
            if self.deliver(message) or (plain and self.deliver(plain)) or self._closing.wait(pause_s):
                return
        self._listener.say(f"{self.name} never took the alert '{message.title}'.")


def _connect(address: str, number: int) -> "Apprise":
    from apprise import Apprise, AppriseAsset  # slow to import

    logging.getLogger("apprise").disabled = True  # its messages quote addresses
    # With no icons, nothing makes a phone fetch one from Apprise's site. With no time limit of its own,
    # Apprise uses no threads that could delay a stop; each connection still has its limit.
    asset = AppriseAsset(
        app_id="shoalwatch",
        app_desc="shoalwatch",
        app_url="",
        image_url_mask="",
        image_url_logo="",
        async_mode=False,
        service_timeout=0,
    )
    service = Apprise.instantiate(address, asset) or Apprise.instantiate(_as_webhook(address), asset)
    if not service:
        raise UsageError(
            f"Alert address {number} is not understood. It is not shown, as it may hold a secret. Addresses "
            "look like ntfys://HOST/TOPIC, mailtos://USER:PASSWORD@HOST, tgram://TOKEN/CHAT or https://HOST/HOOK."
        )
    return Apprise(service, asset)


def _as_webhook(address: str) -> str:
    """A plain web address, in Apprise's form for posting JSON. It passes on parameters that begin with -."""
    if not address.lower().startswith(("http://", "https://")):
        return address
    place, _, query = address[len("http") :].partition("?")
    return f"json{place}" + (f"?-{query.replace('&', '&-')}" if query else "")
