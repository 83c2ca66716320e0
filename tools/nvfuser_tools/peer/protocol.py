"""Times calls from Python in the way that the C++ harness times its rows."""

import ctypes
import math
import resource
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from statistics import median, quantiles

import torch

from nvfuser_tools.errors import Refusal
from nvfuser_tools.results.document import Json

Call = Callable[[], object]

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4
MOST_WARM_CALLS = 8
# The gate, a kernel that holds the GPU while a call is queued, lasts this many times as long as the
# host takes to queue the call.
GATE_MARGIN = 3
GPU_CYCLES_PER_SECOND = 2e9


@dataclass
class Timing:
    times_us: list[float]
    time_us: float
    host_us: float

    @property
    def noise(self) -> float:
        if len(self.times_us) < 2:
            return 0
        low, middle, high = quantiles(self.times_us, method="inclusive")
        return (high - low) / middle


def keep_freed_memory() -> None:
    """Stops glibc from returning large blocks, or each call would pay for page faults."""
    library = ctypes.CDLL(None)
    library.mallopt(M_MMAP_MAX, 0)
    library.mallopt(M_TRIM_THRESHOLD, -1)


def page_faults() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt


def cpu_cache_bytes(context: Json, threads: int) -> int:
    return sum(
        int(cache["size"])
        * min(threads, math.ceil(context["num_cpus"] / (cache["num_sharing"] or 1)))
        for cache in context["caches"]
        if cache["level"] > 1
    )


class Bench:
    """The device, threads and cache mode of the run that `context` describes."""

    def __init__(self, context: Json) -> None:
        self.device = torch.device(context["device"])
        self.is_cuda = bool(self.device.type == "cuda")
        torch.set_num_threads(int(context["threads"]))
        torch.backends.cudnn.benchmark = True
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
        if self.is_cuda:
            if not torch.cuda.is_available():
                raise Refusal("the run is from a GPU, and this torch finds none")
            if (name := torch.cuda.get_device_name()) != context["device_name"]:
                raise Refusal(f"the run is from {context['device_name']}, and this GPU is {name}")
            cache_bytes = torch.cuda.get_device_properties(self.device).L2_cache_size
        else:
            keep_freed_memory()
            cache_bytes = cpu_cache_bytes(context, torch.get_num_threads())
        # Reading this buffer flushes the caches. Its 4-byte elements add up to twice their size.
        self.flushed = torch.ones(
            cache_bytes // 2 * (context["cache"] == "cold"), device=self.device
        )

    def synchronise(self) -> None:
        if self.is_cuda:
            torch.cuda.synchronize()

    def release_memory(self) -> None:
        if self.is_cuda:
            torch.cuda.empty_cache()
        else:
            ctypes.CDLL(None).malloc_trim(0)

    def sample(self, call: Call, gate_seconds: float) -> tuple[float, float]:
        """Returns the time of one call and the host's part of it, in seconds."""
        self.flushed.sum()
        if not self.is_cuda:
            start = time.perf_counter()
            call()
            return (seconds := time.perf_counter() - start), seconds
        first, last = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        if gate_seconds:
            torch.cuda._sleep(int(gate_seconds * GPU_CYCLES_PER_SECOND))
        else:
            self.synchronise()
        first.record()
        start = time.perf_counter()
        call()
        host_seconds = time.perf_counter() - start
        last.record()
        self.synchronise()
        return first.elapsed_time(last) / 1e3, host_seconds

    def time_calls(self, call: Call, count: int, gated: bool) -> Timing:
        # Warm up until a call causes no page faults, since the heap can take a few calls to settle.
        for _ in range(MOST_WARM_CALLS):
            faults = page_faults()
            call()
            if page_faults() == faults:
                break
        gate_seconds = (GATE_MARGIN * self.sample(call, 0)[1] + 1e-3) * gated
        samples = [self.sample(call, gate_seconds) for _ in range(count)]
        times_us = [seconds * 1e6 for seconds, _ in samples]
        return Timing(times_us, median(times_us), median(host for _, host in samples) * 1e6)

    def time_steps(self, steps: list[Call]) -> Timing:
        self.synchronise()
        marks = [time.perf_counter()]
        for step in steps:
            step()
            marks.append(time.perf_counter())
        self.synchronise()
        scale = 1e6 / len(steps)
        whole_us = (time.perf_counter() - marks[0]) * scale
        times_us = [(end - start) * 1e6 for start, end in pairwise(marks)]
        return Timing(times_us, whole_us, (marks[-1] - marks[0]) * scale)
