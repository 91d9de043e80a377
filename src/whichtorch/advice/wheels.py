"""Whether a build has a wheel for a platform and Python."""

from __future__ import annotations

from whichtorch.advice import pythons
from whichtorch.advice.catalog import UNLISTED, Build, Catalog
from whichtorch.advice.findings import FAILS, NO_SUCH_BUILD, PYTHON_UNSUPPORTED, UNKNOWN, Finding
from whichtorch.advice.frozen import NamedTuple
from whichtorch.platforms import LABELS, LINUX
from whichtorch.versions import numeric, release_of

NOT_KNOWN = "wheel-not-known"


class Wheel(NamedTuple):
    # The patch, or only the release where no index lists the wheel.
    version: str
    # Plain `pip install torch` gives it.
    on_pypi: bool = False


class Wanted(NamedTuple):
    platform: str
    python: str | None = None
    patch: str | None = None
    # An untagged version asks for PyPI's wheel and no other.
    from_pypi: bool = False


def patch_of(version: str | None) -> str | None:
    return version if version and version != release_of(version) else None


def find_wheel(catalog: Catalog, build: Build, wanted: Wanted) -> Wheel | Finding:
    """The newest wheel that fits, or why there is none."""
    tag = pythons.tag_of(wanted.python) if wanted.python else None
    listed = build.wheels(wanted.platform)
    if wanted.patch:
        listed = {patch: tags for patch, tags in listed.items() if patch == wanted.patch}
    pypi_only = wanted.from_pypi and any(tags.get("pypi") for tags in listed.values())
    listings = ("pypi",) if pypi_only else ("pypi", "index")
    for patch, tags in listed.items():
        for listing in listings:
            if tags.get(listing) and (tag is None or tag in tags[listing]):
                return Wheel(patch, listing == "pypi")

    if pypi_only:
        return _wrong_python(build, wanted, listed, listings)
    if catalog.releases[build.release].index_speaks_for(wanted.patch):
        if not listed:
            return missing_build(catalog, wanted.patch or build.release, build.cuda, wanted.platform)
        return _free_threaded(build, listed, tag) or _wrong_python(build, wanted, listed, listings)
    if build.channel == UNLISTED and listed:
        return _wrong_python(build, wanted, listed, listings)
    return _by_release_notes(build, wanted, tag)


def missing_build(catalog: Catalog, version: str, cuda: str, platform: str) -> Finding:
    """What to say of a build for which the dataset lists no wheel."""
    name, patch = release_of(version), patch_of(version)
    release = catalog.releases[name]
    label = f"torch {version} with CUDA {cuda} for {LABELS[platform]}"
    if not release.index_speaks_for(patch):
        known = ", ".join(reversed(release.builds))
        return Finding(
            UNKNOWN, NOT_KNOWN, f"The dataset knows of no {label}. It has {name} with CUDA {known}."
        )
    if patch and patch not in release.patches:
        if name == catalog.newest_release() and numeric(patch) > max(map(numeric, release.patches)):
            return Finding(UNKNOWN, NOT_KNOWN, f"torch {patch} is newer than the dataset.")
        others = f"Release {name} has {', '.join(sorted(release.patches, key=numeric))}."
    else:
        cudas = [
            each.cuda
            for each in reversed(release.builds.values())
            if (patch in each.wheels(platform) if patch else each.wheels(platform))
        ]
        others = f"It has CUDA {', '.join(cudas)}." if cudas else "It has no CUDA build for that platform."
    return Finding(FAILS, NO_SUCH_BUILD, f"PyTorch's index has no {label}. {others}", release.index_source())


def _free_threaded(
    build: Build, listed: dict[str, dict[str, list[str]]], tag: str | None
) -> Wheel | Finding | None:
    """Some copies of the index leave out all free-threaded wheels. There, RELEASE.md decides."""
    if tag is None or not tag.endswith("t"):
        return None
    admitted = pythons.in_range(build.record.get("python_versions", ""), tag)
    for patch, tags in listed.items():
        index = tags.get("index", [])
        if admitted is not False and tag[:-1] in index and not any(each.endswith("t") for each in index):
            return Wheel(patch) if admitted else _python_not_known(build, tag)
    return None


def _by_release_notes(build: Build, wanted: Wanted, tag: str | None) -> Wheel | Finding:
    if build.record.get("released") is False:
        return Finding(UNKNOWN, NOT_KNOWN, f"{build.label} is not out yet.", build.record.get("source"))
    if build.channel == UNLISTED or (wanted.platform != LINUX and not build.architectures(wanted.platform)):
        fact = f"The dataset knows of no wheel of {build.label} for {LABELS[wanted.platform]}."
        return Finding(UNKNOWN, NOT_KNOWN, fact)
    cell = build.record.get("python_versions", "")
    admitted = True if tag is None else pythons.in_range(cell, tag)
    if admitted:
        return Wheel(build.release)
    if admitted is None and tag:
        return _python_not_known(build, tag)
    fact = f"torch {build.release} supports Python {cell}, and not {wanted.python}."
    return Finding(FAILS, PYTHON_UNSUPPORTED, fact, build.source("python_versions"))


def _python_not_known(build: Build, tag: str) -> Finding:
    fact = f"The dataset does not say whether {build.label} has a wheel for Python {pythons.version_of(tag)}."
    return Finding(UNKNOWN, NOT_KNOWN, fact)


def _wrong_python(
    build: Build, wanted: Wanted, listed: dict[str, dict[str, list[str]]], listings: tuple[str, ...]
) -> Finding:
    tags = [tag for each in listed.values() for listing in listings for tag in each.get(listing, ())]
    where = "" if "index" in listings else " on PyPI"
    fact = (
        f"torch {wanted.patch or build.release} with CUDA {build.cuda} has no {LABELS[wanted.platform]} "
        f"wheel{where} for Python {wanted.python}, only for {pythons.spell_tags(tags)}."
    )
    return Finding(
        FAILS, PYTHON_UNSUPPORTED, fact, build.wheels_source(listings[-1]) or build.source("wheels")
    )
