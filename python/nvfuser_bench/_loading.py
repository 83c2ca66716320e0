"""Loads the compiled harness, once torch has proved to be the one that it was built for."""

from nvfuser_bench._errors import Refusal


def load_harness() -> None:
    """Without this check, another torch would fail with a missing symbol, or crash."""
    from nvfuser_bench._built_for import TORCH_VERSION

    release = TORCH_VERSION.split("+")[0]
    advice = f"pip install torch=={release}, or build nvfuser_bench again for your torch"
    try:
        import torch
    except ModuleNotFoundError as error:
        raise Refusal(f"{error}; {advice}") from error
    if torch.__version__ != TORCH_VERSION:
        raise Refusal(
            f"it was built for torch {TORCH_VERSION}, but this is torch {torch.__version__}; "
            + advice
        )
    import nvfuser_bench._harness  # noqa: F401
