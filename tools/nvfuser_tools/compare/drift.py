"""Estimates drift: how far the machine's speed moved between two runs.

The spread within one run cannot show that.
"""

from statistics import median, quantiles

from nvfuser_tools.compare.estimates import Estimate
from nvfuser_tools.results.run import Run

LEAST_ROWS = 10
DECILE = 1.282  # The 90th percentile of a standard normal distribution.
# Drift gets a t distribution with few degrees of freedom, because it has long tails: a shared
# machine's bandwidth can jump by half.
FREEDOM = 8


def estimate_drift(changes: dict[str, Estimate], run: Run) -> Estimate:
    """Returns the part of the changes' spread that their recorded variance does not explain.

    Drift is estimated from the baseline rows, which a change to the fused code leaves alone, or
    from all rows if there are fewer than ten baselines. Only the narrower side of the spread
    counts: drift goes both ways, and regressions must not pass for it.
    """
    baselines = [each for name, each in changes.items() if run.rows[name].identity.is_baseline]
    witnesses = baselines if len(baselines) >= LEAST_ROWS else list(changes.values())
    if len(witnesses) < LEAST_ROWS:
        return Estimate(0, None)
    lowest, *_, highest = quantiles([each.value for each in witnesses], n=10, method="inclusive")
    deviation = max(0, min(-lowest, highest)) / DECILE
    excess = deviation**2 - median(each.variance or 0 for each in witnesses)
    return Estimate(0, excess if excess > 0 else None, FREEDOM)
