"""Writes the summary sentences at the top of the page."""

import math
from dataclasses import dataclass
from statistics import geometric_mean

from nvfuser_tools.compare.comparison import Rules, compare_runs
from nvfuser_tools.compare.rendering import headline, summary
from nvfuser_tools.results.contexts import DEVICE_KEYS, differences
from nvfuser_tools.results.document import INTERRUPTED
from nvfuser_tools.results.names import AHEAD_OF_TIME, FUSED, PEER
from nvfuser_tools.results.run import Run


@dataclass
class Statement:
    text: str
    is_bad: bool = False


def rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def describe_speed(run: Run) -> list[Statement]:
    statements = []
    variants = dict.fromkeys(row.identity.variant for row in run.rows.values())
    for variant in sorted(variants, key=lambda name: name != FUSED):
        own = [row for row in run.rows.values() if row.identity.variant == variant]
        if speedups := [speedup for row in own if (speedup := run.speedup(row))]:
            slower = sum(speedup < 1 for speedup in speedups)
            text = (
                f"{'Fused' if variant == FUSED else variant} rows run at "
                f"{geometric_mean(speedups):.2f}\N{MULTIPLICATION SIGN} the fastest baseline"
            )
            if shares := [share for row in own if (share := row.counters.get("roofline", 0)) > 0]:
                text += f", and at {geometric_mean(shares):.2f} of the roofline"
            slower_text = f"{slower:,} of the {len(speedups):,} are slower than that baseline."
            statements += [Statement(f"{text}."), Statement(f"Means are geometric. {slower_text}")]
    return statements


def describe_peer(run: Run) -> list[Statement]:
    peers = {r.identity.case: r.time_us for r in run.rows.values() if r.identity.variant == PEER}
    leads = [
        min(peers[row.identity.case] / row.time_us, run.speedup(row) or math.inf)
        for row in run.rows.values()
        if row.identity.variant in (FUSED, AHEAD_OF_TIME) and row.identity.case in peers
    ]
    if not leads:
        return []
    text = (
        f"This project's compiler runs at {geometric_mean(leads):.2f}\N{MULTIPLICATION SIGN} the "
        f"faster of the baseline and Inductor, and is behind in {sum(x < 1 for x in leads):,} of "
        f"{len(leads):,} cases."
    )
    return [Statement(text)]


def describe_change(previous: Run, run: Run) -> Statement:
    if found := differences(previous.context, run.context, DEVICE_KEYS):
        return Statement(f"Not comparable with {previous.source}: {'; '.join(found)}.", True)
    comparison = compare_runs(previous, run, Rules())
    text = f"{headline(comparison)} since {previous.source}: {summary(comparison)}"
    return Statement(text, bool(comparison.regressions))


def verdict(runs: list[Run]) -> list[Statement]:
    run = runs[-1]
    statements = describe_speed(run) + describe_peer(run)
    if run.failures:
        statements.insert(0, Statement(f"{rows(len(run.failures))} failed.", True))
    if len(runs) > 1:
        statements.append(describe_change(runs[-2], run))
    counts = f"{len(run.rows):,} timed, {len(run.failures):,} failed, {len(run.skipped):,} skipped"
    statements.append(Statement(f"Rows: {counts}."))
    if unfinished := sum(reason == INTERRUPTED for reason in run.skipped.values()):
        statements.append(Statement(f"The run stopped with {rows(unfinished)} to go.", True))
    if throttled := sum(row.throttled for row in run.rows.values()):
        statements.append(Statement(f"The GPU was throttled in {rows(throttled)}.", True))
    if run.context.get("verify") == "false":
        statements.append(Statement("The results were not checked (--verify=false).", True))
    return statements
