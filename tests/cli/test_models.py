"""`rushlight eval` and `predict`, on models of every origin and task."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import rushlight as rl
from rushlight import nn
from rushlight.data import ImageFolder, open_dataset
from rushlight.training import Task
from tests.data.picture_files import stripes, write_tree
from tests.helpers import correct_in, output_of

EXAMPLE = rl.zeros(1, 3, 12, 16)


@pytest.fixture
def pictures(tmp_path):
    return write_tree(tmp_path / "pictures", *stripes(["cat", "dog"], 20))


def linear(outputs, *more):
    return nn.Sequential(nn.Flatten(), nn.Linear(EXAMPLE.numel(), outputs), *more)


def summary(rushlight, *arguments):
    return json.loads(rushlight("eval", *arguments, "--json"))


def test_a_model_knows_its_data_away_from_its_run(pictures, rushlight):
    rushlight("train", pictures, "--epochs", 2)
    tested = summary(rushlight, "runs/1")
    assert (tested["part"], tested["images"]) == ("test", 8)
    shutil.move("runs/1/model.safetensors", "moved")
    assert summary(rushlight, "moved") == tested
    assert summary(rushlight, "moved", pictures.rename("elsewhere")) == tested
    assert f"{pictures}: no such folder" in rushlight("eval", "moved", status=1)

    Path("elsewhere/cat/0.png").unlink()
    assert summary(rushlight, "moved", "elsewhere")["includes_training_images"]
    assert "were in the training" in rushlight("eval", "moved", "elsewhere")
    write_tree(Path("new"), *stripes(["cat", "dog"], 20, seed=1))
    assert not summary(rushlight, "moved", "new")["includes_training_images"]
    for split in "train", "test":
        shutil.copytree("elsewhere", f"splits/{split}")
    assert summary(rushlight, "moved", "splits")["includes_training_images"]


def test_so_does_one_that_fit_trained(pictures, rushlight):
    for data, part in (open_dataset(pictures), "test"), (ImageFolder(pictures), "all"):
        rl.fit(model := linear(2), data, validation=0.2, epochs=1, progress=False)
        model.save("model", EXAMPLE)
        measured = summary(rushlight, "model", pictures)
        assert (measured["part"], measured["includes_training_images"]) == (part, part == "all")
        assert "name the DATA" in rushlight("eval", "model", status=1)


def test_a_model_of_other_digits_is_not_tested_on_the_sample(rushlight):
    images, labels = stripes(range(10), 3, shape=(1, 28, 28))
    model = nn.Sequential(nn.Flatten(), nn.Linear(784, 10))
    model.save("unknown", rl.zeros(1, 1, 28, 28), preparation=rl.Preparation())
    assert "built-in sample" in rushlight("eval", "unknown")
    images[:, 0, 0, 0] = range(30)
    rl.fit(model, rl.data.LabelledImages(images // 2, labels), epochs=1, progress=False)
    model.save("known", rl.zeros(1, 1, 28, 28))
    assert "name the DATA" in rushlight("eval", "known", status=1)


def test_eval_refuses_what_it_would_measure_wrongly(rushlight):
    images, labels = stripes([0, 1], 20)
    np.savez("own.npz", x=images, y=labels)
    np.savez("scaled.npz", x=images * 0.999, y=labels)
    np.savez("named.npz", x=images, y=["zero", "one"] * 20)
    rushlight("train", "own.npz", "--epochs", 1)
    assert "another scale" in rushlight("eval", "runs/1", "scaled.npz", status=1)
    assert "class 'zero'" in rushlight("eval", "runs/1", "named.npz", status=1)
    np.savez("own.npz", x=images[1:], y=labels[1:])
    assert "has changed since the training" in rushlight("eval", "runs/1", status=1)
    shutil.copy("own.npz", "other.npz")
    assert "Accuracy on all images" in rushlight(
        "eval", "runs/1", "other.npz", "--report", "a.html"
    )


def test_a_model_needs_a_preparation_for_what_a_transform_did(pictures, rushlight):
    data = ImageFolder(pictures, lambda image: (image - 0.5) / 0.1)
    rl.fit(model := linear(2), data, epochs=20, progress=False)
    model.save("bare", EXAMPLE)
    linear(2).save("of a loop", EXAMPLE, classes=data.classes)
    images, labels = stripes(data.classes, 5)
    np.savez("floats.npz", x=images / 255, y=labels)
    for arguments in [
        ("eval", "bare", pictures),
        ("eval", "bare", "floats.npz"),
        ("eval", "of a loop", pictures),
        ("predict", "bare", pictures),
    ]:
        assert "preparation=rl.Preparation(mean, std)" in rushlight(*arguments, status=1)
    model.save("prepared", EXAMPLE, preparation=rl.Preparation(0.5, 0.1))
    assert (
        summary(rushlight, "prepared", pictures)["accuracy"] == rl.evaluate(model, data)["accuracy"]
    )


@pytest.mark.parametrize("knows_task", [True, False])
@pytest.mark.parametrize(
    ("layers", "loss"),
    [([], nn.BCEWithLogitsLoss()), ([nn.Sigmoid(), nn.Flatten(0)], nn.BCELoss())],
)
def test_one_score_names_two_classes(layers, loss, knows_task, pictures, rushlight):
    model, data = linear(1, *layers), open_dataset(pictures)
    rl.fit(model, data, loss=loss, progress=False)
    if not knows_task:
        del model.task
    model.save("model", EXAMPLE)
    assert correct_in(rushlight("eval", "model", pictures, "--report", "report.html")) == 8
    lines = [line.split("\t") for line in rushlight("predict", "model", pictures).splitlines()]
    assert [name for _, name, _ in lines] == ["cat"] * 20 + ["dog"] * 20
    for path, _, confidence in lines:
        score = model[:2](rl.data.read_image(path)[None])
        assert float(confidence[:-1]) == pytest.approx(100 * score.abs().sigmoid().item(), abs=0.01)


def test_predict_gives_all_likely_labels_and_no_class_for_other_outputs(pictures, rushlight):
    def predicted(task, biases, *options, status=0):
        model = linear(len(biases)).requires_grad_(False)
        model[1].weight.zero_()
        model[1].bias.copy_(rl.tensor(biases))
        model.task = task
        model.save("model", EXAMPLE, preparation=rl.Preparation())
        return rushlight("predict", "model", pictures / "cat/0.png", *options, status=status)

    several = Task("multilabel")
    assert predicted(several, [1.0, -1, 2]).split()[1:] == ["2", "88.08%", "0", "73.11%"]
    assert predicted(several, [-1.0, -2], "--top", 2).split()[1:] == ["0", "26.89%", "1", "11.92%"]
    assert "real targets" in predicted(Task("regression"), [3.0], status=1)
    assert "are NaN" in predicted(Task("classes"), [np.nan, 0], status=1)


@pytest.mark.unsanitized
def test_the_memory_of_predict_does_not_grow_with_the_files(tmp_path):
    write_tree(tmp_path, np.zeros((1, 2, 2), np.uint8), ["a"])
    model = nn.Sequential(nn.Flatten(), nn.Linear(4, 20_000))
    model.save(tmp_path / "model", rl.zeros(1, 1, 2, 2), preparation=rl.Preparation())

    def peak_megabytes(files):
        output = output_of(f"""
            import re
            from pathlib import Path
            from rushlight.cli import main
            main(["predict", "{tmp_path}/model", *["{tmp_path}/a/0.png"] * {files}])
            print(re.search(r"VmHWM:\\s*(\\d+) kB", Path("/proc/self/status").read_text())[1])
        """).splitlines()
        assert len(output) == files + 1
        return int(output[-1]) / 1024

    assert peak_megabytes(3000) < peak_megabytes(300) + 50  # the scores of 2,700 would take 216
