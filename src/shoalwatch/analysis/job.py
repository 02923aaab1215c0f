"""The steps of one run: find the footage, count what is not counted yet, name the fish, and publish."""

import hashlib
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from shoalwatch.analysis.config import AnalysisConfig
from shoalwatch.analysis.discovery import Discovery, discover
from shoalwatch.analysis.embedding import embed_tracks
from shoalwatch.analysis.incremental import Work, prepare_record
from shoalwatch.analysis.input_files import absolute
from shoalwatch.analysis.models import Models, load_models, run_settings
from shoalwatch.analysis.runner import Checkpoint, Progress, Runner, Task
from shoalwatch.analysis.species import classify_tracks
from shoalwatch.analysis.verification import verify_peaks
from shoalwatch.core.analysis import Analysis, Deployment
from shoalwatch.core.errors import InputError
from shoalwatch.core.listener import Listener
from shoalwatch.core.version import code_checksum
from shoalwatch.executors.base import Executor
from shoalwatch.executors.executor import make_executor
from shoalwatch.report.annotated import remove_pictures, render_deployment
from shoalwatch.report.publishing import Results, publish
from shoalwatch.results.checkpoints import Unfinished
from shoalwatch.results.loading import load_reviewed
from shoalwatch.results.record import Record
from shoalwatch.results.uncounted import update_skipped

LIBRARIES = "av", "cv2", "numpy", "onnxruntime", "scipy"
"""Those on which a checkpoint's numbers depend."""


@dataclass(frozen=True, kw_only=True)
class AnalysisJob:
    inputs: list[Path]
    config: AnalysisConfig
    discovery: Discovery
    models: Models
    executor: Executor
    listener: Listener

    @classmethod
    def prepare(cls, inputs: list[Path], config: AnalysisConfig, listener: Listener) -> Self:
        """Whatever is wrong with the options, the sheet or a model is raised here, before any writing."""
        executor, discovery = make_executor(config.workers, config.cluster), discover(inputs, config)
        for line in discovery.sheet.describe() if discovery.sheet else []:
            listener.say(line)
        models = load_models(config)
        listener.say(f"{len(discovery.deployments)} deployment(s). Detector: {models.detector.description}.")
        return cls(
            inputs=inputs,
            config=config,
            discovery=discovery,
            models=models,
            executor=executor,
            listener=listener,
        )

    def run(self, record: Record, folder: Path) -> Results:
        work = self._begin(record)
        unread = self.discovery.unread | work.blocked
        # Another card may have been mounted at the same place, and what was passed over on it stays listed.
        rescanned = [*map(absolute, self.inputs)] if work.seen_before else []
        update_skipped(record, unread | self.discovery.copies | work.second_camera, rescanned)
        remove_pictures(folder, work.outdated)
        if work.to_analyse:
            with self.executor.start(self.listener):
                self._count(record, work)
        for name in record.unnamed() if self.models.species else []:
            self._name_species(record, name)
        results = publish(record, folder, self.listener)
        if self._verify_peaks(record, results):
            results = publish(record, folder, self.listener)
        if self.models.has_backbone:
            self._embed(record)
        included = record.statuses()
        for name in (name for name in work.names if self.config.render and name in included):
            render_deployment(load_reviewed(record, name), folder, self.listener)
        incomplete = set(results.incomplete)
        names = [name for name in work.names if name in incomplete]
        return replace(results, incomplete=names + [each.deployment or each.file for each in unread.values()])

    def _begin(self, record: Record) -> Work:
        """In one transaction, so that a deployment is never dropped without its successor being noted."""
        settings = run_settings(self.config, self.models)
        signature = Runner(self.config, self.models).signature + code_checksum(*LIBRARIES)
        with record.transaction():
            work = prepare_record(record, self.discovery, settings, self.config, self.listener)
            begun = (
                Unfinished(each.deployment, _checksum(signature, each.deployment), each.excluded)
                for each in work.to_analyse
            )
            record.checkpoints.begin(begun, (old.name for each in work.to_analyse for old in each.replaces))
        return work

    def _count(self, record: Record, work: Work) -> None:
        """Whoever does the counting, only this process writes."""
        runner, deployments = Runner(self.config, self.models), [each.deployment for each in work.to_analyse]
        tasks = [Task(runner.source(each), record.checkpoints.load(each.name)) for each in deployments]
        if begun := sum(bool(task.checkpoints) for task in tasks):
            self.listener.say(f"Resuming {begun} unfinished deployment(s) from their checkpoints.")
        expected = {source.deployment.name: source.expected_frames for source, _ in tasks}
        reached, done, total = dict.fromkeys(expected, 0.0), 0.0, sum(expected.values())
        with closing(self.executor.run(runner, tasks)) as results:
            for result in results:
                if isinstance(result, Checkpoint):
                    record.checkpoints.add(*result)
                    continue
                if isinstance(result, Analysis):
                    record.save(result)
                    self.listener.finished(result.deployment.name)
                    result = Progress(result.deployment.name, expected[result.deployment.name])
                done, reached[result.name] = done + result.frames - reached[result.name], result.frames
                self.listener.advance("Counting", done, total)

    def _embed(self, record: Record) -> None:
        """The results are whole without embeddings, and the app makes any that are missing."""
        try:
            embed_tracks(record, self.config.backbone, self.listener)
        except Exception as error:
            self.listener.say(f"The counts are saved, but the fish could not be prepared for naming: {error}")

    def _name_species(self, record: Record, name: str) -> None:
        assert self.models.species
        try:
            record.add_names(name, classify_tracks(record.load(name), self.models.species, self.listener))
        except InputError as error:
            self.listener.say(f"The fish of {name} cannot be named now: {error}.")
        self.listener.finished(name)

    def _verify_peaks(self, record: Record, results: Results) -> bool:
        """Whether any MaxN had to be checked. Those whose footage is away stay marked."""
        fast = self.models.fast_detector
        names = {row.deployment: None for row in results.summary if fast and row.counted_by == fast.name}
        for done, name in enumerate(names, 1):
            try:
                verify_peaks(record, name, self.models.detector)
            except InputError as error:
                self.listener.say(f"A MaxN of {name} cannot be checked now: {error}.")
            self.listener.advance("Checking the MaxN frames", done, len(names))
        return bool(names)


def _checksum(signature: str, deployment: Deployment) -> str:
    files = [(part.name, part.fingerprint, part.frame_interval_s) for part in deployment.parts]
    return hashlib.sha256(
        ascii([signature, files, deployment.start_s, deployment.duration_s]).encode()
    ).hexdigest()
