"""A dataset, digested once for any number of questions."""

from __future__ import annotations

from whichtorch.advice.frozen import NamedTuple
from whichtorch.advice.machine import CPU
from whichtorch.dataset.model import Dataset, Record, cuda_of
from whichtorch.platforms import AARCH64, ARCHITECTURE_FIELDS, LINUX, WINDOWS
from whichtorch.versions import numeric, release_of

STABLE = "stable"
UNLISTED = "unlisted"
# On aarch64, PyPI's wheels were CPU-only up to this release.
_LAST_CPU_AARCH64 = (2, 10)


class Build(NamedTuple):
    """One record: a release with one CUDA version."""

    release: str
    cuda: str
    record: Record

    @property
    def id(self) -> str:
        return str(self.record["id"])

    @property
    def label(self) -> str:
        return f"torch {self.release} with CUDA {self.cuda}"

    @property
    def channel(self) -> str:
        """The reference's format has no channels, and holds only what RELEASE.md lists."""
        return str(self.record.get("channel", STABLE))

    def architectures(self, platform: str) -> str | None:
        return self.record.get(ARCHITECTURE_FIELDS[platform])

    def wheels(self, platform: str) -> dict[str, dict[str, list[str]]]:
        """Per patch, newest first, the Python tags under `index` and `pypi`."""
        wheels = self.record.get("wheels", {})
        patches = sorted(wheels, key=numeric, reverse=True)
        return {patch: wheels[patch][platform] for patch in patches if wheels[patch].get(platform)}

    def source(self, field: str) -> str | None:
        """The URL of the first document that the record cites for a field."""
        for entry in self.record.get("evidence", {}).get(field, ()):
            return str(entry["url"])
        return None

    def wheels_source(self, listing: str) -> str | None:
        """The URL of the `index` or `pypi` listing."""
        for entry in self.record.get("evidence", {}).get("wheels", ()):
            if entry.get("part", "").endswith(listing):
                return str(entry["url"])
        return None


class Release:
    def __init__(self) -> None:
        # By CUDA version, newest first.
        self.builds: dict[str, Build] = {}
        self.patches: set[str] = set()
        # The patches that PyTorch's index lists. With any, it covers the release.
        self.indexed: set[str] = set()

    def add(self, build: Build) -> None:
        self.builds[build.cuda] = build
        for patch, platforms in build.record.get("wheels", {}).items():
            self.patches.add(patch)
            if any(listings.get("index") for listings in platforms.values()):
                self.indexed.add(patch)

    def index_speaks_for(self, patch: str | None) -> bool:
        """Whether a wheel that PyTorch's index lacks does not exist. It can lag PyPI by a patch."""
        return bool(self.indexed) and (patch in self.indexed or patch not in self.patches)

    def index_source(self) -> str | None:
        return next(filter(None, (build.wheels_source("index") for build in self.builds.values())), None)


class Catalog:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        builds = [Build(release_of(each["torch_version"]), cuda_of(each), each) for each in dataset.records]
        # Newest first.
        self.builds = sorted(builds, key=lambda each: (numeric(each.release), numeric(each.cuda)))[::-1]
        self.releases: dict[str, Release] = {}
        for build in self.builds:
            self.releases.setdefault(build.release, Release()).add(build)
        self.knows_wheels = any(release.patches for release in self.releases.values())
        self._cpu_wheels: dict[str, dict[str, list[str]]] = dataset.data.get("pypi_cpu_wheels", {})

    def is_out(self, build: Build) -> bool:
        """Whether it may be recommended."""
        return bool(build.record.get("released", not self.knows_wheels))

    def newest_release(self) -> str | None:
        return next((build.release for build in self.builds if self.is_out(build)), None)

    def cpu_wheels_source(self) -> str | None:
        entries = self.dataset.data.get("evidence", {}).get("pypi_cpu_wheels")
        return str(entries[0]["url"]) if entries else None

    def pypi_default(self, version: str, platform: str) -> str | None:
        """The CUDA version, or CPU, that plain `pip install torch==VERSION` gives, if that is known."""
        release = release_of(version)
        if release not in self.releases:
            return None
        known = {
            patch: CPU
            for patch, platforms in self._cpu_wheels.items()
            if release_of(patch) == release and platforms.get(platform)
        }
        for build in self.releases[release].builds.values():
            known |= {patch: build.cuda for patch, tags in build.wheels(platform).items() if tags.get("pypi")}
        if known:
            return known.get(version) or known[max(known, key=numeric)]
        if platform == WINDOWS or (platform == AARCH64 and numeric(release) <= _LAST_CPU_AARCH64):
            return CPU
        return self.pypi_default(version, LINUX) if platform == AARCH64 else None
