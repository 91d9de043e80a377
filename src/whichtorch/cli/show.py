"""List the pairings, or show one with its evidence."""

from __future__ import annotations

from whichtorch.advice.pythons import spell_tags
from whichtorch.advice.spellings import parse_cuda, parse_torch
from whichtorch.cli.printing import say, say_json
from whichtorch.dataset.model import Dataset, Record, cuda_of
from whichtorch.dataset.reading import load
from whichtorch.errors import InputError
from whichtorch.platforms import ARCHITECTURE_FIELDS, LABELS
from whichtorch.text import count
from whichtorch.versions import numeric, release_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    import argparse
    from typing import Any

_COLUMNS = ("torch", "CUDA", "channel", "driver", "cuDNN", "architectures on Linux x86_64")
# These are shown beside the values that they speak of.
_ANNOTATIONS = frozenset({"pairing", "evidence", "conflicts", "verified_fields", "derived_fields"})
_QUOTE_LINES = 6
_QUOTE_WIDTH = 200


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help="a record, such as pytorch-2-7-with-cuda-12-8")
    parser.add_argument("--torch", metavar="V", help="only this release")
    parser.add_argument("--cuda", metavar="V", help="only this CUDA build; with --torch, one record in full")
    parser.add_argument("--dataset", metavar="FILE", help="a pairings.json")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    dataset = load(args.dataset)
    release, cuda = _filters(args.torch, args.cuda)
    records = [
        record
        for record in (dataset.records if args.id is None else [dataset.record(args.id)])
        if release in (None, record["torch_version"]) and cuda in (None, cuda_of(record))
    ]
    if not records and (release or cuda):
        raise InputError("the dataset has no such pairing; `whichtorch show` lists them")
    records.sort(key=lambda record: (numeric(record["torch_version"]), numeric(cuda_of(record))))
    if args.json:
        say_json(records[0] if args.id else {"records": records, "notices": dataset.notices()})
    else:
        lines = _record(records[0]) if args.id or (release and cuda) else _table(dataset, records)
        # Each line stays one line, whatever the dataset's text holds.
        say("\n".join(line.replace("\n", " ") for line in [*lines, *dataset.notices()]))
    return 0


def _filters(torch: str | None, cuda: str | None) -> tuple[str | None, str | None]:
    named = None if torch is None else parse_torch(torch)
    release = release_of(named.version) if named and named.version else None
    return release, (named.cuda if named else None) if cuda is None else parse_cuda(cuda)


def _table(dataset: Dataset, records: list[Record]) -> list[str]:
    rows = [_COLUMNS, *map(_row, records)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    summary = f"{count(len(records), 'pairing')}, verified {dataset.last_verified}."
    return [*lines, "", f"{summary} Give --torch and --cuda to see one with its evidence."]


def _row(record: Record) -> tuple[str, ...]:
    return (
        record["torch_version"],
        cuda_of(record),
        "not out" if record.get("released") is False else record.get("channel", "-")[:20],
        record.get("min_driver_family", "-")[:20],
        record.get("cudnn_version", "-"),
        record.get("gpu_architectures", "-")[:_QUOTE_WIDTH],
    )


def _record(record: Record) -> list[str]:
    lines = [f"PyTorch {record['torch_version']} with CUDA {cuda_of(record)}", ""]
    for field, value in record.items():
        if field in _ANNOTATIONS:
            continue
        derived = " (derived)" if field in record.get("derived_fields", ()) else ""
        if field == "wheels":
            lines += ["wheels:", *_wheels(value)]
        elif field == "cudnn_archives":
            lines += [
                f"{field}:",
                *(f"  {platform}: {archive['url']}" for platform, archive in value.items()),
            ]
        else:
            lines.append(f"{field}: {str(value).lower() if isinstance(value, bool) else value}{derived}")
        lines += _evidence(record.get("evidence", {}).get(field, []), with_quotes=field != "wheels")
        for conflict in record.get("conflicts", ()):
            if conflict["field"] == field:
                lines.append(f"    conflict: {conflict['url']} says {conflict['value']}")
    for conflict in record.get("conflicts", ()):
        if conflict["field"] not in record:
            lines.append(f"conflict on {conflict['field']}: {conflict['url']} says {conflict['value']}")
    return [*lines, ""]


def _wheels(wheels: dict[str, dict[str, dict[str, list[str]]]]) -> list[str]:
    return [
        f"  {patch}, {LABELS[platform]}, {listing}: Python {spell_tags(tags)}"
        for patch, platforms in wheels.items()
        for platform in ARCHITECTURE_FIELDS
        for listing, tags in platforms.get(platform, {}).items()
    ]


def _evidence(entries: list[dict[str, Any]], with_quotes: bool) -> list[str]:
    """A wheel's quote is its file name, which says no more than the lines above it."""
    by_place: dict[str, list[str]] = {}
    for entry in entries:
        place = [
            entry["url"],
            entry.get("member"),
            with_quotes and "line" in entry and f"line {entry['line']}",
        ]
        quoted = by_place.setdefault(f"{', '.join(map(str, filter(None, place)))} ({entry['verified']})", [])
        if with_quotes:
            quoted += [line.strip() for line in entry["quote"].split("\n") if line.strip()]
    lines = []
    for heading, quoted in by_place.items():
        lines.append(f"    {heading}")
        lines += [f"      > {_cut(line)}" for line in quoted[:_QUOTE_LINES]]
        lines += ["      > ..."] * (len(quoted) > _QUOTE_LINES)
    return lines


def _cut(line: str) -> str:
    return line if len(line) <= _QUOTE_WIDTH else f"{line[:_QUOTE_WIDTH]}..."
