"""A published dataset, taken apart into its facts again."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from whichtorch.dataset.model import Dataset
from whichtorch.fetch.addresses import PYPI_LISTING
from whichtorch.gather.sources import branch_of, label_of_release
from whichtorch.join.claims import TOP_LEVEL, Claim, Evidence, Rank, Slot

TOP_LEVEL_FACTS = ("next_release", "cudnn_releases", "pypi_cpu_wheels")
# How many keys deep each nested field's facts lie.
_DEPTHS = {"wheels": 3, "pypi_cpu_wheels": 2, "cudnn_archives": 1}
# What a record says about its facts, as opposed to the facts.
BOOKKEEPING = (
    *("id", "url", "source", "source_quote", "evidence", "conflicts"),
    *("verified_fields", "derived_fields", "last_verified", "stale_after"),
)


def values(dataset: Dataset) -> dict[Slot, Any]:
    """Every value that the dataset states, whether verified or derived."""
    found: dict[Slot, Any] = {}
    top = {field: dataset.data[field] for field in TOP_LEVEL_FACTS if field in dataset.data}
    for record, fields in [(TOP_LEVEL, top), *((record["id"], record) for record in dataset.records)]:
        for field, value in fields.items():
            if field == "cudnn_releases":
                found |= {Slot(record, field, label_of_release(release)): release for release in value}
            elif field not in BOOKKEEPING:
                found |= {
                    Slot(record, field, part): inner for part, inner in _parts(value, _DEPTHS.get(field, 0))
                }
    return found


def evidence(dataset: Dataset) -> dict[Slot, list[Evidence]]:
    found = defaultdict(list)
    for record, holder in [
        (TOP_LEVEL, dataset.data),
        *((record["id"], record) for record in dataset.records),
    ]:
        for field, entries in holder.get("evidence", {}).items():
            for entry in entries:
                url, quote, sha256, verified = (entry[key] for key in ("url", "quote", "sha256", "verified"))
                slot = Slot(record, field, entry.get("part", ""))
                found[slot].append(
                    Evidence(url, quote, sha256, verified, entry.get("line", 1), entry.get("member"))
                )
    return dict(found)


def facts(dataset: Dataset) -> list[Claim]:
    """The values that have evidence."""
    cited = evidence(dataset)
    return [
        Claim(slot, value, _rank(cited[slot][0]), tuple(cited[slot]))
        for slot, value in values(dataset).items()
        if slot in cited
    ]


def _parts(value: Any, depth: int) -> Iterator[tuple[str, Any]]:
    if depth == 0:
        yield "", value
        return
    for key, inner in value.items():
        for part, leaf in _parts(inner, depth - 1):
            yield f"{key}/{part}".removesuffix("/"), leaf


def _rank(entry: Evidence) -> Rank:
    if entry.member:
        return Rank.PYPI_WHEEL if entry.url.startswith(PYPI_LISTING) else Rank.INDEX_WHEEL
    return Rank.SCRIPT if branch_of(entry.url) else Rank.DOCUMENT
