"""A claim is one source's value for one field, with its evidence."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

from whichtorch.fetch.documents import Fetched
from whichtorch.parsers.document import Quote

TOP_LEVEL = ""


class Rank(IntEnum):
    """When sources disagree, the highest wins."""

    SUPERSEDED = -1  # A newer wheel states the same field, so this is not even a conflict.
    CROSS_CHECK = 0  # Can raise a conflict, and never supplies a value.
    DOCUMENT = 1
    OLDER_WHEEL = 2  # Of an earlier patch. The script, at the head of its branch, is the better witness.
    SCRIPT = 3
    PYPI_WHEEL = 4
    INDEX_WHEEL = 5


class Slot(NamedTuple):
    """A place for one value. `part` is the path inside a nested field."""

    record: str
    field: str
    part: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, self))


@dataclass(frozen=True)
class Evidence:
    url: str
    quote: str
    sha256: str
    verified: str
    line: int
    member: str | None = None


@dataclass(frozen=True)
class Claim:
    slot: Slot
    value: Any
    rank: Rank
    evidence: tuple[Evidence, ...]

    @property
    def url(self) -> str:
        return self.evidence[0].url

    @property
    def verified(self) -> str:
        return min(entry.verified for entry in self.evidence)


def cite(source: Fetched, date: str, *quotes: Quote) -> tuple[Evidence, ...]:
    return tuple(Evidence(source.url, q.text, source.sha256, date, q.line, source.member) for q in quotes)
