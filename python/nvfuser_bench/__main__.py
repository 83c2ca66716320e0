"""The program, with --plugin and --peers."""

import contextlib
import os
import signal
import sys

from nvfuser_bench._errors import Refusal, describe
from nvfuser_bench._loading import load_harness

REFUSED = 2


def main() -> int:
    # Python's own handler would wait for the harness to return. That sets its own before any row.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # so that `| head` ends it quietly
    try:
        load_harness()
    except Refusal as error:
        print(f"nvfuser_bench: {error}", file=sys.stderr)
        return REFUSED

    import torch

    from nvfuser_bench import _harness
    from nvfuser_bench._peers import make_peer
    from nvfuser_bench._plugins import load_plugin

    def load_with_gradients(path: bytes) -> None:
        with torch.enable_grad():  # This also undoes a file's set_grad_enabled(False).
            load_plugin(path)

    arguments = [b"nvfuser_bench", *map(os.fsencode, sys.argv[1:])]
    # Standard output is for results, so whatever Python prints goes to the other stream.
    with contextlib.redirect_stdout(sys.stderr):
        return _harness.run(arguments, load_with_gradients, make_peer, describe)


if __name__ == "__main__":
    sys.exit(main())
