"""Reads a plainly written command line without argparse, which takes half as long as starting Python.

It takes the same declarations. Help, abbreviations and every mistake are left to argparse.
"""

from __future__ import annotations

from types import SimpleNamespace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class QuickParser:
    def __init__(self) -> None:
        self._options: dict[str, tuple[str, str | None, tuple[str, ...] | None]] = {}
        self._defaults: dict[str, Any] = {}

    def add_argument_group(self, title: str) -> QuickParser:
        return self

    def add_argument(
        self,
        flag: str,
        *,
        dest: str | None = None,
        action: str | None = None,
        choices: tuple[str, ...] | None = None,
        default: str | None = None,
        metavar: str = "",
        help: str = "",
    ) -> None:
        """`action` is "append", "store_true" or none."""
        dest = dest or flag.removeprefix("--").replace("-", "_")
        self._options[flag] = (dest, action, choices)
        self._defaults[dest] = False if action == "store_true" else default

    def parse(self, arguments: list[str]) -> SimpleNamespace | None:
        """What argparse would give, or None where only argparse can tell."""
        values = dict(self._defaults)
        words = iter(arguments)
        for flag in words:
            if flag not in self._options:
                return None
            dest, action, choices = self._options[flag]
            if action == "store_true":
                values[dest] = True
                continue
            value = next(words, None)
            if (
                value is None
                or (value.startswith("-") and value != "-")
                or (choices and value not in choices)
            ):
                return None
            values[dest] = [*(values[dest] or ()), value] if action == "append" else value
        return SimpleNamespace(**values)
