"""Which build should be installed?"""

from __future__ import annotations

from itertools import groupby

from whichtorch.advice.catalog import STABLE, UNLISTED, Build, Catalog
from whichtorch.advice.findings import LIMITED, RUNS, Finding
from whichtorch.advice.frozen import NamedTuple
from whichtorch.advice.installers import install_command
from whichtorch.advice.machine import Machine, Torch
from whichtorch.advice.verdict import Judgement, judge
from whichtorch.advice.wheels import Wanted, Wheel, find_wheel, patch_of
from whichtorch.versions import release_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_CHANNEL_ORDER = {STABLE: 0, "experimental": 1, UNLISTED: 2}
_OLDER_ALTERNATIVES = 2


class Offer(NamedTuple):
    """A wheel that runs on the machine."""

    build: Build
    wheel: Wheel
    platform: str
    judgement: Judgement

    def command(self, installer: str = "pip", replacing: bool = False) -> str:
        return install_command(self.wheel, self.build.cuda, self.platform, installer, replacing)


class PassedOver(NamedTuple):
    build: Build
    reason: Finding


class Ranking(NamedTuple):
    best: Offer | None
    # The release's other builds, the newest stable one, and the best of the next older releases.
    alternatives: tuple[Offer, ...]
    # Only where the best is not stable.
    newest_stable: Offer | None
    # The builds that would have come first, had they run without limits.
    passed_over: tuple[PassedOver, ...]


def rank(catalog: Catalog, machine: Machine, version: str | None = None) -> Ranking:
    """The best build for all the machine's GPUs together, of one release or patch if `version` is given."""
    outcomes = _enough(_outcomes(catalog, machine, version))
    offers = [each for each in outcomes if isinstance(each, Offer)]
    offers = [offer for offer in offers if offer.judgement.verdict == RUNS] or offers
    if not offers:
        return Ranking(None, (), None, tuple(map(_passed_over, outcomes)))
    best, *others = offers
    stable = next((offer for offer in offers if offer.build.channel == STABLE), None)
    siblings = [offer for offer in others if offer.build.release == best.build.release]
    by_release = groupby(others[len(siblings) :], key=lambda offer: offer.build.release)
    shown = [*siblings, *[next(group) for _, group in by_release][:_OLDER_ALTERNATIVES], stable]
    return Ranking(
        best,
        tuple(offer for offer in others if any(offer is each for each in shown)),
        None if stable is best else stable,
        tuple(map(_passed_over, outcomes[: outcomes.index(best)])),
    )


def best_offer(catalog: Catalog, machine: Machine, version: str | None = None) -> Offer | None:
    """`rank(...).best`, without judging the builds after it."""
    limited = None
    for outcome in _outcomes(catalog, machine, version):
        if isinstance(outcome, Offer):
            if outcome.judgement.verdict == RUNS:
                return outcome
            limited = limited or outcome
    return limited


def find_fix(catalog: Catalog, machine: Machine, judgement: Judgement) -> Offer | None:
    """What to install instead: the same patch if a build of it runs, else the same release, else the best.

    A build that runs without limits comes before all that have them.
    """
    version = judgement.torch.version
    scopes = dict.fromkeys((version, version and release_of(version), None))
    limited = None
    for scope in scopes:
        offer = best_offer(catalog, machine, scope)
        if offer and offer.judgement.verdict == RUNS:
            return offer
        limited = limited or offer
    return None if judgement.verdict == LIMITED else limited


def _enough(outcomes: Iterator[Offer | PassedOver]) -> list[Offer | PassedOver]:
    """Stop judging once the best, its alternatives and a stable build are all found."""
    taken = []
    releases, channels = set(), set()
    for outcome in outcomes:
        taken.append(outcome)
        if isinstance(outcome, Offer) and outcome.judgement.verdict == RUNS:
            releases.add(outcome.build.release)
            channels.add(outcome.build.channel)
            if len(releases) > _OLDER_ALTERNATIVES and STABLE in channels:
                break
    return taken


def _outcomes(catalog: Catalog, machine: Machine, version: str | None) -> Iterator[Offer | PassedOver]:
    """Every released build, the most wanted first."""
    wanted = Wanted(machine.platform, machine.python, patch_of(version))
    for name, release in catalog.releases.items():
        if version and name != release_of(version):
            continue
        found = [
            (build, find_wheel(catalog, build, wanted))
            for build in release.builds.values()
            if catalog.is_out(build)
        ]
        # The sort is stable, and the builds come with the newest CUDA first.
        for build, wheel in sorted(found, key=_preference):
            if isinstance(wheel, Finding):
                yield PassedOver(build, wheel)
                continue
            judgement = judge(catalog, machine, Torch(wheel.version, build.cuda))
            if judgement.passes:
                yield Offer(build, wheel, machine.platform, judgement)
            else:
                yield PassedOver(build, judgement.deciding)


def _preference(found: tuple[Build, Wheel | Finding]) -> tuple[int, bool]:
    build, wheel = found
    return _CHANNEL_ORDER.get(build.channel, len(_CHANNEL_ORDER)), not (
        isinstance(wheel, Wheel) and wheel.on_pypi
    )


def _passed_over(outcome: Offer | PassedOver) -> PassedOver:
    return PassedOver(outcome.build, outcome.judgement.deciding) if isinstance(outcome, Offer) else outcome
