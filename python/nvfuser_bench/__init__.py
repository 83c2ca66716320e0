"""Enters Python kernels into nvfuser_bench. `variant` is the only public name."""

from nvfuser_bench._variants import variant

__all__ = ["variant"]
