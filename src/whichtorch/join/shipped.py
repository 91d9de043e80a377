"""Claims from what shipped: the two listings, and the wheels that were opened."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from whichtorch.fetch.documents import Fetched
from whichtorch.gather.catalogue import build_of_index_wheel, installable
from whichtorch.gather.findings import Findings
from whichtorch.gather.scripts import Target
from whichtorch.gather.sources import Build
from whichtorch.gather.wheels import OpenedWheel, pick, preference
from whichtorch.join.claims import TOP_LEVEL, Claim, Rank, Slot, cite
from whichtorch.join.stated import id_of
from whichtorch.parsers.document import Quote
from whichtorch.parsers.wheel_listing import ListedWheel
from whichtorch.platforms import ARCHITECTURE_FIELDS, LINUX
from whichtorch.versions import numeric

TAG_FIELDS = ("wheels", "pypi_cpu_wheels")


def index_slot(wheel: ListedWheel) -> Slot:
    return Slot(id_of(build_of_index_wheel(wheel)), "wheels", f"{wheel.version}/{wheel.platform}/index")


def pypi_slot(build: Build | None, version: str, platform: str) -> Slot:
    if build is None:
        return Slot(TOP_LEVEL, "pypi_cpu_wheels", f"{version}/{platform}")
    return Slot(id_of(build), "wheels", f"{version}/{platform}/pypi")


def python_tags(findings: Findings) -> Iterator[Claim]:
    catalogue, date = findings.catalogue, findings.snapshot.date
    if catalogue.index:
        on_index = defaultdict(list)
        for wheel in installable(catalogue.index):
            on_index[index_slot(wheel)].append(wheel)
        for slot, wheels in on_index.items():
            yield Claim(
                slot, _tags(wheels), Rank.DOCUMENT, cite(catalogue.index.source, date, pick(wheels).quote)
            )
    if catalogue.pypi:
        on_pypi = defaultdict(list)
        for wheel in installable(catalogue.pypi):
            on_pypi[wheel.version, wheel.platform].append(wheel)
        for key, opened in pypi_defaults(findings).items():
            evidence = cite(catalogue.pypi.source, date, opened.listed.quote)
            evidence += cite(opened.identity.source, date, opened.identity.facts.quote)
            yield Claim(pypi_slot(opened.build, *key), _tags(on_pypi[key]), Rank.DOCUMENT, evidence)


def pypi_defaults(findings: Findings) -> dict[tuple[str, str], OpenedWheel]:
    """Per patch and platform, the wheel that tells what plain `pip install torch` gives."""
    return {(w.listed.version, w.listed.platform): w for w in _worst_first(findings) if w.listed.cuda is None}


def contents(findings: Findings) -> Iterator[Claim]:
    """For each field, the wheels of the newest patch that states it speak, one from each index."""
    newest_patch: dict[Target, tuple[int, ...]] = defaultdict(tuple)
    published = [(build_of_index_wheel(wheel), wheel) for wheel in installable(findings.catalogue.index)]
    for build, listed in (*published, *((w.build, w.listed) for w in findings.wheels if w.build)):
        target = build, listed.platform
        newest_patch[target] = max(newest_patch[target], numeric(listed.version))

    by_slot = defaultdict(list)
    for wheel in _worst_first(findings):
        if wheel.build:
            is_newest = numeric(wheel.listed.version) == newest_patch[wheel.build, wheel.listed.platform]
            rank = Rank.INDEX_WHEEL if wheel.listed.cuda else Rank.PYPI_WHEEL
            for field, value, source, quote in _stated(wheel):
                slot, evidence = Slot(id_of(wheel.build), field), cite(source, findings.snapshot.date, quote)
                by_slot[slot].append(
                    (wheel.listed, Claim(slot, value, rank if is_newest else Rank.OLDER_WHEEL, evidence))
                )
    for claims in by_slot.values():
        newest = claims[-1][0].version
        speakers = {listed.cuda: listed for listed, _ in claims if listed.version == newest}.values()
        for listed, claim in claims:
            yield claim if listed in speakers else replace(claim, rank=Rank.SUPERSEDED)


def _worst_first(findings: Findings) -> list[OpenedWheel]:
    return sorted(findings.wheels, key=lambda wheel: preference(wheel.listed))


def _stated(wheel: OpenedWheel) -> Iterator[tuple[str, str, Fetched, Quote]]:
    if header := wheel.architectures:
        yield ARCHITECTURE_FIELDS[wheel.listed.platform], header.facts[0], header.source, header.facts[1]
    if wheel.pins and wheel.listed.platform == LINUX:
        for name, (value, quote) in wheel.pins.facts.items():
            yield f"{name}_version", value, wheel.pins.source, quote


def _tags(wheels: Iterable[ListedWheel]) -> list[str]:
    return sorted({wheel.python for wheel in wheels}, key=lambda tag: (len(tag.removesuffix("t")), tag))
