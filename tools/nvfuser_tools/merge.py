"""Joins shards into the file that one whole run would have written."""

import re
from argparse import Namespace
from pathlib import Path

from nvfuser_tools.errors import Refusal
from nvfuser_tools.messages import warn
from nvfuser_tools.output import write_json
from nvfuser_tools.results.contexts import DEVICE_KEYS, SETTING_KEYS, differences
from nvfuser_tools.results.document import INTERRUPTED, Json, join_documents, load_document
from nvfuser_tools.results.run import Run, parse_run


def shard_of(part: Run) -> tuple[int, int] | None:
    found = re.fullmatch(r"(\d{1,5})/(\d{1,5})", str(part.context.get("shard")))
    return (int(found[1]), int(found[2])) if found else None


def check_belonging(parts: list[Run]) -> None:
    first = parts[0]
    owners: dict[str, Run] = {}
    for part in parts:
        both = f"{first.source} and {part.source}"
        if found := differences(first.context, part.context, DEVICE_KEYS):
            raise Refusal(f"{both} are from different devices or cache modes: {'; '.join(found)}")
        if found := differences(first.context, part.context, ["nvfuser_bench_commit"]):
            raise Refusal(f"{both} are from different builds: {found[0]}")
        if differences(first.context, part.context, ["shard_plan"]):
            raise Refusal(f"{both} are not shards of one run: the selection or the N differs")
        for difference in differences(first.context, part.context, SETTING_KEYS):
            warn(f"in {both}, {difference}")
        shard = [f"shard {part.context['shard']}"] if shard_of(part) else []
        for name in (*shard, *part.rows, *part.failures, *part.skipped):
            if (owner := owners.setdefault(name, part)) is not part:
                raise Refusal(f"{name} is repeated: in {owner.source} and in {part.source}")


def find_gaps(parts: list[Run]) -> list[str]:
    shards = {shard for part in parts if (shard := shard_of(part))}
    count = max((count for _, count in shards), default=0)
    missing = [f"{index}/{count}" for index in range(count) if (index, count) not in shards]
    return [f"missing shard {', '.join(missing)}"] * bool(missing) + [
        f"{part.source} is unfinished, which --resume mends"
        for part in parts
        if INTERRUPTED in part.skipped.values()
    ]


def place_of(entry: Json) -> int:
    index = entry.get("family_index")
    return index if isinstance(index, int) else 0


def run(arguments: Namespace) -> int:
    paths: list[Path] = arguments.shards
    documents = [load_document(path) for path in paths]
    parts = [parse_run(each, str(path)) for each, path in zip(documents, paths, strict=True)]
    check_belonging(parts)
    gaps = find_gaps(parts)
    if gaps and not arguments.allow_missing:
        raise Refusal(f"{'; '.join(gaps)}. --allow-missing merges what there is")
    for gap in gaps:
        warn(gap)
    if not any(part.rows or part.failures for part in parts):
        raise Refusal("no shard has a row that ran")

    whole = join_documents(documents)
    if whole["context"].pop("shard_plan", None):
        whole["context"].pop("shard", None)
        whole["benchmarks"].sort(key=place_of)
    if not whole["samples"]:
        del whole["samples"]
    write_json(arguments.output, whole, inputs=paths)
    return 0
