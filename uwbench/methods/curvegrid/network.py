"""The definition of CurveGrid. Training, the GPU and export run it; the CPU path is checked against it."""

from typing import NamedTuple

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
_GOOD_ODDS, _LAMP_ODDS = 4.5, -1.5  # The log-odds at which each exception half applies.
_DECISIVENESS = 2.0
_MOST_LAMP = 0.7  # Stopping short of the lamp's parameters halves the harm of a wrong verdict.
_STATISTICS = 3 * (2 * len(_SHARES) + 2)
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


def _correlations(images: Tensor) -> Tensor:
    """Of each channel with the next, N x 3. A red that does not follow green is mostly not the scene's."""
    centred = images.flatten(2) - images.mean((2, 3))[..., None]
    unit = centred / ((centred * centred).mean(2, keepdim=True) + 1e-4).sqrt()
    return (unit * unit.roll(-1, 1)).mean(2)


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


class _View(NamedTuple):
    """A thumbnail and what is measured on it. `low` and `span` are each channel's 0.5th to 99.5th percentile."""

    small: Tensor
    stretched: Tensor
    light: Tensor
    busy: Tensor
    low: Tensor
    span: Tensor
    statistics: Tensor


def _view(small: Tensor, shares: Tensor) -> _View:
    levels = quantiles(small, shares)
    low, span = levels[..., :1], (levels[..., -1:] - levels[..., :1]).clamp(min=_LEAST_SPAN)
    stretched = ((small - low[..., None]) / span[..., None]).clamp(0, 1)
    spreads = torch.cat([4 * levels - 2, 4 * (levels - low) / span - 2, span.log() + 1], 2).flatten(1)
    statistics = torch.cat([spreads, 6 * _correlations(stretched) - 4], 1)
    grey = luma(stretched)
    busy = 10 * F.pad((grey[..., 1:, 1:] - grey[..., :-1, :-1]).abs(), (0, 1, 0, 1))
    return _View(small, stretched, torch.log(luma(small) + 0.02) + 1, busy, low, span, statistics)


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

    def forward(self, view: _View) -> tuple[Tensor, Tensor]:
        fine = self.fine(torch.cat([4 * view.small - 2, 4 * view.stretched - 2, view.busy, view.light], 1))
        coarse = self.coarse(fine)
        summary = self.summary(torch.cat([view.statistics, fine.mean((2, 3)), coarse.mean((2, 3))], 1))
        context = self.context(summary)[..., None, None] + resize(self.merge(coarse), fine.shape[2:])
        return self.whole(summary), self.local(fine + context)


class _Judge(nn.Module):
    """The log-odds that a picture is already good and that it is lamp-lit, and the parameters for a lamp-lit one.

    Real pairs are few, and the main reader scores worse on them if it must also learn these two exceptions.
    """

    def __init__(self) -> None:
        super().__init__()
        self.hidden = nn.Sequential(nn.Linear(_STATISTICS + 16 + 3, 96), nn.SiLU(), nn.Linear(96, 64), nn.SiLU())
        self.verdict, self.lamp = _zeroed(nn.Linear(64, 2)), _zeroed(nn.Linear(64, sum(_WHOLE)))

    def forward(self, view: _View) -> tuple[Tensor, Tensor]:
        cells = F.avg_pool2d(view.light, THUMBNAIL // 4).flatten(1)
        cells = cells - cells.mean(1, keepdim=True)
        texture = torch.stack([view.busy.mean((1, 2, 3)), (view.busy * view.busy).mean((1, 2, 3))], 1)
        spread = cells.abs().mean(1, keepdim=True)
        hidden = self.hidden(torch.cat([view.statistics, 2 * cells, 8 * spread - 2, torch.log(texture + 0.01)], 1))
        evening = torch.arange(sum(_WHOLE), device=cells.device) == sum(_WHOLE) - 1  # It starts switched on.
        return 8 * self.verdict(hidden), self.lamp(hidden) + 0.7 * evening.to(cells)


def _unevenness(view: _View) -> Tensor:
    return F.avg_pool2d(view.light, THUMBNAIL // 8).flatten(1).std(1, keepdim=True)


class CurveGrid(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.shares = nn.Buffer(torch.tensor(_SHARES))
        self.daylight, self.judge = _Daylight(), _Judge()

    def predict(self, small: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From thumbnails to the curves, grid and sharpening that `apply_correction` takes."""
        view = _view(small, self.shares)
        odds, for_lamps = self.judge(view)
        good, lamp_lit = odds.split(1, 1)
        curves, grid, sharpen = self._correction(
            view, for_lamps, _MOST_LAMP * torch.sigmoid(_DECISIVENESS * (lamp_lit - _LAMP_ODDS))
        )
        good = torch.sigmoid(_DECISIVENESS * (good - _GOOD_ODDS))
        same_curves = torch.arange(_LEVELS, device=small.device) / (_LEVELS - 1)
        same_grid = torch.eye(3, 4, device=small.device).reshape(12, 1, 1)
        curves, grid = (
            torch.lerp(curves, same_curves, good[..., None]),
            torch.lerp(grid, same_grid, good[..., None, None]),
        )
        return curves, grid, sharpen * (1 - good[:, 0])

    def _lesson(self, images: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """The training outputs, and the judge's loss. The pairs themselves are its labels.

        A target is good, and so is an input that equals it. An input is lamp-lit if its light is much less even
        than its target's, and then it takes the lamp's parameters whatever the judge says.
        """
        before, after = (_view(thumbnail(pictures), self.shares) for pictures in (images, targets))
        (odds, for_lamps), (target_odds, _) = self.judge(before), self.judge(after)
        good = ((before.small - after.small) ** 2).flatten(1).mean(1, keepdim=True) < 1e-4
        lamp_lit = (_unevenness(before) > 1.4 * _unevenness(after) + 0.05).float()
        loss = F.binary_cross_entropy_with_logits(odds, torch.cat([good.float(), lamp_lit], 1))
        loss = loss + ((1 - lamp_lit) * (F.softplus(-target_odds[:, :1]) + F.softplus(target_odds[:, 1:]))).mean() / 2
        return apply_correction(images, *self._correction(before, for_lamps, lamp_lit)), 0.05 * loss

    def _correction(self, view: _View, for_lamps: Tensor, lamp_lit: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        whole, local = self.daylight(view)
        shape, matrix, amounts = torch.lerp(whole, for_lamps, lamp_lit).split(_WHOLE, 1)
        curves = self._curves(shape.unflatten(1, (3, -1)), view.low, view.span)
        cells = apply_curves(F.avg_pool2d(view.small, THUMBNAIL // GRID), curves)
        local = resize(local * (1 - lamp_lit[..., None, None]), (GRID, GRID))
        return curves, self._grid(cells, matrix, amounts[:, 1:], local), amounts[:, 0]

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

    def forward(self, images: Tensor, targets: Tensor | None = None) -> Tensor | tuple[Tensor, Tensor]:
        with torch.autocast(images.device.type, enabled=False):  # Half precision cannot tell 256 levels apart.
            if targets is not None:
                return self._lesson(images, targets)
            return apply_correction(images, *self.predict(thumbnail(images)))
