"""Fetch the cited documents anew, find each quote, and derive each value again. No dataset is changed."""

import argparse
import os

from whichtorch.cli.printing import say, say_json
from whichtorch.cli.upstream_options import add_source_options, source_parameters
from whichtorch.dataset.reading import default_path, load
from whichtorch.errors import NegativeResult
from whichtorch.flows.embedded import prefect_api


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dataset", metavar="FILE", help="the dataset (default: the newest at hand)")
    add_source_options(parser)
    parser.add_argument("--record", metavar="ID", action="append", help="only this record; may be repeated")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace) -> int:
    parameters = source_parameters(args)
    path = args.dataset or default_path()
    dataset = load(path)
    for record in args.record or ():
        dataset.record(record)  # A typo should not wait for Prefect to start.
    with prefect_api(preload="whichtorch.flows.verify"):
        from whichtorch.flows.verify import verify

        try:
            result = verify(dataset=os.path.abspath(path), records=args.record, **parameters)
        except NegativeResult as negative:
            result = negative.result
    if args.json:
        say_json(result.as_json())
    else:
        say(result.as_text())
    return 1 if result.failures else 0
