"""Turns exceptions into the one-paragraph reasons that the harness prints."""

import site
import sys
import sysconfig
import traceback
from pathlib import Path

LONGEST_REASON = 600
LIBRARY_FOLDERS = (
    str(Path(__file__).parent),
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    "<",  # generated code
)


class Refusal(Exception):
    """A mistake of the user's, whose message says all."""


def place(file: str, line: int | None) -> str:
    return f"{Path(file).name}:{line}"


def place_of_caller() -> str:
    """Returns the line that called the function that calls this."""
    caller = sys._getframe(2)
    return (
        place(caller.f_code.co_filename, caller.f_lineno).encode(errors="backslashreplace").decode()
    )


def describe(error: BaseException) -> str:
    """Returns the type, the message, and the last line of the user's own that led to it."""
    message = " ".join(str(error).split())[:LONGEST_REASON]
    text = message if isinstance(error, Refusal) else f"{type(error).__name__}: {message}"
    frames = traceback.extract_tb(error.__traceback__)
    if own := [frame for frame in frames if not frame.filename.startswith(LIBRARY_FOLDERS)]:
        text = f"{text.removesuffix(': ')}, at {place(own[-1].filename, own[-1].lineno)}"
    return text.encode(errors="backslashreplace").decode()
