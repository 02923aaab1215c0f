"""Train a teacher and its student together, so that one pass of the teacher serves both."""

from torch import Tensor

from shoalwatch.training.methods.dense import DenseDetector
from shoalwatch.training.methods.dense_losses import detection_loss
from shoalwatch.training.methods.detector import Batch, DenseOutputs
from shoalwatch.training.trainer import TrainableModule


class OnlineDistillation(TrainableModule):
    def __init__(self, teacher: DenseDetector, student: DenseDetector) -> None:
        super().__init__()
        self.teacher, self.student = teacher, student

    def loss(self, batch: Batch) -> Tensor:
        teacher, student = self.teacher.outputs(batch.views), self.student.outputs(batch.views)
        with_targets = batch._replace(teacher=DenseOutputs(*(part.detach() for part in teacher)))
        return detection_loss(teacher, batch) + detection_loss(student, with_targets)

    def lr_multiplier(self, name: str) -> float:
        network, _, parameter = name.partition(".")
        return getattr(self, network).lr_multiplier(parameter)
