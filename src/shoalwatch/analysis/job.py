"""One run: find the footage, count what the folder does not hold yet, and publish."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from shoalwatch.analysis.config import AnalysisConfig
from shoalwatch.analysis.discovery import Discovery, discover
from shoalwatch.analysis.incremental import Work, prepare_record
from shoalwatch.analysis.input_files import absolute
from shoalwatch.analysis.models import load_models, run_settings
from shoalwatch.analysis.recount import count_moved_windows
from shoalwatch.analysis.runner import Runner
from shoalwatch.analysis.steps import AnalysisSteps
from shoalwatch.core.analysis import Deployment
from shoalwatch.core.errors import InputError
from shoalwatch.core.listener import Listener
from shoalwatch.core.version import code_checksum
from shoalwatch.executors.executor import make_executor
from shoalwatch.report.annotated import remove_pictures
from shoalwatch.report.publishing import Results
from shoalwatch.report.rendering import render_deployments
from shoalwatch.results.checkpoints import Unfinished
from shoalwatch.results.record import Record
from shoalwatch.results.uncounted import update_skipped
from shoalwatch.results.window import windows_to_recount

LIBRARIES = "av", "cv2", "numpy", "onnxruntime", "scipy"
"""Those on which a checkpoint's numbers depend."""


@dataclass(frozen=True, kw_only=True)
class AnalysisJob:
    inputs: list[Path]
    discovery: Discovery
    steps: AnalysisSteps

    @classmethod
    def prepare(cls, inputs: list[Path], config: AnalysisConfig, listener: Listener) -> Self:
        """Whatever is wrong with the options, the sheet or a model is raised here, before any writing."""
        executor, discovery = make_executor(config.workers, config.cluster), discover(inputs, config)
        if discovery.date_question and (config.line or config.timezone):
            raise InputError(discovery.date_question)
        for line in discovery.describe():
            listener.say(line)
        models = load_models(config)
        listener.say(f"{len(discovery.deployments)} deployment(s). Detector: {models.detector.description}.")
        steps = AnalysisSteps(config=config, models=models, executor=executor, listener=listener)
        return cls(inputs=inputs, discovery=discovery, steps=steps)

    def run(self, record: Record, folder: Path) -> Results:
        steps, work = self.steps, self._begin(record)
        unread = self.discovery.unread | work.blocked
        # Another card may have been mounted at the same place, and what was passed over on it stays listed.
        rescanned = [*map(absolute, self.inputs)] if work.seen_before else []
        update_skipped(record, unread | self.discovery.copies | work.second_camera, rescanned)
        remove_pictures(folder, work.outdated)
        steps.count(record, [each.deployment for each in work.to_analyse])
        try:
            count_moved_windows(
                steps, record, folder, [*filter(work.names.count, windows_to_recount(record))]
            )
        except InputError as error:
            steps.listener.say(f"A window that was moved cannot be counted now: {error}.")
        results = steps.finish(record, folder)
        if steps.config.render:
            render_deployments(record, work.names, folder, steps.listener)
        incomplete = set(results.incomplete)
        names = [name for name in work.names if name in incomplete]
        return replace(results, incomplete=names + [each.deployment or each.file for each in unread.values()])

    def _begin(self, record: Record) -> Work:
        """In one transaction, so that a deployment is never dropped without its successor being noted."""
        config, models = self.steps.config, self.steps.models
        with record.transaction():
            work = prepare_record(
                record, self.discovery, run_settings(config, models), config, self.steps.listener
            )
            if work.to_analyse:
                signature = Runner(config, models).signature + code_checksum(*LIBRARIES)
                begun = (
                    Unfinished(each.deployment, _checksum(signature, each.deployment), each.excluded)
                    for each in work.to_analyse
                )
                replaced = (old.name for each in work.to_analyse for old in each.replaces)
                record.checkpoints.begin(begun, replaced)
        return work


def _checksum(signature: str, deployment: Deployment) -> str:
    files = [(part.name, part.fingerprint, part.frame_interval_s) for part in deployment.parts]
    return hashlib.sha256(ascii([signature, files, *deployment.requested]).encode()).hexdigest()
