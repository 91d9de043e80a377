"""Why a published fact was not confirmed by this run. That decides whether it may be dropped."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import IntEnum

from whichtorch.fetch.addresses import PYPI_LISTING
from whichtorch.gather.findings import Findings
from whichtorch.gather.reader import Kind
from whichtorch.gather.sources import INDEX_LISTING, RELEASE_MD, branch_of
from whichtorch.gather.wheels import cited_url
from whichtorch.join.claims import Claim, Slot
from whichtorch.join.shipped import TAG_FIELDS, index_slot, pypi_defaults, pypi_slot
from whichtorch.parsers.wheel_listing import ListedWheel

_WHEEL = re.compile(r"(?:/(cu\d+)/|=)torch-(\d+\.\d+)\.[^/]*_([a-z0-9]+)\.whl$")


class Fate(IntEnum):
    """In order of caution."""

    YANKED = 0  # Its wheel was withdrawn. That is a change.
    GONE = 1  # Upstream answered, and no longer states a value that it gave.
    UNHEARD = 2  # Its source was down or unreadable, or what has taken its source's place was.


class Fates:
    def __init__(self, findings: Findings) -> None:
        self._problems = findings.problems
        # RELEASE.md cannot stop stating everything at once, so its absence is a fault.
        self._unheard = {
            url
            for url, problem in self._problems.items()
            if problem.kind is not Kind.ABSENT or url == RELEASE_MD
        }
        self._unheard_kin = {_kin(url): url for url in self._unheard}
        self._heard = {wheel.url for wheel in findings.wheels}
        self._heard |= {answer.url for answer in findings.scripts.values() if answer.reading}
        self._yanked = {cited_url(wheel) for wheel in _yanked(findings)}

    def of(self, fact: Claim) -> Fate:
        return max(self._of_document(entry.url) for entry in fact.evidence)

    def reason(self, fact: Claim) -> str:
        """For a person, why the fact could not be re-verified."""
        urls = [entry.url for entry in fact.evidence]
        for url in (*map(self._silent_source, urls), *urls, *map(_listing, urls)):
            if url in self._problems:
                return self._problems[url].message
        return f"{fact.url}: no longer states a value that it gave"

    def _of_document(self, url: str) -> Fate:
        if url in self._yanked:
            return Fate.YANKED
        return Fate.UNHEARD if self._silent_source(url) else Fate.GONE

    def _silent_source(self, url: str) -> str | None:
        """The document whose failure may be why this one gave nothing."""
        for source in (url, _listing(url)):
            if source in self._unheard:
                return source
        return None if url in self._heard else self._unheard_kin.get(_kin(url))


def without_withdrawn(facts: Iterable[Claim], findings: Findings) -> Iterator[Claim]:
    """Published Python tags, less those that are yanked, or that PyPI now gives another build for."""
    yanked = defaultdict(set)
    for wheel in _yanked(findings):
        yanked[index_slot(wheel) if wheel.cuda else (wheel.version, wheel.platform)].add(wheel.python)
    defaults = {key: pypi_slot(wheel.build, *key) for key, wheel in pypi_defaults(findings).items()}
    for fact in facts:
        if fact.slot.field not in TAG_FIELDS:
            yield fact
            continue
        version, platform, *_ = fact.slot.part.split("/")
        key: Slot | tuple[str, str] = version, platform
        if fact.slot.part.endswith("/index"):
            key = fact.slot
        elif defaults.get((version, platform), fact.slot) != fact.slot:
            continue
        if tags := [tag for tag in fact.value if tag not in yanked[key]]:
            yield replace(fact, value=tags)


def _yanked(findings: Findings) -> list[ListedWheel]:
    listings = filter(None, (findings.catalogue.index, findings.catalogue.pypi))
    return [wheel for listing in listings for wheel in listing.facts if wheel.yanked]


def _listing(url: str) -> str | None:
    if url.startswith(f"{PYPI_LISTING}@"):
        return PYPI_LISTING
    return INDEX_LISTING if url.endswith(".whl") else None


def _kin(url: str) -> object:
    """The same for documents that can take each other's place.

    Those are the scripts of one branch, and the wheels of one index folder, release and machine.
    """
    if wheel := _WHEEL.search(url):
        return wheel.groups()
    return branch_of(url) or url
