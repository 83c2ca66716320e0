"""Renders a comparison as text for a terminal, or as Markdown for a pull request."""

import re
from collections import Counter
from statistics import geometric_mean

from nvfuser_tools.compare.cautions import cautions
from nvfuser_tools.compare.comparison import Comparison, Finding, Verdict
from nvfuser_tools.spelling import printable, spell_time

HEADINGS = ("Verdict", "Row", "Old", "New", "Change")
# GitHub refuses a comment of more than 65,536 characters.
COMMENT_LIMIT = 60_000
LONGEST_REASON = 200


def headline(comparison: Comparison) -> str:
    if count := len(comparison.regressions):
        return f"{count} regression{'s' * (count > 1)}"
    if not comparison.judged:
        return "No verdict"
    is_open = comparison.having(Verdict.NOISY, Verdict.DISTURBED)
    return "No proven regression" if is_open else "No regression"


def summary(comparison: Comparison) -> str:
    counts = Counter(finding.verdict for finding in comparison.findings)
    text = ", ".join(f"{count} {verdict.value}" for verdict, count in counts.items()) + "."
    if ratios := [max(1 + (finding.change or 0), 1e-30) for finding in comparison.judged]:
        what = "time over the baseline's" if comparison.rules.relative else "time"
        text += f" Geometric mean of {what}: {geometric_mean(ratios) - 1:+.1%}."
    return f"{text} Threshold: {comparison.rules.threshold * 100:g}%."


def cells(finding: Finding) -> list[str]:
    old, new = (spell_time(time) if time else "" for time in (finding.old_us, finding.new_us))
    if finding.speedups:
        old, new = f"{old}, {finding.speedups[0]:.2f}x", f"{new}, {finding.speedups[1]:.2f}x"
    change = "" if finding.change is None else f"{finding.change:+.1%}"
    if finding.margin is not None:
        change += f" ± {finding.margin:.1%}"
    return [finding.verdict.value, finding.name, old, new, change]


def listed(comparison: Comparison, show_all: bool) -> list[Finding]:
    limit = comparison.rules.threshold
    always = Verdict.FASTER, Verdict.DISTURBED
    return [
        e
        for e in comparison.findings
        if show_all or e.change is None or abs(e.change) > limit or e.verdict in always
    ]


def as_text(comparison: Comparison, show_all: bool) -> str:
    findings = listed(comparison, show_all)
    table = [list(HEADINGS), *map(cells, findings)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = [
        "  ".join([*map("{:{}{}}".format, row, "<<>>>", widths), reason]).rstrip()
        for row, reason in zip(table, ["", *(each.reason for each in findings)], strict=True)
    ]
    lines = [*lines, ""] if findings else []
    lines += [f"Warning: {caution}" for caution in cautions(comparison)]
    return "\n".join(map(printable, [*lines, f"{headline(comparison)}: {summary(comparison)}"]))


def literal(text: str) -> str:
    """Returns Markdown that shows `text` literally, even in a table, with no live @-mention."""
    text = printable(text)
    if re.fullmatch(r"[\w/.:;,()=+ -]+", text):
        return f"`{text}`"
    return "<code>" + re.sub(r"[^\w ]|_", lambda found: f"&#{ord(found[0])};", text) + "</code>"


def markdown_row(finding: Finding) -> str:
    verdict, name, old, new, change = cells(finding)
    last = literal(finding.reason[:LONGEST_REASON]) if finding.reason else change
    return f"| {verdict} | {literal(name)} | {old} | {new} | {last} |"


def as_markdown(comparison: Comparison, show_all: bool) -> str:
    lines = [f"### Benchmarks: {headline(comparison).lower()}", "", summary(comparison), ""]
    if device := comparison.new.context.get("device_name"):
        lines += [f"On {literal(str(device))}.", ""]
    for caution in cautions(comparison):
        lines += [f"> **Warning:** {literal(caution)}", ""]

    findings = listed(comparison, show_all)
    room = COMMENT_LIMIT - sum(map(len, lines))
    open_rows: list[str] = []
    folded_rows: list[str] = []
    for finding in findings:
        row = markdown_row(finding)
        if (room := room - len(row) - 1) < 0:
            break
        is_minor = finding.verdict in (Verdict.NOISY, Verdict.SAME)
        (folded_rows if is_minor else open_rows).append(row)

    head = [f"| {' | '.join(HEADINGS)} |", "|---|---|--:|--:|--:|"]
    if open_rows:
        lines += [*head, *open_rows, ""]
    if folded_rows:
        lines += ["<details><summary>Rows without a clear change</summary>", ""]
        lines += [*head, *folded_rows, "", "</details>", ""]
    if left := len(findings) - len(open_rows) - len(folded_rows):
        lines.append(f"{left} more rows do not fit in a comment.")
    return "\n".join(lines).rstrip()
