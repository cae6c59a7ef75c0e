import functools
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import rushlight as rl
from rushlight.cli import main, runs
from rushlight.data import DIGITS_SAMPLE, open_dataset
from rushlight.models import CLASSIFIERS, digits_cnn
from tests.data.idx_files import write_set
from tests.data.picture_files import save, stripes, write_tree
from tests.helpers import ROOT, correct_in, output_of

FASHION = Path("/usr/share/datasets/fashion-mnist")


@pytest.fixture(scope="module")
def digits_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    assert main(["train", "--out", str(folder)]) == 0
    return folder


@pytest.fixture
def tiny_set(tmp_path):
    images = np.random.default_rng(0).integers(256, size=(5, 9, 14), dtype=np.uint8)
    return write_set(tmp_path / "data", images, [0, 1, 2, 1, 0])


def test_the_default_run_learns_the_sample_and_saves_what_it_tested(digits_run, rushlight):
    assert {path.name for path in digits_run.iterdir()} == {*runs._FILES, ".lock"}
    assert len((digits_run / "metrics.jsonl").read_text().splitlines()) == 5
    output = rushlight("eval", digits_run)
    assert "built-in sample" in output
    assert correct_in(output) >= 0.94 * 2000

    model = digits_cnn()
    model.load_state_dict(load_file(digits_run / "model.safetensors"))
    assert sum(parameter.numel() for parameter in model.parameters()) == 103_042
    assert (
        rl.evaluate(model, open_dataset(DIGITS_SAMPLE).test)["accuracy"]
        == correct_in(output) / 2000
    )


def test_predict_on_png_files_agrees_with_eval(digits_run, rushlight, tmp_path):
    test = open_dataset(DIGITS_SAMPLE).test
    write_tree(tmp_path / "png", test.images[:, 0], test.labels)
    lines = [
        line.split("\t")
        for line in rushlight("predict", digits_run / "model.safetensors", "png").splitlines()
    ]
    accuracy = np.mean([Path(path).parent.name == name for path, name, _ in lines])
    assert len(lines) == 2000
    assert np.mean([float(confidence.rstrip("%")) for *_, confidence in lines]) > 90
    for data in "png", DIGITS_SAMPLE:
        assert json.loads(rushlight("eval", digits_run, data, "--json"))["accuracy"] == accuracy
    shutil.rmtree("png/0")
    assert json.loads(rushlight("eval", digits_run, "png", "--json"))["accuracy"] > 0.93


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_own_pictures_train_and_names_travel_with_the_model(kind, rushlight, tmp_path):
    images, labels = stripes(range(11), 10)
    write_tree(tmp_path / "pictures", images, labels, ".JPG")
    output = rushlight(
        "train",
        "pictures",
        "--model",
        kind,
        "--image-size",
        "12x8",
        "--epochs",
        40,
        "--batch-size",
        11,
        "--flip",
    )
    assert "3x12x8 in 11 classes: 77 for training, 11 for validation, 22 for the test" in output
    assert (
        correct_in(output)
        == correct_in(rushlight("eval", "runs/1"))
        == correct_in(rushlight("eval", "runs/1", "pictures"))
        >= 18
    )
    large = save(tmp_path / "large grey.png", images[10].repeat(5, 0).repeat(3, 1), "L")
    shutil.move("runs/1/model.safetensors", "moved")
    assert re.fullmatch(
        rf"{large}\t10\t[\d.]+%\t\d+\t[\d.]+%\n", rushlight("predict", "moved", large, "--top", 2)
    )


@pytest.mark.parametrize("kind", CLASSIFIERS)
@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 1, 40), (3, 5, 3), (4, 33, 70), (3, 224, 224)])
def test_the_models_take_any_picture(kind, shape):
    assert CLASSIFIERS[kind](*shape, 7)(rl.rand(2, *shape)).shape == (2, 7)


def test_the_model_fits_the_data_and_runs_get_their_own_folders(tiny_set, rushlight):
    for seed in "0", "0", "1":
        rushlight("train", tiny_set, "--batch-size", 4, "--seed", seed, "--epochs", 3)
    files = [Path("runs", run, "model.safetensors") for run in "123"]
    assert load_file(files[0])["11.weight"].shape == (3, 128)
    assert files[0].read_bytes() == files[1].read_bytes() != files[2].read_bytes()


