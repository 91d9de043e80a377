"""Half of a page of links looks just like a page with fewer links, except at its end."""

import re

from whichtorch.parsers.document import Document


def require_whole_page(document: Document) -> None:
    opened = re.search(r"<(html|body)\b", document.text, re.I)
    closed = re.search(r"</(html|body)\s*>", document.text, re.I)
    inside_tag = document.text.rfind("<") > document.text.rfind(">")
    if (opened and not closed) or inside_tag:
        raise document.error("the page has no end; it was cut short")
