"""A published dataset. docs/dataset.md describes every key."""

from __future__ import annotations

import time

from whichtorch.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    import pandas

Record: TypeAlias = "dict[str, Any]"

FORMAT_VERSION = 1
FILE_NAME = "pairings.json"
FIXTURES_NOTICE = "These facts come from the bundled fixtures, not from a live refresh."


def record_id(release: str, cuda: str) -> str:
    return f"pytorch-{release}-with-cuda-{cuda}".replace(".", "-")


def cuda_of(record: Record) -> str:
    """12.8 for a record whose `cuda_build` is "CUDA 12.8"."""
    return str(record["cuda_build"]).rpartition(" ")[2]


def utc_today() -> str:
    return time.strftime("%Y-%m-%d", time.gmtime())


class Dataset:
    """The records of one `pairings.json`, as plain dictionaries, and what it says of itself.

    A file in referencesource.org's format loads too. It has no `format_version`, `origin` or evidence.
    """

    __slots__ = ("data", "path")

    def __init__(self, data: dict[str, Any], path: str | None = None) -> None:
        self.data = data
        self.path = path

    def __repr__(self) -> str:
        return f"<Dataset of {len(self.records)} records, verified {self.last_verified}>"

    @property
    def records(self) -> list[Record]:
        records: list[Record] = self.data["records"]
        return records

    @property
    def is_reference_format(self) -> bool:
        return "format_version" not in self.data

    @property
    def origin(self) -> str | None:
        """`live`, `mirror` or `fixtures`."""
        return self.data.get("origin")

    @property
    def last_verified(self) -> str:
        """The date of the oldest fact. Dates are ISO text, so they compare as strings."""
        return str(self.data["last_verified"])

    @property
    def stale_after(self) -> str:
        return str(self.data["stale_after"])

    @property
    def refreshed(self) -> str:
        """The date of the run that wrote it."""
        return str(self.data.get("refreshed", self.last_verified))

    def record(self, record_id: str) -> Record:
        for record in self.records:
            if record["id"] == record_id:
                return record
        raise InputError(f"the dataset has no record {record_id!r}; `whichtorch show` lists them")

    def notices(self, today: str | None = None) -> list[str]:
        """The lines that go with any answer from fixtures or from stale facts."""
        lines = [FIXTURES_NOTICE] if self.origin == "fixtures" else []
        if (today or utc_today()) > self.stale_after:
            lines.append(f"This dataset is stale since {self.stale_after}: run `whichtorch refresh`.")
        return lines

    def to_dataframe(self) -> pandas.DataFrame:
        """One row per record and one column per field. Nested fields stay dictionaries and lists."""
        import pandas

        return pandas.DataFrame(self.records)
