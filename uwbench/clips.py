"""Enhancing a clip, with a correction that changes smoothly from frame to frame."""

import math
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from uwbench.enhancer import Enhancer, Source, blend, check_strength, load
from uwbench.files import PathLike, check_output, writing
from uwbench.media.video import check_writable_clip, measure_clip, transcode
from uwbench.methods import DEFAULT_METHOD
from uwbench.methods.curvegrid.correction import Correction
from uwbench.pixels import Floats, Image, peak

SETTLING_SECONDS = 1.0
_PREDICT_EVERY = 0.09  # Seconds. The smoothed correction moves far more slowly than this.
_GRID_BLUR = 2.0  # Cells. Finer structure belongs to objects, and would trail behind them as they move.
_CUT = 0.1


class Smoother:
    """Gives each frame of a clip, in order, a running average of the recent corrections. A cut starts it afresh."""

    def __init__(self, enhancer: Enhancer) -> None:
        self._enhancer = enhancer
        self._glimpse: Floats | None = None
        self._current = self._aim = Correction.identity()
        self._time = self._aimed_at = 0.0

    def __call__(self, frame: Image, time: float) -> Correction:
        glimpse = cv2.resize(cv2.resize(frame, (64, 64)), (16, 16), interpolation=cv2.INTER_AREA) / peak(frame)
        cut = self._glimpse is None or _is_cut(self._glimpse, glimpse)
        if cut or time - self._aimed_at >= _PREDICT_EVERY:
            self._aim, self._aimed_at = _coarse(self._enhancer.predict(frame)), time
        self._current = self._aim if cut else self._current.blend(self._aim, -math.expm1((self._time - time) / SETTLING_SECONDS))
        self._glimpse, self._time = glimpse, time
        return self._current


def _is_cut(before: Floats, after: Floats) -> bool:
    """Whether most of the picture changed colour at once. An object that crosses it changes only a part."""
    return bool(np.median(np.abs(after - before).max(2)) > _CUT)


def _coarse(correction: Correction) -> Correction:
    cells = correction.grid.reshape(*correction.grid.shape[:2], 12)
    return replace(correction, grid=cv2.GaussianBlur(cells, (0, 0), _GRID_BLUR).reshape(correction.grid.shape))


def write_clip(source: Path, target: Path, enhancer: Enhancer, strength: float, progress: bool = False) -> None:
    smoother = Smoother(enhancer)
    _, _, seconds, rate = measure_clip(source)
    with tqdm(total=round(seconds * rate), unit="frame", leave=False, disable=None if progress else True) as bar:

        def change(frame: Image, time: float) -> Image:
            bar.update()
            if enhancer.predicts:
                return blend(frame, smoother(frame, time).apply(frame), strength)
            return enhancer.enhance(frame, strength)

        transcode(source, target, change)


def enhance_clip(
    source: PathLike,
    target: PathLike,
    method: Source = DEFAULT_METHOD,
    strength: float = 1.0,
    overwrite: bool = False,
    progress: bool = False,
) -> None:
    """Enhance a clip into H.264. CurveGrid is smoothed over time; other methods treat each frame on its own."""
    source, target = Path(source), Path(target)
    check_output(source, target, overwrite)
    check_writable_clip(target)
    enhancer = load(method)
    with writing(target) as partial:
        write_clip(source, partial, enhancer, check_strength(strength), progress)
