import importlib.util
import os
from argparse import Namespace

from nvfuser_tools.errors import Refusal
from nvfuser_tools.output import write_json
from nvfuser_tools.peer.rows import cases_to_time, name_of
from nvfuser_tools.results.document import load_document
from nvfuser_tools.results.run import parse_run

NEEDED_CONTEXT = ("device", "device_name", "threads", "cache", "caches", "libtorch_version")


def run(arguments: Namespace) -> int:
    document = load_document(arguments.run)
    results = parse_run(document, str(arguments.run))
    if missing := [key for key in NEEDED_CONTEXT if key not in results.context]:
        raise Refusal(f"{arguments.run} is no run of nvfuser_bench: its context lacks {missing[0]}")
    if not (cases := cases_to_time(results, arguments.filter)):
        raise Refusal(
            f"{arguments.run} has no selected case with a time and without an Inductor row"
        )
    if arguments.output.exists() and arguments.output.samefile(arguments.run):
        raise Refusal(f"{arguments.output} is also the input; choose another output")
    if not arguments.output.resolve().parent.is_dir() or arguments.output.is_dir():
        raise Refusal(f"cannot write {arguments.output}: it is a folder, or its folder is missing")
    if not importlib.util.find_spec("torch"):
        raise Refusal("peer needs torch; in a checkout, scripts/setup installs it")

    # The C++ harness allocates in huge pages too.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    from nvfuser_tools.peer.measuring import Peer  # Imported late: torch loads slowly.

    peer = Peer(results)
    document["context"]["peer_torch_version"] = peer.version
    if not document["samples"]:
        del document["samples"]
    failed = False
    for row in cases:
        section, entry = peer.entry_for(row)
        for key in ("failures", "skipped"):  # Drop what an earlier command recorded for this row.
            document[key] = [each for each in document[key] if each["name"] != name_of(row)]
        if section == "benchmarks":
            entry["family_index"] = len(document[section])
        document[section].append(entry)
        failed |= section == "failures"
        # Saved after each case, so that an interruption loses nothing.
        write_json(arguments.output, document)
    return int(failed)