def test_an_earlier_run_is_not_overwritten_unasked(tiny_set, rushlight):
    Path("model.safetensors").write_text("earlier")
    for more in [], ["--resume"]:
        assert "--overwrite" in rushlight("train", tiny_set, "--out", ".", *more, status=1)
    rushlight("train", tiny_set, "--out", ".", "--overwrite", "--lr", 1e30, status=1)
    assert Path("model.safetensors").read_text() == "earlier"
    with runs.claimed(Path()):
        assert "another training" in rushlight(
            "train", tiny_set, "--out", ".", "--overwrite", status=1
        )
    rushlight("train", tiny_set, "--out", ".", "--overwrite", "--epochs", 1)
    assert "0.weight" in load_file("model.safetensors")


PAUSED_COMMAND = """
import functools, sys
import rushlight as rl
from rushlight.cli import main

class Pause(rl.training.Callback):
    def after_batch(self, training):
        if training.step == 200:
            print("paused", flush=True)
            sys.stdin.read()

rl.fit = functools.partial(rl.fit, callbacks=[Pause()])
sys.exit(main())
"""


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_resumes_to_the_same_bits(number, rushlight):
    recipe = ["--crop", "1", "--seed", "3", "--epochs", "3"]
    command = [sys.executable, "-c", PAUSED_COMMAND, "train", *recipe]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        assert "paused\n" in process.stdout
        process.send_signal(number)
        error = process.communicate()[1]
    if number == signal.SIGINT:
        assert (process.returncode, error) == (
            130,
            "rushlight: interrupted; go on with: rushlight train --resume --out runs/1\n",
        )
    assert not Path("runs/1/model.safetensors").exists()
    assert "cannot resume with 4" in rushlight("train", "--resume", "--seed", 4, status=1)
    assert "epoch 1/" not in rushlight("train", "--resume")
    rushlight("train", *recipe)
    assert (
        Path("runs/1/model.safetensors").read_bytes()
        == Path("runs/2/model.safetensors").read_bytes()
    )


def test_a_run_can_be_given_longer_but_no_other_data(tiny_set, rushlight, tmp_path):
    rushlight("train", tiny_set, "--epochs", 2)
    assert "epoch 3/3" in rushlight(
        "train", tiny_set.rename(tmp_path / "moved"), "--resume", "--epochs", 3
    )
    write_set(tiny_set, np.zeros((5, 9, 14), np.uint8), [0, 1, 2, 1, 0])
    assert "is not the data" in rushlight("train", tiny_set, "--resume", status=1)


@pytest.mark.parametrize(
    "options",
    ["--epochs 10", "--patience 3", "--epochs 10 --validation 0", "--epochs 10 --model resnet"],
)
def test_a_short_training_tests_as_well_as_it_learned(options, rushlight, tmp_path):
    noise = np.random.default_rng(0).integers(40, size=(60, 16, 16), dtype=np.uint8)
    noise[30:] += 200
    write_tree(tmp_path / "pictures", noise, ["dark"] * 30 + ["light"] * 30)
    assert "Test accuracy: 100.00%" in rushlight("train", "pictures", *options.split())


def files_in(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in Path(folder).iterdir()}


def test_a_run_stays_whole_until_its_replacement_is_finished(tiny_set, rushlight, monkeypatch):
    def interrupt(training):
        raise KeyboardInterrupt

    rushlight("train", tiny_set, "--out", "run", "--epochs", 2)
    earlier, again = files_in("run"), ["train", tiny_set, "--seed", 1, "--epochs", 3, "--out"]
    assert "checkpoint" not in rushlight(*again, "run", "--overwrite", "--lr", 1e30, status=1)
    assert files_in("run") == earlier
    with monkeypatch.context() as patch:
        patch.setattr(rl, "fit", functools.partial(rl.fit, callbacks=[interrupt]))
        assert "--resume --out run\n" in rushlight(*again, "run", "--overwrite", status=130)
    assert files_in("run") == earlier | {"replacement": False}
    assert "epoch 1/" not in rushlight("train", "--resume", "--out", "run")
    rushlight(*again, "unbroken")
    assert files_in("run").keys() == earlier.keys()
    assert files_in("run")["model.safetensors"] == files_in("unbroken")["model.safetensors"]


