"""Compares two traces per iteration, by a measure of time that adds up over the ranges."""

from collections.abc import Iterable
from dataclasses import dataclass

from nvfuser_tools.trace.summary import Summary, is_matrix_product

UNATTRIBUTED = "(in no range)"
MATRIX_PRODUCTS = "Matrix products"


@dataclass(frozen=True)
class Change:
    name: str
    old_ns: float
    new_ns: float

    @property
    def difference_ns(self) -> float:
        return self.new_ns - self.old_ns


@dataclass(frozen=True)
class Difference:
    by_kernel_time: bool  # False if the measure is self time on the host.
    ranges: list[Change]
    matrix_products: Change
    total: Change


def times_per_iteration(summary: Summary, by_kernel_time: bool) -> dict[str, float]:
    if by_kernel_time:
        times = {total.name: total.kernel_ns for total in summary.ranges}
        times[UNATTRIBUTED] = summary.unattributed_ns
    else:
        times = {total.name: total.self_ns for total in summary.ranges}
    return {name: time / summary.iterations for name, time in times.items() if time}


def subtotal(name: str, changes: Iterable[Change]) -> Change:
    parts = list(changes)
    return Change(name, sum(part.old_ns for part in parts), sum(part.new_ns for part in parts))


def difference(old: Summary, new: Summary) -> Difference:
    by_kernel_time = bool(old.kernels and new.kernels)
    before, after = (times_per_iteration(summary, by_kernel_time) for summary in (old, new))
    changes = [Change(name, before.get(name, 0), after.get(name, 0)) for name in before | after]
    changes.sort(key=lambda change: (-abs(change.difference_ns), change.name))
    products = subtotal(MATRIX_PRODUCTS, (each for each in changes if is_matrix_product(each.name)))
    return Difference(by_kernel_time, changes, products, subtotal("Total", changes))
