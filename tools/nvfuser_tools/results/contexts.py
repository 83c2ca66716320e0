"""Tells whether two runs were taken under the same conditions."""

from collections.abc import Iterable

from nvfuser_tools.results.document import Json

# Times cannot be compared between runs that differ in these keys.
DEVICE_KEYS = ("device", "device_name", "cache")
SETTING_KEYS = (
    *("threads", "tf32", "verify", "autotune", "profiled", "seed", "kernel_compiler", "workloads"),
    *("libtorch_version", "cuda_version", "cudnn_version", "driver_version"),
)


def differences(first: Json, second: Json, keys: Iterable[str]) -> list[str]:
    pairs = {key: [str(each.get(key, "not recorded")) for each in (first, second)] for key in keys}
    return [f"{key} differs: {one}, then {two}" for key, (one, two) in pairs.items() if one != two]
