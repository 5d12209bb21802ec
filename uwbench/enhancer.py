"""The one way to run any method. The demo, the CLI, the benchmark and validation all get their pixels here."""

import hashlib
import secrets
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from uwbench.errors import InputError, MissingError
from uwbench.files import PathLike, shipped
from uwbench.methods import DEFAULT_METHOD, METHODS, Estimate, Method
from uwbench.methods.curvegrid.correction import Correction
from uwbench.pixels import Image, check_image, from_floats, to_floats

if TYPE_CHECKING:
    from torch import Tensor, nn

    from uwbench.weights import Checkpoint


class Enhancer:
    """A method with its weights. It owns conversion, rescaling, clamping, strength and device, and is thread-safe.

    With no `device`, a network runs on a GPU if there is one, except that CurveGrid corrects arrays on the CPU,
    which is quicker than starting PyTorch and copying them over. `compiled` puts `enhance_batch` through
    `torch.compile`: the first call at each size takes a minute, and the rest are much faster.
    """

    def __init__(
        self,
        method: Method,
        checkpoint: "Checkpoint | None" = None,
        *,
        name: str | None = None,
        device: str | None = None,
        compiled: bool = False,
    ) -> None:
        if method.network and checkpoint is None:
            raise MissingError(
                f"{method.name} has no weights in checkpoints/{method.name}. Train it into there, or name the folder "
                f"of a run, such as runs/{method.name}"
            )
        self.method, self.checkpoint, self.name = method, checkpoint, name or method.name
        self.device, self._compiled = "cpu", compiled
        self._predictor = method.predictor(checkpoint) if method.predictor and checkpoint else None
        self._wanted_device = device
        if checkpoint and not (self._predictor and device in (None, "cpu")):
            self.device = str(next(self.network.parameters()).device)

    def enhance(self, image: Image, strength: float = 1.0) -> Image:
        """The enhanced image, of the input's shape and type. `strength` blends from the input (0) to the result (1)."""
        image = check_image(image)
        if check_strength(strength) == 0:
            return image.copy()
        return blend(image, self._run(image), strength)

    def _run(self, image: Image) -> Image:
        if self._predictor and self.device == "cpu":
            return self._predictor(image).apply(image)
        if self.method.run:
            output = self.method.run(image if self.method.integer else to_floats(image))
        else:
            from uwbench.tensors import from_batch, to_batch

            output = from_batch(self.enhance_batch(to_batch(image, self.device)))
        if output.shape != image.shape or not (output.dtype == image.dtype or output.dtype.kind == "f"):
            raise InputError(f"{self.name} turned {image.dtype} {image.shape} into {output.dtype} {output.shape}")
        if output.dtype.kind == "f" and not np.isfinite(output.sum()):
            raise InputError(f"{self.name} gave NaN or infinite pixels")
        return from_floats(output, image.dtype) if output.dtype.kind == "f" else output

    def enhance_batch(self, images: "Tensor") -> "Tensor":
        """A network on N x 3 x H x W floats on 0..1 that are already on its device."""
        import torch

        device = next(self.network.parameters()).device
        if images.ndim != 4 or images.shape[1] != 3 or not images.is_floating_point() or images.device != device:
            raise InputError(
                f"A batch must be N x 3 x H x W floats on {device}: got {tuple(images.shape)} on {images.device}"
            )
        with torch.no_grad():
            return self._forward(images.float()).clamp(0, 1)

    @cached_property
    def network(self) -> "nn.Module":
        """The PyTorch module, for pictures of any size."""
        from uwbench.methods._networks import Rescaled, load_network
        from uwbench.tensors import pick_device

        if self.checkpoint is None:
            raise InputError(f"{self.name} is not a network")
        network = load_network(self.method, self.checkpoint).to(pick_device(self._wanted_device))
        return network if self.method.any_size else Rescaled(network, self.checkpoint.config.size).eval()

    @cached_property
    def _forward(self) -> "Callable[[Tensor], Tensor]":
        import torch

        return torch.compile(self.network, mode="reduce-overhead", dynamic=False) if self._compiled else self.network

    @property
    def predicts(self) -> bool:
        """Whether `predict` works, as it does for CurveGrid."""
        return self._predictor is not None

    def predict(self, image: Image) -> Correction:
        """The correction that `enhance` would apply."""
        if self._predictor is None:
            raise InputError(f"{self.name} does not predict a correction; use curvegrid")
        return self._predictor(check_image(image))

    def estimate(self, image: Image) -> Estimate | None:
        """Ambient light and transmission, or None for a method that has no such terms."""
        image = check_image(image)
        if self.method.estimate:
            return self.method.estimate(to_floats(image))
        if self.checkpoint and not self.method.any_size:
            from uwbench.methods._networks import estimate_terms

            return estimate_terms(self.network, image)
        return None

    @cached_property
    def identity(self) -> str:
        """Tells apart enhancers that may give different pixels. A caller's own function may change at any time."""
        if self.checkpoint:
            return f"{self.method.name} {self.checkpoint.sha256}"
        return self.name if METHODS.get(self.name) is self.method else f"{self.name} {secrets.token_hex(8)}"


