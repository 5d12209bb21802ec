"""Checking result files and ranking them, with intervals that let a tie read as a tie."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from uwbench.benchmark.results import Result, read_result
from uwbench.datasets import DATASETS
from uwbench.errors import InputError, name_some
from uwbench.files import shipped
from uwbench.metrics import METRICS, Metric
from uwbench.pixels import Floats

RESAMPLES = 2000
_FIRST = ("psnr", "ssim", "mse", "ciede2000")
_POSSIBLE = {"psnr": (0, 100), "psnr-y": (0, 100), "ssim": (-1, 1), "mse": (0, 255**2), "ciede2000": (0, 200)}


@dataclass(frozen=True)
class Interval:
    """A mean and its 95% percentile bootstrap interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Row:
    result: Result
    scores: dict[str, Interval]
    rank: int | None
    gap: Interval | None
    """This method less the table's yardstick, image by image, on the table's ranking metric."""

    @property
    def tied(self) -> bool:
        return self.gap is not None and self.gap.low <= 0 <= self.gap.high


@dataclass(frozen=True)
class Table:
    dataset: str
    fingerprint: str
    count: int
    metrics: list[str]
    ranked_by: str | None
    yardstick: str | None
    """The leader, unless another method was asked for."""
    rows: list[Row]


@cache
def describe_metric(name: str) -> Metric | None:
    return METRICS.get(name)


def result_files(folder: Path) -> list[Path]:
    paths = (path for path in folder.glob("*/*") if path.suffix.lower() == ".json" and path.parent.name != "speed")
    return sorted(path for path in paths if not (path.name.startswith(".") or path.parent.name.startswith(".")))


def read_results(folder: Path | None = None, dataset: str | None = None) -> list[Result]:
    """The results in `folder`. By default: the published ones, overlaid with those in `./leaderboard`."""
    if folder and not folder.is_dir():
        raise InputError(f"There is no folder of results at {folder}")
    paths = {
        (p.parent.name, p.name): p
        for f in ([folder] if folder else [shipped("leaderboard"), Path("leaderboard")])
        for p in result_files(f)
    }
    results = [read_result(path) for (name, _), path in paths.items() if dataset in (None, name)]
    if not results:
        known = name_some(sorted({name for name, _ in paths}), 20)
        raise InputError(
            f"No results for {dataset}; there are results for: {known}" if known else "No results; run `uwbench bench`"
        )
    return results


def with_identity(results: Sequence[Result]) -> list[Result]:
    """Add the published `identity` row of any of these data sets that lacks one."""
    lacking = {r.fingerprint for r in results} - {r.fingerprint for r in results if r.method == "identity"}
    published = map(read_result, shipped("leaderboard").glob("*/identity.json")) if lacking else ()
    return [*results, *(result for result in published if result.fingerprint in lacking)]


def check_result(result: Result) -> None:
    """What can be told of an entry without its pictures: the published test set, and possible scores."""
    dataset = DATASETS.get(result.dataset)
    where = f"{result.dataset}/{result.method}"
    if dataset and dataset.fingerprint not in (None, result.fingerprint):
        raise InputError(f"{where} was scored on a copy of the data whose pixels differ from the published test set")
    if dataset and dataset.images and tuple(result.images) != dataset.images:
        raise InputError(f"{where} does not list the {len(dataset.images)} test images in their order")
    if stray := set(result.training.overlap) - set(result.images):
        raise InputError(f"{where} names overlapping images that are not in the test set: {name_some(sorted(stray))}")
    for name, (low, high) in _POSSIBLE.items():
        if any(value is not None and not low <= value <= high for value in result.scores.get(name, ())):
            raise InputError(f"{where} has a {name} outside {low} to {high}")
        if dataset and None in result.scores.get(name, ()):
            raise InputError(f"{where} leaves out the {name} of some images")


def check_folder(folder: Path) -> None:
    seen: set[Path] = set()
    for path in result_files(folder):
        result = read_result(path)
        check_result(result)
        if path != result.path_in(folder):
            raise InputError(f"{path} should be {result.path_in(folder)}, going by its contents")
        if (folded := Path(str(path).lower())) in seen:
            raise InputError(f"{path} differs from another entry only in letter case")
        seen.add(folded)


