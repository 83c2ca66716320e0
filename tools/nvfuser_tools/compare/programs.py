"""Runs two benchmark programs in turn, so that a machine's drift falls on both alike."""

import itertools
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from nvfuser_tools.errors import Refusal
from nvfuser_tools.messages import say
from nvfuser_tools.results.document import Json, absences, join_documents, load_document
from nvfuser_tools.results.run import parse_run

OUR_FLAGS = ("--benchmark_out", "--benchmark_out_format", "--resume")


def is_program(path: Path) -> bool:
    """Looks at the file's first bytes, since some file systems mark every file as executable."""
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return file.read(4).startswith((b"\x7fELF", b"#!"))


class Program:
    def __init__(self, path: Path, flags: list[str]) -> None:
        for flag in flags:
            if "--" + flag[2:].split("=")[0].replace("-", "_") in OUR_FLAGS:
                raise Refusal(f"compare sets the programs' output itself, so drop {flag}")
        self.path = path
        self.flags = flags
        self.rounds: list[Json] = []

    def run_once(self) -> None:
        # nvfuser_bench checks its rows in the first round, so later rounds skip the check.
        is_checked = self.rounds and "nvfuser_bench_schema" in self.rounds[0]["context"]
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "results.json")
            command = [str(self.path.absolute()), *self.flags, f"--benchmark_out={out}"]
            command += ["--benchmark_out_format=json", *["--verify=false"] * bool(is_checked)]
            done = subprocess.run(command, capture_output=True, errors="replace", check=False)
            if done.returncode not in (0, 1) or not out.exists() or not out.stat().st_size:
                raise Refusal(
                    f"{self.path} ended with status {done.returncode}, without whole results:\n"
                    + done.stderr.strip()[-2000:]
                )
            document = load_document(out)
        self.rounds.append(document)

    def results(self) -> Json:
        """Joins the rounds into one result file.

        Each round counts as one repetition, however many it had itself, because only rounds are
        independent of each other.
        """
        whole = join_documents(self.rounds)
        entries: dict[str, list[Json]] = {}
        failures: dict[str, str] = {}
        skipped: dict[str, str] = {}
        for index, document in enumerate(self.rounds):
            run = parse_run(document, str(self.path))
            failures |= run.failures
            skipped |= run.skipped
            for name, row in run.rows.items():
                place = {"repetitions": len(self.rounds), "repetition_index": index}
                entries.setdefault(name, []).append(row.as_entry() | place)
        timed = [rounds for name, rounds in entries.items() if name not in failures]
        return whole | {
            "benchmarks": [e | {"family_index": i} for i, each in enumerate(timed) for e in each],
            "failures": absences(failures),
            "skipped": absences(
                {name: why for name, why in skipped.items() if name not in entries}
            ),
        }


def alternate(old: Program, new: Program) -> Iterator[int]:
    """Runs both programs once in each round, and yields the number of rounds so far.

    The order flips in each round, so that neither always runs on a warmer machine.
    """
    for count in itertools.count(1):
        say(f"round {count}")
        for program in (old, new) if count % 2 else (new, old):
            program.run_once()
        yield count
