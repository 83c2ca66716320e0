"""Prints a command's progress, warnings and errors on stderr, and looks after both streams."""

import codecs
import io
import os
import sys

from nvfuser_tools.spelling import printable

IN_ASCII = str.maketrans({"\N{PLUS-MINUS SIGN}": "+/-", "\N{MULTIPLICATION SIGN}": "x"})


def say(text: str) -> None:
    print(f"nvfuser_tools: {printable(text)}", file=sys.stderr, flush=True)


def warn(text: str) -> None:
    say(f"warning: {text}")


def complain(text: str) -> None:
    """Prints a command's last words. A full disk may be the cause, so this must not fail."""
    try:
        print(f"nvfuser_tools: {text}", file=sys.stderr, flush=True)
        print(end="", flush=True)
    except OSError:
        silence_streams()


def silence_streams() -> None:
    """Discards what could not be written. Python would try again at exit, and report that."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def spell_in_ascii(error: UnicodeError) -> tuple[bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(IN_ASCII)
    return text.encode("ascii", "backslashreplace"), error.end


def escape_what_streams_cannot_encode() -> None:
    codecs.register_error("spell_in_ascii", spell_in_ascii)
    if isinstance(sys.stdout, io.TextIOWrapper):  # stderr escapes by default
        sys.stdout.reconfigure(errors="spell_in_ascii")
