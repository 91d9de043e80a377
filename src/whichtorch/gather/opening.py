"""Opening upstream for one run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from whichtorch import fixtures
from whichtorch.dataset.model import utc_today
from whichtorch.errors import InputError
from whichtorch.fetch.addresses import Upstream
from whichtorch.fetch.archive import Archive
from whichtorch.fetch.client import Client
from whichtorch.gather.reader import Reader

BUNDLED_MIRROR = Path(fixtures.__file__).parent / "upstream"


def choose_upstream(*, offline: bool, mirror: str | None, pypi_url: str | None) -> Upstream:
    if offline and (mirror or pypi_url):
        raise InputError("--offline reads the bundled mirror alone, so it takes no --mirror or --pypi-url")
    return Upstream(str(BUNDLED_MIRROR) if offline else mirror, pypi_url)


@contextmanager
def open_reader(upstream: Upstream, archive_folder: Path, today: str | None = None) -> Iterator[Reader]:
    with Client(upstream) as client:
        yield Reader(client, Archive(archive_folder), today or utc_today())
