"""Running a model over a data set, without training it."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from rushlight._core import FrozenModel, Tensor, cat
from rushlight.data import DataLoader, ImageFiles, PadCollate, default_collate
from rushlight.data.collate import is_one_array
from rushlight.data.padding import PaddedBatch
from rushlight.distributed import World
from rushlight.training.batches import (
    Collate,
    as_dataset,
    as_loader,
    check_classes,
    check_collate,
    device_of,
    evaluating,
    fields_of,
    is_ragged,
    split_batch,
    unpacked,
)
from rushlight.training.steps import ScoreLayout
from rushlight.training.tally import Tally
from rushlight.training.task import Loss, Task, default_loss, has_one_score
from rushlight.training.verdict import Verdict

Model = Callable[..., Any]

BATCH_SIZE = 128
# So many scores of a classifier do not all lie between 0 and 1 by chance.
_ENOUGH_TO_SUSPECT = 16
_BATCH_NOT_FIRST = (
    "predict: an output must have the batch as its first dimension, but the first batch gave "
    "shape {}"
)
NO_PREPARATION = (
    "the model does not say how to prepare pictures for it; save it with an example of "
    "(N, C, H, W) and a preparation, as in model.save(path, example, "
    "preparation=rl.Preparation(mean, std)), and load it with load_model"
)


def evaluate(
    model: Model,
    data: Any,
    *,
    loss: Loss | None = None,
    batch_size: int = BATCH_SIZE,
    collate_fn: Collate | None = None,
    class_dim: int | None = None,
) -> dict[str, float]:
    """The mean "loss" over the "samples" and, if the targets are labels, the "accuracy".

    `data`, `collate_fn` and `class_dim` are as for `fit`, and `loss` is by default the one that the
    model was trained with. The model may be frozen.
    """
    check_collate(collate_fn, data)
    loader = as_loader(data, batch_size, collate_fn=collate_fn)
    check_classes(getattr(model, "classes", None), loader)
    layout = ScoreLayout(model, loader, class_dim)
    tally = measure(model, loader, loss or Task.of(model) or default_loss, layout, World())
    samples = len(loader.dataset) if collate_fn else round(tally.sums()["samples"])
    return tally.means() | {"samples": samples}


def measure(
    model: Model, batches: Iterable[Any], loss: Loss, layout: ScoreLayout, world: World
) -> Tally:
    """Over the batches of all processes. None stands for an empty one."""
    tally, place = Tally(), device_of(model)
    with evaluating(model):
        for batch in (split_batch(one, place) for one in batches if one is not None):
            tally.add(Verdict(loss, model(*batch.inputs), batch, layout).score())
    return tally.over(world)


def predict(
    model: Model, data: Any, *, batch_size: int = BATCH_SIZE, collate_fn: Collate | None = None
) -> Any:
    """The model's output for every sample, in order, on the model's device.

    `data` is a tensor, an array or a list of rows; a tuple of inputs; a data set or loader, whose
    targets are ignored; or a list of picture files, for a frozen model that knows its preparation.
    If the model returns a tuple or a dict of tensors, so does this. With a `collate_fn`, `data` may
    be a list of sequences. Outputs of unequal lengths are padded with zeros to the longest.
    """
    check_collate(collate_fn, data)
    if isinstance(data, list) and data and isinstance(data[0], str | os.PathLike):
        data = ImageFiles(data, cache_bytes=0, **picture_options(model))
    elif isinstance(data, list) and collate_fn is None and _is_table(data):
        data = np.asarray(data)
    elif isinstance(data, tuple) and isinstance(collate_fn, PadCollate):
        data = [(*inputs, 0) for inputs in as_dataset(data, collate_fn)]  # it expects a target
    loader = as_loader(data, batch_size, collate_fn=collate_fn)
    has_only_inputs = isinstance(data, tuple) or (
        collate_fn is not None and is_one_array(loader.dataset[0])
    )
    place = device_of(model)

    def output_of(batch: Any) -> Any:
        fields = fields_of(batch, place)
        has_target = (
            batch.has_target
            if isinstance(batch, PaddedBatch)
            else len(fields) > 1 and not has_only_inputs
        )
        return model(*fields[: -1 if has_target else None])

    with evaluating(model):
        outputs = list(map(output_of, loader))
        if len(outputs) > 1 and isinstance(loader, DataLoader):
            _check_batch_comes_first(outputs[0], loader, output_of)
    return _joined(outputs, len(loader.dataset) if collate_fn else None)


def _check_batch_comes_first(first: Any, loader: DataLoader, output_of: Model) -> None:
    """A recurrent state is (layers, batch, units). Only a batch of another size can tell."""
    size, shapes = loader.batch_size, _shapes_in(first)
    if not any(len(shape) == 3 and shape[1] == size for shape in shapes):
        return
    collate = loader.collate_fn or default_collate
    try:
        others = _shapes_in(output_of(collate([loader.dataset[0]] * (size + 1))))
    except RuntimeError, ValueError:  # the model takes only the one size
        return
    for shape, other in zip(shapes, others, strict=False):
        is_second = len(shape) == len(other) == 3 and (shape[1], other[1]) == (size, size + 1)
        if is_second and (shape[0], other[0]) != (size, size + 1):
            raise ValueError(_BATCH_NOT_FIRST.format(list(shape)))


def _shapes_in(output: Any) -> list[Sequence[int]]:
    if isinstance(output := unpacked(output), Mapping):
        output = list(output.values())
    if isinstance(output, list | tuple):
        return [shape for part in output for shape in _shapes_in(part)]
    return [output.shape] if isinstance(output, Tensor) else []


def _is_table(rows: list[Any]) -> bool:
    """Whether these are rows of numbers, and not samples of (input, target)."""
    if not rows or not isinstance(rows[0], list | tuple) or is_ragged(rows):
        return False
    return is_one_array(rows[0]) or all(map(np.isscalar, rows[0]))


def _joined(batches: Sequence[Any], samples: int | None) -> Any:
    """The outputs of all batches, in the form that each has."""
    batches = [unpacked(batch) for batch in batches]
    first = batches[0]
    if isinstance(first, Mapping):
        return {key: _joined([batch[key] for batch in batches], samples) for key in first}
    if isinstance(first, list | tuple):
        parts = [_joined(part, samples) for part in zip(*batches, strict=True)]
        return type(first)(*parts) if hasattr(first, "_fields") else type(first)(parts)
    if first is None:
        return None
    if isinstance(first, Tensor) and batches[-1].ndim == first.ndim - 1:
        batches = [*batches[:-1], batches[-1][None]]  # the model squeezed a last batch of one
    if samples not in (None, sum(map(len, batches))) and _may_be_time_first(batches):
        raise ValueError(_BATCH_NOT_FIRST.format(list(first.shape)))
    is_even = len({batch.shape[1:] for batch in batches}) == 1
    return cat(batches) if is_even else _padded_to_longest(batches)


def _may_be_time_first(batches: Sequence[Tensor]) -> bool:
    """Rows of one width may be those of all steps, which a model is free to give."""
    return batches[0].ndim > 2 or len({batch.shape[1:] for batch in batches}) > 1


def _padded_to_longest(batches: Sequence[Tensor]) -> Tensor:
    shapes = [list(batch.shape) for batch in batches]
    if len(set(map(len, shapes))) > 1:
        raise ValueError(
            f"predict: batches gave outputs of shapes {min(shapes, key=len)} and "
            f"{max(shapes, key=len)}, which cannot be joined"
        )
    longest = np.max(shapes, 0)[1:].tolist()
    whole, start = batches[0].new_zeros((sum(map(len, batches)), *longest)), 0
    for batch in batches:
        whole[(slice(start, start + len(batch)), *map(slice, batch.shape[1:]))] = batch
        start += len(batch)
    return whole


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
