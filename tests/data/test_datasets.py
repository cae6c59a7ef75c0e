"""Folders and downloads, as `open_dataset` finds them."""

import contextlib
import functools
import gc
import hashlib
import http.server
import os
import shutil
import threading
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rushlight as rl
from rushlight.data import (
    DataError,
    DataLoader,
    ImageFiles,
    ImageFolder,
    UnreadablePictures,
    decoding,
    downloads,
    open_dataset,
)
from rushlight.data.datasets import hold_out
from tests.data.picture_files import save, stripes, write_tree
from tests.helpers import everything, output_of

GREY = np.full((4, 6), 128, np.uint8)


def tree_of(folder, *names):
    for name in names:
        save(folder / name, GREY, format="PNG")
    return folder


def test_only_real_classes_and_pictures_count(tmp_path):
    tree_of(tmp_path, *(f"{n}/a.JPG" for n in range(11)), "3/more/b.png", "loose.png")
    tree_of(tmp_path, ".ipynb_checkpoints/a.png", "0/.ipynb_checkpoints/a.png", "__MACOSX/0/a.png")
    (tmp_path / "notes").mkdir()
    for litter in ".DS_Store", "0/Thumbs.db", "0/._a.JPG", "1/desktop.ini", "notes/read me.txt":
        (tmp_path / litter).write_text("not a picture")
    (tmp_path / "3" / "circle").symlink_to(tmp_path)
    data = ImageFolder(tmp_path)
    assert data.classes == [str(n) for n in range(11)]
    assert data.targets == [0, 1, 2, 3, 3, 4, 5, 6, 7, 8, 9, 10]
    assert (data[-1][0].shape, data[-1][1], data.samples[-1]) == (
        (1, 4, 6),
        10,
        (str(tmp_path / "10/a.JPG"), 10),
    )


def test_mixed_pictures_make_one_batch(tmp_path):
    for number in range(500):  # more than the sample that finds the size
        save(tmp_path / "a" / f"{number}.png", GREY)
    save(tmp_path / "a" / "1.png", np.full((9, 2, 3), [255, 0, 0], np.uint8))
    save(tmp_path / "a" / "3.png", np.full((4, 6), 32768, np.uint16))
    images, _ = next(iter(DataLoader(ImageFolder(tmp_path), 4)))
    assert images.shape == (4, 3, 4, 6)
    assert_allclose(images.mean((2, 3)), [[0.5] * 3, [1, 0, 0], [0.5] * 3, [0.5] * 3], atol=0.003)


@pytest.mark.parametrize("cache_bytes", [0, 10**6])
def test_a_deep_picture_that_the_survey_misses_keeps_its_depth(cache_bytes, tmp_path):
    paths = [save(tmp_path / "colour.png", np.full((4, 6, 3), [51, 0, 0], np.uint8))] * 500
    paths[1] = save(tmp_path / "deep.png", np.full((4, 6), 100, np.uint16))
    data = ImageFiles(paths, cache_bytes=cache_bytes)
    for _ in range(2):
        assert_allclose(data.batch(np.arange(2))[0][:, 0, 0, 0], [0.2, 100 / 65535], rtol=1e-6)


def test_pictures_are_found_by_their_contents_and_the_rest_is_counted(tmp_path):
    names = {"1.jpg_large": "JPEG", "2.mpo": "JPEG", "3": "PNG", "4.php": "GIF", "5.001": "TIFF"}
    names |= {"6.dat": "BMP", "7.img": "WEBP", "8.png.bak": "PNG", "9.nef": "TIFF"}
    for name, kind in names.items():
        save(tmp_path / "train" / "a" / name, GREY, format=kind)
    tree_of(tmp_path, "train/b/no suffix", "train/loose.png", "test/a/1.png", "extra/a/1.png")
    for name in "train/a/1.txt", "train/a/BMW", "train/a/Thumbs.db", "train/.DS_Store":
        (tmp_path / name).write_text("BMW is no bitmap, though it starts like one")
    with contextlib.chdir(tmp_path):
        data = open_dataset(".")
        assert [data.train.name(row) for row in range(len(data.train))] == [
            *(f"a/{name}" for name in list(names)[:7]),
            "b/no suffix",
        ]
        assert_allclose(everything(data.train)[0], 0.5, atol=0.01)
    assert data.notes == (
        "Passed over 2 files outside the classes: extra/a/1.png, train/loose.png.",
        "Passed over 4 files of other kinds: train/a/1.txt, train/a/8.png.bak, train/a/9.nef and "
        "1 more.",
    )


