"""Compare two datasets, two cuDNN manifests or two wheels. Exits with 1 if they differ."""

import argparse

from whichtorch.cli.printing import say
from whichtorch.compare.api import FORMATS, diff


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="a path or an http(s) URL")
    parser.add_argument("new", metavar="NEW", help="another of the same kind")
    parser.add_argument(
        "--mirror", metavar="M", help="read https://HOST/PATH from M/HOST/PATH, a folder or URL"
    )
    parser.add_argument("--format", choices=FORMATS, default="text", help="of the report (default: text)")


def run(args: argparse.Namespace) -> int:
    result = diff(args.old, args.new, mirror=args.mirror)
    say(result.render(args.format).removesuffix("\n"))
    return int(result.differs)
