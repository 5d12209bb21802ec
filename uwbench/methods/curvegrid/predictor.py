"""`CurveGrid.predict` on ONNX Runtime, which starts and runs several times quicker than PyTorch.

`predictor.onnx` is generated from `network.py` by `make graph`. It holds no weights: a checkpoint supplies them.
"""

import os
from pathlib import Path

import cv2
import numpy as np

from uwbench.errors import InputError
from uwbench.methods.curvegrid import THUMBNAIL
from uwbench.methods.curvegrid.correction import Correction
from uwbench.pixels import Image, peak
from uwbench.weights import Checkpoint

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

GRAPH = Path(__file__).with_name("predictor.onnx")


class Predictor:
    def __init__(self, checkpoint: Checkpoint) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # A pool would gain little on a thumbnail, and would not survive a fork.
        options.log_severity_level = 4
        # The session borrows this memory, so it must live as long.
        self._weights = [
            onnxruntime.OrtValue.ortvalue_from_numpy(a.astype(np.float32)) for a in checkpoint.arrays.values()
        ]
        options.add_external_initializers(list(checkpoint.arrays), self._weights)
        try:
            self._session = onnxruntime.InferenceSession(GRAPH, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise InputError(f"The weights in {checkpoint.folder} do not fit curvegrid") from error

    def __call__(self, image: Image) -> Correction:
        sampled = cv2.resize(image, (4 * THUMBNAIL, 4 * THUMBNAIL))
        small = cv2.resize(sampled.astype(np.float32), (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA)
        curves, grid, sharpen = self._session.run(None, {"small": small.transpose(2, 0, 1)[None] / peak(image)})
        return Correction(curves[0], grid[0].transpose(1, 2, 0).reshape(*grid.shape[2:], 3, 4), float(sharpen[0]))
