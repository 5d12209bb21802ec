"""Timing whole jobs, each beside the least that it could take or the usual tool for it."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import torch
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from uwbench.batch import enhance_folder
from uwbench.benchmark.evaluate import evaluate
from uwbench.benchmark.speed import sample_frame, time_call
from uwbench.clips import enhance_clip
from uwbench.enhancer import load
from uwbench.losses import weighted_loss
from uwbench.media.images import read_photo, write_image, write_photo
from uwbench.media.video import transcode
from uwbench.methods.unet import UNET, UNet
from uwbench.metrics import METRICS, score
from uwbench.simulation.depth import estimate_depth
from uwbench.simulation.formation import render, simulate
from uwbench.simulation.sampler import draw_rows, generator
from uwbench.simulation.selection import Selector
from uwbench.threads import map_ahead
from uwbench.training.feed import Feed, select_scenes
from uwbench.training.settings import make_settings
from uwbench.training.sources import CLEAR, read_banks

Call = Callable[[], object]
Job = tuple[str, Call] | tuple[str, Call, str, Call]


def _command(*arguments: object) -> Call:
    return partial(
        subprocess.run, [sys.executable, "-m", "uwbench", *map(str, arguments)], check=True, capture_output=True
    )


def _files(scratch: Path, clip: Path | None) -> Iterator[Job]:
    enhancer = load()

    def folder(count: int, size: tuple[int, int]) -> list[Path]:
        paths = [scratch / f"in-{count}" / f"{index}.jpg" for index in range(count)]
        write_image(paths[0], sample_frame(*size))
        for path in paths[1:]:
            path.write_bytes(paths[0].read_bytes())
        return paths

    def enhance(paths: list[Path]) -> Call:
        return partial(enhance_folder, paths[0].parent, scratch / "out", enhancer, overwrite=True)

    def copy(paths: list[Path]) -> Call:
        return lambda: list(map_ahead(lambda path: write_photo(scratch / "copy" / path.name, read_photo(path)), paths))

    large = folder(12, (4000, 3000))
    yield "`uwbench --help`", _command("--help")
    yield (
        "One 12 MP JPEG from a cold command line",
        _command("enhance", large[0], "-o", scratch / "one.jpg", "--overwrite"),
    )
    yield "Folder of twelve 12 MP JPEGs", enhance(large), "Decode and encode them", copy(large)
    yield (
        "Folder of 10,000 frames at 320x240",
        enhance(folder(10_000, (320, 240))),
        "1,000 frames",
        enhance(folder(1000, (320, 240))),
    )
    if clip:
        output = scratch / "clip.mp4"
        yield (
            "The clip",
            partial(enhance_clip, clip, output, enhancer, overwrite=True),
            "Decode and encode it",
            partial(transcode, clip, output, None),
        )
    small, huge = sample_frame(4000, 2500), sample_frame(12_500, 8000)
    yield "CurveGrid at 100 MP", partial(enhancer.enhance, huge), "At 10 MP", partial(enhancer.enhance, small)
    paper = sample_frame(1230, 870)
    for name in ("dcp", "udcp", "fusion", "retinex", "ibla", "cabanet"):
        yield f"`{name}` at 870x1230", partial(load(name, "cpu").enhance, paper)


def _scores(scratch: Path) -> Iterator[Job]:
    image = sample_frame(1920, 1080)
    other = load("stretch").enhance(image)

    def with_scikit_image() -> object:
        window = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False}
        return peak_signal_noise_ratio(other, image), structural_similarity(other, image, channel_axis=2, **window)

    yield "`psnr` and `ssim` at 1080p", partial(score, image, other, "psnr,ssim"), "scikit-image", with_scikit_image
    for metric in METRICS.all():
        if not metric.extra:
            yield f"`{metric.name}` at 1080p", partial(metric.measure, image, other)
    yield (
        "`bench` again on `builtin`",
        partial(evaluate, "cabanet", output=scratch / "results"),
        "First time",
        partial(evaluate, "cabanet"),
    )
    entry, rng = evaluate("identity"), generator(0)
    for index in range(500):
        scores = {name: rng.random(90).tolist() for name in entry.scores}
        changes = {
            "method": f"m{index}",
            "dataset": "many",
            "images": list(map(str, range(90))),
            "groups": [],
            "fingerprint": "0" * 64,
        }
        entry.model_copy(update=changes | {"scores": scores}).save(scratch / "many")
    yield "`uwbench leaderboard` with 500 entries", _command("leaderboard", "--results", scratch / "many")


def _training() -> Iterator[Job]:
    rng, cpu, settings = generator(0), torch.device("cpu"), make_settings(UNET, {"steps": 16})
    banks = read_banks(settings, None)
    feed = Feed(banks, select_scenes(banks[CLEAR], settings, cpu), settings, cpu)
    (inputs, clear), network = feed.batch(rng), UNet()
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)

    def step() -> None:
        weighted_loss(settings.losses, network(inputs), clear).backward()
        optimiser.step()
        optimiser.zero_grad()

    yield (
        "Depth and rendering, 8 pairs at 256x256",
        lambda: render(clear, estimate_depth(clear, rng), draw_rows(rng, 8)),
    )
    yield "Selecting scenes for 8 photos", partial(Selector().screen, clear, estimate_depth(clear, rng), rng)
    yield "Making a batch of 8 pairs", partial(feed.batch, rng), "One U-Net step on it", step
    yield "`simulate` at 12 MP", partial(simulate, sample_frame(4000, 3000))


def time_workflows(clip: Path | None = None) -> Iterator[str]:
    """The lines of a Markdown table. Each time is the median of at least three runs."""
    yield "| Job | ms | Beside | ms | Ratio |\n|---|---|---|---|---|"
    with tempfile.TemporaryDirectory() as folder:
        for jobs in (_files(Path(folder), clip), _scores(Path(folder)), _training()):
            for job in jobs:
                ours = time_call(job[1], least=3).median
                if len(job) == 2:
                    yield f"| {job[0]} | {ours:,.1f} | | | |"
                else:
                    theirs = time_call(job[3], least=3).median
                    yield f"| {job[0]} | {ours:,.1f} | {job[2]} | {theirs:,.1f} | {ours / theirs:.2f} |"
