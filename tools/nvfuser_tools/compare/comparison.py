"""Pairs the rows of two runs, and gives each a verdict."""

import math
from dataclasses import dataclass, replace
from enum import Enum
from statistics import median

import numpy as np
from scipy.special import stdtr, stdtrit

from nvfuser_tools.compare.drift import estimate_drift
from nvfuser_tools.compare.estimates import Estimate, estimate_speedups, estimate_times
from nvfuser_tools.results.run import Run

FALSE_ALARM_RATE = 0.05  # The chance of any false alarm in a whole comparison.


class Verdict(Enum):
    SLOWER = "slower"
    FAILED = "failed"
    SKIPPED = "skipped"
    MISSING = "missing"
    DISTURBED = "disturbed"
    FASTER = "faster"
    NOISY = "too noisy"
    ADDED = "added"
    UNTIMED = "failed, with no old time"
    SAME = "same"


@dataclass(frozen=True)
class Rules:
    threshold: float = 0.05
    relative: bool = False
    allow_missing: bool = False


@dataclass
class Finding:
    name: str
    verdict: Verdict
    old_us: float | None = None
    new_us: float | None = None
    change: float | None = (
        None  # Relative to the old time, or to the old ratio of time to baseline.
    )
    margin: float | None = None  # Half the change's 95% confidence interval.
    speedups: tuple[float, float] | None = None  # Old and new, if they were compared.
    reason: str = ""


@dataclass
class Comparison:
    old: Run
    new: Run
    rules: Rules
    findings: list[Finding]  # The worst comes first.
    drift: float  # The machine's drift, as a relative standard deviation of times.
    thinned: list[str]  # The rows that were judged without their disturbed repetitions.

    def having(self, *verdicts: Verdict) -> list[Finding]:
        return [finding for finding in self.findings if finding.verdict in verdicts]

    @property
    def compared(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.change is not None]

    @property
    def judged(self) -> list[Finding]:
        return [finding for finding in self.compared if finding.verdict is not Verdict.DISTURBED]

    @property
    def regressions(self) -> list[Finding]:
        lost = () if self.rules.allow_missing else (Verdict.SKIPPED, Verdict.MISSING)
        return self.having(Verdict.SLOWER, Verdict.FAILED, *lost)


def holm(p_values: list[float]) -> set[int]:
    """Returns the indices that stay significant after Holm's correction for multiple tests."""
    significant = set()
    for rank, index in enumerate(np.argsort(p_values)):
        if p_values[index] > FALSE_ALARM_RATE / (len(p_values) - rank):
            break
        significant.add(int(index))
    return significant


def chance_within(change: Estimate, limit: float) -> float:
    """Returns the p-value of so large a change, if the true change were at the threshold."""
    excess = abs(change.value) - limit
    if excess <= 1e-12:
        return 1
    return float(stdtr(change.freedom, -excess / change.variance**0.5)) if change.variance else 0


def judge(changes: list[tuple[Finding, Estimate]], threshold: float) -> None:
    limit = math.log1p(threshold)
    significant = holm([chance_within(change, limit) for _, change in changes])
    for index, (finding, change) in enumerate(changes):
        reach = float(stdtrit(change.freedom, 0.975)) * math.sqrt(change.variance or 0)
        finding.change = math.expm1(change.value)
        finding.margin = None if change.variance is None else reach * (1 + finding.change)
        if index in significant:
            finding.verdict = Verdict.SLOWER if change.value > 0 else Verdict.FASTER
        elif max(abs(change.value), reach) > limit + 1e-12:
            finding.verdict = Verdict.NOISY


def unpaired(old: Run, new: Run) -> list[Finding]:
    findings = []
    for name, row in old.rows.items():
        if name in new.failures:
            findings.append(Finding(name, Verdict.FAILED, row.time_us, reason=new.failures[name]))
        elif name in new.skipped:
            findings.append(Finding(name, Verdict.SKIPPED, row.time_us, reason=new.skipped[name]))
        elif name not in new.rows:
            findings.append(Finding(name, Verdict.MISSING, row.time_us))
    for name, row in new.rows.items():
        if name not in old.rows:
            findings.append(Finding(name, Verdict.ADDED, new_us=row.time_us))
    for name, reason in new.failures.items():
        if name not in old.rows:
            findings.append(Finding(name, Verdict.UNTIMED, reason=reason))
    return findings


def without_disturbed_repetitions(run: Run) -> Run:
    return replace(run, rows={name: row.undisturbed or row for name, row in run.rows.items()})


def compare_runs(whole_old: Run, whole_new: Run, rules: Rules) -> Comparison:
    old, new = map(without_disturbed_repetitions, (whole_old, whole_new))
    before, after = estimate_times(old), estimate_times(new)
    paired_before, paired_after = estimate_speedups(old), estimate_speedups(new)
    moved = {name: after[name] - before[name] for name in before if name in after}
    marked = {name for name in moved if old.rows[name].disturbed or new.rows[name].disturbed}
    drift = estimate_drift({name: moved[name] for name in moved.keys() - marked}, old)
    changes, disturbed = [], []
    for name, row in old.rows.items():
        if name not in new.rows or (rules.relative and row.identity.is_baseline):
            continue
        now = new.rows[name]
        finding = Finding(name, Verdict.SAME, row.time_us, now.time_us)
        change = moved[name] - drift
        doubts = row.disturbed, now.disturbed
        was_beside, is_beside = old.baseline_of(row), new.baseline_of(now)
        if rules.relative and was_beside and is_beside:
            doubts = old.is_doubtful(row), new.is_doubtful(now)
            if name in paired_before and name in paired_after:
                # Rounds cancel drift within a run. Between runs it can still move the two sides of
                # a speed-up differently, so it counts once for each.
                change = paired_before[name] - paired_after[name] - drift - drift
                finding.speedups = (median(row.speedups), median(now.speedups))
            else:
                change -= after[is_beside.name] - before[was_beside.name] - drift
                finding.speedups = was_beside.time_us / row.time_us, is_beside.time_us / now.time_us
        if any(doubts):
            which = "both runs" if all(doubts) else "the old run" if doubts[0] else "the new run"
            finding.verdict, finding.reason = Verdict.DISTURBED, f"in {which}"
            finding.change = math.expm1(change.value)
            disturbed.append(finding)
        else:
            changes.append((finding, change))
    judge(changes, rules.threshold)

    rank = {verdict: index for index, verdict in enumerate(Verdict)}
    findings = [finding for finding, _ in changes] + disturbed + unpaired(old, new)
    findings.sort(key=lambda each: (rank[each.verdict], -abs(each.change or 0)))
    thinned = [
        finding.name
        for finding, _ in changes
        if any(run.rows[finding.name].undisturbed for run in (whole_old, whole_new))
    ]
    return Comparison(old, new, rules, findings, math.sqrt(drift.variance or 0), thinned)
