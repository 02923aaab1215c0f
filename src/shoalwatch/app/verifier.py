"""An edit can move a MaxN to a frame that only the fast detector saw. The asked-for one then checks it."""

from collections.abc import Callable
from pathlib import Path

from shoalwatch.analysis.verification import load_run_detector, verify_peaks
from shoalwatch.app.campaign import CampaignCounts
from shoalwatch.app.session import ReviewSession
from shoalwatch.core.errors import InputError
from shoalwatch.models.detector import Detector

QUIET_S = 1.5


class Verifier:
    def __init__(
        self,
        session: ReviewSession,
        counts: CampaignCounts,
        backbone: Path | None,
        paused: Callable[[], bool],
    ) -> None:
        self._session, self._counts, self._backbone, self._paused = session, counts, backbone, paused
        self._detector: Detector | None = None
        self._worker = session.start_worker("Checking the MaxN frames", self._verify, QUIET_S)
        counts.on_unverified = self._worker.wake

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def _verify(self) -> None:
        """Footage that is not at hand does not hold up the rest. Its MaxNs stay marked in the tables."""
        record, missing = self._session.record, []
        for name, counts in self._counts.by_deployment().items():
            if not counts.unverified or self._paused():  # a run verifies its own
                continue
            if not self._detector or self._detector.checksum != record.settings.detector_checksum:
                self._detector = load_run_detector(record, self._backbone)
            try:
                if verify_peaks(record, name, self._detector):
                    self._session.notify([name])
            except InputError as error:
                missing.append(error)
            self._worker.give_way()
        if missing:
            raise InputError(f"{missing[0]}. Until it is back, {len(missing)} deployment(s) stay marked.")
