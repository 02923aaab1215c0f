"""Save a live camera's periods, in a folder a day. Nothing is dropped while the record cannot be written."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime, tzinfo
from itertools import count
from pathlib import Path

from shoalwatch.core.analysis import Analysis, Deployment, RunSettings
from shoalwatch.core.errors import ShoalwatchError, UsageError
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.report.annotated import remove_pictures
from shoalwatch.report.publishing import Results, publish
from shoalwatch.results.layout import BACKLOG, DERIVED, RECORD
from shoalwatch.results.record import Record, open_record


class LiveStore:
    """While a review holds the record, periods go to a backlog folder, and are moved over afterwards."""

    def __init__(self, folder: Path, settings: RunSettings, zone: tzinfo | None, listener: Listener) -> None:
        self.folder, self.settings, self._zone, self.listener = folder, settings, zone, listener
        self.results: Results | None = None
        self._backlog = folder / BACKLOG
        self._unsaved: dict[str, Analysis] = {}
        """What could be written nowhere, as when the disk is full."""
        with open_record(folder) as record:
            if record.statuses() and not record.settings.live:
                raise UsageError(
                    f"{folder} holds the results of `analyse`. Give the camera a folder of its own."
                )
        self._empty_backlog()

    def save(self, analysis: Analysis, publishing: bool) -> None:
        """With `publishing`, the tables and the report are written too."""
        self._unsaved[analysis.deployment.name] = analysis
        try:
            self._empty_backlog()
            self._write_unsaved(self.folder)
            if publishing:
                with open_record(self.folder) as record:
                    self.results = publish(record, self.folder, self.listener)
        except ShoalwatchError:
            if not self._unsaved:
                raise
            if not (self._backlog / RECORD).exists():
                self.listener.say(f"The record is not free, so results wait in {self._backlog} until it is.")
            self._write_unsaved(self._backlog)

    def finish(self, analysis: Analysis) -> Results:
        self.save(analysis, publishing=True)
        if (self._backlog / RECORD).exists():
            raise ShoalwatchError(
                f"The latest results are safe in {self._backlog}, as another program is using the record. "
                "The next `watch` into this folder takes them in."
            )
        assert self.results
        return self.results

    def _write_unsaved(self, folder: Path) -> None:
        for name, analysis in list(self._unsaved.items()):
            if folder == self.folder:
                self._write(analysis, self.settings)
            else:
                with open_record(folder) as backlog:
                    _add(backlog, analysis, self.settings)
            del self._unsaved[name]

    def _empty_backlog(self) -> None:
        if not (self._backlog / RECORD).exists():
            return
        with open_record(self._backlog) as backlog:
            for name in backlog.statuses():
                self._write(backlog.load(name), backlog.settings)
        (self._backlog / RECORD).unlink()
        with suppress(OSError):  # someone has put other files there
            self._backlog.rmdir()

    def _write(self, analysis: Analysis, settings: RunSettings) -> None:
        """Results of another day, or of other settings, first move into a folder named for their day."""
        with open_record(self.folder) as record:
            earlier_day = next(
                (_day(record.deployment(name), self._zone) for name in record.statuses()), None
            )
            fits = not earlier_day or (
                earlier_day == _day(analysis.deployment, self._zone)
                and _same_settings(record.settings, settings)
            )
            if fits:
                _add(record, analysis, settings)
            else:
                publish(record, self.folder, SILENT)
        if fits:
            remove_pictures(self.folder, [analysis.deployment.name])
        else:
            self._archive(str(earlier_day))
            self._write(analysis, settings)

    def _archive(self, day: str) -> None:
        names = (self.folder / (f"{day}-{number}" if number > 1 else day) for number in count(1))
        archive = next(name for name in names if not name.exists())
        archive.mkdir()
        for name in *DERIVED, RECORD:
            if (self.folder / name).exists():
                (self.folder / name).rename(archive / name)
        self.listener.say(f"The earlier results are now in {archive}.")


def _add(record: Record, analysis: Analysis, settings: RunSettings) -> None:
    if not record.statuses():
        record.restart(settings)
    record.save(analysis)


def _same_settings(earlier: RunSettings, settings: RunSettings) -> bool:
    """A review may have added weights to the earlier ones."""
    return replace(earlier, device="", relations=[]) == replace(settings, device="", relations=[])


def _day(deployment: Deployment, zone: tzinfo | None) -> str:
    return datetime.fromisoformat(deployment.metadata["date_time"]).astimezone(zone).date().isoformat()