@pytest.mark.parametrize("dtype", ["int64", "uint8", "float64"])
def test_the_model_takes_rows_of_features_as_the_file_has_them(dtype, rushlight):
    rows = np.random.default_rng(0).integers(101, size=(400, 6)).astype(dtype)
    labels = (rows[:, 0] > 50).astype(int)
    np.savez("rows.npz", x=rows, y=labels)
    trained = rushlight("train", "rows.npz", "--model", "mlp", "--epochs", 20)
    assert correct_in(rushlight("eval", "runs/1")) == correct_in(trained)
    model = rl.load_model("runs/1/model.safetensors")
    rows = rows.astype(np.float32) if dtype == "uint8" else rows  # bytes may be unprepared pixels
    assert np.mean(model(rows).argmax(1).numpy() == labels) > 0.9
    assert rl.evaluate(model, (rows, labels))["accuracy"] > 0.9


def test_unreadable_pictures_are_all_named_and_can_be_left_out(rushlight, tmp_path, capsys):
    folder = write_tree(tmp_path / "pictures", *stripes("ab", 20))
    broken = [folder / "a/0.png", folder / "a/2.png", folder / "b/1.png"]
    for path, size in zip(broken, [0, 10, 100], strict=True):
        path.write_bytes(path.read_bytes()[:size])
    assert main(["train", "pictures"]) == 1
    lines = capsys.readouterr().err.splitlines()
    assert [line.split(": ")[1] for line in lines] == list(map(str, broken))
    assert "--skip-unreadable" in lines[-1]
    trained = rushlight("train", "pictures", "--skip-unreadable", "--epochs", 1)
    assert correct_in(rushlight("eval", "runs/1")) == correct_in(trained)
    for more, status in ([], 1), (["--skip-unreadable"], 0):
        assert main(["predict", "runs/1", "pictures", *more]) == status
        assert [len(text.splitlines()) for text in capsys.readouterr()] == [37, 3]


def test_export_and_info(digits_run, rushlight):
    import onnxruntime

    rushlight("export", digits_run, "model.onnx")
    x = np.ones((3, 1, 28, 28), np.float32)
    (scores,) = onnxruntime.InferenceSession("model.onnx").run(None, {"input": x})
    assert np.allclose(scores, rl.load_model(digits_run / "model.safetensors")(x), atol=1e-4)
    assert re.search(r"^4 +conv2d +Nx16x14x14 +1,152$", rushlight("info", digits_run), re.MULTILINE)
    digits_cnn().save("weights")
    assert re.search(r"^4\.weight +16x8x3x3 +1,152$", rushlight("info", "weights"), re.MULTILINE)
    build = rushlight("info")
    assert all(
        fact in build for fact in (rl.instruction_set(), rl.eigen_version(), "Threads", "cpu")
    )


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, text):
        self.texts.append(text)


def test_the_report_stands_alone_and_has_every_part(digits_run):
    page = Page(digits_run / "report.html")
    headings = {
        "Learning curves",
        "Confusion matrix",
        "Accuracy per class",
        "The most confident mistakes",
        "The data",
    }
    assert headings <= set(page.texts)
    sources = [value for name, value in page.attributes if name in ("src", "href")]
    assert len(sources) == 24 + 10
    assert all(source.startswith("data:image/png;base64,") for source in sources)
    assert page.tags.count("polyline") == 4
    sureness = [float(text.split("%")[0]) for text in page.texts if text.endswith("% sure")]
    assert sureness == sorted(sureness, reverse=True)


