from collections.abc import Callable

from nvfuser_bench._peers import Peer
from nvfuser_bench._variants import Variant

def add_variant(variant: Variant, /) -> None: ...
def registrations() -> int: ...
def run(
    arguments: list[bytes],
    load_plugin: Callable[[bytes], None],
    make_peer: Callable[[str, bool], Peer],
    describe: Callable[[BaseException], str],
    /,
) -> int: ...
