"""Train a classifier of species or behaviour, as a linear probe or by fine-tuning."""

from collections.abc import Iterable

from shoalwatch.training.classification.fine_tuning import FineTuningRun
from shoalwatch.training.classification.linear_probe import LinearProbeRun
from shoalwatch.training.classification.run import ClassifierRun
from shoalwatch.training.job import TrainingJob
from shoalwatch.training.methods import method_for


def classifier_run(job: TrainingJob, data_name: str, data_identity: Iterable[object]) -> ClassifierRun:
    """The kind of run that the job's method needs."""
    return (LinearProbeRun if method_for(job).backbone else FineTuningRun)(job, data_name, data_identity)
