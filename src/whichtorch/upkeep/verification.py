"""Comparing a dataset with what upstream says now."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from typing import Any

from whichtorch.compare.values import same
from whichtorch.dataset.model import FIXTURES_NOTICE, Dataset, Record
from whichtorch.fetch.addresses import PYPI_LISTING
from whichtorch.fetch.snapshot import Snapshot
from whichtorch.gather.findings import Findings
from whichtorch.gather.reader import Reader, concurrently
from whichtorch.gather.sources import INDEX_LISTING, RELEASE_MD, is_upstream_document
from whichtorch.gather.wheels import cited_url
from whichtorch.join import published
from whichtorch.join.assemble import FIELDS, Layout
from whichtorch.join.claims import TOP_LEVEL, Evidence, Slot
from whichtorch.join.draft import Draft, join
from whichtorch.text import count
from whichtorch.upkeep.quotes import QUOTE_GONE, UNREACHABLE, QuoteJudge

VALUE_DIFFERS = "value-differs"
# What `record` says for a fact that belongs to no record.
WHOLE_DATASET = "dataset"
# Gaps are reported for the second field of each pair, which comes from the same document.
_SAME_DOCUMENT = {
    **dict.fromkeys(("arch_list_base", "arch_list_build"), "gpu_architectures"),
    **dict.fromkeys(("toolkit_driver_linux", "toolkit_driver_windows"), "min_driver_family"),
}


@dataclass(frozen=True)
class Failure:
    record: str
    field: str
    reason: str
    detail: str


@dataclass(frozen=True)
class Verification:
    """`new_records` are upstream and not in the dataset. That makes nothing in it wrong."""

    snapshot: Snapshot
    records: int
    values: int
    failures: list[Failure]
    new_records: list[str]

    @property
    def headline(self) -> str:
        scope = f"{count(self.values, 'value')} of {count(self.records, 'record')}"
        return (
            f"{count(len(self.failures), 'failure')} among {scope}."
            if self.failures
            else f"Verified {scope}."
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "failures": [asdict(failure) for failure in self.failures],
            "records": self.records,
            "values": self.values,
            "new_records": self.new_records,
            "origin": self.snapshot.origin,
            "date": self.snapshot.date,
        }

    def as_text(self) -> str:
        lines = [self.headline]
        lines += [f"  {f.record} {f.field}: {f.reason.replace('-', ' ')}: {f.detail}" for f in self.failures]
        if self.new_records:
            lines.append(f"Upstream also has {', '.join(self.new_records)}.")
        from_fixtures = self.snapshot.origin == "fixtures"
        lines.append(
            FIXTURES_NOTICE
            if from_fixtures
            else f"Read from {self.snapshot.origin} documents of {self.snapshot.date}."
        )
        return "\n".join(lines)


def verify(reader: Reader, findings: Findings, dataset: Dataset, only: Collection[str]) -> Verification:
    """`only` holds the ids of the records to verify. When it is empty, everything is verified."""
    draft = join(findings, None, Layout())
    records = {record["id"]: record for record in dataset.records if not only or record["id"] in only}
    scope = {*records, *([] if only else [TOP_LEVEL])}
    stated = {slot: value for slot, value in published.values(dataset).items() if slot.record in scope}
    # A later release may add fields, and anyone may add notes. Neither is ours to judge.
    stated = {slot: value for slot, value in stated.items() if slot.field in FIELDS or not slot.record}
    fresh = published.values(draft.dataset)

    if dataset.is_reference_format:
        found = [*_against_derivation(reader, draft, stated, fresh)]
    else:
        cited = {slot: entries for slot, entries in published.evidence(dataset).items() if slot in stated}
        _fetch_cited(reader, findings, {entry.url for entries in cited.values() for entry in entries})
        found = [*_against_citations(reader, records, stated, cited, fresh)]
        found += (
            failure for record in records.values() for failure in _against_own_evidence(dataset, record)
        )

    first: dict[tuple[str, str], Failure] = {}
    for failure in found:
        first.setdefault((failure.record, failure.field), failure)
    new = [r["id"] for r in draft.dataset.records if r["id"] not in records and not only]
    return Verification(findings.snapshot, len(records), len(stated), list(first.values()), new)


def _against_derivation(
    reader: Reader, draft: Draft, stated: dict[Slot, Any], fresh: dict[Slot, Any]
) -> Iterator[Failure]:
    wanted_from = {Slot(gap.record or "", gap.field or ""): gap.url for gap in draft.gaps}
    for slot, value in stated.items():
        if same(slot.field, value, fresh.get(slot)):
            continue
        field = _SAME_DOCUMENT.get(slot.field, slot.field)
        problem = reader.problems.get(wanted_from.get(Slot(slot.record, field)) or "")
        why = problem.message if problem else _doubt(reader, expected=())
        yield (
            _failure(slot, UNREACHABLE, why)
            if why and slot not in fresh
            else _differs(slot, value, fresh.get(slot))
        )
    # A value that agrees may do so only because the source that would have overruled it was down.
    yield from (Failure(WHOLE_DATASET, "sources", UNREACHABLE, problem.message) for problem in draft.failures)


def _fetch_cited(reader: Reader, findings: Findings, urls: set[str]) -> None:
    """The derivation reads nearly all of them. The rest are yanked wheels, and scripts that moved."""
    listings = filter(None, (findings.catalogue.index, findings.catalogue.pypi))
    listed = {cited_url(wheel): wheel for listing in listings for wheel in listing.facts}

    def fetch(url: str) -> None:
        if url in listed:
            reader.read_wheel(url, listed[url].link, None, lambda _: None)
        elif is_upstream_document(url):  # A dataset from elsewhere cannot send us to other hosts.
            reader.read(url, lambda _: None)

    concurrently(fetch, urls - reader.fetched.keys() - reader.problems.keys())


def _against_citations(
    reader: Reader,
    records: dict[str, Record],
    stated: dict[Slot, Any],
    cited: dict[Slot, list[Evidence]],
    fresh: dict[Slot, Any],
) -> Iterator[Failure]:
    doubt = _doubt(reader, expected={entry.url for entries in cited.values() for entry in entries})
    judge = QuoteJudge(reader)
    for slot, value in stated.items():
        verdicts = dict(filter(None, map(judge, cited.get(slot, ()))))
        if slot.field == "cudnn_archives":
            # Which archives are right depends on the pin, so they cannot be judged without it.
            about_pin = filter(None, map(judge, cited.get(Slot(slot.record, "cudnn_version"), ())))
            verdicts |= {reason: detail for reason, detail in about_pin if reason == UNREACHABLE}
        holds = same(slot.field, value, fresh.get(slot))
        if UNREACHABLE in verdicts:
            yield _failure(slot, UNREACHABLE, verdicts[UNREACHABLE])
        elif QUOTE_GONE in verdicts and (holds or slot not in fresh):
            yield _failure(slot, QUOTE_GONE, verdicts[QUOTE_GONE])
        elif not holds and doubt and (slot not in fresh or slot not in cited):
            yield _failure(slot, UNREACHABLE, doubt)
        elif not holds:
            yield _differs(slot, value, fresh.get(slot))
        elif slot not in cited and slot.field in records.get(slot.record, {}).get("verified_fields", ()):
            yield _failure(slot, QUOTE_GONE, "the dataset gives no evidence for it")

    missing = defaultdict(list)
    for slot in fresh.keys() - stated.keys():
        missing[slot.record].append(slot)
    for name in records:
        yield from (_differs(slot, None, fresh[slot]) for slot in sorted(missing[name]) if not doubt)


def _against_own_evidence(dataset: Dataset, record: Record) -> Iterator[Failure]:
    """A record's source and dates summarise its evidence, and may claim no more than that."""
    evidence = record.get("evidence", {})
    identity = evidence.get("cuda_build", [])
    for field, key, reason in (("source", "url", VALUE_DIFFERS), ("source_quote", "quote", QUOTE_GONE)):
        if identity and record.get(field) not in [entry[key] for entry in identity]:
            yield Failure(record["id"], field, reason, "it is not the one in the record's evidence")
    dates = [entry["verified"] for entries in evidence.values() for entry in entries]
    if dates and record.get("last_verified", "") > min(dates):
        yield Failure(record["id"], "last_verified", VALUE_DIFFERS, f"its oldest evidence is of {min(dates)}")
    for field in ("last_verified", "stale_after"):
        if dataset.data[field] > record.get(field, dataset.data[field]):
            yield Failure(WHOLE_DATASET, field, VALUE_DIFFERS, f"{record['id']} has {record[field]}")


def _doubt(reader: Reader, expected: Collection[str]) -> str | None:
    """Which builds exist rests on three documents. Without one of them, a missing value proves nothing."""
    for url in (RELEASE_MD, INDEX_LISTING, PYPI_LISTING):
        if (problem := reader.problems.get(url)) and (problem.is_failure or url in (RELEASE_MD, *expected)):
            return problem.message
    return None


def _differs(slot: Slot, stated: object, fresh: object) -> Failure:
    ours, theirs = ("nothing" if value is None else value for value in (stated, fresh))
    return _failure(slot, VALUE_DIFFERS, f"the dataset has {ours}, and upstream gives {theirs}")


def _failure(slot: Slot, reason: str, detail: str) -> Failure:
    return Failure(
        slot.record or WHOLE_DATASET, slot.field, reason, f"{slot.part}: {detail}" if slot.part else detail
    )
