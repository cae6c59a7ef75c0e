"""The data sets that have names. They are downloaded once, and checked."""

import logging
from dataclasses import dataclass
from pathlib import Path

from rushlight.data.errors import DataError

_FILES = [
    "train-images-idx3-ubyte.gz",
    "train-labels-idx1-ubyte.gz",
    "t10k-images-idx3-ubyte.gz",
    "t10k-labels-idx1-ubyte.gz",
]
_TIMEOUT_SECONDS = 20


@dataclass(frozen=True)
class Download:
    mirrors: list[str]
    md5: list[str]  # of each file
    classes: list[str]


DOWNLOADS = {
    # By Yann LeCun, Corinna Cortes and Christopher Burges, under CC BY-SA 3.0.
    "mnist": Download(
        [
            "https://ossci-datasets.s3.amazonaws.com/mnist/",
            "https://storage.googleapis.com/cvdf-datasets/mnist/",
        ],
        [
            "f68b3c2dcbeaaa9fbdd348bbdeb94873",
            "d53e105ee54ea40749a09fcbcd1e9432",
            "9fb629c4189551a2d022fa330f9573f3",
            "ec29112dd5afa0611ce80d1b7f02629c",
        ],
        list("0123456789"),
    ),
    # By Zalando Research, under the MIT licence.
    "fashion-mnist": Download(
        [
            "https://github.com/zalandoresearch/fashion-mnist/raw/master/data/fashion/",
            "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
        ],
        [
            "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
            "25c81989df183df01b3e8a0aad5dffbe",
            "bef4ecab320f06d8554ea6380940ec79",
            "bb300cfdad3c16e7a12a480ee83cd310",
        ],
        [
            "T-shirt/top",
            "Trouser",
            "Pullover",
            "Dress",
            "Coat",
            "Sandal",
            "Shirt",
            "Sneaker",
            "Bag",
            "Ankle boot",
        ],
    ),
}


def fetch(name: str) -> Path:
    """The folder with that set's IDX files: below RUSHLIGHT_DATA_DIR, or in the user's cache."""
    import pooch

    download = DOWNLOADS[name]
    registry = {
        f"{name}/{file}": f"md5:{md5}" for file, md5 in zip(_FILES, download.md5, strict=True)
    }
    pooch.get_logger().setLevel(logging.WARNING)
    for mirror in download.mirrors:
        store = pooch.create(
            pooch.os_cache("rushlight"),
            mirror,
            env="RUSHLIGHT_DATA_DIR",
            registry=registry,
            urls={f"{name}/{file}": mirror + file for file in _FILES},
        )
        try:
            for file in registry:
                store.fetch(file, downloader=pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS))
            return Path(store.abspath, name)
        except (OSError, ValueError) as error:
            failure = error
    cause = (
        "a file had the wrong checksum" if type(failure) is ValueError else type(failure).__name__
    )
    raise DataError(
        f"cannot download {name} to {store.abspath} ({cause}). Fetch {', '.join(_FILES)} from "
        f"{download.mirrors[0]} some other way, and give their folder instead of the name"
    ) from failure
