"""The tables of a Markdown document, with each row's source line."""

from dataclasses import dataclass
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from whichtorch import limits
from whichtorch.parsers.document import Document, Quote


@dataclass(frozen=True)
class Row:
    cells: tuple[str, ...]
    quote: Quote
    is_whole: bool  # Markdown pads a short row and trims a long one without a word.


@dataclass(frozen=True)
class Table:
    header: Row
    rows: tuple[Row, ...]
    paragraphs: tuple[str, ...]  # Those between the last heading and the table.

    @property
    def columns(self) -> list[str]:
        return [cell.lower() for cell in self.header.cells]


def tables(document: Document) -> list[Table]:
    if len(document.text) > limits.MARKDOWN_BYTES:
        raise document.error(limits.too_large("Markdown", limits.MARKDOWN_BYTES))
    # Indenting a table would make it a code block.
    lines = [line.strip() for line in document.text.split("\n")]
    tokens = MarkdownIt("commonmark").enable("table").parse("\n".join(lines))
    found = []
    paragraphs: list[str] = []
    rows: list[tuple[int, list[str]]] = []
    for previous, token in pairwise(tokens):
        if token.type == "heading_open":
            paragraphs = []
        elif token.type == "inline" and previous.type == "paragraph_open":
            paragraphs.append(_plain(token))
        elif token.type == "tr_open" and token.map:
            rows.append((token.map[0], []))
        elif token.type == "inline" and previous.type in ("th_open", "td_open"):
            rows[-1][1].append(_plain(token))
        elif token.type == "table_close":
            header, *body = (_row(cells, lines[number], number + 1) for number, cells in rows)
            found.append(Table(header, tuple(body), tuple(paragraphs)))
            rows = []
    return found


def _row(cells: list[str], line: str, number: int) -> Row:
    bars = line.replace("\\|", "")
    closed = bars.endswith("|") or not bars.startswith("|")
    written = bars.removeprefix("|").removesuffix("|").count("|") + 1
    return Row(tuple(cells), Quote(line, number), closed and written == len(cells))


def _plain(token: Token) -> str:
    """Text without emphasis or links. Inline HTML stays, so that a footnote is not read as a digit."""
    parts = []
    for child in token.children or []:
        is_break = child.type.endswith("break") or child.content.lower().startswith("<br")
        parts.append(" " if is_break else child.content)
    return " ".join("".join(parts).split())
