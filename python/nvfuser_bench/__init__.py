"""Enters Python kernels, functions and models into nvfuser_bench. Only these names are public."""

from nvfuser_bench._families import family, integers, normal, uniform
from nvfuser_bench._models import capture
from nvfuser_bench._variants import variant

__all__ = ["capture", "family", "integers", "normal", "uniform", "variant"]
