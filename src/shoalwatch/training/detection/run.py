"""One training run, from labels to a scored detector, with the clock shared out between its steps."""

import shutil
import time
from dataclasses import replace

import torch

from shoalwatch.core.errors import UsageError
from shoalwatch.core.labels import LabelSet
from shoalwatch.evaluation.detection import best_threshold, evaluate_clips, predict_clips
from shoalwatch.metrics.scoring import score
from shoalwatch.models.backbone import backbone_file
from shoalwatch.models.card import GPU_GRAPH, GRAPH, SHIPPED, Card, read_card
from shoalwatch.models.native import NativeDetector
from shoalwatch.training.detection.examples import Example, discard_examples, store_examples
from shoalwatch.training.detection.recipes import Feeder, schedule_for, shipped_network
from shoalwatch.training.detection.splitting import split
from shoalwatch.training.detection.validation import as_inputs, average_precision, spread_over, with_truth
from shoalwatch.training.export import checksums, export_graph, quantise, save_weights
from shoalwatch.training.job import Job
from shoalwatch.training.methods import DETECTORS, method_named, settings_for
from shoalwatch.training.methods.capsule_mask_rcnn import CapsuleMaskRcnn
from shoalwatch.training.methods.dense import DenseDetector
from shoalwatch.training.methods.detector import DetectorNetwork
from shoalwatch.training.options import Hyperparameters
from shoalwatch.training.trainer import Trainer, device_name
from shoalwatch.training.tuning.study import TUNING_SHARE, space_of, tune
from shoalwatch.training.workspace import Workspace

FIRST_THRESHOLD = 0.35
FISH_TO_SET_A_THRESHOLD = 50
CALIBRATION_FRAMES = 32
READING_SHARE, SCORING_SHARE, VERIFIER_SHARE = 0.3, 0.12, 0.04
"""The most of the budget that may go to decoding the training frames, to validation, and to the ELM."""
SAVING_S = 5.0
FRAME_S = 0.15
"""About what a frame takes on two cores; a fifth of it if quantised. It only helps to share out time."""


