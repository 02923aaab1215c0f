import itertools
import json
import math
import subprocess
import time

import pytest
import torch
from support import cli, shoalwatch_command, table

import shoalwatch
from shoalwatch import UsageError
from shoalwatch.training.trainer import TrainableModule, Trainer, TrainerConfig


def test_a_killed_run_resumes_and_gives_a_model_that_analyses(simulated_labels, tmp_path, out):
    model = tmp_path / "mine"
    command = "train", "detector", simulated_labels, "-o", model
    with subprocess.Popen(shoalwatch_command(*command, "--budget", "10m")) as first:
        while not list(model.glob(".training/checkpoint-*.pt")) and first.poll() is None:
            time.sleep(0.2)
        first.kill()
    assert cli(*command, "--method", "fast").returncode == 2
    done = cli(*command, "--budget", "30s")
    assert "Resuming from step" in done.stderr
    assert sorted(path.name for path in model.iterdir()) == [
        "card.json",
        "gpu.onnx",
        "network.onnx",
        "weights.safetensors",
    ]
    card = json.loads((model / "card.json").read_text())
    assert card["data"][0] == "labels.json: 20 frames, 60 fish"
    assert "AP50" in card["scores"]["all"]
    (row,) = shoalwatch.analyse(simulated_labels.with_name("0.mp4"), out, detector=model).summary
    assert row.mean_count == pytest.approx(3, abs=0.5)  # how many steps it had depends on the clock
    with pytest.raises(UsageError, match="already holds a model"):
        shoalwatch.train_detector(simulated_labels, model)


@pytest.mark.parametrize("method", ["general", "fast"])
def test_several_classes_go_all_the_way_to_the_tables(simulated_labels, tmp_path, out, method):
    coco = json.loads(simulated_labels.read_text())
    coco["categories"] = [{"id": 1, "name": "=cod"}, {"id": 2, "name": "ling"}]
    for annotation in coco["annotations"][::3]:
        annotation["category_id"] = 2
    labels = simulated_labels.with_name("two.json")
    labels.write_text(json.dumps(coco))
    tuning = {"tune": "engo", "trials": 3} if method == "fast" else {}
    card = shoalwatch.train_detector(labels, tmp_path / "model", method=method, budget=30, **tuning)
    assert card.labels == ["=cod", "ling"]
    assert str(tmp_path.parent).encode() not in (tmp_path / "model" / "network.onnx").read_bytes()
    shoalwatch.analyse(labels.with_name("0.mp4"), out, detector=tmp_path / "model", min_score=0.1)
    summary = table(out / "summary.csv")
    assert [row["taxon"] for row in summary] == ["'=cod", "ling"]
    assert sum(int(row["max_n"]) for row in summary) >= 3


def test_a_spoilt_batch_is_passed_over_but_a_run_of_them_is_an_error():
    class Line(TrainableModule):
        def __init__(self):
            super().__init__()
            self.slope = torch.nn.Parameter(torch.zeros(1))

        def loss(self, batch):
            return (self.slope - batch).square().sum()

    trainer = Trainer(Line(), TrainerConfig(0.1, steps=200))
    trainer.run(itertools.cycle([1.0, 1.0, math.nan]), math.inf)
    assert trainer.ema.slope.item() == pytest.approx(1, abs=0.05)
    with pytest.raises(shoalwatch.ShoalwatchError, match="lower rate"):
        Trainer(Line(), TrainerConfig(0.1)).run(itertools.repeat(math.inf), math.inf)
