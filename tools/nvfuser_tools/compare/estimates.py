"""Estimates the logarithm of each row's time or speed-up, and the variance of that estimate."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median, variance

from scipy.special import stdtrit

from nvfuser_tools.results.run import Row, Run

# For a normal distribution, these are the variance of a median divided by that of a mean, and the
# interquartile range in standard deviations.
MEDIAN_PENALTY = math.pi / 2
IQR = 1.349
# A few repetitions can agree by chance. So in a file of at least 20 repeated rows, the typical
# spread of all rows counts as four more repetitions of each.
ROWS_TO_POOL = 20
POOLED_FREEDOM = 4


@dataclass(frozen=True)
class Estimate:
    value: float
    variance: float | None  # None where the file records no spread
    freedom: float = math.inf

    def __sub__(self, other: "Estimate") -> "Estimate":
        """Returns the difference, with the degrees of freedom of Welch's test."""
        known = [(e.variance, e.freedom) for e in (self, other) if e.variance is not None]
        total = sum(each for each, _ in known)
        weight = sum(each**2 / freedom for each, freedom in known)
        freedom = total**2 / weight if weight else math.inf
        return Estimate(self.value - other.value, total if known else None, freedom)


Spread = tuple[float, int]  # A variance, and its degrees of freedom.


def among_repetitions(values: list[float]) -> Spread | None:
    """Returns the spread of one repetition.

    The fifth at each end is winsorised (Yuen, 1974), so one stall cannot hide a change.
    """
    logs = sorted(map(math.log, values))
    count = len(logs)
    if count < 2:
        return None
    cut = count // 5
    kept = count - 2 * cut
    spread = variance([min(max(each, logs[cut]), logs[-1 - cut]) for each in logs])
    return spread * count * (count - 1) / (kept * (kept - 1)), kept - 1


def pooled(spreads: Mapping[str, Spread | None]) -> Mapping[str, Spread | None]:
    known = {name: each for name, each in spreads.items() if each}
    if len(known) < ROWS_TO_POOL:
        return spreads
    typical = median(spread for spread, _ in known.values())
    widened = {}
    for name, (spread, freedom) in known.items():
        mixed = (freedom * spread + POOLED_FREEDOM * typical) / (freedom + POOLED_FREEDOM)
        widened[name] = max(spread, mixed), freedom + POOLED_FREEDOM
    return {**spreads, **widened}


def estimate(value: float, row: Row, among: Spread | None, within: Spread | None) -> Estimate:
    """Takes the larger variance of the median: from the repetitions, or from their samples."""
    candidates = [within] if within else []
    if among:
        candidates.append((MEDIAN_PENALTY * among[0] / row.repetitions, among[1]))
    return Estimate(math.log(value), *max(candidates, default=(None, math.inf)))


def estimate_times(run: Run) -> dict[str, Estimate]:
    def among(row: Row) -> Spread | None:
        if row.deviation is not None and row.repetitions > 1:
            return row.deviation**2, row.repetitions - 1
        return None if row.disturbed else among_repetitions(row.times_us)

    def within(row: Row) -> Spread | None:
        if "noise" not in row.counters or not row.iterations or row.iterations < 2:
            return None
        samples = row.iterations * row.repetitions
        return MEDIAN_PENALTY * (min(row.counters["noise"], 1e6) / IQR) ** 2 / samples, samples - 1

    spreads = pooled({name: among(row) for name, row in run.rows.items()})
    return {
        name: estimate(row.time_us, row, spreads[name], within(row))
        for name, row in run.rows.items()
    }


def estimate_speedups(run: Run) -> dict[str, Estimate]:
    """Covers the rows whose speed-up the program took within rounds, with an interval."""

    def within(row: Row, low: float, high: float) -> Spread:
        freedom = max((row.iterations or 0) * row.repetitions, row.repetitions, 2) - 1
        deviation = math.log(high / low) / 2 / float(stdtrit(freedom, 0.975))
        return deviation**2 / row.repetitions, freedom

    intervals = {
        name: interval
        for name, row in run.rows.items()
        if row.speedups and not row.disturbed
        if (interval := run.speedup_interval(row)) and interval[0] < interval[1] < math.inf
    }
    rows = {name: run.rows[name] for name in intervals}
    spreads = pooled({name: among_repetitions(row.speedups) for name, row in rows.items()})
    return {
        name: estimate(median(row.speedups), row, spreads[name], within(row, *intervals[name]))
        for name, row in rows.items()
    }
