"""The picker's tables for `recommend`, and for the fix that `check` gives.

The ranking is asked once per class of machines that run the same builds, and only about those builds.
"""

from collections.abc import Hashable, Iterable
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

from whichtorch.advice.catalog import STABLE, Build, Catalog
from whichtorch.advice.findings import FAILS, LIMITED, RUNS
from whichtorch.advice.generations import CAPABILITIES
from whichtorch.advice.installers import INSTALLERS
from whichtorch.advice.machine import Gpu, Machine, Torch
from whichtorch.advice.ranking import Offer, best_offer, find_fix
from whichtorch.advice.wheels import Wanted, Wheel, find_wheel, patch_of
from whichtorch.site.numbering import Numbering
from whichtorch.site.picker_verdicts import VerdictTables

# A build that the hardware can run, as an index into the catalog's builds, and its verdict.
_Passing = tuple[int, str]


class Advice(NamedTuple):
    """For one class of machines and one Python. Each field is an index."""

    best: int | None
    newest_stable: int | None
    # Per release, an entry of `fixes`.
    fixes: tuple[int, ...]


@dataclass(frozen=True)
class _Wheels:
    """What one release has for one platform and Python."""

    builds: frozenset[int]
    # Equal for two Pythons that get the same wheel of every patch and build.
    alike: int


