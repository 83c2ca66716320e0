"""Checks the includes of C++ files against the table in docs/folders.md.

Run it in the repository's root, with the files to check as arguments.
"""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

PAGE = Path("docs/folders.md")
ROW = re.compile(r"^\| *`([^`]+)/` *\|.*\|([^|]*)\| *$", re.MULTILINE)
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


@dataclass(frozen=True)
class Folder:
    path: Path
    rank: int  # A folder may include those of a lower rank.
    limited_to: list[Path]  # Empty if the order is the only rule.


def read_table() -> list[Folder]:
    return [
        Folder(Path(path), rank, [Path(each) for each in re.findall("`([^`]+)`", limits)])
        for rank, (path, limits) in enumerate(ROW.findall(PAGE.read_text(encoding="utf-8")))
    ]


def included_files(source: Path) -> Iterator[tuple[int, Path]]:
    """Yields the line number and the path of each include that names one of the project's files."""
    for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), start=1):
        if match := INCLUDE.match(line):
            candidates = (root / match[1] for root in (source.parent, Path(), Path("include")))
            if header := next((each for each in candidates if each.is_file()), None):
                yield number, Path(os.path.relpath(header))


def fault_of(own: Folder, other: Folder | None) -> str | None:
    """Says why `own` may not include a header of `other`, or returns None if it may."""
    if other is None:
        return "its folder has no row"
    if other.rank > own.rank:
        return f"{other.path}/ comes after {own.path}/"
    if own.limited_to and other != own and other.path not in own.limited_to:
        return f"{own.path}/ may include only {', '.join(f'{each}/' for each in own.limited_to)}"
    return None


def find_faults(sources: list[Path]) -> Iterator[str]:
    table = read_table()
    folders = {folder.path: folder for folder in table}
    for folder in table:
        if folders[folder.path] != folder:
            yield f"{PAGE}: {folder.path}/ has two rows"
        if not folder.path.is_dir():
            yield f"{PAGE}: {folder.path}/ has a row, but does not exist"
    for path in sorted({source.parent for source in sources} - folders.keys()):
        yield f"{PAGE}: {path}/ holds C++ files, but has no row"
    for source in sources:
        if own := folders.get(source.parent):
            for number, header in included_files(source):
                if fault := fault_of(own, folders.get(header.parent)):
                    yield f"{source}:{number}: cannot include {header}: {fault} (see {PAGE})"


def main() -> int:
    try:
        faults = list(find_faults([Path(os.path.relpath(each)) for each in sys.argv[1:]]))
    except OSError as error:
        faults = [f"cannot read {error.filename}: {error.strerror}"]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
