"""A metric as numbers for each item that add up to a corpus score, which makes resampling a matrix product."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

CONFIDENCE = 0.95


def percent(sums: Numbers) -> Numbers:
    return 100 * sums[..., 0] / np.maximum(sums[..., 1], 1)


@dataclass(frozen=True)
class Scores:
    signature: str  # names the variant: two scores can be compared only if their signatures are equal
    statistics: Numbers  # (items, numbers)
    total: Callable[[Numbers], Numbers] = percent  # from summed statistics (..., numbers) to scores (...)

    @staticmethod
    def mean(signature: str, values: Sequence[float]) -> "Scores":
        """For a metric that is the mean of one value from 0 to 1 for each item."""
        return Scores(signature, np.stack([np.asarray(values, dtype=np.float64), np.ones(len(values))], axis=1))

    @property
    def value(self) -> float:
        return float(self.total(self.statistics.sum(axis=0)))

    def grouped(self, units: Sequence[int], count: int) -> "Scores":
        """The same score, with the items of each unit added up, so that they are resampled together."""
        sums = np.zeros((count, self.statistics.shape[1]))
        np.add.at(sums, list(units), self.statistics)
        return replace(self, statistics=sums)

    def resampled(self, resamples: int, seed: int) -> Numbers:
        """The score on test sets drawn with replacement. The same seed and size draw the same sets, so systems pair."""
        return np.concatenate(
            [self.total(weights @ self.statistics) for weights in _draws(len(self.statistics), resamples, seed)]
        )


def _draws(size: int, resamples: int, seed: int) -> Iterator[Numbers]:
    generator, at_once = np.random.default_rng(seed), max(1, 2**20 // size)
    for done in range(0, resamples, at_once):
        drawn = generator.integers(size, size=(min(at_once, resamples - done), size))
        yield np.stack([np.bincount(row, minlength=size) for row in drawn]).astype(np.float64)


def interval(resampled: Numbers) -> tuple[float, float]:
    low, high = np.quantile(resampled, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)


def paired_p_value(difference: float, resampled_differences: Numbers) -> float:
    """Two-sided: how often chance alone moves the difference by as much as the difference itself."""
    extreme = np.abs(resampled_differences - difference) >= abs(difference) - 1e-12
    return float((extreme.sum() + 1) / (len(extreme) + 1))
