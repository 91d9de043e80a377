"""What a run could not learn: gaps, which are expected, and failures, which are not."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from whichtorch.gather.findings import Findings
from whichtorch.gather.reader import Kind, Problem
from whichtorch.gather.sources import CUDA_NOTES, RELEASE_MD, Build, branch_of, manifest_label, manifest_url
from whichtorch.join.builds import Standing, coming_release
from whichtorch.join.claims import Claim, Rank, Slot
from whichtorch.join.stated import id_of
from whichtorch.platforms import ARCHITECTURE_FIELDS, PLATFORMS


@dataclass(frozen=True)
class Gap:
    """A value that is unknown, or with no `record` a document that is absent."""

    reason: str
    url: str | None = None
    record: str | None = None
    field: str | None = None


def failures(findings: Findings, facts: Mapping[Slot, Claim]) -> list[Problem]:
    """The sources that were down or unreadable, except scripts whose every list was read from a wheel."""
    served = defaultdict(list)
    for (build, platform), answer in findings.scripts.items():
        fact = facts.get(Slot(id_of(build), ARCHITECTURE_FIELDS[platform]))
        served[answer.url].append(fact is not None and fact.rank > Rank.SCRIPT)
    # One 403 may be a missing file. When upstream's own host gives nothing else, it is shutting us out.
    shut_out = findings.snapshot.origin == "live" and not any(wheel.listed.cuda for wheel in findings.wheels)
    return [
        problem
        for url, problem in findings.problems.items()
        if (problem.is_failure or (shut_out and problem.kind is Kind.DENIED))
        and not (url in served and all(served[url]))
    ]


def gaps(findings: Findings, builds: Mapping[Build, Standing], facts: Mapping[Slot, Claim]) -> list[Gap]:
    found = [gap for build, standing in builds.items() for gap in _of_build(findings, build, standing, facts)]
    answering = {answer.url for answer in findings.scripts.values()}
    for url, problem in findings.problems.items():
        was_only_a_guess = branch_of(url) is not None and url not in answering
        if not problem.is_failure and not was_only_a_guess:
            found.append(Gap(problem.message.removeprefix(f"{url}: "), url))
    for wheel in findings.wheels:
        if wheel.build and not wheel.architectures:
            found.append(Gap("does not say what it was compiled for", wheel.url))
    if (document := findings.catalogue.release_md) and document.facts.support_fault:
        found.append(
            Gap(f"its support matrices were not checked: {document.facts.support_fault}", RELEASE_MD)
        )
    if (row := coming_release(findings, builds)) and not row.date:
        found.append(
            Gap(f"line {row.quote.line} gives no date for the next release, {row.version}", RELEASE_MD)
        )
    return found


def _of_build(
    findings: Findings, build: Build, standing: Standing, facts: Mapping[Slot, Claim]
) -> Iterator[Gap]:
    record = id_of(build)
    wanted: dict[str, str | None] = {}
    for platform in PLATFORMS:
        if platform in standing.platforms:
            answer = findings.scripts.get((build, platform))
            wanted[ARCHITECTURE_FIELDS[platform]] = answer.url if answer else None
    wanted |= {"python_versions": RELEASE_MD, "cudnn_version": RELEASE_MD, "min_driver_family": CUDA_NOTES}
    pin = facts.get(Slot(record, "cudnn_version"))
    if pin and not any(Slot(record, "cudnn_archives", platform) in facts for platform in PLATFORMS):
        label = manifest_label(pin.value)
        wanted["cudnn_archives"] = manifest_url(label) if label in findings.manifests else None
    for field, url in wanted.items():
        if Slot(record, field) not in facts:
            yield Gap(_reason(findings, url), url, record, field)


def _reason(findings: Findings, url: str | None) -> str:
    if url is None:
        return "no document is known to state it"
    return (
        f"its document is {findings.problems[url].kind}"
        if url in findings.problems
        else "its document does not state it"
    )
