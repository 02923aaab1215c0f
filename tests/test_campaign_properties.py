"""Random sequences of analyse, rename, regroup, stop, exclude, edit, undo and export.

They are checked against a plain model of the truth. Clip n shows n + 2 squares for a second, so the count in
any frame tells which footage it is.
"""

import random
import shutil
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

import pytest
from reviewer import Reviewer
from support import Hook, square, squares_clip, table

import shoalwatch
from shoalwatch import UsageError
from shoalwatch.core.actions import Reject, Rename
from shoalwatch.core.files import fingerprint
from shoalwatch.results.record import open_record

pytestmark = pytest.mark.usefixtures("finder")
CLIPS, STEPS = 4, 14
SPECIES = "Gerres oyena", "Caranx ignobilis"


@dataclass
class Campaign:
    rng: random.Random
    root: object
    originals: list
    analysed: set = field(default_factory=set)
    edits: list = field(default_factory=list)
    """Each is a clip, a square and what was done to it; a confirmation has no square."""
    left_out: set = field(default_factory=set)

    @property
    def out(self):
        return self.root / "out"

    def analyse(self):
        """Some of the clips, on a new card, under names that other cards use too, and perhaps grouped."""
        card, rng = self.root / "card", self.rng
        shutil.rmtree(card, ignore_errors=True), card.mkdir()
        clips, rows = rng.sample(range(CLIPS), rng.randint(1, CLIPS)), []
        for name, clip in zip(rng.sample("abcd", CLIPS), clips, strict=False):
            shutil.copy(self.originals[clip], card / f"{name}.mp4")
            rows.append(f"S{rng.randrange(3)},{name}.mp4,2025-06-01,-19,147")
        sheet = self.root / "sheet.csv"
        sheet.write_text("\n".join(["deployment,file,date,latitude,longitude", *rows]))
        options = {"deployments": rng.choice([None, sheet]), "overwrite": rng.random() < 0.3}
        try:
            if self.analysed and rng.random() < 0.3:
                with suppress(KeyboardInterrupt):
                    shoalwatch.analyse(card, self.out, listener=Hook(rng.random()), **options)
                for file in list(card.iterdir()) * (not options["deployments"]):
                    file.rename(file.with_stem(f"{file.stem}x"))
            results = shoalwatch.analyse(card, self.out, **options)
        except UsageError as refusal:
            assert "--overwrite" in str(refusal)
            return
        now = set(self.places())
        assert now >= self.analysed and now <= self.analysed | set(clips)
        assert now >= set(clips) or results.incomplete  # what is not counted is named
        assert not any("analysed to the end" in problem.cause for problem in results.problems)
        for name, own in self.groups().items():  # it stays out, unless it was joined to footage that is in
            stays_out = bool(known := own & self.analysed) and known <= self.left_out
            assert (name in self.excluded()) == stays_out
            self.left_out = self.left_out | own if stays_out else self.left_out - own
        self.analysed = now

    def groups(self):
        groups = defaultdict(set)
        for clip, (name, _) in self.places().items():
            groups[name].add(clip)
        return groups

    def excluded(self):
        with open_record(self.out) as record:
            return record.excluded()

    def exclude(self):
        """Or bring it back."""
        name, own = self.rng.choice(sorted(self.groups().items()))
        if self.analysed - (self.left_out ^ own):
            (shoalwatch.include if own <= self.left_out else shoalwatch.exclude)(self.out, name)
            self.left_out ^= own

    def places(self):
        """Each clip's deployment and first sample. None may have two."""
        clips, places = [*map(fingerprint, self.originals)], []
        with open_record(self.out) as record:
            for name in *record.statuses(), *record.excluded():
                analysis = record.load(name)
                for part, file in enumerate(analysis.deployment.parts):
                    first = analysis.samples["part"].tolist().index(part)
                    places.append((clips.index(file.fingerprint), (name, first)))
        assert len(dict(places)) == len(places)
        return dict(places)

    def edit(self):
        clip = self.rng.choice(sorted(self.analysed))
        (name, sample), kind = self.places()[clip], self.rng.choice(["reject", "confirm", *SPECIES])
        reviewer, left = Reviewer(self.out, name), self.squares(clip)
        number = self.rng.choice(sorted(left)) if left else None
        if kind == "confirm" or number is None:
            reviewer.confirm(sample)
            self.edits.append((clip, None, "confirm"))
        else:
            fish = [[float(reviewer.state().times[sample]), *map(float, square(number))]]
            reviewer.do(Reject(fish=fish) if kind == "reject" else Rename(fish=fish, taxon=kind))
            self.edits.append((clip, number, kind))

    def undo(self):
        with open_record(self.out) as record:
            assert bool(record.reviews.undo()) == bool(self.edits)
        del self.edits[-1:]

    def squares(self, clip, edits=None):
        """The name of each square that still counts."""
        names = dict.fromkeys(range(clip + 2), "fish")
        for own, number, kind in self.edits if edits is None else edits:
            if own == clip and number is not None:
                names[number] = kind
        return {number: name for number, name in names.items() if name != "reject"}

    def was_confirmed(self, clip, taxon, count):
        before = (
            self.edits[:step] for step, edit in enumerate(self.edits) if edit == (clip, None, "confirm")
        )
        return any(Counter(self.squares(clip, edits).values())[taxon] == count for edits in before)

    def check(self):
        """Returns the true MaxN of each deployment and taxon."""
        places, truth = self.places(), Counter()
        assert set(places) == self.analysed
        for clip in self.analysed - self.left_out:
            name = places[clip][0]
            truth |= {(name, taxon): n for taxon, n in Counter(self.squares(clip).values()).items()}
        rows = [row for row in Reviewer(self.out).publish().summary if row.max_n]
        assert {(row.deployment, row.taxon): row.max_n for row in rows} == truth
        for row in (row for row in rows if row.confirmed):
            own = (clip for clip, (name, _) in places.items() if name == row.deployment)
            assert any(self.was_confirmed(clip, row.taxon, row.max_n) for clip in own)
        return truth

    def export(self):
        truth, folder = self.check(), self.root / "archive"
        sheet, names = self.root / "places.csv", {name for name, _ in self.places().values()}
        rows = (f"{name},2025-06-01,-19,147" for name in names)
        sheet.write_text("\n".join(["deployment,date,latitude,longitude", *rows]))
        shoalwatch.export(self.out, folder, format="darwin-core", deployments=sheet, overwrite=True)
        for row in table(folder / "occurrence.csv"):
            name = row["fieldNumber"]
            if row["occurrenceStatus"] == "absent":  # only where no fish, named or not, could be that taxon
                assert not truth[name, row["scientificName"]] and not truth[name, "fish"]
            if (
                row.get("identificationVerificationStatus") == "ValidatedByHuman"
                and row["individualCount"] != "0"
            ):
                assert row["scientificName"] in SPECIES


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    return [squares_clip(folder / f"{clip}.mp4", [clip + 2]) for clip in range(CLIPS)]


@pytest.mark.parametrize("seed", range(5))
def test_no_footage_is_doubled_or_lost_and_each_review_stays_with_its_own(tmp_path, originals, seed):
    campaign = Campaign(random.Random(seed), tmp_path, originals)
    campaign.analyse()
    steps = [campaign.analyse] * 4 + [campaign.edit] * 5 + [campaign.undo, campaign.export, campaign.exclude]
    for _ in range(STEPS):
        campaign.rng.choice(steps)()
        campaign.check()