@pytest.mark.parametrize("link", ["test", "train/b", "train/v1.2", "train/a/more", "val/a"])
@pytest.mark.parametrize("is_circular", [False, True])
def test_a_broken_link_is_named(link, is_circular, tmp_path):
    tree_of(tmp_path, "train/a/1.png", "train/c/1.png", "val/c/1.png")
    (tmp_path / link).symlink_to(tmp_path / (link if is_circular else "unmounted"))
    for source in tmp_path, tmp_path / link:
        with pytest.raises(DataError, match=f"^{tmp_path / link}: is a broken link to /"):
            open_dataset(source)


@pytest.mark.parametrize(
    "classes",
    [
        ["bad_samples", "good_samples"],
        ["negative_test", "positive_test"],
        ["bullet_train", "freight_train"],
        ["blood test", "urine sample"],
        ["sample", "unknown"],
        ["negative_test", "positive_test", "unknown"],
    ],
)
@pytest.mark.parametrize(
    "splits", [[""], ["train/"], ["train/", "test/"], ["zip/train/", "zip/val/"]]
)
def test_classes_may_end_like_splits(classes, splits, tmp_path):
    data = open_dataset(tree_of(tmp_path, *(f"{h}{c}/1.png" for h in splits for c in classes)))
    assert (data.classes, len(data.test)) == (classes, len(classes) * (len(splits) - 1))


def test_such_classes_may_have_folders_of_their_own(tmp_path):
    tree_of(tmp_path, "negative_test/may/1.png", "positive_test/june/1.png", "void/1.png")
    assert open_dataset(tmp_path).classes == ["negative_test", "positive_test", "void"]


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("train", "test"),
        ("Training", "Testing"),
        ("train", "val"),
        ("train2017", "dev2017"),
        ("zip/train", "zip/test"),
        ("seg_train/seg_train", "seg_test/seg_test"),
    ],
)
def test_a_test_split_that_lacks_a_class_keeps_the_training_labels(train, test, tmp_path):
    # macOS writes the accent as a character of its own.
    tree_of(
        tmp_path,
        *(f"{train}/{name}/a.png" for name in ["ant", "bee", "caf\xe9"]),
        f"{test}/cafe\u0301/a.png",
    )
    data = open_dataset(tmp_path)
    assert data.classes == data.test.classes == ["ant", "bee", "caf\xe9"]
    assert (data.test.labels.tolist(), data.validation) == ([2], None)


def test_splits_are_told_from_classes_of_such_names(tmp_path):
    pictures = [f"{name}/{number}.png" for name in ("car", "test", "train") for number in range(5)]
    assert open_dataset(tree_of(tmp_path / "vehicles", *pictures)).classes == [
        "car",
        "test",
        "train",
    ]
    assert open_dataset(tree_of(tmp_path / "shapes", "oval/1.png", "train/1.png")).classes == [
        "oval",
        "train",
    ]
    unlabelled = tree_of(
        tmp_path / "contest",
        "test/unknown/1.png",
        "pred/1.png",
        *(f"train/{name}" for name in pictures),
    )
    assert list(map(len, open_dataset(unlabelled))) == [12, 3]
    three = tree_of(
        tmp_path / "three", "train/a/1.png", "valid/a/1.png", "valid/a/2.png", "test/a/1.png"
    )
    assert len(open_dataset(three).validation) == 2


def test_a_seeded_split_takes_a_fifth_of_each_class_and_stays_put(tmp_path):
    def held(**options):
        _, test = open_dataset(tmp_path, **options)
        return {test.name(row) for row in range(len(test))}

    tree_of(tmp_path, "rare/0.png", *(f"{name}/{n}.png" for name in "ab" for n in range(50)))
    train, test = open_dataset(tmp_path)
    assert (np.bincount(train.labels).tolist(), np.bincount(test.labels).tolist()) == (
        [40, 40, 1],
        [10, 10],
    )
    first = held()
    rl.manual_seed(5)
    assert held() == first != held(seed=1)
    tree_of(tmp_path, "a/new.png")
    assert len(first - held()) <= 1


