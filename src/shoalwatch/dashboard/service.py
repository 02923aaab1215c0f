"""A systemd unit that runs a farm from when the computer starts."""

import getpass
import sys
from pathlib import Path

from shoalwatch.dashboard.camera_process import STOPPING_S

UNIT = """\
[Unit]
Description=shoalwatch farm cameras
Wants=network-online.target
After=network-online.target time-sync.target
StartLimitIntervalSec=0

[Service]
User={user}
ExecStart={python} -m shoalwatch farm {settings} --no-browser --hide-address
EnvironmentFile=-{variables}
Restart=always
RestartSec=10
KillMode=mixed
TimeoutStopSec={stopping_s}
NoNewPrivileges=yes

[Install]
WantedBy=multi-user.target
"""


def farm_service(settings: str | Path) -> str:
    """The text of a systemd unit for this settings file, this user and this installation.

    The service takes the variables that the settings name with `env:` from a file beside them, whose name
    ends in `.env`.
    """
    path = Path(settings).absolute()
    path.stat()
    return UNIT.format(
        user=getpass.getuser(),
        python=_quoted(sys.executable),
        settings=_quoted(str(path).replace("$", "$$")),
        variables=str(path.with_suffix(".env")).replace("%", "%%"),
        stopping_s=STOPPING_S + 30,
    )


def _quoted(text: str) -> str:
    return '"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%"))
