"""Compare two datasets, two cuDNN manifests or two wheels. Exits with 1 if they differ."""

import argparse

from whichtorch.cli.printing import say
from whichtorch.compare.api import FORMATS, diff
from whichtorch.compare.lines import split_lines

# The report on two torch wheels is tens of megabytes, and printing copies what it is given.
_LINES_AT_ONCE = 1000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="a path or an http(s) URL")
    parser.add_argument("new", metavar="NEW", help="another of the same kind")
    parser.add_argument(
        "--mirror", metavar="M", help="read https://HOST/PATH from M/HOST/PATH, a folder or URL"
    )
    parser.add_argument("--format", choices=FORMATS, default="text", help="of the report (default: text)")


def run(args: argparse.Namespace) -> int:
    result = diff(args.old, args.new, mirror=args.mirror)
    lines = split_lines(result.render(args.format))
    for start in range(0, len(lines), _LINES_AT_ONCE):
        say("\n".join(lines[start : start + _LINES_AT_ONCE]))
    return int(result.differs)
