from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from support import squares_clip, table

import shoalwatch
from shoalwatch import InputError
from shoalwatch.core.detections import ragged
from shoalwatch.formats.length_weight import fit_relation, read_relations
from shoalwatch.measures.biomass import mean_weight, weight


@pytest.mark.parametrize(
    "text",
    [
        "species,a,b\nGadus morhua,0.01,3\n",
        "From FishBase\n\nGenus;Species;A;B\nGadus;morhua;0,010;3,000\n",
        "taxon,a,b,units\nGadus morhua,1e-5,3,mm-g\n",
        "taxon,a,b,length unit,weight unit\nGadus morhua,1e-8,3,MM,kg\n",
        "species,Length (mm),Weight (kg)\n"
        + "".join(f"Gadus morhua,{mm},{mm**3 / 1e8}\n" for mm in range(100, 600, 100)),
    ],
)
def test_a_fish_of_30_cm_weighs_270_g_in_any_units(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    (relation,) = read_relations(tmp_path / "a.csv")
    assert relation.taxon == "Gadus morhua"
    assert [relation.a, relation.b, weight(relation, 30)[0]] == pytest.approx([0.01, 3, 270])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("species,a,b\ncod,0.00001,3\n", "line 2: a fish of 10 cm would weigh 0.01 g"),
        ("species,a,b\ncod,3,0.01\n", "b is 0.01"),
        ("species,a,b\ncod,0.01,3\nCod,0.02,3\n", "line 3: Cod already has"),
        ("species,length,weight\ncod,30,270\n", "length_mm or length_cm"),
        ("species,length_cm,weight_g\ncod,30,270\n", "5 or more fish"),
        ("species,length_cm,weight_g\ncod,55,1.650\n", "line 2: no fish of 55 cm weighs 1.65 g"),
    ],
)
def test_doubtful_units_are_refused(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_relations(tmp_path / "a.csv")


def test_a_fit_is_scipys_and_its_interval_holds_95_fish_in_100():
    rng, covered = np.random.default_rng(0), []
    for _ in range(2000):
        lengths = rng.uniform(10, 60, 9)
        weights = 0.012 * lengths**2.9 * np.exp(rng.normal(0, 0.2, 9))
        relation = fit_relation("cod", lengths[1:], weights[1:])
        _, low, high = weight(relation, lengths[0])
        covered.append(low < weights[0] < high)
    theirs = stats.linregress(np.log(lengths[1:]), np.log(weights[1:]))
    assert [np.log(relation.a), relation.b] == pytest.approx([theirs.intercept, theirs.slope])
    assert np.mean(covered) == pytest.approx(0.95, abs=0.015)
    assert mean_weight(relation, np.array([10, 50]))[0] == pytest.approx(
        (weight(relation, 10)[0] + weight(relation, 50)[0]) / 2
    )


def test_masks_give_lengths_and_weights_only_with_a_scale(finder, card, out, tmp_path, monkeypatch):
    detect = finder.detect

    def with_masks(*arguments):
        found = detect(*arguments)
        return replace(
            found,
            outlines=ragged(box[:2] + np.array([[0, 6], [8, 2], [15, 6], [8, 10]]) for box in found.boxes),
        )

    monkeypatch.setattr(finder, "detect", with_masks)
    (tmp_path / "a.csv").write_text("species,a,b\nFish,0.01,3\n")
    shoalwatch.analyse(squares_clip(card / "a.mp4", [4]), out, length_weight=tmp_path / "a.csv")
    assert not (out / "lengths.csv").exists()
    report = shoalwatch.analyse(card, out, pixels_per_cm=1).report.read_text()
    assert {
        (row["length_cm"], row["weight_g"], row["measured_by"]) for row in table(out / "lengths.csv")
    } == {("30.0", "270.0", "mask")}
    (total,) = table(out / "biomass.csv")
    assert (
        float(total["biomass_low_g"]) < float(total["biomass_g"]) == 4 * 270 < float(total["biomass_high_g"])
    )
    assert "only at the distance of its scale" in report
