"""Everything that the app has open and running for one results folder."""

import threading
from dataclasses import asdict
from pathlib import Path

from shoalwatch.analysis.api import analyse_into
from shoalwatch.analysis.config import as_paths
from shoalwatch.app.campaign import CampaignCounts
from shoalwatch.app.choices import Choices
from shoalwatch.app.folders import AllowedFolders
from shoalwatch.app.history import step_view
from shoalwatch.app.jobs import Job
from shoalwatch.app.publisher import Publisher
from shoalwatch.app.session import ReviewSession
from shoalwatch.app.verifier import Verifier
from shoalwatch.app.views import Json
from shoalwatch.core.errors import UsageError
from shoalwatch.report.pages import plural


class Workspace:
    def __init__(self, session: ReviewSession, allowed: AllowedFolders, backbone: Path | None) -> None:
        self.session, self.allowed, self.backbone = session, allowed, backbone
        self.record, self.folder = session.record, session.folder
        self.choices = Choices.load(self.folder, self.record.settings if self.record.has_run else None)
        self.choosing = threading.RLock()
        """Held while the choices, or the sheet that is made from them, are changed or read."""
        self.analysis = Job(session.listener, "The analysis", lambda name: session.notify([name]))
        self.training = Job(session.listener, "Training")
        self.exporting = Job(session.listener, "An export")
        self.counts = CampaignCounts(session)
        self.verifier = Verifier(session, self.counts, backbone, paused=lambda: self.analysis.running)
        self.publisher = Publisher(session)

    def close(self) -> None:
        """Stop all but the publisher, which has the last word."""
        for job in self.analysis, self.training, self.exporting:
            job.close()
        for worker in self.session.workers:
            if worker is not self.publisher.worker:
                worker.close()

    def choose(self, choices: Choices) -> None:
        with self.choosing:
            choices.save(self.folder)
            self.choices = choices

    def start_analysis(self, overwrite: bool) -> None:
        if not self.choices.inputs:
            raise UsageError("Choose the footage first.")
        self.analysis.start(lambda: self._analyse(overwrite))

    def waiting(self) -> list[str]:
        """The deployments of an unfinished run that have no results yet."""
        known = {*self.record.statuses(), *self.record.excluded()}
        return [name for name in self.choices.planned if name not in known]

    def status(self) -> Json:
        """What is done and what is left. The page asks every second, so it reads no detections."""
        session, reviews = self.session, self.record.reviews
        with session.lock:
            counts, revision = self.counts.by_deployment(), session.revision
            undo, redo = step_view(reviews.next_undo()), step_view(reviews.next_redo())
        checks, statuses = [each.checks for each in counts.values()], list(self.record.statuses().values())
        return {
            "revision": revision,
            "folder": str(self.folder),
            "footage_chosen": bool(self.choices.inputs),
            "deployments": {
                "analysed": len(statuses),
                "incomplete": sum(status != "complete" for status in statuses),
                "left_out": len(self.record.excluded()),
                "waiting": len(self.waiting()),
            },
            "unfinished": bool(self.choices.planned),
            "max_ns": {
                "total": sum(map(len, checks)),
                "confirmed": sum(map(sum, checks)),
                "deployments_left": sum(not all(each) for each in checks),
                "up_to_date": self.counts.up_to_date,
            },
            "analysis": asdict(self.analysis.status),
            "training": asdict(self.training.status),
            "export": asdict(self.exporting.status),
            "verifying": self.verifier.busy,
            "tables_up_to_date": self.publisher.up_to_date,
            "failures": [worker.failure for worker in session.workers if worker.failure],
            "undo": undo,
            "redo": redo,
        }

    def _analyse(self, overwrite: bool) -> str:
        with self.choosing:
            planned = [deployment.name for deployment in self.choices.plan(self.folder).deployments]
            config = self.choices.config(self.folder, overwrite=overwrite, backbone=self.backbone)
            self.choose(self.choices.model_copy(update={"planned": planned}))
        before = set(self.record.statuses())
        try:
            results = analyse_into(
                self.record, self.folder, as_paths(self.choices.inputs), config, self.analysis
            )
        finally:
            self.session.notify(before | self.record.statuses().keys())
        self.choose(self.choices.model_copy(update={"planned": []}))
        caution = f" {plural(len(results.incomplete), 'input')} could not be read in full."
        return f"Every deployment has been analysed.{caution if results.incomplete else ''}"
