"""What earlier releases saved opens whole."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from support import ROOT, squares_clip, table

import shoalwatch
from shoalwatch.models.card import SHIPPED
from shoalwatch.models.loading import load_detector

SAVED = ROOT / "tests" / "saved"


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_record_keeps_its_results_and_takes_more(finder, card, out, version):
    out.mkdir()
    with closing(sqlite3.connect(out / "shoalwatch.sqlite")) as database:
        database.executescript((SAVED / f"record-{version}.sql").read_text())
    results = shoalwatch.analyse(squares_clip(card / "new.mp4", [3]), out, rate=2)
    assert (results.summary[-1].deployment, results.summary[-1].max_n, results.problems) == ("new", 3, [])
    for saved in SAVED.glob(f"*-{version}.csv"):
        old, new = table(saved), table(out / saved.name.replace(f"-{version}", ""))
        assert [{key: row[key] for key in old[0]} for row in new[: len(old)]] == old
    assert list(out.glob("maxn/drop*"))


def test_a_model_of_format_1_loads_and_keeps_its_checksum(tmp_path):
    model = shutil.copytree(SHIPPED / "fast", tmp_path / "model")
    card = json.loads((model / "card.json").read_text())
    old = {key: value for key, value in card.items() if key not in ("settings", "curves")}
    (model / "card.json").write_text(json.dumps(old | {"format_version": 1}))
    assert load_detector(model).checksum == load_detector("fast").checksum
