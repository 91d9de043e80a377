"""Which PyTorch build runs on which GPU and driver."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from whichtorch.advice.api import check, recommend
    from whichtorch.compare.api import diff
    from whichtorch.dataset.model import Dataset
    from whichtorch.dataset.reading import load
    from whichtorch.errors import InputError, JobError, WhichtorchError

__version__ = "1.0.0"
__all__ = ["Dataset", "InputError", "JobError", "WhichtorchError", "check", "diff", "load", "recommend"]

# Imported on first use, because `whichtorch check` has a start-up budget of a few tens of milliseconds.
_MODULES = {
    "Dataset": "dataset.model",
    "InputError": "errors",
    "JobError": "errors",
    "WhichtorchError": "errors",
    "check": "advice.api",
    "diff": "compare.api",
    "load": "dataset.reading",
    "recommend": "advice.api",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(__import__(f"{__name__}.{_MODULES[name]}", fromlist=[name]), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
