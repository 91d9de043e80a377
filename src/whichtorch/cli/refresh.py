"""Read upstream's documents and wheels, check what they say, and publish the dataset."""

import argparse

from whichtorch.cli.printing import say, say_json
from whichtorch.cli.upstream_options import add_refresh_options, refresh_parameters
from whichtorch.errors import NegativeResult
from whichtorch.flows.embedded import prefect_api


def configure(parser: argparse.ArgumentParser) -> None:
    add_refresh_options(parser)
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")


def run(args: argparse.Namespace) -> int:
    parameters = refresh_parameters(args)
    with prefect_api(preload="whichtorch.flows.refresh"):
        from whichtorch.flows.refresh import refresh

        try:
            outcome = refresh(**parameters)
        except NegativeResult as negative:
            outcome = negative.result
    if args.json:
        say_json(outcome.as_json())
    else:
        say(outcome.as_text())
    return int(outcome.exit_code)
