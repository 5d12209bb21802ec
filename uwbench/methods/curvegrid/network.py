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
_STATISTICS = 3 * (2 * len(_SHARES) + 1)
_WHOLE = [3 * (_SEGMENTS + 3), 12, 4]  # The curves; the matrix; and sharpening, two contrasts and evening.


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


class _Daylight(nn.Module):
    """The main reader: from the thumbnail and its statistics to the whole-picture and the local parameters."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(nn.AvgPool2d(2), _convolution(8, 24, 2), _convolution(24, 48, 2))
        self.coarse = nn.Sequential(_convolution(48, 64, 2), _convolution(64, 64))
        self.summary = nn.Sequential(
            nn.Linear(_STATISTICS + 48 + 64, 192), nn.SiLU(), nn.Dropout(0.1), nn.Linear(192, 128), nn.SiLU()
        )
        self.whole = _zeroed(nn.Linear(128, sum(_WHOLE)))
        self.context = nn.Linear(128, 48)
        self.merge = nn.Conv2d(64, 48, 1)
        self.local = nn.Sequential(_convolution(48, 32), _zeroed(nn.Conv2d(32, 14, 1)))

    def forward(self, planes: Tensor, statistics: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.fine(planes)
        coarse = self.coarse(fine)
        summary = self.summary(torch.cat([statistics, fine.mean((2, 3)), coarse.mean((2, 3))], 1))
        context = self.context(summary)[..., None, None] + resize(self.merge(coarse), fine.shape[2:])
        return self.whole(summary), self.local(fine + context)


class _Judge(nn.Module):
    """How far a picture is already good, how far it is lamp-lit, and the parameters for a lamp-lit one.

    Real pairs are few and soon overfitted, while made pairs are endless. Keeping these questions apart from the main
    reader lets each learn at its own pace. Neither answer has labels: the picture's loss trains both.
    """

    def __init__(self) -> None:
        super().__init__()
        self.hidden = nn.Sequential(nn.Linear(_STATISTICS + 16 + 3, 96), nn.SiLU(), nn.Linear(96, 64), nn.SiLU())
        self.verdict, self.lamp = _zeroed(nn.Linear(64, 2)), _zeroed(nn.Linear(64, sum(_WHOLE)))

    def forward(self, light: Tensor, busy: Tensor, statistics: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        cells = F.avg_pool2d(light, THUMBNAIL // 4).flatten(1)
        cells = cells - cells.mean(1, keepdim=True)
        texture = torch.stack([busy.mean((1, 2, 3)), (busy * busy).mean((1, 2, 3))], 1)
        spread = cells.abs().mean(1, keepdim=True)
        hidden = self.hidden(torch.cat([statistics, 2 * cells, 8 * spread - 2, torch.log(texture + 0.01)], 1))
        good, lamp_lit = torch.sigmoid(4 * self.verdict(hidden) - 2.5).split(1, 1)
        evening = torch.arange(sum(_WHOLE), device=light.device) == sum(_WHOLE) - 1  # It starts switched on.
        return good, lamp_lit, self.lamp(hidden) + 0.7 * evening.to(light)


class CurveGrid(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.shares = nn.Buffer(torch.tensor(_SHARES))
        self.daylight, self.judge = _Daylight(), _Judge()

    def predict(self, small: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From thumbnails to the curves, grid and sharpening that `apply_correction` takes."""
        levels = quantiles(small, self.shares)
        low, span = levels[..., :1], (levels[..., -1:] - levels[..., :1]).clamp(min=_LEAST_SPAN)
        statistics = torch.cat([4 * levels - 2, 4 * (levels - low) / span - 2, span.log() + 1], 2).flatten(1)
        stretched = ((small - low[..., None]) / span[..., None]).clamp(0, 1)
        grey, light = luma(stretched), torch.log(luma(small) + 0.02) + 1
        busy = 10 * F.pad((grey[..., 1:, 1:] - grey[..., :-1, :-1]).abs(), (0, 1, 0, 1))

        whole, local = self.daylight(torch.cat([4 * small - 2, 4 * stretched - 2, busy, light], 1), statistics)
        good, lamp_lit, for_lamps = self.judge(light, busy, statistics)
        shape, matrix, amounts = torch.lerp(whole, for_lamps, lamp_lit).split(_WHOLE, 1)
        curves = self._curves(shape.unflatten(1, (3, -1)), low, span)
        cells = apply_curves(F.avg_pool2d(small, THUMBNAIL // GRID), curves)
        grid = self._grid(cells, matrix, amounts[:, 1:], resize(local * (1 - lamp_lit[..., None, None]), (GRID, GRID)))

        same_curves = torch.arange(_LEVELS, device=small.device) / (_LEVELS - 1)
        same_grid = torch.eye(3, 4, device=small.device).reshape(12, 1, 1)
        curves, grid = (
            torch.lerp(curves, same_curves, good[..., None]),
            torch.lerp(grid, same_grid, good[..., None, None]),
        )
        return curves, grid, amounts[:, 0] * (1 - good[:, 0])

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
