"""`CurveGrid.predict` on ONNX Runtime, which starts and runs several times quicker than PyTorch.

`predictor.onnx` is generated from `network.py` by `make graph`. It holds no weights: a checkpoint supplies them.
"""

from pathlib import Path

import numpy as np

from uwbench.errors import InputError
from uwbench.files import write_file
from uwbench.methods._onnx import onnxruntime, trace
from uwbench.methods.curvegrid.correction import Correction
from uwbench.pixels import Image
from uwbench.weights import WEIGHTS, Checkpoint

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
        from uwbench.methods.curvegrid.kernel import summarise

        small, counts = summarise(image)
        curves, grid, sharpen = self._session.run(None, {"small": small[None], "counts": counts[None]})
        return Correction(curves[0], grid[0].transpose(1, 2, 0).reshape(*grid.shape[2:], 3, 4), float(sharpen[0]))


def write_graph() -> None:
    """Generate `predictor.onnx` again, after a change to the network."""
    import onnx
    import torch
    from onnxscript.optimizer import optimize

    from uwbench.methods.curvegrid.network import CurveGrid
    from uwbench.methods.curvegrid.view import summarise

    network = CurveGrid()
    network.forward = network.predict  # type: ignore
    model = trace(network, *summarise(torch.zeros(1, 3, 1, 1)), input_names=["small", "counts"], optimize=False)
    # The weights pass for inputs while the graph is simplified, so that none is folded into a constant.
    weights = [tensor for tensor in model.graph.initializer if tensor.name in network.state_dict()]
    for tensor in weights:
        model.graph.input.append(onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
        model.graph.initializer.remove(tensor)
        tensor.ClearField("raw_data")
        tensor.data_location = tensor.EXTERNAL
        tensor.external_data.add(key="location", value=WEIGHTS)
    model = optimize(model)
    del model.graph.input[2:], model.graph.value_info[:]
    for node in model.graph.node:
        del node.metadata_props[:]
    model.graph.initializer.extend(weights)
    write_file(GRAPH, model.SerializeToString())
