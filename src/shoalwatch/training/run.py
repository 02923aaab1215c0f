"""One training run, from labels to a scored model, with the clock shared out between its steps."""

import shutil
import time
from dataclasses import replace
from pathlib import Path

from shoalwatch.core.files import sha256
from shoalwatch.core.frame import with_area
from shoalwatch.core.labels import LabelSet
from shoalwatch.core.listener import Listener
from shoalwatch.imaging.motion import Views
from shoalwatch.metrics.scoring import score
from shoalwatch.models.backbone import backbone_file
from shoalwatch.models.card import GRAPH, SHIPPED, WEIGHTS, Card, read_card
from shoalwatch.models.native import NativeDetector
from shoalwatch.pipeline.prediction import best_threshold, judge, predict
from shoalwatch.training.examples import Example, store_examples
from shoalwatch.training.export import export_graph, quantise, save_weights
from shoalwatch.training.methods import Folder, method_named
from shoalwatch.training.methods.dense import DenseDetector
from shoalwatch.training.recipes import recipe_for, shipped_network, training_batches
from shoalwatch.training.trainer import Trainer
from shoalwatch.training.workspace import Workspace
from shoalwatch.video.stills import resized

FIRST_THRESHOLD = 0.35
FISH_TO_SET_A_THRESHOLD = 50
CALIBRATION_FRAMES = 32
READING_SHARE, SCORING_SHARE = 0.3, 0.12
"""The most of the budget that may go to decoding the training frames, and to validation."""
SAVING_S = 5.0
SCORING_S_A_FRAME = {"general": 0.15, "fast": 0.03}
"""On two cores. It only decides how much time to keep back."""


class Run:
    def __init__(
        self,
        labels: LabelSet,
        output: Path,
        method: str,
        scratch: bool,
        overwrite: bool,
        backbone: Folder,
        deadline: float,
        listener: Listener,
    ) -> None:
        self.labels, self.name, self.method, self.scratch = labels, method, method_named(method), scratch
        self.backbone, self.deadline, self.listener = backbone, deadline, listener
        self.space = Workspace(output, labels, f"{method} {scratch}", overwrite)
        self.parent = None if scratch else read_card(SHIPPED / method)

    @property
    def left_s(self) -> float:
        return self.deadline - time.monotonic()

    def finish(self, held_out: LabelSet, data: str, cautions: list[str]) -> Card:
        classes = len(self.labels.names)
        for caution in cautions:
            self.listener.say(caution)
        try:
            examples = store_examples(self.labels, self.space.pictures, READING_SHARE * self.left_s)
            if len(examples) < len(self.labels.frames):
                self.listener.say(
                    f"The budget had time to read {len(examples)} of {len(self.labels.frames)} frames."
                )
            if self.scratch:
                network = self.method.build(classes, True, self.backbone)
            else:
                network = shipped_network(self.name, classes, self.backbone)
            self._write_graph(network)
            scoring_s = min(
                SCORING_SHARE * self.left_s, SCORING_S_A_FRAME[self.name] * len(held_out.frames) + 3
            )
            trainer = self._fit(
                network, examples, self.left_s - SAVING_S - (scoring_s if held_out.frames else 0)
            )
            card = save_model(trainer.average, self.name, self.labels.names, examples, self.space.staged)
        finally:
            self.space.discard_pictures()
        fish = sum(len(example.labels.fish) for example in examples)
        card = replace(
            card,
            name=self.space.model.resolve().name,
            threshold=self.parent.threshold if self.parent else card.threshold,
            about=f"{self.name}, {'trained' if self.scratch else 'adapted'} for {trainer.steps} steps.",
            data=[f"{data}: {len(examples)} frames, {fish} fish", *(self.parent.data if self.parent else [])],
            limits=[*cautions, "It has learned these labels' sites and habits, and may do worse elsewhere."],
        )
        if held_out.frames:
            card = self._validated(card, held_out)
        card.write(self.space.staged)
        self.space.publish()
        return card

    def _write_graph(self, network: DenseDetector) -> None:
        if self.parent and self.parent.backbone and len(self.labels.names) == len(self.parent.labels):
            shutil.copyfile(SHIPPED / self.name / GRAPH, self.space.staged / GRAPH)  # it holds no weights
        else:
            export_graph(
                network, self.space.staged, backbone_file(self.backbone) if self.method.backbone else None
            )

    def _fit(self, network: DenseDetector, examples: list[Example], seconds: float) -> Trainer:
        stop_at, recipe = time.monotonic() + seconds, recipe_for(self.name, self.scratch)
        teacher = None
        if self.method.teacher and self.scratch and len(self.labels.names) == 1:
            teacher = shipped_network(self.method.teacher, 1, self.backbone)
        trainer = Trainer(network, recipe.schedule)
        if self.space.checkpoint.exists():
            trainer.resume(self.space.checkpoint)
            self.listener.say(f"Resuming from step {trainer.steps}, {trainer.progress:.0%} of the way.")
        self.listener.say(f"Training {self.name} on {len(examples)} frames, on the {trainer.device_name}.")
        stream = training_batches(examples, recipe, network, trainer.steps, teacher)
        seconds = (stop_at - time.monotonic()) * (1 - trainer.progress)
        if seconds < 1 and trainer.progress == 0:
            self.listener.say("The budget leaves next to no time to train. Give it a minute or more.")
        trainer.run(
            stream, seconds, self.space.checkpoint, lambda done: self.listener.advance("Training", done, 1)
        )
        return trainer

    def _validated(self, card: Card, held_out: LabelSet) -> Card:
        """Score the saved model as `analyse` will run it, and choose its threshold by count error."""
        card.write(self.space.staged)
        detector = NativeDetector(self.space.staged, self.backbone)
        clips, names = predict(held_out.shuffled(), detector, self.listener, self.deadline - 2)
        truths = [frame.truth for clip in clips for frame in clip if frame.truth]
        enough = sum(len(truth.fish) for truth in truths) >= FISH_TO_SET_A_THRESHOLD
        threshold = best_threshold(clips, len(names)) if enough else card.threshold
        scores = score(judge(clips, len(names), threshold, threshold), names, threshold)
        scored = {"validation": f"{len(truths)} of {len(held_out.frames)} frames", **scores.in_brief()}
        return replace(card, threshold=threshold, scores=scored)


def save_model(
    network: DenseDetector, method: str, labels: list[str], examples: list[Example], folder: Path
) -> Card:
    """Write the weights beside their graph, quantising if the method asks. Returns a bare card."""
    backbone = method_named(method).backbone
    save_weights(network, folder)
    if not backbone:
        chosen = examples[:: -(-len(examples) // CALIBRATION_FRAMES)]
        sizes = (with_area(example.labels.size, network.pixels, network.multiple) for example in chosen)
        views = (
            Views(*(resized(view, size) for view in example.views))
            for example, size in zip(chosen, sizes, strict=True)
        )
        quantise(folder, (each.stacked() for each in views))
    checksums = {name: sha256(folder / name) for name in (GRAPH, WEIGHTS)}
    return Card(
        method, method, labels, FIRST_THRESHOLD, network.pixels, network.multiple, "INT8", backbone, checksums
    )