class Run:
    def __init__(self, job: Job, labels: LabelSet, scratch: bool) -> None:
        self.job, self.labels, self.method = job, labels, method_named(DETECTORS, job.method)
        self.scratch = scratch or not self.method.from_scratch
        self.parent = None if self.scratch else read_card(SHIPPED / job.method)
        settings, self.given = settings_for(job, self.method, self.scratch)
        if settings.get("masks") and all(frame.fish.outlines is None for frame in labels.frames):
            job.listener.say("The labels have no outlines, so the model will give boxes alone.")
            settings["masks"] = False
        frames = (
            f"{each.path.name!a} {each.index}".encode()
            + each.fish.boxes.tobytes()
            + each.fish.classes.tobytes()
            for each in labels.frames
        )
        release = read_card(SHIPPED / job.method).checksum if self.method.from_scratch else None
        self.space = Workspace(job, [self.scratch, release, labels.names, *frames])
        self.settings = self.space.remembered(settings)
        self.frame_s = FRAME_S / (5 if self.method.quantised else 1)

    def finish(self, held_out: LabelSet, data: str, cautions: list[str]) -> Card:
        job = self.job
        for caution in cautions:
            job.listener.say(caution)
        try:
            network = self._network(self.settings)
            examples = self._examples()
            self._write_graphs(network)
            kept_s = SAVING_S + min(
                SCORING_SHARE * job.left_s, self.frame_s * len(held_out.frames) + 3
            ) * bool(held_out.frames)
            if job.tune:
                self.settings = self._tuned(examples, TUNING_SHARE * (job.left_s - kept_s))
            trainer = self._fit(network, examples, job.deadline - kept_s, cautions)
            card = self._saved(trainer, examples)
        finally:
            discard_examples(self.space.pictures)
        fish = sum(len(example.labels.fish) for example in examples)
        card = replace(
            card,
            data=[f"{data}: {len(examples)} frames, {fish} fish", *(self.parent.data if self.parent else [])],
            limits=[*cautions, "It has learned these labels' sites and habits, and may do worse elsewhere."],
        )
        if held_out.frames:
            card = self._validated(card, held_out)
        self.space.publish(card)
        return card

    def _network(self, settings: Hyperparameters) -> DetectorNetwork:
        torch.manual_seed(0)
        if self.scratch:
            return self.method.build(len(self.labels.names), settings, self.job.backbone)
        return shipped_network(self.job.method, len(self.labels.names), self.job.backbone)

    def _examples(self) -> list[Example]:
        seconds, mixture = READING_SHARE * self.job.left_s, self.settings.get("mixture", False)
        examples = store_examples(self.labels, self.space.pictures, seconds, mixture)
        if len(examples) < len(self.labels.frames):
            self.job.listener.say(
                f"The budget had time to read {len(examples)} of {len(self.labels.frames)} frames."
            )
        return examples

    def _write_graphs(self, network: DetectorNetwork) -> None:
        """A shipped graph that holds no weights serves any network of its shape."""
        job, dense = self.job, isinstance(network, DenseDetector)
        for name in GRAPH, *[GPU_GRAPH] * dense:
            if dense and len(self.labels.names) == 1 and (name == GPU_GRAPH or not self.method.quantised):
                shutil.copyfile(SHIPPED / job.method / name, self.space.staged / name)
            else:
                published = backbone_file(job.backbone) if self.method.backbone else None
                export_graph(network, self.space.staged, published, name == GPU_GRAPH)

    def _apart(self, examples: list[Example], share: float) -> tuple[list[Example], list[Example]]:
        """The examples less some whole sites or videos, and those."""
        held = set(split(replace(self.labels, frames=[each.labels for each in examples]), share)[1].frames)
        return [each for each in examples if each.labels not in held], [
            each for each in examples if each.labels in held
        ]

    def _tuned(self, examples: list[Example], seconds: float) -> Hyperparameters:
        """Trials are judged on a part of the training labels, so that validation stays untouched."""
        learned, judged = self._apart(examples, 0.2)
        if not judged:
            raise UsageError(
                "--tune needs training labels from two or more videos or sites, besides validation's."
            )
        feeder = Feeder(learned, len(self.labels.names), self.scratch, self.settings)
        judged = [each for each in judged if len(each.labels.fish)]
        judged = spread_over(judged, int(0.2 * seconds / self.job.trials / (2 * self.frame_s)))

        def trial(settings: Hyperparameters, seconds: float) -> float:
            stop_at, network = time.monotonic() + 0.8 * seconds, self._network(settings)
            trainer = Trainer(network, schedule_for(self.job.method, settings, self.scratch))
            trainer.run(feeder.stream(network, settings, 0), stop_at - time.monotonic())
            return 1 - average_precision(trainer.average, judged)

        return tune(
            self.job, space_of(self.method.options, self.given), self.settings, trial, seconds, self.space
        )

    def _fit(
        self, network: DetectorNetwork, examples: list[Example], stop_at: float, cautions: list[str]
    ) -> Trainer[DetectorNetwork]:
        job, classes, teacher = self.job, len(self.labels.names), None
        if self.method.teacher and self.scratch and classes == 1:
            teacher = shipped_network(self.method.teacher, 1, job.backbone)
        examples, unseen = self._apart(examples, 0.08) if self.settings.get("elm") else (examples, [])
        verifier_s = VERIFIER_SHARE * job.left_s * bool(unseen)
        trainer = Trainer(network, schedule_for(job.method, self.settings, self.scratch))
        trainer.resume(self.space.checkpoint, job.listener)
        job.listener.say(f"Training {job.method} on {len(examples)} frames, on the {device_name()}.")
        stream = Feeder(examples, classes, self.scratch, self.settings).stream(
            network, self.settings, trainer.steps, teacher
        )
        trainer.run_until(stream, stop_at - verifier_s, self.space.checkpoint, job.listener)
        if isinstance(kept := trainer.average, CapsuleMaskRcnn) and self.settings["elm"]:
            chosen = spread_over(unseen, min(int(verifier_s / (2 * self.frame_s)) + 20, 400))
            if not kept.fit_verifier(with_truth(kept, chosen, stop_at + SAVING_S)):
                cautions.append(
                    "Too few right and wrong boxes on unseen videos to fit the ELM: it accepts all."
                )
                job.listener.say(cautions[-1])
        return trainer

    def _saved(self, trainer: Trainer[DetectorNetwork], examples: list[Example]) -> Card:
        """Write the weights beside their graph, quantising if the method asks."""
        network, folder = trainer.average, self.space.staged
        save_weights(network, folder)
        if self.method.quantised:
            quantise(
                folder, (as_inputs(network, each)[0][0] for each in spread_over(examples, CALIBRATION_FRAMES))
            )
        return Card(
            self.job.model_name,
            self.job.method,
            self.labels.names,
            self.parent.threshold if self.parent else FIRST_THRESHOLD,
            network.pixels,
            network.multiple,
            "INT8" if self.method.quantised or self.method.backbone else "FP32",
            self.method.backbone,
            checksums(folder),
            f"{self.job.method}, {'trained' if self.scratch else 'adapted'} for {trainer.steps} steps.",
            settings=self.settings,
        )

    def _validated(self, card: Card, held_out: LabelSet) -> Card:
        """Score the saved model as `analyse` will run it, and choose its threshold by count error."""
        card.write(self.space.staged)
        detector = NativeDetector(self.space.staged, self.job.backbone)
        clips, names = predict_clips(held_out.shuffled(), detector, self.job.listener, self.job.deadline - 2)
        truths = [frame.truth for clip in clips for frame in clip if frame.truth]
        enough = sum(len(truth.fish) for truth in truths) >= FISH_TO_SET_A_THRESHOLD
        threshold = best_threshold(clips, len(names)) if enough else card.threshold
        scores = score(evaluate_clips(clips, len(names), threshold, threshold), names, threshold)
        scored = {"validation": f"{len(truths)} of {len(held_out.frames)} frames", **scores.in_brief()}
        return replace(card, threshold=threshold, scores=scored)
