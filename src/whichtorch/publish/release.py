"""Checking a draft, and publishing it or setting it aside."""

import hashlib
from pathlib import Path

from whichtorch.compare.refresh_report import RefreshReport
from whichtorch.dataset.index import INDEX_NAME, index_of
from whichtorch.dataset.model import FILE_NAME, Dataset
from whichtorch.dataset.reading import refreshed_date
from whichtorch.errors import JobError
from whichtorch.fetch.archive import Archive
from whichtorch.files import json_bytes, write_atomically
from whichtorch.home import home, latest_folder
from whichtorch.join.draft import Draft
from whichtorch.publish.checks import run_checks, schema_text
from whichtorch.publish.folder import lasting_name, locked, replace_files
from whichtorch.publish.tables import as_csv, as_markdown


def approve(draft: Draft, baseline: Dataset | None, archive: Archive) -> list[str]:
    """The names of the checks, all passed. Otherwise keep the draft, and say where."""
    checks = run_checks(draft, baseline, archive)
    faults = [f"{check.name}: {fault}" for check in checks for fault in check.faults]
    if not faults:
        return [check.name for check in checks]
    data = json_bytes(draft.dataset.data)
    folder = Path(home(), "rejected", f"{draft.dataset.refreshed}-{hashlib.sha256(data).hexdigest()[:8]}")
    write_atomically(folder / FILE_NAME, data)
    write_atomically(
        folder / "checks.txt", "".join(f"{fault}\n" for fault in faults).encode(errors="replace")
    )
    shown = "".join(f"\n  {fault}" for fault in faults[:5])
    raise JobError(
        f"nothing was published, as the draft failed its checks:{shown}\nThe draft is kept in {folder}"
    )


def publish(folder: Path, dataset: Dataset, report: RefreshReport | None) -> str | None:
    """The caller holds the folder's lock. Returns a warning, if there is one."""
    data = json_bytes(dataset.data)
    files = {
        FILE_NAME: data,
        INDEX_NAME: index_of(dataset, data),
        "pairings.csv": as_csv(dataset).encode(),
        "pairings.md": as_markdown(dataset).encode(),
        "pairings.schema.json": schema_text().encode(),
    }
    if report and (report.facts_changed or report.edited):
        files["changes.md"] = report.markdown.encode()
        if report.facts_changed:
            files[lasting_name(folder, dataset.refreshed, files["changes.md"])] = files["changes.md"]
    replace_files(folder, files)
    try:
        _keep_as_latest(folder, dataset)
    except OSError as error:
        return f"The dataset is published, but could not be copied to {latest_folder()}: {error}"
    return None


def _keep_as_latest(folder: Path, dataset: Dataset) -> None:
    """Copy a real refresh to where commands look when they are given no dataset."""
    latest = Path(latest_folder())
    if dataset.origin == "fixtures" or latest.resolve() == folder.resolve():
        return
    with locked(latest):
        if dataset.refreshed < refreshed_date(str(latest / FILE_NAME)):
            return
        paths = [*folder.glob("pairings.*"), *folder.glob("changes.md"), *folder.glob("changes/*.md")]
        files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths if path.is_file()}
        for report in (*latest.glob("changes.md"), *latest.glob("changes/*.md")):
            if report.relative_to(latest).as_posix() not in files:
                report.unlink()
        replace_files(latest, files)
