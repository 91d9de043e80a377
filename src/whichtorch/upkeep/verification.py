"""Comparing a dataset with what upstream says now."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any

from whichtorch.compare.values import same
from whichtorch.dataset.model import FIXTURES_NOTICE, Dataset, Record
from whichtorch.errors import ParseError
from whichtorch.fetch.addresses import PYPI_LISTING
from whichtorch.fetch.snapshot import Snapshot
from whichtorch.gather.findings import Findings
from whichtorch.gather.reader import Reader, concurrently, document_of
from whichtorch.gather.sources import INDEX_LISTING, RELEASE_MD, is_upstream_document
from whichtorch.gather.wheels import cited_url
from whichtorch.join import published
from whichtorch.join.assemble import FIELDS, Layout
from whichtorch.join.claims import TOP_LEVEL, Evidence, Slot
from whichtorch.join.draft import join
from whichtorch.text import count

VALUE_DIFFERS, QUOTE_GONE, UNREACHABLE = "value-differs", "quote-gone", "unreachable"
# What `record` says for a fact that belongs to no record.
WHOLE_DATASET = "dataset"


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
        failed = [problem.message for problem in draft.failures]
        found = [*_against_derivation(stated, fresh, failed)]
        found += [Failure(WHOLE_DATASET, "sources", UNREACHABLE, message) for message in failed]
    else:
        cited = {slot: entries for slot, entries in published.evidence(dataset).items() if slot in stated}
        _fetch_cited(reader, findings, {entry.url for entries in cited.values() for entry in entries})
        found = [*_against_citations(reader, records, stated, cited, fresh)]

    first: dict[tuple[str, str], Failure] = {}
    for failure in found:
        first.setdefault((failure.record, failure.field), failure)
    new = [r["id"] for r in draft.dataset.records if r["id"] not in records and not only]
    return Verification(findings.snapshot, len(records), len(stated), list(first.values()), new)


def _against_derivation(
    stated: dict[Slot, Any], fresh: dict[Slot, Any], failed: list[str]
) -> Iterator[Failure]:
    for slot, value in stated.items():
        if slot not in fresh and failed:
            yield _failure(slot, UNREACHABLE, failed[0])
        elif not same(slot.field, value, fresh.get(slot)):
            yield _differs(slot, value, fresh.get(slot))


def _fetch_cited(reader: Reader, findings: Findings, urls: set[str]) -> None:
    """The derivation reads nearly all of them. The rest are, say, wheels that a newer patch replaced."""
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
    # Which builds exist rests on these three, so without one of them a missing value proves nothing.
    catalogue = [reader.problems.get(url) for url in (RELEASE_MD, INDEX_LISTING, PYPI_LISTING)]
    doubt = next((problem.message for problem in catalogue if problem and problem.is_failure), None)
    judge = _QuoteJudge(reader)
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
    for name, record in records.items():
        yield from (_differs(slot, None, fresh[slot]) for slot in sorted(missing[name]) if not doubt)
        quotes = [entry.quote for entry in cited.get(Slot(name, "cuda_build"), ())]
        if quotes and record.get("source_quote") not in quotes:
            yield Failure(name, "source_quote", QUOTE_GONE, "it is not the quote in the record's evidence")


class _QuoteJudge:
    """Gives the reason and detail why a quote does not stand, or None. White space may have moved."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._text = cache(self._read)

    def __call__(self, entry: Evidence) -> tuple[str, str] | None:
        problem, text = self._reader.problems.get(entry.url), self._text(entry.url, entry.member)
        if text is None:
            return (
                UNREACHABLE,
                problem.message if problem else f"{entry.url} is not among upstream's documents now",
            )
        if not entry.quote.strip() or _squeezed(entry.quote) not in text:
            return (
                QUOTE_GONE,
                problem.message if problem else f"{entry.url} no longer has {entry.quote[:200]!r}",
            )
        return (UNREACHABLE, problem.message) if problem else None

    def _read(self, url: str, member: str | None) -> str | None:
        if url not in self._reader.fetched:
            return None
        try:
            return "".join(
                _squeezed(document_of(s).text) for s in self._reader.fetched[url] if s.member == member
            )
        except ParseError:
            return None


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _differs(slot: Slot, stated: object, fresh: object) -> Failure:
    ours, theirs = ("nothing" if value is None else value for value in (stated, fresh))
    return _failure(slot, VALUE_DIFFERS, f"the dataset has {ours}, and upstream gives {theirs}")


def _failure(slot: Slot, reason: str, detail: str) -> Failure:
    return Failure(
        slot.record or WHOLE_DATASET, slot.field, reason, f"{slot.part}: {detail}" if slot.part else detail
    )
