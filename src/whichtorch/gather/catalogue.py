"""Which builds exist: RELEASE.md, PyTorch's index and PyPI's."""

from collections.abc import Collection
from dataclasses import dataclass

from whichtorch.dataset.model import Dataset, Record, cuda_of
from whichtorch.errors import JobError, ParseError
from whichtorch.fetch.addresses import PYPI_LISTING
from whichtorch.gather.reader import Reader, Reading, concurrently
from whichtorch.gather.sources import INDEX_LISTING, RELEASE_MD, Build
from whichtorch.parsers import release_md, wheel_listing
from whichtorch.parsers.document import Document
from whichtorch.parsers.release_md import Release, ReleaseMd
from whichtorch.parsers.wheel_listing import ListedWheel
from whichtorch.versions import numeric, release_of

Listing = Reading[tuple[ListedWheel, ...]]


@dataclass(frozen=True)
class Catalogue:
    """`published` is the dataset that is out already. `only` narrows a run to some builds."""

    release_md: Reading[ReleaseMd] | None
    index: Listing | None
    pypi: Listing | None
    published: Dataset | None
    only: frozenset[Build] | None

    @property
    def releases(self) -> tuple[Release, ...]:
        return self.release_md.facts.releases if self.release_md else ()

    @property
    def listed_builds(self) -> set[Build]:
        return {Build(release.version, build.cuda) for release in self.releases for build in release.builds}

    @property
    def records(self) -> list[Record]:
        return self.published.records if self.published else []

    def wants(self, build: Build) -> bool:
        return self.only is None or build in self.only

    def wants_release(self, release: str) -> bool:
        return self.only is None or any(build.release == release for build in self.only)


def read_catalogue(
    reader: Reader,
    published: Dataset | None,
    *,
    keep_old_releases: bool,
    only: Collection[Build] | None = None,
) -> Catalogue:
    # Fetched together, though the listings are parsed only once RELEASE.md has said where releases begin.
    concurrently(lambda url: reader.read(url, lambda _: None), (RELEASE_MD, INDEX_LISTING, PYPI_LISTING))
    releases = reader.read(RELEASE_MD, release_md.parse)
    versions = [release.version for release in releases.facts.releases] if releases else []
    if published and (keep_old_releases or not releases):
        versions += [record["torch_version"] for record in published.records]
    if not versions:
        raise JobError(
            f"nothing was published, as RELEASE.md could not be read: {reader.problems[RELEASE_MD].message}"
        )
    oldest = min(versions, key=numeric)

    def index(document: Document) -> tuple[ListedWheel, ...]:
        return wheel_listing.parse(document, INDEX_LISTING, oldest, by_cuda_folder=True)

    def pypi(document: Document) -> tuple[ListedWheel, ...]:
        return wheel_listing.parse(
            document, reader.fetched[PYPI_LISTING][0].served_from, oldest, by_cuda_folder=False
        )

    listings = reader.read(INDEX_LISTING, index), reader.read(PYPI_LISTING, pypi)
    for listing in filter(None, listings):
        for wheel in refused(listing):
            # Noted for its release alone, so that one odd name does not hold back every other.
            with reader.noting_problems(f"{listing.source.url}#{release_of(wheel.version)}"):
                reason = f"expected a wheel for one CPython version, not {wheel.file_name}"
                raise ParseError(listing.source.url, reason, wheel.quote.line)
    return Catalogue(releases, *listings, published, None if only is None else frozenset(only))


def installable(listing: Listing | None) -> list[ListedWheel]:
    return [wheel for wheel in listing.facts if wheel.python and not wheel.yanked] if listing else []


def refused(listing: Listing | None) -> list[ListedWheel]:
    return [wheel for wheel in listing.facts if not wheel.python and not wheel.yanked] if listing else []


def build_of_record(record: Record) -> Build:
    return Build(record["torch_version"], cuda_of(record))


def build_of_index_wheel(wheel: ListedWheel) -> Build:
    return Build(release_of(wheel.version), wheel.cuda or "")
