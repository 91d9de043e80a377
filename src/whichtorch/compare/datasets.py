"""The facts that differ between two datasets."""

from dataclasses import dataclass
from typing import Any

from whichtorch.compare.values import same
from whichtorch.dataset.model import Dataset, Record, cuda_of
from whichtorch.platforms import AARCH64, ARCHITECTURE_FIELDS
from whichtorch.versions import numeric

TOP_LEVEL_FACTS = ("next_release", "cudnn_releases", "pypi_cpu_wheels")

# These say where and when a fact was read, or what a weaker source made of it. They are not facts.
_PROVENANCE = {
    *("id", "url", "source", "source_quote", "evidence", "conflicts", "verified_fields", "derived_fields"),
    *("last_verified", "stale_after", "arch_list_base", "arch_list_build"),
}
# Silence on any other field is a limit of referencesource.org's format, not a claim. The aarch64 list is
# compared all the same, since whether a card runs depends on it.
_REFERENCE_FIELDS = {
    *("pairing", "torch_version", "cuda_build", "python_versions", "cudnn_version", "wheel_index_url"),
    *("gpu_architectures", "windows_gpu_architectures", ARCHITECTURE_FIELDS[AARCH64]),
    *("min_driver_family", "toolkit_driver_linux", "toolkit_driver_windows"),
}


@dataclass(frozen=True)
class Change:
    """One field that differs, with what holds it on each side: a record, or the dataset's top level."""

    field: str
    before: Record
    after: Record

    @property
    def old(self) -> Any:
        return self.before.get(self.field)

    @property
    def new(self) -> Any:
        return self.after.get(self.field)


@dataclass(frozen=True)
class DatasetChanges:
    added: list[Record]
    removed: list[Record]
    changed: list[Change]
    top_level: list[Change]
    not_compared: list[str]

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed or self.top_level)

    def to_dict(self) -> dict[str, Any]:
        return {
            "added": [record["id"] for record in self.added],
            "removed": [record["id"] for record in self.removed],
            "changed": [
                {"id": change.after["id"], "field": change.field, "old": change.old, "new": change.new}
                for change in self.changed
            ],
            "top_level": [
                {"field": change.field, "old": change.old, "new": change.new} for change in self.top_level
            ],
            "not_compared": self.not_compared,
        }


def compare_datasets(old: Dataset, new: Dataset) -> DatasetChanges:
    before, after = _by_id(old), _by_id(new)
    skipped = _beyond_reference(old, new) | _beyond_reference(new, old)
    ignored = _PROVENANCE | skipped
    changed = [
        change
        for record_id, record in after.items()
        if record_id in before
        for change in _changes({*record, *before[record_id]} - ignored, before[record_id], record)
    ]
    return DatasetChanges(
        added=[record for record_id, record in after.items() if record_id not in before],
        removed=[record for record_id, record in before.items() if record_id not in after],
        changed=changed,
        top_level=_changes(set(TOP_LEVEL_FACTS) - skipped, old.data, new.data),
        not_compared=sorted(skipped),
    )


def build_order(record: Record) -> tuple[tuple[int, ...], tuple[int, ...]]:
    return numeric(record["torch_version"]), numeric(cuda_of(record))


def _by_id(dataset: Dataset) -> dict[str, Record]:
    return {record["id"].lower(): record for record in sorted(dataset.records, key=build_order)}


def _changes(fields: set[str], before: Record, after: Record) -> list[Change]:
    differing = (field for field in sorted(fields) if not same(field, before.get(field), after.get(field)))
    return [Change(field, before, after) for field in differing]


def _beyond_reference(ours: Dataset, reference: Dataset) -> set[str]:
    """The facts of `ours` that the other side has no place for, if it is in the reference's format."""
    if ours.is_reference_format or not reference.is_reference_format:
        return set()
    return _fields(ours) - _fields(reference) - _REFERENCE_FIELDS - _PROVENANCE


def _fields(dataset: Dataset) -> set[str]:
    in_records = {field for record in dataset.records for field in record}
    return in_records | {field for field in TOP_LEVEL_FACTS if field in dataset.data}
