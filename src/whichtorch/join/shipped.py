"""Claims from what shipped: the two listings, and the wheels that were opened."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from whichtorch.gather.catalogue import build_of_index_wheel, installable
from whichtorch.gather.findings import Findings
from whichtorch.gather.scripts import Target
from whichtorch.gather.sources import Build
from whichtorch.gather.wheels import OpenedWheel, pick
from whichtorch.join.claims import TOP_LEVEL, Claim, Rank, Slot, cite
from whichtorch.join.stated import id_of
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
        for opened in findings.wheels:
            if (listed := opened.listed).cuda is None:
                key = listed.version, listed.platform
                evidence = cite(catalogue.pypi.source, date, listed.quote)
                evidence += cite(opened.identity.source, date, opened.identity.facts.quote)
                yield Claim(pypi_slot(opened.build, *key), _tags(on_pypi[key]), Rank.DOCUMENT, evidence)


def witnesses(findings: Findings) -> list[tuple[OpenedWheel, Build, Rank]]:
    """The opened wheels that speak for their build and platform: those of the newest patch opened."""
    opened: dict[Target, list[OpenedWheel]] = defaultdict(list)
    for wheel in findings.wheels:
        if wheel.build:
            opened[wheel.build, wheel.listed.platform].append(wheel)
    newest_listed: dict[Target, tuple[int, ...]] = defaultdict(tuple)
    for listed in installable(findings.catalogue.index):
        target = build_of_index_wheel(listed), listed.platform
        newest_listed[target] = max(newest_listed[target], numeric(listed.version))
    chosen = []
    for target, wheels in opened.items():
        newest = max(numeric(wheel.listed.version) for wheel in wheels)
        for wheel in wheels:
            if numeric(wheel.listed.version) == newest:
                rank = Rank.INDEX_WHEEL if wheel.listed.cuda else Rank.PYPI_WHEEL
                chosen.append(
                    (wheel, target[0], rank if newest >= newest_listed[target] else Rank.OLDER_WHEEL)
                )
    return chosen


def contents(findings: Findings) -> Iterator[Claim]:
    date = findings.snapshot.date
    for wheel, build, rank in witnesses(findings):
        if header := wheel.architectures:
            value, quote = header.facts
            slot = Slot(id_of(build), ARCHITECTURE_FIELDS[wheel.listed.platform])
            yield Claim(slot, value, rank, cite(header.source, date, quote))
        if wheel.pins and wheel.listed.platform == LINUX:
            for name, (value, quote) in wheel.pins.facts.items():
                yield Claim(
                    Slot(id_of(build), f"{name}_version"), value, rank, cite(wheel.pins.source, date, quote)
                )


def _tags(wheels: Iterable[ListedWheel]) -> list[str]:
    return sorted({wheel.python for wheel in wheels}, key=lambda tag: (len(tag.removesuffix("t")), tag))