@pytest.mark.parametrize(
    ("pictures", "message"),
    [
        (["train/a/1.png", "extra/a/1.png"], "whether extra is a class or a split"),
        (["bus/train/1.png", "bus/test/1.png", "car/train/1.png"], "splits must hold the classes"),
        (["loose.png"], "found neither IDX files.*nor pictures in folders"),
        (["train/1.png", "test/1.png"], "must lie in folders of their classes"),
        (["cats_train/1.png", "cats_test/1.png"], "must lie in folders of their classes"),
        (["seg_test/1.png", "seg_pred/1.png"], "must lie in folders of their classes"),
        (["seg_test/1.png", "pred/1.png"], "must lie in folders of their classes"),
        (["learn/a/1.png", "my_test/a/1.png"], "there must be a training split"),
        (
            ["train/cat/1.png", "test/Cat/1.png"],
            "'Cat' is not one of the classes of the training, 'cat'",
        ),
        (["train/a/1.png", "test/a/1.png", "my_test/a/1.png"], "both my_test and test could be"),
    ],
)
def test_an_unclear_folder_is_explained(pictures, message, tmp_path):
    with pytest.raises(DataError, match=message):
        open_dataset(tree_of(tmp_path, *pictures))


@pytest.mark.parametrize("workers", [None, 0, 3])
def test_one_corrupt_picture_is_named(workers, tmp_path):
    write_tree(tmp_path, *stripes("ab", 150))
    broken = tmp_path / "b" / "3.png"
    broken.write_bytes(broken.read_bytes()[:-100])
    with pytest.raises(DataError, match=f"^{broken}: "):
        list(DataLoader(ImageFolder(tmp_path), 16, num_workers=workers))


def damage(folder):
    """Spoils four pictures of `write_tree`'s classes a and b, each in its own way."""
    empty, cut, page, link = (
        folder / name for name in ["a/0.png", "a/4.png", "b/1.png", "b/7.png"]
    )
    empty.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:-100])
    page.write_text("<html>Not found</html>")
    link.unlink()
    link.symlink_to("nowhere")
    return list(map(str, [empty, cut, page, link]))


@pytest.mark.parametrize("cache_bytes", [0, 10**6])
@pytest.mark.parametrize("splits", [["."], ["train", "val", "test"]])
def test_unreadable_pictures_are_all_named_or_left_out(splits, cache_bytes, tmp_path):
    bad = []
    for seed, split in enumerate(splits):
        bad += damage(write_tree(tmp_path / split, *stripes("ab", 10, seed)))
    with pytest.raises(UnreadablePictures, match=f"^{len(bad)} pictures cannot") as caught:
        open_dataset(tmp_path, check=True, cache_bytes=cache_bytes)
    assert sorted(caught.value.paths) == sorted(bad)
    assert all(f"\n  {path}: " in str(caught.value) for path in bad)

    skipped = open_dataset(tmp_path, skip_unreadable=True, cache_bytes=cache_bytes)
    assert sorted(skipped.unreadable) == sorted(bad)
    assert skipped.notes[0].startswith(f"Left out {len(bad)} unreadable pictures: {bad[0]}, ")
    for path in bad:
        Path(path).unlink()
    cleaned = open_dataset(tmp_path, check=True)
    assert cleaned.notes == ()
    for ours, theirs in zip(skipped, cleaned, strict=True):
        np.testing.assert_equal(everything(ours), everything(theirs))


def test_batches_of_files_name_every_unreadable_one(tmp_path):
    bad = damage(write_tree(tmp_path, *stripes("ab", 10)))
    with pytest.raises(UnreadablePictures) as caught:
        list(DataLoader(ImageFolder(tmp_path), 2))
    assert caught.value.paths == bad

    readable, batches = ImageFolder(tmp_path, skip_unreadable=True), []
    with pytest.raises(UnreadablePictures) as caught:
        for batch in ImageFolder(tmp_path, cache_bytes=0).readable_batches(3):
            batches.append(batch)
    assert caught.value.paths == readable.unreadable == bad
    assert [path for paths, _ in batches for path in paths] == readable.paths
    assert_array_equal(rl.cat([images for _, images in batches]), everything(readable)[0])
    for paths in bad, bad[:1]:
        with pytest.raises(UnreadablePictures) as caught:
            ImageFiles(paths, skip_unreadable=True)
        assert caught.value.paths == paths


@pytest.mark.parametrize("cache_bytes", [0, 10**6])
def test_checking_and_splitting_decode_each_picture_once(cache_bytes, tmp_path, monkeypatch):
    @contextlib.contextmanager
    def progress(total):
        yield SimpleNamespace(advance=steps.append)
        assert sum(steps) == total == 60

    decoded, steps, decode = [], [], decoding.decode
    monkeypatch.setattr(decoding, "decode", lambda *given: decoded.append(1) or decode(*given))
    write_tree(tmp_path, *stripes("ab", 30))
    train, _ = open_dataset(tmp_path, check=True, progress=progress, cache_bytes=cache_bytes)
    hold_out(train, 0.1)
    assert len(decoded) == sum(steps) == 60
    everything(train)
    assert len(decoded) == (60 if cache_bytes else 108)


