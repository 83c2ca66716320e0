import re
import subprocess
import tempfile
from argparse import Namespace
from pathlib import Path

from nvfuser_tools.errors import Refusal
from nvfuser_tools.messages import warn
from nvfuser_tools.output import write_json
from nvfuser_tools.peer.flags import flags_for
from nvfuser_tools.profile.rows import find_program
from nvfuser_tools.results.document import INTERRUPTED, Json, load_document
from nvfuser_tools.results.names import INDUCTOR
from nvfuser_tools.results.run import Row, Run, parse_run, read_run
from nvfuser_tools.spelling import spell_time

NEEDED_CONTEXT = ("device", "device_name", "threads", "cache", "caches", "libtorch_version")
# The baseline is timed again. It may differ from its time in the run by this share.
CONTROL_MARGIN = 0.2
# How the program's refusals start if they concern only the one case.
CASE_REFUSALS = ("no row", "--model: there is no", "nothing to run", "nothing was timed")


def name_of(row: Row) -> str:
    return f"{INDUCTOR}_{row.identity.case}/manual_time"


def cases_to_time(run: Run, pattern: re.Pattern[str]) -> list[Row]:
    """Returns one row of each case that matches and has no Inductor row yet."""
    first: dict[str, Row] = {}
    for row in run.rows.values():
        first.setdefault(name_of(row), row)
    return [row for name, row in first.items() if name not in run.rows and pattern.search(name)]


def run_case(command: list[str]) -> Run | str:
    """Returns the results, or the reason that the case did not run."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "case.json")
        done = subprocess.run(
            [*command, f"--benchmark_out={out}"], capture_output=True, errors="replace", check=False
        )
        if done.returncode in (0, 1) and out.exists():
            return read_run(out)
    reason = done.stderr.rpartition("nvfuser_bench: ")[2].strip()
    if done.returncode != 2 or not reason.startswith(CASE_REFUSALS):
        raise Refusal(reason or f"{command[0]} ended with status {done.returncode}")
    return reason


def entry_for(row: Row, earlier: Run, again: Run | str) -> tuple[str, Json]:
    """Returns the name of a section of the results, and the entry for it."""
    name = name_of(row)
    if isinstance(again, str):
        return "skipped", {"name": name, "reason": again}
    if name not in again.rows:
        reason = (again.failures | again.skipped).get(name, INTERRUPTED)
        warn(f"{name} has no time: {reason}")
        is_left_out = reason.startswith("ran out of memory") or len(again.skipped) > 1
        return "skipped" if is_left_out else "failures", {"name": name, "reason": reason}
    timed = again.rows[name]
    eager = again.baseline_of(timed)
    eager_us = eager.time_us if eager else 0
    print(f"{name}: {spell_time(timed.time_us)}; eager {spell_time(eager_us)}", flush=True)
    if eager and (before := earlier.rows.get(eager.name)):
        control = eager_us / before.time_us
        if abs(control - 1) > CONTROL_MARGIN:
            warn(f"{name}: eager now takes {control:.2f} times as long as the run's baseline")
    return "benchmarks", timed.as_entry() | {"eager_us": eager_us}


def run(arguments: Namespace) -> int:
    document = load_document(arguments.run)
    results = parse_run(document, str(arguments.run))
    if missing := [key for key in NEEDED_CONTEXT if key not in results.context]:
        raise Refusal(f"{arguments.run} is no run of nvfuser_bench: its context lacks {missing[0]}")
    if results.regions:
        raise Refusal(f"{arguments.run} holds a model's regions; run them with --peers=inductor")
    if not (cases := cases_to_time(results, arguments.filter)):
        raise Refusal(
            f"{arguments.run} has no selected case with a time and without an Inductor row"
        )
    if arguments.output.exists() and arguments.output.samefile(arguments.run):
        raise Refusal(f"{arguments.output} is also the input; choose another output")
    if not arguments.output.resolve().parent.is_dir() or arguments.output.is_dir():
        raise Refusal(f"cannot write {arguments.output}: it is a folder, or its folder is missing")

    program = [
        find_program(arguments.program),
        *(f"--plugin={path}" for path in arguments.plugin or []),
    ]
    if not document["samples"]:
        del document["samples"]
    failed = False
    for row in cases:
        again = run_case([*program, *flags_for(row, results)])
        if isinstance(again, Run):
            version = document["context"]["peer_torch_version"] = again.context["libtorch_version"]
            if version != (earlier := results.context["libtorch_version"]):
                warn(f"this is torch {version}, and the run had {earlier}")
        section, entry = entry_for(row, results, again)
        for key in ("failures", "skipped"):  # Drop what an earlier command recorded for this row.
            document[key] = [each for each in document[key] if each["name"] != name_of(row)]
        if section == "benchmarks":
            entry["family_index"] = len(document[section])
        document[section].append(entry)
        failed |= section == "failures"
        # Saved after each case, so that an interruption loses nothing.
        write_json(arguments.output, document)
    return int(failed)
