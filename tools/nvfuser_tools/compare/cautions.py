"""Lists the warnings that a reader should see before trusting a comparison."""

from nvfuser_tools.compare.comparison import Comparison, Verdict
from nvfuser_tools.results.contexts import DEVICE_KEYS, SETTING_KEYS, differences

HOST_KEYS = ("num_cpus", "library_build_type")


def cautions(comparison: Comparison) -> list[str]:
    old, new, compared = comparison.old, comparison.new, comparison.judged
    # If the results name no device, the host's name is the only hint that it changed.
    keys = (*DEVICE_KEYS, *SETTING_KEYS, *HOST_KEYS, *["host_name"] * ("device" not in old.context))
    found = differences(old.context, new.context, keys)

    def note(what: str, names: list[str]) -> None:
        if names:
            found.append(f"{what}: {names[0]}" + f" and {len(names) - 1} more" * (len(names) > 1))

    note(
        "disturbed, and so neither passed nor failed; run again on a quiet machine",
        [each.name for each in comparison.having(Verdict.DISTURBED)],
    )
    note("judged without the repetitions that were disturbed", comparison.thinned)
    pairs = [(old.rows[each.name], new.rows[each.name]) for each in compared]
    note("the GPU was throttled", [a.name for a, b in pairs if a.throttled or b.throttled])
    note(
        "only one run kept launch latency out (gated)",
        [a.name for a, b in pairs if a.counters.get("gated") != b.counters.get("gated")],
    )
    note(
        "no spread is recorded, so the threshold alone decides; use --benchmark_repetitions",
        [each.name for each in compared if each.margin is None],
    )
    if comparison.rules.relative:
        note("no baseline, so times are compared", [e.name for e in compared if not e.speedups])
    if comparison.drift > comparison.rules.threshold / 2:
        found.append(
            f"rows moved both ways by about {comparison.drift:.0%} more than their spread "
            "explains, which widens every margin; comparing two programs avoids that"
        )
    changed = comparison.having(Verdict.SLOWER, Verdict.FASTER)
    note(
        "baselines changed too; if the machine drifted, use --relative or compare two programs",
        [each.name for each in changed if old.rows[each.name].identity.is_baseline],
    )
    return found
