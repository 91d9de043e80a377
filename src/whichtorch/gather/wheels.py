"""Opening the wheels that shipped."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlsplit, urlunsplit

from whichtorch.errors import ParseError
from whichtorch.fetch.addresses import pypi_wheel_url, redact
from whichtorch.fetch.documents import Fetched
from whichtorch.gather.catalogue import Catalogue, Listing, build_of_index_wheel, build_of_record, installable
from whichtorch.gather.reader import Reader, Reading, concurrently, document_of
from whichtorch.gather.sources import Build
from whichtorch.parsers import torch_wheel
from whichtorch.parsers.document import Quote
from whichtorch.parsers.torch_wheel import Identity
from whichtorch.parsers.wheel_listing import ListedWheel
from whichtorch.versions import numeric, release_of

_USUAL_PYTHON = 12


@dataclass(frozen=True)
class OpenedWheel:
    listed: ListedWheel
    identity: Reading[Identity]
    architectures: Reading[tuple[str, Quote]] | None
    pins: Reading[dict[str, tuple[str, Quote]]] | None

    @property
    def url(self) -> str:
        return self.identity.source.url

    @property
    def build(self) -> Build | None:
        """None for a CPU build."""
        cuda = self.identity.facts.cuda
        return Build(release_of(self.listed.version), cuda) if cuda else None


def cited_url(wheel: ListedWheel) -> str:
    if wheel.cuda is None:
        return pypi_wheel_url(wheel.version, wheel.file_name)
    parts = urlsplit(redact(wheel.link))
    return urlunsplit(parts._replace(path=parts.path.replace("+", "%2B")))  # A literal + gets 403.


def pick(wheels: Iterable[ListedWheel]) -> ListedWheel:
    """The wheel that stands for all Python tags."""
    return max(wheels, key=preference)


def preference(wheel: ListedWheel) -> tuple[object, ...]:
    """The newest patch, not free-threaded, the Python nearest 3.12 (the older of two), the highest build tag.

    A fixed Python means that a tag added later does not cause another read.
    """
    minor = int(wheel.python.removeprefix("cp3").removesuffix("t"))
    python = (not wheel.python.endswith("t"), -abs(minor - _USUAL_PYTHON), -minor)
    return numeric(wheel.version), python, wheel.build_tag, wheel.file_name, wheel.link


def _index_picks(catalogue: Catalogue) -> list[ListedWheel]:
    """One for each build and platform."""
    groups = defaultdict(list)
    for wheel in installable(catalogue.index):
        if catalogue.wants(build := build_of_index_wheel(wheel)):
            groups[build, wheel.platform].append(wheel)
    return [pick(group) for group in groups.values()]


def _pypi_picks(catalogue: Catalogue) -> list[ListedWheel]:
    """One for each patch and platform, since only the wheel itself tells which build it is."""
    groups = defaultdict(list)
    for wheel in installable(catalogue.pypi):
        if catalogue.wants_release(release_of(wheel.version)):
            groups[wheel.version, wheel.platform].append(wheel)
    return [pick(group) for group in groups.values()]


def read_wheels(reader: Reader, catalogue: Catalogue) -> list[OpenedWheel]:
    """The picks, and the wheels that are cited now, which still speak for what a newer one does not say."""
    cited = {
        entry["url"]
        for record in catalogue.records
        if catalogue.wants(build_of_record(record))
        for entries in record.get("evidence", {}).values()
        for entry in entries
        if "member" in entry
    }

    def read_host(listing: Listing | None, picks: list[ListedWheel]) -> list[OpenedWheel | None]:
        wanted = [*picks, *(wheel for wheel in installable(listing) if cited and cited_url(wheel) in cited)]
        return concurrently(read, dict.fromkeys(wanted))

    def read(wheel: ListedWheel) -> OpenedWheel | None:
        return reader.read_wheel(cited_url(wheel), wheel.link, wheel.sha256, partial(_open, wheel))

    hosts = ((catalogue.index, _index_picks(catalogue)), (catalogue.pypi, _pypi_picks(catalogue)))
    return [
        wheel for wheels in concurrently(lambda host: read_host(*host), hosts) for wheel in wheels if wheel
    ]


def _open(wheel: ListedWheel, members: list[Fetched]) -> OpenedWheel:
    url = cited_url(wheel)
    by_name = {(member.member or "").rpartition("/")[2]: member for member in members}
    if "version.py" not in by_name:
        raise ParseError(url, "expected a wheel that holds torch/version.py")
    identity = Reading(torch_wheel.identity(document_of(by_name["version.py"])), by_name["version.py"])
    found = identity.facts
    if found.version != wheel.version or wheel.cuda not in (None, found.cuda):
        raise ParseError(url, f"the wheel is not what the index says: it has {found.quote.text.strip()}")
    architectures = pins = None
    if found.cuda and (header := by_name.get("CUDAConfig.h")):
        compiled = torch_wheel.compiled_for(document_of(header))
        architectures = Reading(compiled, header) if compiled else None
    if found.cuda and (metadata := by_name.get("METADATA")):
        pins = Reading(torch_wheel.pins(document_of(metadata), wheel.platform, wheel.python), metadata)
    return OpenedWheel(wheel, identity, architectures, pins)
