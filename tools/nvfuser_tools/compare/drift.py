"""How far times moved between two runs by themselves, which no spread within a run can show."""

from statistics import median, quantiles

from nvfuser_tools.compare.estimates import Estimate
from nvfuser_tools.results.run import Run

LEAST_ROWS = 10
DECILE = 1.282  # of a normal distribution, in deviations
# Drift has long tails: a shared machine's bandwidth can jump by half.
FREEDOM = 8


def estimate_drift(changes: dict[str, Estimate], run: Run) -> Estimate:
    """The part of the changes' spread that their recorded variance does not explain.

    Baselines are the best witnesses, since a change to the fused code leaves them alone. Only the
    narrower side counts: drift goes both ways, and regressions must not pass for it.
    """
    baselines = [each for name, each in changes.items() if run.rows[name].identity.is_baseline]
    witnesses = baselines if len(baselines) >= LEAST_ROWS else list(changes.values())
    if len(witnesses) < LEAST_ROWS:
        return Estimate(0, None)
    lowest, *_, highest = quantiles([each.value for each in witnesses], n=10, method="inclusive")
    deviation = max(0, min(-lowest, highest)) / DECILE
    excess = deviation**2 - median(each.variance or 0 for each in witnesses)
    return Estimate(0, excess if excess > 0 else None, FREEDOM)
