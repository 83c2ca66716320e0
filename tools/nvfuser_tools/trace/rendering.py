"""Summaries and differences as tables for a terminal. All figures are per iteration."""

from collections.abc import Iterable, Sequence

from nvfuser_tools.spelling import printable, spell_time
from nvfuser_tools.trace.difference import MATRIX_PRODUCTS, UNATTRIBUTED, Change, Difference
from nvfuser_tools.trace.summary import Summary, is_matrix_product

TOP_KERNELS = 10
LONGEST_NAME = 160


def spell_ns(time: float) -> str:
    return spell_time(time / 1000) if time else "0"


def spell_count(count: float) -> str:
    return f"{count:.0f}" if count >= 1000 else f"{count:.4g}"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """Lays out a table whose last column is a name, which may be long."""
    cells = [headings, *rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = []
    for *figures, name in cells:
        shown = name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 3] + "..."
        lines.append("  ".join([*map(str.rjust, figures, widths), shown]))
    return lines


def heading(summary: Summary) -> list[str]:
    count = summary.iterations
    if summary.kernels:
        kernels, time = spell_count(summary.kernels / count), spell_ns(summary.kernel_ns / count)
        each = f"{kernels} kernels in {time}"
    else:
        time = spell_ns(sum(total.self_ns for total in summary.ranges) / count)
        each = f"no kernels and {time} on the host"
    first = f"{summary.file}: {count} iteration{'s' * (count > 1)}, with {each} per iteration"
    return [first, *(f"Note: {note}" for note in summary.notes)]


def range_table(summary: Summary) -> list[str]:
    count = summary.iterations
    times = {t.name: t.kernel_ns if summary.kernels else t.self_ns for t in summary.ranges}
    whole = summary.kernel_ns or sum(times.values()) or 1

    def ranked(time: int, name: str) -> list[str]:
        return [spell_ns(time / count), f"{time / whole:.1%}", name]

    rows = [
        [spell_count(t.count / count), spell_ns(t.host_ns / count), *ranked(times[t.name], t.name)]
        for t in summary.ranges
    ]
    if summary.unattributed_ns:
        rows.append(["", "", *ranked(summary.unattributed_ns, UNATTRIBUTED)])
    products = sum(time for name, time in times.items() if is_matrix_product(name))
    rows.append(["", "", *ranked(products, MATRIX_PRODUCTS)])
    return table(
        ["Count", "Host", "Kernels" if summary.kernels else "Self", "Share", "Range"], rows
    )


def kernel_table(summary: Summary) -> list[str]:
    rows = [
        [
            spell_count(total.count / summary.iterations),
            spell_ns(total.kernel_ns / summary.iterations),
            f"{total.kernel_ns / (summary.kernel_ns or 1):.1%}",
            total.name,
        ]
        for total in summary.top_kernels[:TOP_KERNELS]
    ]
    return table(["Count", "Time", "Share", "Top kernels"], rows)


def summary_as_text(summary: Summary) -> str:
    lines = heading(summary)
    if summary.ranges:
        lines += ["", *range_table(summary)]
    if summary.kernels:
        lines += ["", *kernel_table(summary)]
    return "\n".join(map(printable, lines))


def change_cells(change: Change) -> list[str]:
    gap = change.difference_ns
    signed = ("-" if gap < 0 else "+" if gap else "") + spell_ns(abs(gap))
    share = f"{gap / change.old_ns:+.1%}" if change.old_ns else "new" if gap else ""
    return [spell_ns(change.old_ns), spell_ns(change.new_ns), signed, share, change.name]


def difference_as_text(old: Summary, new: Summary, found: Difference) -> str:
    lines = []
    for label, summary in (("Old", old), ("New", new)):
        first, *notes = heading(summary)
        lines += [f"{label}: {first}", *notes]
    if bool(old.kernels) != bool(new.kernels):
        lines.append("Note: only one trace has kernels, and their time is left out here.")
    measure = "Kernel time" if found.by_kernel_time else "Self time on the host"
    rows = map(change_cells, [*found.ranges, found.matrix_products, found.total])
    *ranges, products, total = table(["Old", "New", "Difference", "Change", "Range"], rows)
    lines += ["", f"{measure}, per iteration:", *ranges, "", products, total]
    return "\n".join(map(printable, lines))
