"""What a question is about: a machine, and the torch on it. Every value here has been validated."""

from __future__ import annotations

from whichtorch.advice.cards import Card
from whichtorch.advice.frozen import NamedTuple
from whichtorch.advice.generations import Capability, spell
from whichtorch.platforms import LINUX, WINDOWS

CPU = "cpu"


class Gpu(NamedTuple):
    name: str
    # One card for each capability that the name can mean. Most names have one.
    candidates: tuple[Card, ...]

    @classmethod
    def of(cls, capability: Capability, name: str | None = None) -> Gpu:
        name = name or f"GPU of capability {spell(capability)}"
        return cls(name, (Card(name, capability),))

    @property
    def capability(self) -> Capability | None:
        """None for an ambiguous name."""
        return self.candidates[0].capability if len(self.candidates) == 1 else None

    def spell_candidates(self) -> str:
        return " or ".join(f"{name} ({spell(capability)})" for name, capability in self.candidates)


class Machine(NamedTuple):
    gpus: tuple[Gpu, ...] = ()
    # A version such as 570.195.03, or a bare branch such as 570.
    driver: str | None = None
    platform: str = LINUX
    # 3.12, 3.12.3, or 3.13t for a free-threaded build.
    python: str | None = None
    wsl: bool = False
    # For each GPU that is there but could not be identified, a sentence that says why.
    unidentified: tuple[str, ...] = ()

    @property
    def has_windows_driver(self) -> bool:
        return self.wsl or self.platform == WINDOWS


class Torch(NamedTuple):
    # A patch such as 2.7.1, or a release such as 2.7.
    version: str | None = None
    # 12.8, or CPU. None stands for PyPI's default.
    cuda: str | None = None
    # What it is, when it is none of PyTorch's released CUDA or CPU wheels: "a nightly".
    foreign: str | None = None
    # Its own list, where one of its warnings gave it.
    architectures: str | None = None
    # The oldest capability that it supports, where a warning gave only that.
    oldest: Capability | None = None
    # The capabilities that a warning said it was not built for.
    rejected_gpus: frozenset[Capability] = frozenset()
    # It has said itself that the driver is too old.
    rejects_driver: bool = False
    # It was seen installed, so it exists whatever PyTorch's index says.
    installed: bool = False

    @property
    def label(self) -> str:
        name = f"torch {self.version}" if self.version else "torch"
        if self.cuda == CPU:
            return f"{name} (CPU only)"
        return f"{name} with CUDA {self.cuda}" if self.cuda else name
