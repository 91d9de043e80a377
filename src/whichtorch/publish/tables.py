"""The dataset as CSV and as a Markdown table."""

from typing import Any

import pandas

from whichtorch.dataset.model import FIXTURES_NOTICE, Dataset, cuda_of
from whichtorch.join.assemble import FIELDS
from whichtorch.platforms import ARCHITECTURE_FIELDS, LABELS
from whichtorch.text import for_markdown, for_terminal

_NESTED = ("wheels", "cudnn_archives")
_CSV_COLUMNS = [
    "id",
    *(f for f in FIELDS if f not in _NESTED),
    "url",
    "source",
    "last_verified",
    "stale_after",
]
_MARKDOWN_COLUMNS = {
    "channel": "Channel",
    **{field: LABELS[platform] for platform, field in ARCHITECTURE_FIELDS.items()},
    "min_driver_family": "Driver",
    "cudnn_version": "cuDNN",
    "python_versions": "Python",
    "stale_after": "Stale after",
}


def as_csv(dataset: Dataset) -> str:
    table = dataset.to_dataframe().reindex(columns=_CSV_COLUMNS).assign(origin=dataset.origin)
    return table.map(_csv_cell).to_csv(index=False, lineterminator="\n")


def _csv_cell(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    text = "" if pandas.isna(value) else for_terminal(str(value))
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def as_markdown(dataset: Dataset) -> str:
    origin = FIXTURES_NOTICE if dataset.origin == "fixtures" else f"Origin: {dataset.origin}."
    rows = [["PyTorch", "CUDA", *_MARKDOWN_COLUMNS.values()], ["---"] * (2 + len(_MARKDOWN_COLUMNS))]
    for record in dataset.records:
        release = record["torch_version"] + (" (not out yet)" if record.get("released") is False else "")
        rows.append([release, cuda_of(record), *(for_markdown(record.get(f, "")) for f in _MARKDOWN_COLUMNS)])
    lines = [
        f"# {dataset.data['name']}",
        "",
        f"Verified {dataset.last_verified}, and stale after {dataset.stale_after}. {origin}",
        "",
        "An empty cell is unknown, or has no wheel. `pairings.json` tells which, and holds the quotes.",
        "",
        *(f"| {' | '.join(row)} |" for row in rows),
    ]
    return "\n".join(lines) + "\n"
