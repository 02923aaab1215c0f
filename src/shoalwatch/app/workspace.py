"""Everything that the app has open and running for one results folder."""

import threading
from dataclasses import replace
from itertools import islice
from pathlib import Path

from shoalwatch.analysis.api import analyse_into
from shoalwatch.analysis.config import as_paths
from shoalwatch.analysis.recount import recount
from shoalwatch.app.campaign import CampaignCounts
from shoalwatch.app.choices import Choices
from shoalwatch.app.crossings import CrossingQueue
from shoalwatch.app.folders import AllowedFolders
from shoalwatch.app.jobs import Job
from shoalwatch.app.proposer import Proposer
from shoalwatch.app.publisher import Publisher
from shoalwatch.app.session import ReviewSession
from shoalwatch.app.verifier import Verifier
from shoalwatch.core.errors import UsageError, prefix_errors
from shoalwatch.measures.crossings import frame_size
from shoalwatch.report.pages import plural
from shoalwatch.results.window import windows_to_recount
from shoalwatch.stereo.rig_file import find_rig, load_rig


class Workspace:
    def __init__(self, session: ReviewSession, allowed: AllowedFolders, backbone: Path | None) -> None:
        self.session, self.allowed, self.backbone = session, allowed, backbone
        self.record, self.folder = session.record, session.folder
        self.choices = Choices.load(self.folder, self.record.settings if self.record.has_run else None)
        self.choosing = threading.RLock()
        """Held while the choices, or the sheet that is made from them, are changed or read."""
        self._finished: list[str] = []
        self.analysis = Job(session.listener, "The analysis", self._finished.append)
        self.training = Job(session.listener, "Training")
        self.exporting = Job(session.listener, "An export")
        self.calibrating = Job(session.listener, "A calibration")
        self.counts = CampaignCounts(session)
        self.verifier = Verifier(session, self.counts, backbone, paused=lambda: self.analysis.running)
        self.proposer = Proposer(session, paused=lambda: self.analysis.running)
        self.publisher = Publisher(session)
        self.crossings = CrossingQueue(session, self.publisher)
        self._to_recount = -1, list[str]()

    def close(self) -> None:
        """Stop all but the publisher, which has the last word."""
        for job in self.analysis, self.training, self.exporting, self.calibrating:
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

    def announce_finished(self) -> None:
        """Those that a run has finished are announced together, since there may be many a second."""
        with self.session.lock:
            if names := [self._finished.pop() for _ in range(len(self._finished))]:
                self.session.footage_changed(names)

    def waiting(self) -> list[str]:
        """The deployments of an unfinished run that have no results yet."""
        known = {*self.record.statuses(), *self.record.excluded()}
        return [name for name in self.choices.planned if name not in known]

    def to_recount(self) -> list[str]:
        """The deployments whose window a person has moved beyond what was analysed."""
        if self._to_recount[0] != (revision := self.session.revision):
            self._to_recount = revision, windows_to_recount(self.record)
        return self._to_recount[1]

    def start_recount(self) -> None:
        self.analysis.start(self._recount)

    def use_calibration(self, path: Path, names: list[str] | None) -> list[str]:
        """For some deployments; or for all, later ones too. Returns those for which a folder has no rig."""
        if self.analysis.running:
            raise UsageError("Wait for the counting to end, or stop it, before you change a calibration.")
        paired = [name for name in self.record.paired() if names is None or name in names]
        if not path.is_dir():
            load_rig(path)  # so that a wrong file is refused before anything is counted, too
        rigs = {name: rig for name in paired if (rig := find_rig(path, name))}
        for name, rig in islice(rigs.items(), 1):  # the first shows whether it is of the footage's shape
            if len(samples := self.session.deployment(name).analysis.samples):
                with prefix_errors(path):
                    rig.resized(frame_size(samples))
        with self.choosing, self.session.lock:
            self.choose(self.choices.model_copy(update={"calibration": str(path) if names is None else ""}))
            for name, rig in rigs.items():
                deployment = replace(self.record.deployment(name), rig=rig.model_dump(mode="json"))
                self.record.update_deployment(deployment)
            self.session.footage_changed(rigs)
        return [name for name in paired if name not in rigs]

    def _recount(self) -> str:
        names, choices = self.to_recount(), self.choices
        models = {"detector": choices.detector, "species": choices.species}
        try:
            recount(self.record, self.folder, self.analysis, self.backbone, **models)
        finally:
            self.session.footage_changed(names)
        return f"Counted {plural(len(names), 'moved window')}."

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
            self.session.footage_changed(before | self.record.statuses().keys())
        self.choose(self.choices.model_copy(update={"planned": []}))
        caution = f" {plural(len(results.incomplete), 'input')} could not be read in full."
        return f"Every deployment has been analysed.{caution if results.incomplete else ''}"
