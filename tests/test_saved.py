"""What earlier releases saved opens whole."""

import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from support import ROOT, squares_clip, table

import shoalwatch
from shoalwatch.core.files import sha256
from shoalwatch.core.listener import SILENT
from shoalwatch.models.card import SHIPPED
from shoalwatch.models.classifier import Classifier, ClassifierOutputs
from shoalwatch.models.loading import load_detector
from shoalwatch.report.publishing import publish
from shoalwatch.results.record import open_record

SAVED = ROOT / "tests" / "saved"


def restore(folder, version):
    folder.mkdir()
    with closing(sqlite3.connect(folder / "shoalwatch.sqlite")) as database:
        database.executescript((SAVED / f"record-{version}.sql").read_text())


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_record_keeps_its_results_and_takes_more(finder, card, out, version):
    restore(out, version)
    results = shoalwatch.analyse(squares_clip(card / "new.mp4", [3]), out, rate=2)
    assert (results.summary[-1].deployment, results.summary[-1].max_n, results.problems) == ("new", 3, [])
    for saved in SAVED.glob(f"*-{version}.csv"):
        old, new = table(saved), table(out / saved.name.replace(f"-{version}", ""))
        assert [{key: row[key] for key in old[0]} for row in new[: len(old)]] == old
    assert list(out.glob("maxn/drop*"))


def test_overwrite_counts_again_what_an_earlier_release_counted(finder, card, out):
    shoalwatch.analyse([squares_clip(card / f"{name}.mp4", [2]) for name in "ab"], out)
    with open_record(out) as record, record.transaction() as database:
        database.execute("UPDATE deployments SET migrated = 1")
    for overwrite, calls in (False, 0), (True, 5), (True, 0):
        finder.calls = 0
        assert len(shoalwatch.analyse(card / "a.mp4", out, overwrite=overwrite).summary) == 2
        assert finder.calls == calls


def test_a_record_of_format_3_keeps_its_review_and_gains_what_follows_from_its_gaps(out):
    restore(out, 3)
    with open_record(out) as record:
        assert record.statuses() == {"drop": "complete", "S02": "partial", "broken": "unreadable"}
        assert [record.deployment(name).from_sheet for name in record.statuses()] == [True, True, False]
        assert [file[1:] for file in record.file_spans("drop")] == [(0, 1), (1, pytest.approx(2))]
        assert record.migrated() == set(record.statuses())
        assert record.settings.fast_detector.name == "fast"
        assert np.flatnonzero(record.load("drop").samples["verified"]).tolist() == [5]
        publish(record, out, SILENT)
    for name in "summary", "detections", "problems":
        old, new = table(SAVED / f"{name}-3.csv"), table(out / f"{name}.csv")
        if name == "summary":
            old[1]["status"] = "partial"  # it saw one second of sixty
        assert [{key: row[key] for key in old[0]} for row in new] == old


def test_a_record_of_format_4_keeps_its_windows_its_review_and_its_unfinished_work(out):
    restore(out, 4)
    with open_record(out) as record:
        assert [record.deployment(name).requested for name in record.statuses()] == [(1, 2), (None, None)]
        assert [each.deployment.requested for each in record.checkpoints.unfinished()] == [(None, 1)]
        publish(record, out, SILENT)
    old, new = table(SAVED / "summary-4.csv"), table(out / "summary.csv")
    assert [{key: row[key] for key in old[0]} for row in new] == old


def test_a_model_of_format_1_loads_and_keeps_its_checksum(tmp_path):
    model = shutil.copytree(SHIPPED / "fast", tmp_path / "model")
    card = json.loads((model / "card.json").read_text())
    old = {key: value for key, value in card.items() if key not in ("settings", "curves")}
    (model / "card.json").write_text(json.dumps(old | {"format_version": 1}))
    assert load_detector(model).checksum == load_detector("fast").checksum


def test_a_classifier_of_format_2_loads_and_rejects_by_its_prototypes_alone(tmp_path):
    model = shutil.copytree(SHIPPED / "reef23", tmp_path / "model")
    with np.load(model / "known.npz") as file:
        old = {name: file[name] for name in file if name != "outlier_weights"}
    np.savez(model / "known.npz", **old)
    card = json.loads((model / "card.json").read_text())
    card["checksums"]["known.npz"] = sha256(model / "known.npz")
    (model / "card.json").write_text(json.dumps(card | {"format_version": 2}))
    typical = old["prototypes"][:5] * old["scale"] + old["centre"]
    outputs = ClassifierOutputs(20 * np.eye(23)[old["owners"][:5]], typical, None)
    expected = (1 + 20 * old["logit_weight"] - old["floor"]) / old["spread"]
    assert Classifier(model).decisions(outputs).familiarity == pytest.approx([expected] * 5, abs=0.01)
