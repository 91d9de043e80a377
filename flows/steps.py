"""The tasks that read upstream, which `refresh` and `verify` share.

There are few, each concurrent inside: Prefect drops most of the history of a run with a hundred tasks.
"""

import logging
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from prefect import Task, get_run_logger
from prefect.cache_policies import NO_CACHE
from prefect.futures import PrefectFuture
from prefect.utilities.annotations import opaque

from whichtorch import credentials
from whichtorch.cli.printing import warn
from whichtorch.dataset.model import Dataset
from whichtorch.fetch.addresses import Upstream
from whichtorch.gather import nvidia
from whichtorch.gather.catalogue import read_catalogue
from whichtorch.gather.findings import Findings, follow_up
from whichtorch.gather.opening import choose_upstream
from whichtorch.gather.reader import Reader
from whichtorch.gather.scripts import read_planned_scripts
from whichtorch.gather.sources import Build
from whichtorch.gather.wheels import read_wheels
from whichtorch.text import count

T = TypeVar("T")


def submit(name: str, work: Callable[..., T], *args: Any, **kwargs: Any) -> PrefectFuture[T]:
    """Run a plain function as a task. An argument may be another task's future."""
    task: Task[..., T] = Task(
        work, name=name, task_run_name=name, cache_policy=NO_CACHE, persist_result=False
    )
    # Without `opaque`, Prefect walks through every fact in the arguments in search of futures.
    return task.submit(*map(opaque, args), **{key: opaque(value) for key, value in kwargs.items()})


def progress(line: str) -> None:
    warn(line)
    log(line)


def log(text: str, *, warning: bool = False) -> None:
    """Add to the run's log in Prefect's UI."""
    get_run_logger().log(logging.WARNING if warning else logging.INFO, text)


def upstream_for(offline: bool, mirror: str | None, pypi_url: str | None) -> Upstream:
    return choose_upstream(
        offline=offline,
        mirror=credentials.restore(mirror, credentials.MIRROR),
        pypi_url=credentials.restore(pypi_url, credentials.PYPI_URL),
    )


def gather(
    reader: Reader,
    published: Dataset | None,
    *,
    keep_old_releases: bool,
    only: Collection[Build] | None = None,
) -> Findings:
    progress("Reading RELEASE.md and the wheel indexes")
    catalogue = submit(
        "read catalogue", read_catalogue, reader, published, keep_old_releases=keep_old_releases, only=only
    )
    catalogue.result()
    progress("Reading wheels, build scripts and NVIDIA's documents")
    readings = (
        submit("read wheels", read_wheels, reader, catalogue),
        submit("read build scripts", read_planned_scripts, reader, catalogue),
        submit("read NVIDIA's documents", nvidia.read_nvidia, reader, catalogue),
    )
    for reading in readings:
        reading.wait()
    for reading in readings:
        reading.result()  # Raises what the task raised, which the next task would only report as not ready.
    findings = submit("follow up", follow_up, reader, catalogue, *readings).result()
    documents = count(len(reader.fetched) - len(findings.wheels), "document")
    moved = f"{reader.client.bytes_received / 1e6:.1f} MB"
    progress(f"Read {documents} and {count(len(findings.wheels), 'wheel')}, moving {moved}")
    return findings
