"""Which builds exist, on which platforms, and whether they are out."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from whichtorch.gather.catalogue import build_of_index_wheel, build_of_record, installable, refused
from whichtorch.gather.findings import Findings
from whichtorch.gather.sources import Build
from whichtorch.join.claims import Claim, Slot
from whichtorch.join.shipped import TAG_FIELDS
from whichtorch.join.stated import id_of
from whichtorch.parsers.release_md import PlannedRelease
from whichtorch.platforms import PLATFORMS
from whichtorch.versions import numeric, release_of


@dataclass(frozen=True)
class Standing:
    """`platforms` are those on which the build has a wheel, or is meant to have one."""

    platforms: frozenset[str]
    released: bool | None


def standings(findings: Findings, facts: Mapping[Slot, Claim]) -> dict[Build, Standing]:
    """From the settled `channel` and wheel facts, so that a listing that is down loses no build."""
    catalogue = findings.catalogue
    wheels: dict[str, set[str]] = defaultdict(set)
    on_index: set[str] = set()
    on_pypi = {release_of(wheel.version) for wheel in installable(catalogue.pypi)}
    for slot in facts:
        if slot.field in TAG_FIELDS:
            version, platform, *_ = slot.part.split("/")
            wheels[slot.record].add(platform)
            (on_index if slot.part.endswith("/index") else on_pypi).add(release_of(version))
    not_understood = {
        release_of(wheel.version) for wheel in refused(catalogue.index) + refused(catalogue.pypi)
    }
    was_released = {record["id"]: record.get("released") for record in catalogue.records}

    found = {}
    for build in sorted(
        _candidates(findings), key=lambda build: (numeric(build.release), numeric(build.cuda))
    ):
        record = id_of(build)
        listed = Slot(record, "channel") in facts
        if not (catalogue.wants(build) and (listed or wheels[record])):
            continue
        released: bool | None
        if build.release in not_understood and not wheels[record]:
            released = None
        elif wheels[record] or build.release in on_index:
            released = bool(wheels[record])
        elif build.release in on_pypi or (catalogue.index and catalogue.pypi):
            released = build.release in on_pypi
        else:
            released = was_released.get(record)
        planned = PLATFORMS if listed and build.release not in on_index else ()
        found[build] = Standing(frozenset({*wheels[record], *planned}), released)
    return found


def coming_release(findings: Findings, builds: Mapping[Build, Standing]) -> PlannedRelease | None:
    """The first row of the cadence table that is not out."""
    document = findings.catalogue.release_md
    rows = sorted(document.facts.cadence if document else (), key=lambda row: numeric(row.version))
    overdue = {row.version for row in rows if row.date and row.date <= findings.snapshot.date}
    # Where no index could say, a listed release is taken to be out once its planned date has passed.
    out = [
        numeric(build.release)
        for build, standing in builds.items()
        if standing.released or (standing.released is None and build.release in overdue)
    ]
    newest = max(out, default=())
    return next((row for row in rows if numeric(row.version) > newest), None)


def _candidates(findings: Findings) -> set[Build]:
    catalogue = findings.catalogue
    builds = {build_of_record(record) for record in catalogue.records}
    # Without RELEASE.md, a new build's channel cannot be known. It waits for the next run.
    if catalogue.release_md:
        builds |= catalogue.listed_builds
        builds |= {build_of_index_wheel(wheel) for wheel in installable(catalogue.index)}
        builds |= {wheel.build for wheel in findings.wheels if wheel.build}
    return builds
