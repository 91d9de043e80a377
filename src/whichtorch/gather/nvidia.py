"""NVIDIA's documents: the driver tables, and the cuDNN manifests."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from whichtorch.gather.catalogue import Catalogue, build_of_record
from whichtorch.gather.reader import Reader, Reading, concurrently
from whichtorch.gather.sources import (
    CUDA_NOTES,
    CUDNN_FOLDER,
    Build,
    label_of_release,
    manifest_label,
    manifest_url,
)
from whichtorch.gather.wheels import OpenedWheel
from whichtorch.parsers import cuda_release_notes, cudnn_folder, cudnn_manifest
from whichtorch.parsers.cuda_release_notes import Drivers
from whichtorch.parsers.cudnn_manifest import Manifest
from whichtorch.parsers.document import Document
from whichtorch.versions import numeric

_FIRST_MANIFEST = (8, 5)

Manifests = dict[str, Reading[Manifest] | None]


@dataclass(frozen=True)
class NvidiaDocuments:
    drivers: Reading[Drivers] | None
    manifests: Manifests


def read_nvidia(reader: Reader, catalogue: Catalogue) -> NvidiaDocuments:
    with ThreadPoolExecutor(1) as other_host:
        drivers = other_host.submit(reader.read, CUDA_NOTES, cuda_release_notes.parse)
        manifests = read_manifests(reader, _known_labels(reader, catalogue))
        return NvidiaDocuments(drivers.result(), manifests)


def _known_labels(reader: Reader, catalogue: Catalogue) -> set[str]:
    """Those that the folder lists, and those of every version that we know of without it."""
    versions = [
        build.cudnn
        for release in catalogue.releases
        for build in release.builds
        if build.cudnn and catalogue.wants(Build(release.version, build.cuda))
    ]
    versions += [
        record["cudnn_version"]
        for record in catalogue.records
        if "cudnn_version" in record and catalogue.wants(build_of_record(record))
    ]
    labels = set(map(manifest_label, versions))
    if catalogue.only is None:
        folder = reader.read(CUDNN_FOLDER, cudnn_folder.parse)
        published = catalogue.published.data.get("cudnn_releases", []) if catalogue.published else []
        labels |= {*(folder.facts if folder else ()), *map(label_of_release, published)}
    # A manifest under both a three-part and a four-part name is one release.
    return {
        label for label in labels if label == manifest_label(label) or manifest_label(label) not in labels
    }


def pinned_labels(catalogue: Catalogue, wheels: list[OpenedWheel]) -> set[str]:
    pins = [
        wheel.pins.facts for wheel in wheels if wheel.pins and wheel.build and catalogue.wants(wheel.build)
    ]
    return {manifest_label(pinned["cudnn"][0]) for pinned in pins if "cudnn" in pinned}


def read_manifests(reader: Reader, labels: Iterable[str]) -> Manifests:
    wanted = sorted((label for label in labels if numeric(label) >= _FIRST_MANIFEST), key=numeric)
    readings = concurrently(lambda label: reader.read(manifest_url(label), partial(_manifest, label)), wanted)
    return dict(zip(wanted, readings, strict=True))


def _manifest(label: str, document: Document) -> Manifest:
    manifest = cudnn_manifest.parse(document)
    if manifest_label(manifest.cudnn.version) != manifest_label(label):
        raise document.error(
            f"expected cuDNN {label}, not {manifest.cudnn.version}", manifest.cudnn.quote.line
        )
    return manifest
