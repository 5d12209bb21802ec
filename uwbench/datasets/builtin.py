"""Simulated pairs from the photos that come with scikit-image, so that nothing has to be downloaded."""

from importlib.resources import files
from pathlib import Path

from uwbench.datasets import Dataset, Sample
from uwbench.datasets._lists import read_list
from uwbench.datasets._rendered import rendered_samples

TEST_PHOTOS = ("astronaut.png", "chelsea.png", "coffee.png", "motorcycle_left.png")
TRAINING_PHOTOS = (
    "brick.png",
    "camera.png",
    "coins.png",
    "grass.png",
    "gravel.png",
    "ihc.png",
    "retina.jpg",
    "rocket.jpg",
)


def bundled(filename: str) -> Path:
    return Path(str(files("skimage"))) / "data" / filename


def _samples(data: Path | None) -> list[Sample]:
    return rendered_samples("builtin", lambda name: bundled(name.partition("-")[0] + ".png"))


BUILTIN = Dataset(
    "builtin",
    "4 scikit-image photos under 3 kinds of simulated water",
    _samples,
    True,
    "scikit-image",
    tuple(read_list("builtin")),
    "cba8b8151fee7f64f9642b24591455a6e306b351ae921b5d1d7403b707441e54",
)
