"""The regions of captured models, which a run with --workload lists."""

from dataclasses import dataclass

from nvfuser_tools.results.document import Json


@dataclass(frozen=True)
class Region:
    """One direction of one region."""

    row: str  # the baseline's
    workload: str
    name: str
    modules: list[str]
    calls: int
    kind: str  # fused, library or unsupported
    reason: str
    gain: str  # where a fused region's gain comes from


def parse_region(entry: Json) -> Region:
    return Region(
        str(entry["row"]),
        str(entry["workload"]),
        str(entry["region"]),
        list(map(str, entry["modules"])),
        int(entry["calls"]),
        str(entry["kind"]),
        str(entry["reason"]),
        str(entry["gain"]),
    )
