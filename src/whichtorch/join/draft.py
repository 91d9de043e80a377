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
from whichtorch.join.builds import Standing, coming_release, standings
from whichtorch.join.claims import TOP_LEVEL, Claim, Slot
from whichtorch.join.fates import Fate, Fates, without_withdrawn
from whichtorch.join.gaps import Gap, failures, gaps
from whichtorch.join.settle import Ledger
from whichtorch.join.stated import id_of
from whichtorch.platforms import ARCHITECTURE_FIELDS, LINUX

_IDENTITY = ("torch_version", "cuda_build", "channel")
_RAW_ASSIGNMENTS = ("arch_list_base", "arch_list_build")
_PLATFORM_OF = {field: platform for platform, field in ARCHITECTURE_FIELDS.items()}
_PLATFORM_OF |= dict.fromkeys(_RAW_ASSIGNMENTS, LINUX)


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
    raw = [fact for fact in own if applies(fact) and fact.slot.field in _RAW_ASSIGNMENTS]
    fresh = list(filter(applies, claims))
    ledger.settle(
        (claim for claim in fresh if claim.slot.field not in _RAW_ASSIGNMENTS),
        (fact for fact in own if applies(fact) and fact.slot.field not in _RAW_ASSIGNMENTS),
    )

    # Raw assignments only spell out a list. Once that is verified without them, they are not missed.
    carried = {fact.slot for fact in ledger.carried}
    missed = [
        fact
        for fact in raw
        if Slot(fact.slot.record, ARCHITECTURE_FIELDS[LINUX]) in carried
        or ledger.fates.of(fact) is Fate.UNHEARD
    ]
    ledger.drop(raw)
    ledger.settle((claim for claim in fresh if claim.slot.field in _RAW_ASSIGNMENTS), missed)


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
    coming = coming_release(findings, builds)
    plans = [fact for fact in earlier if fact.slot.field == "next_release"]
    out = {build.release for build, standing in builds.items() if standing.released}
    # A plan is not owed once it has come true, or when its row no longer gives a date.
    owed = [fact for fact in plans if fact.value["version"] not in out and coming is None]
    ledger.drop(fact for fact in plans if fact not in owed)
    releases = [fact for fact in earlier if fact.slot.field == "cudnn_releases"]
    ledger.settle(
        chain(stated.next_release(findings, coming), stated.cudnn_releases(findings)), owed + releases
    )
