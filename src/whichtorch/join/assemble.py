"""Laying settled facts out as the dataset's JSON, in a fixed order."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from whichtorch.dataset.model import FORMAT_VERSION, Dataset, Record
from whichtorch.gather.findings import Findings
from whichtorch.gather.sources import WHEEL_INDEX, Build
from whichtorch.join.builds import Standing
from whichtorch.join.claims import TOP_LEVEL, Claim, Evidence, Slot
from whichtorch.join.published import TOP_LEVEL_FACTS
from whichtorch.join.stated import id_of
from whichtorch.platforms import ARCHITECTURE_FIELDS
from whichtorch.versions import cuda_tag

FIELDS = (
    *("pairing", "torch_version", "cuda_build", "channel", "released"),
    *("python_versions", "cxx_standard", "cudnn_version", "nccl_version"),
    *ARCHITECTURE_FIELDS.values(),
    *("arch_list_base", "arch_list_build"),
    *("min_driver_family", "toolkit_driver_linux", "toolkit_driver_windows", "toolkit_driver_branch"),
    *("wheel_index_url", "wheels", "cudnn_archives"),
)
_ABOUT = {
    "name": "PyTorch release, CUDA build and NVIDIA driver pairings",
    "description": (
        "One record per PyTorch release and CUDA build: the GPU architectures that it is compiled for, the "
        "driver that it needs, its cuDNN, and its wheels. Every verified value has a quote and a date."
    ),
    "licence": (
        "Facts, each with a short attributed quote. PyTorch's RELEASE.md, build scripts and wheels are "
        "BSD-3-Clause; the CUDA release notes and cuDNN manifests are NVIDIA's. The record format follows "
        "referencesource.org's."
    ),
}


@dataclass(frozen=True)
class Layout:
    stale_days: int = 90
    base_url: str = ""

    def stale_after(self, verified: str) -> str:
        return (datetime.date.fromisoformat(verified) + datetime.timedelta(self.stale_days)).isoformat()

    def url(self, path: str) -> str:
        return f"{self.base_url.rstrip('/')}/{path}" if self.base_url else path


def assemble(
    findings: Findings,
    builds: Mapping[Build, Standing],
    facts: Mapping[Slot, Claim],
    conflicts: Iterable[Claim],
    layout: Layout,
) -> Dataset:
    facts_of, conflicts_of = _by_record(facts.values()), _by_record(conflicts)
    records = [
        _record(build, standing, facts_of[id_of(build)], conflicts_of[id_of(build)], layout)
        for build, standing in builds.items()
    ]
    top = _values(facts_of[TOP_LEVEL])
    top["cudnn_releases"] = list(top.get("cudnn_releases", {}).values())
    last_verified = min((record["last_verified"] for record in records), default=findings.snapshot.date)
    cited = [
        fact
        for record in (TOP_LEVEL, *map(id_of, builds))
        for fact in facts_of[record] + conflicts_of[record]
    ]
    documents = _documents(findings, cited)
    return Dataset(
        {
            "format_version": FORMAT_VERSION,
            "origin": findings.snapshot.origin,
            "refreshed": findings.snapshot.date,
            "last_verified": last_verified,
            "stale_after": layout.stale_after(last_verified),
            **_ABOUT,
            "url": layout.url("index.html"),
            "records": records,
            **{field: top[field] for field in TOP_LEVEL_FACTS if field in top},
            "evidence": _evidence(facts_of[TOP_LEVEL]),
            "sources": list(dict.fromkeys(document["url"] for document in documents)),
            "documents": documents,
        }
    )


def _record(
    build: Build, standing: Standing, facts: list[Claim], conflicts: list[Claim], layout: Layout
) -> Record:
    verified = _values(facts)
    derived = {
        "pairing": f"PyTorch {build.release} with CUDA {build.cuda}",
        "wheel_index_url": WHEEL_INDEX + cuda_tag(build.cuda),
        **({} if "channel" in verified else {"channel": "unlisted"}),
        **({} if standing.released is None else {"released": standing.released}),
    }
    values = verified | derived
    evidence = _evidence(facts)
    last_verified = min(fact.verified for fact in facts)
    return {
        "id": id_of(build),
        **{field: values[field] for field in FIELDS if field in values},
        "url": layout.url(f"{id_of(build)}/index.html"),
        "source": evidence["cuda_build"][-1]["url"],
        "source_quote": evidence["cuda_build"][-1]["quote"],
        "verified_fields": sorted(verified),
        "derived_fields": sorted(derived),
        "last_verified": last_verified,
        "stale_after": layout.stale_after(last_verified),
        "conflicts": [
            {
                "field": claim.slot.field,
                "value": claim.value,
                "url": claim.url,
                "quote": claim.evidence[-1].quote,
            }
            for claim in conflicts
        ],
        "evidence": evidence,
    }


def _by_record(claims: Iterable[Claim]) -> dict[str, list[Claim]]:
    grouped = defaultdict(list)
    for claim in sorted(claims, key=lambda c: (c.slot.field, _natural(c.slot.part), -c.rank, c.url)):
        grouped[claim.slot.record].append(claim)
    return grouped


def _values(facts: Iterable[Claim]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for fact in facts:
        *path, last = [fact.slot.field, *filter(None, fact.slot.part.split("/"))]
        holder = values
        for key in path:
            holder = holder.setdefault(key, {})
        holder[last] = fact.value
    return values


def _evidence(facts: Iterable[Claim]) -> dict[str, list[dict[str, Any]]]:
    evidence = defaultdict(list)
    for fact in facts:
        for entry in fact.evidence:
            fields = {"part": fact.slot.part, **_located(entry), "quote": entry.quote, "line": entry.line}
            evidence[fact.slot.field].append({key: value for key, value in fields.items() if value != ""})
    return dict(evidence)


def _located(entry: Evidence) -> dict[str, str]:
    member = {"member": entry.member} if entry.member else {}
    return {"url": entry.url, **member, "sha256": entry.sha256, "verified": entry.verified}


def _documents(findings: Findings, cited: Iterable[Claim]) -> list[dict[str, str]]:
    """What is cited, and the scripts that were read only to be outranked."""
    entries = [entry for claim in cited for entry in claim.evidence]
    for answer in findings.scripts.values():
        if answer.reading:
            entries.append(Evidence(answer.url, "", answer.reading.source.sha256, findings.snapshot.date, 1))
    entries.sort(key=lambda entry: entry.verified)
    newest = {(entry.url, entry.member or "", entry.sha256): entry for entry in entries}
    ordered = sorted(newest.values(), key=lambda e: (_natural(e.url), e.member or "", e.verified, e.sha256))
    return [_located(entry) for entry in ordered]


def _natural(text: str) -> str:
    """A sort key in which 2.9 comes before 2.10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), text)
