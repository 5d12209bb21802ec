import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import strategies as st

import uwbench

ROOT = Path(__file__).parent.parent
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs FFmpeg")


def apart(one, other):
    """The largest difference between two arrays of one shape."""
    assert np.shape(one) == np.shape(other)
    return np.abs(np.asarray(one, float) - other).max()


def scene(seed, height=48, width=64):
    """A smooth random picture that is in no test set."""
    cells = np.random.default_rng(seed).integers(0, 256, (12, 12, 3), np.uint8)
    return cv2.resize(cells, (width, height), interpolation=cv2.INTER_CUBIC)


@st.composite
def images(draw, least=1, most=40):
    dtype = draw(st.sampled_from([np.uint8, np.uint16]))
    shape = draw(st.integers(least, most)), draw(st.integers(least, most)), 3
    low, high = sorted(draw(st.integers(0, np.iinfo(dtype).max)) for _ in range(2))
    return np.random.default_rng(draw(st.integers(0, 99))).integers(low, high, shape, dtype, endpoint=True)


def paired_folder(folder, count=6):
    for index in range(count):
        uwbench.write_image(f"{folder}/reference/{index}.png", scene(index))
        uwbench.write_image(f"{folder}/input/{index}.png", (scene(index) * [0.3, 0.6, 0.6] + [5, 60, 70]).astype("u1"))
    return Path(folder)


def ffmpeg(*arguments, program="ffmpeg", feed=None):
    command = [program, "-v", "error", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, input=feed or b"").stdout