def check_strength(strength: float) -> float:
    if not 0 <= strength <= 1:
        raise InputError(f"Strength runs from 0 to 1, not {strength}")
    return strength


def blend(image: Image, enhanced: Image, strength: float) -> Image:
    return enhanced if strength == 1 else cv2.addWeighted(image, 1 - strength, enhanced, strength, 0)


Source = PathLike | Method | Correction | Enhancer


def load(
    source: Source = DEFAULT_METHOD, device: str | None = None, compiled: bool = False, weights: PathLike | None = None
) -> Enhancer:
    """An enhancer from a method's name or record, a checkpoint folder, a Hub repository id, or a correction.

    A correction, or the path of a saved one, is applied unchanged to every picture. `weights` is the checkpoint
    folder for a network's record.
    """
    if isinstance(source, Enhancer):
        return source
    if isinstance(source, Correction):
        digest = hashlib.sha256(source.to_json().encode()).hexdigest()
        look = Enhancer(Method(f"look-{digest[:12]}", "One saved correction", run=source.apply, integer=True))
        look.identity = look.name
        return look
    method = source if isinstance(source, Method) else _named_method(source)
    if weights and not (method and method.network):
        raise InputError("`weights` goes with the name or the record of a network")
    if method and not (method.network and (weights or (shipped("checkpoints") / method.name).is_dir())):
        return Enhancer(method)
    place = weights or (source.name if isinstance(source, Method) else source)
    if not method and Path(place).is_file():
        return load(Correction.load(place))

    from uwbench.weights import read_checkpoint, shipped_checkpoints

    folder, name = _locate(place)
    checkpoint = read_checkpoint(folder)
    taken = {checkpoint.config.method, *METHODS.modules(), *shipped_checkpoints()}
    if name in taken and folder.resolve() != (shipped("checkpoints") / name).resolve():
        name = f"{name}-{checkpoint.sha256[:8]}"  # Its results must not pass for the shipped checkpoint's.
    return Enhancer(
        method or METHODS.find(checkpoint.config.method), checkpoint, name=name, device=device, compiled=compiled
    )


def _named_method(source: PathLike) -> Method | None:
    """A failed search imports every method, and PyTorch with them, so what is plainly a path is not searched for."""
    if not isinstance(source, str):
        return None
    on_disk = "/" in source or Path(source).exists() or (shipped("checkpoints") / source).is_dir()
    return None if on_disk and source not in METHODS.modules() else METHODS.get(source)


def _locate(source: PathLike) -> tuple[Path, str]:
    """A checkpoint's folder, and the name that it goes by."""
    from uwbench.weights import HUB_ID, download, shipped_checkpoints

    path = Path(source)
    if isinstance(source, str) and source in shipped_checkpoints():
        return shipped_checkpoints()[source], source
    if path.is_dir():
        return path, path.resolve().name
    if isinstance(source, str) and HUB_ID.fullmatch(source) and not path.parent.is_dir():
        return download(source), source.replace("/", "--")
    if isinstance(source, str) and len(path.parts) == 1 and not path.suffix:
        METHODS.find(source)
    raise MissingError(f"There is no checkpoint folder or saved correction at {source}")


def runnable_methods() -> list[str]:
    """The default method, then every other that needs no weights or has them shipped."""
    names = [m.name for m in METHODS.all() if m.run or (shipped("checkpoints") / m.name).is_dir()]
    return sorted(names, key=lambda name: name != DEFAULT_METHOD)
