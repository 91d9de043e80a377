"""Everything that one run learned from upstream."""

from dataclasses import dataclass

from whichtorch.fetch.snapshot import Snapshot
from whichtorch.gather.catalogue import Catalogue
from whichtorch.gather.nvidia import Manifests, NvidiaDocuments, pinned_labels, read_manifests
from whichtorch.gather.reader import Problem, Reader, Reading
from whichtorch.gather.scripts import ScriptAnswer, Target, opened_targets, read_scripts
from whichtorch.gather.wheels import OpenedWheel
from whichtorch.parsers.cuda_release_notes import Drivers


@dataclass(frozen=True)
class Findings:
    snapshot: Snapshot
    catalogue: Catalogue
    wheels: list[OpenedWheel]
    scripts: dict[Target, ScriptAnswer]
    drivers: Reading[Drivers] | None
    manifests: Manifests
    problems: dict[str, Problem]


def follow_up(
    reader: Reader,
    catalogue: Catalogue,
    wheels: list[OpenedWheel],
    scripts: dict[Target, ScriptAnswer],
    nvidia: NvidiaDocuments,
) -> Findings:
    """Read what only the wheels revealed: builds that PyPI alone has, and cuDNN versions that they pin."""
    scripts = scripts | read_scripts(reader, opened_targets(catalogue, wheels) - scripts.keys())
    manifests = nvidia.manifests | read_manifests(
        reader, pinned_labels(catalogue, wheels) - nvidia.manifests.keys()
    )
    return Findings(
        reader.snapshot,
        catalogue,
        wheels,
        scripts,
        nvidia.drivers,
        manifests,
        dict(sorted(reader.problems.items())),
    )
