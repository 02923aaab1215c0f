"""Train a detector: from labelled frames to a scored model, within the job's budget of time."""

import shutil
import time
from dataclasses import dataclass, replace

import torch

from shoalwatch.core.errors import UsageError
from shoalwatch.core.labels import LabelSet
from shoalwatch.evaluation.detection import best_threshold, evaluate_clips, predict_clips
from shoalwatch.metrics.scoring import score
from shoalwatch.models.backbone import backbone_file
from shoalwatch.models.card import GPU_GRAPH, GRAPH, SHIPPED, Card, read_card
from shoalwatch.models.native import NativeDetector
from shoalwatch.training.detection.examples import Example, discard_examples, store_examples
from shoalwatch.training.detection.recipes import BatchLoader, shipped_network, trainer_config
from shoalwatch.training.detection.splitting import split
from shoalwatch.training.detection.validation import as_inputs, average_precision, spread_over, with_truth
from shoalwatch.training.export import checksums, export_graph, quantise, save_weights
from shoalwatch.training.job import TrainingJob
from shoalwatch.training.methods import method_for
from shoalwatch.training.methods.capsule_mask_rcnn import CapsuleMaskRcnn
from shoalwatch.training.methods.dense import DenseDetector
from shoalwatch.training.methods.detector import DetectorNetwork
from shoalwatch.training.options import Hyperparameters
from shoalwatch.training.run import TUNING_SHARE, TrainingRun
from shoalwatch.training.trainer import Trainer, device_name
from shoalwatch.training.tuning.study import Objective

DEFAULT_THRESHOLD = 0.35
MIN_FISH_FOR_THRESHOLD = 50
CALIBRATION_FRAMES = 32
READING_SHARE, SCORING_SHARE, VERIFIER_SHARE = 0.3, 0.12, 0.04
"""The most of the budget that may go to decoding the training frames, to validation, and to the ELM."""
PUBLISHED_PICTURES = 20_000
"""The published detectors' figures are from trainings on at least this many."""
SAVING_S = 5.0
FRAME_S = 0.15
"""About what a frame takes on two cores; a fifth of it if quantised. It only helps to share out time."""


