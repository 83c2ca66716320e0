from collections.abc import Callable

from torch import Tensor

from nvfuser_bench._families import Family
from nvfuser_bench._peers import Peer
from nvfuser_bench._variants import Variant

def add_family(family: Family, /) -> None: ...
def compile_model(
    text: str, device: str, /
) -> tuple[Callable[[list[Tensor]], list[Tensor]], list[str]]: ...
def add_variant(variant: Variant, /) -> None: ...
def registrations() -> int: ...
def run(
    arguments: list[bytes],
    load_plugin: Callable[[bytes], None],
    make_peer: Callable[[str, bool], Peer],
    describe: Callable[[BaseException], str],
    /,
) -> int: ...
