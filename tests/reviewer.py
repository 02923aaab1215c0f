"""Review a results folder as a page would: by track number and frame, with every action checked and saved."""

import numpy as np

from shoalwatch.core import actions
from shoalwatch.core.listener import SILENT
from shoalwatch.report.publishing import publish
from shoalwatch.results.checks import check_action
from shoalwatch.results.loading import open_corrections
from shoalwatch.results.record import open_record


class Reviewer:
    def __init__(self, folder, name="drop"):
        self.folder, self.name = folder, name

    def state(self):
        with open_record(self.folder) as record:
            return open_corrections(record, self.name)

    def do(self, *steps):
        for action in steps:
            with open_record(self.folder) as record:
                check_action(open_corrections(record, self.name), action)
                record.reviews.add({self.name: [action]})

    def fish(self, *tracks, sample=None):
        """An anchor for each track: its box in that frame, or its first."""
        state = self.state()
        rows = (state.rows_of([track]) for track in tracks)
        return state.anchors(
            np.array([own[0] if sample is None else own[state["sample"][own] == sample][0] for own in rows])
        )

    def tracks(self, kind, *tracks, sample=None, **more):
        self.do(kind(fish=self.fish(*tracks, sample=sample), **more))

    def name_as(self, taxon, *tracks):
        self.tracks(actions.Rename, *tracks, taxon=taxon)

    def frame(self, sample, *drawn, keep=slice(None), confirmed=False, taxon=""):
        """Only the names that are confirmed are sent. `drawn` holds pairs of a box and a name."""
        state = self.state()
        rows = state.rows_at(sample)
        rows = rows[state.counted(rows)][keep]
        shown = [state.taxa[label] for label in state.labels(rows)]
        self.do(
            actions.SetFrame(
                time_s=float(state.times[sample]),
                boxes=[*state["box"][rows].tolist(), *(box for box, _ in drawn)],
                taxa=[*(name * (confirmed or name == taxon) for name in shown), *(name for _, name in drawn)],
                confirmed=confirmed,
                confirmed_taxon=taxon,
                hidden=state.hidden_boxes(sample),
            )
        )

    def confirm(self, sample, *drawn, **options):
        self.frame(sample, *drawn, confirmed=True, **options)

    def publish(self):
        with open_record(self.folder) as record:
            return publish(record, self.folder, SILENT)

    def peaks(self):
        """From the tables, which the page's own figures must match."""
        rows = [row for row in self.publish().summary if row.deployment == self.name]
        found = [(row.taxon, row.max_n, row.confirmed) for row in rows]
        shown = {(peak.taxon, peak.max_n, peak.confirmed) for peak in self.state().peaks()}
        assert shown == {each for each in found if each[1]}
        return found
