"""What can be chosen in the picker: the axes of its tables."""

import re
from dataclasses import dataclass

from whichtorch.advice import drivers, pythons
from whichtorch.advice.catalog import Catalog
from whichtorch.advice.generations import GENERATIONS
from whichtorch.advice.machine import CPU, Machine
from whichtorch.advice.spellings import WSL
from whichtorch.platforms import LABELS, LINUX, PLATFORMS
from whichtorch.versions import numeric, release_of

# The branch numbers that `check` takes for a driver's.
BRANCHES = range(300, 2000)
# A machine with nothing but its platform, by the platform's name in the URL.
SYSTEMS = {**{name: Machine(platform=name) for name in PLATFORMS}, WSL: Machine(platform=LINUX, wsl=True)}
SYSTEM_LABELS = {**LABELS, WSL: "WSL 2 on Windows"}

_PYTHON = re.compile(r"(?<![\w.])3\.[1-9]?[0-9]t?(?!\w)")


@dataclass(frozen=True)
class Choices:
    """None stands for "not known", and comes first."""

    # Each driver at which an answer can change, oldest first: bare branches, then full versions.
    drivers: list[str | None]
    # What nvidia-smi calls "CUDA Version", and the branch that it means.
    levels: dict[str, str]
    pythons: list[str | None]
    # Per release, newest first: the release itself, and then its patches.
    versions: dict[str, list[str]]
    # None stands for PyPI's default.
    cudas: list[str | None]

    @property
    def branches(self) -> dict[str, str]:
        """The branches to choose from, newest first, each with the first level that means it."""
        return {branch: level for level, branch in reversed(self.levels.items())}


def choices_of(catalog: Catalog) -> Choices:
    cudas = sorted({build.cuda for build in catalog.builds}, key=numeric, reverse=True)
    levels = _levels(catalog, cudas)
    versions = {
        name: [name, *sorted(_patches(name, release.patches), key=numeric, reverse=True)]
        for name, release in catalog.releases.items()
    }
    return Choices(
        [None, *_driver_steps(catalog, levels)],
        levels,
        [None, *_pythons(catalog)],
        versions,
        [None, *cudas, CPU],
    )


def _patches(release: str, listed: set[str]) -> list[str]:
    return [patch for patch in listed if patch != release and release_of(patch) == release]


def _levels(catalog: Catalog, cudas: list[str]) -> dict[str, str]:
    known = {level for branch in BRANCHES if (level := drivers.level_reported_by(str(branch)))}
    return {
        level: branch
        for level in sorted({*known, *cudas}, key=numeric)
        if (branch := drivers.branch_reporting(level, catalog.dataset))
    }


def _driver_steps(catalog: Catalog, levels: dict[str, str]) -> list[str]:
    floors = {
        floor
        for build in catalog.builds
        for windows in (False, True)
        for floor_of in (drivers.family_floor, drivers.toolkit_floor)
        for record in (build.record, {})
        if (floor := floor_of(build.cuda, record, windows))
    }
    reported = [drivers.level_reported_by(str(branch)) for branch in BRANCHES]
    branches = {
        BRANCHES[0],
        *(branch for index, branch in enumerate(BRANCHES) if reported[index] != reported[index - 1]),
        *map(int, levels.values()),
        *(bound for each in GENERATIONS for bound in (each.first_branch, each.dropped_from) if bound),
        *(floor.branch for floor in floors),
    }
    # A bare branch meets its own floor, and the full versions that start that branch may not.
    full = {f"{branch}.0.0" for branch in branches} | {each.version for each in floors if "." in each.version}
    return [*map(str, sorted(branches)), *sorted(full, key=lambda version: (numeric(version), version))]


def _pythons(catalog: Catalog) -> list[str]:
    """Every Python that a record names, those between them, and one past each end."""
    mentions = set()
    for build in catalog.builds:
        mentions.add(build.record.get("python_versions", ""))
        for platform in PLATFORMS:
            for listings in build.wheels(platform).values():
                mentions.update(pythons.version_of(tag) for tags in listings.values() for tag in tags)
    named = {python for mention in mentions for python in _PYTHON.findall(mention)}
    if not named:
        return []
    minors = [numeric(python.removesuffix("t"))[1] for python in named]
    named.update(f"3.{minor}" for minor in range(max(min(minors) - 1, 0), max(minors) + 2))
    return sorted(named, key=lambda python: (-numeric(python.removesuffix("t"))[1], python))