class DetectorRun(TrainingRun[LabelSet]):
    domain_limit = "It has learned these labels' sites and habits, and may do worse elsewhere."

    def __init__(self, job: TrainingJob, data_name: str, labels: LabelSet, scratch: bool) -> None:
        shipped = read_card(SHIPPED / job.method) if method_for(job).from_scratch else None
        self.labels, self.scratch = labels, scratch or not shipped
        self.parent = None if self.scratch else shipped
        frames = (
            f"{each.path.name!a} {each.index}".encode()
            + each.fish.boxes.tobytes()
            + each.fish.classes.tobytes()
            for each in labels.frames
        )
        paths = sorted({each.path for each in labels.frames})
        identity = [self.scratch, shipped and shipped.checksum, labels.names, *frames, *paths]
        super().__init__(job, data_name, identity, self.scratch)
        if self.settings.get("masks") and all(frame.fish.outlines is None for frame in labels.frames):
            job.listener.say("The labels have no outlines, so the model will give boxes alone.")
            self.settings["masks"] = False
        self.settings = self.workspace.initial_settings(self.settings)
        self.frame_s = FRAME_S / (5 if self.method.quantised else 1)

    def prepare(self, train: LabelSet, val: LabelSet) -> None:
        job, self.val = self.job, val
        self.network = _build_network(job, len(train.names), self.scratch, self.settings)
        mixture = self.settings.get("mixture", False)
        self.examples = store_examples(train, self.workspace.cache, READING_SHARE * job.left_s, mixture)
        if len(self.examples) < len(train.frames):
            job.listener.say(
                f"The budget had time to read {len(self.examples)} of {len(train.frames)} frames."
            )
        self._write_graphs()
        scoring_s = min(SCORING_SHARE * job.left_s, self.frame_s * len(val.frames) + 3) if val.frames else 0
        self.stop_at = job.deadline - SAVING_S - scoring_s

    def tuning_seconds(self) -> float:
        return TUNING_SHARE * (self.stop_at - time.monotonic())

    def objective(self, seconds: float) -> Objective:
        train, val = self._split_examples(0.2)
        if not val:
            raise UsageError(
                "--tune needs training labels from two or more videos or sites, besides validation's."
            )
        val = [each for each in val if len(each.labels.fish)]
        return _DetectorObjective(
            job=self.job,
            classes=len(self.labels.names),
            scratch=self.scratch,
            loader=BatchLoader(train, len(self.labels.names), self.scratch, self.settings),
            val=spread_over(val, int(0.2 * seconds / self.job.trials / (2 * self.frame_s))),
        )

    def fit(self) -> Card:
        job, classes, teacher = self.job, len(self.labels.names), None
        if self.method.teacher and self.scratch and classes == 1:
            teacher = shipped_network(self.method.teacher, 1, job.backbone)
        examples, for_verifier = (
            self._split_examples(0.15) if self.settings.get("elm") else (self.examples, [])
        )
        verifier_s = VERIFIER_SHARE * job.left_s * bool(for_verifier)
        trainer = Trainer(self.network, trainer_config(job.method, self.settings, self.scratch))
        trainer.resume(self.workspace.checkpoint, job.listener)
        job.listener.say(f"Training {job.method} on {len(examples)} frames, on the {device_name()}.")
        loader = BatchLoader(examples, classes, self.scratch, self.settings)
        batches = loader.stream(self.network, self.settings, trainer.steps, teacher)
        trainer.run_until(batches, self.stop_at - verifier_s, self.workspace.checkpoint, job.listener)
        if not isinstance(self.network, DenseDetector):
            self.warn_if_cut_short(trainer.steps * self.settings["batch"] / PUBLISHED_PICTURES)
        if isinstance(network := trainer.ema, CapsuleMaskRcnn) and self.settings["elm"]:
            chosen = spread_over(for_verifier, min(int(verifier_s / (2 * self.frame_s)) + 20, 1000))
            if not network.fit_verifier(with_truth(network, chosen, self.stop_at + SAVING_S)):
                self.warn("The ELM did not help on unseen videos, so it leaves the scores as they are.")
        return self._save(trainer.ema, trainer.steps)

    def clean_up(self) -> None:
        discard_examples(self.workspace.cache)

    def validate(self, card: Card) -> Card:
        """Score the saved model as `analyse` will run it, and choose its threshold by count error."""
        if not self.val.frames:
            return card
        job = self.job
        detector = NativeDetector(self.workspace.staged, job.backbone)
        clips, names = predict_clips(self.val.shuffled(), detector, job.listener, job.deadline - 2)
        truths = [frame.truth for clip in clips for frame in clip if frame.truth]
        enough = sum(len(truth.fish) for truth in truths) >= MIN_FISH_FOR_THRESHOLD
        threshold = best_threshold(clips, len(names)) if enough else card.threshold
        scores = score(evaluate_clips(clips, len(names), threshold, threshold), names, threshold)
        summary = {"validation": f"{len(truths)} of {len(self.val.frames)} frames", **scores.summary()}
        return replace(card, threshold=threshold, scores=summary)

    def _write_graphs(self) -> None:
        """A shipped graph that holds no weights serves any network of its shape."""
        job, folder, dense = self.job, self.workspace.staged, isinstance(self.network, DenseDetector)
        for name in GRAPH, *[GPU_GRAPH] * dense:
            if dense and len(self.labels.names) == 1 and (name == GPU_GRAPH or not self.method.quantised):
                shutil.copyfile(SHIPPED / job.method / name, folder / name)
            else:
                backbone = backbone_file(job.backbone) if self.method.backbone else None
                export_graph(self.network, folder, backbone, name == GPU_GRAPH)

    def _split_examples(self, share: float) -> tuple[list[Example], list[Example]]:
        """Hold out about this share of the examples, by whole sites or videos."""
        labels = replace(self.labels, frames=[each.labels for each in self.examples])
        held_out = set(split(labels, share)[1].frames)
        return (
            [each for each in self.examples if each.labels not in held_out],
            [each for each in self.examples if each.labels in held_out],
        )

    def _save(self, network: DetectorNetwork, steps: int) -> Card:
        """Write the weights beside their graph, quantising if the method asks."""
        job, folder = self.job, self.workspace.staged
        save_weights(network, folder)
        if self.method.quantised:
            frames = spread_over(self.examples, CALIBRATION_FRAMES)
            quantise(folder, (as_inputs(network, each)[0][0] for each in frames))
        fish = sum(len(example.labels.fish) for example in self.examples)
        inherited = self.parent.data if self.parent else []
        return Card(
            name=job.model_name,
            method=job.method,
            labels=self.labels.names,
            threshold=self.parent.threshold if self.parent else DEFAULT_THRESHOLD,
            pixels=network.pixels,
            multiple=network.multiple,
            precision="INT8" if self.method.quantised or self.method.backbone else "FP32",
            backbone=self.method.backbone,
            checksums=checksums(folder),
            about=f"{job.method}, {'trained' if self.scratch else 'adapted'} for {steps} steps.",
            data=[f"{self.data_name}: {len(self.examples)} frames, {fish} fish", *inherited],
            settings=self.settings,
        )


@dataclass(frozen=True)
class _DetectorObjective:
    """One less the AP50 of a short training, on training videos that it did not see."""

    job: TrainingJob
    classes: int
    scratch: bool
    loader: BatchLoader
    val: list[Example]

    def __call__(self, settings: Hyperparameters, seconds: float) -> float:
        stop_at = time.monotonic() + 0.8 * seconds
        network = _build_network(self.job, self.classes, self.scratch, settings)
        trainer = Trainer(network, trainer_config(self.job.method, settings, self.scratch))
        trainer.run(self.loader.stream(network, settings, 0), stop_at - time.monotonic())
        return 1 - average_precision(trainer.ema, self.val)


def _build_network(
    job: TrainingJob, classes: int, scratch: bool, settings: Hyperparameters
) -> DetectorNetwork:
    torch.manual_seed(0)
    if scratch:
        return method_for(job).build(classes, settings, job.backbone)
    return shipped_network(job.method, classes, job.backbone)
