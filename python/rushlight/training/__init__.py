"""The training loop, and running a model over a data set."""

from rushlight.training.history import History
from rushlight.training.inference import evaluate, predict, probabilities
from rushlight.training.loop import Callback, Training, fit

__all__ = ["Callback", "History", "Training", "evaluate", "fit", "predict", "probabilities"]
