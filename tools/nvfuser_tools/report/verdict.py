"""Writes the summary sentences at the top of the page."""

import math
from dataclasses import dataclass
from statistics import geometric_mean

from nvfuser_tools.compare.comparison import Rules, compare_runs
from nvfuser_tools.compare.rendering import headline, summary
from nvfuser_tools.report.encodings import grouped
from nvfuser_tools.report.means import LARGE, is_large, trusted_speedups
from nvfuser_tools.report.steps import steps_of
from nvfuser_tools.results.contexts import DEVICE_KEYS, differences
from nvfuser_tools.results.document import INTERRUPTED
from nvfuser_tools.results.names import AHEAD_OF_TIME, FUSED, PEERS
from nvfuser_tools.results.run import Row, Run


@dataclass
class Statement:
    text: str
    is_bad: bool = False


def rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def describe_means(run: Run, own: list[Row]) -> str:
    speedup = geometric_mean(trusted_speedups(run, own))
    text = f"{speedup:.2f}\N{MULTIPLICATION SIGN} the fastest baseline"
    if shares := [share for row in own if (share := row.counters.get("roofline", 0)) > 0]:
        text += f", and at {geometric_mean(shares):.2f} of the roofline"
    return text


def describe_losses(run: Run, own: list[Row]) -> str:
    slower = [row for row in own if (run.speedup(row) or 1) < 1]
    text = f"{len(slower):,} of the {len(own):,} are slower than that baseline"
    if intervals := [interval for row in slower if (interval := run.speedup_interval(row))]:
        text += f", {sum(high < 1 for _, high in intervals):,} with their whole 95% interval"
    return text


def describe_speed(run: Run) -> list[Statement]:
    texts = []
    trusted = (row for row in run.rows.values() if trusted_speedups(run, [row]))
    variants = grouped(trusted, lambda row: row.identity.variant)
    for variant, own in sorted(variants.items(), key=lambda item: item[0] != FUSED):
        name = "Fused" if variant == FUSED else variant
        texts.append(f"{name} rows run at {describe_means(run, own)}.")
        sizes = grouped((row for row in own if row.counters.get("bytes")), is_large)
        if len(sizes) > 1:
            texts += [
                f"{title} ({len(part):,}) run at {describe_means(run, part)}."
                for title, part in (
                    (f"Cases of {LARGE}", sizes[True]),
                    ("Smaller cases", sizes[False]),
                )
            ]
        elif sizes:
            texts.append(f"{'Every' if True in sizes else 'No'} case moves {LARGE}.")
        texts.append(f"Means are geometric. {describe_losses(run, own)}.")
    return [*map(Statement, texts)]


def describe_peer(run: Run) -> list[Statement]:
    trusted = [row for row in run.rows.values() if not run.is_doubtful(row)]
    peers = [row for row in trusted if row.identity.variant in PEERS]
    best = {row.identity.case: row for row in sorted(peers, key=lambda row: -row.time_us)}
    # The program's own figure was taken within rounds. Rows that `peer` added later have none.
    leads = [
        row.counters.get("lead")
        or min(best[row.identity.case].time_us / row.time_us, run.speedup(row) or math.inf)
        for row in trusted
        if row.identity.variant in (FUSED, AHEAD_OF_TIME) and row.identity.case in best
    ]
    if not leads:
        return []
    names = sorted({PEERS[row.identity.variant] for row in peers})
    rivals = f"{'faster' if len(names) == 1 else 'fastest'} of "
    rivals += f"{', '.join(['the baseline', *names[:-1]])} and {names[-1]}"
    text = (
        f"This project's compiler runs at {geometric_mean(leads):.2f}\N{MULTIPLICATION SIGN} the "
        f"{rivals}, and is behind in {sum(x < 1 for x in leads):,} of {len(leads):,} cases."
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
    statements = [Statement(step.summary()) for step in steps_of(run)]
    statements += describe_speed(run) + describe_peer(run)
    if doubtful := sum(map(run.is_doubtful, run.rows.values())):
        text = (
            f"Disturbed by other work on the machine, and left out of the means: {rows(doubtful)}."
        )
        statements.append(Statement(text, True))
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
