"""The home folder, which holds the archive, the run history and Prefect's embedded state."""

from __future__ import annotations

import os
import sys


def home() -> str:
    """`WHICHTORCH_HOME`, or the user's data folder.

    These are platformdirs' locations. Importing it would take as long as the rest of `whichtorch check`.
    """
    if chosen := os.environ.get("WHICHTORCH_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or "~/AppData/Local"
    elif sys.platform == "darwin":
        base = "~/Library/Application Support"
    else:
        base = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
    return os.path.abspath(os.path.join(os.path.expanduser(base), "whichtorch"))


def latest_folder() -> str:
    """Where a copy of the last refresh that did not come from fixtures is kept."""
    return os.path.join(home(), "latest")
