"""Running a model over a data set, without training it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from rushlight._core import FrozenModel, Tensor, cat
from rushlight._graph.modes import evaluation_mode
from rushlight.autograd.grad_mode import no_grad
from rushlight.data import ImageFiles
from rushlight.distributed import World
from rushlight.training.batches import as_loader, check_classes, device_of, fields_of, split_batch
from rushlight.training.tally import Tally
from rushlight.training.task import Loss, Task, default_loss, has_one_score
from rushlight.training.verdict import Verdict

Model = Callable[..., Any]

BATCH_SIZE = 128
# So many scores of a classifier do not all lie between 0 and 1 by chance.
_ENOUGH_TO_SUSPECT = 16
NO_PREPARATION = (
    "the model does not say how to prepare pictures for it; save it with an example of "
    "(N, C, H, W) and a preparation, as in model.save(path, example, "
    "preparation=rl.Preparation(mean, std)), and load it with load_model"
)


@contextlib.contextmanager
def evaluating(model: Model) -> Iterator[None]:
    """No gradients and evaluation mode, after which each layer is as it was."""
    with evaluation_mode(model), no_grad():
        yield


def evaluate(
    model: Model, data: Any, *, loss: Loss | None = None, batch_size: int = BATCH_SIZE
) -> dict[str, float]:
    """The mean "loss" over the "samples" and, if the targets are labels, the "accuracy".

    `data` is as for `fit`, and `loss` is by default the one that the model was trained with. The
    model may be frozen.
    """
    loader = as_loader(data, batch_size)
    check_classes(getattr(model, "classes", None), loader)
    tally = measure(model, loader, loss or Task.of(model) or default_loss, World())
    return tally.means() | {"samples": round(tally.sums()["samples"])}


def measure(model: Model, batches: Iterable[Any], loss: Loss, world: World) -> Tally:
    """Over the batches of all processes. None stands for an empty one."""
    tally, place = Tally(), device_of(model)
    with evaluating(model):
        for inputs, target in (split_batch(one, place) for one in batches if one is not None):
            tally.add(Verdict(loss, model(*inputs), target).score())
    return tally.over(world)


def predict(model: Model, data: Any, *, batch_size: int = BATCH_SIZE) -> Any:
    """The model's output for every sample, in order, on the model's device.

    `data` is a tensor, an array or a list of rows; a tuple of inputs; a data set or loader, whose
    targets are ignored; or a list of picture files, for a frozen model that knows its preparation.
    If the model returns a tuple or a dict of tensors, so does this.
    """
    if isinstance(data, list) and data and isinstance(data[0], str | os.PathLike):
        data = ImageFiles(data, cache_bytes=0, **picture_options(model))
    elif isinstance(data, list) and _is_table(data):
        data = np.asarray(data)
    outputs, place = [], device_of(model)
    with evaluating(model):
        for batch in as_loader(data, batch_size):
            fields = fields_of(batch, place)
            has_target = len(fields) > 1 and not isinstance(data, tuple)
            outputs.append(model(*fields[: -1 if has_target else None]))
    return _joined(outputs)


def _is_table(rows: list[Any]) -> bool:
    """Whether these are rows of numbers, and not samples of (input, target)."""
    if not rows or not isinstance(rows[0], list | tuple):
        return False
    return all(map(np.isscalar, rows[0])) or (
        isinstance(rows[0], list) and all(isinstance(part, list) for part in rows[0])
    )


def _joined(batches: Sequence[Any]) -> Any:
    """The outputs of all batches, in the form that each has."""
    first = batches[0]
    if isinstance(first, Mapping):
        return {key: _joined([batch[key] for batch in batches]) for key in first}
    if isinstance(first, list | tuple):
        parts = [_joined(part) for part in zip(*batches, strict=True)]
        return type(first)(*parts) if hasattr(first, "_fields") else type(first)(parts)
    if first is None:
        return None
    if isinstance(first, Tensor) and batches[-1].ndim == first.ndim - 1:
        batches = [*batches[:-1], batches[-1][None]]  # the model squeezed a last batch of one
    return cat(list(batches))


def picture_options(model: Model) -> dict[str, Any]:
    """The `size`, `channels` and `preparation` that make pictures what the model learned from."""
    shape = model._example_shapes[0] if isinstance(model, FrozenModel) else ()
    if not isinstance(model, FrozenModel) or model.preparation is None or len(shape) != 4:
        raise ValueError(NO_PREPARATION)
    return {"size": shape[2:], "channels": shape[1], "preparation": model.preparation}


def probabilities(outputs: Tensor, model: Model | None = None) -> Tensor:
    """The softmax of each sample's scores, or the sigmoid of its one score.

    Given the `model`, its task decides: several labels get a sigmoid each, and probabilities that
    the model has made itself stay as they are.
    """
    scores = outputs.detach()
    if scores.ndim > 2 and sum(size > 1 for size in scores.shape[1:]) <= 1:  # as (N, C, 1, 1)
        scores = scores.flatten(1)
    return classifier_task(model, scores).probabilities(scores)


def classifier_task(model: Model | None, scores: Tensor) -> Task:
    """Of the model that gave these scores, even if it does not know its own."""
    task, is_single = Task.of(model), has_one_score(scores.shape)
    # Regression on one-hot rows is the classic way to train a classifier.
    if task is not None and task.suits(scores.shape) and (is_single or task.kind != "regression"):
        return task
    if task is None and isinstance(model, FrozenModel):
        if _ends_in_sigmoid(model):
            return Task("binary" if is_single else "multilabel", "binary_cross_entropy")
    elif is_single and _look_like_probabilities(scores):
        raise ValueError(
            "these scores all lie from 0 to 1, so they may be probabilities already; pass a model "
            "that has a task, such as Task('binary') or Task('binary', 'binary_cross_entropy')"
        )
    return Task("binary" if is_single else "multilabel" if scores.size(1) == 1 else "classes")


def _look_like_probabilities(scores: Tensor) -> bool:
    return len(scores) >= _ENOUGH_TO_SUSPECT and bool(((scores >= 0) & (scores <= 1)).all())


def _ends_in_sigmoid(model: FrozenModel) -> bool:
    nodes = model._nodes
    op, inputs, *_ = nodes[model._outputs[0]]
    while op in ("reshape", "select"):
        op, inputs, *_ = nodes[inputs[0]]
    return bool(op == "sigmoid")
