"""Naming on a made-up record of 200 deployments, 200,000 tracks and 87 taxa: times and memory.

The record is made by another process. Give a folder to keep it in, and a second run goes on from there.
"""

import multiprocessing
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from common import print_header, print_row

from shoalwatch.app.naming_session import NamingSession
from shoalwatch.app.session import ReviewSession
from shoalwatch.core.analysis import SAMPLE, Analysis, Deployment, Part, RunSettings, TrackedDetections
from shoalwatch.core.detections import Detections, boxes_from_centres
from shoalwatch.models.embedder import WIDTH, embedder_checksum
from shoalwatch.naming.store import CampaignStore
from shoalwatch.results.embeddings import Embeddings, save_embeddings
from shoalwatch.results.record import open_record

DEPLOYMENTS, TRACKS, TAXA, BOXES, SAMPLES = 200, 1000, 87, 8, 3000
NAMED_BEFORE, DECISIONS = 5000, 10


def taxa_of(number):
    """Each track's, in a deployment of 14 taxa. A few are far commoner than the rest."""
    rng, shares = np.random.default_rng(number), 1 / np.arange(1, TAXA + 1)
    present = rng.choice(TAXA, 14, replace=False, p=shares / shares.sum())
    return rng.choice(present, TRACKS, p=shares[present] / shares[present].sum())


def make_record(folder, footage=lambda name: Part(Path(name), name, name), thumbnail=b""):
    rng = np.random.default_rng(0)
    appearances = rng.normal(0, 5, (TAXA, WIDTH))
    times_s = np.arange(SAMPLES) * 18_000 * (1 / 90_000)  # exactly as a video of 5 frames a second has them
    samples = np.array([(0, 6 * n, t, t, 1920, 1080, True, False) for n, t in enumerate(times_s)], SAMPLE)
    with open_record(folder) as record:
        record.restart(RunSettings("made up", "", ["fish"], 5, 0.4, "", ""))
        for number in range(DEPLOYMENTS):
            frames = (rng.integers(SAMPLES - BOXES, size=(TRACKS, 1)) + np.arange(BOXES)).ravel()
            tracks, name = np.arange(1, TRACKS + 1), f"drop {number}"
            boxes = boxes_from_centres(rng.uniform(100, 980, (TRACKS, 2)), rng.uniform(30, 120, (TRACKS, 2)))
            found = Detections(boxes.round(2).repeat(BOXES, 0), np.full(len(frames), 0.8), frames * 0)
            tracked = TrackedDetections(found, frames, tracks.repeat(BOXES), frames >= 0)
            analysis = Analysis(
                deployment=Deployment(name, [footage(name)]),
                status="complete",
                analysed_s=SAMPLES / 5,
                taxa=["fish"],
                samples=samples,
                tracked=tracked[np.argsort(frames, kind="stable")],
                problems=[],
                thumbnails=dict.fromkeys(tracks.tolist(), thumbnail),
            )
            record.save(analysis)
            vectors = appearances[taxa_of(number)] + rng.normal(0, 7, (TRACKS, WIDTH))
            save_embeddings(record, name, embedder_checksum(), Embeddings(tracks, vectors.astype(np.int8)))
        name_some(record, rng)


def name_some(record, rng):
    """As an afternoon's work would have left it."""
    store = CampaignStore(record)
    store.refresh()
    rows, taxa = rng.permutation(DEPLOYMENTS * TRACKS), np.concatenate([*map(taxa_of, range(DEPLOYMENTS))])
    rows = np.sort(rows[:NAMED_BEFORE])
    for taxon in np.unique(taxa[rows]):
        record.reviews.add(store.actions(rows[taxa[rows] == taxon], f"taxon {taxon}"))
    store.refresh(record.statuses())
    store.save_summaries()


@contextmanager
def timed(times, clock=time.process_time):
    """Appends the milliseconds on the wall and of the processor. The second hold on a busy machine too."""
    started = np.array([time.perf_counter(), clock()])
    yield
    times.append(1000 * ([time.perf_counter(), clock()] - started))


def decision_on(cards):
    truth = {card["id"]: taxa_of(int(card["deployment"].split()[1]))[card["track"] - 1] for card in cards}
    taxon = Counter(truth.values()).most_common(1)[0][0]
    odd = [key for key in truth if truth[key] != taxon]
    return [key for key in truth if key not in odd], odd, f"taxon {taxon}"


def measure(folder):
    times = defaultdict(list)
    with open_record(folder) as record:
        with timed(times["Open"]):
            session = ReviewSession(record, folder)
            naming = NamingSession(session)
            while not naming.next_group()["group"]:
                time.sleep(0.02)
        naming.wait()
        for _ in range(DECISIONS):
            decision = decision_on(naming.next_group()["group"]["cards"])
            with timed(times["Until every suggestion is saved"]):
                with timed(times["Answer a decision with the next group"], time.thread_time):
                    naming.answer(*decision)
                naming.wait()
        for _ in range(3):
            with timed(times["Undo"], time.thread_time):
                session.undo()
            naming.wait()
        session.close()
        status = Path("/proc/self/status").read_text().splitlines()
        store = CampaignStore(record)
        store.refresh()
    for _ in range(5):
        with timed(times["Refit, for every track"]):
            store.campaign.refit()
    print_header("Step", "Median, ms", "Longest", "Processor's median", "Longest")
    for title, each in times.items():
        print_row(title, *(round(of(column)) for column in np.transpose(each) for of in (np.median, max)))
    print("Peak memory:", next(int(line.split()[1]) for line in status if "VmHWM" in line) // 1000, "MB")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch) / "record"
        if not folder.exists():
            maker = multiprocessing.get_context("spawn").Process(target=make_record, args=[folder])
            maker.start()
            maker.join()
        measure(folder)


if __name__ == "__main__":
    main()
