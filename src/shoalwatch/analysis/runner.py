"""Take each deployment's frames from its source, through a detection strategy, to a processor."""

from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from shoalwatch.analysis.config import AnalysisConfig
from shoalwatch.analysis.inference import detect_in_threads
from shoalwatch.analysis.models import Models, load_models, run_settings
from shoalwatch.analysis.processor import DeploymentProcessor
from shoalwatch.analysis.small_fish import with_small_fish
from shoalwatch.analysis.sources.base import FileSource
from shoalwatch.analysis.sources.frames import ReadCursor, SampledFrame
from shoalwatch.analysis.sources.stills import StillsSource, is_stills
from shoalwatch.analysis.sources.video import VideoSource
from shoalwatch.analysis.strategies.cascade import CascadeStrategy
from shoalwatch.analysis.strategies.full import Budget, DetectionStrategy, FrameDetections
from shoalwatch.analysis.strategies.skim import SkimStrategy
from shoalwatch.analysis.windows import with_soak, with_window_evidence
from shoalwatch.core.analysis import Analysis, Deployment
from shoalwatch.core.detections import Detections
from shoalwatch.core.errors import ModelError
from shoalwatch.core.version import code_checksum
from shoalwatch.models.card import shipped_names
from shoalwatch.results.checkpoints import deserialise, serialise
from shoalwatch.tracking.static_objects import without_static_objects
from shoalwatch.video.reader import Gap

MAX_BATCH_FRAMES = 80
"""It bounds memory."""


class Task(NamedTuple):
    source: FileSource
    checkpoints: list[bytes]
    """Those that an earlier run left."""
    is_passage_clip: bool = False
    """One of many short clips with a line. It gets no extra search for its MaxN, nor for small fish."""


class Checkpoint(NamedTuple):
    """What a deployment has yielded since its last checkpoint, and where to go on."""

    name: str
    state: bytes


class Progress(NamedTuple):
    name: str
    frames: float


class _Item(NamedTuple):
    task: Task
    strategy: DetectionStrategy
    content: SampledFrame | Gap | None


@dataclass(frozen=True)
class Runner:
    config: AnalysisConfig
    models: Models

    def __reduce__(self) -> tuple[Callable[..., "Runner"], tuple]:
        """A worker is sent only the options that detection needs, and loads its own models."""
        config = AnalysisConfig(
            detector=_portable(self.config.detector),
            behaviour=self.config.behaviour and _portable(self.config.behaviour),
            backbone=self.config.backbone and _portable(self.config.backbone),
            rate=self.config.rate,
            min_score=self.config.min_score,
            thorough=self.config.thorough,
            skim=self.config.skim,
        )
        return _worker_runner, (config, self.signature)

    @property
    def signature(self) -> str:
        """All of ours that the detections depend on, besides the footage."""
        settings = run_settings(self.config, self.models)
        detection = replace(
            settings,
            species=None,
            device="",
            line=None,
            upstream=None,
            timezone=None,
            pixels_per_cm=None,
            relations=[],
        )
        return f"{detection!r} {code_checksum()}"

    def source(self, deployment: Deployment) -> FileSource:
        if is_stills(deployment):
            return StillsSource(deployment)
        return VideoSource(deployment, self.config.rate, self.config.skim)

    def __call__(self, tasks: list[Task]) -> Generator[Progress | Checkpoint | Analysis, None, None]:
        """Each deployment's analysis, as soon as it is done.

        All of them flow through one decoding thread and one pool, so that short files keep every core busy.
        """
        concurrency = self.models.detector.network.concurrency
        with detect_in_threads(self._read(tasks), _detect, concurrency) as results:
            for (task, strategy), group in groupby(results, lambda result: result[0][:2]):
                frames = (
                    item.content if isinstance(item.content, Gap) else FrameDetections(item.content, found)
                    for item, found in group
                    if item.content
                )
                yield from self._process(task, strategy, frames)

    def _read(self, tasks: list[Task]) -> Iterator[_Item]:
        for task in tasks:
            if (deployment := with_soak(task.source.deployment)) != task.source.deployment:
                task = task._replace(source=self.source(deployment))
            if task.checkpoints:
                task.source.cursor = ReadCursor.from_dict(deserialise(task.checkpoints[-1])["cursor"])
            strategy = self._strategy(task.source)
            if task.is_passage_clip:
                strategy.budget.credit_s = 0
            yield from (_Item(task, strategy, each) for each in task.source.frames(self.models.detector))
            yield _Item(task, strategy, None)  # so that a deployment with no frames has its turn too

    def _strategy(self, source: FileSource) -> DetectionStrategy:
        detector, min_score, rate = self.models.detector, self.models.min_score, self.config.rate
        if isinstance(source, VideoSource):
            if source.skim:
                return SkimStrategy(detector, min_score, source.deployment, rate)
            if self.models.fast_detector and rate:
                return CascadeStrategy(detector, min_score, self.models.fast_detector, rate)
        return DetectionStrategy(detector, min_score)

    def _process(
        self, task: Task, strategy: DetectionStrategy, frames: Iterable[FrameDetections | Gap]
    ) -> Iterator[Progress | Checkpoint | Analysis]:
        source, name = task.source, task.source.deployment.name
        processor = DeploymentProcessor(
            self.models, dense=isinstance(source, VideoSource) and not source.skim
        )
        for state in map(deserialise, task.checkpoints):
            processor.restore(state["processor"])
            strategy.budget = Budget(**state["budget"])
        for batch, following in _batches(frames, strategy.batch_s):
            next_frame = following if isinstance(following, SampledFrame) else None
            for result in strategy.refine(batch, next_frame) if batch else []:
                processor.process(*result)
            if next_frame and next_frame.cursor:
                cursor, budget = asdict(next_frame.cursor), asdict(strategy.budget)
                state = {"cursor": cursor, "processor": processor.checkpoint(), "budget": budget}
                yield Checkpoint(name, serialise(state))
            if reached := batch[-1].sampled if batch else following:
                yield Progress(name, source.progress(reached))
        analysis = processor.finish(source.deployment, source.coverage)
        if isinstance(source, VideoSource) and not task.is_passage_clip:
            analysis = with_small_fish(analysis, self.models.detector, self.models.min_score)
        yield with_window_evidence(without_static_objects(analysis))


def _detect(item: _Item) -> Detections:
    return (
        item.strategy.detect(item.content.frame) if isinstance(item.content, SampledFrame) else Detections()
    )


def _batches(
    frames: Iterable[FrameDetections | Gap], span_s: float
) -> Iterator[tuple[list[FrameDetections], SampledFrame | Gap | None]]:
    """Each batch, with what follows it. None reaches over a checkpoint, a long gap or into another file."""
    batch: list[FrameDetections] = []
    for each in frames:
        if isinstance(each, Gap):
            yield batch, each
            batch = []
            continue
        full = batch and (
            each.sampled.part != batch[-1].sampled.part
            or batch[-1].sampled.time_s - batch[0].sampled.time_s >= span_s
            or len(batch) >= MAX_BATCH_FRAMES
        )
        if full or each.sampled.cursor:
            yield batch, each.sampled
            batch = []
        batch.append(each)
    if batch:
        yield batch, None


def _portable(model: str | Path) -> str | Path:
    """Workers have other working folders."""
    return model if model in shipped_names() else Path(model).absolute()


@lru_cache(1)
def _worker_runner(config: AnalysisConfig, signature: str) -> Runner:
    runner = Runner(config, load_models(config))
    if runner.signature != signature:
        raise ModelError("A worker has another version of shoalwatch, or of a model. Give all the same.")
    return runner
