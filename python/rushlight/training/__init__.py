"""The training loop, and running a model over a data set."""

from rushlight.training.fitting import fit
from rushlight.training.history import History
from rushlight.training.inference import evaluate, predict, probabilities
from rushlight.training.loop import Callback, Training
from rushlight.training.task import Task

__all__ = [
    "Callback",
    "History",
    "Task",
    "Training",
    "evaluate",
    "fit",
    "predict",
    "probabilities",
]
