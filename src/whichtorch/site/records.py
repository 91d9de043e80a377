"""A record's values, laid out beside their evidence."""

from dataclasses import dataclass, field
from typing import Any

from whichtorch.advice.catalog import Build, Catalog
from whichtorch.advice.installers import install_command
from whichtorch.advice.pythons import spell_tags
from whichtorch.advice.wheels import Wanted, Wheel, find_wheel
from whichtorch.dataset.model import Record
from whichtorch.platforms import ARCHITECTURE_FIELDS, LABELS
from whichtorch.versions import numeric

Entry = dict[str, Any]

_SECTIONS = {
    "GPU architectures": {name: LABELS[platform] for platform, name in ARCHITECTURE_FIELDS.items()},
    "Driver": {
        "min_driver_family": "Oldest driver that runs it",
        "toolkit_driver_linux": "The toolkit's own, on Linux",
        "toolkit_driver_windows": "The toolkit's own, on Windows",
        "toolkit_driver_branch": "The toolkit's own branch",
    },
    "Release": {
        "torch_version": "PyTorch",
        "cuda_build": "CUDA build",
        "channel": "Channel",
        "python_versions": "Python",
        "cxx_standard": "C++ standard",
        "released": "Released",
        "wheel_index_url": "Wheel index",
    },
    "Libraries": {"cudnn_version": "cuDNN", "nccl_version": "NCCL"},
    "The Linux build script": {
        "arch_list_base": "Its base list",
        "arch_list_build": "Its list for this build",
    },
}
_LABELS = {name: label for labels in _SECTIONS.values() for name, label in labels.items()}
# The page has other places for these.
_ELSEWHERE = frozenset(
    {"id", "pairing", "url", "source", "source_quote", "last_verified", "stale_after", "wheels"}
    | {"cudnn_archives", "evidence", "conflicts", "verified_fields", "derived_fields"}
)


@dataclass(frozen=True)
class Value:
    name: str
    label: str
    text: str
    conflicts: list[Entry]


@dataclass(frozen=True)
class Fact:
    """Values that rest on the same evidence, which is then shown once."""

    evidence: list[Entry]
    is_derived: bool
    values: list[Value] = field(default_factory=list)


@dataclass(frozen=True)
class Patch:
    version: str
    # The platform's label, the Pythons on PyTorch's index, and those on PyPI.
    rows: list[tuple[str, str, str]]


def sections_of(record: Record) -> dict[str, list[Fact]]:
    """A later format may add fields. They come last, under their own names."""
    others = {name: name for name in record if name not in _LABELS and name not in _ELSEWHERE}
    sections = {title: _facts(record, labels) for title, labels in {**_SECTIONS, "Other": others}.items()}
    return {title: facts for title, facts in sections.items() if facts}


def loose_conflicts(record: Record) -> list[Entry]:
    """Those about a field that has no value to stand beside."""
    return [
        each
        for each in record.get("conflicts", [])
        if each["field"] not in record or each["field"] in _ELSEWHERE
    ]


def commands_of(catalog: Catalog, build: Build) -> dict[str, list[str]]:
    """Each pip command for the build's newest wheel, with the platforms that it serves."""
    commands: dict[str, list[str]] = {}
    for platform, label in LABELS.items():
        wheel = find_wheel(catalog, build, Wanted(platform))
        if isinstance(wheel, Wheel) and catalog.is_out(build):
            commands.setdefault(install_command(wheel, build.cuda, platform, "pip"), []).append(label)
    return commands


def patches_of(record: Record) -> list[Patch]:
    wheels = record.get("wheels", {})
    return [
        Patch(
            patch,
            [
                (LABELS.get(name, name), spell_tags(tags.get("index", [])), spell_tags(tags.get("pypi", [])))
                for name, tags in wheels[patch].items()
            ],
        )
        for patch in sorted(wheels, key=numeric, reverse=True)
    ]


def wheel_evidence(record: Record) -> dict[str, list[Entry]]:
    """By patch, in the record's order."""
    grouped: dict[str, list[Entry]] = {}
    for entry in record.get("evidence", {}).get("wheels", []):
        grouped.setdefault(entry.get("part", "").partition("/")[0], []).append(entry)
    return grouped


def _facts(record: Record, labels: dict[str, str]) -> list[Fact]:
    facts: list[Fact] = []
    for name, label in labels.items():
        if name not in record:
            continue
        evidence = record.get("evidence", {}).get(name, [])
        is_derived = not evidence and name in record.get("derived_fields", [])
        if not facts or (facts[-1].evidence, facts[-1].is_derived) != (evidence, is_derived):
            facts.append(Fact(evidence, is_derived))
        conflicts = [each for each in record.get("conflicts", []) if each["field"] == name]
        facts[-1].values.append(Value(name, label, _text(name, record[name]), conflicts))
    return facts


def _text(name: str, value: object) -> str:
    if name in ARCHITECTURE_FIELDS.values():
        # With spaces, a long list can wrap.
        return str(value).replace(";", ", ")
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)
