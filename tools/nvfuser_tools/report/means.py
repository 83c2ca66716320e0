"""Which rows enter the report's means."""

from nvfuser_tools.results.run import Row, Run

# In smaller cases fixed costs count for much, which flatters a fused kernel.
LARGE_BYTES = 16 << 20
LARGE = "16 MiB and more"


def is_large(row: Row) -> bool:
    return row.counters.get("bytes", 0) >= LARGE_BYTES


def trusted_speedups(run: Run, rows: list[Row]) -> list[float]:
    return [speedup for row in rows if (speedup := run.speedup(row)) and not run.is_doubtful(row)]