class OfferTables:
    def __init__(self, verdicts: VerdictTables) -> None:
        self.verdicts, self.catalog, self.choices = verdicts, verdicts.catalog, verdicts.choices
        self.offers: list[dict[str, Any]] = []
        # Per version of a release: what to install where it fails, and where it runs with limits.
        self.fixes: Numbering[tuple[tuple[int | None, int | None], ...]] = Numbering()
        self.advice: Numbering[Advice] = Numbering()
        # Per class of machines, advice by Python.
        self.classes: list[list[int]] = []
        self._offer_indexes: dict[Hashable, int] = {}
        self._class_indexes: dict[Hashable, int] = {}
        self._advice_indexes: dict[Hashable, int] = {}
        self._fix_indexes: dict[Hashable, int] = {}
        self._wheels: dict[tuple[str, str | None, str], _Wheels] = {}
        self._wheel_sets: Numbering[Hashable] = Numbering()

    def classes_on(self, system: Machine) -> list[int]:
        """Per capability, a row of classes by driver."""
        targets = [
            self.verdicts.target(system, Torch(each.release, each.cuda)) for each in self.catalog.builds
        ]
        rows = []
        for index, capability in enumerate(CAPABILITIES):
            by_build = [self.verdicts.verdicts_by_driver(target, index) for target in targets]
            row = []
            for driver, *verdicts in zip(self.choices.drivers, *by_build, strict=True):
                key = (system.platform, *verdicts)
                if key not in self._class_indexes:
                    self._class_indexes[key] = len(self.classes)
                    machine = system._replace(gpus=(Gpu.of(capability),), driver=driver)
                    self.classes.append(self._by_python(machine, verdicts))
                row.append(self._class_indexes[key])
            rows.append(self.verdicts.rows(tuple(row)))
        return rows

    def as_json(self) -> dict[str, Any]:
        return {
            "offers": self.offers,
            "fixes": self.fixes.values,
            "advice": self.advice.values,
            "classes": self.classes,
        }

    def _by_python(self, machine: Machine, verdicts: list[str]) -> list[int]:
        passing: dict[str, list[_Passing]] = {release: [] for release in self.catalog.releases}
        for index, verdict in enumerate(verdicts):
            if verdict in (RUNS, LIMITED):
                passing[self.catalog.builds[index].release].append((index, verdict))
        return [self._advice_for(machine._replace(python=each), passing) for each in self.choices.pythons]

    def _advice_for(self, machine: Machine, passing: dict[str, list[_Passing]]) -> int:
        # Per release, all that the ranking can tell about it on this machine.
        states: dict[str, tuple[tuple[_Passing, ...], int | None]] = {}
        for release, builds in passing.items():
            wheels = self._wheels_of(machine, release)
            usable = tuple(each for each in builds if each[0] in wheels.builds)
            states[release] = usable, wheels.alike if usable else None
        key = (machine.platform, *states.values())
        if key not in self._advice_indexes:
            shortlist = [each for usable, _ in states.values() for each in usable]
            best = best_offer(self._among(index for index, _ in shortlist), machine)
            fixes = tuple(
                self._fixes_for(machine, release, *state, best) for release, state in states.items()
            )
            stable = self._newest_stable(machine, shortlist, best)
            self._advice_indexes[key] = self.advice(Advice(self._index(best), self._index(stable), fixes))
        return self._advice_indexes[key]

    def _newest_stable(self, machine: Machine, shortlist: list[_Passing], best: Offer | None) -> Offer | None:
        if best is None or best.build.channel == STABLE:
            return None
        as_good = [index for index, verdict in shortlist if verdict == best.judgement.verdict]
        stable = [index for index in as_good if self.catalog.builds[index].channel == STABLE]
        return best_offer(self._among(stable), machine)

    def _fixes_for(
        self,
        machine: Machine,
        release: str,
        usable: tuple[_Passing, ...],
        wheels: int | None,
        best: Offer | None,
    ) -> int:
        """A fix is a build of the same release, or else the best of all."""
        key = (machine.platform, release, usable, wheels, self._index(best), best and best.judgement.verdict)
        if key not in self._fix_indexes:
            fixes = [self._fix(machine, version, usable, best) for version in self.choices.versions[release]]
            self._fix_indexes[key] = self.fixes(tuple(fixes))
        return self._fix_indexes[key]

    def _fix(
        self, machine: Machine, version: str, usable: tuple[_Passing, ...], best: Offer | None
    ) -> tuple[int | None, int | None]:
        if best is None or not usable:
            return self._index(best), None
        catalog = self._among([*(index for index, _ in usable), self.verdicts.build_indexes[best.build.id]])
        failed = best.judgement._replace(verdict=FAILS, torch=Torch(version))
        fix = find_fix(catalog, machine, failed)
        if fix and fix.judgement.verdict == RUNS:
            return self._index(fix), self._index(fix)
        return self._index(fix), self._index(find_fix(catalog, machine, failed._replace(verdict=LIMITED)))

    def _wheels_of(self, machine: Machine, release: str) -> _Wheels:
        key = (machine.platform, machine.python, release)
        if key not in self._wheels:
            found = {
                (self.verdicts.build_indexes[build.id], version): wheel
                for build in self.catalog.releases[release].builds.values()
                for version in self.choices.versions[release]
                if (wheel := self._wheel(build, machine, version))
            }
            builds = frozenset(index for index, _ in found)
            self._wheels[key] = _Wheels(builds, self._wheel_sets(tuple(found.items())))
        return self._wheels[key]

    def _wheel(self, build: Build, machine: Machine, version: str) -> Wheel | None:
        found = find_wheel(self.catalog, build, Wanted(machine.platform, machine.python, patch_of(version)))
        return found if isinstance(found, Wheel) else None

    def _among(self, indexes: Iterable[int]) -> Catalog:
        """The catalog with only these builds to rank."""
        narrowed = copy(self.catalog)
        narrowed.releases = {}
        for index in sorted(set(indexes)):
            build = self.catalog.builds[index]
            if build.release not in narrowed.releases:
                narrowed.releases[build.release] = copy(self.catalog.releases[build.release])
                narrowed.releases[build.release].builds = {}
            narrowed.releases[build.release].builds[build.cuda] = build
        return narrowed

    def _index(self, offer: Offer | None) -> int | None:
        if offer is None:
            return None
        key = (offer.build.id, offer.wheel, offer.platform)
        if key not in self._offer_indexes:
            self._offer_indexes[key] = len(self.offers)
            self.offers.append(self._describe(offer))
        return self._offer_indexes[key]

    def _describe(self, offer: Offer) -> dict[str, Any]:
        return {
            "torch": offer.wheel.version,
            "build": self.verdicts.build_indexes[offer.build.id],
            "install": {each: offer.command(each) for each in INSTALLERS},
            # Over another build of the same release.
            "replace": {each: offer.command(each, replacing=True) for each in INSTALLERS},
        }
