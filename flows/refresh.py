"""The refresh flow: gather, join, check, publish, tell."""

from dataclasses import replace
from pathlib import Path

from prefect import flow

from whichtorch.compare.refresh_report import refresh_report
from whichtorch.dataset.model import utc_today
from whichtorch.errors import NegativeResult
from whichtorch.fetch.addresses import Upstream
from whichtorch.fetch.snapshot import check_saveable
from whichtorch.flows import telling
from whichtorch.flows.steps import gather, progress, submit, upstream_for
from whichtorch.gather.opening import open_reader
from whichtorch.home import home
from whichtorch.join.assemble import Layout
from whichtorch.join.draft import join
from whichtorch.publish.folder import baseline_for, locked, read_published
from whichtorch.publish.outcome import Outcome
from whichtorch.publish.release import approve, publish


@flow(name="whichtorch-refresh", persist_result=False, on_crashed=[telling.tell_crash])
def refresh(
    output: str = "output",
    offline: bool = False,
    mirror: str | None = None,
    pypi_url: str | None = None,
    save_mirror: str | None = None,
    allow_removals: bool = False,
    stale_days: int = 90,
    today: str | None = None,
    base_url: str | None = None,
) -> Outcome:
    """Read upstream and publish the dataset. The parameters are the options of `whichtorch refresh`."""
    folder, today = Path(output).expanduser().resolve(), today or utc_today()
    try:
        upstream = upstream_for(offline, mirror, pypi_url)
        # Held from reading the old dataset to replacing it, so that no run overwrites what it has not seen.
        with locked(folder, on_wait=progress):
            layout = Layout(stale_days, base_url or "")
            outcome = _refresh(upstream, folder, layout, today, allow_removals, save_mirror)
            telling.tell_outcome(outcome)
    except Exception as error:
        telling.tell_failure(folder, today, error)
        raise
    if outcome.troubles:
        raise NegativeResult(f"Published, but not all was re-verified: {outcome.troubles[0]}", outcome)
    return outcome


def _refresh(
    upstream: Upstream, folder: Path, layout: Layout, today: str, allow_removals: bool, save_to: str | None
) -> Outcome:
    if save_to:
        check_saveable(Path(save_to))
    with open_reader(upstream, Path(home(), "archive"), today) as reader:
        baseline = baseline_for(reader.snapshot, read_published(folder))
        if reader.undatable and baseline and baseline.origin:
            # Nothing will be read, so every fact keeps the origin that it had.
            reader.snapshot = replace(reader.snapshot, origin=baseline.origin)
        try:
            findings = gather(reader, baseline, keep_old_releases=not allow_removals)
        finally:
            if save_to:  # A run that fails is the one most worth repeating.
                reader.save(Path(save_to))

    progress("Joining, checking and publishing")
    joined = submit("join", join, findings, baseline, layout, allow_removals=allow_removals)
    draft = joined.result()
    checks = submit("check", approve, joined, baseline, reader.archive).result()
    report = refresh_report(baseline, draft.dataset, reader.archive.text) if baseline else None
    if warning := submit("publish", publish, folder, draft.dataset, report).result():
        progress(warning)
    return Outcome(folder, draft, checks, report, reader.client.requests, reader.client.bytes_received, today)
