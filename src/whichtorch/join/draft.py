"""The join: from a run's findings and the published dataset to a draft of the next one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain

from whichtorch.dataset.model import Dataset
from whichtorch.gather.findings import Findings
from whichtorch.gather.reader import Problem
from whichtorch.gather.sources import RELEASE_MD, Build
from whichtorch.join import published, shipped, stated
from whichtorch.join.assemble import Layout, assemble
from whichtorch.join.builds import Standing, standings
from whichtorch.join.claims import TOP_LEVEL, Claim, Slot
from whichtorch.join.fates import Fates, without_withdrawn
from whichtorch.join.gaps import Gap, failures, gaps
from whichtorch.join.settle import Ledger
from whichtorch.join.stated import id_of
from whichtorch.platforms import ARCHITECTURE_FIELDS, LINUX
from whichtorch.versions import numeric

_IDENTITY = ("torch_version", "cuda_build", "channel")
_PLATFORM_OF = {field: platform for platform, field in ARCHITECTURE_FIELDS.items()}
_PLATFORM_OF |= {"arch_list_base": LINUX, "arch_list_build": LINUX}


@dataclass(frozen=True)
class Draft:
    """`carried` are the facts kept with their old date, and why. `dropped` are those let go on purpose."""

    dataset: Dataset
    carried: dict[Slot, str]
    dropped: frozenset[Slot]
    failures: list[Problem]
    gaps: list[Gap]


def join(
    findings: Findings, baseline: Dataset | None, layout: Layout, *, allow_removals: bool = False
) -> Draft:
    earlier = published.facts(baseline) if baseline else []
    ledger = Ledger(Fates(findings), allow_removals)
    builds = _settle_builds(ledger, findings, earlier)
    _settle_fields(ledger, findings, earlier, builds)
    _settle_cudnn_archives(ledger, findings, earlier, builds)
    _settle_top_level(ledger, findings, earlier, builds)
    return Draft(
        dataset=assemble(findings, builds, ledger.facts, ledger.conflicts, layout),
        carried={
            fact.slot: ledger.fates.reason(fact) for fact in sorted(ledger.carried, key=lambda f: f.slot)
        },
        dropped=frozenset(ledger.dropped),
        failures=failures(findings, ledger.facts),
        gaps=gaps(findings, builds, ledger.facts),
    )


def _settle_builds(ledger: Ledger, findings: Findings, earlier: list[Claim]) -> dict[Build, Standing]:
    tags = [fact for fact in earlier if fact.slot.field in shipped.TAG_FIELDS]
    offered = list(without_withdrawn(tags, findings))
    ledger.dropped |= {fact.slot for fact in tags} - {fact.slot for fact in offered}
    listed = [fact for fact in earlier if fact.slot.field in _IDENTITY and fact.url == RELEASE_MD]
    ledger.settle(chain(stated.listed_builds(findings), shipped.python_tags(findings)), listed + offered)

    builds = standings(findings, ledger.facts)
    ledger.facts |= {claim.slot: claim for claim in _unlisted_identities(ledger, builds)}
    records = {TOP_LEVEL, *map(id_of, builds)}
    ledger.drop(fact for fact in earlier if fact.slot.record not in records)
    return builds


def _unlisted_identities(ledger: Ledger, builds: Iterable[Build]) -> list[Claim]:
    """A build that RELEASE.md omits is vouched for by one of its wheels."""
    wheels = sorted(
        (fact for fact in ledger.facts.values() if fact.slot.field == "wheels"), key=lambda f: f.slot
    )
    witness = {fact.slot.record: fact for fact in wheels}
    return [
        replace(witness[id_of(build)], slot=Slot(id_of(build), field), value=value)
        for build in builds
        if Slot(id_of(build), "channel") not in ledger.facts
        for field, value in (("torch_version", build.release), ("cuda_build", f"CUDA {build.cuda}"))
    ]


def _settle_fields(
    ledger: Ledger, findings: Findings, earlier: list[Claim], builds: dict[Build, Standing]
) -> None:
    platforms = {id_of(build): standing.platforms for build, standing in builds.items()}

    def applies(claim: Claim) -> bool:
        """A platform with no wheel has no list."""
        record, field, _ = claim.slot
        return record in platforms and (field not in _PLATFORM_OF or _PLATFORM_OF[field] in platforms[record])

    claims = chain(
        stated.release_rows(findings, builds),
        stated.support_matrices(findings),
        stated.scripts(findings),
        stated.drivers(findings, builds),
        shipped.contents(findings),
    )
    elsewhere = (*_IDENTITY, "wheels", "cudnn_archives")
    own = [fact for fact in earlier if fact.slot.record != TOP_LEVEL and fact.slot.field not in elsewhere]
    ledger.drop(fact for fact in own if not applies(fact))
    ledger.settle(filter(applies, claims), filter(applies, own))


def _settle_cudnn_archives(
    ledger: Ledger, findings: Findings, earlier: list[Claim], builds: Iterable[Build]
) -> None:
    pins = {build: ledger.facts.get(Slot(id_of(build), "cudnn_version")) for build in builds}
    pinned = {build: pin.value for build, pin in pins.items() if pin}
    # Another version's archives would be wrong values, however well they were once verified.
    same_pin = {
        fact.slot.record
        for fact in earlier
        if fact.slot.field == "cudnn_version"
        and fact.slot in ledger.facts
        and ledger.facts[fact.slot].value == fact.value
    }
    archives = [fact for fact in earlier if fact.slot.field == "cudnn_archives"]
    ledger.drop(fact for fact in archives if fact.slot.record not in same_pin)
    ledger.settle(
        stated.cudnn_archives(findings, pinned), (fact for fact in archives if fact.slot.record in same_pin)
    )


def _settle_top_level(
    ledger: Ledger, findings: Findings, earlier: list[Claim], builds: dict[Build, Standing]
) -> None:
    # Where no index could say, RELEASE.md's row is taken to mean that the release is out.
    out = [build.release for build, standing in builds.items() if standing.released is not False]
    newest = max(out, key=numeric, default="0")
    own = [fact for fact in earlier if fact.slot.field in ("next_release", "cudnn_releases")]
    arrived = [
        f for f in own if f.slot.field == "next_release" and numeric(f.value["version"]) <= numeric(newest)
    ]
    ledger.drop(arrived)
    claims = chain(stated.next_release(findings, newest), stated.cudnn_releases(findings))
    ledger.settle(claims, (fact for fact in own if fact not in arrived))
