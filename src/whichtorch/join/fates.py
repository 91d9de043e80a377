"""Why a published fact was not confirmed by this run. That decides whether it may be dropped."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import IntEnum

from whichtorch.fetch.addresses import PYPI_LISTING
from whichtorch.gather.findings import Findings
from whichtorch.gather.reader import Kind
from whichtorch.gather.sources import INDEX_LISTING
from whichtorch.gather.wheels import cited_url, pick
from whichtorch.join.claims import Claim, Slot
from whichtorch.join.shipped import TAG_FIELDS, index_slot, pypi_slot, witnesses
from whichtorch.parsers.wheel_listing import ListedWheel


class Fate(IntEnum):
    """In order of caution."""

    REPLACED = 0  # Its wheel was yanked, or a newer one stands in its place. That is a change.
    GONE = 1  # Upstream answered, and no longer states it.
    UNHEARD = 2  # Its source was down or unreadable.


class Fates:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._unheard = {url for url, problem in findings.problems.items() if problem.kind is not Kind.ABSENT}
        self._unheard_branches = {_branch(url) for url in self._unheard} - {None}
        self._asked = {answer.url for answer in findings.scripts.values()} | findings.problems.keys()
        self._wheels = dict(self._wheel_fates())

    def of(self, fact: Claim) -> Fate:
        return max(self._of_document(entry.url) for entry in fact.evidence)

    def reason(self, fact: Claim) -> str:
        """For a person, why the fact could not be re-verified."""
        urls = [entry.url for entry in fact.evidence]
        for url in (*urls, *map(_listing, urls)):
            if url in self._findings.problems:
                return self._findings.problems[url].message
        unheard = self.of(fact) is Fate.UNHEARD
        return f"{fact.url}: {'what replaces it could not be read' if unheard else 'no longer states it'}"

    def _of_document(self, url: str) -> Fate:
        if url in self._wheels:
            return self._wheels[url]
        # A script is not asked for when the one that is expected before it fails.
        skipped = url not in self._asked and _branch(url) in self._unheard_branches
        return Fate.UNHEARD if skipped or {url, _listing(url)} & self._unheard else Fate.GONE

    def _wheel_fates(self) -> Iterator[tuple[str, Fate]]:
        catalogue = self._findings.catalogue
        groups = defaultdict(list)
        for wheel in catalogue.index.facts if catalogue.index else ():
            groups[index_slot(wheel).record, wheel.platform].append(wheel)
        for wheel in catalogue.pypi.facts if catalogue.pypi else ():
            groups[wheel.version, wheel.platform].append(wheel)
        superseded = {wheel.url for wheel in self._findings.wheels if wheel.build}
        superseded -= {wheel.url for wheel, _, _ in witnesses(self._findings)}
        for wheels in groups.values():
            live = [wheel for wheel in wheels if not wheel.yanked]
            picked = cited_url(pick(live)) if live else None
            for wheel in wheels:
                url = cited_url(wheel)
                if not wheel.yanked and picked in self._unheard:
                    yield url, Fate.UNHEARD
                else:
                    yield url, Fate.GONE if url == picked and url not in superseded else Fate.REPLACED


def without_withdrawn(facts: Iterable[Claim], findings: Findings) -> Iterator[Claim]:
    """Published Python tags, less those that are yanked, or that PyPI now gives another build for."""
    catalogue = findings.catalogue
    yanked = defaultdict(set)
    for listing in filter(None, (catalogue.index, catalogue.pypi)):
        for wheel in listing.facts:
            if wheel.yanked:
                yanked[_listed_as(wheel)].add(wheel.python)
    defaults = {
        _listed_as(listed): pypi_slot(wheel.build, listed.version, listed.platform)
        for wheel in findings.wheels
        if (listed := wheel.listed).cuda is None
    }
    for fact in facts:
        if fact.slot.field not in TAG_FIELDS:
            yield fact
            continue
        key = fact.slot if fact.slot.part.endswith("/index") else fact.slot.part.removesuffix("/pypi")
        tags = [tag for tag in fact.value if tag not in yanked[key]]
        if tags and defaults.get(key, fact.slot) == fact.slot:
            yield replace(fact, value=tags)


def _listed_as(wheel: ListedWheel) -> Slot | str:
    return index_slot(wheel) if wheel.cuda else f"{wheel.version}/{wheel.platform}"


def _listing(url: str) -> str | None:
    if url.startswith(f"{PYPI_LISTING}@"):
        return PYPI_LISTING
    return INDEX_LISTING if url.endswith(".whl") else None


def _branch(url: str) -> str | None:
    return url.partition("/release/")[2].partition("/")[0] or None
