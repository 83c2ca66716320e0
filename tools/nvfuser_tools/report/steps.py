"""Adds up the regions of each captured model to the time of its step, as the console does."""

from collections.abc import Callable
from dataclasses import dataclass

from nvfuser_tools.report.encodings import grouped
from nvfuser_tools.results.names import BASELINE, FUSED
from nvfuser_tools.results.regions import Region
from nvfuser_tools.results.run import Run
from nvfuser_tools.spelling import spell_time

TIMES = "\N{MULTIPLICATION SIGN}"
GAINS = {
    "fusion": "with the fusions",
    "attention": "with our attention too",
    "matrix kernel": "with our matrix kernel too",
}
COLUMNS = ("Region", "Gain from", "Calls", "Share", "Speed-up", "Roofline", "Saves", "Modules")


@dataclass
class RegionTime:
    """One region in one step: all its calls, forward and backward, in microseconds."""

    region: Region
    eager: float = 0
    compiled: float = 0  # the eager time where no fused row has one
    floor: float = 0  # the roofline's time for the fused rows
    untimed_rows: int = 0

    @property
    def saved(self) -> float:
        return self.eager - self.compiled


def time_of(run: Run, directions: list[Region]) -> RegionTime:
    total = RegionTime(directions[0])
    for region in directions:
        eager = run.rows.get(region.row)
        fused = run.rows.get(FUSED + region.row.removeprefix(BASELINE))
        total.untimed_rows += (eager is None) + (fused is None and region.kind == "fused")
        if eager:
            total.eager += region.calls * eager.time_us
            total.compiled += region.calls * (fused or eager).time_us
        if eager and fused:
            total.floor += region.calls * fused.time_us * fused.counters.get("roofline", 0)
    return total


@dataclass
class Step:
    workload: str
    regions: list[RegionTime]  # Those that save most come first, and then the longest.

    def eager(self, counts: Callable[[Region], bool] = lambda _: True) -> float:
        return sum(each.eager for each in self.regions if counts(each.region))

    def share(self, kind: str) -> str:
        return f"{self.eager(lambda region: region.kind == kind) / self.eager():.1%}"

    def summary(self) -> str:
        whole = left = self.eager()
        parts = [f"{spell_time(whole)} in eager mode"]
        for gain, words in GAINS.items():
            if own := [each for each in self.regions if each.region.gain == gain]:
                left -= sum(each.saved for each in own)
                parts.append(f"{spell_time(left)} {words} ({whole / left:.2f}{TIMES})")
        text = (
            f"A step of {self.workload} is predicted to take {', '.join(parts)}. "
            f"{self.share('library')} of the eager step is left to the library, "
            f"and {self.share('unsupported')} is unsupported."
        )
        untimed = sum(each.untimed_rows for each in self.regions)
        return text + f" This is only a part of it: {untimed} rows have no time." * bool(untimed)

    def table(self) -> list[list[str]]:
        """Plain products come after the fusions, since their gain is not one of fusion."""
        return [
            self.cells(each)
            for each in sorted(
                self.regions,
                key=lambda each: (each.region.kind != "fused", each.region.gain == "matrix kernel"),
            )
        ]

    def cells(self, time: RegionTime) -> list[str]:
        region = time.region
        figures = ["", "", ""]
        if time.floor:
            figures = [
                f"{time.eager / time.compiled:.2f}{TIMES}",
                f"{time.floor / time.compiled:.2f}",
                "-" * (time.saved < 0) + spell_time(abs(time.saved)),
            ]
        modules = ", ".join(module or "(the model)" for module in region.modules)
        return [
            region.name,
            region.gain or f"none: {region.kind}",
            str(region.calls),
            f"{time.eager / self.eager():.1%}" if time.eager else "not timed",
            *figures,
            modules + f" ({region.reason})" * bool(region.reason),
        ]


def steps_of(run: Run) -> list[Step]:
    steps = []
    for workload, own in grouped(run.regions, lambda region: region.workload).items():
        times = [time_of(run, each) for each in grouped(own, lambda region: region.name).values()]
        steps.append(Step(workload, sorted(times, key=lambda each: (-each.saved, -each.eager))))
    return [step for step in steps if step.eager() > 0]
