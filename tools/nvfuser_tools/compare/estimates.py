"""Estimates the logarithm of each row's time, and the variance of that estimate."""

import math
from dataclasses import dataclass
from statistics import median, variance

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


def among_repetitions(row: Row) -> tuple[float, int] | None:
    """The variance of one repetition, and its degrees of freedom.

    The fifth at each end is winsorised (Yuen, 1974), so one stall cannot hide a change.
    """
    if row.deviation is not None and row.repetitions > 1:
        return row.deviation**2, row.repetitions - 1
    logs = sorted(map(math.log, row.times_us))
    count = len(logs)
    if count < 2:
        return None
    cut = count // 5
    kept = count - 2 * cut
    spread = variance([min(max(each, logs[cut]), logs[-1 - cut]) for each in logs])
    return spread * count * (count - 1) / (kept * (kept - 1)), kept - 1


def estimate_row(row: Row, among: tuple[float, int] | None, typical: float | None) -> Estimate:
    candidates: list[tuple[float, float]] = []
    if among:
        spread, freedom = among
        if typical is not None:
            pooled = (freedom * spread + POOLED_FREEDOM * typical) / (freedom + POOLED_FREEDOM)
            spread, freedom = max(spread, pooled), freedom + POOLED_FREEDOM
        candidates.append((spread / row.repetitions, freedom))
    samples = (row.iterations or 1) * row.repetitions
    if "noise" in row.counters and row.iterations and row.iterations > 1:
        candidates.append(((min(row.counters["noise"], 1e6) / IQR) ** 2 / samples, samples - 1))
    if not candidates:
        return Estimate(math.log(row.time_us), None)
    of_mean, degrees = max(candidates)
    return Estimate(math.log(row.time_us), MEDIAN_PENALTY * of_mean, degrees)


def estimate_rows(run: Run) -> dict[str, Estimate]:
    among = {name: among_repetitions(row) for name, row in run.rows.items()}
    spreads = [each[0] for each in among.values() if each]
    typical = median(spreads) if len(spreads) >= ROWS_TO_POOL else None
    return {name: estimate_row(row, among[name], typical) for name, row in run.rows.items()}
