"""What is done with deployments once they are known: count, name, check, measure and publish."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from shoalwatch.analysis.config import AnalysisConfig
from shoalwatch.analysis.embedding import embed_tracks
from shoalwatch.analysis.lengths import propose_lengths
from shoalwatch.analysis.models import Models
from shoalwatch.analysis.runner import Checkpoint, Progress, Runner, Task
from shoalwatch.analysis.sources.video import declared_length
from shoalwatch.analysis.species import classify_tracks
from shoalwatch.analysis.verification import verify_peaks
from shoalwatch.core.analysis import Analysis, Deployment
from shoalwatch.core.errors import InputError
from shoalwatch.core.listener import Listener
from shoalwatch.executors.base import Executor
from shoalwatch.formats.times import clock
from shoalwatch.report.publishing import Results, publish
from shoalwatch.results.record import Record

MANY_CLIPS, MAX_CLIP_S = 20, 30.0


@dataclass(frozen=True, kw_only=True)
class AnalysisSteps:
    config: AnalysisConfig
    models: Models
    executor: Executor
    listener: Listener

    def count(self, record: Record, deployments: list[Deployment]) -> None:
        """Whoever does the counting, only this process writes."""
        if not deployments:
            return
        runner = Runner(self.config, self.models)
        is_passage = bool(record.settings.line) and len(record.statuses()) + len(deployments) > MANY_CLIPS
        tasks = [
            Task(runner.source(each), record.checkpoints.load(each.name), is_passage and _is_short(each))
            for each in deployments
        ]
        if begun := sum(bool(task.checkpoints) for task in tasks):
            self.listener.say(f"Resuming {begun} unfinished deployment(s) from their checkpoints.")
        expected = {task.source.deployment.name: task.source.expected_frames for task in tasks}
        reached, done, total = dict.fromkeys(expected, 0.0), 0.0, sum(expected.values())
        with self.executor.start(self.listener), closing(self.executor.run(runner, tasks)) as results:
            for result in results:
                if isinstance(result, Checkpoint):
                    record.checkpoints.add(*result)
                    continue
                if isinstance(result, Analysis):
                    record.save(result)
                    self._announce(result.deployment)
                    result = Progress(result.deployment.name, expected[result.deployment.name])
                done, reached[result.name] = done + result.frames - reached[result.name], result.frames
                self.listener.advance("Counting", done, total)

    def finish(self, record: Record, folder: Path) -> Results:
        """Each step does only what is still to be done."""
        for name in record.unnamed() if self.models.species else []:
            self._name_species(record, name)
        results = self._measure_and_publish(record, folder)
        if self._verify_peaks(record, results):
            results = self._measure_and_publish(record, folder)
        if self.models.has_backbone:
            self._embed(record)
        return results

    def _measure_and_publish(self, record: Record, folder: Path) -> Results:
        for name in record.statuses():
            propose_lengths(record, name, self.listener)
        return publish(record, folder, self.listener)

    def _announce(self, deployment: Deployment) -> None:
        found = zip(("comes to rest", "is lifted"), deployment.soak, strict=True)
        if events := [f"{event} at {clock(time_s)}" for event, time_s in found if time_s]:
            self.listener.say(f"In {deployment.name}, the camera {' and '.join(events)}.")
        self.listener.finished(deployment.name)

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


def _is_short(deployment: Deployment) -> bool:
    return sum(filter(None, map(declared_length, deployment.parts))) < MAX_CLIP_S
