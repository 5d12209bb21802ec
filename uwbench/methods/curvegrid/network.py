"""The definition of CurveGrid. Training, the GPU and export run it; the CPU path is checked against it."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from uwbench.methods.curvegrid import THUMBNAIL
from uwbench.tensors import gaussian_matrix, luma, resize

GRID = 32
_LEVELS = 256
_SEGMENTS = 12
_SHARES = (0.005, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995)
_LEAST_SPAN = 0.1


def thumbnail(images: Tensor) -> Tensor:
    return F.avg_pool2d(resize(images, (4 * THUMBNAIL, 4 * THUMBNAIL)), 4)


def quantiles(images: Tensor, shares: Tensor) -> Tensor:
    """N x 3 x len(shares), read off each channel's histogram."""
    levels = (images.flatten(2) * (_LEVELS - 1) + 0.5).long().clamp(0, _LEVELS - 1)
    counts = images.new_zeros(*levels.shape[:2], _LEVELS).scatter_add(
        2, levels, torch.ones_like(levels, dtype=images.dtype)
    )
    below = (counts.cumsum(2) - counts)[:, :, None]
    ranks = shares[:, None] * levels.shape[2]
    return (((ranks - below) / (counts[:, :, None] + 1e-3)).clamp(0, 1).sum(3) - 0.5) / (_LEVELS - 1)


def apply_curves(images: Tensor, curves: Tensor) -> Tensor:
    """Map each channel through its curve (N x 3 x knots, evenly spaced over 0..1), interpolating linearly."""
    place = images.flatten(2).clamp(0, 1) * (curves.shape[2] - 1)
    knot = place.long().clamp(max=curves.shape[2] - 2)
    slopes = curves[..., 1:] - curves[..., :-1]
    return (curves.gather(2, knot) + slopes.gather(2, knot) * (place - knot)).reshape(images.shape)


def apply_correction(images: Tensor, curves: Tensor, grid: Tensor, sharpen: Tensor) -> Tensor:
    """Curves, then the interpolated grid (N x 12 x rows x columns) of 3x4 matrices, plus luma detail. Unclamped.

    The detail is luma less its 3x3 binomial blur. It is added to all channels alike, so colour noise stays as it is.
    """
    curved = apply_curves(images, curves)
    grey = luma(curved)
    padded = F.pad(grey, (1, 1, 1, 1), "replicate")
    rows = padded[:, :, :-2] + 2 * padded[:, :, 1:-1] + padded[:, :, 2:]
    detail = grey - (rows[..., :-2] + 2 * rows[..., 1:-1] + rows[..., 2:]) / 16
    *weights, output = (resize(column, images.shape[2:]) for column in grid.unflatten(1, (3, 4)).unbind(2))
    for weight, channel in zip(weights, curved.split(1, 1), strict=True):
        output = output + weight * channel
    return output + sharpen[:, None, None, None] * detail


def _convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.SiLU())