@pytest.mark.parametrize("more_classes", [0, 60])
def test_names_stay_text(more_classes, rushlight, tmp_path):
    names = [
        "<script>alert(1)",
        '" onload="x',
        "a&amp;b\x1b[2J\n",
        os.fsdecode(b"caf\xe9"),
        *map(str, range(more_classes)),
    ]
    folder = write_tree(tmp_path / "<b>set", *stripes(names, 5), suffix="<img src=x>\n.png")
    printed = rushlight("train", folder, "--epochs", 1, "--lr", 0)
    page = Page(Path("runs/1/report.html"))
    assert "script" not in page.tags
    assert [pair for pair in page.attributes if pair[0] == "onload" or pair == ("src", "x")] == []
    assert "<b>set" in page.texts
    assert more_classes or {*names[:3], "caf\\xe9"} <= set(page.texts)
    predicted = rushlight("predict", "runs/1", folder)
    assert len(predicted.splitlines()) == 5 * len(names)
    assert "\x1b" not in printed + predicted + rushlight("eval", "runs/1") + rushlight(
        "info", "runs/1"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train nowhere", "nowhere: no such folder"),
        ("train empty", "found neither IDX files"),
        ("train data/train-labels-idx1-ubyte", "a data set is a folder or an .npz"),
        ("train one", "two classes or more"),
        ("train corrupt", "corrupt/b/1.png: "),
        ("train data --out data/train-labels-idx1-ubyte", "train-labels-idx1-ubyte"),
        ("train data --lr 1e30", "try a lower learning rate"),
        ("train data --device gpu", "no device 'gpu'"),
        ("train data --resume", "no run to resume"),
        ("eval nowhere", "No such file"),
        ("eval MODEL corrupt", "'a' is not one of the classes"),
        ("eval MODEL --report weights", "must end in .html"),
        ("train data --patience 1 --validation 0", "needs validation"),
        ("eval weights", "holds no graph"),
        ("eval regression data", "no classifier"),
        ("predict MODEL corrupt/b/1.png", "corrupt/b/1.png: "),
        ("predict MODEL nowhere.png", "No such file"),
        ("predict MODEL empty", "holds no pictures"),
        ("predict corrupt/a/0.png MODEL", "not a safetensors file"),
        ("export MODEL weights", "must end in .onnx"),
        ("info corrupt/a/0.png", "not a safetensors file"),
    ],
)
@pytest.mark.usefixtures("tiny_set")
def test_bad_input_gets_one_line(arguments, message, digits_run, rushlight, tmp_path):
    Path("empty").mkdir()
    write_tree(tmp_path / "one", *stripes("a", 5))
    write_tree(tmp_path / "corrupt", *stripes("ab", 5)).joinpath("b/1.png").write_text("damaged")
    rl.nn.Linear(1, 1).save("weights")
    rl.freeze(rl.sum, rl.ones(1, 2)).save("regression")
    assert message in rushlight(*arguments.replace("MODEL", str(digits_run)).split(), status=1)
    assert not list(tmp_path.rglob("model.safetensors"))


@pytest.mark.parametrize(
    "arguments", ["", "train --epochs 0", "train --lr nan", "train --image-size 0", "predict x"]
)
def test_bad_arguments_get_one_line(arguments, rushlight):
    assert "--help" in rushlight(*arguments.split(), status=2)


@pytest.mark.parametrize("command", ["train", "eval", "predict", "export", "info"])
def test_the_manual_has_every_option_of_the_help(command, rushlight):
    manual = (ROOT / "docs" / "command.md").read_text()
    flags = set(re.findall(r"--[a-z-]+[a-z]", rushlight(command, "--help"))) - {"--help"}
    assert [flag for flag in [*flags, f"rushlight {command}"] if flag not in manual] == []


@pytest.mark.slow
def test_all_of_mnist_is_learned_in_200_megabytes(tmp_path, mnist):
    output = output_of(f"""
        import re
        from pathlib import Path
        from rushlight.cli import main
        main(["train", {str(mnist)!r}, "--out", {str(tmp_path)!r}])
        print(re.search(r"VmHWM:\\s*(\\d+) kB", Path("/proc/self/status").read_text())[1])
    """)
    assert correct_in(output) >= 9850
    assert int(output.split()[-1]) * 1024 < 200e6


@pytest.mark.slow
@pytest.mark.skipif(not FASHION.is_dir(), reason="needs Debian's dataset-fashion-mnist")
def test_fashion_mnist_is_learned(rushlight):
    assert correct_in(rushlight("train", FASHION)) >= 8900