def bootstrap(scores: Floats) -> list[Interval | None]:
    """An interval for each row of a matrix with one column an image. NaN marks an undefined score.

    Every row sees the same resamples, from NumPy's frozen legacy generator, so that tables are reproducible.
    """
    count, defined = scores.shape[1], ~np.isnan(scores)
    draws = np.random.RandomState(0).multinomial(count, np.full(count, 1 / count), RESAMPLES).T.astype(float)
    values = np.where(defined, scores, 0)
    means = values.sum(1) / np.maximum(defined.sum(1), 1)
    resampled = means[:, None] + (values - means[:, None] * defined) @ draws / np.maximum(defined @ draws, 1)
    ends = np.sort(resampled)[:, [RESAMPLES // 40, -1 - RESAMPLES // 40]]
    return [
        Interval(mean, *pair) if some else None
        for mean, pair, some in zip(means.tolist(), ends.tolist(), defined.sum(1), strict=True)
    ]


def _table(results: list[Result], against: str | None, group: str | None) -> Table:
    first = results[0]
    if odd := [result.method for result in results if result.images != first.images]:
        raise InputError(f"{name_some(odd)} and {first.method} list different images of {first.dataset}")
    if group and group not in first.groups:
        raise InputError(
            f"{first.dataset} has no group {group}; it has: {name_some(sorted(set(first.groups))) or 'none'}"
        )
    columns = [index for index in range(len(first.images)) if not group or first.groups[index] == group]
    found = {name: describe_metric(name) for result in results for name in result.scores}
    names = sorted(found, key=lambda n: ((*_FIRST, n).index(n), not getattr(found[n], "paired", False), n))
    absent = [None] * len(first.images)
    matrix = {n: np.array([result.scores.get(n, absent) for result in results], float)[:, columns] for n in names}
    intervals = iter(bootstrap(np.concatenate(list(matrix.values()))))
    by_metric = {name: [next(intervals) for _ in results] for name in names}
    scores = [{name: i for name in names if (i := by_metric[name][index])} for index in range(len(results))]

    metric = next((m for name in names if (m := found[name]) and m.paired), None)
    if metric is None:
        rows = [Row(result, score, None, None) for result, score in zip(results, scores, strict=True)]
        return Table(
            first.dataset,
            first.fingerprint,
            len(columns),
            names,
            None,
            None,
            sorted(rows, key=lambda r: r.result.method != "identity"),
        )
    sign = -1 if metric.higher_is_better else 1
    merit = [sign * score[metric.name].mean if metric.name in score else np.inf for score in scores]
    eligible = [merit[index] < np.inf and not result.training.overlap for index, result in enumerate(results)]
    order = sorted(range(len(results)), key=lambda index: (not eligible[index], merit[index]))
    methods = [result.method for result in results]
    if against and against not in methods:
        raise InputError(f"{first.dataset} has no row for {against}")
    yardstick = methods.index(against) if against else order[0]
    gaps = bootstrap(matrix[metric.name] - matrix[metric.name][yardstick])
    ranked = [merit[index] for index in order if eligible[index]]
    rows = [
        Row(
            results[i],
            scores[i],
            ranked.index(merit[i]) + 1 if eligible[i] else None,
            None if i == yardstick else gaps[i],
        )
        for i in order
    ]
    return Table(first.dataset, first.fingerprint, len(columns), names, metric.name, methods[yardstick], rows)


def make_tables(results: Iterable[Result], against: str | None = None, group: str | None = None) -> list[Table]:
    """A table for each data set, those with references first. Results on differing pixels never share a table."""
    sets: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for result in sorted(results, key=lambda result: result.method):
        sets[result.dataset, result.fingerprint].append(result)
    tables = [_table(found, against, group) for _, found in sorted(sets.items())]
    return sorted(
        tables, key=lambda table: (table.ranked_by is None, table.dataset != "uieb-256", table.dataset == "builtin")
    )
