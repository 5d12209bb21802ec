"""Timed jobs on metrics, the benchmark and the leaderboard."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from uwbench.benchmark.evaluate import evaluate
from uwbench.enhancer import load
from uwbench.metrics import METRICS, score
from uwbench.simulation.sampler import generator
from uwbench.workflows.jobs import Call, Job, command, frame, photo


def _leaderboard(scratch: Path, scale: int) -> Call:
    entry, rng, folder = evaluate("identity"), generator(0), scratch / f"entries-{scale}"
    shared = {"dataset": "many", "images": list(map(str, range(90))), "groups": [], "fingerprint": "0" * 64}
    for index in range(500 * scale):
        scores = {name: rng.random(90).tolist() for name in entry.scores}
        entry.model_copy(update=shared | {"method": f"m{index}", "scores": scores}).save(folder)
    return command("leaderboard", "--results", folder)


def jobs(scratch: Path, clip: Path | None) -> Iterator[Job]:
    pairs = {scale: (image := frame(scale), load("stretch").enhance(image)) for scale in (1, 10)}

    def scoring(metrics: str, scale: int) -> Call:
        return partial(score, *pairs[scale], metrics)

    def with_scikit_image() -> object:
        window = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False}
        return peak_signal_noise_ratio(*pairs[1]), structural_similarity(*pairs[1], channel_axis=2, **window)

    yield Job("`psnr` and `ssim` at 1080p", partial(scoring, "psnr,ssim"), ("scikit-image", with_scikit_image))
    for metric in METRICS.all():
        if not metric.extra:
            yield Job(f"`{metric.name}` at 1080p", partial(scoring, metric.name))
    yield Job("`uwbench score`, a 1080p pair", lambda scale: command("score", *[photo(scratch, scale)] * 2))
    again, first = partial(evaluate, "cabanet", output=scratch / "results"), partial(evaluate, "cabanet")
    yield Job("Scoring `cabanet` on `builtin` again", lambda _: again, ("The first time", first), scales=False)
    yield Job("`uwbench leaderboard`, 500 entries", partial(_leaderboard, scratch))