def test_digits_as_idx_and_as_png_are_the_same_tensors(tmp_path):
    sample = open_dataset(rl.data.DIGITS_SAMPLE).test
    order = np.argsort(sample.labels[:300], kind="stable")
    images, labels = sample.images[order, 0], sample.labels[order]
    (tmp_path / "idx").mkdir()
    for split in "train", "test":
        write_tree(tmp_path / "png" / split, images, labels)
        rl.data.write_idx(tmp_path / "idx" / f"{split}-images-idx3-ubyte.gz", images)
        rl.data.write_idx(tmp_path / "idx" / f"{split}-labels-idx1-ubyte", labels)
    for options in {}, {"size": (20, 14), "channels": 3}:
        from_idx, from_png = (
            everything(open_dataset(tmp_path / kind, **options).test) for kind in ("idx", "png")
        )
        for ours, theirs in zip(from_idx, from_png, strict=True):
            assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize(("cache_bytes", "decodes"), [(10**6, 60), (0, 180)])
def test_pictures_that_fit_are_decoded_once(cache_bytes, decodes, tmp_path, monkeypatch):
    threads = []
    decode = decoding.decode
    monkeypatch.setattr(
        decoding,
        "decode",
        lambda *given: threads.append(threading.current_thread()) or decode(*given),
    )
    images, labels = stripes("ab", 30)
    loader = DataLoader(
        ImageFolder(write_tree(tmp_path, images, labels), cache_bytes=cache_bytes), 7, True
    )
    totals = [sum(x.sum().item() for x, _ in loader) for _ in range(3)]
    assert_allclose(totals, images.sum() / 255, rtol=1e-5)
    assert len(threads) == decodes
    assert threading.main_thread() not in threads


@pytest.mark.slow
def test_a_streamed_set_ten_times_larger_takes_the_same_memory(tmp_path):
    first = save(tmp_path / "picture.jpg", stripes("a", 1, shape=(96, 96, 3))[0][0])

    def peak(count):
        (folder := tmp_path / str(count) / "a").mkdir(parents=True)
        for number in range(count):
            os.link(first, folder / f"{number}.jpg")
        return 1024 * int(
            output_of(f"""
            import re, pathlib
            data = rl.data.ImageFolder({str(folder.parent)!r}, cache_bytes=10**7)
            assert sum(len(x) for x, _ in rl.data.DataLoader(data, 50, shuffle=True)) == {count}
            print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
        """)
        )

    assert peak(20_000) - peak(2_000) < 20e6  # their pixels would take 500 MB more


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Fashion-MNIST's name leads to a dead mirror, and then to the sample, both on loopback."""

    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_arguments):
            pass

    served = shutil.copytree(rl.data.DIGITS_SAMPLE, tmp_path / "served")
    with http.server.HTTPServer(
        ("127.0.0.1", 0), functools.partial(Quiet, directory=served)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        md5 = [hashlib.md5((served / name).read_bytes()).hexdigest() for name in downloads._FILES]
        local = replace(downloads.DOWNLOADS["fashion-mnist"], mirrors=[url + "gone/", url], md5=md5)
        monkeypatch.setitem(downloads.DOWNLOADS, "fashion-mnist", local)
        monkeypatch.setenv("RUSHLIGHT_DATA_DIR", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield served
        server.shutdown()
    gc.collect()


# Pooch leaves the connection of a failed download to the garbage collector.
@pytest.mark.filterwarnings(
    "ignore::pytest.PytestUnraisableExceptionWarning", "ignore::ResourceWarning"
)
class TestDownloads:
    def test_a_named_set_is_downloaded_once(self, mirror):
        assert len(open_dataset("fashion-mnist").train) == 10_000
        shutil.rmtree(mirror)
        assert open_dataset("Fashion-MNIST").classes[9] == "Ankle boot"

    @pytest.mark.parametrize("contents", [None, b"a login page"])
    def test_a_failure_says_what_to_do(self, mirror, contents):
        path = mirror / "t10k-labels-idx1-ubyte.gz"
        path.write_bytes(contents) if contents else path.unlink()
        with pytest.raises(
            DataError, match=("wrong checksum" if contents else "HTTPError") + ".*give their folder"
        ):
            open_dataset("fashion-mnist")
        assert not list(mirror.parent.glob("cache/*/t10k-labels*"))
