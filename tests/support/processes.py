"""Finding the processes that a test left behind, by the home folder in their environment."""

from pathlib import Path


def processes_of(home):
    found = []
    for environ in Path("/proc").glob("[0-9]*/environ"):
        try:
            if f"WHICHTORCH_HOME={home}\0".encode() in environ.read_bytes():
                found.append(environ.with_name("cmdline").read_text())
        except OSError:
            continue
    return found
