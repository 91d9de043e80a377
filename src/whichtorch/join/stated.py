"""Claims from the documents: RELEASE.md, the build scripts and NVIDIA's."""

from collections.abc import Iterable, Iterator, Mapping

from whichtorch.dataset.model import record_id
from whichtorch.gather.findings import Findings
from whichtorch.gather.sources import CUDNN_FOLDER, Build, manifest_label
from whichtorch.join.claims import TOP_LEVEL, Claim, Rank, Slot, cite
from whichtorch.parsers.release_md import PlannedRelease
from whichtorch.platforms import AARCH64, ARCHITECTURE_FIELDS, LINUX, WINDOWS
from whichtorch.versions import major, numeric

# NVIDIA's own `linux-aarch64` is Jetson.
_NVIDIA_PLATFORMS = {"linux-x86_64": LINUX, "linux-sbsa": AARCH64, "windows-x86_64": WINDOWS}


def id_of(build: Build) -> str:
    return record_id(build.release, build.cuda)


def listed_builds(findings: Findings) -> Iterator[Claim]:
    """What makes a build one that RELEASE.md lists."""
    if not (document := findings.catalogue.release_md):
        return
    for release in document.facts.releases:
        evidence = cite(document.source, findings.snapshot.date, release.quote)
        for build in release.builds:
            values = {
                "torch_version": release.version,
                "cuda_build": f"CUDA {build.cuda}",
                "channel": build.channel,
            }
            for field, value in values.items():
                yield Claim(
                    Slot(record_id(release.version, build.cuda), field), value, Rank.DOCUMENT, evidence
                )


def release_rows(findings: Findings, builds: Iterable[Build]) -> Iterator[Claim]:
    """A row's Python and C++ hold for the whole release, also for a build that the row omits."""
    if not (document := findings.catalogue.release_md):
        return
    rows = {release.version: release for release in document.facts.releases}
    for build in builds:
        if row := rows.get(build.release):
            values = {"python_versions": row.python, "cxx_standard": row.cxx}
            for listed in row.builds:
                if listed.cuda == build.cuda:
                    values |= {"cudnn_version": listed.cudnn, "nccl_version": listed.nccl}
            evidence = cite(document.source, findings.snapshot.date, row.quote)
            for field, value in values.items():
                if value:
                    yield Claim(Slot(id_of(build), field), value, Rank.DOCUMENT, evidence)


def support_matrices(findings: Findings) -> Iterator[Claim]:
    if document := findings.catalogue.release_md:
        for row in document.facts.support:
            slot = Slot(record_id(row.release, row.cuda), ARCHITECTURE_FIELDS[row.platform])
            evidence = cite(document.source, findings.snapshot.date, row.quote)
            yield Claim(slot, row.architectures, Rank.CROSS_CHECK, evidence)


def next_release(findings: Findings, row: PlannedRelease | None) -> Iterator[Claim]:
    if row and row.date and (document := findings.catalogue.release_md):
        evidence = cite(document.source, findings.snapshot.date, row.quote)
        value = {"version": row.version, "date": row.date}
        yield Claim(Slot(TOP_LEVEL, "next_release"), value, Rank.DOCUMENT, evidence)


def scripts(findings: Findings) -> Iterator[Claim]:
    date = findings.snapshot.date
    for (build, platform), answer in findings.scripts.items():
        if not (answer.reading and (found := answer.reading.facts)):
            continue
        source, record = answer.reading.source, id_of(build)
        yield Claim(
            Slot(record, ARCHITECTURE_FIELDS[platform]),
            found.value,
            Rank.SCRIPT,
            cite(source, date, *found.quotes),
        )
        for field, quote in (("arch_list_base", found.base), ("arch_list_build", found.build)):
            if quote and platform == LINUX:
                yield Claim(Slot(record, field), quote.text, Rank.SCRIPT, cite(source, date, quote))


def drivers(findings: Findings, builds: Iterable[Build]) -> Iterator[Claim]:
    if not (notes := findings.drivers):
        return
    tables = notes.facts
    for build in builds:
        # Before CUDA 11 there was no minor version compatibility, so the toolkit's driver is the floor.
        has_family = numeric(build.cuda) >= (11,)
        cells = {
            "min_driver_family": tables.families.get(major(build.cuda))
            if has_family
            else tables.linux.get(build.cuda),
            "toolkit_driver_linux": tables.linux.get(build.cuda),
            "toolkit_driver_windows": tables.windows.get(build.cuda),
            "toolkit_driver_branch": tables.branches.get(build.cuda),
        }
        for field, cell in cells.items():
            if cell:
                evidence = cite(notes.source, findings.snapshot.date, cell.quote)
                yield Claim(Slot(id_of(build), field), cell.value, Rank.DOCUMENT, evidence)


def cudnn_archives(findings: Findings, pinned: Mapping[Build, str]) -> Iterator[Claim]:
    for build, version in pinned.items():
        manifest = findings.manifests.get(manifest_label(version))
        if not manifest or manifest.facts.cudnn.version != version:
            continue
        for archive in manifest.facts.cudnn.archives:
            if archive.platform in _NVIDIA_PLATFORMS and archive.variant == f"cuda{major(build.cuda)}":
                slot = Slot(id_of(build), "cudnn_archives", _NVIDIA_PLATFORMS[archive.platform])
                value = {
                    "url": CUDNN_FOLDER + archive.relative_path,
                    "sha256": archive.sha256,
                    "size": archive.size,
                }
                yield Claim(
                    slot, value, Rank.DOCUMENT, cite(manifest.source, findings.snapshot.date, *archive.quotes)
                )


def cudnn_releases(findings: Findings) -> Iterator[Claim]:
    for label, reading in findings.manifests.items():
        if not reading:
            continue
        manifest, cudnn = reading.facts, reading.facts.cudnn
        variants = {major(archive.variant.removeprefix("cuda")) for archive in cudnn.archives}
        value = {
            "version": cudnn.version,
            **({"date": manifest.date} if manifest.date else {}),
            "platforms": sorted({archive.platform for archive in cudnn.archives}),
            "cuda_majors": sorted(filter(str.isdecimal, variants), key=int),
            "url": reading.source.url,
        }
        evidence = cite(
            reading.source, findings.snapshot.date, *filter(None, (cudnn.quote, manifest.date_quote))
        )
        yield Claim(Slot(TOP_LEVEL, "cudnn_releases", label), value, Rank.DOCUMENT, evidence)
