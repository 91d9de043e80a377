"""Telling people how a refresh went: Prefect's artifacts, a schedule's output, and the webhook."""

import json
import os
from pathlib import Path
from typing import Any

from prefect import Flow, State
from prefect.artifacts import create_markdown_artifact
from prefect.client.schemas import FlowRun

from whichtorch import credentials
from whichtorch.cli.printing import say, warn
from whichtorch.dataset.model import utc_today
from whichtorch.errors import JobError, WhichtorchError
from whichtorch.fetch import webhook
from whichtorch.flows.environment import PRINT_SUMMARY, STOPPING_FILE
from whichtorch.flows.steps import log
from whichtorch.publish.folder import read_published
from whichtorch.publish.outcome import Outcome
from whichtorch.text import for_markdown
from whichtorch.upkeep.alerts import News, announce


def tell_outcome(outcome: Outcome) -> None:
    changes = (
        (outcome.report.headlines or [outcome.report.summary]) if outcome.report and outcome.changed else []
    )
    failing = [trouble.partition(": ")[0].partition(", line ")[0] for trouble in outcome.troubles]
    _announce(
        News(outcome.today, outcome.draft.dataset, changes, outcome.troubles, _hosts(failing)), outcome.folder
    )

    if os.environ.get(PRINT_SUMMARY) == "json":
        print(json.dumps(outcome.as_json()), flush=True)
    elif os.environ.get(PRINT_SUMMARY):
        say(f"{outcome.as_text(brief=True)}\n")
    log(outcome.as_text(), warning=bool(outcome.troubles))
    report = outcome.report.markdown if outcome.report else "There was no earlier dataset to compare with.\n"
    troubles = "".join(f"\n- {for_markdown(line)}" for line in outcome.troubles[:50])
    artifact(
        report + (f"\n## Not re-verified\n{troubles}\n" if troubles else ""), "changes", outcome.headline
    )


def tell_failure(folder: Path, today: str, error: Exception) -> None:
    expected = isinstance(error, WhichtorchError | OSError)
    message = (
        str(error) if expected else f"an unexpected {type(error).__name__}; see the run's log in Prefect"
    )
    if os.environ.get(PRINT_SUMMARY):
        warn(f"whichtorch: the refresh failed: {message}")
    _announce_failure(folder, today, message)


def tell_crash(flow: Flow[..., Any], flow_run: FlowRun, state: State[Any]) -> None:
    """A run that was killed cannot speak for itself. Stopping the schedule is no news, though."""
    stopping = os.environ.get(STOPPING_FILE)
    if stopping and Path(stopping).exists():
        return
    folder = Path(flow_run.parameters.get("output", "output")).resolve()
    _announce_failure(folder, flow_run.parameters.get("today") or utc_today(), "the run's process was ended")


def artifact(markdown: str, key: str, description: str) -> None:
    try:
        create_markdown_artifact(markdown, key=f"whichtorch-{key}", description=description)
    except Exception as error:  # The dataset is published, so this must not turn into "nothing was".
        warn(f"The report did not reach Prefect ({type(error).__name__})")


def _hosts(urls: list[str]) -> list[str]:
    """A failure lasts as long as its host has any, though the files that fail may vary from run to run."""
    return sorted({"/".join(url.split("/")[:3]).partition("@")[0] for url in urls})


def _announce_failure(folder: Path, today: str, message: str) -> None:
    try:
        dataset = read_published(folder)
    except (JobError, OSError):
        dataset = None
    _announce(News(today, dataset, [], [message], ["the whole run"]), folder)


def _announce(news: News, folder: Path) -> None:
    if not (url := os.environ.get(credentials.WEBHOOK)):
        return

    def post(payload: dict[str, Any]) -> bool:
        try:
            webhook.post(url, payload)
        except JobError as error:
            warn(f"Not posted: {error}. It will be tried again after the next run.")
            return False
        return True

    try:
        announce(news, folder, post)
    except OSError as error:
        warn(f"What was posted could not be remembered: {error}")
