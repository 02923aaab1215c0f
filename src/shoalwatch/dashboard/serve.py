"""Run a farm's cameras, and serve their dashboard."""

import os
import re
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from shoalwatch.app.access import TokenGuard
from shoalwatch.app.server import listening, open_browser, serve
from shoalwatch.core.errors import UsageError
from shoalwatch.core.files import file_lock
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.dashboard.farm import Farm
from shoalwatch.dashboard.routes import make_app
from shoalwatch.dashboard.settings import LOOPBACK, FarmSettings, naming_settings, read_settings
from shoalwatch.results.layout import WATCH_LOCK

ADDRESS_FILE = "address.txt"
EVERY_NETWORK = "0.0.0.0"


def run_farm(
    settings: str | Path,
    *,
    browser: bool = True,
    show_address: bool = True,
    stop: threading.Event | None = None,
    listener: Listener = SILENT,
) -> None:
    """Watch the cameras of a settings file, send their alerts and serve their dashboard, until stopped.

    Args:
        settings: The farm's TOML file.
        browser: Open the dashboard in the default browser.
        show_address: Tell the listener the dashboard's address, which holds the token that admits its holder.
            It is always in `address.txt`, in the farm's folder, and stays the same until that is deleted.
        stop: Set it from another thread to end. Ctrl-C does the same.
        listener: Hears of events and of trouble.

    Raises:
        ShoalwatchError: The settings, the folder or the port is at fault. A dead camera raises nothing.
    """
    chosen = read_settings(Path(settings))
    refusal = f"This farm is already running. Its address is in {chosen.folder / ADDRESS_FILE}."
    with file_lock(chosen.folder / WATCH_LOCK, refusal), _listening(chosen) as opened:
        with naming_settings(str(settings)):
            farm = Farm(chosen, listener)
        port, is_local = opened.getsockname()[1], chosen.host in (LOOPBACK, "localhost")
        address, token = _save_address(chosen, port)
        app = make_app(farm, None if is_local else address)
        guard = TokenGuard(app, port, token, any_host=not is_local)
        where = f"at {address}" if show_address else f"at the address in {chosen.folder / ADDRESS_FILE}"
        with closing(farm):
            farm.start()
            listener.say(f"The dashboard is {where} until Ctrl-C.")
            if browser and (is_local or chosen.host == EVERY_NETWORK):
                open_browser(guard.launch_address)
            serve(guard, opened, stop or threading.Event())
            listener.say("Saving each camera's results.")


@contextmanager
def _listening(settings: FarmSettings) -> Iterator[socket.socket]:
    with ExitStack() as stack:
        try:
            opened = stack.enter_context(listening(settings.port, settings.host))
        except UsageError as error:
            raise UsageError(
                f"The dashboard cannot listen at {settings.host}, port {settings.port}. The host must be one "
                "of this computer's own addresses, and no other program may be using the port."
            ) from error
        yield opened


def _save_address(settings: FarmSettings, port: int) -> tuple[str, str]:
    """The address and its token, which is kept so that a phone's bookmark works after a restart."""
    path = settings.folder / ADDRESS_FILE
    earlier = path.exists() and re.search(r"/([0-9a-f]{32})/", path.read_text("utf-8", "replace"))
    token = earlier[1] if earlier else secrets.token_hex(16)
    host = socket.gethostname() if settings.host == EVERY_NETWORK else settings.host
    address = f"http://{host}:{port}/{token}/"
    with open(path, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        print(address, file=file)
    return address, token
