"""Finding and loading a dataset."""

from __future__ import annotations

import os

from whichtorch.dataset.model import FILE_NAME, Dataset
from whichtorch.home import latest_folder
from whichtorch.text import parse_json, read_file


def load(path: str | os.PathLike[str] | None = None) -> Dataset:
    """Load a `pairings.json`, ours or referencesource.org's.

    With no path, load the last refresh that did not come from fixtures, or the shipped dataset if that is
    newer. Raises InputError, naming the cause, for a file that is not a usable dataset.
    """
    path = default_path() if path is None else os.fspath(path)
    return from_text(read_file(path, "a dataset"), path, path)


def from_text(text: str, name: str, path: str | None = None) -> Dataset:
    from whichtorch.dataset.shape import check_shape  # Not needed when the index is read.

    data = parse_json(text, name)
    check_shape(data, name)
    return Dataset(data, path)


def shipped_path() -> str:
    from whichtorch import output

    return os.path.join(next(iter(output.__path__)), FILE_NAME)


def default_path() -> str:
    latest, shipped = os.path.join(latest_folder(), FILE_NAME), shipped_path()
    refreshed = refreshed_date(latest)
    return latest if refreshed and refreshed >= refreshed_date(shipped) else shipped


def refreshed_date(path: str) -> str:
    """The `refreshed` date, which publishing puts near the top so that choosing a file parses none."""
    try:
        with open(path, "rb") as file:
            return file.read(4096).partition(b'"refreshed": "')[2][:10].decode(errors="replace")
    except OSError:
        return ""
