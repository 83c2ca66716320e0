"""Prints a command's progress and warnings on stderr."""

import sys

from nvfuser_tools.spelling import printable


def say(text: str) -> None:
    print(f"nvfuser_tools: {printable(text)}", file=sys.stderr, flush=True)


def warn(text: str) -> None:
    say(f"warning: {text}")