def _zeroed(layer: nn.Linear | nn.Conv2d) -> nn.Module:
    """A head that starts at zero, so that the untrained network is a plain stretch."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def _blur(cells: Tensor, sigma: float) -> Tensor:
    matrix = gaussian_matrix(GRID, cells.new_full((), sigma))
    return matrix @ cells @ matrix.T


class CurveGrid(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.shares = nn.Buffer(torch.tensor(_SHARES))
        self.fine = nn.Sequential(nn.AvgPool2d(2), _convolution(8, 24, 2), _convolution(24, 48, 2))
        self.coarse = nn.Sequential(_convolution(48, 64, 2), _convolution(64, 64))
        self.summary = nn.Sequential(
            nn.Linear(6 * len(_SHARES) + 3 + 48 + 64, 192), nn.SiLU(), nn.Dropout(0.1), nn.Linear(192, 128), nn.SiLU()
        )
        self.whole = _zeroed(nn.Linear(128, 3 * (_SEGMENTS + 3) + 12 + 4))
        self.context = nn.Linear(128, 48)
        self.merge = nn.Conv2d(64, 48, 1)
        self.local = nn.Sequential(_convolution(48, 32), _zeroed(nn.Conv2d(32, 14, 1)))

    def read(self, small: Tensor, stretched: Tensor, statistics: Tensor) -> tuple[Tensor, Tensor]:
        grey = luma(stretched)
        busy = F.pad((grey[..., 1:, 1:] - grey[..., :-1, :-1]).abs(), (0, 1, 0, 1))
        fine = self.fine(torch.cat([4 * small - 2, 4 * stretched - 2, 10 * busy, torch.log(luma(small) + 0.02) + 1], 1))
        coarse = self.coarse(fine)
        summary = self.summary(torch.cat([statistics, fine.mean((2, 3)), coarse.mean((2, 3))], 1))
        context = self.context(summary)[..., None, None] + resize(self.merge(coarse), fine.shape[2:])
        return self.whole(summary), self.local(fine + context)

    def predict(self, small: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From thumbnails to the curves, grid and sharpening that `apply_correction` takes."""
        levels = quantiles(small, self.shares)
        low, span = levels[..., :1], (levels[..., -1:] - levels[..., :1]).clamp(min=_LEAST_SPAN)
        stretched = ((small - low[..., None]) / span[..., None]).clamp(0, 1)
        statistics = torch.cat([4 * levels - 2, 4 * (levels - low) / span - 2, span.log() + 1], 2).flatten(1)
        whole, local = self.read(small, stretched, statistics)
        shape, matrix, amounts = whole.split([3 * (_SEGMENTS + 3), 12, 4], 1)
        curves = self._curves(shape.unflatten(1, (3, -1)), low, span)
        cells = apply_curves(F.avg_pool2d(small, THUMBNAIL // GRID), curves)
        return curves, self._grid(cells, matrix, amounts[:, 1:], resize(local, (GRID, GRID))), amounts[:, 0]

    @staticmethod
    def _curves(shape: Tensor, low: Tensor, span: Tensor) -> Tensor:
        """A rising curve over each channel's own range, blended with the identity."""
        steps, black, white, share = shape.split([_SEGMENTS, 1, 1, 1], 2)
        inputs = torch.arange(_LEVELS, device=shape.device) / (_LEVELS - 1)
        place = (inputs - low) / span
        ramps = (place[..., None] * _SEGMENTS - torch.arange(_SEGMENTS, device=shape.device)).clamp(0, 1)
        rising = (ramps @ steps.softmax(2)[..., None])[..., 0] + 0.15 * torch.tanh((place - place.clamp(0, 1)) / 0.3)
        return torch.lerp(inputs, 0.3 * black + rising * torch.exp(0.3 * white), torch.sigmoid(2 + 2 * share))

    @staticmethod
    def _grid(cells: Tensor, matrix: Tensor, amounts: Tensor, local: Tensor) -> Tensor:
        """Fold a colour matrix, two scales of local contrast and an evening of the light into one matrix a cell."""
        near, far = _blur(cells, 1.0), _blur(cells, 3.5)
        near_contrast, far_contrast, evening = amounts[..., None, None].split(1, 1)
        residual, near_local, brightness = (0.3 * local).split([12, 1, 1], 1)
        near_contrast = 0.5 * near_contrast + near_local
        light = torch.log(luma(far).clamp(min=0) + 0.05)
        gain = torch.exp(evening * (light.mean((2, 3), keepdim=True) - light) + brightness)
        mixing, offset = (0.3 * matrix[..., None, None] + residual).unflatten(1, (3, 4)).split([3, 1], 2)
        offset = offset - (mixing * far[:, None]).sum(2, keepdim=True)
        offset = offset - (near_contrast * near + 0.5 * far_contrast * far)[:, :, None]
        diagonal = (1 + near_contrast + 0.5 * far_contrast)[:, None] * torch.eye(3, device=cells.device)[
            ..., None, None
        ]
        return (gain[:, None] * torch.cat([mixing + diagonal, offset], 2)).flatten(1, 2)

    def forward(self, images: Tensor) -> Tensor:
        with torch.autocast(images.device.type, enabled=False):  # Half precision cannot tell 256 levels apart.
            return apply_correction(images, *self.predict(thumbnail(images)))
