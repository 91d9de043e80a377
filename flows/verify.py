"""The verify flow. It changes no dataset."""

import tempfile
from pathlib import Path

from prefect import flow

from whichtorch.dataset.reading import load
from whichtorch.errors import NegativeResult
from whichtorch.flows.steps import gather, log, progress, submit, upstream_for
from whichtorch.flows.telling import artifact
from whichtorch.gather.catalogue import build_of_record
from whichtorch.gather.opening import open_reader
from whichtorch.text import for_markdown
from whichtorch.upkeep import verification
from whichtorch.upkeep.verification import Verification


@flow(name="whichtorch-verify", persist_result=False)
def verify(
    dataset: str | None = None,
    records: list[str] | None = None,
    offline: bool = False,
    mirror: str | None = None,
    pypi_url: str | None = None,
) -> Verification:
    """Check a dataset against upstream. The parameters are the options of `whichtorch verify`."""
    loaded = load(dataset)
    only = [build_of_record(loaded.record(record)) for record in records] if records else None
    # An empty archive, so that nothing is taken on the word of an ETag or a listed hash.
    with (
        tempfile.TemporaryDirectory() as archive,
        open_reader(upstream_for(offline, mirror, pypi_url), Path(archive)) as reader,
    ):
        findings = gather(reader, loaded, keep_old_releases=True, only=only)
        progress("Finding each quote and comparing each value")
        result = submit("compare", verification.verify, reader, findings, loaded, records or ()).result()
    log(result.headline, warning=bool(result.failures))
    artifact(
        "\n\n".join(map(for_markdown, result.as_text().split("\n")[:200])), "verification", result.headline
    )
    if result.failures:
        raise NegativeResult(result.headline, result)
    return result
