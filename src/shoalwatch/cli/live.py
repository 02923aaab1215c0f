"""The commands for live cameras."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import shoalwatch
from shoalwatch.cli.options import (
    Backbone,
    Behaviour,
    Detector,
    Line,
    MinScore,
    Output,
    Rate,
    Species,
    progress,
    stop_gently,
)


def watch(
    source: Annotated[
        str, Argument(metavar="SOURCE", help="rtsp://..., http://..., a USB camera's number, or env:NAME.")
    ],
    output: Output,
    mqtt: Annotated[
        str | None, Option(metavar="URL", help="Publish to mqtt://[USER:PASSWORD@]HOST[:PORT][/TOPIC].")
    ] = None,
    name: Annotated[str | None, Option("--name", help="The camera's name. [default: the folder's]")] = None,
    rate: Rate = "5",
    detector: Detector = "general",
    species: Species = None,
    behaviour: Behaviour = None,
    line: Line = None,
    upstream: Annotated[
        str | None, Option(metavar="SIDE", help="Where upstream is in the picture: left, right, up or down.")
    ] = None,
    min_score: MinScore = None,
    duration: Annotated[
        str | None, Option(metavar="TIME", help="Stop after this long. [default: never]")
    ] = None,
    clip_quota: Annotated[float, Option(metavar="MB", help="Disk space for clips of events.")] = 1000,
    alert: Annotated[
        list[str] | None, Option(metavar="URL", help="Send alerts to ntfy, e-mail, a webhook or env:NAME.")
    ] = None,
    alert_kinds: Annotated[
        list[str] | None, Option(metavar="KIND,...", help="What to send. [default: all but brief events]")
    ] = None,
    quiet_period: Annotated[
        str, Option(metavar="TIME", help="The least time between two alerts of one kind.")
    ] = "30m",
    meals: Annotated[
        list[str] | None, Option(metavar="HH:MM,...", help="When the fish are fed. [default: learned]")
    ] = None,
    from_above: Annotated[bool, Option("--from-above", help="The camera looks down on the water.")] = False,
    timezone: Annotated[
        str | None, Option(metavar="ZONE", help="Such as Europe/Oslo. [default: the computer's]")
    ] = None,
    feed_when: Annotated[
        list[str] | None, Option(metavar="BEHAVIOUR", help="Advise feeding in this state.")
    ] = None,
    daily_cap: Annotated[
        str | None, Option(metavar="TIME", help="The most feeding to advise in a day.")
    ] = None,
    backbone: Backbone = None,
) -> None:
    """Watch a live camera, and raise alerts."""
    stop_gently()
    with progress() as listener:
        results = shoalwatch.watch(
            source,
            output,
            mqtt=mqtt,
            name=name,
            rate=rate,
            detector=detector,
            species=species,
            behaviour=behaviour,
            line=line,
            upstream=upstream,
            min_score=min_score,
            duration=duration,
            clip_quota=clip_quota,
            alert=alert,
            alert_kinds=alert_kinds or None,
            quiet_period=quiet_period,
            meals=meals,
            from_above=from_above,
            timezone=timezone,
            feed_when=feed_when,
            daily_cap=daily_cap,
            backbone=backbone,
            listener=listener,
        )
    print(f"Report: {results.report.absolute()}")
    raise typer.Exit(3 if results.summary[-1].status == "unreadable" else 0)


def farm(
    settings: Annotated[Path, Argument(metavar="SETTINGS", help="The farm's settings file, in TOML.")],
    browser: Annotated[bool, Option(help="Open the dashboard in the browser.")] = True,
    hide_address: Annotated[
        bool, Option("--hide-address", help="Keep the dashboard's secret address out of the log.")
    ] = False,
    systemd: Annotated[
        bool, Option("--systemd", help="Only print a systemd unit that runs this farm as a service.")
    ] = False,
) -> None:
    """Watch several cameras, with a dashboard and alerts."""
    if systemd:
        print(shoalwatch.farm_service(settings), end="")
        return
    stop_gently()
    with progress() as listener:
        shoalwatch.run_farm(settings, browser=browser, show_address=not hide_address, listener=listener)
